#include "inputs/table/cell.h"

#include "base/text.h"

#include <strings.h>
#include <utf8proc.h>

static const char digits[] = "0123456789", minus_sign[] = "\u2212";

enum { LONGEST_NUMBER = 128 };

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
  char plain[LONGEST_NUMBER];
  const bool negative = starts_with(cell, minus_sign);
  if (strlen(cell) >= sizeof plain || strchr(cell, mark == DECIMAL_COMMA ? '.' : ',')) return false;
  cell += negative ? strlen(minus_sign) - 1 : 0;
  memcpy(plain, cell, strlen(cell) + 1);
  if (negative) *plain = '-';
  char *comma = strchr(plain, ',');
  if (comma) *comma = '.';
  return parse_number(plain, value);
}

static bool skip(const char **at, const char *start) {
  if (!starts_with(*at, start)) return false;
  *at += strlen(start);
  return true;
}

static bool skip_minus(const char **at) { return skip(at, "-") || skip(at, minus_sign); }
static bool skip_space(const char **at) { return skip(at, " ") || skip(at, "\u202f") || skip(at, "\u2009"); }

static utf8proc_category_t category_at(const char *at, size_t *size) {
  int32_t code;
  const utf8proc_ssize_t used = utf8proc_iterate((const uint8_t *)at, -1, &code);
  *size = used > 0 ? (size_t)used : 0;
  return used > 0 ? utf8proc_category(code) : UTF8PROC_CATEGORY_CN;
}

/* As in ¥5, R$5 and CHF 5. Other letters before a number make it a code. */
static size_t currency_length(const char *at) {
  static const char *const codes[] = {"USD", "EUR", "GBP", "CHF", "JPY", "CNY",
                                      "INR", "CAD", "AUD", "SEK", "NOK", "DKK"};
  for (int i = 0; i < COUNT_OF(codes); i++)
    if (starts_with(at, codes[i])) return strlen(codes[i]);
  const size_t letters = strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  size_t size;
  return letters <= 2 && category_at(at + letters, &size) == UTF8PROC_CATEGORY_SC ? letters + size : 0;
}

static bool is_unit(const char *text) {
  if (find_word((const char *[]){"st", "nd", "rd", "th", NULL}, text) >= 0) return false;
  size_t size;
  const utf8proc_category_t first = category_at(text, &size);
  const bool is_letter = first >= UTF8PROC_CATEGORY_LU && first <= UTF8PROC_CATEGORY_LO;
  const bool is_symbol = first == UTF8PROC_CATEGORY_SC || first == UTF8PROC_CATEGORY_SO;
  return (is_letter || is_symbol || *text == '%' || starts_with(text, "\u2030")) && !strpbrk(text, digits);
}

static bool skip_thousands_separator(const char **at, decimal_mark mark) {
  const char *after = *at;
  const bool found = skip(&after, mark == DECIMAL_COMMA ? "." : ",") || skip(&after, "'") || skip(&after, "\u2019") ||
                     skip_space(&after);
  if (!found || strspn(after, digits) == 0) return false;
  *at = after;
  return true;
}

static size_t copy_digits(const char **at, char plain[LONGEST_NUMBER]) {
  const size_t count = strspn(*at, digits);
  append_text(plain, LONGEST_NUMBER, "%.*s", (int)count, *at);
  *at += count;
  return count;
}

/* The last group has three digits. Those before it may have two, as in India's 12,34,567. */
static bool read_grouped(const char **at, decimal_mark mark, double *value) {
  char plain[LONGEST_NUMBER] = "";
  const size_t first = copy_digits(at, plain);
  size_t last = 3;
  while (skip_thousands_separator(at, mark)) {
    last = copy_digits(at, plain);
    if (first < 1 || first > 3 || *plain == '0' || last < 2 || last > 3) return false;
  }
  if (skip(at, mark == DECIMAL_COMMA ? "," : ".")) {
    append_text(plain, sizeof plain, ".");
    if (copy_digits(at, plain) == 0) return false;
  }
  return last == 3 && parse_number(plain, value);
}

bool cell_quantity(const char *cell, decimal_mark mark, quantity *read) {
  *read->unit = '\0';
  if (cell_number(cell, mark, &read->value)) return true;
  if (strlen(cell) >= LONGEST_NUMBER) return false;
  const char *at = cell;
  bool is_negative = skip_minus(&at);
  if (!is_negative) skip(&at, "+");
  const char *currency = at;
  const int currency_size = (int)currency_length(at);
  at += currency_size;
  skip_space(&at);
  if (!is_negative) is_negative = skip_minus(&at);
  if (!read_grouped(&at, mark, &read->value)) return false;
  if (is_negative) read->value = -read->value;
  skip_space(&at);
  if (*at && !is_unit(at)) return false;
  return format_text(read->unit, UNIT_CAPACITY, "%.*s%s", currency_size, currency, at) < UNIT_CAPACITY;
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

int class_name_length(const char *cell, decimal_mark mark) {
  const char *point = strchr(cell, mark == DECIMAL_COMMA ? ',' : '.');
  double value;
  const bool has_only_zeros = point && point > cell && !point[1 + strspn(point + 1, "0")];
  return (int)(has_only_zeros && cell_number(cell, mark, &value) ? (size_t)(point - cell) : strlen(cell));
}
