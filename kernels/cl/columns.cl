/* Walking down a matrix, with a block of COLUMNS columns to each group. The group's work-items stand in ROW_LANES rows,
 * each as wide as the block. */

#define COLUMN_LANES (COLUMNS / WIDTH)
#define ROW_LANES (GROUP / COLUMN_LANES)
#define ROW_LANE (LANE / COLUMN_LANES)
#define FIRST_COLUMN_OF(block) ((block)*COLUMNS + LANE % COLUMN_LANES * WIDTH)

#define FOR_COLUMN_ROWS(row, begin, end) for (int row = (begin) + ROW_LANE; row < (end); row += ROW_LANES)

/* Adds up the work-items that share columns. All must call it. `shared` is GROUP vectors of local memory. */
INLINE floatv column_sum(floatv value, local floatv *shared) {
  if (ROW_LANES == 1) return value;
  shared[LANE] = value;
  group_barrier();
  value = 0.0f;
  for (int i = LANE % COLUMN_LANES; i < GROUP; i += COLUMN_LANES) value += shared[i];
  group_barrier();
  return value;
}

INLINE floatv column_largest(floatv value, local floatv *shared) {
  if (ROW_LANES == 1) return value;
  shared[LANE] = value;
  group_barrier();
  for (int i = LANE % COLUMN_LANES; i < GROUP; i += COLUMN_LANES) value = at_least(value, shared[i]);
  group_barrier();
  return value;
}
