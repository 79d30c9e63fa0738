#include "train/evaluate.h"

#include <math.h>

typedef struct {
  const model *model;
  const cleat_dataset *dataset;
  double score, scored; /* the metric's sum, and the things summed */
  double batch_weight;  /* what the current batch's loss is a mean over */
  double loss, loss_weight;
} tally;

static void score_classes(tally *t, const example_output *output, size_t targets_at) {
  const field *targets = &t->dataset->targets;
  const int classes = last_dim(output->shape), rows = (int)shape_count(output->shape) / classes;
  for (size_t row = 0; row < (size_t)rows; row++) {
    const bool labelled = targets->contents == HOLDS_INTEGERS;
    const int wanted =
        labelled ? ((const int32_t *)targets->values)[targets_at + row]
                 : likeliest((const float *)targets->values + targets_at + row * (size_t)classes, classes, NULL);
    if (labelled && wanted == t->model->goal.options.ignore_index) continue;
    const float *logits = output->values + row * (size_t)classes;
    t->score += likeliest(logits, classes, NULL) == wanted && !isnan(logits[wanted]);
    t->scored++;
    t->batch_weight++;
  }
}

static void score_elements(tally *t, const example_output *output, size_t targets_at) {
  for (size_t i = 0; i < (size_t)shape_count(output->shape); i++) {
    const double value = output->values[i], target = field_get(&t->dataset->targets, targets_at + i);
    t->score += t->model->goal.kind == SQUARED_ERROR ? (value - target) * (value - target)
                                                     : (target > 0.5 ? value > 0 : value <= 0);
    t->scored++;
    t->batch_weight++;
  }
}

static bool score_example(void *user, const example_output *output) {
  tally *t = user;
  const example_layout targets = field_layout(&t->dataset->targets, output->example);
  example_output scored = *output;
  if (t->dataset->targets.lengths) scored.shape.dims[0] = t->dataset->targets.lengths[output->example];
  (t->model->goal.kind == CROSS_ENTROPY ? score_classes : score_elements)(t, &scored, targets.start);
  return true;
}

static void add_loss(void *user, double loss) {
  tally *t = user;
  const double weight = t->model->goal.options.reduction == CLEAT_MEAN ? t->batch_weight : 1;
  t->loss += weight * loss;
  t->loss_weight += weight;
  t->batch_weight = 0;
}

bool evaluate(const model *m, const selection *data, int batch_size, evaluation *result) {
  tally t = {.model = m, .dataset = data->dataset};
  if (!infer(m, data, batch_size, (output_consumer){score_example, add_loss, &t})) return false;
  const double mean = t.score / t.scored;
  *result = (evaluation){data->count, t.loss / t.loss_weight, m->goal.kind == SQUARED_ERROR ? sqrt(mean) : mean};
  return true;
}
