/* An input, a network and a loss, built from a description: {input: {shape: [...]}, model: [layers], loss: ...}. */
#pragma once

#include "losses/loss.h"

typedef struct {
  cleat_context *ctx;
  cleat_params *params;
  encoding input;
  graph net;
  objective goal;
  tree *description; /* with every size filled in. It is read again only to save the model or to identify a run. */
} model;

/* Takes the description. `train`, which may be NULL, sizes a last layer that leaves its units out. */
model *model_create(cleat_context *ctx, tree *description, const cleat_dataset *train);

/* The same for a description that a user wrote, whose keys are checked. */
model *model_from_written(cleat_context *ctx, tree *description);
void model_destroy(model *m);

/* For a model that was created with training data, once that has been prepared. */
bool model_complete_loss(model *m, const cleat_dataset *train);

/* Reads the loss of a description, or of a model file. Clear it even after a failure. */
bool read_described_loss(error_state *err, const tree *description, objective *goal);

/* The loss of a batch. */
cleat_tensor *model_loss(cleat_tape *tape, const model *m, cleat_tensor *x, cleat_tensor *targets);

static inline decoder model_decoder(const model *m, int beam_width) {
  return (decoder){&m->ctx->error, &m->goal, &m->input, beam_width};
}

/* Values that training changes. */
int64_t model_count_trained(const model *m);

/* Probabilities in place of logits would train badly and predict wrongly. */
bool model_check_ends_in_logits(const model *m);
