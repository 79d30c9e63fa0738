/* An LSTM, between its checks and large products (lstm.c) and the algorithms that take it through time. */
#pragma once

#include "autograd/tape.h"
#include "base/options.h"
#include "ops/tiling.h"

#include <cleat/lstm.h>
#include <recurrence.h>

extern const option_table lstm_option_table;

enum { GATES = 4, PEEPHOLE_ROWS = 3 };

static inline int count_directions(const cleat_lstm_options *options) {
  return options->direction == CLEAT_BOTH ? 2 : 1;
}

/* An algorithm, and whatever else of a case is compiled into its kernels. */
typedef struct {
  lstm_choice choice;
  int sequences;   /* in a resident group */
  tiling tiles[2]; /* forward and backward; only their shapes count */
  bool aligned;    /* whether tiles read float4 */
  int probe_units; /* that a check needs to reach the same code, or 0 for a few */
} lstm_method;

/* One direction. lstm_cell.cl describes the tensors. */
typedef struct {
  recurrence_layout layout;
  lstm_method method;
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

/* The last two functions take `count` directions: one, unless the algorithm joins them. */
typedef struct {
  /* If it serves the layer, whose directions are all given, it also fills in its part of the method. It may build a
   * kernel, to learn how large a group the driver allows. */
  bool (*serves)(cleat_context *ctx, const lstm_pass *passes, int directions, lstm_method *method);

  /* From the initial states and the input's projection in `gates` to the outputs and final states. */
  void (*forward)(const lstm_pass *passes, int count, cleat_tensor *y);

  /* From the gradients of those to everything else in `d`. */
  void (*backward)(const lstm_pass *passes, const lstm_gradients *d, int count);

  bool joins_directions; /* in the same launches */
  bool sums_bias;        /* into `dbias`; otherwise that is left to the input's weight gradient */
} lstm_algorithm;

/* The first is for a CPU, and the next two for a GPU. The last serves any case, preset and engine. */
extern const lstm_algorithm lstm_sweep, lstm_resident, lstm_tiled, lstm_stepwise;

/* cleat_lstm on options that have been checked. It chooses the method if that is NULL. */
cleat_tensor *lstm_run(cleat_tape *tape, cleat_tensor *x, const cleat_lstm_weights *weights, cleat_lstm_state *states,
                       const cleat_lstm_options *options, const lstm_method *method);

/* Tries a method's kernels, the first time, on a small case with the same kind of cell. */
bool lstm_check(cleat_context *ctx, const cleat_lstm_options *options, const lstm_method *method, bool with_gradients);

/* What the algorithms' launches share. */
#define CELL_DEFINES "-DPEEPHOLES=%d -DCELL_TANH=%d"
#define CELL_VALUES(pass) (pass)->weights.w_peep != NULL, (pass)->cell_tanh
#define CELL_KERNEL(pass, file, name) kernel_variant(file, name, CELL_DEFINES, CELL_VALUES(pass))
#define SEQUENCE_ARGS(pass)                                                                                            \
  STRUCT_ARG((pass)->layout), tensor_arg((pass)->lengths), tensor_arg((pass)->weights.w_peep),                         \
      tensor_arg((pass)->gates), tensor_arg((pass)->hiddens), tensor_arg((pass)->cells), tensor_arg((pass)->final.h),  \
      tensor_arg((pass)->final.c)
#define GRADIENT_ARGS(pass, d)                                                                                         \
  shifted_arg((d)->dy, (pass)->y_offset), tensor_arg((d)->dgates), tensor_arg((d)->dh), tensor_arg((d)->dc),           \
      tensor_arg((d)->dbias), tensor_arg((d)->dpeep)

static inline int frame_of(const recurrence_layout *layout, int step) {
  return layout->reversed ? layout->frames - 1 - step : step;
}

static inline bool has_steps(const lstm_pass *pass) { return pass->layout.batch > 0 && pass->layout.frames > 0; }
