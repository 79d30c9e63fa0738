/* Pseudo-ensemble agreement (Bachman 2014): a penalty on how far a perturbed pass strays from a clean one. */
#ifndef CLEAT_AGREEMENT_H
#define CLEAT_AGREEMENT_H

#include <cleat/tape.h>

CLEAT_BEGIN_DECLARATIONS

/* The squared distance between two rows, as they are, at unit length, or after tanh or a sigmoid; or the binary
 * cross-entropy of the second row's sigmoid against the first's. */
typedef enum {
  CLEAT_AGREE_SQUARED,
  CLEAT_AGREE_UNIT,
  CLEAT_AGREE_TANH,
  CLEAT_AGREE_SIGMOID,
  CLEAT_AGREE_CROSS_ENTROPY
} cleat_agreement_kind;

typedef enum { CLEAT_WEIGHTING_LINEAR, CLEAT_WEIGHTING_LEGACY } cleat_agreement_weighting;

typedef struct {
  size_t size;
  cleat_agreement_kind kind;
  cleat_agreement_weighting weighting;
  double ss_ratio; /* a labeled example's weight, where an unlabeled one has 1: 1 */
} cleat_agreement_options;

CLEAT_API void cleat_agreement_options_init_sized(cleat_agreement_options *options, size_t size);
#define cleat_agreement_options_init(options) cleat_agreement_options_init_sized(options, sizeof *(options))

/* The weighted mean over the rows of `clean` and `perturbed` [B, N], both of which get gradients. int32 `labeled` [B]
 * is non-zero for examples with a label; NULL means that none has. */
CLEAT_API cleat_tensor *cleat_agreement(cleat_tape *tape, cleat_tensor *clean, cleat_tensor *perturbed,
                                        const cleat_tensor *labeled, const cleat_agreement_options *options);

CLEAT_END_DECLARATIONS

#endif
