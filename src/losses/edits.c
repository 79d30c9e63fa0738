#include "losses/edits.h"

#include "base/numeric.h"

bool align_symbols(error_state *err, const int32_t *wanted, int wanted_length, const int32_t *got, int got_length,
                   edit_list *steps) {
  const int64_t stride = (int64_t)got_length + 1;
  int *distances = NEW(err, int, (wanted_length + 1) * stride);
  if (!distances) return false;
  for (int i = 0; i <= wanted_length; i++)
    for (int j = 0; j <= got_length; j++) {
      int *here = distances + i * stride + j;
      *here = i == 0 || j == 0
                  ? i + j
                  : min_int(here[-stride - 1] + (wanted[i - 1] != got[j - 1]), min_int(here[-stride], here[-1]) + 1);
    }
  steps->count = 0;
  for (int i = wanted_length, j = got_length; i > 0 || j > 0;) {
    const int *here = distances + i * stride + j;
    const bool paired = i > 0 && j > 0 && *here == here[-stride - 1] + (wanted[i - 1] != got[j - 1]);
    const bool deleted = !paired && i > 0 && (j == 0 || *here == here[-stride] + 1);
    const edit step = {paired || deleted ? wanted[--i] : NO_SYMBOL, deleted ? NO_SYMBOL : got[--j], 1};
    if (!APPEND(err, *steps, step)) break;
  }
  for (int low = 0, high = steps->count - 1; low < high; low++, high--) {
    const edit kept = steps->items[low];
    steps->items[low] = steps->items[high];
    steps->items[high] = kept;
  }
  free(distances);
  return !err->failed;
}

bool add_edits(error_state *err, const edit_list *steps, edit_list *edits) {
  for (int i = 0; i < steps->count; i++)
    if (steps->items[i].wanted != steps->items[i].got && !APPEND(err, *edits, steps->items[i])) return false;
  return true;
}

static int by_symbols(const void *a, const void *b) {
  const edit *first = a;
  const edit *second = b;
  return first->wanted != second->wanted ? first->wanted - second->wanted : first->got - second->got;
}

static int commonest_first(const void *a, const void *b) {
  const edit *first = a;
  const edit *second = b;
  return first->count != second->count ? second->count - first->count : by_symbols(a, b);
}

void rank_edits(edit_list *edits) {
  if (edits->count == 0) return;
  qsort(edits->items, (size_t)edits->count, sizeof(edit), by_symbols);
  edit *last = edits->items;
  for (const edit *next = last + 1; next < edits->items + edits->count; next++)
    if (next->wanted == last->wanted && next->got == last->got)
      last->count += next->count;
    else
      *++last = *next;
  edits->count = (int)(last - edits->items) + 1;
  qsort(edits->items, (size_t)edits->count, sizeof(edit), commonest_first);
}
