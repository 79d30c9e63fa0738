/* Whole models: predicting and evaluating with their preprocessing and decoding, and training them in your own loop. */
#ifndef CLEAT_MODEL_H
#define CLEAT_MODEL_H

#include <cleat/ctc.h>
#include <cleat/data.h>
#include <cleat/layers.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct cleat_model cleat_model;

/* From a run's model.safetensors or best.safetensors, or the bytes of one, which are not needed afterwards. */
CLEAT_API cleat_model *cleat_model_load(cleat_context *ctx, const char *path);
CLEAT_API cleat_model *cleat_model_load_memory(cleat_context *ctx, const void *data, size_t size);

/* From YAML with a model file's `model` and `loss`, and `input: {shape: [...]}` for one example, with all its
 * axes: [C, H, W] for an image, and [T, F] for a sequence. There `bytes: true`
 * says that the inputs are bytes divided by 255, and `lengths: true` that they have padding. */
CLEAT_API cleat_model *cleat_model_create(cleat_context *ctx, const char *description);

CLEAT_API void cleat_model_destroy(cleat_model *model);

/* The JSON that a saved model keeps as `cleat_model`. It belongs to the model. */
CLEAT_API const char *cleat_model_description(cleat_model *model);

/* Both belong to the model. An unknown name is an error. */
CLEAT_API cleat_params *cleat_model_params(cleat_model *model);
CLEAT_API cleat_layer *cleat_model_layer(cleat_model *model, const char *name);

/* The outputs for a batch that needs no preprocessing, and their loss. */
CLEAT_API cleat_tensor *cleat_model_apply(cleat_tape *tape, cleat_model *model, cleat_tensor *x);
CLEAT_API cleat_tensor *cleat_model_loss(cleat_tape *tape, cleat_model *model, cleat_tensor *outputs,
                                         cleat_tensor *targets);

/* A file that cleat_model_load and the command open. It is written as by cleat_save. */
CLEAT_API bool cleat_model_save(cleat_model *model, const char *path);

/* As `cleat export --onnx`. */
CLEAT_API bool cleat_model_export_onnx(cleat_model *model, const char *path);

/* `notice` hears of what is worked around in the input, such as missing values or unseen categories. It may be NULL. */
CLEAT_API void cleat_model_listen(cleat_model *model, void (*notice)(void *user, const char *message), void *user);

typedef struct {
  size_t size;
  int batch_size;                     /* examples at a time: 32 */
  int beam_width;                     /* for CTC; 0 decodes as the model's loss says */
  bool outputs_only;                  /* leaves a prediction undecoded, with no text or values */
  const cleat_source *lengths;        /* of one array's sequences, or NULL */
  const cleat_source *target_lengths; /* the same of the targets, when evaluating */
  const char *encoding;               /* of text files, as iconv names it; NULL reads Unicode, or else as in training */
  const char *out_folder;             /* where predicting writes each page again, and each line image's text, or NULL */
  const char *report;                 /* an .html file in which evaluating shows the worst-read lines, or NULL */
} cleat_predict_options;

CLEAT_API void cleat_predict_options_init_sized(cleat_predict_options *options, size_t size);
#define cleat_predict_options_init(options) cleat_predict_options_init_sized(options, sizeof *(options))

/* Only the library makes these, so later releases may add fields. */
typedef struct {
  const char *text;  /* as cleat predict prints it: the class, the values or the transcript */
  double confidence; /* from 0 to 1; NaN for a regression */
  int count;
  const double *values; /* class numbers, quantities or CTC's labels */
  size_t output_count;
  const float *outputs; /* of the last layer */
  int output_rank;
  const int *output_dims;
  int input;                          /* its position among the inputs */
  const char *source;                 /* the input's name, the file within it, or PAGE.xml#LINE */
  int index;                          /* of the example there; -1 if that is a whole file or image */
  const char *problem;                /* NULL, or why there is no answer. Then only the three above are set. */
  bool is_named;                      /* whether `text` is a class's name or a transcript, and not just the values */
  const double *confidences;          /* of each value; NULL for a regression */
  const cleat_transcript *transcript; /* NULL but for CTC */
  const char *const *symbols;         /* the text of each of its labels, if `is_named` */
} cleat_prediction;

/* Returns whether to go on. The prediction lasts until then. It must not destroy the model or close the context, and an
 * error that it leaves there ends the call. */
typedef bool cleat_prediction_function(void *user, const cleat_prediction *prediction);

/* Hands `take` each example's answer, in order, as `cleat predict` prints them. `options` may be NULL.
 * Data that cannot be read, or does not fit the model, gives a prediction with a `problem`, and is no error. A source
 * that is incomplete, or of a form that the model does not take, is an error before any answer. */
CLEAT_API bool cleat_predict(cleat_model *model, const cleat_source *inputs, int count,
                             const cleat_predict_options *options, cleat_prediction_function *take, void *user);

/* A precision or recall of no examples is 0. */
typedef struct {
  const char *name;
  double precision, recall;
  int64_t count; /* of targets that are this class */
} cleat_class_figures;

/* A class, a character or a label, or "" for one that was inserted or left out. */
typedef struct {
  const char *wanted, *got;
  int count;
} cleat_confusion;

/* Only the library makes these, so later releases may add fields. */
typedef struct {
  int examples;
  double loss;
  const char *metric_name; /* such as "accuracy" */
  double metric;
  int confusion_count;
  const cleat_confusion *confusions; /* commonest first; NULL for quantities, and for several labels at once */
  int skipped;                       /* examples that could not be read, or have no target */
  int class_count;
  const cleat_class_figures *classes; /* those that were wanted or given, in the model's order; NULL but for classes */
  double word_error_rate;             /* NaN but for text */
} cleat_evaluation;

/* As `cleat eval`. `targets` is NULL but for arrays, since other data holds its own. The result lasts until the
 * next evaluation with the model, and is NULL after an error. `options` may be NULL. */
CLEAT_API const cleat_evaluation *cleat_evaluate(cleat_model *model, const cleat_source *inputs,
                                                 const cleat_source *targets, const cleat_predict_options *options);

/* The same over several files or folders as one set, but not of arrays or of a model of a table. */
CLEAT_API const cleat_evaluation *cleat_evaluate_all(cleat_model *model, const cleat_source *inputs, int count,
                                                     const cleat_predict_options *options);

typedef struct {
  size_t size;
  int count; /* of tokens: 200 */
  int top_k; /* draws among only so many of the likeliest; 0 for all */
  int seed;
  double temperature; /* divides the logits: 1. 0 takes the likeliest token. */
} cleat_generate_options;

CLEAT_API void cleat_generate_options_init_sized(cleat_generate_options *options, size_t size);
#define cleat_generate_options_init(options) cleat_generate_options_init_sized(options, sizeof *(options))

/* Gets a token's text, after any space that goes before it, and returns whether to go on. */
typedef bool cleat_token_function(void *user, const char *text);

/* As `cleat generate`: continues a UTF-8 prompt, which may be empty, with a model of a corpus. `options` may be NULL.
 */
CLEAT_API bool cleat_generate(cleat_model *model, const char *prompt, const cleat_generate_options *options,
                              cleat_token_function *take, void *user);

/* Shorter forms of cleat_predict, for which any problem is an error.
 * Each of these answers some examples, in place of the last call's, and returns how many: 0 after an error. */

/* A file or folder of the kind that the model was trained on. */
CLEAT_API int cleat_predict_file(cleat_model *model, const char *path);

/* The UTF-8 text of a table, with a header if the training table had one. */
CLEAT_API int cleat_predict_table(cleat_model *model, const char *text);

/* Examples on the first axis. Divide bytes by 255 first if the model was trained on bytes. */
CLEAT_API int cleat_predict_floats(cleat_model *model, const float *values, int rank, const int *dims);

/* One text line of any size, row by row, with 0 for black and 255 for white. */
CLEAT_API int cleat_predict_line(cleat_model *model, const uint8_t *grey, int width, int height);

/* One example's answer, until the next call on the model. An index out of range is an error. */
CLEAT_API const cleat_prediction *cleat_prediction_at(cleat_model *model, int index);

CLEAT_END_DECLARATIONS

#endif
