/* A loss of each element by itself, shared by the host and the kernels. */

enum { BINARY_CROSS_ENTROPY, SQUARED_ERROR, ABSOLUTE_ERROR, HUBER };

typedef struct {
  int kind;
  float delta; /* the error beyond which Huber's loss is linear */
} pointwise_function;
