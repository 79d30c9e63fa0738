/* Transposing each of a batch of matrices. */
#pragma once

#include "autograd/tape.h"

/* From [count, rows, columns] to [count, columns, rows]. A pitch is the stored length of a row, and what the result's
 * adds is filled with zeros. */
typedef struct {
  int count, rows, columns;
  int from_pitch, to_pitch;
} transposition;

static inline transposition transposition_of(int count, int rows, int columns) {
  return (transposition){count, rows, columns, .from_pitch = columns, .to_pitch = rows};
}

void transpose_each(const cleat_tensor *from, sink to, transposition sizes);

/* The same as an op, whose result has the shape `s` and no lengths. */
cleat_tensor *transposed_each(cleat_tape *tape, cleat_tensor *x, transposition sizes, shape s);

/* The reverse of cleat_columns: sequences [B, T, C] as images [B, C, 1, T]. */
cleat_tensor *sequences_as_images(cleat_tape *tape, cleat_tensor *x);
