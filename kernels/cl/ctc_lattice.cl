/* The lattice of a CTC loss, in the log domain.
 *
 * A sequence with L labels has blanks 0 to L, and blank v stands between the labels in slots v and v + 1. Slots 0 and
 * L + 1 are empty. A frame's row of the lattice is `slots` blanks and then `slots` labels. Each row is measured from
 * the peak of an earlier row, which keeps long sequences as accurate as short ones. */
#include "ctc_layout.h"

/* Finite, so that differences of impossible states are not NaN. */
#define LOG_ZERO -1e30f

#define LABEL_TABLE_OF(example) (label_tables + (example) * (HEADER + LABEL_TABLE_ARRAYS * layout.slots))
#define LATTICE_ROW(backward, example, frame)                                                                          \
  (lattice + (((backward)*layout.batch + (example)) * layout.frames + (frame)) * 2 * layout.slots)

INLINE floatv log_add(floatv a, floatv b) { return at_least(a, b) + log_one_plus(exp_negative(-magnitude(a - b))); }

INLINE floatv log_probability(floatv logit, float peak, float log_total) {
  return at_least((logit - peak) - log_total, LOG_ZERO);
}

/* From the last row going forward, which is measured from `offset`. */
INLINE void finish_sequence(ctc_layout layout, global const float *lattice, int example, int frames, int labels,
                            float offset, float impossible, global float *losses, global int *possible) {
  float log_total = labels == 0 ? 0.0f : LOG_ZERO;
  if (frames > 0) {
    global const float *last = LATTICE_ROW(0, example, frames - 1);
    const vector_parts ends = {log_add(last[labels], last[layout.slots + labels])};
    log_total = offset + ends.elements[0];
  }
  possible[example] = !(log_total < 0.1f * LOG_ZERO);
  losses[example] = possible[example] ? -log_total : impossible;
}
