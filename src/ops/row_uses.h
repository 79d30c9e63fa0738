/* Bringing together the positions that name the same row of a table, so that a kernel can sum them in a fixed order. */
#pragma once

#include "tensor/tensor.h"

/* Pairs (row, position) as int32 [uses, 2], sorted. Negative rows are left out. The caller releases the result. */
cleat_tensor *sort_row_uses(cleat_context *ctx, const int32_t *rows, int count);

/* Terms that are bound for the rows of a table. It holds a reference to each tensor. */
typedef struct {
  cleat_tensor *uses;    /* as from sort_row_uses */
  cleat_tensor *terms;   /* [positions, length] */
  cleat_tensor *squares; /* of the same shape; NULL if they are just the terms squared, or are not wanted */
  float clip;            /* that each term is still to be held within */
  int length;
} row_terms;

#define ROW_TERMS_ARGS(t)                                                                                              \
  tensor_arg((t).uses), tensor_arg((t).terms), tensor_arg((t).squares), float_arg((t).clip), int_arg((t).length)

static inline int count_uses(const row_terms *t) { return t->uses ? t->uses->shape.dims[0] : 0; }

/* If a row has too many uses for one work-item, adds them up in segments until none has. Release the result, even after
 * an error. */
row_terms gather_row_terms(cleat_tensor *uses, const cleat_tensor *terms, int length, float clip, bool wants_squares);
void row_terms_release(const row_terms *t);
