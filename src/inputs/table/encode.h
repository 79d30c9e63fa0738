/* Turning a table's rows into features and targets, by a schema. */
#pragma once

#include "data/dataset.h"
#include "inputs/table/table.h"

/* Takes the rows of a later table, and finds its decimal mark unless its conventions give one. */
bool table_locate(table *t, const table_schema *schema, bool with_targets);

/* The same, and finds the column of texts. */
bool table_locate_texts(table *t, const table_schema *schema, bool with_targets);

typedef enum {
  FOR_TRAINING,   /* whose missing values have been shown already */
  FOR_MEASURING,  /* like training, it leaves out rows that lack a target */
  FOR_PREDICTING, /* in which a bad row is its own example's problem, and no error */
} table_use;

/* Appends each example's text to the set's inputs, even one that is a `problem`. */
typedef struct {
  void (*take)(void *user, cleat_dataset *set, int example, const char *text, error_state *problem);
  void *user;
} text_consumer;

/* `texts` is NULL but for a table of them. */
cleat_dataset *table_encode(cleat_context *ctx, const table *t, const table_schema *schema, table_use use,
                            const text_consumer *texts);
