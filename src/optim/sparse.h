/* Sparse-row AdaGrad's options. */
#pragma once

#include "base/options.h"

#include <cleat/sparse.h>

extern const option_table sparse_option_table;
