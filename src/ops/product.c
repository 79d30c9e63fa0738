#include "ops/product.h"

#include "base/numeric.h"
#include "ops/product_check.h"

product_class class_of(int m, int n, int k) {
  if (k >= 3000 && (int64_t)m * n <= 1 << 18) return PRODUCT_DEEP;
  if ((double)m * n * k <= 1 << 24) return PRODUCT_SMALL;
  return min_int(min_int(m, n), k) < 256 ? PRODUCT_THIN : PRODUCT_LARGE;
}

/* CLBlast never divides a sum, so only its tiles can fill the device. Its padded path has larger ones, and first copies
 * the operands in up to four more launches. */
static bool suits_clblast(cleat_context *ctx, int m, int n, int k) {
  enum { DIRECT_AREA_A_CORE = 64 * 64, PADDED_AREA_A_CORE = 128 * 128, SIDE_TO_REPAY = 256, VOLUME_TO_REPAY = 1 << 29 };
  const double area_a_core = (double)m * n / ctx->device.cores;
  if (area_a_core < DIRECT_AREA_A_CORE) return false;
  if (!clblast_is_open(ctx)) return false;
  if (clblast_path_for(ctx, m, n, k) == PATH_DIRECT) return true;
  return area_a_core >= PADDED_AREA_A_CORE && min_int(min_int(m, n), k) >= SIDE_TO_REPAY &&
         (double)m * n * k >= VOLUME_TO_REPAY;
}

product_plan plan_product(cleat_context *ctx, int m, int n, int k) {
  product_plan plan = ctx->preset.products[class_of(m, n, k)];
  if (plan.engine == ENGINE_AUTO) plan.engine = suits_clblast(ctx, m, n, k) ? ENGINE_CLBLAST : ENGINE_NATIVE;
  /* CLBlast refuses an empty sum. */
  if (plan.engine == ENGINE_CLBLAST && (k == 0 || !clblast_is_sound_for(ctx, m, n, k))) plan.engine = ENGINE_NATIVE;
  return plan;
}

bool fuses_gradient_steps(cleat_context *ctx, int m, int n, int k) {
  return ctx->preset.kind == PRESET_GPU && healthy(ctx) && plan_product(ctx, m, n, k).engine == ENGINE_NATIVE;
}

static bool finish_product(cleat_context *ctx, product p) {
  if (!p.bias && p.activation == CLEAT_IDENTITY) return true;
  return launch(ctx, KERNEL("matmul", "finish_product"), over_split_rows(p.m, p.n),
                ARGS(view_arg(p.c.memory, p.c.offset), int_arg(p.c.stride), tensor_arg(p.bias),
                     int_arg((int)p.activation), int_arg(p.m), int_arg(p.n)));
}

bool multiply_with_clblast(cleat_context *ctx, product p) {
  return clblast_open(ctx) && clblast_multiply(ctx, p.m, p.n, p.k, p.a, p.b, p.c, p.add) && finish_product(ctx, p);
}

bool multiply_by(cleat_context *ctx, product p, product_plan plan) {
  /* Our own kernel also takes a product for whose padding CLBlast finds no room. */
  if (plan.engine == ENGINE_CLBLAST && multiply_with_clblast(ctx, p)) return true;
  return ctx->preset.kind == PRESET_CPU ? multiply_in_registers(ctx, p) : multiply_in_tiles(ctx, p, plan.square);
}

bool multiply_matrices(cleat_context *ctx, product p) {
  if (!healthy(ctx) || !p.c.memory || p.m == 0 || p.n == 0) return healthy(ctx);
  const product_plan plan = plan_product(ctx, p.m, p.n, p.k);
  ctx->profile.product = (int)class_of(p.m, p.n, p.k);
  multiply_by(ctx, p, plan);
  ctx->profile.product = NO_PRODUCT;
  return healthy(ctx);
}
