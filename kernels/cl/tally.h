/* An epoch's loss so far, shared by the host and the kernel. */

typedef struct {
  float total, lost_digits; /* Kahan's, for epochs of millions of batches */
} long_sum;

typedef struct {
  long_sum loss, weight;
  int bad_batches, first_bad_batch;
} loss_tally;
