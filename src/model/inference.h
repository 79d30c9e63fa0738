/* Running a model over data, and handing each example's output to the host. */
#pragma once

#include "data/batches.h"
#include "model/model.h"

/* The loss is `total` over `weight`. */
typedef struct {
  double total, weight;
} loss_sum;

typedef struct {
  bool (*output)(void *user, const example_output *output); /* returns whether to go on */
  loss_sum *loss;                                           /* gains that of the data; NULL if none is wanted */
  void *user;
} output_consumer;

/* Outputs come in the selection's order. Returns whether all of them did. */
bool infer(const model *m, const selection *data, int batch_size, output_consumer consumer);

/* Replaces each batch norm's running statistics by their average over the data, without dropout. */
bool reestimate_statistics(const model *m, cleat_batches *batches);
