/* What the CTC loss, its decoders and their callers share. */
#pragma once

#include "autograd/tape.h"
#include "base/options.h"

#include <cleat/ctc.h>

extern const option_table ctc_option_table;

static inline int blank_class(cleat_blank blank, int classes) { return blank == CLEAT_BLANK_FIRST ? 0 : classes - 1; }

bool check_frames(error_state *err, const char *op, const cleat_tensor *logits);

/* One for each label, and one more between equal neighbours. */
int frames_needed(const int32_t *labels, int count);

/* One sequence's log-probabilities on the host, [frames, classes]. */
typedef struct {
  double *values;
  int frames, classes, blank;
} frame_scores;

/* Sets the transcript's labels, for which it has room, its length and its log_prob. */
bool beam_search(error_state *err, const frame_scores *scores, int beam_width, cleat_transcript *best);

/* Decodes one sequence's logits. Clear the transcript whether or not this succeeds. */
bool transcribe(error_state *err, const float *logits, int frames, int classes, const cleat_ctc_options *options,
                cleat_transcript *transcript);
void transcript_clear(cleat_transcript *transcript);
