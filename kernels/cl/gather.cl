/* Loads from scattered places. */

typedef union {
  intv whole;
  int elements[WIDTH];
} index_parts;

/* Indices outside 0 to count - 1 read as `otherwise`. */
INLINE floatv gather(global const float *from, intv indices, int count, float otherwise) {
  const index_parts at = {indices};
  vector_parts found;
  UNROLLED(i, WIDTH) found.elements[i] = (uint)at.elements[i] < (uint)count ? from[at.elements[i]] : otherwise;
  return found.whole;
}

/* from[first], from[first + stride] and so on, with the same bounds. */
INLINE floatv load_strided(global const float *from, int first, int stride, int count, float otherwise) {
  const intv indices = first + PLACES * stride;
#if WIDTH > 1
  if (first >= 0 && stride <= 2) {
    floatv found = load(from + first, count - first);
    if (stride == 2) found = PICK(found, load(from + first + WIDTH, count - first - WIDTH), EVENS);
    return indices < count ? found : otherwise;
  }
#endif
  return gather(from, indices, count, otherwise);
}
