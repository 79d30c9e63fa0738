/* Looking indices up in a table of rows. */
#pragma once

#include <cleat/tape.h>

enum { NO_ROW = -1 };

/* As cleat_embedding, but `fixed_row` gets no gradient. */
cleat_tensor *embedding(cleat_tape *tape, cleat_tensor *indices, cleat_tensor *table, int fixed_row);
