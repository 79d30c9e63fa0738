/* Normalizing each row by its own mean and variance. */
#include "common.cl"
#include "columns.cl"
#include "reduce.cl"
#include "moments.cl"

KERNEL layernorm(IN(float, x), IN(float, weight), IN(float, bias), float eps, int rows, int length, OUT(float, y),
                 OUT(moments, saved)) {
  local float shared[GROUP];
  SEEK(x), SEEK(weight), SEEK(bias), SEEK(y), SEEK(saved);
  FOR_CREWS(row, spare, rows) {
    const int start = row * length;
    const moments m = moments_of(x + start, 1, length, length, eps, shared);
    if (CREW_LANE == 0 && !spare) saved[row] = m;
    FOR_VECTORS(i, 0, spare ? 0 : length) {
      const int available = length - i;
      floatv value = standardized(load(x + start + i, available), m);
      if (HAS(weight)) value *= load(weight + i, available);
      if (HAS(bias)) value += load(bias + i, available);
      store(value, y + start + i, available);
    }
  }
}

#define WEIGHTED_GRADIENT(i)                                                                                           \
  (load(dy + start + (i), length - (i)) * (HAS(weight) ? load(weight + (i), length - (i)) : 1.0f))

KERNEL layernorm_backward(IN(float, x), IN(float, weight), IN(moments, saved), IN(float, dy), int rows, int length,
                          SINK(dx)) {
  local float shared[GROUP];
  SEEK(x), SEEK(weight), SEEK(saved), SEEK(dy), SEEK(dx);
  FOR_CREWS(row, spare, rows) {
    const int start = row * length;
    const moments m = saved[row];
    floatv plain = 0.0f;
    floatv aligned = 0.0f;
    FOR_VECTORS(i, 0, length) {
      const floatv gradient = WEIGHTED_GRADIENT(i);
      plain += gradient;
      aligned += keep_first(gradient * standardized(load(x + start + i, length - i), m), length - i, 0.0f);
    }
    const float plain_mean = group_sum(plain, shared) / length;
    const float aligned_mean = group_sum(aligned, shared) / length;
    FOR_VECTORS(i, 0, spare ? 0 : length) {
      const floatv value = load(x + start + i, length - i);
      SINK_STORE(before_standardizing(value, WEIGHTED_GRADIENT(i), m, plain_mean, aligned_mean), dx, start + i,
                 length - i);
    }
  }
}

/* The weight's and the bias's gradients from each band of rows, as [bands, length]. */
KERNEL layernorm_sum_bands(IN(float, x), IN(moments, saved), IN(float, dy), int rows, int length, int band_rows,
                           OUT(float, dweights), OUT(float, dbiases)) {
  local floatv shared[GROUP];
  SEEK(x), SEEK(saved), SEEK(dy), SEEK(dweights), SEEK(dbiases);
  const int blocks = divide_up(length, COLUMNS);
  const int band = GROUP_INDEX / blocks;
  const int column = FIRST_COLUMN_OF(GROUP_INDEX - band * blocks);
  const int available = length - column;
  floatv dweight = 0.0f;
  floatv dbias = 0.0f;
  FOR_COLUMN_ROWS(row, band * band_rows, min(rows, (band + 1) * band_rows)) {
    const floatv gradient = load(dy + row * length + column, available);
    dweight += gradient * standardized(load(x + row * length + column, available), saved[row]);
    dbias += gradient;
  }
  dweight = column_sum(dweight, shared);
  dbias = column_sum(dbias, shared);
  if (ROW_LANE == 0) {
    store(dweight, dweights + band * length + column, available);
    store(dbias, dbiases + band * length + column, available);
  }
}
