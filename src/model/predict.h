/* Answering examples that have no targets. */
#pragma once

#include "model/prediction.h"

typedef struct {
  bool (*take)(void *user, prediction *made); /* owns it, and returns whether to go on */
  void *user;
} prediction_consumer;

/* Hands over each example's answer, or its problem, in order. A source that cannot be loaded is a problem too. */
bool model_predict(const model *m, const cleat_source *sources, int count, const cleat_predict_options *options,
                   const listener *notices, prediction_consumer consumer);
