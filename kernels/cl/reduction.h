/* A sum, mean or maximum along neighbouring axes, shared by the host and the kernels. */

typedef enum { REDUCE_TO_SUM, REDUCE_TO_MEAN, REDUCE_TO_MAXIMUM } reduction_kind;

/* [outer, lines, length, inner] becomes [outer, inner]. Any lengths run along `length`. */
typedef struct {
  int kind; /* a reduction_kind */
  int outer, lines, length, inner;
  int outer_an_example;
} reduction;
