#include "inputs/table/cell.h"

#include "base/text.h"

#include <strings.h>
#include <utf8proc.h>

static const char digits[] = "0123456789", minus_sign[] = "\u2212";

bool cell_is_missing(const char *cell, const tree *extra) {
  static const char *const usual[] = {"", "NA", "N/A", "NaN", "null", "?", "#N/A", "<NA>"};
  for (int i = 0; i < COUNT_OF(usual); i++)
    if (strcasecmp(cell, usual[i]) == 0) return true;
  for (int i = 0; extra && i < extra->children.count; i++) {
    const char *word = extra->children.items[i]->text;
    double code;
    double value;
    if (same_text(cell, word) ||
        (parse_number(word, &code) && cell_number(cell, cell_decimal_mark(cell), &value) && value == code))
      return true;
  }
  return false;
}

bool cell_number(const char *cell, decimal_mark mark, double *value) {
  char plain[128];
  const bool negative = starts_with(cell, minus_sign);
  if (strlen(cell) >= sizeof plain || strchr(cell, mark == DECIMAL_COMMA ? '.' : ',')) return false;
  cell += negative ? strlen(minus_sign) - 1 : 0;
  memcpy(plain, cell, strlen(cell) + 1);
  if (negative) *plain = '-';
  char *comma = strchr(plain, ',');
  if (comma) *comma = '.';
  return parse_number(plain, value);
}

bool cell_looks_numeric(const char *cell) {
  double value;
  cell += strspn(cell, "+-$ \u2212\u20ac\u00a3");
  return cell_number(cell, DECIMAL_POINT, &value) || cell_number(cell, DECIMAL_COMMA, &value) ||
         (strpbrk(cell, digits) && !cell[strspn(cell, "0123456789.,' %$\u20ac\u00a3\u202f")]);
}

decimal_mark cell_decimal_mark(const char *cell) {
  const char *first = strpbrk(cell, digits);
  const char *mark = strpbrk(cell, ".,");
  if (!first || !mark) return DECIMAL_UNKNOWN;
  const decimal_mark kind = *mark == ',' ? DECIMAL_COMMA : DECIMAL_POINT;
  const bool could_be_thousands =
      mark > first && mark - first <= 3 && *first != '0' && strspn(mark + 1, digits) == 3 && !mark[4];
  double value;
  return !could_be_thousands && cell_number(cell, kind, &value) ? kind : DECIMAL_UNKNOWN;
}

enum { LONGEST_FOLDED = 256 };

/* The count of code points, or -1 for a name too long to fold. */
static int fold(const char *name, int32_t folded[LONGEST_FOLDED]) {
  const utf8proc_ssize_t length =
      utf8proc_decompose((const uint8_t *)name, 0, folded, LONGEST_FOLDED,
                         UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
  if (length < 0 || length > LONGEST_FOLDED) return -1;
  int kept = 0;
  for (int i = 0; i < length; i++)
    if (folded[i] != ' ' && folded[i] != '_' && folded[i] != '-' && folded[i] != '.') folded[kept++] = folded[i];
  return kept;
}

bool names_match(const char *a, const char *b) {
  if (same_text(a, b)) return true;
  int32_t first[LONGEST_FOLDED];
  int32_t second[LONGEST_FOLDED];
  const int length = fold(a, first);
  return length > 0 && fold(b, second) == length && memcmp(first, second, (size_t)length * sizeof *first) == 0;
}
