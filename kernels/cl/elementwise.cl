/* Arithmetic and activations, element by element. */
#include "common.cl"
#include "functions.cl"

KERNEL scale(IN(float, x), SINK(y), float factor, int count) {
  SEEK(x), SEEK(y);
  FOR_ELEMENTS(i, count) SINK_STORE(factor * load(x + i, count - i), y, i, count - i);
}

KERNEL add(IN(float, a), IN(float, b), SINK(y), int count) {
  SEEK(a), SEEK(b), SEEK(y);
  FOR_ELEMENTS(i, count) SINK_STORE(load(a + i, count - i) + load(b + i, count - i), y, i, count - i);
}

KERNEL multiply(IN(float, a), IN(float, b), SINK(y), int count) {
  SEEK(a), SEEK(b), SEEK(y);
  FOR_ELEMENTS(i, count) SINK_STORE(load(a + i, count - i) * load(b + i, count - i), y, i, count - i);
}

KERNEL activate(IN(float, x), OUT(float, y), int activation, int count) {
  SEEK(x), SEEK(y);
  FOR_ELEMENTS(i, count) store(activated(load(x + i, count - i), activation), y + i, count - i);
}

KERNEL activate_backward(IN(float, y), IN(float, dy), SINK(dx), int activation, int count) {
  SEEK(y), SEEK(dy), SEEK(dx);
  FOR_ELEMENTS(i, count)
    SINK_STORE(before_activation(load(y + i, count - i), load(dy + i, count - i), activation), dx, i, count - i);
}
