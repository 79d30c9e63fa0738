/* Adding up a row's many uses in segments, so that no work-item has them all. */
#include "common.cl"
#include "row_terms.cl"

KERNEL sum_segments(ROW_TERMS, IN(int, starts), int count, OUT(float, sums), OUT(float, sums_of_squares)) {
  SEEK_ROW_TERMS, SEEK(starts), SEEK(sums), SEEK(sums_of_squares);
  FOR_ROWS(segment, count, length)
    FOR_ROW(j, segment, length) {
      floatv sum = 0.0f;
      floatv sum_of_squares = 0.0f;
      for (int use = starts[segment]; use < starts[segment + 1]; use++) ADD_TERM(use, j, sum, sum_of_squares);
      store(sum, sums + segment * length + j, length - j);
      if (HAS(sums_of_squares)) store(sum_of_squares, sums_of_squares + segment * length + j, length - j);
    }
}
