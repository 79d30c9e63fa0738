/* Which piece of a product a group makes. It precedes the definitions that product_tile.cl asks for. */
#include "tile_grid.h"

enum { LEFT, RIGHT }; /* the factors, whose lines are the product's rows and its columns */

/* PIECE_LENGTH neighbours in memory, which are fetched together. */
#if PIECE_LENGTH == 4
typedef float4 piece_values;
#else
typedef float piece_values;
#endif

typedef struct {
  int top, left;
  int rows, columns; /* from there to the product's edges */
  int part;          /* of the sums, which runs over the terms from `begin` to `end` */
  int begin, end;
} tile_span;

INLINE tile_span span_of(int group, tile_grid grid, int m, int n, int k) {
  const int band = quotient(group, grid.across);
  const int part = quotient(band, grid.down);
  const int top = (band - part * grid.down.value) * TILE_HEIGHT;
  const int left = (group - band * grid.across.value) * TILE_WIDTH;
  const int begin = part * grid.part_depth;
  const tile_span span = {top, left, m - top, n - left, part, begin, begin + min(grid.part_depth, k - begin)};
  return span;
}
