#include "ops/row_uses.h"

#include <math.h>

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
  row_use *uses = memory;
  row_use *spare = memory + count;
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

void row_terms_release(const row_terms *t) {
  tensor_release(t->uses);
  tensor_release(t->terms);
  tensor_release(t->squares);
}

static const row_use *uses_on_host(const row_terms *t) {
  return t->uses ? (const row_use *)tensor_integers(t->uses) : NULL;
}

static bool has_crowded_row(const row_terms *t, int most_uses) {
  const row_use *uses = uses_on_host(t);
  for (int i = most_uses; uses && i < count_uses(t); i++)
    if (uses[i].row == uses[i - most_uses].row) return true;
  return false;
}

/* Each segment becomes one use of its row. `starts` gets one more element than there are segments. */
static int cut_segments(const row_use *uses, int count, int most_uses, row_use *segments, int32_t *starts) {
  int cut = 0;
  for (int i = 0; i < count; i++) {
    if (i > 0 && uses[i].row == uses[i - 1].row && i - starts[cut - 1] < most_uses) continue;
    segments[cut] = (row_use){uses[i].row, cut};
    starts[cut++] = i;
  }
  starts[cut] = count;
  return cut;
}

static row_terms sum_segments(const row_terms *t, int most_uses, bool wants_squares) {
  cleat_context *ctx = t->uses->ctx;
  const int count = count_uses(t);
  row_use *segments = NEW(&ctx->error, row_use, count);
  int32_t *starts = NEW(&ctx->error, int32_t, count + 1);
  const int cut = segments && starts ? cut_segments(uses_on_host(t), count, most_uses, segments, starts) : 0;
  const row_terms sums = {tensor_from_host(ctx, CLEAT_INT32, SHAPE(cut, 2), segments),
                          tensor_new(ctx, CLEAT_FLOAT32, SHAPE(cut, t->length)),
                          wants_squares ? tensor_new(ctx, CLEAT_FLOAT32, SHAPE(cut, t->length)) : NULL, INFINITY,
                          t->length};
  cleat_tensor *edges = tensor_from_host(ctx, CLEAT_INT32, SHAPE(cut + 1), starts);
  launch(ctx, KERNEL("row_uses", "sum_segments"), over_split_rows(cut, t->length),
         ARGS(ROW_TERMS_ARGS(*t), tensor_arg(edges), int_arg(cut), tensor_arg(sums.terms), tensor_arg(sums.squares)));
  tensor_release(edges);
  free(segments);
  free(starts);
  return sums;
}

row_terms gather_row_terms(cleat_tensor *uses, const cleat_tensor *terms, int length, float clip, bool wants_squares) {
  enum { MOST_USES_ON_A_GPU = 128 };
  const kernel_geometry *geometry = geometry_for(uses->ctx, FAMILY_ELEMENTWISE);
  const int most_uses = geometry->group > 1 ? MOST_USES_ON_A_GPU : geometry->share;
  row_terms t = {tensor_retain(uses), tensor_view(terms, 0, terms->shape), NULL, clip, length};
  while (healthy(uses->ctx) && has_crowded_row(&t, most_uses)) {
    const row_terms fewer = sum_segments(&t, most_uses, wants_squares);
    row_terms_release(&t);
    t = fewer;
  }
  return t;
}
