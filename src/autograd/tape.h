/* What an op needs from the tape. */
#pragma once

#include "autograd/gradient.h"

#include <cleat/tape.h>

enum { MAX_RESULTS = 5 };

/* `saved` is the struct that the op recorded. At least one of its results has a gradient. */
typedef void backward_function(cleat_context *ctx, const void *saved);

typedef struct {
  backward_function *backward;
  void *saved;
  cleat_tensor *results[MAX_RESULTS];
  int first_input, input_count; /* among the tape's tensors */
  uint64_t recorded_at;         /* in the context's count of writes */
  bool is_users;                /* so that its results may be written after that */
} tape_node;

struct cleat_tape {
  cleat_context *ctx;
  owned held;
  cleat_mode mode;
  bool rewinding; /* a backward pass is running, and may call a user's function */
  LIST(cleat_tensor *) tensors;
  LIST(tape_node) nodes;
  int nodes_left;                    /* that a backward pass has yet to run */
  void (*after_node)(void *watcher); /* in a backward pass; may be NULL */
  void *watcher;
  cleat_tensor *one; /* the gradient of a loss with respect to itself */
};

static inline bool tape_ready(const cleat_tape *tape) { return tape && healthy(tape->ctx); }

bool check_not_rewinding(cleat_tape *tape);

/* Takes over a reference until the tape is reset. Accepts NULL. */
cleat_tensor *tape_keep(cleat_tape *tape, cleat_tensor *tensor);

/* Lets go of all but the first `count` that it keeps. No op may have been recorded since there were that many. */
void tape_release_from(cleat_tape *tape, int count);

/* A float tensor with undefined contents, and one that also has the lengths of `like`. */
cleat_tensor *tape_tensor(cleat_tape *tape, shape s);
cleat_tensor *tape_tensor_like(cleat_tape *tape, const cleat_tensor *like, shape s);

/* The same elements and gradient under another shape, without lengths. */
cleat_tensor *tape_view(cleat_tape *tape, cleat_tensor *x, shape s);

typedef struct {
  cleat_tensor *const *items; /* which may be NULL */
  int count;
} tensor_list;

#define TENSORS(...) ((tensor_list){(cleat_tensor *[]){__VA_ARGS__}, COUNT_OF(((cleat_tensor *[]){__VA_ARGS__}))})

/* Whether an op on these inputs will have a backward pass. */
bool tape_records(const cleat_tape *tape, tensor_list inputs);

/* Copies `saved` and keeps the inputs alive. Returns the first result, or NULL after an error. */
cleat_tensor *tape_record(cleat_tape *tape, backward_function *backward, const void *saved, size_t saved_size,
                          tensor_list inputs, tensor_list results);
#define RECORD(tape, backward, saved, inputs, results)                                                                 \
  tape_record(tape, backward, &(saved), sizeof(saved), inputs, results)

/* Whether the backward pass that is running may still add to a tensor's gradient. */
bool tape_may_add_to(const cleat_tape *tape, const cleat_tensor *tensor);

/* Checks that an op may run, and that an operand is present, on the tape's context and of the right type. */
bool check_operand(cleat_tape *tape, const char *op, const char *name, const cleat_tensor *x, cleat_type type);

/* The same, and that it has the given shape. */
bool check_shaped(cleat_tape *tape, const char *op, const char *name, const cleat_tensor *x, cleat_type type, shape s);

/* Reports an error and is NULL, so that an op can return it. */
#define FAIL_OP(tape, ...) (error_set(&(tape)->ctx->error, __VA_ARGS__), NULL)
