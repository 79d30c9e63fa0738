/* A model file's losses: what each expects of the targets, how it is measured, and how its outputs are read. */
#pragma once

#include "inputs/input.h"
#include "losses/score.h"
#include "nn/graph.h"

#include <cleat/ctc.h>

typedef struct loss_type loss_type;

/* A loss with its options. */
typedef struct {
  const loss_type *type;
  void *options;
  void *owned; /* what the options point to, if anything */
} objective;

/* The model that targets are prepared for. */
typedef struct {
  const objective *goal;
  const graph *net;
  shape output;     /* of one example */
  bool is_measured; /* so that an example with no loss is still scored */
  const listener *notices;
} target_needs;

/* Over many batches, the sum of loss * factor divided by the sum of weight is a loss that no batch size changes. */
typedef struct {
  double factor, weight;
  bool is_sum; /* so that the losses of a batch's parts simply add up */
} batch_weight;

typedef struct {
  int example;
  const float *values;
  shape shape; /* without padding */
} example_output;

/* All that reading an output depends on. */
typedef struct {
  error_state *err;
  const objective *goal;
  const encoding *input;
  int beam_width; /* 0 leaves the loss's own */
} decoder;

typedef struct {
  int count;
  double *values;              /* class numbers, quantities or labels */
  double *confidences;         /* of each; NULL for quantities */
  double confidence;           /* their mean; NaN for quantities */
  cleat_transcript transcript; /* of label sequences */
} answer;

/* What options that depend on the model or the data are read from. */
typedef struct {
  error_state *err;
  tree *entry; /* in the description, which keeps what is learnt */
  const encoding *input;
  int outputs;                /* on the last axis */
  const cleat_dataset *train; /* with its targets prepared; NULL if the model is not being trained */
} loss_facts;

struct loss_type {
  const char *name, *metric;
  bool higher_is_better;
  bool takes_logits;
  target_form targets;
  const option_table *options;

  /* The size of the outputs' last axis that a training set calls for. */
  int (*units_for)(const objective *goal, const cleat_dataset *train, int output_rank);
  /* Checks the targets, and gives them the type, shape and lengths that `apply` takes. */
  bool (*prepare_targets)(const target_needs *needs, cleat_dataset *dataset);
  cleat_tensor *(*apply)(cleat_tape *tape, const objective *goal, cleat_tensor *outputs, cleat_tensor *targets);
  batch_weight (*weigh)(const objective *goal, const cleat_tensor *targets);
  bool (*add_score)(const decoder *d, const cleat_dataset *dataset, const example_output *output, score *so_far);
  /* The output is finite. */
  bool (*decode)(const decoder *d, const example_output *output, answer *decoded);

  /* The rest may be left out. */
  const char *const *keys;          /* "type", and any besides the options, which `complete` reads */
  const loss_type *of_running_text; /* the same loss with the metric for that */
  bool (*complete)(objective *goal, const loss_facts *facts);
  bool transcribes; /* so that it can search with a beam, and lists confusions */
  bool (*blank_first)(const objective *goal);
  bool (*check_output)(error_state *err, shape output);
  /* Tells of anything suspect in a training set's targets. */
  void (*review_targets)(const objective *goal, const cleat_dataset *train, const listener *notices);
  /* What a model that had learnt nothing would answer, if this one does no better; otherwise NULL. */
  const char *(*trivial_rival)(const score *whole);
  /* From the mean of the score's terms, which is otherwise the metric itself. */
  double (*metric_of)(double mean, const encoding *input);
};

/* From a name, or a mapping of `type` and options. Clear it even after a failure. */
bool objective_read(error_state *err, const tree *entry, objective *goal);
void objective_clear(objective *goal);

input_needs objective_needs(const objective *goal, input_layout layout);

bool output_is_finite(const example_output *output);

/* Makes room for an answer's values, and perhaps their confidences. Clear it even after a failure. */
bool answer_begin(error_state *err, int count, bool has_confidences, answer *a);
void answer_set(answer *a, int index, double value, double confidence);
void answer_clear(answer *a);
