/* The sizes of a recurrent layer, shared by the host and the kernels. */

enum { LSTM_GATES = 4, GRU_GATES = 3, CELL_VECTORS = 3 };

/* Going forward, a work-item makes a unit's gates together, in a quad that a GRU does not fill. */
enum { GATE_SLOTS = 4 };

/* One direction's. */
typedef struct {
  int batch, frames, units, reversed, y_stride;
} recurrence_layout;

/* How a group of the resident recurrence divides a step's product. Its work-items stand in `slices` rows of `quads`.
 * Each takes `terms` of the `depth`, for four columns that are `quads` apart. */
typedef struct {
  int depth, columns;
  int quads, slices, terms;
} resident_plan;

enum { TERMS_IN_A_BLOCK = 8 }; /* `terms` is a multiple of it */
