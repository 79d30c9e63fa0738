/* An epoch's loss, added up on the device so that a step never waits for it. */
#pragma once

#include "losses/loss.h"

#include <tally.h>

/* A tensor that holds an empty loss_tally. */
static inline cleat_tensor *tally_create(cleat_context *ctx) {
  return tensor_from_host(ctx, CLEAT_FLOAT32, SHAPE(ELEMENTS_IN(loss_tally)), NULL);
}

/* A loss that is not finite makes `batch` a bad one instead. */
static inline void tally_add(cleat_tensor *tally, const cleat_tensor *loss, batch_weight weight, int batch) {
  if (!tally || !loss) return;
  launch(tally->ctx, KERNEL("train", "tally_loss"), in_groups(1),
         ARGS(tensor_arg(loss), float_arg(weight.factor), float_arg(weight.weight), int_arg(batch), tensor_arg(tally)));
}
