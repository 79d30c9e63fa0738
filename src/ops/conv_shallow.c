/* A convolution with few terms, under the gpu preset. Its gradients are the implicit algorithm's. */
#include "base/numeric.h"
#include "ops/conv.h"

enum { MOST_SHALLOW_TERMS = 32, BLOCK_FILTERS = 16 };

static bool serves(const cleat_context *ctx, const conv_node *node) {
  return node->depth <= MOST_SHALLOW_TERMS && implicit_serves(ctx, node);
}

static void forward(conv_node *node) {
  cleat_context *ctx = node->x->ctx;
  const conv_layout layout = conv_layout_of(node);
  const kernel_id id =
      kernel_variant("conv_shallow", "convolve_shallow", WINDOW_DEFINES " -DMOST_TERMS=%d -DBLOCK_FILTERS=%d",
                     WINDOW_VALUES(node->w), MOST_SHALLOW_TERMS, BLOCK_FILTERS);
  const int group = group_size_of(ctx, id);
  if (group == 0) return;
  launch(ctx, id, in_groups(divide_up(node->y->count / node->filters, group) * divide_up(node->filters, BLOCK_FILTERS)),
         ARGS(STRUCT_ARG(layout), tensor_arg(node->x->lengths), tensor_arg(node->x), tensor_arg(node->weight),
              tensor_arg(node->bias), tensor_arg(node->y)));
}

const conv_algorithm conv_shallow = {
    .serves = serves, .forward = forward, .backward = implicit_backward, .choose_tiles = implicit_choose_tiles};
