/* An epoch's loss, added up on the device so that a step never waits for it. */
#include "common.cl"

typedef struct {
  float sum, lost_digits; /* Kahan's, for epochs of millions of batches */
  int examples, bad_batches, first_bad_batch;
} loss_tally;

KERNEL tally_loss(IN(float, loss), int examples, int batch, OUT(loss_tally, tally)) {
  SEEK(loss);
  if (LANE != 0) return;
  if (!isfinite(*loss)) {
    if (tally->bad_batches++ == 0) tally->first_bad_batch = batch;
    return;
  }
  const float term = *loss * examples - tally->lost_digits, sum = tally->sum + term;
  tally->lost_digits = (sum - tally->sum) - term;
  tally->sum = sum;
  tally->examples += examples;
}
