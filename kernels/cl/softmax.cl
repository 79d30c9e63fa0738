/* Softmax over rows. */
#include "common.cl"
#include "functions.cl"
#include "reduce.cl"
#include "softmax_row.cl"

KERNEL softmax(IN(float, x), OUT(float, y), int rows, int length) {
  local float shared[GROUP];
  SEEK(x), SEEK(y);
  FOR_CREWS(row, spare, rows) {
    const int begin = row * length;
    const int end = spare ? begin : begin + length;
    const softmax_terms terms = softmax_of(x + begin, length, shared);
    FOR_VECTORS(i, begin, end) store(probability(load(x + i, end - i), terms), y + i, end - i);
  }
}

KERNEL softmax_backward(IN(float, y), IN(float, dy), SINK(dx), int rows, int length) {
  local float shared[GROUP];
  SEEK(y), SEEK(dy), SEEK(dx);
  FOR_CREWS(row, spare, rows) {
    const int begin = row * length;
    const int end = spare ? begin : begin + length;
    floatv sum = 0.0f;
    FOR_VECTORS(i, begin, end) sum += load(y + i, end - i) * load(dy + i, end - i);
    const float expected = group_sum(sum, shared);
    FOR_VECTORS(i, begin, end) SINK_STORE(load(y + i, end - i) * (load(dy + i, end - i) - expected), dx, i, end - i);
  }
}
