#include "ops/ctc.h"
#include "support/op_harness.h"

SUITE(ctc);

enum { MOST_STATES = 601 };

static double loss_reference(const double *logits, int frames, int classes, const double *labels, int count,
                             int blank) {
  const int states = 2 * count + 1;
  double alpha[MOST_STATES + 2];
  for (int s = 0; s < states + 2; s++) alpha[s] = s == 2 ? 0 : -INFINITY;
  for (int t = 0; t < frames; t++) {
    const double *frame = logits + t * classes;
    const double total = log_sum_exp(frame, classes);
    for (int s = states - 1; s >= 0; s--) {
      const bool skips = s % 2 && s > 1 && labels[s / 2] != labels[s / 2 - 1];
      alpha[s + 2] = log_sum_exp(alpha + s + !skips, 2 + skips) + frame[s % 2 ? (int)labels[s / 2] : blank] - total;
    }
  }
  return -log_sum_exp(alpha + states, 2);
}

static cleat_tensor *apply_ctc(cleat_tape *tape, cleat_tensor **in, const void *options) {
  return cleat_ctc(tape, in[0], in[1], options);
}

static void ctc_reference(const host_array *in, host_array out, const void *options) {
  const int frames = in[0].shape.dims[1];
  const int classes = in[0].shape.dims[2];
  const int longest = in[1].shape.dims[1];
  for (int b = 0; b < out.count; b++) {
    const double loss = loss_reference(in[0].values + b * frames * classes, in[0].lengths ? in[0].lengths[b] : frames,
                                       classes, in[1].values + b * longest, in[1].lengths ? in[1].lengths[b] : longest,
                                       blank_class(((const cleat_ctc_options *)options)->blank, classes));
    out.values[b] = isinf(loss) ? 0 : loss;
  }
}

Test(ctc, lengths_repeats_and_either_blank) {
  cleat_ctc_options options;
  cleat_ctc_options_init(&options);
  options.zero_infinity = true;
  const int32_t frames[] = {41, 1, 0, 3, 30};
  const int32_t counts[] = {17, 0, 0, 4, 15};
  for (options.blank = CLEAT_BLANK_FIRST; options.blank <= CLEAT_BLANK_LAST; options.blank++) {
    const int first = options.blank == CLEAT_BLANK_FIRST;
    const operand pairs[][2] = {
        {FLOATS(1, 1, 2), {SHAPE(1, 1), LABELS, .first_label = first, .classes = 1}},
        {FLOATS(0, 3, 2), {SHAPE(0, 1), LABELS, .first_label = first, .classes = 1}},
        {RAGGED(1, frames, 5, 41, 4),
         {SHAPE(5, 17), LABELS, .first_label = first, .classes = 3, .lengths = counts, .length_axis = 1}},
        {{SHAPE(2, 9, 300), NORMAL, .spread = 5}, {SHAPE(2, 5), LABELS, .first_label = first, .classes = 299}},
    };
    for (int i = 0; i < COUNT_OF(pairs); i++)
      check_op((op_case){"ctc", apply_ctc, ctc_reference, &options, .operands = {pairs[i][0], pairs[i][1]}});
  }
}

Test(ctc, as_many_blanks_as_a_group_has_work_items_and_more) {
  cleat_ctc_options options;
  cleat_ctc_options_init(&options);
  const int counts[] = {255, 256, 300};
  for (int i = 0; i < COUNT_OF(counts); i++)
    check_op((op_case){"ctc",
                       apply_ctc,
                       ctc_reference,
                       &options,
                       {FLOATS(1, 420, 9), {SHAPE(1, counts[i]), LABELS, .first_label = 1, .classes = 8}},
                       .tolerance = 1e-4});
}

Test(ctc, the_edge_cases_have_their_exact_values) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *logits = cleat_watch(tape, floats(ctx, SHAPE(3, 3, 3), NULL));
  cleat_tensor *labels = integers(ctx, SHAPE(3, 2), (int32_t[]){1, 1, 1, 1, -7, -7});
  cleat_tensor *losses =
      cleat_ctc(tape, cleat_with_lengths(tape, logits, integers(ctx, SHAPE(3), (int32_t[]){2, 3, 2}), 1),
                cleat_with_lengths(tape, labels, integers(ctx, SHAPE(3), (int32_t[]){2, 2, 0}), 1), NULL);
  EXPECT_VALUES(losses, 1e-6, INFINITY, 3 * log(3), 2 * log(3));
  cleat_backward(tape, cleat_sum(tape, losses));
  const double on = -2.0 / 3;
  const double off = 1.0 / 3;
  EXPECT_VALUES(cleat_gradient(logits), 1e-6, 0, 0, 0, 0, 0, 0, 0, 0, 0, off, on, off, on, off, off, off, on, off, on,
                off, off, on, off, off, 0, 0, 0);
  cleat_ctc(tape, logits, labels, NULL);
  expect_error(ctx, "sequence 2: label 0 is -7, outside 0 to 2");
  cleat_ctc(tape, floats(ctx, SHAPE(1, 2, 3), NULL), integers(ctx, SHAPE(1, 1), NULL), NULL);
  expect_error(ctx, "sequence 0: label 0 is 0, which is the blank");
}

Test(ctc, a_nan_logit_shows_in_the_loss) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_ctc_options options;
  cleat_ctc_options_init(&options);
  options.zero_infinity = true;
  cleat_tensor *logits = floats(ctx, SHAPE(1, 2, 3), (float[]){0, 0, NAN, 0, 0, 0});
  EXPECT_VALUES(cleat_ctc(cleat_tape_create(ctx), logits, integers(ctx, SHAPE(1, 1), (int32_t[]){1}), &options), 0,
                NAN);
}

Test(ctc, the_beam_finds_what_the_best_path_misses) {
  cleat_context *ctx = test_context(CPU_PRESET);
  const float probabilities[] = {0.6F, 0.4F, 0, 0.7F, 0.3F, 0, 0.1F, 0, 0.9F, 0.2F, 0, 0.8F};
  float logits[COUNT_OF(probabilities)];
  for (int i = 0; i < COUNT_OF(logits); i++) logits[i] = logf(probabilities[i]);
  cleat_ctc_options options;
  cleat_ctc_options_init(&options);
  const cleat_transcript *greedy =
      cleat_decoding_at(cleat_ctc_decode(floats(ctx, SHAPE(1, 4, 3), logits), &options), 0);
  cr_assert(greedy->length == 1 && greedy->labels[0] == 2 && greedy->frames[0] == 2);
  cr_assert_float_eq(greedy->confidences[0], 0.9, 1e-6);
  cr_assert_float_eq(exp(greedy->log_prob), 0.6 * 0.7 * 0.9 * 0.8, 1e-6);

  options.beam_width = 4;
  const cleat_transcript *beam = cleat_decoding_at(cleat_ctc_decode(floats(ctx, SHAPE(1, 4, 3), logits), &options), 0);
  cr_assert(beam->length == 2 && beam->labels[0] == 1 && beam->labels[1] == 2 && beam->frames[0] == 0 &&
            beam->frames[1] == 2);
  cr_assert_float_eq(beam->confidences[0], 0.4, 1e-6);
  cr_assert_float_eq(exp(beam->log_prob), (1 - 0.6 * 0.7) * (1 - 0.1 * 0.2), 1e-6);
}
