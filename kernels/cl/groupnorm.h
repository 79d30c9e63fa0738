/* The sizes of a group norm, shared by the host and the kernels. */

/* A plane is one channel of one example. Without lengths it is a single line. */
typedef struct {
  int planes, channels, channels_a_group;
  int lines, length;
} groupnorm_layout;
