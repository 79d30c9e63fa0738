/* Tensors: row-major arrays on the device, of up to 8 axes and about 2^31 elements. */
#ifndef CLEAT_TENSOR_H
#define CLEAT_TENSOR_H

#include <cleat/context.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct cleat_tensor cleat_tensor;

typedef enum { CLEAT_FLOAT32, CLEAT_INT32 } cleat_type;

/* Copies `data`, or holds zeros if that is NULL. A rank of 0 makes a scalar. */
CLEAT_API cleat_tensor *cleat_tensor_create(cleat_context *ctx, cleat_type type, int rank, const int *dims,
                                            const void *data);

/* Only for tensors from cleat_tensor_create or cleat_detach. Results belong to their tape, and parameters to their set.
 */
CLEAT_API void cleat_tensor_destroy(cleat_tensor *tensor);

/* A copy, with any lengths, that no gradient passes through and that outlives the tape's reset. Destroy it as one from
 * cleat_tensor_create. */
CLEAT_API cleat_tensor *cleat_detach(const cleat_tensor *x);

CLEAT_API cleat_type cleat_tensor_type(const cleat_tensor *tensor);
CLEAT_API int cleat_rank(const cleat_tensor *tensor);
CLEAT_API size_t cleat_elements(const cleat_tensor *tensor);

/* A negative axis counts from the end, here and in every op. */
CLEAT_API int cleat_dim(const cleat_tensor *tensor, int axis);

/* `count` must be the number of elements. Writing copies `data` at once; reading waits for the device. */
CLEAT_API bool cleat_write(cleat_tensor *tensor, const void *data, size_t count);
CLEAT_API bool cleat_read(const cleat_tensor *tensor, void *data, size_t count);

/* Reads a tensor of one float. NaN after an error. */
CLEAT_API float cleat_item(const cleat_tensor *tensor);

/* Fans are PyTorch's: the first axis is the outputs, the second the inputs, and any others the receptive field. */
typedef enum {
  CLEAT_INIT_PYTORCH, /* uniform within gain / sqrt(fan_in) of zero */
  CLEAT_INIT_ZEROS,
  CLEAT_INIT_CONSTANT,
  CLEAT_INIT_UNIFORM,
  CLEAT_INIT_NORMAL,
  CLEAT_INIT_GLOROT, /* uniform, with variance 2 gain^2 / (fan_in + fan_out) */
  CLEAT_INIT_GLOROT_NORMAL,
  CLEAT_INIT_HE, /* normal, with variance 2 gain^2 / fan_in */
  CLEAT_INIT_HE_UNIFORM,
  CLEAT_INIT_ORTHOGONAL, /* times gain; the first axis against all the others */
  CLEAT_INIT_IDENTITY    /* times gain; a filter's centre tap */
} cleat_initializer;

typedef struct {
  size_t size;
  cleat_initializer type;
  double value;     /* constant: 0 */
  double low, high; /* uniform: 0 and 1 */
  double mean, std; /* normal: 0 and 1 */
  double gain;      /* the others: 1 */
} cleat_init_options;

CLEAT_API void cleat_init_options_init_sized(cleat_init_options *options, size_t size);
#define cleat_init_options_init(options) cleat_init_options_init_sized(options, sizeof *(options))

/* Here and everywhere, NULL options mean the defaults. */
CLEAT_API bool cleat_initialize(cleat_tensor *tensor, const cleat_init_options *options);

CLEAT_END_DECLARATIONS

#endif
