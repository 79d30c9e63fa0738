/* Reference vectors: files that each hold one case of one op. docs/selftest.md gives the format. */
#pragma once

#include "autograd/tape.h"
#include "base/embedded.h"
#include "base/options.h"
#include "io/safetensors.h"

extern const embedded_file builtin_vectors[];

/* If the case fails, the context's error says why. */
bool vector_run(cleat_context *ctx, const embedded_file *file);

/* What follows is for the ops' runners. */

enum { NAME_CAPACITY = 48 };

typedef struct {
  char name[NAME_CAPACITY];
  cleat_tensor *tensor;
} named_tensor;

typedef struct {
  cleat_context *ctx;
  cleat_tape *tape;
  safetensors file;
  LIST(named_tensor) inputs, outputs;
} vector_case;

/* The tensor "in.NAME", watched if it holds floats. Absence is an error for the first, and NULL for the second. */
PRINTF_LIKE(2) cleat_tensor *case_input(vector_case *c, const char *name, ...);
PRINTF_LIKE(2) cleat_tensor *case_optional(vector_case *c, const char *name, ...);

/* Offers a result for comparison with "out.NAME". Backward then runs from "in.dNAME", or from 1 for a scalar loss, and
 * each input's gradient is offered as "dNAME". */
PRINTF_LIKE(3) void case_output(vector_case *c, cleat_tensor *tensor, const char *name, ...);

/* One index of a stack's first axis, as a view. NULL if the stack is. */
cleat_tensor *case_entry(vector_case *c, const cleat_tensor *stack, int index);

/* Reads the metadata as options. Keys in the word list `others`, which may be NULL, are left for the caller. */
bool case_options(vector_case *c, const option_table *table, void *options, const char *const *others);

typedef struct {
  const char *op;
  void (*run)(vector_case *c);
} vector_runner;

/* Each list ends with a NULL op. */
extern const vector_runner layer_runners[], sequence_runners[], optimizer_runners[], method_runners[];
