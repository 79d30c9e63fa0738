/* Kernels built from users' own sources. */
#pragma once

#include "runtime/launch.h"

#include <cleat/extend.h>

struct cleat_kernel {
  cleat_context *ctx;
  char *source, *options, *name;
  built_kernel built; /* whose `group` is the largest allowed */
};

bool user_kernel_launch(const cleat_kernel *kernel, size_t items, size_t group_size, const argument *arguments,
                        int count);

void user_kernels_close(cleat_context *ctx);
