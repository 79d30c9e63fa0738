/* From logits to labels, with each label's frame and confidence. */
#include "ops/ctc.h"

#include <math.h>

static bool score_frames(error_state *err, const float *logits, frame_scores *scores) {
  const int classes = scores->classes;
  scores->values = NEW(err, double, scores->frames *classes);
  for (int t = 0; scores->values && t < scores->frames; t++) {
    const float *row = logits + t * classes;
    double peak = -INFINITY;
    double total = 0;
    for (int k = 0; k < classes; k++) peak = fmax(peak, row[k]);
    for (int k = 0; k < classes; k++) total += exp(row[k] - peak);
    if (isnan(total)) return FAIL(err, "the logits of frame %d are not finite", t);
    const double log_total = log(total);
    for (int k = 0; k < classes; k++) scores->values[t * classes + k] = row[k] - peak - log_total;
  }
  return scores->values != NULL;
}

/* Notes that label `index` of the transcript is emitted at a frame. */
static void note_emission(const frame_scores *scores, cleat_transcript *transcript, int index, int frame) {
  const float probability = (float)exp(scores->values[frame * scores->classes + transcript->labels[index]]);
  if (probability < transcript->confidences[index]) return;
  transcript->confidences[index] = probability;
  transcript->frames[index] = frame;
}

static void decode_greedily(const frame_scores *scores, cleat_transcript *transcript) {
  for (int t = 0, previous = scores->blank; t < scores->frames; t++) {
    const double *frame = scores->values + t * scores->classes;
    int best = 0;
    for (int k = 1; k < scores->classes; k++)
      if (frame[k] > frame[best]) best = k;
    transcript->log_prob += frame[best];
    if (best != scores->blank && best != previous) transcript->labels[transcript->length++] = best;
    if (best != scores->blank) note_emission(scores, transcript, transcript->length - 1, t);
    previous = best;
  }
}

/* Finds the best path that spells the labels (Viterbi). Odd states are labels, and even ones the blanks around them. */
static bool align(error_state *err, const frame_scores *scores, cleat_transcript *transcript) {
  const int states = 2 * transcript->length + 1;
  const int32_t *labels = transcript->labels;
  double *best = NEW(err, double, states);
  uint8_t *moves = best ? NEW(err, uint8_t, (int64_t)scores->frames * states) : NULL;
  if (!moves) {
    free(best);
    return false;
  }
  for (int s = 1; s < states; s++) best[s] = -INFINITY;
  for (int t = 0; t < scores->frames; t++)
    for (int s = states - 1; s >= 0; s--) {
      int move = s > 0 && best[s - 1] > best[s];
      if (s % 2 && s > 1 && labels[s / 2] != labels[s / 2 - 1] && best[s - 2] > best[s - move]) move = 2;
      best[s] = best[s - move] + scores->values[t * scores->classes + (s % 2 ? labels[s / 2] : scores->blank)];
      moves[(int64_t)t * states + s] = (uint8_t)move;
    }
  int s = states > 1 && best[states - 2] > best[states - 1] ? states - 2 : states - 1;
  for (int t = scores->frames - 1; t >= 0; s -= moves[(int64_t)t-- * states + s])
    if (s % 2) note_emission(scores, transcript, s / 2, t);
  free(best);
  free(moves);
  return true;
}

bool transcribe(error_state *err, const float *logits, int frames, int classes, const cleat_ctc_options *options,
                cleat_transcript *transcript) {
  *transcript = (cleat_transcript){
      .labels = NEW(err, int32_t, frames), .frames = NEW(err, int32_t, frames), .confidences = NEW(err, float, frames)};
  frame_scores scores = {.frames = frames, .classes = classes, .blank = blank_class(options->blank, classes)};
  bool ok = !err->failed && score_frames(err, logits, &scores);
  if (ok && options->beam_width == 0) decode_greedily(&scores, transcript);
  if (ok && options->beam_width > 0)
    ok = beam_search(err, &scores, options->beam_width, transcript) && align(err, &scores, transcript);
  free(scores.values);
  return ok;
}

void transcript_clear(cleat_transcript *transcript) {
  free(transcript->labels);
  free(transcript->frames);
  free(transcript->confidences);
  *transcript = (cleat_transcript){0};
}

struct cleat_decoding {
  cleat_context *ctx;
  owned held;
  int count;
  cleat_transcript transcripts[];
};

static void destroy_held(void *decoding) { cleat_decoding_destroy(decoding); }

cleat_decoding *cleat_ctc_decode(const cleat_tensor *logits, const cleat_ctc_options *options) {
  if (!logits || !healthy(logits->ctx)) return NULL;
  error_state *err = &logits->ctx->error;
  cleat_ctc_options o;
  if (!check_frames(err, "ctc_decode", logits) || !options_adopt(err, &ctc_option_table, &o, options)) return NULL;
  const int *dims = logits->shape.dims;
  cleat_decoding *decoding = allocate(err, 1, sizeof *decoding + (size_t)dims[0] * sizeof(cleat_transcript));
  if (!decoding) return NULL;
  decoding->ctx = logits->ctx;
  decoding->count = dims[0];
  context_own(logits->ctx, &decoding->held, decoding, destroy_held);

  float *values = tensor_download(logits);
  const int32_t *lengths = logits->lengths ? tensor_integers(logits->lengths) : NULL;
  for (int b = 0; b < dims[0] && !err->failed; b++)
    if (!transcribe(err, values + b * dims[1] * dims[2], lengths ? lengths[b] : dims[1], dims[2], &o,
                    &decoding->transcripts[b]))
      error_prefix(err, "ctc_decode: sequence %d", b);
  free(values);
  if (!err->failed) return decoding;
  cleat_decoding_destroy(decoding);
  return NULL;
}

void cleat_decoding_destroy(cleat_decoding *decoding) {
  if (!decoding) return;
  context_disown(decoding->ctx, &decoding->held);
  for (int i = 0; i < decoding->count; i++) transcript_clear(&decoding->transcripts[i]);
  free(decoding);
}

const cleat_transcript *cleat_decoding_at(const cleat_decoding *decoding, int sequence) {
  if (!decoding) return NULL;
  if (sequence >= 0 && sequence < decoding->count) return &decoding->transcripts[sequence];
  error_set(&decoding->ctx->error, "there is no sequence %d in a decoding of %d", sequence, decoding->count);
  return NULL;
}
