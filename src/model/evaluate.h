/* A model's loss and metric on data with targets. */
#pragma once

#include "model/inference.h"
#include "model/report.h"

#include <cleat/model.h>

/* Those of a data set's parts add up to the whole's. The caller clears the score. */
typedef struct {
  loss_sum loss;
  score score;
  line_report report; /* if the options name one */
} evaluation_sums;

/* Of a prepared set. */
bool evaluate_selection(const model *m, const selection *data, const cleat_predict_options *options,
                        evaluation_sums *sums);

double loss_of(const evaluation_sums *sums);
double metric_of(const model *m, const evaluation_sums *sums);

/* Tells of a model that does no better than one that has learnt nothing. */
void review_score(const model *m, const score *whole, const char *source, const listener *notices);

/* Clear the result even after a failure. */
bool model_evaluate(const model *m, input_source source, const cleat_predict_options *options, const listener *notices,
                    cleat_evaluation *result);
void evaluation_clear(cleat_evaluation *result);
