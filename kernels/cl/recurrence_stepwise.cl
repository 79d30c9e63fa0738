/* A recurrent layer a step at a time: the host alternates these with matrix products. */
#include "common.cl"
#include "functions.cl"
#include "recurrence_cell.cl"

/* Sets a pair of states from a pair that may be absent, or one row for all (a stride of 0). Clears any sums. */
KERNEL start_states(IN(float, h0), int h0_stride, IN(float, c0), int c0_stride, OUT(float, h), OUT(float, c),
                    int stride, OUT(float, dbias), OUT(float, dvectors), int batch, int units) {
  SEEK(h0), SEEK(c0), SEEK(h), SEEK(c), SEEK(dbias), SEEK(dvectors);
  FOR_SHARE(example, batch) {
    FOR_VECTORS(j, 0, units) {
      store(HAS(h0) ? load(h0 + example * h0_stride + j, units - j) : 0.0f, h + example * stride + j, units - j);
      if (HAS(c))
        store(HAS(c0) ? load(c0 + example * c0_stride + j, units - j) : 0.0f, c + example * stride + j, units - j);
    }
    FOR_VECTORS(j, 0, HAS(dbias) ? GATES * units : 0)
      store(0.0f, dbias + example * GATES * units + j, GATES * units - j);
    FOR_VECTORS(j, 0, HAS(dvectors) ? CELL_VECTORS * units : 0)
      store(0.0f, dvectors + example * CELL_VECTORS * units + j, CELL_VECTORS * units - j);
  }
}

/* One group for each example. The recurrent product is in `products`, or else has been added to `gates` or to `dh`. */
KERNEL step_forward(SEQUENCE_PARAMETERS(), IN(float, products), OUT(float, y), int step) {
  const sequences s = SEQUENCES_OF();
  SEEK(products), SEEK(y);
  const int units = layout.units;
  FOR_VECTORS(unit, 0, units) {
    gate_values recurrent;
    UNROLLED(k, GATES)
      recurrent.of[k] = HAS(products) ? load(products + (GROUP_INDEX * GATES + k) * units + unit, units - unit) : 0.0f;
    advance_cell(&s, GROUP_INDEX, step, unit, recurrent, y);
  }
}

KERNEL step_backward(SEQUENCE_PARAMETERS(), GRADIENT_PARAMETERS(), int step) {
  const sequences s = SEQUENCES_OF();
  const gradients d = GRADIENTS_OF();
  FOR_VECTORS(unit, 0, layout.units) rewind_cell(&s, &d, GROUP_INDEX, step, unit, 0.0f);
}
