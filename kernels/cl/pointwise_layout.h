/* The sizes of a 1x1 convolution under the cpu preset, shared by the host and the kernels. */

/* The pass multiplies images of `inputs` planes into images of `outputs`. */
typedef struct {
  int examples, area, inputs, outputs;
  int output_step, input_step; /* in the weight */
  int band;                    /* outputs that a task makes, in whole tiles */
  int room;                    /* floats of workspace for each work-item */
} pointwise_layout;

enum {
  POINTWISE_RUN = 256,   /* positions that are multiplied together */
  POINTWISE_STRIP = 528, /* positions that are summed together, an odd number of cache lines */
  POINTWISE_SLAB = 96,   /* channels whose strips are packed at a time */
};
