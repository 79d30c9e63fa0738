/* The sizes of a pass of Winograd's convolution, shared by the host and the kernels. */

enum {
  COMPONENTS = 16,  /* of a transformed tile or filter */
  BLOCK_TILES = 48, /* transformed at a time, so that they stay in the second-level cache */
};

/* A channels-last copy. */
typedef struct {
  int height, width, channels, step;
} winograd_image;

/* For the input's gradient, `from` is the output's gradient and `to` is the input's. */
typedef struct {
  winograd_image from, to;
  int examples;
  int top_padding, left_padding;
  int parts;              /* of the tiles */
  int from_slab, to_slab; /* channels at a time, in whole vectors */
  int from_row, to_row;   /* floats between rows of the workspace that hold a slab */
  int room;               /* floats of workspace for each work-item */
} winograd_pass;
