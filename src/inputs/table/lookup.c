#include "inputs/table/lookup.h"

#include "base/text.h"
#include "inputs/table/cell.h"

#include <utf8proc.h>

static char *fold_case(error_state *err, const char *text) {
  uint8_t *folded = NULL;
  const utf8proc_ssize_t size = utf8proc_map(
      (const uint8_t *)text, 0, &folded, UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
  if (size == UTF8PROC_ERROR_NOMEM) error_set(err, "out of host memory");
  return size >= 0 ? (char *)folded : new_text(err, "%s", text);
}

char *fold_name(error_state *err, const char *text) {
  char *folded = fold_case(err, text);
  if (!folded) return NULL;
  char *to = folded;
  for (const char *from = folded; *from; from++)
    if (!strchr(" _-.", *from)) *to++ = *from;
  *to = '\0';
  return folded;
}

static bool is_number(const char *text, double *value) {
  return cell_number(text, DECIMAL_POINT, value) || cell_number(text, DECIMAL_COMMA, value);
}

char *fold_value_as_released(error_state *err, const char *text) {
  double value;
  return is_number(text, &value) ? new_text(err, " %.17g", value + 0.0) : fold_name(err, text);
}

char *fold_value(error_state *err, const char *text) {
  enum { DIGITS_IN_A_DOUBLE = 15 };
  double value;
  if (is_number(text, &value)) {
    const char *significant = text + strspn(text, "+-0");
    const int digits = (int)strspn(significant, "0123456789");
    if (digits <= DIGITS_IN_A_DOUBLE) return fold_value_as_released(err, text);
    return new_text(err, " %s%.*s", value < 0 ? "-" : "", class_name_length(significant, DECIMAL_POINT), significant);
  }
  char *folded = fold_case(err, text);
  for (char *at = folded; at && *at; at++)
    if (*at == '_' || (*at == '-' && at > folded && at[1])) *at = ' ';
  return folded;
}

bool names_match(error_state *err, const char *a, const char *b) {
  if (same_text(a, b)) return true;
  char *first = fold_name(err, a);
  char *second = fold_name(err, b);
  const bool match = first && second && *first && same_text(first, second);
  free(first);
  free(second);
  return match;
}

bool lookup_add(error_state *err, lookup *index, const char *text) {
  if (!RESERVE(err, index->exact, 1) || !RESERVE(err, index->folded, 1)) return false;
  const char *folded = index->fold(err, text);
  if (!folded) return false;
  const int position = index->exact.count;
  index->exact.items[index->exact.count++] = (lookup_entry){text, position};
  index->folded.items[index->folded.count++] = (lookup_entry){folded, position};
  return true;
}

static int by_text(const void *a, const void *b) {
  const lookup_entry *first = a;
  const lookup_entry *second = b;
  const int order = strcmp(first->text, second->text);
  return order ? order : first->position - second->position;
}

void lookup_sort(lookup *index) {
  if (index->exact.count == 0) return;
  qsort(index->exact.items, (size_t)index->exact.count, sizeof(lookup_entry), by_text);
  qsort(index->folded.items, (size_t)index->folded.count, sizeof(lookup_entry), by_text);
}

void lookup_clear(lookup *index) {
  for (int i = 0; i < index->folded.count; i++) free((char *)index->folded.items[i].text);
  free(index->folded.items);
  free(index->exact.items);
  *index = (lookup){0};
}

bool lookup_of_list(error_state *err, const tree *list, fold_function *fold, lookup *index) {
  *index = (lookup){.fold = fold};
  for (int i = 0; i < list->children.count; i++)
    if (!lookup_add(err, index, list->children.items[i]->text)) return false;
  lookup_sort(index);
  return true;
}

static int position_if_equal(const lookup_entries *sorted, int at, const char *text) {
  return at < sorted->count && same_text(sorted->items[at].text, text) ? sorted->items[at].position : -1;
}

static lookup_match find_in(const lookup_entries *sorted, const char *text) {
  int first = 0;
  for (int end = sorted->count; first < end;) {
    const int middle = first + (end - first) / 2;
    if (strcmp(sorted->items[middle].text, text) < 0)
      first = middle + 1;
    else
      end = middle;
  }
  return (lookup_match){position_if_equal(sorted, first, text), position_if_equal(sorted, first + 1, text), false};
}

lookup_match lookup_find(error_state *err, const lookup *index, const char *text) {
  lookup_match match = find_in(&index->exact, text);
  match.is_exact = match.position >= 0;
  if (match.is_exact || index->exact.count == 0) return match;
  char *folded = index->fold(err, text);
  if (folded && *folded) match = find_in(&index->folded, folded);
  free(folded);
  return match;
}

lookup_match lookup_find_twins(const lookup *index) {
  const lookup_entry *all = index->folded.items;
  for (int i = 1; i < index->folded.count; i++)
    if (same_text(all[i - 1].text, all[i].text)) return (lookup_match){all[i - 1].position, all[i].position, false};
  return (lookup_match){-1, -1, false};
}
