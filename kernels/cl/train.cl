/* An epoch's loss, added up on the device so that a step never waits for it. */
#include "common.cl"
#include "tally.h"

INLINE void add_to(global long_sum *sum, float value) {
  const float term = value - sum->lost_digits;
  const float total = sum->total + term;
  sum->lost_digits = (total - sum->total) - term;
  sum->total = total;
}

KERNEL tally_loss(IN(float, loss), float factor, float weight, int batch, OUT(loss_tally, tally)) {
  SEEK(loss);
  if (LANE != 0) return;
  if (isfinite(*loss * factor)) {
    add_to(&tally->loss, *loss * factor);
    add_to(&tally->weight, weight);
  } else if (tally->bad_batches++ == 0) {
    tally->first_bad_batch = batch;
  }
}
