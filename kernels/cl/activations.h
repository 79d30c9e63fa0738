/* The activations of activations.cl, shared by the host and the kernels. */

typedef enum { GELU, SILU, LEAKY_RELU, RELU6, HARDSWISH, HARDSIGMOID } activation_kind;

typedef struct {
  int kind;    /* an activation_kind */
  float slope; /* of LEAKY_RELU below zero */
} activation_function;
