/* Functions of one element, and division. */
#include "common.cl"
#include "functions.cl"
#include "maths_functions.h"

KERNEL apply_function(IN(float, x), OUT(float, y), int function, int count) {
  SEEK(x), SEEK(y);
  FOR_ELEMENTS(i, count) {
    const floatv v = load(x + i, count - i);
    store(function == EXP    ? exp(v)
          : function == LOG  ? log(v)
          : function == SQRT ? sqrt(v)
                             : softplus(v),
          y + i, count - i);
  }
}

/* Where no gradient arrives none leaves, even at a pole. Padding is such a place. */
INLINE floatv chained(floatv dy, floatv product) { return dy == 0.0f ? 0.0f : product; }

KERNEL apply_function_backward(IN(float, x), IN(float, y), IN(float, dy), SINK(dx), int function, int count) {
  SEEK(x), SEEK(y), SEEK(dy), SEEK(dx);
  FOR_ELEMENTS(i, count) {
    const floatv in = load(x + i, count - i);
    const floatv out = load(y + i, count - i);
    const floatv d = load(dy + i, count - i);
    SINK_STORE(chained(d, function == EXP    ? d * out
                          : function == LOG  ? d / in
                          : function == SQRT ? 0.5f * d / out
                                             : d * logistic(in)),
               dx, i, count - i);
  }
}

KERNEL divide(IN(float, a), IN(float, b), OUT(float, y), int count) {
  SEEK(a), SEEK(b), SEEK(y);
  FOR_ELEMENTS(i, count) store(load(a + i, count - i) / load(b + i, count - i), y + i, count - i);
}

KERNEL divide_backward(IN(float, b), IN(float, y), IN(float, dy), SINK(da), SINK(db), int count) {
  SEEK(b), SEEK(y), SEEK(dy), SEEK(da), SEEK(db);
  FOR_ELEMENTS(i, count) {
    const floatv d = load(dy + i, count - i);
    const floatv quotient = d / load(b + i, count - i);
    if (HAS(da)) SINK_STORE(chained(d, quotient), da, i, count - i);
    if (HAS(db)) SINK_STORE(chained(d, -quotient * load(y + i, count - i)), db, i, count - i);
  }
}
