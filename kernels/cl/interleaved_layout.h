/* The sizes of an interleaved convolution, shared by the host and the kernels. */

/* Neighbouring outputs that are summed together. Going backward it is this many strides of inputs. */
enum { INTERLEAVED_RUN = 4 };

/* A group's planes within a border of zeros, counted in vectors. */
typedef struct {
  int planes, height, width;
  int top, left, pitch, area;
} interleaved_planes;

typedef struct {
  int examples, groups;
  int parts; /* of the examples */
  int room;  /* vectors of workspace for each work-item */
  interleaved_planes x, y;
} interleaved_layout;
