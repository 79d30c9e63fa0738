/* An LSTM learns through CTC to collapse runs of digits: 555_222_333_ becomes 523.
 * Exits with success only if it then decodes every one of a fresh set of sequences correctly. */
#include <cleat/cleat.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  DIGITS = 10,
  GAP = DIGITS, /* the input's underscore, and the class that CTC keeps for its blank */
  SYMBOLS,
  MOST_RUNS = 5,
  LONGEST_RUN = 4,
  FRAMES = MOST_RUNS * (LONGEST_RUN + 1),
  BATCH = 32,
  UNITS = 50,
  STEPS = 900,
  TEST_BATCHES = 10
};

typedef struct {
  int32_t inputs[BATCH][FRAMES], input_lengths[BATCH];
  int32_t labels[BATCH][MOST_RUNS], label_lengths[BATCH];
} batch;

/* The same sequences on every system, which rand() would not give. */
static int draw_below(int count) {
  static uint32_t state = 1;
  state = state * 1664525 + 1013904223;
  return (int)(state >> 16) % count;
}

static batch draw_batch(void) {
  batch drawn = {0};
  for (int b = 0; b < BATCH; b++) {
    drawn.label_lengths[b] = 1 + draw_below(MOST_RUNS);
    for (int run = 0; run < drawn.label_lengths[b]; run++) {
      drawn.labels[b][run] = draw_below(DIGITS);
      for (int left = 1 + draw_below(LONGEST_RUN); left >= 0; left--)
        drawn.inputs[b][drawn.input_lengths[b]++] = left ? drawn.labels[b][run] : GAP;
    }
  }
  return drawn;
}

/* Rows of integers with their lengths, which last until the tape is reset. */
static cleat_tensor *ragged(cleat_context *ctx, cleat_tape *tape, const void *rows, int width, const int32_t *lengths) {
  cleat_tensor *values = cleat_tensor_create(ctx, CLEAT_INT32, 2, (int[]){BATCH, width}, rows);
  cleat_tensor *counts = cleat_tensor_create(ctx, CLEAT_INT32, 1, (int[]){BATCH}, lengths);
  cleat_tensor *both = cleat_with_lengths(tape, values, counts, 1);
  cleat_tensor_destroy(values);
  cleat_tensor_destroy(counts);
  return both;
}

static cleat_tensor *read_runs(cleat_context *ctx, cleat_tape *tape, cleat_layer *const layers[3], const batch *data) {
  cleat_tensor *x = ragged(ctx, tape, data->inputs, FRAMES, data->input_lengths);
  for (int i = 0; i < 3; i++) x = cleat_apply(tape, layers[i], x);
  return x;
}

static void print_symbols(const int32_t *symbols, int count, const char *end) {
  for (int i = 0; i < count; i++) putchar(symbols[i] == GAP ? '_' : '0' + symbols[i]);
  fputs(end, stdout);
}

/* Also shows the first sequence. */
static int count_correct(const cleat_decoding *decoding, const batch *data) {
  int correct = 0;
  for (int b = 0; decoding && b < BATCH; b++) {
    const cleat_transcript *got = cleat_decoding_at(decoding, b);
    correct += got->length == data->label_lengths[b] &&
               memcmp(got->labels, data->labels[b], (size_t)got->length * sizeof(int32_t)) == 0;
    if (b > 0) continue;
    print_symbols(data->inputs[b], data->input_lengths[b], " -> ");
    print_symbols(got->labels, got->length, "\n");
  }
  return correct;
}

int main(void) {
  cleat_context *ctx = cleat_open(NULL);
  cleat_params *params = cleat_params_create(ctx);
  cleat_layer *layers[3];
  layers[0] = cleat_embedding_create(params, "one_hot", SYMBOLS, SYMBOLS);
  layers[1] = cleat_lstm_create(params, "lstm", SYMBOLS, UNITS, NULL);
  layers[2] = cleat_dense_create(params, "out", UNITS, SYMBOLS, NULL);

  cleat_init_options identity;
  cleat_init_options_init(&identity);
  identity.type = CLEAT_INIT_IDENTITY;
  cleat_initialize(cleat_param(params, "one_hot.weight"), &identity);
  cleat_freeze(cleat_param(params, "one_hot.weight"), true);

  cleat_optimizer_options rmsprop;
  cleat_optimizer_options_init(&rmsprop, "rmsprop_classic");
  rmsprop.lr_step = STEPS / 6;
  rmsprop.lr_gamma = 1 / 1.5;
  cleat_optimizer *optimizer = cleat_optimizer_create(params, &rmsprop);

  cleat_ctc_options ctc;
  cleat_ctc_options_init(&ctc);
  ctc.blank = CLEAT_BLANK_LAST;

  cleat_tape *tape = cleat_tape_create(ctx);
  for (int step = 1; step <= STEPS && cleat_ok(ctx); step++) {
    const batch data = draw_batch();
    cleat_tensor *labels = ragged(ctx, tape, data.labels, MOST_RUNS, data.label_lengths);
    cleat_tensor *loss = cleat_mean(tape, cleat_ctc(tape, read_runs(ctx, tape, layers, &data), labels, &ctc));
    cleat_backward(tape, loss);
    cleat_optimizer_step(optimizer);
    if (step % rmsprop.lr_step == 0) printf("step %d: loss %.5f\n", step, cleat_item(loss));
    cleat_tape_reset(tape);
  }

  cleat_tape_set_mode(tape, CLEAT_INFERENCE);
  int correct = 0;
  for (int i = 0; i < TEST_BATCHES; i++) {
    const batch data = draw_batch();
    cleat_decoding *decoding = cleat_ctc_decode(read_runs(ctx, tape, layers, &data), &ctc);
    correct += count_correct(decoding, &data);
    cleat_decoding_destroy(decoding);
    cleat_tape_reset(tape);
  }

  if (cleat_ok(ctx))
    printf("%d of %d sequences decoded correctly\n", correct, TEST_BATCHES * BATCH);
  else
    fprintf(stderr, "%s\n", cleat_error(ctx));
  cleat_close(ctx);
  return correct == TEST_BATCHES * BATCH ? EXIT_SUCCESS : EXIT_FAILURE;
}
