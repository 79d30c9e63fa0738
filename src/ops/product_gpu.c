/* Our own product under the gpu preset. */
#include "base/numeric.h"
#include "ops/product_check.h"
#include "ops/tiling.h"

static bool is_aligned(const product *p) {
  return is_in_quads(p->a, p->a.transposed ? p->m : p->k) && is_in_quads(p->b, p->b.transposed ? p->k : p->n) &&
         (!p->a_output || is_aligned_to(p->a_output, 4));
}

static kernel_id variant(const product *p, tiling tiles) {
  return kernel_variant("matmul_gpu", "matmul",
                        TILING_DEFINES
                        " -DA_TRANSPOSED=%d -DB_TRANSPOSED=%d -DPIECE_LENGTH=%d -DA_ACTIVATION=%d -DROW_SUMS=%d",
                        TILING_VALUES(tiles), p->a.transposed, p->b.transposed, is_aligned(p) ? 4 : 1, p->a_activation,
                        p->row_sums.tensor != NULL);
}

static bool launch_tiles(cleat_context *ctx, kernel_id id, product whole, tiling tiles) {
  const tiled_results results = tiled_results_begin(ctx, whole, tiles);
  const product p = results.written;
  const tile_grid numbering = grid_of(tiles, p.m, p.n);
  launch(ctx, id, in_groups(tiles.groups),
         ARGS(int_arg(p.m), int_arg(p.n), int_arg(p.k), view_arg(p.a.memory, p.a.offset), int_arg(p.a.stride),
              tensor_arg(p.a_output), view_arg(p.b.memory, p.b.offset), int_arg(p.b.stride), RESULT_ARGS(p),
              SINK_ARGS(p.row_sums), STRUCT_ARG(numbering)));
  return tiled_results_end(ctx, &results);
}

static bool multiply_probe(cleat_context *ctx, product p, const void *method) {
  const tiling *tiles = method;
  return launch_tiles(ctx, variant(&p, *tiles), p, *tiles);
}

/* Tries the very variant that `p` needs, on two ragged tiles each way and three slabs. */
static void check_variant(cleat_context *ctx, const product *p, tiling tiles) {
  const int excess = is_aligned(p) ? 4 : 3;
  tiles.parts = min_int(tiles.parts, 2);
  tiles.part_depth = (tiles.parts == 2 ? 2 : 3) * tiles.slab_depth;
  tiles.groups = 2 * 2 * tiles.parts;
  const product_probe probe = {.m = tiles.height + excess,
                               .n = tiles.width + excess,
                               .k = 2 * tiles.slab_depth + excess,
                               .a_transposed = p->a.transposed,
                               .b_transposed = p->b.transposed,
                               .a_activation = p->a_activation,
                               .sums_rows = p->row_sums.tensor != NULL,
                               .engine = ENGINE_NATIVE,
                               .multiply = multiply_probe,
                               .method = &tiles};
  probe_product(ctx, probe);
}

bool multiply_in_tiles(cleat_context *ctx, product p, int square) {
  if (!healthy(ctx)) return false;
  const tiling tiles = choose_tiling(
      ctx, FAMILY_MATMUL, (tiling_request){p.m, p.n, p.k, .may_divide = true, .height = square, .width = square});
  const kernel_id id = variant(&p, tiles);
  if (trust_begin_check(ctx, id.defines)) {
    check_variant(ctx, &p, tiles);
    trust_end_check(ctx, id.defines);
  }
  return launch_tiles(ctx, id, p, tiles);
}
