/* Bringing together the positions that name the same row of a table, so that a kernel can sum them in a fixed order. */
#pragma once

#include "tensor/tensor.h"

/* Pairs (row, position) as int32 [uses, 2], sorted. Negative rows are left out. The caller releases the result. */
cleat_tensor *sort_row_uses(cleat_context *ctx, const int32_t *rows, int count);
