/* The one harness for ops. In every configuration it checks values against a plain double-precision reference, and
 * gradients against finite differences of that reference. Operands are views at an odd offset, with NaN around them and
 * in their padding. */
#pragma once

#include "ops/lengths.h"
#include "support/device.h"

enum { MAX_OPERANDS = 14 };

typedef struct {
  shape shape;
  enum { ABSENT, NORMAL, FRACTIONS, DISTRIBUTIONS /* rows that sum to 1 */, LABELS } contents;
  double spread, centre; /* of normal values; a spread of 0 means 1 */
  int first_label, classes;
  bool constant;          /* it gets no gradient */
  const int32_t *lengths; /* or NULL */
  int length_axis;
} operand;

#define FLOATS(...)                                                                                                    \
  { .shape = SHAPE(__VA_ARGS__), .contents = NORMAL }
#define RAGGED(axis, lengths_, ...)                                                                                    \
  { .shape = SHAPE(__VA_ARGS__), .contents = NORMAL, .lengths = (lengths_), .length_axis = (axis) }

/* `values` is NULL for an absent operand, and holds zeros for padding. */
typedef struct {
  double *values;
  shape shape;
  int count;
  const int32_t *lengths;
} host_array;

typedef struct {
  const char *name;
  cleat_tensor *(*apply)(cleat_tape *tape, cleat_tensor **in, const void *settings);
  /* `out` starts as zeros. Whatever it holds in the result's padding is ignored. */
  void (*reference)(const host_array *in, host_array out, const void *settings);
  const void *settings;
  operand operands[MAX_OPERANDS];
  bool multiplies;               /* so it runs on CLBlast too */
  double tolerance;              /* relative to the largest value; 0 means 1e-5 */
  const char *algorithm_setting; /* such as "conv.algorithm", to run it with each; may be NULL */
} op_case;

void check_op(op_case test);

/* Seeded sizes that favour the awkward: 1, primes, and either side of a vector's width. */
int awkward_size(int largest);

double activation_reference(double x, cleat_activation activation);
double log_sum_exp(const double *values, int count);
