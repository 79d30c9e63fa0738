/* The check of a convolution's algorithm before its first use. */
#include "base/numeric.h"
#include "base/text.h"
#include "ops/conv.h"
#include "ops/op_probe.h"

#include <string.h>

enum { EXAMPLES = 2, FEW_FILTERS = 5, FEW_CHANNELS = 3, LONGEST_REACH = 16 };
enum { MANY_PLANES = 49 }; /* enough for the widest register tile */
enum { INPUT, WEIGHT, BIAS };

typedef struct {
  window w;
  int groups;
  int channels, filters;  /* in each group */
  const conv_node *model; /* whose tiles it takes */
  conv_choice choice;
} conv_case;

static cleat_tensor *apply(cleat_tape *tape, cleat_tensor *const *operands, const void *settings) {
  const conv_case *c = settings;
  conv_node node = {operands[INPUT], operands[WEIGHT], operands[BIAS], .w = c->w};
  memcpy(node.tiles, c->model->tiles, sizeof node.tiles);
  return conv_begin(tape, &node) ? conv_run(tape, &node, c->choice) : NULL;
}

static double correlate(const conv_case *c, const double *image, const double *filter, int row, int column) {
  const window_axis down = c->w.down;
  const window_axis across = c->w.across;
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
    for (int filter = 0; filter < result_shape.dims[1]; filter++) {
      const double *image = operands[INPUT] + (example * c->groups + filter / c->filters) * image_size;
      const double *weights = operands[WEIGHT] + filter * filter_size;
      for (int row = 0; row < result_shape.dims[2]; row++)
        for (int column = 0; column < result_shape.dims[3]; column++)
          *result++ = operands[BIAS][filter] + correlate(c, image, weights, row, column);
    }
}

/* The same axis, if it is not huge, over an input that gives a few outputs. */
static window_axis shrink(window_axis axis, int outputs) {
  axis.taps = min_int(axis.taps, LONGEST_REACH);
  axis.stride = min_int(axis.stride, LONGEST_REACH);
  axis.dilation = min_int(axis.dilation, LONGEST_REACH);
  const int reach = reach_of(axis);
  axis.padding = min_int(axis.padding, reach);
  axis.input = reach + 1 + (outputs - 1) * axis.stride;
  return axis;
}

bool conv_check(const conv_node *node, conv_choice choice, bool with_gradients) {
  cleat_context *ctx = node->x->ctx;
  const bool runs_along_channels = choice == CONV_INDIRECT || choice == CONV_WINOGRAD;
  const bool is_wide = runs_along_channels && min_int(node->channels, node->filters) / node->groups >= MANY_PLANES;
  char kernels[256];
  format_text(kernels, sizeof kernels, "conv %d %d %d %d %d " WINDOW_DEFINES, choice, with_gradients, is_wide,
              node->groups > 1, node->x->lengths != NULL, WINDOW_VALUES(node->w));
  for (int pass = 0; pass < (with_gradients ? CONV_PASSES : 1); pass++)
    append_text(kernels, sizeof kernels, " %dx%d", node->tiles[pass].height, node->tiles[pass].width);
  if (!trust_begin_check(ctx, kernels)) return healthy(ctx);

  const conv_case c = {.w = {shrink(node->w.down, 2), shrink(node->w.across, is_wide ? 2 : 17)},
                       .groups = min_int(node->groups, 2),
                       .channels = is_wide ? MANY_PLANES : min_int(node->channels / node->groups, FEW_CHANNELS),
                       .filters = is_wide ? MANY_PLANES : FEW_FILTERS,
                       .model = node,
                       .choice = choice};
  const int filters = c.groups * c.filters;
  const int32_t lengths[EXAMPLES] = {c.w.across.input - c.w.across.stride, c.w.across.input};
  const op_probe probe = {
      .operands = {[INPUT] = SHAPE(EXAMPLES, c.groups * c.channels, c.w.down.input, c.w.across.input),
                   [WEIGHT] = SHAPE(filters, c.channels, c.w.down.taps, c.w.across.taps),
                   [BIAS] = SHAPE(filters)},
      .lengths = node->x->lengths ? lengths : NULL,
      .length_axis = 3,
      .with_gradients = with_gradients,
      .apply = apply,
      .reference = reference,
      .settings = &c};
  char subject[64];
  format_text(subject, sizeof subject, "the %s convolution", conv_algorithm_names[choice]);
  probe_op(ctx, &probe, subject);
  return trust_end_check(ctx, kernels);
}
