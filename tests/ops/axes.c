#include "support/op_harness.h"

SUITE(axes);

/* An element's position along each axis. */
static shape coordinates_of(shape s, int index) {
  shape at = s;
  for (int axis = s.rank - 1; axis >= 0; axis--) {
    at.dims[axis] = index % s.dims[axis];
    index /= s.dims[axis];
  }
  return at;
}

/* By NumPy's rule: the last axes line up, and one of size 1 is read again. */
static int index_in(shape s, shape at) {
  int index = 0;
  for (int axis = 0; axis < s.rank; axis++)
    index = index * s.dims[axis] + (s.dims[axis] == 1 ? 0 : at.dims[axis + at.rank - s.rank]);
  return index;
}

static cleat_tensor *apply_formula(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  (void)settings;
  cleat_tensor *product = cleat_broadcast_multiply(tape, cleat_broadcast_subtract(tape, in[0], in[1]), in[0]);
  return cleat_broadcast_add(tape, in[1], cleat_broadcast_divide(tape, product, in[1]));
}

static void formula_reference(const host_array *in, host_array out, const void *settings) {
  (void)settings;
  for (int i = 0; i < out.count; i++) {
    const shape at = coordinates_of(out.shape, i);
    const double a = in[0].values[index_in(in[0].shape, at)];
    const double b = in[1].values[index_in(in[1].shape, at)];
    out.values[i] = b + (a - b) * a / b;
  }
}

Test(axes, broadcasting) {
  const shape pairs[][2] = {{SHAPE(3, 1, 17), SHAPE(5, 1)},
                            {SHAPE(2, 3, 5, 7), SHAPE(1, 3, 1, 1)},
                            {SHAPE(1), SHAPE(2, 33)},
                            {SHAPE(2, 1, 3, 1, 5), SHAPE(4, 1, 2, 1)},
                            {SHAPE(0, 3), SHAPE(1, 3)}};
  for (int i = 0; i < COUNT_OF(pairs); i++)
    check_op((op_case){"broadcasting", apply_formula, formula_reference,
                       .operands = {{pairs[i][0], .contents = NORMAL}, {pairs[i][1], .contents = FRACTIONS}}});
}

static cleat_tensor *apply_permute(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  const shape *order = settings;
  return cleat_permute(tape, in[0], order->rank, order->dims);
}

static void permute_reference(const host_array *in, host_array out, const void *settings) {
  const shape *order = settings;
  for (int i = 0; i < out.count; i++) {
    const shape at = coordinates_of(out.shape, i);
    shape source = at;
    for (int axis = 0; axis < at.rank; axis++) source.dims[order->dims[axis]] = at.dims[axis];
    out.values[i] = in[0].values[index_in(in[0].shape, source)];
  }
}

static const int32_t lengths[] = {5, 0, 2};

Test(axes, permute) {
  const struct {
    operand x;
    shape order;
  } cases[] = {{FLOATS(33, 35), SHAPE(1, 0)},
               {FLOATS(2, 3, 5, 17), SHAPE(0, 2, 1, 3)},
               {FLOATS(2, 3, 1, 5, 7), SHAPE(4, 1, 2, 0, 3)},
               {RAGGED(1, lengths, 3, 5, 4), SHAPE(0, 2, 1)}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    check_op((op_case){"permute", apply_permute, permute_reference, &cases[i].order, .operands = {cases[i].x}});
}

typedef struct {
  operand x;
  shape axes;
  enum { SUM, MEAN, MAXIMUM, KINDS } kind;
} reduction_case;

static cleat_tensor *apply_reduction(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  const reduction_case *c = settings;
  if (c->kind == SUM) return cleat_sum_along(tape, in[0], c->axes.rank, c->axes.dims, true);
  if (c->kind == MEAN) return cleat_mean_along(tape, in[0], c->axes.rank, c->axes.dims, true);
  return cleat_max_along(tape, in[0], c->axes.rank, c->axes.dims, true);
}

static void reduction_reference(const host_array *in, host_array out, const void *settings) {
  const reduction_case *c = settings;
  int *counts = calloc((size_t)out.count + 1, sizeof *counts);
  cr_assert(counts);
  for (int i = 0; i < in->count; i++) {
    if (is_padding(in->shape, in->lengths, c->x.length_axis, i)) continue;
    const int to = index_in(out.shape, coordinates_of(in->shape, i));
    const double x = in->values[i];
    const int count = ++counts[to];
    if (c->kind == SUM) out.values[to] += x;
    if (c->kind == MEAN) out.values[to] += (x - out.values[to]) / count;
    if (c->kind == MAXIMUM && (count == 1 || x > out.values[to])) out.values[to] = x;
  }
  free(counts);
}

Test(axes, sums_means_and_maxima) {
  reduction_case cases[] = {{FLOATS(3, 301), SHAPE(-1), SUM},
                            {FLOATS(67, 17), SHAPE(0), SUM},
                            {FLOATS(2, 3, 5, 7), SHAPE(3, 0, 2), SUM},
                            {FLOATS(2, 0, 3), SHAPE(1), SUM},
                            {RAGGED(1, lengths, 3, 5, 17), SHAPE(1), SUM},
                            {RAGGED(1, lengths, 3, 5, 17), SHAPE(2), SUM},
                            {RAGGED(1, lengths, 3, 5, 3), SHAPE(1, 2), SUM},
                            {RAGGED(3, lengths, 3, 2, 3, 5), SHAPE(2, 3), SUM}};
  for (reduction_case *c = cases; c < cases + COUNT_OF(cases); c++)
    for (; c->kind < KINDS; c->kind++)
      check_op((op_case){"reduction", apply_reduction, reduction_reference, c, .operands = {c->x}});
}

Test(axes, equal_maxima_share_their_gradient) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *x = cleat_watch(tape, floats(ctx, SHAPE(3), (float[]){2, 1, 2}));
  cleat_backward(tape, cleat_max_along(tape, x, 1, (int[]){0}, false));
  EXPECT_VALUES(cleat_gradient(x), 0, 0.5, 0, 0.5);
}

static cleat_tensor *apply_product(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  const bool *transposes = settings;
  return cleat_batched_matmul(tape, in[0], transposes[0], in[1], transposes[1]);
}

static double factor_at(host_array x, shape at, int row, int column, bool is_transposed) {
  at.dims[at.rank - 2] = is_transposed ? column : row;
  at.dims[at.rank - 1] = is_transposed ? row : column;
  return x.values[index_in(x.shape, at)];
}

static void product_reference(const host_array *in, host_array out, const void *settings) {
  const bool *transposes = settings;
  const int depth = in[0].shape.dims[in[0].shape.rank - 1 - transposes[0]];
  for (int i = 0; i < out.count; i++) {
    const shape at = coordinates_of(out.shape, i);
    for (int k = 0; k < depth; k++)
      out.values[i] += factor_at(in[0], at, at.dims[at.rank - 2], k, transposes[0]) *
                       factor_at(in[1], at, k, last_dim(at), transposes[1]);
  }
}

Test(axes, batched_products) {
  const struct {
    operand a, b;
    bool transposes[2];
  } cases[] = {{FLOATS(3, 9, 5), FLOATS(3, 5, 17), {false, false}},
               {FLOATS(2, 1, 5, 9), FLOATS(3, 5, 2), {true, false}},
               {FLOATS(2, 3, 7), FLOATS(261, 7), {false, true}},
               {FLOATS(2, 2049, 2), FLOATS(2, 3, 2049), {true, true}},
               {FLOATS(2, 3, 0), FLOATS(2, 0, 4), {false, false}}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    check_op((op_case){"batched_matmul", apply_product, product_reference, cases[i].transposes,
                       .operands = {cases[i].a, cases[i].b}});
}

Test(axes, errors_name_the_shapes) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *a = floats(ctx, SHAPE(2, 3), NULL);
  cleat_broadcast_add(tape, a, floats(ctx, SHAPE(2), NULL));
  expect_error(ctx, "broadcast_add: the shapes [2, 3] and [2] do not join");
  cleat_expand(tape, a, 2, (int[]){4, 3});
  expect_error(ctx, "[2, 3] cannot grow to [4, 3]");
  cleat_batched_matmul(tape, a, false, a, false);
  expect_error(ctx, "cannot multiply [2, 3] by [2, 3]");
  cleat_sum_along(tape, a, 2, (int[]){1, -1}, false);
  expect_error(ctx, "twice");
  cleat_permute(tape, a, 2, (int[]){0, 2});
  expect_error(ctx, "has no axis 2");
}
