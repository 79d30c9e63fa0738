/* Each loss's value, metric and answer, on outputs that are given and can be worked out by hand. */
#include "model/evaluate.h"
#include "model/predict.h"
#include "support/models.h"

SUITE_WITH_FILES(losses);

typedef struct {
  const char *loss, *example;
  cleat_source outputs, targets;
  double loss_value;
  const char *metric_name;
  double metric;
  const char *answers;
} loss_case;

enum { ANSWERS_CAPACITY = 64 };

static bool append_answer(void *answers, prediction *made) {
  append_text(answers, ANSWERS_CAPACITY, "%s|", made->shown.text);
  prediction_destroy(made);
  return true;
}

static void check_loss(loss_case c) {
  cleat_context *ctx = test_context(CPU_PRESET);
  model *m = identity_model(ctx, c.example, c.loss);
  EXPECT_OK(ctx);
  for (int batch_size = 1; batch_size <= 2; batch_size++) {
    const cleat_predict_options options = {.batch_size = batch_size};
    const input_source source = {.inputs = &c.outputs, .targets = &c.targets, .with_targets = true};
    cleat_evaluation result;
    cr_assert(model_evaluate(m, source, &options, NULL, &result), "%s", cleat_error(ctx));
    cr_assert_float_eq(result.loss, c.loss_value, 1e-5, "%s: the loss is %g", c.loss, result.loss);
    cr_assert_str_eq(result.metric_name, c.metric_name);
    cr_assert_float_eq(result.metric, c.metric, 1e-6, "%s: the metric is %g", c.loss, result.metric);
    evaluation_clear(&result);
    char answers[ANSWERS_CAPACITY] = "";
    cr_assert(model_predict(m, &c.outputs, 1, &options, NULL, (prediction_consumer){append_answer, answers}));
    cr_assert_str_eq(answers, c.answers);
  }
  model_destroy(m);
}

static const float outputs[] = {1, 0, 0, 2, -1, 3};

static double softplus(double x) { return log1p(exp(x)); }

Test(losses, cross_entropy) {
  const float labels[] = {0, 0, 7};
  check_loss((loss_case){"loss: {type: cross_entropy, ignore_index: 7}", "[2]", FLOAT_SOURCE(outputs, 3, 2),
                         FLOAT_SOURCE(labels, 3), (softplus(-1) + softplus(2)) / 2, "accuracy", 0.5, "0|1|1|"});
  const float probabilities[] = {1, 0, 1, 0, 0, 1};
  check_loss((loss_case){"loss: cross_entropy", "[2]", FLOAT_SOURCE(outputs, 3, 2), FLOAT_SOURCE(probabilities, 3, 2),
                         (softplus(-1) + softplus(2) + softplus(-4)) / 3, "accuracy", 2 / 3.0, "0|1|1|"});
}

Test(losses, binary_cross_entropy) {
  const float targets[] = {1, 0, 1, 1, 0, 0};
  const double total = 2 * softplus(-1) + 2 * log(2) + softplus(-2) + softplus(3);
  check_loss((loss_case){"loss: binary_cross_entropy", "[2]", FLOAT_SOURCE(outputs, 3, 2), FLOAT_SOURCE(targets, 3, 2),
                         total / 6, "accuracy", 4 / 6.0, "1 0|0 1|0 1|"});
}

/* The errors are 0, 0.5, 0, -2, 0 and 3. */
static loss_case regression(const char *loss, double value, const char *metric_name, double metric) {
  static const int dims[] = {3, 2};
  static const float targets[] = {1, -0.5F, 0, 4, -1, 0};
  const cleat_source given = {NULL, CLEAT_FLOATS, outputs, 2, dims};
  const cleat_source wanted = {NULL, CLEAT_FLOATS, targets, 2, dims};
  return (loss_case){loss, "[2]", given, wanted, value, metric_name, metric, "1 0|0 2|-1 3|"};
}

Test(losses, mse) {
  check_loss(regression("loss: mse", 13.25 / 6, "rmse", sqrt(13.25 / 6)));
  check_loss(regression("loss: {type: mse, reduction: sum}", 13.25 / 3, "rmse", sqrt(13.25 / 6)));
}

Test(losses, l1) { check_loss(regression("loss: l1", 5.5 / 6, "mae", 5.5 / 6)); }

Test(losses, huber) {
  check_loss(regression("loss: huber", (0.125 + 1.5 + 2.5) / 6, "mae", 5.5 / 6));
  check_loss(regression("loss: {type: huber, delta: 2, reduction: sum}", (0.125 + 2 + 4) / 3, "mae", 5.5 / 6));
}

/* With one frame, a sequence's only path is its label or the blank. */
Test(losses, ctc) {
  const float first[] = {1, -1, 1};
  check_loss((loss_case){"loss: ctc", "[1, 2]", FLOAT_SOURCE(outputs, 3, 1, 2), FLOAT_SOURCE(first, 3, 1),
                         (softplus(1) + softplus(2) + softplus(-4)) / 3, "cer", 1, "|1|1|"});
  const float last[] = {0, -1, 0};
  check_loss((loss_case){"loss: {type: ctc, blank: last}", "[1, 2]", FLOAT_SOURCE(outputs, 3, 1, 2),
                         FLOAT_SOURCE(last, 3, 1), (softplus(-1) + softplus(-2) + softplus(4)) / 3, "cer", 0.5,
                         "0|||"});
}
