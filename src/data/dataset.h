/* The inside of a data set. */
#pragma once

#include "base/folder.h"
#include "data/field.h"

#include <cleat/data.h>

/* Beyond this a float no longer holds every whole number. */
enum { LARGEST_LABEL = 1 << 24 };

struct cleat_dataset {
  cleat_context *ctx;
  owned held;
  int references;
  int count;
  field inputs, targets; /* of which the targets may be absent */
  bool *skipped;         /* examples that cannot be used; may be NULL */

  /* Of text lines */
  path_list names;
  field texts;       /* code points, in the order of the page */
  int unreadable;    /* files that were left out */
  int guessed_texts; /* transcriptions that were not Unicode */
  bool augment;
  int32_t *least_widths; /* that augmentation may shrink each line to */
};

cleat_dataset *dataset_create(cleat_context *ctx);
void dataset_release(cleat_dataset *dataset);

/* Reads an array into one of the set's fields. The first one fixes the count of examples, and the rest must agree. */
bool dataset_read_field(cleat_dataset *dataset, field *f, const char *path, field_contents contents);

/* Converts targets that were read as floats. Each must be a whole number. */
bool dataset_make_labels(cleat_dataset *dataset);
