/* The layers of a model file that have no parameters. */
#include "nn/layer.h"

#define PLAIN_LAYER(op, input)                                                                                         \
  static cleat_tensor *apply_##op(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x) {                       \
    (void)layer;                                                                                                       \
    return cleat_##op(tape, x);                                                                                        \
  }                                                                                                                    \
  const layer_type op##_layer = {.name = #op, .takes = (input), .apply = apply_##op}

PLAIN_LAYER(relu, TAKES_ANYTHING);
PLAIN_LAYER(sigmoid, TAKES_ANYTHING);
PLAIN_LAYER(tanh, TAKES_ANYTHING);
PLAIN_LAYER(softmax, TAKES_ANYTHING);
PLAIN_LAYER(columns, TAKES_IMAGES);

static const option dropout_rows[] = {REAL_OPTION(dropout_options, rate, 0.5, BELOW_ONE)};
static const option_table dropout_option_table = OPTION_TABLE("dropout", dropout_options, dropout_rows);

static cleat_tensor *apply_dropout(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x) {
  return cleat_dropout(tape, x, layer->options.dropout.rate);
}

const layer_type dropout_layer = {.name = "dropout", .options = &dropout_option_table, .apply = apply_dropout};

static int drop_length(const cleat_layer *layer, int length) {
  (void)layer, (void)length;
  return NO_LENGTH;
}

static cleat_tensor *apply_flatten(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x) {
  (void)layer;
  return cleat_reshape(tape, x, 2, (int[]){x->shape.dims[0], (int)shape_product(x->shape, 1, x->shape.rank)});
}

const layer_type flatten_layer = {
    .name = "flatten", .takes = TAKES_FEATURES, .apply = apply_flatten, .map_length = drop_length};

static bool read_reshape(cleat_layer *layer, const tree *entry, const cleat_tensor *x) {
  error_state *err = &x->ctx->error;
  const tree *sizes = tree_require(err, entry, "shape", TREE_LIST);
  return sizes && read_shape(err, sizes, -1, &layer->example);
}

/* The sizes are an example's, so -1 can be worked out even for an empty batch. */
static cleat_tensor *apply_reshape(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x) {
  const int64_t count = shape_product(x->shape, 1, x->shape.rank);
  shape example = layer->example;
  if (!fit_shape(&example, count))
    return FAIL_OP(tape, "reshape: the %d elements of an example do not fit the shape %s", (int)count,
                   SHAPE_TEXT(layer->example));
  const shape batch = with_batch(example, x->shape.dims[0]);
  if (!x->lengths || example.rank == 1) return cleat_reshape(tape, x, batch.rank, batch.dims);
  /* Later layers would take the padding for data if the lengths were dropped. */
  if (x->length_axis != 1 || example.dims[0] != x->shape.dims[1])
    return FAIL_OP(tape, "reshape: the input has lengths, so the shape must keep its time axis first, or be one size; "
                         "for images use columns");
  return cleat_with_lengths(tape, cleat_reshape(tape, x, batch.rank, batch.dims), x->lengths, 1);
}

static int reshaped_length(const cleat_layer *layer, int length) {
  return layer->example.rank == 1 ? NO_LENGTH : length;
}

const layer_type reshape_layer = {.name = "reshape",
                                  .takes = TAKES_FEATURES,
                                  .keys = (const char *const[]){"shape", NULL},
                                  .read = read_reshape,
                                  .apply = apply_reshape,
                                  .map_length = reshaped_length};
