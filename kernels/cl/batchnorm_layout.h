/* Where a batch norm's channels lie, shared by the host and the kernels. */

/* A channel is `runs` runs of `run_length` positions, of which lengths[example] * step are not padding. */
typedef struct {
  int channels, runs, runs_per_example, run_length, step;
  int positions; /* in all, which may cut the last run short */
  int slices;
} channel_layout;
