/* Sums of a whole tensor, and of a matrix's columns. */
#include "common.cl"
#include "columns.cl"
#include "functions.cl"
#include "reduce.cl"

/* Each group writes the sum of its share. */
KERNEL sum_shares(IN(float, x), OUT(float, sums), float factor, int count) {
  local float shared[GROUP];
  SEEK(x), SEEK(sums);
  floatv sum = 0.0f;
  FOR_ELEMENTS(i, count) sum += load(x + i, count - i);
  const float total = group_sum(sum, shared);
  if (LANE == 0) sums[GROUP_INDEX] = factor * total;
}

KERNEL spread(IN(float, scalar), SINK(y), float factor, int count) {
  SEEK(scalar), SEEK(y);
  FOR_ELEMENTS(i, count) SINK_STORE((floatv)(factor * *scalar), y, i, count - i);
}

/* Sums the columns of each band of `dy`'s rows. Given an activation's output `y`, first takes `dy` back through it,
 * into `delta`. */
KERNEL sum_columns(IN(float, dy), IN(float, y), int activation, OUT(float, delta), SINK(sums), int rows, int columns,
                   int band_rows) {
  local floatv shared[GROUP];
  SEEK(dy), SEEK(y), SEEK(delta), SEEK(sums);
  const int blocks = divide_up(columns, COLUMNS);
  const int band = GROUP_INDEX / blocks;
  const int column = FIRST_COLUMN_OF(GROUP_INDEX % blocks);
  const int available = columns - column;
  floatv sum = 0.0f;
  FOR_COLUMN_ROWS(row, band * band_rows, min(rows, (band + 1) * band_rows)) {
    const int at = row * columns + column;
    floatv value = load(dy + at, available);
    if (HAS(y)) {
      value = before_activation(load(y + at, available), value, activation);
      store(value, delta + at, available);
    }
    sum += value;
  }
  sum = column_sum(sum, shared);
  if (HAS(sums) && ROW_LANE == 0) SINK_STORE(sum, sums, band * columns + column, available);
}
