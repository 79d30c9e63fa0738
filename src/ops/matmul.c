#include "ops/matmul.h"

#include "base/numeric.h"

enum {
  GPU_SQUARE = 64,              /* the side of the part of c that a gpu-preset group makes */
  WORTH_A_CORE = 1 << 18,       /* multiply-adds that repay waking another core */
  ROWS_TO_HIDE_PACKING = 128,   /* in a block */
  DEEPEST_STRIDED_SLAB = 1 << 8 /* a transposed a takes a cache line for every step of k */
};

#define MATRIX_ARGS(m) view_arg((m).memory, (m).offset), int_arg((m).stride), int_arg((m).transposed)
#define PRODUCT_ARGS(p)                                                                                                \
  int_arg((p).m), int_arg((p).n), int_arg((p).k), MATRIX_ARGS((p).a), MATRIX_ARGS((p).b),                              \
      view_arg((p).c.memory, (p).c.offset), int_arg((p).add), int_arg((p).c.stride), tensor_arg((p).bias),             \
      int_arg((int)(p).activation)

/* Each block of rows packs its panel anew, so rows are split only as far as it takes to load the cores evenly. */
static int count_row_blocks(const cleat_context *ctx, const product *p, int panel_width) {
  const int cores = (int)ctx->device.compute_units, panels = divide_up(p->n, panel_width);
  const bool even = panels % cores == 0 && p->n % panel_width == 0;
  const bool packing_is_cheap = p->m >= ROWS_TO_HIDE_PACKING * cores;
  if (even || (panels >= 4 * cores && !packing_is_cheap) ||
      (int64_t)p->m * max_int(p->n, ctx->preset.width) * p->k < WORTH_A_CORE)
    return 1;
  return clamp_int(p->m / (2 * ctx->preset.tile_rows), 1, cores);
}

static bool multiply_in_registers(cleat_context *ctx, product p) {
  const preset *shapes = &ctx->preset;
  const int panel_width = shapes->tile_vectors * shapes->width;
  const int block_rows = round_up(divide_up(p.m, count_row_blocks(ctx, &p, panel_width)), shapes->tile_rows);
  const int deepest = min_int(shapes->scratch / panel_width, p.a.transposed ? DEEPEST_STRIDED_SLAB : INT32_MAX);
  const int slab_depth = p.k ? round_up(divide_up(p.k, divide_up(p.k, deepest)), shapes->width) : deepest;
  return launch(ctx, KERNEL("matmul_cpu", "matmul"), divide_up(p.m, block_rows) * divide_up(p.n, panel_width),
                ARGS(PRODUCT_ARGS(p), int_arg(block_rows), int_arg(slab_depth), scratch_arg(ctx)));
}

static bool multiply_in_local_memory(cleat_context *ctx, product p) {
  return launch(ctx, kernel_variant("matmul_gpu", "matmul", "-DSIDE=%d", GPU_SQUARE),
                divide_up(p.m, GPU_SQUARE) * divide_up(p.n, GPU_SQUARE), ARGS(PRODUCT_ARGS(p)));
}

static bool multiply_with_clblast(cleat_context *ctx, product p) {
  if (!clblast_multiply(ctx, p.m, p.n, p.k, p.a, p.b, p.c, p.add)) return false;
  if (!p.bias && p.activation == CLEAT_IDENTITY) return true;
  return launch(ctx, KERNEL("matmul", "finish_product"), over_rows(ctx, p.m, p.n),
                ARGS(view_arg(p.c.memory, p.c.offset), int_arg(p.c.stride), tensor_arg(p.bias),
                     int_arg((int)p.activation), int_arg(p.m), int_arg(p.n)));
}

bool multiply_matrices(cleat_context *ctx, product p) {
  if (!healthy(ctx) || !p.c.memory || p.m == 0 || p.n == 0) return healthy(ctx);
  /* CLBlast refuses an empty sum. */
  if (ctx->preset.engine == ENGINE_CLBLAST && p.k > 0) return multiply_with_clblast(ctx, p);
  return ctx->preset.kind == PRESET_CPU ? multiply_in_registers(ctx, p) : multiply_in_local_memory(ctx, p);
}

typedef struct {
  cleat_tensor *a, *b, *c;
  bool transpose_a, transpose_b;
} matmul_node;

static matrix operand(const cleat_tensor *x, bool transpose) {
  const matrix stored = matrix_of(x, x->shape.dims[1]);
  return transpose ? transposed(stored) : stored;
}

/* Gives `x` the gradient left * right, or the transpose of that. */
static void pour_product(cleat_tensor *x, bool transpose, matrix left, matrix right, int depth) {
  const sink dx = gradient_sink(x);
  const int rows = x->shape.dims[0], columns = x->shape.dims[1];
  multiply_matrices(x->ctx,
                    (product){rows, columns, depth, transpose ? transposed(right) : left,
                              transpose ? transposed(left) : right, matrix_of(dx.tensor, columns), .add = dx.add});
}

static void matmul_backward(cleat_context *ctx, const void *saved) {
  (void)ctx;
  const matmul_node *node = saved;
  const int m = node->c->shape.dims[0], n = node->c->shape.dims[1];
  const matrix dc = matrix_of(gradient_of(node->c), n);
  pour_product(node->a, node->transpose_a, dc, operand(node->b, !node->transpose_b), n);
  pour_product(node->b, node->transpose_b, operand(node->a, !node->transpose_a), dc, m);
}

cleat_tensor *cleat_matmul(cleat_tape *tape, cleat_tensor *a, bool transpose_a, cleat_tensor *b, bool transpose_b) {
  if (!check_operand(tape, "matmul", "a", a, CLEAT_FLOAT32) || !check_operand(tape, "matmul", "b", b, CLEAT_FLOAT32))
    return NULL;
  if (a->shape.rank != 2 || b->shape.rank != 2 || a->shape.dims[!transpose_a] != b->shape.dims[transpose_b])
    return FAIL_OP(tape, "matmul: cannot multiply %s%s by %s%s", SHAPE_TEXT(a->shape), transpose_a ? " transposed" : "",
                   SHAPE_TEXT(b->shape), transpose_b ? " transposed" : "");
  if (a->lengths || b->lengths) return FAIL_OP(tape, "matmul: an operand has lengths; cleat_reshape drops them");
  const int m = a->shape.dims[transpose_a], n = b->shape.dims[!transpose_b], k = b->shape.dims[transpose_b];
  const matmul_node node = {a, b, tape_tensor(tape, SHAPE(m, n)), transpose_a, transpose_b};
  multiply_matrices(tape->ctx,
                    (product){m, n, k, operand(a, transpose_a), operand(b, transpose_b), .c = matrix_of(node.c, n)});
  return RECORD(tape, matmul_backward, node, TENSORS(a, b), TENSORS(node.c));
}
