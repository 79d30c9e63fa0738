/* cleat eval's output. */
#pragma once

#include <cleat/model.h>

void print_evaluation(const cleat_evaluation *result, bool as_json);
