/* The LSTM, over whole sequences [B, T, inputs]. Gates are in PyTorch's order: i, f, g, o. */
#ifndef CLEAT_LSTM_H
#define CLEAT_LSTM_H

#include <cleat/tape.h>

CLEAT_BEGIN_DECLARATIONS

typedef enum { CLEAT_FORWARD, CLEAT_REVERSE, CLEAT_BOTH } cleat_direction;
typedef enum { CLEAT_CELL_TANH, CLEAT_CELL_IDENTITY } cleat_cell_activation;

/* Every step's output [B, T, H], or only the final state [B, H]. With both directions the last axis is 2H, forward
 * first. */
typedef enum { CLEAT_OUTPUT_ALL, CLEAT_OUTPUT_LAST } cleat_lstm_output;

typedef struct {
  size_t size;
  cleat_direction direction;
  bool peepholes;
  cleat_cell_activation cell_activation;
  cleat_lstm_output output;
  bool learn_init; /* for a layer: the initial state is a parameter */
  int reserved;    /* the padding of release 0.1, which is never read */
  int layers;      /* for a layer: how many are stacked, 1 */
} cleat_lstm_options;

CLEAT_API void cleat_lstm_options_init_sized(cleat_lstm_options *options, size_t size);
#define cleat_lstm_options_init(options) cleat_lstm_options_init_sized(options, sizeof *(options))

typedef struct {
  cleat_tensor *w_ih;   /* [4H, inputs] */
  cleat_tensor *w_hh;   /* [4H, H] */
  cleat_tensor *bias;   /* [4H], or NULL */
  cleat_tensor *w_peep; /* [3, H] for the i, f and o gates, with peepholes */
} cleat_lstm_weights;

typedef struct {
  cleat_tensor *h, *c;
} cleat_lstm_state;

/* `weights` and `states` have one entry a direction. `states` may be NULL. Going in, each of its tensors is NULL for
 * zeros, [1, H] or [B, H]; coming out, it is the state after each sequence's last step. Outputs beyond a sequence's
 * length are 0, and a reverse pass starts at the sequence's own end. The states belong to the tape, so cleat_detach
 * any that must outlive its reset. */
CLEAT_API cleat_tensor *cleat_lstm(cleat_tape *tape, cleat_tensor *x, const cleat_lstm_weights *weights,
                                   cleat_lstm_state *states, const cleat_lstm_options *options);

CLEAT_END_DECLARATIONS

#endif
