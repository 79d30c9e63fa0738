/* What a model's output means: classes, values or a transcript, in the terms of the data that it was trained on. */
#pragma once

#include "inputs/lines/alphabet.h"
#include "inputs/table/schema.h"
#include "model/inference.h"

typedef struct {
  const model *model;
  alphabet alphabet;
  table_schema table;
} decoder;

/* Close it whether or not this succeeds. */
bool decoder_open(const model *m, decoder *d);
void decoder_close(decoder *d);

typedef struct {
  char *text; /* the whole answer, as cleat predict prints it */
  int count;
  double *values;      /* class numbers, quantities or CTC's labels */
  double *confidences; /* of each; NULL for quantities */
  double confidence;   /* their mean; NaN for quantities */
  bool is_name;        /* the text is a class's name or a transcript, and not just the values */
  cleat_transcript transcript;
} answer;

/* The output must be finite. Clear the answer whether or not this succeeds. */
bool answer_decode(const decoder *d, const example_output *output, answer *a);
void answer_clear(answer *a);

/* Labels as text in reading order, which the caller frees. */
char *spell_labels(const decoder *d, const int32_t *labels, int count);

/* Fails, into `problem`, for an output that gives no answer. */
bool check_answerable(error_state *problem, const cleat_dataset *dataset, const example_output *output);
