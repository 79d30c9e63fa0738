#include "losses/score.h"

#include <math.h>
#include <string.h>

void score_clear(score *so_far) {
  free(so_far->confusions.items);
  free(so_far->classes.items);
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
