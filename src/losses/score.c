#include "losses/score.h"

#include <math.h>
#include <string.h>

void score_clear(score *so_far) {
  free(so_far->confusions.items);
  free(so_far->classes.items);
  free(so_far->alignment.items);
}

static bool begin_classes(error_state *err, score *so_far, int classes) {
  if (so_far->classes.count > 0) return true;
  if (!RESERVE(err, so_far->classes, classes)) return false;
  memset(so_far->classes.items, 0, (size_t)classes * sizeof(class_tally));
  so_far->classes.count = classes;
  return true;
}

/* Merging now and then keeps the list as short as the distinct pairs. */
static bool add_confusion(error_state *err, score *so_far, int wanted, int got) {
  enum { SLACK = 4096 };
  if (so_far->confusions.count > 2 * so_far->merged + SLACK) {
    rank_edits(&so_far->confusions);
    so_far->merged = so_far->confusions.count;
  }
  return APPEND(err, so_far->confusions, (edit){wanted, got, 1});
}

bool score_choice(error_state *err, score *so_far, int classes, int wanted, int got) {
  if (!begin_classes(err, so_far, classes)) return false;
  so_far->count++;
  so_far->classes.items[wanted].wanted++;
  if (got != NO_SYMBOL) so_far->classes.items[got].got++;
  if (got != wanted) return add_confusion(err, so_far, wanted, got);
  so_far->sum++;
  so_far->classes.items[wanted].right++;
  return true;
}

bool score_label(error_state *err, score *so_far, int classes, int label, bool wanted, bool got) {
  if (!begin_classes(err, so_far, classes)) return false;
  so_far->is_multi_label = true;
  so_far->count++;
  so_far->sum += wanted == got;
  class_tally *tally = &so_far->classes.items[label];
  tally->wanted += wanted;
  tally->got += got;
  tally->right += wanted && got;
  return true;
}

typedef struct {
  const int32_t *start;
  size_t size;
} word;

typedef struct {
  LIST(word) words;
  LIST(int32_t) numbers; /* the same for words that are the same */
} numbered_words;

static void add_words(error_state *err, const int32_t *text, int length, numbered_words *all) {
  for (int first = 0, end = 0; first < length; first = end + 1) {
    for (end = first; end < length && text[end] != ' ';) end++;
    const word found = {text + first, (size_t)(end - first) * sizeof *text};
    if (found.size == 0 || !APPEND(err, all->words, found)) continue;
    const word *same = all->words.items;
    while (same->size != found.size || memcmp(same->start, found.start, found.size) != 0) same++;
    (void)APPEND(err, all->numbers, (int32_t)(same - all->words.items));
  }
}

static void score_words(error_state *err, score *so_far, const int32_t *wanted, int wanted_length, const int32_t *got,
                        int got_length) {
  numbered_words all = {0};
  edit_list steps = {0};
  add_words(err, wanted, wanted_length, &all);
  const int count = all.numbers.count;
  add_words(err, got, got_length, &all);
  if (all.numbers.count > 0 && !err->failed)
    align_symbols(err, all.numbers.items, count, all.numbers.items + count, all.numbers.count - count, &steps);
  so_far->words += count;
  for (int i = 0; i < steps.count; i++) so_far->word_errors += steps.items[i].wanted != steps.items[i].got;
  free(steps.items);
  free(all.words.items);
  free(all.numbers.items);
}

bool score_transcript(error_state *err, score *so_far, const int32_t *wanted, int wanted_length, const int32_t *got,
                      int got_length, bool is_text) {
  if (!align_symbols(err, wanted, wanted_length, got, got_length, &so_far->alignment) ||
      !add_edits(err, &so_far->alignment, &so_far->confusions))
    return false;
  so_far->sum = so_far->confusions.count;
  so_far->count += wanted_length;
  if (is_text) score_words(err, so_far, wanted, wanted_length, got, got_length);
  return !err->failed;
}

const char *commonest_answer_if_as_good(const score *whole) {
  double best = 0;
  for (int i = 0; i < whole->classes.count; i++) {
    const double wanted = (double)whole->classes.items[i].wanted;
    if (whole->is_multi_label)
      best += fmax(wanted, whole->count / whole->classes.count - wanted);
    else
      best = fmax(best, wanted);
  }
  return whole->sum <= best && best < whole->count ? "the commonest class" : NULL;
}
