/* Predicting with a model that cleat trained, with its preprocessing and decoding. */
#ifndef CLEAT_MODEL_H
#define CLEAT_MODEL_H

#include <cleat/context.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct cleat_model cleat_model;

/* From a run's model.safetensors or best.safetensors, or the bytes of one, which are not needed afterwards. */
CLEAT_API cleat_model *cleat_model_load(cleat_context *ctx, const char *path);
CLEAT_API cleat_model *cleat_model_load_memory(cleat_context *ctx, const void *data, size_t size);
CLEAT_API void cleat_model_destroy(cleat_model *model);

/* `notice` hears of what is worked around in the input, such as missing values or unseen categories. It may be NULL. */
CLEAT_API void cleat_model_listen(cleat_model *model, void (*notice)(void *user, const char *message), void *user);

/* Each of these answers some examples, in place of the last call's, and returns how many: 0 after an error. */

/* A file of the kind that the model was trained on: a table, an array, or one PNG of a text line. */
CLEAT_API int cleat_predict_file(cleat_model *model, const char *path);

/* The UTF-8 text of a table, with a header if the training table had one. */
CLEAT_API int cleat_predict_table(cleat_model *model, const char *text);

/* Examples on the first axis. Divide bytes by 255 first if the model was trained on bytes. */
CLEAT_API int cleat_predict_floats(cleat_model *model, const float *values, int rank, const int *dims);

/* One text line of any size, row by row, with 0 for black and 255 for white. */
CLEAT_API int cleat_predict_line(cleat_model *model, const uint8_t *grey, int width, int height);

/* Only the library makes these, so later releases may add fields. */
typedef struct {
  const char *text;  /* as cleat predict prints it: the class, the values or the transcript */
  double confidence; /* from 0 to 1; NaN for a regression */
  int count;
  const double *values; /* class numbers, quantities or CTC's labels */
  size_t output_count;
  const float *outputs; /* of the last layer */
} cleat_prediction;

/* One example's answer, until the next call on the model. An index out of range is an error. */
CLEAT_API const cleat_prediction *cleat_prediction_at(cleat_model *model, int index);

CLEAT_END_DECLARATIONS

#endif
