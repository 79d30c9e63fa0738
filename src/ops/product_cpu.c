/* Our own product under the cpu preset. */
#include "base/numeric.h"
#include "ops/product.h"

#include <matmul_cpu.h>

#define MATRIX_ARGS(m) view_arg((m).memory, (m).offset), int_arg((m).stride), int_arg((m).transposed)

enum {
  WORTH_A_CORE = 1 << 17, /* multiply-adds that repay waking another core */
  DEEPEST_SLAB = 512,     /* at which a tile's rows of a still fit in the first-level cache */
  ENOUGH_BLOCKS_A_CORE = 6,
};

/* Each block packs its own columns of b and reads its own rows of a, so blocks are as few and as square as an even load
 * on the cores allows. */
static product_blocks divide_product(const cleat_context *ctx, const product *p) {
  const kernel_geometry *geometry = geometry_for(ctx, FAMILY_MATMUL);
  const int panel = geometry->tile_vectors * geometry->width;
  const int panels = divide_up(p->n, panel);
  const int tiles = divide_up(p->m, geometry->tile_rows);
  const int k = max_int(p->k, 1);
  const int deepest = min_int(ctx->preset.scratch / panel, p->a.transposed ? STRIDED_SLAB : DEEPEST_SLAB);
  product_blocks blocks = {.down = 1, .slab = round_up(divide_up(k, divide_up(k, deepest)), geometry->width)};
  blocks.across = divide_up(panels, ctx->preset.scratch / (blocks.slab * panel));
  const int cores = (int)fmin(ctx->device.cores, 1 + (double)p->m * panels * panel * k / WORTH_A_CORE);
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

bool multiply_in_registers(cleat_context *ctx, product p) {
  const product_blocks blocks = divide_product(ctx, &p);
  return launch(ctx, KERNEL("matmul_cpu", "matmul"), in_groups(blocks.down * blocks.across),
                ARGS(int_arg(p.m), int_arg(p.n), int_arg(p.k), MATRIX_ARGS(p.a), MATRIX_ARGS(p.b), RESULT_ARGS(p),
                     STRUCT_ARG(blocks), scratch_arg(ctx)));
}
