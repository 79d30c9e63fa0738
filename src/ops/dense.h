/* What other ops need of the dense one. */
#pragma once

#include "autograd/tape.h"

#include <cleat/ops.h>

/* y = activation(x weight' + bias), over all the rows of x. */
typedef struct {
  cleat_tensor *x, *weight, *bias, *y;
  cleat_activation activation;
} dense_node;

void dense_forward(const dense_node *node);

/* Gives x, the weight and the bias whatever gradients they want. */
void write_dense_gradients(const dense_node *node, const cleat_tensor *dy);
