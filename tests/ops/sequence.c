#include "support/op_harness.h"

SUITE(sequence);

enum { MOST_FRAMES = 67 };

static const int32_t lengths[] = {19, 0, 1, 9};

static int length_of(host_array x, int example) { return x.lengths ? x.lengths[example] : x.shape.dims[1]; }
static double *frame_at(host_array x, int example, int t) {
  return x.values + (example * x.shape.dims[1] + t) * last_dim(x.shape);
}

static cleat_tensor *apply_attention(cleat_tape *tape, cleat_tensor **in, const void *options) {
  return cleat_attention(tape, in[0], options);
}

/* One query of one head, whose features are `first` to `end - 1`, over the first `seen` frames. */
static void attend(host_array x, host_array out, int example, int query, int seen, int first, int end) {
  const int channels = last_dim(out.shape);
  double scores[MOST_FRAMES] = {0};
  for (int key = 0; key < seen; key++)
    for (int k = first; k < end; k++)
      scores[key] += frame_at(x, example, query)[k] * frame_at(x, example, key)[channels + k] / sqrt(end - first);
  const double log_total = log_sum_exp(scores, seen);
  for (int key = 0; key < seen; key++)
    for (int k = first; k < end; k++)
      frame_at(out, example, query)[k] += exp(scores[key] - log_total) * frame_at(x, example, key)[2 * channels + k];
}

static void attention_reference(const host_array *in, host_array out, const void *settings) {
  const cleat_attention_options *o = settings;
  const int features = last_dim(out.shape) / o->heads;
  for (int example = 0; example < out.shape.dims[0]; example++)
    for (int query = 0; query < length_of(*in, example); query++)
      for (int head = 0; head < o->heads; head++)
        attend(*in, out, example, query, o->causal ? query + 1 : length_of(*in, example), head * features,
               (head + 1) * features);
}

Test(sequence, attention) {
  const struct {
    operand x;
    int heads;
  } cases[] = {{RAGGED(1, lengths, 4, 19, 45), 3},
               {{SHAPE(1, MOST_FRAMES, 51), NORMAL, .spread = 2}, 1},
               {FLOATS(1, 1, 3), 1},
               {FLOATS(0, 2, 6), 2}};
  for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
    const cleat_attention_options options = {sizeof options, cases[i / 2].heads, .causal = i % 2};
    check_op((op_case){"attention", apply_attention, attention_reference, &options, .operands = {cases[i / 2].x}});
  }
}

static double dropped_attention(cleat_tape *tape, cleat_tensor *x, cleat_tensor *dy, bool goes_back) {
  const cleat_attention_options options = {sizeof options, .heads = 2, .dropout = 0.5};
  cleat_seed(tape->ctx, 3);
  cleat_tensor *sum = cleat_sum(tape, cleat_multiply(tape, cleat_attention(tape, x, &options), dy));
  if (goes_back) cleat_backward(tape, sum);
  return cleat_item(sum);
}

Test(sequence, attention_drops_the_same_probabilities_both_ways) {
  for (configuration which = CPU_PRESET; which <= GPU_PRESET; which++) {
    cleat_context *ctx = test_context(which);
    cleat_tape *tape = cleat_tape_create(ctx);
    cleat_tensor *x = cleat_watch(tape, random_tensor(ctx, SHAPE(2, 19, 12)));
    cleat_tensor *dy = random_tensor(ctx, SHAPE(2, 19, 4));
    const double dropped = dropped_attention(tape, x, dy, true);
    cleat_tensor *step = cleat_scale(tape, cleat_detach(cleat_gradient(x)), 2e-3);
    const double rise = dropped_attention(tape, cleat_add(tape, x, step), dy, false) -
                        dropped_attention(tape, cleat_subtract(tape, x, step), dy, false);
    const double expected = 2 * cleat_item(cleat_sum(tape, cleat_multiply(tape, step, step))) / 2e-3;
    cr_assert_float_eq(rise, expected, 2e-3 * expected);
    cleat_tape_set_mode(tape, CLEAT_INFERENCE);
    cr_assert_gt(fabs(dropped - dropped_attention(tape, x, dy, false)), 1e-2);
  }
}

Test(sequence, attention_keeps_no_square_of_scores) {
  enum { FRAMES = 2048 };
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *x = cleat_watch(tape, random_tensor(ctx, SHAPE(1, FRAMES, 12)));
  cr_assert(cleat_backward(tape, cleat_sum(tape, cleat_attention(tape, x, NULL))));
  cr_assert_lt(ctx->pool.peak_busy_size, size_of_elements(FRAMES * FRAMES) / 16);
}

static cleat_tensor *apply_conv1d(cleat_tape *tape, cleat_tensor **in, const void *options) {
  return cleat_conv1d(tape, in[0], in[1], in[2], options);
}

static void conv1d_reference(const host_array *in, host_array out, const void *settings) {
  const cleat_conv1d_options *o = settings;
  const int *kernel = in[1].shape.dims;
  for (int i = 0; i < out.count; i++) {
    const int filter = i % kernel[0];
    const int example = i / kernel[0] / out.shape.dims[1];
    const int first_frame = i / kernel[0] % out.shape.dims[1] * o->stride - o->padding;
    const int first_channel = filter / (kernel[0] / o->groups) * kernel[1];
    out.values[i] = in[2].values[filter];
    for (int term = 0; term < kernel[1] * kernel[2]; term++) {
      const int t = first_frame + term % kernel[2] * o->dilation;
      if (t < 0 || t >= length_of(*in, example)) continue;
      out.values[i] += frame_at(*in, example, t)[first_channel + term / kernel[2]] *
                       in[1].values[filter * kernel[1] * kernel[2] + term];
    }
  }
}

Test(sequence, conv1d) {
  const cleat_conv1d_options options = {sizeof options, .stride = 2, .padding = 1,
                                        .dilation = 2,  .groups = 2, .kernel = 1};
  check_op((op_case){"conv1d", apply_conv1d, conv1d_reference, &options,
                     .operands = {RAGGED(1, lengths, 4, 19, 6), FLOATS(4, 3, 3), FLOATS(4)}});
}

static cleat_tensor *apply_frame(cleat_tape *tape, cleat_tensor **in, const void *index) {
  return cleat_frame(tape, in[0], *(const int *)index);
}

static void frame_reference(const host_array *in, host_array out, const void *settings) {
  const int index = *(const int *)settings;
  const int channels = last_dim(out.shape);
  for (int i = 0; i < out.count; i++) {
    const int length = length_of(*in, i / channels);
    if (length > 0) out.values[i] = frame_at(*in, i / channels, index < 0 ? length + index : index)[i % channels];
  }
}

Test(sequence, frame) {
  for (int index = -1; index <= 0; index++)
    check_op((op_case){"frame", apply_frame, frame_reference, &index, .operands = {RAGGED(1, lengths, 4, 19, 17)}});
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_frame(cleat_tape_create(ctx), floats(ctx, SHAPE(1, 2, 3), NULL), 2);
  expect_error(ctx, "a sequence of 2 frames has no frame 2");
}
