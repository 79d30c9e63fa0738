/* Images within a border of zeros, shared by the host and the kernels. */

/* Planes of `area` floats, with rows `pitch` apart. Each ends in at least a vector of zeros. */
typedef struct {
  int groups, channels; /* the second in each group */
  int pitch, area;
  int top, left; /* where the image begins */
} bordered;

/* Positions of a weight's gradient at a time, few enough that a tile's rows of dy stay in the first-level cache. */
enum { STRIP = 1024 };
