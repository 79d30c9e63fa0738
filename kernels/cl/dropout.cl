/* Dropout. The backward pass is the same kernel on the same stream, so no mask is stored. */
#include "common.cl"
#include "random.cl"

KERNEL dropout(IN(float, x), SINK(y), stream_id stream, float rate, float kept_scale, int count) {
  SEEK(x), SEEK(y);
  /* A block's four words serve one element in each quarter of the tensor. */
  const int quarter = divide_up(count, 4);
  FOR_ELEMENTS(i, quarter) {
    uintv block[4];
    philox(stream, as_uintv(i + PLACES), 0, block);
    UNROLLED(word, 4) {
      const int at = word * quarter + i;
      const int available = min(quarter - i, count - at);
      SINK_STORE(load(x + at, available) * (uniform_from(block[word]) < rate ? 0.0f : (floatv)kept_scale), y, at,
                 available);
    }
  }
}
