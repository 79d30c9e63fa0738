/* One line of cleat predict's output. `index` is the example's place in its source, or -1 if it is the only one. */
#pragma once

#include "model/answer.h"

bool print_prediction(const decoder *d, const char *source, int index, const example_output *output, bool as_json);
void print_missing_prediction(const char *source, int index, const char *reason, bool as_json);
