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

/* The work that a launch divides between groups. How many that takes depends on the kernel's geometry. */
typedef struct {
  enum { GRID_GROUPS, GRID_ELEMENTS, GRID_ROWS, GRID_SPLIT_ROWS } kind;
  int count, length;
} grid;

static inline grid in_groups(int count) { return (grid){GRID_GROUPS, count, 1}; }
static inline grid over_elements(int count) { return (grid){GRID_ELEMENTS, count, 1}; }

/* For kernels in which a whole group takes each row (FOR_SHARE), and those in which part of a group or several groups
 * may (FOR_ROWS). */
static inline grid over_rows(int rows, int length) { return (grid){GRID_ROWS, rows, length}; }
static inline grid over_split_rows(int rows, int length) { return (grid){GRID_SPLIT_ROWS, rows, length}; }

static inline const kernel_geometry *geometry_for(const cleat_context *ctx, kernel_family family) {
  return &ctx->preset.geometries[family];
}

int count_groups(const kernel_geometry *geometry, grid work);

/* Under the cpu preset, how many cores a launch of that many multiply-adds repays. */
int cores_worth_waking(const cleat_context *ctx, double multiply_adds);

/* The fewest parts to cut each task into, so that they divide about evenly among the cores. */
int parts_for_cores(int tasks, int cores);

/* Fails on a driver that would cut a work-item's loop short, and so give a wrong result, if it went round this often.
 */
bool check_loop(cleat_context *ctx, const char *kernel, int64_t rounds);

/* Does nothing, and builds nothing, for no work or after an error. */
bool launch(cleat_context *ctx, kernel_id id, grid work, const argument *arguments, int count);

/* Launches a kernel `steps` times. Its last argument is an int, to which `stride` is added each time; the others are
 * set only once. */
bool launch_series(cleat_context *ctx, kernel_id id, int groups, int steps, int stride, const argument *arguments,
                   int count);

/* The work-items in each of a kernel's groups, which its driver may have limited. 0 after an error. */
int group_size_of(cleat_context *ctx, kernel_id id);

/* For a kernel that takes its rows by FOR_CREWS. Where they are short, it is built for crews smaller than the group. */
bool launch_on_rows(cleat_context *ctx, kernel_id id, int rows, int length, const argument *arguments, int count);

bool launch_built(cleat_context *ctx, const built_kernel *built, int groups, const argument *arguments, int count);

/* Counts a launch, and now and then waits so that the queue, and the memory it pins, stays bounded. */
bool limit_queue_depth(cleat_context *ctx);
