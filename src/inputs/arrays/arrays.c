/* Examples as arrays of numbers, with their targets and any lengths in arrays beside them. */
#include "inputs/classes.h"

#include "base/options.h"

typedef struct {
  source_list inputs, targets, lengths, target_lengths;
} array_sources;

static bool read_lengths(cleat_dataset *dataset, field *f, source_list sources, int axis) {
  error_state *err = &dataset->ctx->error;
  if (sources.count == 0) return true;
  const char *name = source_name(sources.items);
  if (axis >= f->example.rank) return FAIL(err, "%s: %s holds no sequences to give lengths to", name, f->source);
  field lengths = {0};
  int example;
  double value;
  if (dataset_read_field(dataset, &lengths, sources, HOLDS_INTEGERS)) {
    if (shape_count(lengths.example) != 1)
      error_set(err, "%s: an example has one length, not %s", name, SHAPE_TEXT(lengths.example));
    else if (field_find_outlier(&lengths, dataset->count, (value_range){0, f->example.dims[axis], 0}, &example, &value))
      error_set(err, "%s: example %d has the length %g, outside 0 to %d", name, example, value, f->example.dims[axis]);
  }
  if (!err->failed) {
    f->lengths = array_integers(err, &lengths.stored.array);
    f->length_axis = axis;
  }
  field_clear(&lengths);
  return !err->failed;
}

/* A lone number is one feature, and a lone plane one channel. */
static void add_implied_axes(field *inputs, input_layout takes) {
  if (inputs->example.rank == 0 || (takes == TAKES_IMAGES && inputs->example.rank == 2))
    inputs->example = with_batch(inputs->example, 1);
  if (takes == TAKES_SEQUENCES && inputs->example.rank == 1) inputs->example = SHAPE(inputs->example.dims[0], 1);
}

typedef struct {
  input_layout takes; /* which decides whether inputs are indices, and which axis has lengths */
  bool channels_last;
} array_layout;

/* A lone plane has no channels to move. */
static bool move_channels_first(error_state *err, field *inputs) {
  const shape s = inputs->example;
  if (s.rank == 2) return true;
  if (s.rank != 3 || inputs->contents == HOLDS_INTEGERS)
    return FAIL(err, "%s: with channels_last, its examples must be images [H, W, C], not %s", inputs->source,
                SHAPE_TEXT(s));
  inputs->example = SHAPE(s.dims[2], s.dims[0], s.dims[1]);
  inputs->channels_last = true;
  return true;
}

static bool read_inputs(cleat_dataset *dataset, array_sources source, array_layout layout) {
  field *inputs = &dataset->inputs;
  const field_contents contents = layout.takes == TAKES_INDICES ? HOLDS_INTEGERS : HOLDS_PIXELS;
  if (!dataset_read_field(dataset, inputs, source.inputs, contents)) return false;
  if (layout.channels_last && !move_channels_first(&dataset->ctx->error, inputs)) return false;
  add_implied_axes(inputs, layout.takes);
  return read_lengths(dataset, inputs, source.lengths, layout.takes == TAKES_IMAGES ? inputs->example.rank - 1 : 0);
}

/* They are floats until the loss says otherwise. */
static bool read_targets(cleat_dataset *dataset, array_sources source) {
  return dataset_read_field(dataset, &dataset->targets, source.targets, HOLDS_FLOATS) &&
         read_lengths(dataset, &dataset->targets, source.target_lengths, 0);
}

static cleat_dataset *read_sources(cleat_context *ctx, array_sources source, array_layout layout) {
  cleat_dataset *dataset = dataset_create(ctx);
  if (dataset && read_inputs(dataset, source, layout) && source.targets.count) read_targets(dataset, source);
  return dataset_if_healthy(dataset);
}

/* The caller frees the items, and clears the paths that they point to. */
static source_list sources_under(error_state *err, const tree *entry, const char *key, source_list in_memory,
                                 path_list *paths) {
  const tree *named = tree_get(entry, key);
  const int first = paths->count;
  if (!named || !tree_paths(err, named, paths)) return (source_list){0};
  const int count = paths->count - first;
  cleat_source *sources = NEW(err, cleat_source, count);
  for (int i = 0; sources && i < count; i++) sources[i] = source_at(in_memory, paths->items[first + i]);
  return (source_list){sources, count};
}

static bool check_entry(error_state *err, const tree *entry) {
  static const char *const keys[] = {"inputs",        "targets", "lengths", "target_lengths",
                                     "channels_last", "classes", NULL};
  if (!check_default_keys(err, entry, keys)) return false;
  if (!tree_get(entry, "inputs")) return FAIL_AT(err, entry, "the key \"inputs\" is missing");
  return tree_get(entry, "targets") || FAIL_AT(err, entry, "the key \"targets\" is missing");
}

static cleat_dataset *read_entry(cleat_context *ctx, const tree *entry, source_list in_memory, array_layout layout) {
  error_state *err = &ctx->error;
  if (!check_entry(err, entry)) return NULL;
  const tree *channels_last = tree_get(entry, "channels_last");
  if (channels_last && !read_flag(err, channels_last, &layout.channels_last)) return NULL;
  path_list paths = {0};
  array_sources files;
  files.inputs = sources_under(err, entry, "inputs", in_memory, &paths);
  files.targets = sources_under(err, entry, "targets", in_memory, &paths);
  files.lengths = sources_under(err, entry, "lengths", in_memory, &paths);
  files.target_lengths = sources_under(err, entry, "target_lengths", in_memory, &paths);
  cleat_dataset *dataset = read_sources(ctx, files, layout);
  free((void *)files.inputs.items);
  free((void *)files.targets.items);
  free((void *)files.lengths.items);
  free((void *)files.target_lengths.items);
  path_list_clear(&paths);
  return dataset;
}

static void report_if_channels_seem_last(const field *inputs, const listener *notices) {
  enum { MOST_COLOURS = 4 };
  const shape s = inputs->example;
  if (s.rank == 3 && s.dims[2] <= MOST_COLOURS && s.dims[0] > MOST_COLOURS)
    notify(notices,
           "%s: its images are read as %d channels of %d by %d pixels; if the last axis holds the channels, set "
           "`channels_last: true`, and otherwise false",
           inputs->source, s.dims[0], s.dims[1], s.dims[2]);
}

static bool has_padding(const cleat_dataset *dataset) {
  const field *inputs = &dataset->inputs;
  for (int i = 0; inputs->lengths && i < dataset->count; i++)
    if (inputs->lengths[i] < inputs->example.dims[inputs->length_axis]) return true;
  return false;
}

static cleat_dataset *fit(cleat_context *ctx, const fit_request *request, tree **learnt, const listener *notices) {
  (void)learnt;
  const array_layout layout = {request->needs.layout, request->before && request->before->channels_last};
  cleat_dataset *dataset = read_entry(ctx, request->entry, request->in_memory, layout);
  if (!dataset) return NULL;
  if (dataset->inputs.channels_last)
    tree_add_text(&ctx->error, request->kept, "channels_last", "true");
  else if (layout.takes == TAKES_IMAGES && !tree_get(request->entry, "channels_last"))
    report_if_channels_seem_last(&dataset->inputs, notices);
  if (has_padding(dataset)) tree_add_text(&ctx->error, request->kept, "lengths", "true");
  const tree *classes = tree_get(request->entry, "classes");
  if (classes) tree_add(&ctx->error, request->kept, "classes", tree_copy(&ctx->error, classes));
  return dataset;
}

static cleat_dataset *load(cleat_context *ctx, const encoding *input, input_source source, const listener *notices) {
  if (!source.entry && source.with_targets && !source.targets) {
    error_set(&ctx->error, "%s: the model was trained on arrays; give it INPUTS and TARGETS",
              source_name(source.inputs));
    return NULL;
  }
  if (!check_same_classes(&ctx->error, input, source.entry)) return NULL;
  const array_layout layout = {input->needs.layout, input->channels_last};
  const array_sources given = {only_source(source.inputs), only_source(source.targets), only_source(source.lengths),
                               only_source(source.target_lengths)};
  cleat_dataset *dataset =
      source.entry ? read_entry(ctx, source.entry, source.in_memory, layout) : read_sources(ctx, given, layout);
  if (dataset && input->has_lengths && !dataset->inputs.lengths)
    notify(notices, "%s: the model is trained with lengths, and without %s any padding here is read as data",
           dataset->inputs.source, source.entry ? "`lengths`" : "--lengths");
  return dataset;
}

static void continue_entry(error_state *err, const encoding *input, tree *entry) {
  if (input->names_classes) tree_add(err, entry, "classes", tree_copy(err, tree_get(input->kept, "classes")));
}

static bool plan_carry(error_state *err, const encoding *before, const encoding *now, const char *path,
                       const listener *notices, carry_plan *plan) {
  if (before->from_bytes != now->from_bytes)
    notify(notices, "%s was trained on %s, and these inputs are %s; check that their scales agree", path,
           before->from_bytes ? "bytes divided by 255" : "floats", now->from_bytes ? "bytes divided by 255" : "floats");
  if (before->has_lengths && !now->has_lengths)
    notify(notices, "%s was trained with lengths, and without `lengths` any padding here is read as data", path);
  return plan_named_classes(err, before, now, plan);
}

const input_type arrays_input = {
    .key = "inputs",
    .noun = "arrays",
    .memory_forms = FORM_BIT(CLEAT_FLOATS) | FORM_BIT(CLEAT_INTEGERS) | FORM_BIT(CLEAT_BYTES),
    .takes_lengths = true,
    .fit = fit,
    .read = read_classes,
    .load = load,
    .check_output = check_named_outputs,
    .describe = describe_classes,
    .continue_entry = continue_entry,
    .plan_carry = plan_carry,
};
