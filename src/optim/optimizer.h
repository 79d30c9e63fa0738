/* The inside of an optimizer. */
#pragma once

#include "optim/params.h"
#include "optim/recipe.h"
#include "step.h"

/* Named as in step.cl. */
typedef enum { SLOT_SQUARE, SLOT_AVERAGE, SLOT_VELOCITY, SLOTS } state_slot;

typedef struct {
  cleat_optimizer_options options; /* of which only the per-parameter ones are read */
  int state_offset;                /* -1 until its first gradient, so that a frozen parameter costs no memory */
  bool in_tables;
} parameter_state;

typedef struct {
  storage *slots[SLOTS]; /* NULL where the rule keeps no such state */
  int state_used;
  int first_chunk, chunk_count;
} arena_state;

/* Which per-parameter options any parameter in the tables has. */
typedef struct {
  bool decay, unit_norms, element_limits;
} features;

struct cleat_optimizer {
  cleat_context *ctx;
  owned held;
  cleat_params *params;
  const recipe *recipe;
  cleat_optimizer_options options;
  stream_id noise_stream;
  const storage
      *given_noise; /* for reference vectors: laid out as the first arena, and used in place of random draws */

  LIST(parameter_state) parameters; /* by position in `params` */
  LIST(arena_state) arenas;

  bool tables_stale;
  features features;
  int chunk_count;
  storage *tensors, *chunks, *sums, *plans, *step; /* arrays of step.h's structs */
};

/* Catches up with parameters created since the last call. */
bool optimizer_follow_params(cleat_optimizer *optimizer);

/* Checks what cannot be known until every per-parameter option is set. */
bool optimizer_check_complete(cleat_optimizer *optimizer);

/* Brings the device's tables, and the state, in line with the parameters that now have gradients. */
bool optimizer_refresh_tables(cleat_optimizer *optimizer);

/* A view of one parameter's state, which the caller releases. NULL if the rule keeps none in that slot, or if the
 * parameter has had no gradient yet and `create` is not set. */
cleat_tensor *optimizer_state(cleat_optimizer *optimizer, int index, state_slot slot, bool create);

/* What the device counts: the first three fields of step_plan, and then each parameter's updates. */
enum { STEP_COUNTERS = 3 };
bool optimizer_read_counters(cleat_optimizer *optimizer, double *counters);
bool optimizer_write_counters(cleat_optimizer *optimizer, const double *counters);

/* Back to the state of a new optimizer. */
void optimizer_forget_state(cleat_optimizer *optimizer);

/* Gives a parameter room for its state, if it has none. */
bool optimizer_place_state(cleat_optimizer *optimizer, int index);

/* The elements in a unit of `tensor`. */
int unit_length_of(const cleat_tensor *tensor);
