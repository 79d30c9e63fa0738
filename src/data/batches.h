/* The inside of a batch iterator. */
#pragma once

#include "data/loader.h"

/* Some of a data set's examples. */
typedef struct {
  cleat_dataset *dataset;
  int *examples;
  int count;
} selection;

/* Every example that is not skipped, in order. The caller frees `examples`. */
bool select_all(cleat_dataset *dataset, selection *all);

/* Marks a random `fraction` of `total` examples, which follows from the seed alone. The caller frees the marks. */
bool *choose_held_out(error_state *err, uint64_t seed, int total, double fraction);

int selection_count_groups(const selection *data);

/* Moves that fraction of one selection into another, in whole groups if it has several. Both stay in order. */
bool selection_split(selection *from, double fraction, selection *part);

/* A batch, or a run of its examples if it comes in pieces. */
typedef struct {
  int count;
  double fraction; /* of the batch's examples */
  bool is_first, is_last;
} batch_piece;

struct cleat_batches {
  cleat_context *ctx;
  owned held;
  selection source;
  int batch_size;
  bool shuffle;
  /* Both off unless the caller sets them. */
  bool augment;
  bool spares_memory; /* gives a batch in pieces rather than pad many examples to a very long one */

  int part, parts; /* it gives only this part of each batch, whose tensors are NULL if that is empty */

  stream_id shuffling;

  int epoch, position;
  int ordered_epoch, *order;
  batch_piece piece;
  const int *examples; /* in the current batch */
  cleat_tensor *inputs, *targets;
  loader loader;
};

cleat_batches *batches_create(const selection *source, int batch_size, bool shuffle);
