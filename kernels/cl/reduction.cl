/* Sums, means and maxima along axes. Over no elements, each is 0.
 *
 * `ties` gets how many elements equal each maximum. They share its gradient. */
#include "common.cl"
#include "columns.cl"
#include "reduce.cl"
#include "reduction.h"

/* A work-item adds this many terms at a time, which keeps a long sum accurate. */
enum { TERMS_TOGETHER = 256 };

#define FILLED(outer) (HAS(lengths) ? lengths[(outer) / r.outer_an_example] : r.length)

INLINE float factor_for(reduction r, int filled) {
  return r.kind == REDUCE_TO_MEAN ? 1.0f / max(r.lines * filled, 1) : 1.0f;
}

/* These three take a work-item's vectors of each line of a row. */
INLINE floatv sum_lines(reduction r, global const float *row, int filled) {
  const int piece = TERMS_TOGETHER * CREW * WIDTH;
  floatv total = 0.0f;
  for (int line = 0; line < r.lines; line++, row += r.length)
    for (int first = 0; first < filled; first += piece) {
      floatv sum = 0.0f;
      FOR_VECTORS(i, first, min(first + piece, filled)) sum += load(row + i, filled - i);
      total += sum;
    }
  return total;
}

INLINE floatv largest_in_lines(reduction r, global const float *row, int filled) {
  floatv peak = -INFINITY;
  for (int line = 0; line < r.lines; line++, row += r.length)
    FOR_VECTORS(i, 0, filled) peak = at_least(peak, keep_first(load(row + i, filled - i), filled - i, -INFINITY));
  return peak;
}

/* NaN for an element that is NaN, which a comparison would pass over. */
INLINE floatv count_tie(floatv value, floatv peak) { return value == peak ? 1.0f : value != value ? value : 0.0f; }

INLINE floatv ties_in_lines(reduction r, global const float *row, int filled, float peak) {
  floatv count = 0.0f;
  for (int line = 0; line < r.lines; line++, row += r.length)
    FOR_VECTORS(i, 0, filled) count += keep_first(count_tie(load(row + i, filled - i), peak), filled - i, 0.0f);
  return count;
}

INLINE floatv maximum_from(floatv peak, floatv ties) { return ties > 0.0f ? peak : ties; }

/* For an `inner` of 1. */
KERNEL total_rows(IN(float, x), IN(int, lengths), reduction r, SINK(y)) {
  local float shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(y);
  FOR_CREWS(row, spare, r.outer) {
    const int filled = FILLED(row);
    const float total = group_sum(sum_lines(r, x + row * r.lines * r.length, filled), shared);
    if (CREW_LANE == 0 && !spare) SINK_STORE((floatv)(total * factor_for(r, filled)), y, row, 1);
  }
}

KERNEL maximize_rows(IN(float, x), IN(int, lengths), reduction r, OUT(float, y), OUT(float, ties)) {
  local float shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(y), SEEK(ties);
  FOR_CREWS(row, spare, r.outer) {
    const int filled = FILLED(row);
    global const float *first = x + row * r.lines * r.length;
    const float peak = group_largest(largest_in_lines(r, first, filled), shared);
    const float count = group_sum(ties_in_lines(r, first, filled, peak), shared);
    if (CREW_LANE == 0 && !spare) {
      store(maximum_from(peak, count), y + row, 1);
      ties[row] = count;
    }
  }
}

/* The block of columns that a group has, within one `outer`. */
typedef struct {
  int outer, available;
  int input, output; /* where this work-item's columns begin */
} column_block;

INLINE column_block find_block(reduction r) {
  const int blocks = divide_up(r.inner, COLUMNS);
  const int outer = GROUP_INDEX / blocks;
  const int column = FIRST_COLUMN_OF(GROUP_INDEX - outer * blocks);
  const column_block found = {outer, r.inner - column, outer * r.lines * r.length * r.inner + column,
                              outer * r.inner + column};
  return found;
}

INLINE floatv load_row(reduction r, global const float *x, column_block block, int line, int position) {
  return load(x + block.input + (line * r.length + position) * r.inner, block.available);
}

KERNEL total_columns(IN(float, x), IN(int, lengths), reduction r, SINK(y)) {
  local floatv shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(y);
  const column_block block = find_block(r);
  const int filled = FILLED(block.outer);
  const int piece = TERMS_TOGETHER * ROW_LANES;
  floatv total = 0.0f;
  for (int line = 0; line < r.lines; line++)
    for (int first = 0; first < filled; first += piece) {
      floatv sum = 0.0f;
      FOR_COLUMN_ROWS(position, first, min(first + piece, filled)) sum += load_row(r, x, block, line, position);
      total += sum;
    }
  total = column_sum(total, shared);
  if (ROW_LANE == 0) SINK_STORE(total * factor_for(r, filled), y, block.output, block.available);
}

KERNEL maximize_columns(IN(float, x), IN(int, lengths), reduction r, OUT(float, y), OUT(float, ties)) {
  local floatv shared[GROUP];
  SEEK(x), SEEK(lengths), SEEK(y), SEEK(ties);
  const column_block block = find_block(r);
  const int filled = FILLED(block.outer);
  floatv peak = -INFINITY;
  for (int line = 0; line < r.lines; line++)
    FOR_COLUMN_ROWS(position, 0, filled) peak = at_least(peak, load_row(r, x, block, line, position));
  peak = column_largest(peak, shared);
  floatv count = 0.0f;
  for (int line = 0; line < r.lines; line++)
    FOR_COLUMN_ROWS(position, 0, filled) count += count_tie(load_row(r, x, block, line, position), peak);
  count = column_sum(count, shared);
  if (ROW_LANE == 0) {
    store(maximum_from(peak, count), y + block.output, block.available);
    store(count, ties + block.output, block.available);
  }
}

/* The results that go with a run of the input: one for all its elements, or one for each. */
INLINE floatv load_results(reduction r, global const float *results, int outer, int i) {
  return r.inner == 1 ? (floatv)results[outer] : load(results + outer * r.inner + i, r.inner - i);
}

/* A run is a line if `inner` is 1, and otherwise the `inner` elements of one position. */
KERNEL reduction_backward(IN(float, x), IN(int, lengths), reduction r, IN(float, y), IN(float, ties), IN(float, dy),
                          SINK(dx)) {
  SEEK(x), SEEK(lengths), SEEK(y), SEEK(ties), SEEK(dy), SEEK(dx);
  const int run_length = r.inner == 1 ? r.length : r.inner;
  const int runs_an_outer = r.inner == 1 ? r.lines : r.lines * r.length;
  FOR_ROWS(run, r.outer * runs_an_outer, run_length) {
    const int outer = run / runs_an_outer;
    const int filled = FILLED(outer);
    const bool is_padding = HAS(lengths) && r.inner > 1 && run % r.length >= filled;
    const int wanted = r.inner == 1 ? filled : is_padding ? 0 : r.inner;
    FOR_ROW(i, run, run_length) {
      const int at = run * run_length + i;
      floatv gradient = load_results(r, dy, outer, i) * factor_for(r, filled);
      if (r.kind == REDUCE_TO_MAXIMUM)
        gradient = load(x + at, run_length - i) == load_results(r, y, outer, i)
                       ? gradient / load_results(r, ties, outer, i)
                       : 0.0f;
      SINK_STORE(keep_first(gradient, wanted - i, 0.0f), dx, at, run_length - i);
    }
  }
}
