/* The GRU, over whole sequences [B, T, inputs]. Gates are in PyTorch's order: r, z, n. */
#ifndef CLEAT_GRU_H
#define CLEAT_GRU_H

#include <cleat/lstm.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct {
  size_t size;
  cleat_direction direction;
  cleat_lstm_output output;
  int layers; /* for a layer: how many are stacked, 1 */
} cleat_gru_options;

CLEAT_API void cleat_gru_options_init_sized(cleat_gru_options *options, size_t size);
#define cleat_gru_options_init(options) cleat_gru_options_init_sized(options, sizeof *(options))

typedef struct {
  cleat_tensor *w_ih;        /* [3H, inputs] */
  cleat_tensor *w_hh;        /* [3H, H] */
  cleat_tensor *b_ih, *b_hh; /* [3H], or NULL */
} cleat_gru_weights;

/* As cleat_lstm, with one tensor for each direction's state. */
CLEAT_API cleat_tensor *cleat_gru(cleat_tape *tape, cleat_tensor *x, const cleat_gru_weights *weights,
                                  cleat_tensor **states, const cleat_gru_options *options);

CLEAT_END_DECLARATIONS

#endif
