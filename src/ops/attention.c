/* Self-attention's options and checks. */
#include "ops/attention.h"

#include "base/numeric.h"
#include "ops/lengths.h"
#include "ops/sequence.h"

#include <math.h>

static const option attention_options[] = {
    INT_OPTION(cleat_attention_options, heads, 1, AT_LEAST(1)),
    FLAG_OPTION(cleat_attention_options, causal, false),
    REAL_OPTION(cleat_attention_options, dropout, 0, BELOW_ONE),
    FLAG_OPTION(cleat_attention_options, bias, true),
};
const option_table attention_option_table = OPTION_TABLE("attention", cleat_attention_options, attention_options);

void cleat_attention_options_init_sized(cleat_attention_options *options, size_t size) {
  options_init(&attention_option_table, options, size);
}

static attention_layout layout_of(const cleat_tape *tape, shape input, const cleat_attention_options *o) {
  const int features = input.dims[2] / ATTENTION_PARTS / o->heads;
  return (attention_layout){.examples = input.dims[0],
                            .heads = o->heads,
                            .features = features,
                            .frames = input.dims[1],
                            .pitch = round_up(input.dims[1], FRAME_MULTIPLE),
                            .causal = o->causal,
                            .scale = (float)(1 / sqrt(features)),
                            .dropout = tape->mode == CLEAT_TRAINING ? (float)o->dropout : 0};
}

cleat_tensor *cleat_attention(cleat_tape *tape, cleat_tensor *projections, const cleat_attention_options *options) {
  cleat_attention_options o;
  if (!check_sequences(tape, "attention", projections) ||
      !options_adopt(&tape->ctx->error, &attention_option_table, &o, options))
    return NULL;
  const shape input = projections->shape;
  const int channels = input.dims[2] / ATTENTION_PARTS;
  if (channels == 0 || input.dims[2] % ATTENTION_PARTS != 0)
    return FAIL_OP(tape, "attention: the input must be queries, keys and values [B, T, 3C], not %s", SHAPE_TEXT(input));
  if (channels % o.heads != 0)
    return FAIL_OP(tape, "attention: %d channels do not divide among %d heads", channels, o.heads);

  const attention_layout s = layout_of(tape, input, &o);
  attention_node node = {.x = projections,
                         .y = tape_tensor_like(tape, projections, with_dim(input, 2, channels)),
                         .softmax = tape_tensor(tape, SHAPE(s.examples, s.heads, SOFTMAX_ROWS, s.pitch)),
                         .layout = s};
  if (!tape_ready(tape)) return NULL;
  if (s.dropout > 0) node.stream = context_random(tape->ctx, FOR_DROPOUT).id;
  return tape->ctx->preset.kind == PRESET_CPU ? attend_in_tiles(tape, node) : attend_transposed(tape, node);
}
