/* Launching a kernel in one statement. Work is counted in groups; each kernel spreads a group's share over however
 * many work-items it was built for. */
#pragma once

#include "runtime/context.h"

typedef struct {
  enum { ARGUMENT_WORD, ARGUMENT_VIEW, ARGUMENT_BYTES } kind;
  const buffer *memory; /* of a view, which the kernel takes as a pointer and an offset; NULL if absent */
  union {
    cl_int integer; /* also a view's offset, in elements */
    cl_float real;
  } word;
  const void *data;
  size_t size;
} argument;

static inline argument int_arg(int value) { return (argument){.word.integer = value}; }
static inline argument float_arg(double value) { return (argument){.word.real = (cl_float)value}; }

static inline argument view_arg(const buffer *memory, int offset) {
  return (argument){.kind = ARGUMENT_VIEW, .memory = memory, .word.integer = memory ? offset : -1};
}

/* A struct of 4-byte fields, which host and device lay out alike. */
#define STRUCT_ARG(value) ((argument){.kind = ARGUMENT_BYTES, .data = &(value), .size = sizeof(value)})

/* The preset's scratch, as a `local` pointer. PoCL miscompiles a kernel's own local array if it is passed to a function
 * that is not inlined. */
static inline argument scratch_arg(const cleat_context *ctx) {
  return (argument){.kind = ARGUMENT_BYTES, .size = (size_t)ctx->preset.scratch * sizeof(cl_float)};
}

#define ARGS(...) (const argument[]){__VA_ARGS__}, COUNT_OF(((const argument[]){__VA_ARGS__}))

/* How many groups should share `count` elements, or `rows` rows of `length` elements. */
int over_elements(const cleat_context *ctx, int count);
int over_rows(const cleat_context *ctx, int rows, int length);

/* One group for each block of a matrix's columns; see columns.cl. */
int over_columns(const cleat_context *ctx, int columns);

/* Does nothing, and builds nothing, for no groups or after an error. */
bool launch(cleat_context *ctx, kernel_id id, int groups, const argument *arguments, int count);

bool launch_built(cleat_context *ctx, const built_kernel *built, int groups, const argument *arguments, int count);

/* Counts a launch, and now and then waits so that the queue, and the memory it pins, stays bounded. */
bool keep_pace(cleat_context *ctx);
