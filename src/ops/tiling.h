/* How a product is divided between groups under the gpu preset, for the kernels built on product_tile.cl. */
#pragma once

#include "ops/product.h"

#include <tile_grid.h>

enum { DEEPEST_PART = 1 << 14 }; /* keeps a work-item within llvmpipe's limit on loops */

typedef struct {
  int m, n, k;
  int copies;        /* of the product in one launch; 0 means 1 */
  bool may_divide;   /* whether groups may each take a part of the sums */
  bool may_be_wide;  /* whether tiles with few rows and many columns are worth their builds */
  int height, width; /* of the only tile to consider, or 0 */
} tiling_request;

typedef struct {
  int height, width, slab_depth;
  int parts, part_depth;
  int groups;
} tiling;

#define TILING_DEFINES "-DTILE_HEIGHT=%d -DTILE_WIDTH=%d -DSLAB_DEPTH=%d"
#define TILING_VALUES(t) (t).height, (t).width, (t).slab_depth

static inline tiling_request with_tile_of(tiling_request request, tiling model) {
  request.height = model.height;
  request.width = model.width;
  return request;
}

/* The one that should end soonest on this device. */
tiling choose_tiling(const cleat_context *ctx, kernel_family family, tiling_request request);

tile_grid grid_of(tiling tiles, int m, int n);

/* Whether stored rows of `length` can be read as float4. An application's own buffer may start anywhere. */
static inline bool is_in_quads(matrix m, int length) {
  return m.memory && m.memory->life != BUFFER_BORROWED && m.offset % 4 == 0 && m.stride % 4 == 0 && length % 4 == 0;
}

/* Where a tiled kernel writes: straight to the product's results, or to parts of them. */
typedef struct {
  product whole, written;
  cleat_tensor *parts, *row_parts;
} tiled_results;

tiled_results tiled_results_begin(cleat_context *ctx, product p, tiling tiles);

/* Adds up any parts, and releases them. */
bool tiled_results_end(cleat_context *ctx, const tiled_results *results);
