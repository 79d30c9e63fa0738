/* The sizes of a CTC loss, shared by the host and the kernels. */

typedef struct {
  int batch, frames, classes, slots, blank;
} ctc_layout;

/* A sequence's row of `label_tables`: its two lengths in a sector of their own, then three arrays of `slots`. */
enum { FRAME_COUNT, LABEL_COUNT, HEADER = 8 };
enum { SYMBOLS, NEXT_SAME /* the next slot with this label, or 0 */, IS_FIRST, LABEL_TABLE_ARRAYS };
