/* What fixes a stream of random numbers, shared by the host and the kernels. */

typedef struct {
  unsigned key[2], number, purpose;
} stream_id;
