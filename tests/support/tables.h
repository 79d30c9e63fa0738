/* Reading tables as training does, with no device. */
#pragma once

#include "inputs/input.h"
#include "support/files.h"

enum { HEARD_CAPACITY = 1 << 13 };

/* A listener's function that adds each notice as a line to HEARD_CAPACITY bytes. */
void hear_into(void *heard, const char *message);

typedef struct {
  cleat_context host;
  tree *description;
  encoding input;
  cleat_dataset *train; /* NULL after an error, which is in `host` */
  char heard[HEARD_CAPACITY];
} fitted_table;

/* Of t.csv, whose target is y. `keys` is YAML for more of its entry, such as ", ignore: [a]". It lasts until the next
 * call, or forget_table. */
fitted_table *fit_table(const char *keys, target_form targets);
void forget_table(void);

/* A later table's text, without targets. The caller destroys it. */
cleat_dataset *load_table(fitted_table *fitted, const char *text);

/* What the model takes an example's column for, in the column's own units. */
double number_read(const fitted_table *fitted, const cleat_dataset *dataset, int example, int column);
