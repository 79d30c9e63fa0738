/* The tensors of the LSTM and GRU layers, each a stack of one or more. */
#pragma once

#include "nn/layer.h"

typedef enum { W_IH, W_HH, BIAS_IH, BIAS_HH, W_PEEP, H0, C0, KINDS_OF_TENSOR } recurrent_tensor;

/* NULL for those that it lacks. */
typedef struct {
  cleat_tensor *of[KINDS_OF_TENSOR];
} recurrent_pass;

/* A GRU's are some of an LSTM's. */
cleat_lstm_options recurrent_layer_options(const cleat_layer *layer);

static inline bool is_recurrent(const cleat_layer *layer) {
  return layer->type == &lstm_layer || layer->type == &gru_layer;
}

/* Runs a forward layer on from `states`, one for each of its stack, which it replaces. They start zeroed, and the
 * caller releases their tensors. A GRU's have no `c`. */
cleat_tensor *recurrent_layer_continue(cleat_tape *tape, const cleat_layer *layer, cleat_tensor *x,
                                       cleat_lstm_state *states);

/* Passes are counted through the directions of each of the stack in turn. */
recurrent_pass recurrent_layer_pass(const cleat_layer *layer, int pass);
