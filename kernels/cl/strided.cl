/* Copying a tensor with its axes in another order, or repeated. */
#include "common.cl"
#include "gather.cl"
#include "strided.h"

KERNEL copy_strided(IN(float, from), SINK(to), strided_layout layout) {
  SEEK(from), SEEK(to);
  const int length = layout.length;
  const int reach = (length - 1) * layout.stride + 1;
  FOR_ROWS(row, layout.rows, length) {
    global const float *run = from;
    int rest = row;
    UNROLLED(axis, MOST_OUTER_AXES)
      if (axis < layout.outer_count) {
        const int outer = quotient(rest, layout.outer_sizes[axis]);
        run += (rest - outer * layout.outer_sizes[axis].value) * layout.outer_strides[axis];
        rest = outer;
      }
    FOR_ROW(i, row, length) {
      const floatv value = layout.stride == 0 ? *run : load_strided(run, i * layout.stride, layout.stride, reach, 0.0f);
      SINK_STORE(value, to, row * length + i, length - i);
    }
  }
}
