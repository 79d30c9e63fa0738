/* The layers that go by a frame's place in its sequence: frame and positions. */
#include "nn/layer.h"
#include "ops/lengths.h"
#include "tensor/initialize.h"

#include <cleat/axes.h>

typedef struct {
  size_t size;
  int index;
} frame_options;

static const option frame_rows[] = {INT_OPTION(frame_options, index, -1, ANY_NUMBER)};
static const option_table frame_option_table = OPTION_TABLE("frame", frame_options, frame_rows);

static cleat_tensor *apply_frame(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const frame_options *options = layer->state;
  return cleat_frame(tape, inputs.items[0], options->index);
}

const layer_type frame_layer = {
    .name = "frame",
    .keeps_values = true,
    .takes = TAKES_SEQUENCES,
    .options = &frame_option_table,
    .state_size = sizeof(frame_options),
    .apply = apply_frame,
    .map_length = drop_length,
    .view = sees_any_frame,
};

typedef struct {
  size_t size;
  enum { SINUSOIDAL, LEARNED } kind;
  int length; /* the most frames; 0 for any number */
} positions_options;

static const char *const kind_names[] = {"sinusoidal", "learned", NULL};
static const option positions_rows[] = {
    WORD_OPTION(positions_options, kind, kind_names),
    INT_OPTION(positions_options, length, 0, AT_LEAST(0)),
};
static const option_table positions_option_table = OPTION_TABLE("positions", positions_options, positions_rows);

static bool read_positions(cleat_layer *layer, const tree *entry, tensor_list inputs) {
  (void)entry;
  layer->fan_in = layer->units = last_dim(inputs.items[0]->shape);
  return true;
}

static bool create_positions(cleat_layer *layer) {
  const positions_options *options = layer->state;
  if (options->kind == SINUSOIDAL) return true;
  if (options->length == 0)
    return FAIL(&layer->params->ctx->error, "learned positions need a length: the most frames in a sequence");
  fill_normal(layer_add(layer, "weight", CLEAT_ROLE_OTHER, SHAPE(options->length, layer->units)));
  return params_ready(layer->params);
}

static cleat_tensor *vectors_for(cleat_tape *tape, const cleat_layer *layer, int frames) {
  const positions_options *options = layer->state;
  if (options->kind == SINUSOIDAL) return cleat_sinusoids(tape, frames, layer->units);
  cleat_tensor *table = layer_param(layer, 0)->tensor;
  return frames == options->length ? table : cleat_slice(tape, table, 0, 0, frames);
}

static cleat_tensor *apply_positions(cleat_tape *tape, const cleat_layer *layer, tensor_list inputs) {
  const positions_options *options = layer->state;
  cleat_tensor *x = inputs.items[0];
  if (!check_sequences(tape, "positions", x)) return NULL;
  const int frames = x->shape.dims[1];
  if (options->length && frames > options->length)
    return FAIL_OP(tape, "a sequence has %d frames, and the layer's length is %d", frames, options->length);
  return cleat_broadcast_add(tape, x, vectors_for(tape, layer, frames));
}

/* It counts them. */
static frame_view positions_view(const cleat_layer *layer) {
  (void)layer;
  return SEES_EARLIER_FRAMES;
}

const layer_type positions_layer = {
    .name = "positions",
    .takes = TAKES_SEQUENCES,
    .options = &positions_option_table,
    .state_size = sizeof(positions_options),
    .read = read_positions,
    .create_params = create_positions,
    .apply = apply_positions,
    .view = positions_view,
};

cleat_layer *cleat_positions_create(cleat_params *params, const char *name, int length, int channels) {
  const positions_options options = {sizeof options, LEARNED, length};
  return layer_create(params, &positions_layer, name, channels, channels, &options);
}
