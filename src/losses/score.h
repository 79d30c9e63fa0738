/* A metric's terms so far, and what explains them. */
#pragma once

#include "losses/edits.h"

typedef struct {
  int64_t wanted, got, right;
} class_tally;

/* Start it zeroed. */
typedef struct {
  double sum, count;
  edit_list confusions; /* which are not yet merged */
  int merged;           /* how many of them were left by the last merge */
  LIST(class_tally) classes;
  bool is_multi_label; /* each output is a class of its own, so none is confused with another */
  edit_list alignment; /* of the last transcript */
  int64_t words, word_errors;
  struct {
    double targets, target_squares, error_squares;
  } quantities;
} score;

void score_clear(score *so_far);

/* One choice among `classes`. `got` is NO_SYMBOL for no answer. */
bool score_choice(error_state *err, score *so_far, int classes, int wanted, int got);

/* One yes or no, for one of `classes`. */
bool score_label(error_state *err, score *so_far, int classes, int label, bool wanted, bool got);

/* One transcript, whose symbols are characters if it `is_text`. */
bool score_transcript(error_state *err, score *so_far, const int32_t *wanted, int wanted_length, const int32_t *got,
                      int got_length, bool is_text);

/* A loss_type's `trivial_rival`, for choices and labels. */
const char *commonest_answer_if_as_good(const score *whole);
