/* Which piece of a product a group makes. It precedes the definitions that product_tile.cl asks for. */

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

/* The groups go along a row of tiles, then down, then through the parts. */
INLINE tile_span span_of(uint group, int m, int n, int k, int part_depth) {
  const uint tiles_across = divide_up(n, TILE_WIDTH), tiles_down = divide_up(m, TILE_HEIGHT);
  const uint band = group / tiles_across, part = band / tiles_down;
  const int top = (band - part * tiles_down) * TILE_HEIGHT, left = (group - band * tiles_across) * TILE_WIDTH;
  const int begin = part * part_depth;
  const tile_span span = {top, left, m - top, n - left, part, begin, begin + min(part_depth, k - begin)};
  return span;
}
