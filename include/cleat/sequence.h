/* Ops on sequences [B, T, C], whose lengths run along time. */
#ifndef CLEAT_SEQUENCE_H
#define CLEAT_SEQUENCE_H

#include <cleat/tape.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct {
  size_t size;
  int stride, padding, dilation, groups; /* 1, 0, 1 and 1 */
  int kernel;                            /* for a layer: 3. The op goes by its weight */
  bool bias;                             /* for a layer: true */
} cleat_conv1d_options;

CLEAT_API void cleat_conv1d_options_init_sized(cleat_conv1d_options *options, size_t size);
#define cleat_conv1d_options_init(options) cleat_conv1d_options_init_sized(options, sizeof *(options))

/* Cross-correlation along time with `weight` [filters, C / groups, k]. `bias` is [filters], or NULL. */
CLEAT_API cleat_tensor *cleat_conv1d(cleat_tape *tape, cleat_tensor *x, cleat_tensor *weight, cleat_tensor *bias,
                                     const cleat_conv1d_options *options);

typedef struct {
  size_t size;
  int heads;      /* 1 */
  bool causal;    /* a frame sees only itself and those before it */
  bool bias;      /* for a layer: true */
  double dropout; /* of the probabilities: 0 */
} cleat_attention_options;

CLEAT_API void cleat_attention_options_init_sized(cleat_attention_options *options, size_t size);
#define cleat_attention_options_init(options) cleat_attention_options_init_sized(options, sizeof *(options))

/* Scaled dot-product self-attention, from [B, T, 3C] to [B, T, C]. A frame holds its queries, its keys and its values
 * in turn, each divided among the heads. The memory needed grows with T, not with its square. */
CLEAT_API cleat_tensor *cleat_attention(cleat_tape *tape, cleat_tensor *projections,
                                        const cleat_attention_options *options);

/* A constant [frames, C]. Column 2i of row t is sin(t / 10000^(2i / C)), and column 2i + 1 is the cosine. */
CLEAT_API cleat_tensor *cleat_sinusoids(cleat_tape *tape, int frames, int channels);

/* One frame of each example, as [B, C]. A negative index counts from the example's own end. An empty example gives
 * zeros, and any other that is too short is an error. */
CLEAT_API cleat_tensor *cleat_frame(cleat_tape *tape, cleat_tensor *x, int index);

CLEAT_END_DECLARATIONS

#endif
