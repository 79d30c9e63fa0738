/* Data sets in host memory, and batches of them on the device. */
#ifndef CLEAT_DATA_H
#define CLEAT_DATA_H

#include <cleat/tensor.h>

CLEAT_BEGIN_DECLARATIONS

typedef enum {
  CLEAT_FILE,       /* or a folder */
  CLEAT_FLOATS,     /* an array of float, with examples on its first axis */
  CLEAT_INTEGERS,   /* the same of int32_t */
  CLEAT_BYTES,      /* the same of uint8_t, which as inputs are divided by 255 */
  CLEAT_TABLE_TEXT, /* a table as UTF-8, ending with a zero byte */
  CLEAT_GREY_IMAGE, /* uint8_t [height, width], with 0 for black and 255 for white */
  CLEAT_TEXT        /* UTF-8 that ends with a zero byte: running text, or for a model of texts one on each line */
} cleat_source_form;

/* Data in a file, as in {.name = "x.npy"}, or in memory. This struct will not grow: a later form that needs more
 * will have `data` point to a struct of its own. */
typedef struct {
  const char *name; /* a file's path; for memory, what messages and answers call it, or NULL */
  cleat_source_form form;
  const void *data;
  int rank; /* of an array or image, whose elements lie row by row */
  const int *dims;
} cleat_source;

typedef struct cleat_dataset cleat_dataset;
typedef struct cleat_batches cleat_batches;

/* Two arrays, as a model file names them, with examples on the first axis. Inputs become floats, unsigned bytes being
 * divided by 255. Targets become `target_type`. */
CLEAT_API cleat_dataset *cleat_dataset_from_arrays(cleat_context *ctx, const char *inputs, const char *targets,
                                                   cleat_type target_type);

/* The same from arrays in files or in memory, which must outlive the set. An `input_type` of CLEAT_INT32 keeps the
 * inputs as indices, for an embedding. */
CLEAT_API cleat_dataset *cleat_dataset_from_sources(cleat_context *ctx, const cleat_source *inputs,
                                                    cleat_type input_type, const cleat_source *targets,
                                                    cleat_type target_type);

CLEAT_API void cleat_dataset_destroy(cleat_dataset *dataset);
CLEAT_API int cleat_dataset_count(const cleat_dataset *dataset);

/* With `shuffle`, each epoch has an order of its own, which follows from the context's seed. */
CLEAT_API cleat_batches *cleat_batches_create(cleat_dataset *dataset, int batch_size, bool shuffle);
CLEAT_API void cleat_batches_destroy(cleat_batches *batches);

/* How many epochs have ended. */
CLEAT_API int cleat_batches_epoch(const cleat_batches *batches);

/* The tensors last until the next call. An epoch's last batch may be smaller. After it comes one false, and then the
 * next epoch. */
CLEAT_API bool cleat_batches_next(cleat_batches *batches, cleat_tensor **inputs, cleat_tensor **targets);

CLEAT_END_DECLARATIONS

#endif
