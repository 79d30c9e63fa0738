/* Checking an op on the device against a plain reference on the host, on a case small enough for every start. */
#pragma once

#include "autograd/tape.h"

enum { MOST_PROBE_OPERANDS = 9 };

typedef struct {
  shape operands[MOST_PROBE_OPERANDS]; /* one of rank 0 is absent */
  const int32_t *lengths;              /* of the first operand, or NULL */
  int length_axis;
  bool with_gradients;
  cleat_tensor *(*apply)(cleat_tape *tape, cleat_tensor *const *operands, const void *settings);
  /* An absent operand is NULL, and padding is zero. Whatever it leaves in the result's padding is ignored. */
  void (*reference)(double *const *operands, shape result_shape, double *result, const void *settings);
  const void *settings;
} op_probe;

/* Fails with an error that blames `subject`, such as "the implicit convolution". */
bool probe_op(cleat_context *ctx, const op_probe *probe, const char *subject);
