#include "inputs/arrays/arrays.h"

#include "inputs/lines/lines.h"

static bool read_lengths(cleat_dataset *dataset, field *f, const char *path, int axis) {
  error_state *err = &dataset->ctx->error;
  if (!path) return true;
  if (axis >= f->example.rank) return FAIL(err, "%s: %s holds no sequences to give lengths to", path, f->source);
  field lengths = {0};
  int example;
  double value;
  if (dataset_read_field(dataset, &lengths, path, HOLDS_INTEGERS)) {
    if (shape_count(lengths.example) != 1)
      error_set(err, "%s: an example has one length, not %s", path, SHAPE_TEXT(lengths.example));
    else if (field_find_outlier(&lengths, dataset->count, (value_range){0, f->example.dims[axis], 0}, &example, &value))
      error_set(err, "%s: example %d has the length %g, outside 0 to %d", path, example, value, f->example.dims[axis]);
  }
  if (!err->failed) {
    f->lengths = array_integers(err, &lengths.stored.array);
    f->length_axis = axis;
  }
  field_clear(&lengths);
  return !err->failed;
}

static field_contents contents_for(input_kind takes) { return takes == TAKES_INDICES ? HOLDS_INTEGERS : HOLDS_PIXELS; }

/* A lone number is one feature, and a lone plane one channel. */
static void add_implied_axes(field *inputs, input_kind takes) {
  if (inputs->example.rank == 0 || (takes == TAKES_IMAGES && inputs->example.rank == 2))
    inputs->example = with_batch(inputs->example, 1);
  if (takes == TAKES_SEQUENCES && inputs->example.rank == 1) inputs->example = SHAPE(inputs->example.dims[0], 1);
}

cleat_dataset *dataset_over_array(cleat_context *ctx, const char *source, array values, input_kind takes) {
  cleat_dataset *dataset = dataset_create(ctx);
  if (!dataset ||
      !field_from_array(&ctx->error, &dataset->inputs, source, (array_file){.array = values}, contents_for(takes))) {
    cleat_dataset_destroy(dataset);
    return NULL;
  }
  dataset->count = values.shape.dims[0];
  add_implied_axes(&dataset->inputs, takes);
  return dataset;
}

static bool read_inputs(cleat_dataset *dataset, array_paths paths, input_kind takes) {
  field *inputs = &dataset->inputs;
  if (!dataset_read_field(dataset, inputs, paths.inputs, contents_for(takes))) return false;
  add_implied_axes(inputs, takes);
  return read_lengths(dataset, inputs, paths.lengths, takes == TAKES_IMAGES ? inputs->example.rank - 1 : 0);
}

cleat_dataset *dataset_from_paths(cleat_context *ctx, array_paths paths, input_kind takes) {
  cleat_dataset *dataset = dataset_create(ctx);
  if (dataset && read_inputs(dataset, paths, takes) &&
      (!paths.targets || (dataset_read_field(dataset, &dataset->targets, paths.targets, HOLDS_FLOATS) &&
                          read_lengths(dataset, &dataset->targets, paths.target_lengths, 0))))
    return dataset;
  cleat_dataset_destroy(dataset);
  return NULL;
}

typedef struct {
  size_t size;
  int height;
  bool augment;
} line_settings;

static cleat_dataset *described_lines(cleat_context *ctx, const tree *source, int height, const listener *notices) {
  static const option rows[] = {INT_OPTION(line_settings, height, 0, BETWEEN(1, TALLEST_LINE)),
                                FLAG_OPTION(line_settings, augment, false)};
  line_settings settings = {.height = height};
  if (!options_read(&ctx->error, &(option_table)OPTION_TABLE("lines", line_settings, rows), &settings, source,
                    (const char *[]){"lines", NULL}))
    return NULL;
  char *folder = tree_path(&ctx->error, tree_get(source, "lines"));
  cleat_dataset *lines = folder ? lines_from_folder(ctx, folder, settings.height, notices) : NULL;
  if (lines) lines->augment = settings.augment;
  free(folder);
  return lines;
}

cleat_dataset *dataset_from_description(cleat_context *ctx, const tree *source, input_kind takes, int height,
                                        const listener *notices) {
  static const char *const keys[] = {"inputs", "targets", "lengths", "target_lengths", "lines", "table", NULL};
  if (tree_get(source, "lines")) return described_lines(ctx, source, height, notices);
  error_state *err = &ctx->error;
  if (!check_keys(err, source, keys) || !tree_require(err, source, "inputs", TREE_SCALAR) ||
      !tree_require(err, source, "targets", TREE_SCALAR))
    return NULL;
  char *paths[COUNT_OF(keys) - 1];
  for (int i = 0; i < COUNT_OF(paths); i++) paths[i] = tree_path(err, tree_get(source, keys[i]));
  cleat_dataset *dataset = dataset_from_paths(ctx, (array_paths){paths[0], paths[1], paths[2], paths[3]}, takes);
  for (int i = 0; i < COUNT_OF(paths); i++) free(paths[i]);
  return dataset;
}
