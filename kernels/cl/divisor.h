/* A divisor that the host has prepared, since a GPU takes about twenty instructions to divide. */
#ifndef DIVISOR_H
#define DIVISOR_H

typedef struct {
  int value;
  unsigned magic, shift;
} divisor;

#ifdef __OPENCL_C_VERSION__
/* For a dividend below 2^31 (Granlund and Montgomery, 1994). */
INLINE uint quotient(uint dividend, divisor by) { return (mul_hi(dividend, by.magic) + dividend) >> by.shift; }
#else
static inline divisor divisor_of(int value) {
  const uint64_t by = value > 0 ? (uint64_t)value : 1;
  unsigned shift = 0;
  while ((uint64_t)1 << shift < by) shift++;
  const uint64_t excess = ((uint64_t)1 << shift) - by;
  return (divisor){value, (unsigned)((excess << 32) / by + 1), shift};
}
#endif

#endif
