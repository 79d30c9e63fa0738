/* Runners for the reference vectors of the LSTM and CTC. */
#include "base/text.h"
#include "ops/ctc.h"
#include "ops/recurrence.h"
#include "verify/vector.h"

#include <cleat/ops.h>

static cleat_tensor *ragged_input(vector_case *c, const char *name, const char *lengths_name) {
  cleat_tensor *x = case_input(c, "%s", name);
  cleat_tensor *lengths = case_optional(c, "%s", lengths_name);
  return lengths ? cleat_with_lengths(c->tape, x, lengths, 1) : x;
}

static void run_lstm(vector_case *c) {
  static const char *const suffixes[] = {"", "_reverse"};
  cleat_lstm_options o;
  if (!case_options(c, &lstm_option_table, &o, NULL)) return;
  cleat_lstm_weights weights[2];
  cleat_lstm_state states[2];
  for (int i = 0; i < count_directions(o.direction); i++) {
    const char *end = suffixes[i];
    weights[i] = (cleat_lstm_weights){case_input(c, "w_ih%s", end), case_input(c, "w_hh%s", end),
                                      case_input(c, "bias%s", end), case_optional(c, "w_peep%s", end)};
    states[i] = (cleat_lstm_state){case_optional(c, "h0%s", end), case_optional(c, "c0%s", end)};
  }
  case_output(c, cleat_lstm(c->tape, ragged_input(c, "x", "lengths"), weights, states, &o), "y");
  for (int i = 0; i < count_directions(o.direction); i++) {
    case_output(c, states[i].h, "hn%s", suffixes[i]);
    case_output(c, states[i].c, "cn%s", suffixes[i]);
  }
}

static void run_ctc(vector_case *c) {
  cleat_ctc_options o;
  if (!case_options(c, &ctc_option_table, &o, NULL)) return;
  case_output(
      c, cleat_ctc(c->tape, ragged_input(c, "logits", "input_lengths"), ragged_input(c, "labels", "label_lengths"), &o),
      "loss");
}

static void write_element(vector_case *c, const cleat_tensor *tensor, int at, int count, const void *values) {
  cleat_write(tape_keep(c->tape, tensor_view(tensor, at, SHAPE(count))), values, (size_t)count);
}

static void run_ctc_decode(vector_case *c) {
  cleat_ctc_options o;
  if (!case_options(c, &ctc_option_table, &o, NULL)) return;
  const cleat_tensor *logits = ragged_input(c, "logits", "input_lengths");
  cleat_decoding *decoding = cleat_ctc_decode(logits, &o);
  if (!decoding) return;
  const int batch = logits->shape.dims[0];
  const int frames = logits->shape.dims[1];
  cleat_tensor *labels = tape_keep(c->tape, tensor_new(c->ctx, CLEAT_INT32, SHAPE(batch, frames)));
  cleat_tensor *lengths = tape_keep(c->tape, tensor_new(c->ctx, CLEAT_INT32, SHAPE(batch)));
  cleat_tensor *log_probs = tape_tensor(c->tape, SHAPE(batch));
  tensor_fill(labels, -1);
  for (int b = 0; b < batch; b++) {
    const cleat_transcript *transcript = cleat_decoding_at(decoding, b);
    write_element(c, labels, b * frames, transcript->length, transcript->labels);
    write_element(c, lengths, b, 1, &transcript->length);
    write_element(c, log_probs, b, 1, &(float){(float)transcript->log_prob});
  }
  cleat_decoding_destroy(decoding);
  case_output(c, labels, "labels");
  case_output(c, lengths, "label_lengths");
  case_output(c, log_probs, "log_prob");
}

const vector_runner sequence_runners[] = {{"lstm", run_lstm}, {"ctc", run_ctc}, {"ctc_decode", run_ctc_decode}, {0}};
