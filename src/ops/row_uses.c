#include "ops/row_uses.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

typedef struct {
  int32_t row, position;
} row_use;

/* One pass of a radix sort, which keeps equal rows in order and takes a fraction of qsort's time. */
static void sort_by_digit(const row_use *from, row_use *to, int count, int shift) {
  int starts[DIGITS + 1] = {0};
  for (int i = 0; i < count; i++) starts[(from[i].row >> shift) % DIGITS + 1]++;
  for (int digit = 0; digit < DIGITS; digit++) starts[digit + 1] += starts[digit];
  for (int i = 0; i < count; i++) to[starts[(from[i].row >> shift) % DIGITS]++] = from[i];
}

cleat_tensor *sort_row_uses(cleat_context *ctx, const int32_t *rows, int count) {
  row_use *memory = rows ? NEW(&ctx->error, row_use, 2 * (size_t)count) : NULL;
  if (!memory) return NULL;
  row_use *uses = memory, *spare = memory + count;
  int used = 0;
  int64_t bits = 0;
  for (int i = 0; i < count; i++)
    if (rows[i] >= 0) {
      uses[used++] = (row_use){rows[i], i};
      bits |= rows[i];
    }
  for (int shift = 0; bits >> shift; shift += DIGIT_BITS) {
    row_use *sorted = spare;
    sort_by_digit(uses, sorted, used, shift);
    spare = uses;
    uses = sorted;
  }
  cleat_tensor *tensor = tensor_from_host(ctx, CLEAT_INT32, SHAPE(used, 2), uses);
  free(memory);
  return tensor;
}
