/* Looking rows up in a table. */
#include "common.cl"
#include "row_terms.cl"

/* A negative index marks padding. */
KERNEL look_up(IN(float, table), IN(int, indices), int count, int length, OUT(float, y)) {
  SEEK(table), SEEK(indices), SEEK(y);
  FOR_ROWS(i, count, length)
    FOR_ROW(j, i, length)
      store(indices[i] < 0 ? 0.0f : load(table + indices[i] * length + j, length - j), y + i * length + j, length - j);
}

/* The first use of a row sums them all, so the order is fixed. */
KERNEL add_to_rows(ROW_TERMS, int count, OUT(float, table)) {
  SEEK_ROW_TERMS, SEEK(table);
  FOR_ROWS(first, count, length) {
    const int row = uses[2 * first];
    if (first > 0 && uses[2 * first - 2] == row) continue;
    FOR_ROW(j, first, length) {
      floatv sum = 0.0f;
      floatv unwanted = 0.0f;
      for (int use = first; use < count && uses[2 * use] == row; use++) ADD_TERM(use, j, sum, unwanted);
      store_or_add(sum, table + row * length + j, length - j, true);
    }
  }
}
