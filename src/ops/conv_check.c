/* The check of a convolution's algorithm before its first use. */
#include "base/numeric.h"
#include "base/text.h"
#include "ops/conv.h"
#include "ops/op_probe.h"

enum { EXAMPLES = 2, FILTERS = 5, MOST_CHANNELS = 3, LONGEST_REACH = 16 };
enum { INPUT, WEIGHT, BIAS };

typedef struct {
  window w;
  int channels;
} conv_case;

static cleat_tensor *apply(cleat_tape *tape, cleat_tensor *const *operands, const void *settings) {
  const window *w = &((const conv_case *)settings)->w;
  const cleat_conv2d_options options = {
      sizeof options, .stride = {w->down.stride, w->across.stride}, .padding = {w->down.padding, w->across.padding},
      .dilation = {w->down.dilation, w->across.dilation}, .kernel = {w->down.taps, w->across.taps}};
  return cleat_conv2d(tape, operands[INPUT], operands[WEIGHT], operands[BIAS], &options);
}

static double correlate(const conv_case *c, const double *image, const double *filter, int row, int column) {
  const window_axis down = c->w.down, across = c->w.across;
  double sum = 0;
  for (int channel = 0; channel < c->channels; channel++)
    for (int u = 0; u < down.taps; u++)
      for (int v = 0; v < across.taps; v++, filter++) {
        const int i = row * down.stride - down.padding + u * down.dilation;
        const int j = column * across.stride - across.padding + v * across.dilation;
        if (i >= 0 && i < down.input && j >= 0 && j < across.input)
          sum += *filter * image[(channel * down.input + i) * across.input + j];
      }
  return sum;
}

static void reference(double *const *operands, shape result_shape, double *result, const void *settings) {
  const conv_case *c = settings;
  const int image_size = c->channels * c->w.down.input * c->w.across.input;
  const int filter_size = c->channels * c->w.down.taps * c->w.across.taps;
  for (int example = 0; example < EXAMPLES; example++)
    for (int filter = 0; filter < FILTERS; filter++)
      for (int row = 0; row < result_shape.dims[2]; row++)
        for (int column = 0; column < result_shape.dims[3]; column++)
          *result++ = operands[BIAS][filter] + correlate(c, operands[INPUT] + example * image_size,
                                                         operands[WEIGHT] + filter * filter_size, row, column);
}

/* The same axis, if it is not huge, over an input that gives a few outputs. */
static window_axis shrink(window_axis axis, int outputs) {
  axis.taps = min_int(axis.taps, LONGEST_REACH);
  axis.stride = min_int(axis.stride, LONGEST_REACH);
  axis.dilation = min_int(axis.dilation, LONGEST_REACH);
  const int reach = axis.dilation * (axis.taps - 1);
  axis.padding = min_int(axis.padding, reach);
  axis.input = reach + 1 + (outputs - 1) * axis.stride;
  return axis;
}

bool conv_check(const conv_node *node, conv_choice choice, bool with_gradients) {
  cleat_context *ctx = node->x->ctx;
  char subject[64];
  format_text(subject, sizeof subject, "the %s convolution%s", conv_algorithm_names[choice],
              with_gradients ? " or its gradient" : "");
  if (!trust_begin_check(ctx, subject)) return healthy(ctx);
  const conv_case c = {{shrink(node->w.down, 2), shrink(node->w.across, 17)}, min_int(node->channels, MOST_CHANNELS)};
  const int32_t lengths[EXAMPLES] = {c.w.across.input - c.w.across.stride, c.w.across.input};
  const op_probe probe = {.operands = {[INPUT] = SHAPE(EXAMPLES, c.channels, c.w.down.input, c.w.across.input),
                                       [WEIGHT] = SHAPE(FILTERS, c.channels, c.w.down.taps, c.w.across.taps),
                                       [BIAS] = SHAPE(FILTERS)},
                          .lengths = node->x->lengths ? lengths : NULL,
                          .length_axis = 3,
                          .with_gradients = with_gradients,
                          .apply = apply,
                          .reference = reference,
                          .settings = &c};
  const int chosen_before = ctx->preset.conv_algorithm;
  ctx->preset.conv_algorithm = (int)choice;
  probe_op(ctx, &probe, subject);
  ctx->preset.conv_algorithm = chosen_before;
  return trust_end_check(ctx, subject);
}
