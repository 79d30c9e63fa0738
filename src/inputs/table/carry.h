/* Matching the columns and classes of a model that is fine-tuned with those of its new table. */
#pragma once

#include "inputs/input.h"
#include "inputs/table/schema.h"

bool plan_table_carry(error_state *err, const encoding *before, const encoding *now, const char *path,
                      const listener *notices, carry_plan *plan);

typedef struct {
  const encoding *input;
  const table_schema *schema;
} carried_table;

/* The part of that which concerns the target. */
bool plan_target_carry(error_state *err, carried_table before, carried_table now, const char *path,
                       const listener *notices, carry_plan *plan);
