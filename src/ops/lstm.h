/* One direction of an LSTM, between its checks and large products (lstm.c) and its recurrence (lstm_recurrence.c). */
#pragma once

#include "autograd/tape.h"
#include "base/options.h"

#include <cleat/lstm.h>

extern const option_table lstm_option_table;

enum { GATES = 4, PEEPHOLE_ROWS = 3 };

static inline int count_directions(const cleat_lstm_options *options) {
  return options->direction == CLEAT_BOTH ? 2 : 1;
}

/* lstm_cell.cl describes these three structs. */
typedef struct {
  cl_int batch, frames, units, reversed, y_stride;
} lstm_layout;

typedef struct {
  lstm_layout layout;
  bool cell_tanh;
  int y_offset; /* of this direction's half */
  cleat_lstm_weights weights;
  cleat_lstm_state initial, final;
  cleat_tensor *lengths, *gates, *hiddens, *cells;
} lstm_pass;

typedef struct {
  const cleat_tensor *dy; /* or NULL */
  cleat_tensor *dgates, *dh, *dc, *dbias, *dpeep;
} lstm_gradients;

/* From the input's projection in `gates` to the outputs and final states. */
void recur_forward(const lstm_pass *pass, cleat_tensor *y);

/* From the gradients of those to everything else in `d`. */
void recur_backward(const lstm_pass *pass, const lstm_gradients *d);
