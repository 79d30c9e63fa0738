/* Norms and their limits, right for any finite input. */

#define ENLARGE 0x1p80f
#define REDUCE 0x1p-80f

typedef struct {
  floatv enlarged, plain, reduced;
  floatv lost_digits; /* of the plain sum (Kahan), since a unit may have millions of elements */
} running_squares;

INLINE void add_squares(running_squares *sums, floatv x) {
  const floatv enlarged = x * ENLARGE;
  const floatv reduced = x * REDUCE;
  sums->enlarged += enlarged * enlarged;
  const floatv term = x * x - sums->lost_digits;
  const floatv plain = sums->plain + term;
  sums->lost_digits = (plain - sums->plain) - term;
  sums->plain = plain;
  sums->reduced += reduced * reduced;
}

INLINE squares group_squares(running_squares sums, local float *shared) {
  const squares total = {group_sum(sums.enlarged, shared), group_sum(sums.plain, shared),
                         group_sum(sums.reduced, shared)};
  return total;
}

INLINE squares lanes_squares(squares sums, local float *shared) {
  const squares total = {lanes_sum(sums.enlarged, shared), lanes_sum(sums.plain, shared),
                         lanes_sum(sums.reduced, shared)};
  return total;
}

INLINE squares both_squares(squares a, squares b) {
  const squares total = {a.enlarged + b.enlarged, a.plain + b.plain, a.reduced + b.reduced};
  return total;
}

INLINE squares squares_of(float x) {
  const squares alone = {(x * ENLARGE) * (x * ENLARGE), x * x, (x * REDUCE) * (x * REDUCE)};
  return alone;
}

/* The norm is `scaled / scale`. */
typedef struct {
  float scaled, scale;
} scaled_norm;

INLINE scaled_norm norm_of(squares sums) {
  const bool large = !(sums.plain < 0x1p100f);
  const bool small = sums.plain < 0x1p-60f;
  const scaled_norm norm = {sqrt(large   ? sums.reduced
                                 : small ? sums.enlarged
                                         : sums.plain),
                            large   ? REDUCE
                            : small ? ENLARGE
                                    : 1.0f};
  return norm;
}

INLINE factor no_change(void) {
  const factor one = {1.0f, 1.0f};
  return one;
}

INLINE factor factor_to_reach(scaled_norm norm, float target) {
  const factor change = {norm.scale, target / norm.scaled};
  return change;
}

/* False for a limit of 0, which is off. A NaN norm exceeds any other, and so spreads. */
INLINE bool exceeds(scaled_norm norm, float limit) { return limit > 0.0f && !(norm.scaled / norm.scale <= limit); }

INLINE factor limit_factor(scaled_norm norm, float limit) {
  return exceeds(norm, limit) ? factor_to_reach(norm, limit) : no_change();
}

INLINE floatv times(floatv x, factor by) { return x * by.coarse * by.fine; }
