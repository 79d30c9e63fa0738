/* The inside of a program's handle on a model. */
#pragma once

#include "model/model.h"
#include "model/prediction.h"

#include <cleat/model.h>

struct cleat_model {
  cleat_context *ctx;
  owned held;
  model *model;
  listener notices;
  LIST(prediction *) kept; /* by the shorter forms of cleat_predict */
  cleat_evaluation evaluation;
  char *description; /* as JSON, once it has been asked for */
};

/* Takes the model. Accepts NULL. */
cleat_model *handle_adopt(cleat_context *ctx, model *opened);

/* Checks that there is no error yet, and that a call's argument is not NULL. */
bool check_given(cleat_context *ctx, const char *call, const void *given);
