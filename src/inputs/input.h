/* The kinds of input: how each is read, what training learns of it, and how answers are put in its terms. */
#pragma once

#include "base/notice.h"
#include "base/tree.h"
#include "data/batches.h"
#include "tensor/input_layout.h"

#include <cleat/model.h>

typedef enum { TARGET_CLASSES, TARGET_PROBABILITIES, TARGET_QUANTITIES, TARGET_LABEL_SEQUENCES } target_form;

/* What an input must know of the model that it feeds. */
typedef struct {
  input_layout layout;
  target_form targets;
  bool blank_first;      /* of label sequences */
  const char *loss_name; /* for messages */
} input_needs;

typedef struct input_type input_type;
typedef struct alphabet alphabet;
typedef struct vocabulary vocabulary;

/* What training learnt of the input, and the model keeps. */
typedef struct {
  const input_type *type;
  input_needs needs;
  shape example;
  bool from_bytes;                      /* which were divided by 255 */
  bool has_lengths;                     /* so that some of it was padding */
  bool channels_last;                   /* as its files store it; `example` has them first */
  bool is_dark;                         /* light marks on a dark ground */
  const char *text_encoding;            /* of its transcriptions, or NULL */
  bool names_classes;                   /* so that `describe` applies */
  int classes;                          /* how many it names, with any blank */
  double target_mean, target_deviation; /* that quantities are standardized by */
  const alphabet *alphabet;             /* of its transcriptions, or NULL */
  const vocabulary *vocabulary;         /* of its tokens, or NULL */
  const tree *kept;                     /* the description's `input` */
  void *learnt;                         /* the type's own */
} encoding;

/* A model file's training data. */
typedef struct {
  const tree *entry;
  input_needs needs;
  double held_out;           /* the fraction that will be split off for validation */
  const encoding *before;    /* of a model of the same type that is to be fine-tuned, or NULL */
  tree *kept;                /* the description's `input`, to which a type may add the keys that encoding_read knows */
  const tree *layers, *loss; /* for the places of errors */
  source_list in_memory;     /* which stand for files that the entry names */
} fit_request;

/* Later data: a model file's entry, or else a caller's sources, of which only `inputs` is needed. */
typedef struct {
  const tree *entry;
  const cleat_source *inputs, *targets, *lengths, *target_lengths;
  const char *encoding; /* of text files, or NULL */
  bool with_targets;
  int more_inputs;       /* that follow the first */
  bool resumes;          /* a run, which must find the examples that it had */
  source_list in_memory; /* which stand for files that the entry names */
} input_source;

/* Hears each answer to a batch that is no problem. `hear` may be NULL. */
typedef struct {
  void (*hear)(void *user, int example, const cleat_prediction *prediction);
  void *user;
} answer_listener;

/* Where examples go a batch at a time, each with the position of its source. Both functions return whether to go on. */
typedef struct {
  int batch_size;
  bool (*take)(void *user, cleat_dataset *batch, const int *positions, answer_listener also);
  bool (*miss)(void *user, int position, const char *name, const char *problem);
  void *user;
  const listener *notices;
  const char *out_folder; /* for each file's result, or NULL */
} example_stream;

/* Where a fine-tuned model's classes, features and tokens lay before, or -1 for new ones. NULL leaves them where they
 * are. */
typedef struct {
  int *classes, *features, *tokens;
  LIST(int) always_one; /* earlier features that are gone, and are taken to be 1 from now on */
} carry_plan;

#define FORM_BIT(form) (1U << (form))

/* Every type has `key`, `noun`, `fit`, `read` and `load`, and all but the last have `learnt_key` and `destroy`. One
 * that names classes has `describe`. The two functions for symbols go together. */
struct input_type {
  const char *key;            /* that selects it in a model file */
  const char *other_key;      /* that does so too, or NULL */
  const char *noun;           /* for messages */
  const char *learnt_key;     /* under which a model's description keeps what was learnt */
  unsigned memory_forms;      /* the FORM_BIT of each that it takes, besides files */
  bool has_lengths;           /* in every set */
  bool pads_short;            /* examples with zeros, to the least length that the layers take */
  bool takes_lengths;         /* from sources of their own */
  bool takes_several;         /* sources as one set */
  bool is_of_lines;           /* whose results can go to a folder or into a report */
  bool is_running_text;       /* whose targets are its own next tokens */
  const input_type *stand_in; /* on which it can also be measured, as a reader of lines can on arrays */

  /* Loads the training data. The caller owns `*learnt`. */
  cleat_dataset *(*fit)(cleat_context *ctx, const fit_request *request, tree **learnt, const listener *notices);
  /* Completes an encoding from what was learnt, which outlives it, and is NULL without a `learnt_key`. */
  bool (*read)(error_state *err, const tree *learnt, encoding *input);
  void (*destroy)(void *learnt);

  cleat_dataset *(*load)(cleat_context *ctx, const encoding *input, input_source source, const listener *notices);
  /* For examples that are files of their own, in place of a `load` of each source to be predicted. */
  void (*stream)(cleat_context *ctx, const encoding *input, const cleat_source *sources, int count,
                 const example_stream *to);

  /* Whether a model with this output for an example suits what was learnt. */
  bool (*check_output)(error_state *err, const encoding *input, shape output);
  /* Tells of what the examples that are trained on cannot teach. */
  bool (*review_training)(const encoding *input, const selection *train, const listener *notices);

  /* An answer's classes in the user's terms. The caller frees the text. */
  char *(*describe)(error_state *err, const encoding *input, const double *classes, int count);
  /* A label as a data set's `texts` have it, and such a symbol as text that the caller frees. */
  int32_t (*symbol_of)(const encoding *input, int32_t label);
  char *(*describe_symbol)(error_state *err, int32_t symbol);

  /* Adds the keys with which a model file's entry would go on reading as a saved model does. */
  void (*continue_entry)(error_state *err, const encoding *input, tree *entry);
  /* For fine-tuning. It tells of what is new or gone. */
  bool (*plan_carry)(error_state *err, const encoding *before, const encoding *now, const char *path,
                     const listener *notices, carry_plan *plan);
};

/* The last is for a model file's entry, or a description, that has none of the others' keys. */
#define INPUT_TYPES(X) X(table) X(lines) X(texts) X(corpus) X(audio) X(images) X(arrays)

#define DECLARE_INPUT_TYPE(name) extern const input_type name##_input;
INPUT_TYPES(DECLARE_INPUT_TYPE)

/* For that last type. A misspelt key may have been meant to select another, so the error offers theirs too. */
bool check_default_keys(error_state *err, const tree *entry, const char *const *own);

/* Whether it has the key of any type. */
bool entry_names_data(const tree *entry);

/* Of an entry's `encoding`, if it has one. */
bool check_entry_encoding(error_state *err, const tree *entry);

/* The paths under an entry's key, or else the sources of the caller's own. */
typedef struct {
  LIST(cleat_source) each;
  path_list paths;
  char *name; /* of them all, for messages */
} named_sources;

/* Clear them even after a failure. */
bool named_sources_read(error_state *err, input_source source, const char *key, named_sources *found);
void named_sources_clear(named_sources *found);

/* How the text files of a source are saved: as it says, or else as those of a model, which may be NULL. */
text_encoding source_encoding(input_source source, const encoding *input);

/* Gives the description's `input` any encoding that the entry or a model to be fine-tuned names. */
void keep_encoding(error_state *err, const fit_request *request);

static inline input_source training_source(const fit_request *request) {
  return (input_source){.entry = request->entry, .in_memory = request->in_memory, .with_targets = true};
}

/* Loads the training data, and adds to a model's description what it must keep: `input`, and any key of the type's. */
cleat_dataset *input_fit(cleat_context *ctx, const fit_request *request, tree *description, const listener *notices);

/* The same for a run that is resumed, which reads its data as the `saved` description says. */
cleat_dataset *input_reload(cleat_context *ctx, const fit_request *request, const tree *saved, tree *description,
                            const listener *notices);

/* The keys of a model file's entry that say how its data is to be read, as text that the caller frees. */
char *input_describe_options(error_state *err, const tree *entry);

const input_type *input_type_described(const tree *description);

/* The description must outlive the encoding. Clear that even after a failure. */
bool encoding_read(error_state *err, const tree *description, input_needs needs, encoding *input);
void encoding_clear(encoding *input);

bool check_source_form(error_state *err, const encoding *input, const cleat_source *source);

/* `lengths` may be NULL. */
void report_unused_lengths(const input_type *reader, const cleat_source *lengths, const listener *notices);

cleat_dataset *input_load(cleat_context *ctx, const encoding *input, input_source source, const listener *notices);

/* As the type's functions, or else in numbers. */
char *encoding_describe(error_state *err, const encoding *input, const double *values, int count);
int32_t encoding_symbol_of(const encoding *input, int32_t label);
char *encoding_describe_symbol(error_state *err, const encoding *input, int32_t symbol);
