/* A model's loss and metric on data with targets. */
#pragma once

#include "losses/edits.h"
#include "model/inference.h"
#include "train/team.h"

typedef struct {
  int examples;
  double loss;
  double metric;        /* the one that objective_metric names */
  edit_list confusions; /* under CTC, of characters or else labels; the caller frees the items */
} evaluation;

/* Each rank of a team, which may be NULL, takes a part of the data. All get the loss and metric of the whole. */
bool evaluate(const model *m, const selection *data, int batch_size, const cleat_team *team, evaluation *result);
