/* Matching the columns and classes of a model that is fine-tuned with those of its new table. */
#pragma once

#include "inputs/input.h"

bool plan_table_carry(error_state *err, const encoding *before, const encoding *now, const char *path,
                      const listener *notices, carry_plan *plan);
