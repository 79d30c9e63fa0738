/* Our own product under the cpu preset. */
#include "base/numeric.h"
#include "ops/product.h"

#include <matmul_cpu.h>

#define MATRIX_ARGS(m) view_arg((m).memory, (m).offset), int_arg((m).stride), int_arg((m).transposed)

enum {
  DEEPEST_SLAB = 512, /* at which a tile's rows of a still fit in the first-level cache */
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
  const int cores = cores_worth_waking(ctx, (double)p->m * panels * panel * k);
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

/* A dot product ends in a sum across a vector, which must cost less than the packing, or the empty lanes, that it
 * saves.
 */
static bool suits_dots(const cleat_context *ctx, const product *p) {
  enum { FEW_ROWS = 24, TERMS_A_ROW = 8, LONG_SUM = 64 };
  const bool has_few_rows = !p->ignores_row_count && p->m <= FEW_ROWS && p->k >= TERMS_A_ROW * p->m;
  const bool has_few_columns = 2 * p->n <= geometry_for(ctx, FAMILY_MATMUL)->width && p->k >= LONG_SUM;
  return !p->a.transposed && p->b.transposed && (has_few_rows || has_few_columns);
}

static bool suits_streams(const product *p) {
  enum { FEW_ROWS = 8 };
  return !p->ignores_row_count && !p->a.transposed && !p->b.transposed && p->m <= FEW_ROWS && p->k > 0;
}

static bool multiply_unpacked(cleat_context *ctx, product p, const char *kernel) {
  enum { FETCHING_AN_ELEMENT = 4 }; /* in multiply-adds */
  const int cores = cores_worth_waking(ctx, ((double)p.m + FETCHING_AN_ELEMENT) * p.n * p.k);
  return launch(ctx, KERNEL("matmul_thin", kernel), in_groups(cores),
                ARGS(int_arg(p.m), int_arg(p.n), int_arg(p.k), view_arg(p.a.memory, p.a.offset), int_arg(p.a.stride),
                     view_arg(p.b.memory, p.b.offset), int_arg(p.b.stride), RESULT_ARGS(p)));
}

bool multiply_in_registers(cleat_context *ctx, product p) {
  if (suits_dots(ctx, &p)) return multiply_unpacked(ctx, p, "multiply_by_dots");
  if (suits_streams(&p)) return multiply_unpacked(ctx, p, "multiply_by_streams");
  const product_blocks blocks = divide_product(ctx, &p);
  return launch(ctx, KERNEL("matmul_cpu", "matmul"), in_groups(blocks.down * blocks.across),
                ARGS(int_arg(p.m), int_arg(p.n), int_arg(p.k), MATRIX_ARGS(p.a), MATRIX_ARGS(p.b), RESULT_ARGS(p),
                     STRUCT_ARG(blocks), scratch_arg(ctx)));
}
