#include "ops/product.h"

#include "base/numeric.h"

#include <matmul_cpu.h>

#define MATRIX_ARGS(m) view_arg((m).memory, (m).offset), int_arg((m).stride), int_arg((m).transposed)
#define RESULT_ARGS(p)                                                                                                 \
  view_arg((p).c.memory, (p).c.offset), int_arg((p).add), int_arg((p).c.stride), tensor_arg((p).bias),                 \
      int_arg((int)(p).activation)
#define PRODUCT_ARGS(p)                                                                                                \
  int_arg((p).m), int_arg((p).n), int_arg((p).k), MATRIX_ARGS((p).a), MATRIX_ARGS((p).b), RESULT_ARGS(p)

product_class class_of(int m, int n, int k) {
  if (k >= 3000 && (int64_t)m * n <= 1 << 18) return PRODUCT_DEEP;
  if ((double)m * n * k <= 1 << 24) return PRODUCT_SMALL;
  return min_int(min_int(m, n), k) < 256 ? PRODUCT_THIN : PRODUCT_LARGE;
}

enum {
  WORTH_A_CORE = 1 << 17, /* multiply-adds that repay waking another core */
  DEEPEST_SLAB = 512,     /* at which a tile's rows of a still fit in the first-level cache */
  ENOUGH_BLOCKS_A_CORE = 6,
};

/* Each block packs its own columns of b and reads its own rows of a, so blocks are as few and as square as an even load
 * on the cores allows. */
static product_blocks divide_product(const cleat_context *ctx, const product *p) {
  const kernel_shape *shaped = shape_for(ctx, FAMILY_MATMUL);
  const int panel = shaped->tile_vectors * shaped->width, panels = divide_up(p->n, panel);
  const int tiles = divide_up(p->m, shaped->tile_rows), k = max_int(p->k, 1);
  const int deepest = min_int(ctx->preset.scratch / panel, p->a.transposed ? STRIDED_SLAB : DEEPEST_SLAB);
  product_blocks blocks = {.down = 1, .slab = round_up(divide_up(k, divide_up(k, deepest)), shaped->width)};
  blocks.across = divide_up(panels, ctx->preset.scratch / (blocks.slab * panel));
  const int cores = (int)fmin(ctx->device.compute_units, 1 + (double)p->m * panels * panel * k / WORTH_A_CORE);
  for (int count; (count = blocks.down * blocks.across) % cores != 0 && count < ENOUGH_BLOCKS_A_CORE * cores;) {
    const bool wide = p->n / blocks.across >= p->m / blocks.down;
    if (blocks.across < panels && (wide || blocks.down == tiles))
      blocks.across++;
    else if (blocks.down < tiles)
      blocks.down++;
    else
      break;
  }
  return blocks;
}

static bool multiply_in_registers(cleat_context *ctx, product p) {
  const product_blocks blocks = divide_product(ctx, &p);
  return launch(ctx, KERNEL("matmul_cpu", "matmul"), in_groups(blocks.down * blocks.across),
                ARGS(PRODUCT_ARGS(p), STRUCT_ARG(blocks), scratch_arg(ctx)));
}

static bool finish_product(cleat_context *ctx, product p, const cleat_tensor *parts) {
  const int count = parts ? parts->shape.dims[0] : 0;
  /* With parts to add up, one element is work enough for a work-item. */
  const grid work =
      parts ? in_groups(divide_up(p.m * p.n, shape_for(ctx, FAMILY_MATMUL)->group)) : over_elements(p.m * p.n);
  return launch(ctx, KERNEL("matmul", "finish_product"), work,
                ARGS(tensor_arg(parts), int_arg(count), RESULT_ARGS(p), int_arg(p.m), int_arg(p.n)));
}

enum {
  GROUPS_TO_FILL_A_UNIT = 4,
  SHALLOWEST_PART = 256,
  DEEPEST_PART = 1 << 14, /* keeps a work-item within llvmpipe's limit on loops */
};

static int count_squares(const product *p, int side) { return divide_up(p->m, side) * divide_up(p->n, side); }

/* Large squares read least, and small ones fill the device. A deep product fills it with parts instead. */
static int choose_square(const cleat_context *ctx, const product *p, bool deep) {
  int side = 64;
  while (side > 16 &&
         (min_int(p->m, p->n) <= side / 2 || (!deep && count_squares(p, side) < (int)ctx->device.compute_units)))
    side /= 2;
  return side;
}

static bool multiply_in_local_memory(cleat_context *ctx, product p, int side) {
  const bool deep = class_of(p.m, p.n, p.k) == PRODUCT_DEEP;
  if (side == 0) side = choose_square(ctx, &p, deep);
  const int squares = count_squares(&p, side);
  const int to_fill = deep ? GROUPS_TO_FILL_A_UNIT * (int)ctx->device.compute_units / squares : 1;
  const int depth = clamp_int(round_up(divide_up(p.k, max_int(to_fill, 1)), 64), SHALLOWEST_PART, DEEPEST_PART);
  const int count = max_int(divide_up(p.k, depth), 1);
  cleat_tensor *parts = count > 1 ? tensor_new(ctx, CLEAT_FLOAT32, SHAPE(count, p.m, p.n)) : NULL;
  const product first = parts ? (product){p.m, p.n, p.k, p.a, p.b, .c = matrix_of(parts, p.n)} : p;
  launch(ctx, kernel_variant("matmul_gpu", "matmul", "-DSIDE=%d", side), in_groups(count * squares),
         ARGS(PRODUCT_ARGS(first), int_arg(depth)));
  if (parts) finish_product(ctx, p, parts);
  tensor_release(parts);
  return healthy(ctx);
}

static bool multiply_with_clblast(cleat_context *ctx, product p) {
  if (!clblast_open(ctx) || !clblast_multiply(ctx, p.m, p.n, p.k, p.a, p.b, p.c, p.add)) return false;
  p.add = true;
  return (!p.bias && p.activation == CLEAT_IDENTITY) || finish_product(ctx, p, NULL);
}

bool multiply_by(cleat_context *ctx, product p, product_plan plan) {
  if (plan.engine == ENGINE_CLBLAST) return multiply_with_clblast(ctx, p);
  return ctx->preset.kind == PRESET_CPU ? multiply_in_registers(ctx, p) : multiply_in_local_memory(ctx, p, plan.square);
}

product_plan plan_product(cleat_context *ctx, int m, int n, int k) {
  product_plan plan = ctx->preset.products[class_of(m, n, k)];
  /* CLBlast refuses an empty sum. */
  if (plan.engine == ENGINE_CLBLAST && (k == 0 || !clblast_is_sound_for(ctx, m, n, k))) plan.engine = ENGINE_NATIVE;
  return plan;
}

bool multiply_matrices(cleat_context *ctx, product p) {
  if (!healthy(ctx) || !p.c.memory || p.m == 0 || p.n == 0) return healthy(ctx);
  const product_plan plan = plan_product(ctx, p.m, p.n, p.k);
  ctx->profile.product = (int)class_of(p.m, p.n, p.k);
  multiply_by(ctx, p, plan);
  ctx->profile.product = NO_PRODUCT;
  return healthy(ctx);
}
