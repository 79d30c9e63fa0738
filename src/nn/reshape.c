/* The layers that only rearrange an example, or take a part of it: columns, flatten, reshape, permute and slice. */
#include "nn/layer.h"

#include <cleat/axes.h>

static cleat_tensor *apply_columns(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  (void)layer;
  return cleat_columns(tape, inputs.items[0]);
}

const layer_type columns_layer = {
    .name = "columns", .keeps_values = true, .takes = TAKES_IMAGES, .apply = apply_columns};

static cleat_tensor *apply_flatten(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  (void)layer;
  cleat_tensor *x = inputs.items[0];
  return cleat_reshape(tape, x, 2, (int[]){x->shape.dims[0], (int)shape_product(x->shape, 1, x->shape.rank)});
}

const layer_type flatten_layer = {
    .name = "flatten",
    .keeps_values = true,
    .takes = TAKES_FEATURES,
    .apply = apply_flatten,
    .map_length = drop_length,
    .view = sees_any_frame,
};

static bool read_reshape(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  error_state *err = &inputs.items[0]->ctx->error;
  const tree *sizes = tree_require(err, entry, "shape", TREE_LIST);
  return sizes && read_shape(err, sizes, -1, layer->state);
}

/* The sizes are an example's, so -1 can be worked out even for an empty batch. */
static cleat_tensor *apply_reshape(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const shape *wanted = layer->state;
  cleat_tensor *x = inputs.items[0];
  const int64_t count = shape_product(x->shape, 1, x->shape.rank);
  shape example = *wanted;
  if (!fit_shape(&example, count))
    return FAIL_OP(tape, "reshape: the %d elements of an example do not fit the shape %s", (int)count,
                   SHAPE_TEXT(*wanted));
  const shape batch = with_batch(example, x->shape.dims[0]);
  if (!x->lengths || example.rank == 1) return cleat_reshape(tape, x, batch.rank, batch.dims);
  /* Later layers would take the padding for data if the lengths were dropped. */
  if (x->length_axis != 1 || example.dims[0] != x->shape.dims[1])
    return FAIL_OP(tape, "reshape: the input has lengths, so the shape must keep its time axis first, or be one size; "
                         "for images use columns");
  return cleat_with_lengths(tape, cleat_reshape(tape, x, batch.rank, batch.dims), x->lengths, 1);
}

static int reshaped_length(const cleat_layer *layer, int length) {
  const shape *wanted = layer->state;
  return wanted->rank == 1 ? NO_LENGTH : length;
}

const layer_type reshape_layer = {
    .name = "reshape",
    .keeps_values = true,
    .takes = TAKES_FEATURES,
    .keys = (const char *const[]){"shape", NULL},
    .state_size = sizeof(shape),
    .read = read_reshape,
    .apply = apply_reshape,
    .map_length = reshaped_length,
    .view = sees_any_frame,
};

static bool read_permute(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  error_state *err = &inputs.items[0]->ctx->error;
  const tree *axes = tree_require(err, entry, "axes", TREE_LIST);
  shape *order = layer->state;
  if (!axes || !read_shape(err, axes, 0, order)) return false;
  const shape example = without_batch(inputs.items[0]->shape);
  if (order->rank != example.rank)
    return FAIL_AT(err, axes, "axes must list all %d axes of an example %s", example.rank, SHAPE_TEXT(example));
  int checked[MAX_RANK];
  return resolve_axes(err, "permute", example, order->rank, order->dims, checked) ||
         FAIL_WITHIN(err, "%s", axes->origin);
}

static cleat_tensor *apply_permute(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const shape *order = layer->state;
  int after_batch[MAX_RANK] = {0};
  for (int axis = 0; axis < order->rank; axis++) after_batch[axis + 1] = order->dims[axis] + 1;
  return cleat_permute(tape, inputs.items[0], order->rank + 1, after_batch);
}

const layer_type permute_layer = {
    .name = "permute",
    .keeps_values = true,
    .keys = (const char *const[]){"axes", NULL},
    .state_size = sizeof(shape),
    .read = read_permute,
    .apply = apply_permute,
    .view = sees_any_frame,
};

typedef struct {
  size_t size;
  int axis;        /* of an example */
  int start, stop; /* as in Python, except that a stop of 0 is the end */
} slice_options;

static const option slice_rows[] = {INT_OPTION(slice_options, axis, -1, BETWEEN(-MAX_RANK, MAX_RANK)),
                                    INT_OPTION(slice_options, start, 0, ANY_NUMBER),
                                    INT_OPTION(slice_options, stop, 0, ANY_NUMBER)};
static const option_table slice_option_table = OPTION_TABLE("slice", slice_options, slice_rows);

static cleat_tensor *apply_slice(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const slice_options *options = layer->state;
  const shape example = without_batch(inputs.items[0]->shape);
  int axis = options->axis;
  if (!resolve_axis(&tape->ctx->error, example, &axis)) return NULL;
  const int size = example.dims[axis];
  const int start = options->start < 0 ? size + options->start : options->start;
  const int stop = options->stop <= 0 ? size + options->stop : options->stop;
  if (start < 0 || stop > size || start >= stop)
    return FAIL_OP(tape, "slice: axis %d of an example %s has no part from %d up to %d", axis, SHAPE_TEXT(example),
                   start, stop);
  return cleat_slice(tape, inputs.items[0], axis + 1, start, stop - start);
}

static frame_view slice_view(const cleat_layer *layer) {
  const slice_options *options = layer->state;
  return options->axis == -1 || options->axis == 1 ? SEES_OWN_FRAME : SEES_ANY_FRAME;
}

const layer_type slice_layer = {
    .name = "slice",
    .keeps_values = true,
    .options = &slice_option_table,
    .state_size = sizeof(slice_options),
    .apply = apply_slice,
    .view = slice_view,
};
