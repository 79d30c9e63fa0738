/* The geometry of a sliding window, shared by the host and the kernels. */

typedef struct {
  int input, output; /* sizes */
  int taps, stride, padding, dilation;
} window_axis;

typedef struct {
  window_axis down, across;
} window;
