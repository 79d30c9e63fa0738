/* One line of cleat predict's output. A problem gets one too, which keeps the lines in step with the inputs. */
#pragma once

#include <cleat/model.h>

void print_prediction(const cleat_prediction *prediction, bool as_json);
