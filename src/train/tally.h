/* An epoch's loss, added up on the device so that a step never waits for it. */
#pragma once

#include "model/model.h"

/* As in train.cl. */
typedef struct {
  struct {
    cl_float total, lost_digits;
  } loss, weight;
  cl_int bad_batches, first_bad_batch;
} loss_tally;

/* A tensor that holds an empty loss_tally. */
static inline cleat_tensor *tally_create(cleat_context *ctx) {
  return tensor_from_host(ctx, CLEAT_FLOAT32, SHAPE(ELEMENTS_IN(loss_tally)), NULL);
}

/* A loss that is not finite makes `batch` a bad one instead. */
static inline void tally_add(cleat_tensor *tally, const cleat_tensor *loss, batch_share share, int batch) {
  if (!tally || !loss) return;
  launch(tally->ctx, KERNEL("train", "tally_loss"), in_groups(1),
         ARGS(tensor_arg(loss), float_arg(share.factor), float_arg(share.weight), int_arg(batch), tensor_arg(tally)));
}
