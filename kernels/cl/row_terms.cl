/* Terms that are bound for the rows of a table, as `row_terms` in row_uses.h describes them. */

#define ROW_TERMS IN(int, uses), IN(float, terms), IN(float, squares), float clip, int length
#define SEEK_ROW_TERMS SEEK(uses), SEEK(terms), SEEK(squares)

INLINE void add_term(ROW_TERMS, int use, int j, floatv *sum, floatv *sum_of_squares) {
  const int at = uses[2 * use + 1] * length + j;
  const floatv term = within(load(terms + at, length - j), clip);
  *sum += term;
  *sum_of_squares += HAS(squares) ? load(squares + at, length - j) : term * term;
}

#define ADD_TERM(use, j, sum, sum_of_squares)                                                                          \
  add_term(uses, uses_offset, terms, terms_offset, squares, squares_offset, clip, length, use, j, &sum, &sum_of_squares)
