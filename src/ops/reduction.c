#include "ops/reduction.h"

#include "base/numeric.h"
#include "ops/sum.h"

#include <cleat/axes.h>
#include <reduction.h>

/* The neighbouring axes from `first` to `last`. */
typedef struct {
  int first, last;
} axis_run;

/* The last run of chosen axes, with a `last` of -1 if there is none. Only a run's last axis may have lengths. */
static axis_run last_run(const bool chosen[MAX_RANK], int length_axis) {
  int last = MAX_RANK - 1;
  while (last >= 0 && !chosen[last]) last--;
  int first = last;
  while (first > 0 && chosen[first - 1] && first - 1 != length_axis) first--;
  return (axis_run){first, last};
}

/* Leaves the run's axes with a size of 1, and no longer chosen. */
static shape finish_run(shape s, axis_run run, bool chosen[MAX_RANK]) {
  for (int axis = run.first; axis <= run.last; axis++) {
    s.dims[axis] = 1;
    chosen[axis] = false;
  }
  return s;
}

static reduction reduction_of(reduction_kind kind, shape s, axis_run run, bool is_ragged) {
  const int first_of_line = is_ragged ? run.last : run.first;
  return (reduction){.kind = (int)kind,
                     .outer = (int)shape_product(s, 0, run.first),
                     .lines = (int)shape_product(s, run.first, first_of_line),
                     .length = (int)shape_product(s, first_of_line, run.last + 1),
                     .inner = (int)shape_product(s, run.last + 1, s.rank),
                     .outer_an_example = (int)shape_product(s, 1, run.first)};
}

static void launch_reduction(cleat_context *ctx, reduction r, const char *for_rows, const char *for_columns,
                             const argument *arguments, int count) {
  const kernel_geometry *geometry = geometry_for(ctx, FAMILY_ELEMENTWISE);
  const int columns = columns_of(geometry);
  const int lanes = r.inner == 1 ? geometry->group * geometry->width : geometry->group * geometry->width / columns;
  if (!check_loop(ctx, "reducing", (int64_t)r.lines * divide_up(r.length, lanes))) return;
  if (r.inner == 1)
    launch_on_rows(ctx, KERNEL("reduction", for_rows), r.outer, r.lines * r.length, arguments, count);
  else
    launch(ctx, KERNEL("reduction", for_columns), in_groups(r.outer * divide_up(r.inner, columns)), arguments, count);
}

static void write_totals(const cleat_tensor *x, const cleat_tensor *lengths, reduction r, sink y) {
  if (r.kind == REDUCE_TO_SUM && r.outer == 1 && r.inner > 1 && !lengths)
    sum_columns(x, y, r.length, r.inner); /* which gives a tall matrix many groups */
  else
    launch_reduction(x->ctx, r, "total_rows", "total_columns",
                     ARGS(tensor_arg(x), tensor_arg(lengths), STRUCT_ARG(r), SINK_ARGS(y)));
}

void sum_down_to(const cleat_tensor *x, shape from, shape to, sink sums) {
  if (!x || !sums.tensor) return;
  bool chosen[MAX_RANK] = {0};
  for (int axis = 0; axis < from.rank; axis++) chosen[axis] = from.dims[axis] != to.dims[axis];
  const axis_run run = last_run(chosen, -1);
  if (run.last < 0) {
    write_scaled(sums, x, 1);
    return;
  }
  const shape summed = finish_run(from, run, chosen);
  const reduction r = reduction_of(REDUCE_TO_SUM, from, run, false);
  if (same_shape(summed, to)) {
    write_totals(x, NULL, r, sums);
    return;
  }
  cleat_tensor *partial = tensor_new(x->ctx, CLEAT_FLOAT32, summed);
  write_totals(x, NULL, r, overwriting(partial));
  sum_down_to(partial, summed, to, sums);
  tensor_release(partial);
}

typedef struct {
  cleat_tensor *x, *lengths, *y, *ties;
  reduction sizes;
} reduction_node;

static void reduction_backward(cleat_context *ctx, const void *saved) {
  const reduction_node *node = saved;
  const sink dx = gradient_sink(node->x);
  const int run_length = node->sizes.inner == 1 ? node->sizes.length : node->sizes.inner;
  if (node->x->count == 0) return;
  launch(ctx, KERNEL("reduction", "reduction_backward"), over_split_rows(node->x->count / run_length, run_length),
         ARGS(tensor_arg(node->x), tensor_arg(node->lengths), STRUCT_ARG(node->sizes), tensor_arg(node->y),
              tensor_arg(node->ties), tensor_arg(gradient_of(node->y)), SINK_ARGS(dx)));
}

static cleat_tensor *reduce_run(cleat_tape *tape, reduction_kind kind, cleat_tensor *x, axis_run run, shape reduced) {
  const bool is_ragged = x->lengths && x->length_axis == run.last;
  reduction_node node = {.x = x,
                         .lengths = is_ragged ? x->lengths : NULL,
                         .y = is_ragged ? tape_tensor(tape, reduced) : tape_tensor_like(tape, x, reduced),
                         .sizes = reduction_of(kind, x->shape, run, is_ragged)};
  if (kind == REDUCE_TO_MAXIMUM) {
    node.ties = tape_tensor(tape, reduced);
    launch_reduction(tape->ctx, node.sizes, "maximize_rows", "maximize_columns",
                     ARGS(tensor_arg(x), tensor_arg(node.lengths), STRUCT_ARG(node.sizes), tensor_arg(node.y),
                          tensor_arg(node.ties)));
  } else {
    write_totals(x, node.lengths, node.sizes, overwriting(node.y));
  }
  return RECORD(tape, reduction_backward, node, TENSORS(x), TENSORS(node.y));
}

static cleat_tensor *without_axes(cleat_tape *tape, cleat_tensor *x, const bool dropped[MAX_RANK]) {
  shape kept = {0};
  int length_axis = 0;
  for (int axis = 0; axis < x->shape.rank; axis++) {
    if (axis == x->length_axis) length_axis = kept.rank;
    if (!dropped[axis]) kept.dims[kept.rank++] = x->shape.dims[axis];
  }
  cleat_tensor *view = tape_view(tape, x, kept);
  tensor_set_lengths(view, x->lengths, length_axis);
  return view;
}

static cleat_tensor *reduce(cleat_tape *tape, const char *op, reduction_kind kind, cleat_tensor *x, int count,
                            const int *axes, bool keep_axes) {
  int resolved[MAX_RANK];
  if (!check_operand(tape, op, "the input", x, CLEAT_FLOAT32) ||
      !resolve_axes(&tape->ctx->error, op, x->shape, count, axes, resolved))
    return NULL;
  bool chosen[MAX_RANK] = {0};
  bool pending[MAX_RANK] = {0};
  for (int i = 0; i < count; i++) chosen[resolved[i]] = pending[resolved[i]] = true;
  if (x->lengths && chosen[0])
    return FAIL_OP(tape, "%s: the input has lengths, so its examples must stay apart; reduce axis %d first", op,
                   x->length_axis);
  while (x) {
    const axis_run run = last_run(pending, x->lengths ? x->length_axis : -1);
    if (run.last < 0) return keep_axes ? x : without_axes(tape, x, chosen);
    x = reduce_run(tape, kind, x, run, finish_run(x->shape, run, pending));
  }
  return NULL;
}

cleat_tensor *cleat_sum_along(cleat_tape *tape, cleat_tensor *x, int count, const int *axes, bool keep_axes) {
  return reduce(tape, "sum_along", REDUCE_TO_SUM, x, count, axes, keep_axes);
}

cleat_tensor *cleat_mean_along(cleat_tape *tape, cleat_tensor *x, int count, const int *axes, bool keep_axes) {
  return reduce(tape, "mean_along", REDUCE_TO_MEAN, x, count, axes, keep_axes);
}

cleat_tensor *cleat_max_along(cleat_tape *tape, cleat_tensor *x, int count, const int *axes, bool keep_axes) {
  return reduce(tape, "max_along", REDUCE_TO_MAXIMUM, x, count, axes, keep_axes);
}
