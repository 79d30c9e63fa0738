#include "prediction.h"

#include "command.h"

#include "data/alphabet.h"
#include "ops/ctc.h"

#include <math.h>

static void open_object(const char *source, int index) {
  fputs("{\"source\": ", stdout);
  print_json_text(source);
  if (index >= 0) printf(", \"index\": %d", index);
}

void print_missing_prediction(const char *source, int index, const char *reason, bool as_json) {
  if (as_json) {
    open_object(source, index);
    fputs(", \"prediction\": null, \"error\": ", stdout);
    print_json_text(reason);
  }
  puts(as_json ? "}" : "");
}

/* One class or value of an output, and how sure the model is of it. */
static double answer(loss_kind kind, const example_output *output, size_t item, double *confidence) {
  const int classes = last_dim(output->shape);
  if (kind == CROSS_ENTROPY) return likeliest(output->values + item * (size_t)classes, classes, confidence);
  const double value = output->values[item];
  *confidence = 1 / (1 + exp(-fabs(value)));
  return kind == SQUARED_ERROR ? value : value > 0;
}

static void print_answers(loss_kind kind, const example_output *output, bool confidences, bool as_json) {
  const shape s = output->shape;
  const size_t count = (size_t)shape_product(s, 0, s.rank - (kind == CROSS_ENTROPY));
  const bool listed = as_json && (s.rank > 1 || count != 1);
  if (listed) putchar('[');
  for (size_t i = 0; i < count; i++) {
    double confidence;
    const double value = answer(kind, output, i, &confidence);
    printf("%s%.8g", i == 0 ? "" : as_json ? ", " : " ", confidences ? confidence : value);
  }
  if (listed) putchar(']');
}

/* Text in reading order if there is an alphabet, and otherwise the labels' numbers. */
static void print_labels(error_state *err, const alphabet *known, const int32_t *labels, int count, bool as_json) {
  if (known->characters.count == 0) {
    fputs(as_json ? "[" : "", stdout);
    for (int i = 0; i < count; i++) printf("%s%d", i == 0 ? "" : as_json ? ", " : " ", labels[i]);
    fputs(as_json ? "]" : "", stdout);
    return;
  }
  int32_t *characters = NEW(err, int32_t, count);
  for (int i = 0; characters && i < count; i++) characters[i] = alphabet_character(known, labels[i]);
  char *text = characters && swap_visual_order(err, characters, count) ? encode_utf8(err, characters, count) : NULL;
  if (text && as_json) print_json_text(text);
  if (text && !as_json) fputs(text, stdout);
  free(text);
  free(characters);
}

static void print_details(error_state *err, const alphabet *known, const cleat_transcript *transcript, int frames) {
  double confidence = transcript->length ? 0 : exp(transcript->log_prob);
  for (int i = 0; i < transcript->length; i++) confidence += (double)transcript->confidences[i] / transcript->length;
  printf(", \"confidence\": %.6g, \"log_prob\": %.6g, \"frames\": %d, \"symbols\": [", confidence, transcript->log_prob,
         frames);
  for (int i = 0; i < transcript->length; i++) {
    printf("%s{\"label\": %d", i ? ", " : "", transcript->labels[i]);
    if (known->characters.count) {
      fputs(", \"text\": ", stdout);
      print_labels(err, known, &transcript->labels[i], 1, true);
    }
    printf(", \"frame\": %d, \"confidence\": %.6g}", transcript->frames[i], transcript->confidences[i]);
  }
  putchar(']');
}

static void print_transcript(const model *m, const example_output *output, bool as_json) {
  error_state *err = &m->ctx->error;
  const int frames = output->shape.dims[0];
  alphabet known;
  cleat_transcript transcript = {0};
  if (alphabet_of(err, m->description, &known) &&
      transcribe(err, output->values, frames, output->shape.dims[1], &m->goal.ctc, &transcript)) {
    print_labels(err, &known, transcript.labels, transcript.length, as_json);
    if (as_json) print_details(err, &known, &transcript, frames);
  }
  transcript_clear(&transcript);
  free(known.characters.items);
}

bool print_prediction(const model *m, const char *source, int index, const example_output *output, bool as_json) {
  const loss_kind kind = m->goal.kind;
  if (as_json) {
    open_object(source, index);
    fputs(", \"prediction\": ", stdout);
  }
  if (kind == CTC)
    print_transcript(m, output, as_json);
  else
    print_answers(kind, output, false, as_json);
  if (as_json && (kind == CROSS_ENTROPY || kind == BINARY_CROSS_ENTROPY)) {
    fputs(", \"confidence\": ", stdout);
    print_answers(kind, output, true, as_json);
  }
  puts(as_json ? "}" : "");
  return cleat_ok(m->ctx);
}
