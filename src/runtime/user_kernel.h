/* Kernels built from users' own sources. */
#pragma once

#include "runtime/launch.h"

#include <cleat/extend.h>

/* PARAMETER_UNKNOWN is a type of another name, or any if the driver will not say. */
typedef enum { PARAMETER_UNKNOWN, PARAMETER_READ, PARAMETER_WRITTEN, PARAMETER_INT, PARAMETER_FLOAT } parameter_kind;

struct cleat_kernel {
  cleat_context *ctx;
  char *source, *options, *name;
  built_kernel built;       /* whose `group` is the largest allowed */
  size_t required_group[3]; /* zeros unless the source fixes it */
  parameter_kind *parameters;
};

bool user_kernel_launch(const cleat_kernel *kernel, size_t items, size_t group_size, const argument *arguments,
                        int count);

void user_kernels_close(cleat_context *ctx);
