/* The sizes of an indirect convolution, shared by the host and the kernels. It follows window.h. */

/* Output positions at a time, whose sums stay in the first-level cache. */
enum { BLOCK_POSITIONS = 96 };

typedef struct {
  window w;
  int examples, groups;
  int channels, filters; /* in a group */
  int x_step, y_step;    /* between positions in the channels-last copies. Channels beyond `x_step` are the next's. */
  int x_group_step;
} indirect_layout;

/* How one pass is divided. */
typedef struct {
  int parts; /* of the positions */
  int slab;  /* channels at a time, or for the input's gradient, filters */
  int room;  /* floats of workspace for each work-item */
} indirect_plan;
