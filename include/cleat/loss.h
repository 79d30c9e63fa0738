/* Losses. Each returns a scalar, and leaves out padding. */
#ifndef CLEAT_LOSS_H
#define CLEAT_LOSS_H

#include <cleat/tape.h>

CLEAT_BEGIN_DECLARATIONS

typedef enum { CLEAT_MEAN, CLEAT_SUM } cleat_reduction;

typedef struct {
  size_t size;
  cleat_reduction reduction;
  int ignore_index; /* a class label whose rows do not count: -100 */
  /* For cross-entropy alone, as PyTorch's: */
  double label_smoothing;     /* 0 */
  const float *class_weights; /* NULL, or `class_count` of them on the host, none below 0 */
  int class_count;
} cleat_loss_options;

CLEAT_API void cleat_loss_options_init_sized(cleat_loss_options *options, size_t size);
#define cleat_loss_options_init(options) cleat_loss_options_init_sized(options, sizeof *(options))

/* `logits` is [..., C]. `targets` is int32 labels [...], or float weights [..., C], which need not sum to 1. The mean
 * is over rows, and with labels each counts as its class's weight. */
CLEAT_API cleat_tensor *cleat_cross_entropy(cleat_tape *tape, cleat_tensor *logits, cleat_tensor *targets,
                                            const cleat_loss_options *options);

/* For the rest, `targets` has the first operand's shape and the mean is over elements. */
CLEAT_API cleat_tensor *cleat_binary_cross_entropy(cleat_tape *tape, cleat_tensor *logits, cleat_tensor *targets,
                                                   const cleat_loss_options *options);
CLEAT_API cleat_tensor *cleat_mse(cleat_tape *tape, cleat_tensor *predictions, cleat_tensor *targets,
                                  const cleat_loss_options *options);
CLEAT_API cleat_tensor *cleat_l1(cleat_tape *tape, cleat_tensor *predictions, cleat_tensor *targets,
                                 const cleat_loss_options *options);

/* Half the squared error up to `delta`, and linear beyond it. */
CLEAT_API cleat_tensor *cleat_huber(cleat_tape *tape, cleat_tensor *predictions, cleat_tensor *targets, double delta,
                                    const cleat_loss_options *options);

CLEAT_END_DECLARATIONS

#endif
