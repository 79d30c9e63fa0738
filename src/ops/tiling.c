#include "ops/tiling.h"

#include "base/numeric.h"

typedef struct {
  int height, width, slab_depth;
  double efficiency; /* the fraction of a core's peak that its inner loop can reach */
} tile_size;

/* Two pairs of slabs must fit in the 32 KB of local memory that every device has. */
static const tile_size tile_sizes[] = {
    {128, 128, 8, 0.75}, {128, 64, 16, 0.68}, {64, 64, 16, 0.58}, {32, 128, 16, 0.5},
    {16, 256, 8, 0.4},   {32, 32, 32, 0.45},  {16, 16, 64, 0.3},
};

enum {
  SHALLOWEST_TO_DIVIDE = 1024,
  SHALLOWEST_PART = 256,
  PART_MULTIPLE = 64,     /* of every slab's depth */
  MOST_GROUPS_A_CORE = 4, /* beyond which more parts gain nothing */
};

/* A rough GPU, in clock cycles. Only the order of the estimates matters. */
enum { MULTIPLY_ADDS_A_CYCLE = 128, WORDS_A_CYCLE = 4, WAIT_FOR_SLAB = 300, ENDING = 400, LAUNCH = 5000 };

static bool may_use(const cleat_context *ctx, int group, tiling_request request, const tile_size *tile) {
  if (request.height) return tile->height == request.height && tile->width == request.width;
  /* Intel's registers are too few for more than 16 sums a work-item, and so are a CPU's. */
  const int most_sums = ctx->device.vendor == VENDOR_INTEL || ctx->device.kind == DEVICE_CPU ? 16 : 64;
  const bool fits = tile->height * tile->width <= max_int(most_sums * group, 16 * 16);
  return fits && (request.may_be_wide || tile->width <= tile->height);
}

static tiling divide_among(tiling_request request, const tile_size *tile, int parts) {
  const int part_depth = max_int(round_up(divide_up(request.k, parts), PART_MULTIPLE), PART_MULTIPLE);
  const int used_parts = max_int(divide_up(request.k, part_depth), 1);
  const int tiles = divide_up(request.m, tile->height) * divide_up(request.n, tile->width);
  return (tiling){tile->height, tile->width, tile->slab_depth,
                  used_parts,   part_depth,  tiles * used_parts * max_int(request.copies, 1)};
}

static double estimate_cycles(int cores, tiling_request request, const tile_size *tile, tiling tiles) {
  const int groups_a_core = divide_up(tiles.groups, cores);
  const int slabs = divide_up(min_int(tiles.part_depth, request.k), tile->slab_depth);
  const double slab_cycles = tile->height * tile->width * tile->slab_depth / tile->efficiency / MULTIPLY_ADDS_A_CYCLE;
  const double multiplying = groups_a_core * (slabs * slab_cycles + ENDING) + (double)slabs * WAIT_FOR_SLAB;
  if (tiles.parts == 1) return multiplying;
  return multiplying + LAUNCH + 2.0 * tiles.parts * request.m * request.n / cores / WORDS_A_CYCLE;
}

/* The estimates are rough and an idle core is a sure loss, so a tiling that leaves any must win clearly. */
static double handicap(int cores, tiling tiles) { return tiles.groups < cores ? 1.25 : 1; }

tiling choose_tiling(const cleat_context *ctx, kernel_family family, tiling_request request) {
  const int cores = ctx->device.cores;
  const int group = geometry_for(ctx, family)->group;
  const bool divides = request.may_divide && request.k >= SHALLOWEST_TO_DIVIDE;
  const int fewest_parts = divides ? divide_up(request.k, DEEPEST_PART) : 1;
  const int most_parts = divides ? request.k / SHALLOWEST_PART : 1;
  tiling best = {0};
  double best_cycles = INFINITY;
  for (const tile_size *tile = tile_sizes; tile < tile_sizes + COUNT_OF(tile_sizes); tile++) {
    if (!may_use(ctx, group, request, tile)) continue;
    const int groups_a_part = max_int(divide_among(request, tile, 1).groups, 1);
    for (int groups_a_core = 0; groups_a_core <= (divides ? MOST_GROUPS_A_CORE : 0); groups_a_core++) {
      const int parts = clamp_int(groups_a_core * cores / groups_a_part, fewest_parts, most_parts);
      const tiling tiles = divide_among(request, tile, parts);
      const double cycles = handicap(cores, tiles) * estimate_cycles(cores, request, tile, tiles);
      if (cycles >= best_cycles) continue;
      best = tiles;
      best_cycles = cycles;
    }
  }
  return best;
}

tile_grid grid_of(tiling tiles, int m, int n) {
  return (tile_grid){divisor_of(divide_up(n, tiles.width)), divisor_of(divide_up(m, tiles.height)), tiles.part_depth};
}

tiled_results tiled_results_begin(cleat_context *ctx, product p, tiling tiles) {
  tiled_results results = {.whole = p, .written = p};
  if (tiles.parts == 1) return results;
  results.parts = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(tiles.parts, p.m, p.n + 1));
  if (results.parts && p.row_sums.tensor)
    results.row_parts = tensor_view(results.parts, tiles.parts * p.m * p.n, SHAPE(tiles.parts, p.m));
  results.written.c = matrix_of(results.parts, p.n);
  results.written.row_sums = overwriting(results.row_parts);
  results.written.add = false;
  results.written.bias = NULL;
  results.written.activation = CLEAT_IDENTITY;
  return results;
}

static void add_parts(cleat_context *ctx, product p, const cleat_tensor *parts) {
  enum { PARTS_A_LANE = 4, SUMS_IN_A_SECTOR = 8 };
  const kernel_id id = KERNEL("matmul_parts", "add_parts");
  const int count = parts->shape.dims[0];
  const int group = group_size_of(ctx, id);
  if (group == 0) return;
  int lanes = 1;
  while (2 * lanes * PARTS_A_LANE <= count && 2 * lanes * SUMS_IN_A_SECTOR <= group) lanes *= 2;
  const int sums = p.m * p.n + (p.row_sums.tensor ? p.m : 0);
  const divisor columns = divisor_of(p.n);
  launch(ctx, id, in_groups(divide_up(sums, group / lanes)),
         ARGS(tensor_arg(parts), int_arg(count), int_arg(lanes), RESULT_ARGS(p), SINK_ARGS(p.row_sums), int_arg(p.m),
              STRUCT_ARG(columns)));
}

bool tiled_results_end(cleat_context *ctx, const tiled_results *results) {
  if (results->parts) add_parts(ctx, results->whole, results->parts);
  tensor_release(results->parts);
  tensor_release(results->row_parts);
  return healthy(ctx);
}
