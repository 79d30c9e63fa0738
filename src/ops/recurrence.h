/* An LSTM or a GRU, between its checks and large products (recurrence.c) and the algorithms that take it through time.
 */
#pragma once

#include "autograd/tape.h"
#include "base/options.h"
#include "ops/tiling.h"

#include <cleat/gru.h>
#include <recurrence.h>

extern const option_table lstm_option_table, gru_option_table;

typedef struct {
  bool is_gru;
  bool has_vectors; /* an LSTM's peepholes, or a GRU's recurrent bias */
  bool squashes;    /* an LSTM's cell, on its way out */
} cell_kind;

static inline const char *op_of(cell_kind cell) { return cell.is_gru ? "gru" : "lstm"; }
static inline int gates_of(cell_kind cell) { return cell.is_gru ? GRU_GATES : LSTM_GATES; }

typedef struct {
  cleat_tensor *w_ih, *w_hh, *bias, *vectors;
} recurrence_weights;

/* A layer, with an entry for each direction. A GRU's states have no `c`. */
typedef struct {
  cell_kind cell;
  cleat_direction direction;
  cleat_lstm_output output;
  recurrence_weights weights[2];
  cleat_lstm_state states[2]; /* initial ones, which become the final ones */
} recurrence;

static inline int count_directions(cleat_direction direction) { return direction == CLEAT_BOTH ? 2 : 1; }

/* An algorithm, and whatever else of a case is compiled into its kernels. */
typedef struct {
  recurrence_choice choice;
  int sequences;   /* in a resident group */
  tiling tiles[2]; /* forward and backward; only their shapes count */
  bool aligned;    /* whether tiles read float4 */
  int probe_units; /* that a check needs to reach the same code, or 0 for a few */
} recurrence_method;

/* One direction. recurrence_cell.cl describes the tensors. */
typedef struct {
  recurrence_layout layout;
  recurrence_method method;
  cell_kind cell;
  int y_offset; /* of this direction's half */
  recurrence_weights weights;
  cleat_lstm_state initial, final;
  cleat_tensor *lengths, *gates, *hiddens, *cells;
} recurrence_pass;

typedef struct {
  const cleat_tensor *dy; /* or NULL */
  cleat_tensor *dgates, *dprojected, *dh, *dc, *dbias, *dvectors;
} recurrence_gradients;

/* The last two functions take `count` directions: one, unless the algorithm joins them. */
typedef struct {
  /* If it serves the layer, whose directions are all given, it also fills in its part of the method. It may build a
   * kernel, to learn how large a group the driver allows. */
  bool (*serves)(cleat_context *ctx, const recurrence_pass *passes, int directions, recurrence_method *method);

  /* From the initial states and the input's projection in `gates` to the outputs and final states. */
  void (*forward)(const recurrence_pass *passes, int count, cleat_tensor *y);

  /* From the gradients of those to everything else in `d`. */
  void (*backward)(const recurrence_pass *passes, const recurrence_gradients *d, int count);

  bool joins_directions; /* in the same launches */
  bool sums_bias;        /* an LSTM's, into `dbias`; otherwise that is left to the input's weight gradient */
} recurrence_algorithm;

/* The first is for a CPU, and the next two for a GPU. The last serves any case, preset and engine. */
extern const recurrence_algorithm recurrence_sweep, recurrence_resident, recurrence_tiled, recurrence_stepwise;

/* Checks the operands, and runs the layer. It chooses the method if that is NULL. */
cleat_tensor *recurrence_run(cleat_tape *tape, cleat_tensor *x, recurrence *layer, const recurrence_method *method);

/* Tries a method's kernels, the first time, on a small case with the same kind of cell. */
bool recurrence_check(cleat_context *ctx, cell_kind cell, const recurrence_method *method, bool with_gradients);

/* What the algorithms' launches share. */
#define CELL_DEFINES "-DIS_GRU=%d -DHAS_VECTORS=%d -DCELL_TANH=%d"
#define CELL_VALUES(cell) (cell).is_gru, (cell).has_vectors, (cell).squashes
#define CELL_KERNEL(pass, file, name) kernel_variant(file, name, CELL_DEFINES, CELL_VALUES((pass)->cell))
#define SEQUENCE_ARGS(pass)                                                                                            \
  STRUCT_ARG((pass)->layout), tensor_arg((pass)->lengths), tensor_arg((pass)->weights.vectors),                        \
      tensor_arg((pass)->gates), tensor_arg((pass)->hiddens), tensor_arg((pass)->cells), tensor_arg((pass)->final.h),  \
      tensor_arg((pass)->final.c)
#define GRADIENT_ARGS(pass, d)                                                                                         \
  shifted_arg((d)->dy, (pass)->y_offset), tensor_arg((d)->dgates), tensor_arg((d)->dprojected), tensor_arg((d)->dh),   \
      tensor_arg((d)->dc), tensor_arg((d)->dbias), tensor_arg((d)->dvectors)

static inline int frame_of(const recurrence_layout *layout, int step) {
  return layout->reversed ? layout->frames - 1 - step : step;
}

/* The length of a frame's gates. */
static inline int gate_count(const recurrence_pass *pass) { return gates_of(pass->cell) * pass->layout.units; }

static inline bool has_steps(const recurrence_pass *pass) { return pass->layout.batch > 0 && pass->layout.frames > 0; }

/* Whether going backward needs one more product, after the first frame. */
static inline bool reaches_initial_state(const recurrence_pass *passes, int count) {
  return wants_gradient(passes[0].initial.h) || wants_gradient(passes[count - 1].initial.h);
}
