/* The register tile behind every product under the cpu preset: TILE_ROWS rows by TILE_VECTORS vectors. */

#define PANEL (TILE_VECTORS * WIDTH)

/* Kept out of line, or the code around it pushes the sums out of their registers. Such a function must take a floatv,
 * or LLVM splits its vectors in two. */
#define TILE_FUNCTION static __attribute__((noinline)) void

/* tile[i][j] = start + the sum over p < depth of a * b, which are expressions in i and p, and in j and p.
 * `meanwhile` is done once for each p. */
#define MULTIPLY_TILE(tile, start, rows, vectors, depth, a, b)                                                         \
  MULTIPLY_TILE_AND(tile, start, rows, vectors, depth, a, b, (void)0)
#define MULTIPLY_TILE_AND(tile, start, rows, vectors, depth, a, b, meanwhile)                                          \
  do {                                                                                                                 \
    floatv sums[rows][vectors];                                                                                        \
    UNROLLED(i, rows)                                                                                                  \
      UNROLLED(j, vectors) sums[i][j] = (start);                                                                       \
    _Pragma("unroll 2") for (long p = 0; p < (depth); p++) {                                                           \
      meanwhile;                                                                                                       \
      UNROLLED(i, rows)                                                                                                \
        UNROLLED(j, vectors) sums[i][j] += (a) * (b);                                                                  \
    }                                                                                                                  \
    UNROLLED(i, rows)                                                                                                  \
      UNROLLED(j, vectors) (tile)[i * TILE_VECTORS + j] = sums[i][j];                                                  \
  } while (0)

/* Tiles of every height, for callers that have few rows and cannot afford to compute spare ones. */
#define DEFINE_FOR_ROW_COUNTS(DEFINE, name)                                                                            \
  DEFINE(name##_full, TILE_ROWS) DEFINE(name##_4, 4) DEFINE(name##_3, 3) DEFINE(name##_2, 2) DEFINE(name##_1, 1)
#define CALL_FOR_ROW_COUNT(name, rows, arguments)                                                                      \
  (rows == TILE_ROWS ? name##_full arguments                                                                           \
   : rows == 4       ? name##_4 arguments                                                                              \
   : rows == 3       ? name##_3 arguments                                                                              \
   : rows == 2       ? name##_2 arguments                                                                              \
                     : name##_1 arguments)

/* A function for each number of vectors in a panel. */
#if TILE_VECTORS > 2
#define DEFINE_FOR_SPANS(DEFINE, name) DEFINE(name##_1, 1) DEFINE(name##_2, 2) DEFINE(name##_3, 3) DEFINE(name##_4, 4)
#define CALL_FOR_SPAN(name, span, arguments)                                                                           \
  (span == WIDTH       ? name##_1 arguments                                                                            \
   : span == 2 * WIDTH ? name##_2 arguments                                                                            \
   : span == 3 * WIDTH ? name##_3 arguments                                                                            \
                       : name##_4 arguments)
#else
#define DEFINE_FOR_SPANS(DEFINE, name) DEFINE(name##_1, 1) DEFINE(name##_2, 2)
#define CALL_FOR_SPAN(name, span, arguments) (span == WIDTH ? name##_1 arguments : name##_2 arguments)
#endif

/* Two tiles of middling height keep the multipliers busier than a full one and one of 1 or 2. */
INLINE int rows_for_tile(int left) {
  if (left >= TILE_ROWS && (left == TILE_ROWS || left > TILE_ROWS + 2)) return TILE_ROWS;
  return left == 5 ? 3 : min(left, 4);
}

/* Interleaving the vectors log2(WIDTH) times transposes them without leaving the registers. */
INLINE void transpose(floatv block[WIDTH]) {
  _Pragma("unroll") for (int round = 1; round < WIDTH; round *= 2) {
    floatv mixed[WIDTH];
    UNROLLED(i, WIDTH / 2) {
      mixed[i] = PICK(block[2 * i], block[2 * i + 1], EVENS);
      mixed[i + WIDTH / 2] = PICK(block[2 * i], block[2 * i + 1], ODDS);
    }
    UNROLLED(i, WIDTH) block[i] = mixed[i];
  }
}

/* The transpose of the top left corner of a matrix of `rows` by `columns`, padded with zeros. */
INLINE void load_transposed(floatv block[WIDTH], global const float *from, int stride, int rows, int columns) {
  if (rows >= WIDTH && columns >= WIDTH) {
    UNROLLED(i, WIDTH) block[i] = load_whole(global, from + (long)i * stride);
  } else {
    UNROLLED(i, WIDTH) block[i] = load(from + (long)i * stride, i < rows ? columns : 0);
  }
  transpose(block);
}
