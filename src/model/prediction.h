/* One example's answer, in the terms of the data that the model was trained on. */
#pragma once

#include "model/model.h"

#include <cleat/model.h>

/* It owns all that `shown` points to. */
typedef struct {
  cleat_prediction shown;
  answer answer;
  shape output_shape;
  LIST(char *) symbols;
} prediction;

/* The output must be finite. */
prediction *prediction_create(const model *m, const cleat_predict_options *options, example_origin origin,
                              const example_output *output);

prediction *prediction_of_problem(error_state *err, example_origin origin, const char *problem);

void prediction_destroy(prediction *p);
