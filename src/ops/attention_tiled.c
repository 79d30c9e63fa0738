/* Self-attention under the cpu preset. attention_tiled.cl explains it. */
#include "base/numeric.h"
#include "ops/attention.h"
#include "ops/sequence.h"
#include "ops/sum.h"

typedef struct {
  int parts; /* of each head's queries */
  int work_items, room;
  cleat_tensor *workspace;
} division;

/* What a work-item's workspace holds: blocks of scores, and panels of features. */
typedef struct {
  int blocks, panels;
} workspace_needs;

static const workspace_needs going_forward = {.blocks = 1, .panels = 2};  /* queries and results */
static const workspace_needs going_backward = {.blocks = 2, .panels = 5}; /* dqueries, and two packed_panels */

static division divide_heads(const attention_node *node, workspace_needs needs, int most_parts) {
  enum { EXPONENTIAL = 16 }; /* in multiply-adds */
  cleat_context *ctx = node->x->ctx;
  const attention_layout s = node->layout;
  const kernel_geometry *geometry = geometry_for(ctx, FAMILY_ATTENTION);
  const int panel = geometry->tile_vectors * geometry->width;
  const int heads = s.examples * s.heads;
  const int cores = cores_worth_waking(ctx, (double)heads * s.frames * s.frames * (2.0 * s.features + EXPONENTIAL));
  division d = {.parts = min_int(parts_for_cores(heads, cores), divide_up(s.frames, panel))};
  d.parts = min_int(d.parts, most_parts);
  d.work_items = min_int(cores, heads * d.parts);
  const shape each = SHAPE(needs.blocks * KEYS_A_BLOCK + needs.panels * round_up(s.features, geometry->width), panel);
  d.workspace = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(d.work_items, each.dims[0], each.dims[1]));
  d.room = d.workspace ? (int)shape_count(each) : 0;
  return d;
}

#define DIVISION_ARGS(d) int_arg((d).parts), tensor_arg((d).workspace), int_arg((d).room)

static void tiled_backward(cleat_context *ctx, const void *saved) {
  const attention_node *node = saved;
  const sink dx = gradient_sink(node->x);
  if (!dx.tensor || node->x->count == 0) return;
  const division d = divide_heads(node, going_backward, most_partial_sums(node->x->count));
  cleat_tensor *partial = d.parts > 1 || dx.add ? tensor_new(ctx, CLEAT_FLOAT32, SHAPE(d.parts, node->x->count)) : NULL;
  launch(ctx, ATTENTION_KERNEL(node, "attention_tiled", "attend_back_in_tiles"), in_groups(d.work_items),
         ARGS(ATTENTION_ARGS(node), tensor_arg(node->x), DIVISION_ARGS(d), tensor_arg(node->y),
              tensor_arg(node->softmax), tensor_arg(gradient_of(node->y)), tensor_arg(partial ? partial : dx.tensor)));
  sum_columns(partial, dx, d.parts, node->x->count);
  tensor_release(partial);
  tensor_release(d.workspace);
}

cleat_tensor *attend_in_tiles(cleat_tape *tape, attention_node node) {
  if (node.x->count > 0) {
    const division d = divide_heads(&node, going_forward, node.layout.frames);
    launch(tape->ctx, ATTENTION_KERNEL(&node, "attention_tiled", "attend_in_tiles"), in_groups(d.work_items),
           ARGS(ATTENTION_ARGS(&node), tensor_arg(node.x), DIVISION_ARGS(d), tensor_arg(node.y),
                tensor_arg(node.softmax)));
    tensor_release(d.workspace);
  }
  return RECORD(tape, tiled_backward, node, TENSORS(node.x), TENSORS(node.y));
}
