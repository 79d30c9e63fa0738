/* Examples as arrays of numbers, with their targets and any lengths in arrays beside them. */
#include "inputs/input.h"

static bool read_lengths(cleat_dataset *dataset, field *f, const cleat_source *source, int axis) {
  error_state *err = &dataset->ctx->error;
  if (!source) return true;
  const char *name = source_name(source);
  if (axis >= f->example.rank) return FAIL(err, "%s: %s holds no sequences to give lengths to", name, f->source);
  field lengths = {0};
  int example;
  double value;
  if (dataset_read_field(dataset, &lengths, source, HOLDS_INTEGERS)) {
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

/* The layout decides whether inputs are indices, and which axis has lengths. */
static bool read_inputs(cleat_dataset *dataset, input_source source, input_layout takes) {
  field *inputs = &dataset->inputs;
  const field_contents contents = takes == TAKES_INDICES ? HOLDS_INTEGERS : HOLDS_PIXELS;
  if (!dataset_read_field(dataset, inputs, source.inputs, contents)) return false;
  add_implied_axes(inputs, takes);
  return read_lengths(dataset, inputs, source.lengths, takes == TAKES_IMAGES ? inputs->example.rank - 1 : 0);
}

/* They are floats until the loss says otherwise. */
static bool read_targets(cleat_dataset *dataset, input_source source) {
  return dataset_read_field(dataset, &dataset->targets, source.targets, HOLDS_FLOATS) &&
         read_lengths(dataset, &dataset->targets, source.target_lengths, 0);
}

static cleat_dataset *read_sources(cleat_context *ctx, input_source source, input_layout takes) {
  cleat_dataset *dataset = dataset_create(ctx);
  if (dataset && read_inputs(dataset, source, takes) && source.targets) read_targets(dataset, source);
  return dataset_if_healthy(dataset);
}

static cleat_dataset *read_entry(cleat_context *ctx, const tree *entry, input_layout takes) {
  enum { INPUTS, TARGETS, LENGTHS, TARGET_LENGTHS, FILES };
  static const char *const keys[] = {"inputs", "targets", "lengths", "target_lengths", NULL};
  error_state *err = &ctx->error;
  if (!check_default_keys(err, entry, keys) || !tree_require(err, entry, keys[INPUTS], TREE_SCALAR) ||
      !tree_require(err, entry, keys[TARGETS], TREE_SCALAR))
    return NULL;
  cleat_source files[FILES] = {0};
  for (int i = 0; i < FILES; i++) files[i].name = tree_path(err, tree_get(entry, keys[i]));
  const input_source source = {.inputs = &files[INPUTS],
                               .targets = &files[TARGETS],
                               .lengths = files[LENGTHS].name ? &files[LENGTHS] : NULL,
                               .target_lengths = files[TARGET_LENGTHS].name ? &files[TARGET_LENGTHS] : NULL};
  cleat_dataset *dataset = read_sources(ctx, source, takes);
  for (int i = 0; i < FILES; i++) free((char *)files[i].name);
  return dataset;
}

static cleat_dataset *fit(cleat_context *ctx, const fit_request *request, tree **learnt, const listener *notices) {
  (void)learnt;
  (void)notices;
  return read_entry(ctx, request->entry, request->needs.layout);
}

static cleat_dataset *load(cleat_context *ctx, const encoding *input, input_source source, const listener *notices) {
  (void)notices;
  if (source.entry) return read_entry(ctx, source.entry, input->needs.layout);
  if (source.with_targets && !source.targets) {
    error_set(&ctx->error, "%s: the model was trained on arrays; give it INPUTS and TARGETS",
              source_name(source.inputs));
    return NULL;
  }
  return read_sources(ctx, source, input->needs.layout);
}

const input_type arrays_input = {
    .key = "inputs",
    .noun = "arrays",
    .memory_forms = FORM_BIT(CLEAT_FLOATS) | FORM_BIT(CLEAT_INTEGERS) | FORM_BIT(CLEAT_BYTES),
    .takes_lengths = true,
    .fit = fit,
    .load = load,
};
