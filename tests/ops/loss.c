#include "support/op_harness.h"

SUITE(loss);

static cleat_tensor *apply_cross_entropy(cleat_tape *tape, cleat_tensor **in, const void *options) {
  return cleat_cross_entropy(tape, in[0], in[1], options);
}

static void cross_entropy_reference(const host_array *in, host_array out, const void *settings) {
  const cleat_loss_options *options = settings;
  const int classes = last_dim(in[0].shape);
  const int frames = in[0].shape.dims[1];
  const bool labelled = in[1].shape.rank < in[0].shape.rank;
  double scored = 0;
  for (int row = 0, at = 0; at < in[0].count; row++, at += classes) {
    if (in[0].lengths && row % frames >= in[0].lengths[row / frames]) continue;
    if (labelled && in[1].values[row] == options->ignore_index) continue;
    const double log_total = log_sum_exp(in[0].values + at, classes);
    for (int k = 0; k < classes; k++) {
      const double given = labelled ? k == in[1].values[row] : in[1].values[at + k];
      const double target = (1 - options->label_smoothing) * given + options->label_smoothing / classes;
      const double weight = options->class_weights ? options->class_weights[k] : 1;
      out.values[0] += weight * target * (log_total - in[0].values[at + k]);
      scored += labelled ? weight * given : 1.0 / classes;
    }
  }
  if (options->reduction == CLEAT_MEAN && scored > 0) out.values[0] /= scored;
}

Test(loss, cross_entropy_smoothed_and_weighted) {
  const operand targets[] = {{SHAPE(9), LABELS, .classes = 5}, {SHAPE(9, 5), .contents = DISTRIBUTIONS}};
  cleat_loss_options options;
  cleat_loss_options_init(&options);
  options.ignore_index = 2;
  options.class_count = 5;
  const float weights[] = {0.5F, 0, 1, 3, 2};
  for (int variant = 0; variant < 6; variant++) {
    options.label_smoothing = variant % 3 == 0 ? 0 : 0.1;
    options.class_weights = variant % 3 == 1 ? NULL : weights;
    check_op((op_case){"cross_entropy", apply_cross_entropy, cross_entropy_reference, &options,
                       .operands = {FLOATS(9, 5), targets[variant / 3]}});
  }
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tensor *x = floats(ctx, SHAPE(1, 3), NULL);
  cleat_cross_entropy(cleat_tape_create(ctx), x, x, &options);
  expect_error(ctx, "5 class weights for 3 classes");
  options.ignore_index = -100;
  cleat_mse(cleat_tape_create(ctx), x, x, &options);
  expect_error(ctx, "mse does not use label_smoothing or class_weights");
}

Test(loss, cross_entropy) {
  const int32_t lengths[] = {4, 0, 1};
  const operand pairs[][2] = {
      {FLOATS(67, 10), {SHAPE(67), LABELS, .classes = 10}},
      {FLOATS(0, 3), {SHAPE(0), LABELS, .classes = 3}},
      {{SHAPE(3, 300), NORMAL, .spread = 50}, {SHAPE(3), LABELS, .classes = 300}},
      {FLOATS(5, 17), {SHAPE(5, 17), .contents = DISTRIBUTIONS}},
      {FLOATS(5, 17), {SHAPE(5, 17), .contents = FRACTIONS}},
      {RAGGED(1, lengths, 3, 4, 5), {SHAPE(3, 4), LABELS, .classes = 5, .lengths = lengths, .length_axis = 1}},
  };
  cleat_loss_options options;
  cleat_loss_options_init(&options);
  options.ignore_index = 2;
  for (options.reduction = CLEAT_MEAN; options.reduction <= CLEAT_SUM; options.reduction++)
    for (int i = 0; i < COUNT_OF(pairs); i++)
      check_op((op_case){"cross_entropy", apply_cross_entropy, cross_entropy_reference, &options,
                         .operands = {pairs[i][0], pairs[i][1]}});
}

Test(loss, cross_entropy_of_targets_that_do_not_sum_to_one_is_pytorchs) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *logits = cleat_watch(tape, floats(ctx, SHAPE(1, 3), (float[]){5, 5, 0}));
  EXPECT_VALUES(cleat_cross_entropy(tape, logits, floats(ctx, SHAPE(1, 3), (float[]){1, 1, 0}), NULL), 1e-5, 1.393021);
  cleat_tensor *nothing = cleat_cross_entropy(tape, logits, floats(ctx, SHAPE(1, 3), (float[]){0, 0, 0}), NULL);
  EXPECT_VALUES(nothing, 0, 0);
  cleat_backward(tape, nothing);
  EXPECT_VALUES(gradient_of(logits), 0, 0, 0, 0);
}

Test(loss, a_label_out_of_range_names_its_row) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *logits = floats(ctx, SHAPE(2, 3), NULL);
  cr_assert_null(cleat_cross_entropy(tape, logits, integers(ctx, SHAPE(2), (int32_t[]){0, 3}), NULL));
  expect_error(ctx, "row 1 has the label 3, outside 0 to 2");
  cr_assert_null(cleat_cross_entropy(tape, logits, integers(ctx, SHAPE(2), (int32_t[]){-1, 0}), NULL));
  expect_error(ctx, "row 0 has the label -1");
  cr_assert_eq(cleat_count(ctx, CLEAT_LAUNCHES), 0);
}

typedef struct {
  bool binary;
  int filled;
} pointwise_settings;

static cleat_tensor *apply_pointwise(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  return (((const pointwise_settings *)settings)->binary ? cleat_binary_cross_entropy : cleat_mse)(tape, in[0], in[1],
                                                                                                   NULL);
}

static void pointwise_reference(const host_array *in, host_array out, const void *settings) {
  const pointwise_settings *s = settings;
  for (int i = 0; i < s->filled; i++) {
    const double x = in[0].values[i];
    const double t = in[1].values[i];
    out.values[0] += (s->binary ? log_sum_exp((double[]){0, x}, 2) - x * t : (x - t) * (x - t)) / s->filled;
  }
}

Test(loss, binary_cross_entropy_and_mse) {
  const int32_t lengths[] = {4, 1};
  for (int binary = 0; binary < 2; binary++) {
    check_op((op_case){
        "pointwise", apply_pointwise, pointwise_reference, &(pointwise_settings){binary, 7 * 13},
        .operands = {{SHAPE(7, 13), NORMAL, .spread = binary ? 60 : 1}, {SHAPE(7, 13), .contents = FRACTIONS}}});
    check_op(
        (op_case){"pointwise", apply_pointwise, pointwise_reference, &(pointwise_settings){binary, 5 * 3},
                  .operands = {FLOATS(2, 4, 3), {SHAPE(2, 4, 3), FRACTIONS, .lengths = lengths, .length_axis = 1}}});
  }
}

/* A delta of 0 stands for l1. */
static cleat_tensor *apply_robust(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  const double delta = *(const double *)settings;
  return delta == 0 ? cleat_l1(tape, in[0], in[1], NULL) : cleat_huber(tape, in[0], in[1], delta, NULL);
}

static void robust_reference(const host_array *in, host_array out, const void *settings) {
  const double delta = *(const double *)settings;
  for (int i = 0; i < in[0].count; i++) {
    const double distance = fabs(in[0].values[i] - in[1].values[i]);
    const double huber = distance <= delta ? distance * distance / 2 : delta * (distance - delta / 2);
    out.values[0] += (delta == 0 ? distance : huber) / in[0].count;
  }
}

Test(loss, l1_and_huber) {
  const double deltas[] = {0, 0.7};
  for (int i = 0; i < COUNT_OF(deltas); i++)
    check_op(
        (op_case){"robust", apply_robust, robust_reference, &deltas[i], .operands = {FLOATS(7, 13), FLOATS(7, 13)}});

  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *x = cleat_watch(tape, floats(ctx, SHAPE(2), (float[]){1, 2}));
  cleat_tensor *targets = floats(ctx, SHAPE(2), (float[]){1, 5});
  cleat_backward(tape, cleat_l1(tape, x, targets, NULL));
  EXPECT_VALUES(gradient_of(x), 0, 0, -0.5);
  cr_assert_null(cleat_huber(tape, x, targets, 0, NULL));
  expect_error(ctx, "delta must be above 0");
}
