#include "model/evaluate.h"

#include "base/numeric.h"
#include "model/answer.h"
#include "ops/ctc.h"

#include <math.h>

typedef struct {
  const model *model;
  const cleat_dataset *dataset;
  decoder decoder;
  double score, scored; /* the metric's sum, and the things summed */
  edit_list *edits;
} tally;

static int likeliest_target(const field *targets, size_t first, int classes) {
  size_t best = first;
  for (size_t i = first + 1; i < first + (size_t)classes; i++)
    if (field_get(targets, i) > field_get(targets, best)) best = i;
  return (int)(best - first);
}

static void score_classes(tally *t, const example_output *output, size_t targets_at) {
  const field *targets = &t->dataset->targets;
  const int classes = last_dim(output->shape), rows = (int)shape_count(output->shape) / classes;
  for (size_t row = 0; row < (size_t)rows; row++) {
    const bool labelled = targets->contents == HOLDS_INTEGERS;
    const int wanted = labelled ? (int)field_get(targets, targets_at + row)
                                : likeliest_target(targets, targets_at + row * (size_t)classes, classes);
    if (labelled && wanted == t->model->goal.options.ignore_index) continue;
    const float *logits = output->values + row * (size_t)classes;
    t->score += likeliest(logits, classes, NULL) == wanted && !isnan(logits[wanted]);
    t->scored++;
  }
}

static void score_elements(tally *t, const example_output *output, size_t targets_at) {
  for (size_t i = 0; i < (size_t)shape_count(output->shape); i++) {
    const double value = output->values[i], target = field_get(&t->dataset->targets, targets_at + i);
    t->score += t->model->goal.kind == SQUARED_ERROR ? (value - target) * (value - target)
                                                     : (target > 0.5 ? value > 0 : value <= 0);
    t->scored++;
  }
}

static bool score_transcript(tally *t, const example_output *output) {
  error_state *err = &t->model->ctx->error;
  const bool is_text = t->dataset->texts.lengths != NULL;
  const field *wanted = is_text ? &t->dataset->texts : &t->dataset->targets;
  cleat_transcript got = {0};
  /* An output that is not finite reads as nothing. */
  if (output_is_finite(output))
    transcribe(err, output->values, output->shape.dims[0], output->shape.dims[1], &t->model->goal.ctc, &got);
  for (int i = 0; is_text && i < got.length; i++)
    got.labels[i] = alphabet_character(&t->decoder.alphabet, got.labels[i]);
  find_edits(err, field_integers(wanted, output->example), wanted->lengths[output->example], got.labels, got.length,
             t->edits);
  transcript_clear(&got);
  t->score = t->edits->count;
  t->scored += wanted->lengths[output->example];
  return !err->failed;
}

static bool score_example(void *user, const example_output *output) {
  tally *t = user;
  if (t->model->goal.kind == CTC) return score_transcript(t, output);
  const example_layout targets = field_layout(&t->dataset->targets, output->example);
  example_output scored = *output;
  if (t->dataset->targets.lengths) scored.shape.dims[0] = t->dataset->targets.lengths[output->example];
  (t->model->goal.kind == CROSS_ENTROPY ? score_classes : score_elements)(t, &scored, targets.start);
  return true;
}

bool evaluate(const model *m, const selection *data, int batch_size, const cleat_team *team, evaluation *result) {
  *result = (evaluation){.examples = data->count};
  tally t = {.model = m, .dataset = data->dataset, .edits = &result->confusions};
  const range own = part_of(data->count, team_rank(team), team_size(team));
  loss_sum loss = {0};
  if (decoder_open(m, &t.decoder))
    infer(m, &(selection){data->dataset, data->examples + own.first, own.count}, batch_size,
          (output_consumer){score_example, &loss, &t});
  double sums[] = {loss.total, loss.weight, t.score, t.scored};
  team_add_up(m->ctx, team, sums, COUNT_OF(sums));
  rank_edits(&result->confusions);
  const double mean = sums[2] / fmax(sums[3], 1);
  result->loss = sums[0] / sums[1];
  result->metric = m->goal.kind == SQUARED_ERROR ? sqrt(mean) * t.decoder.table.target.deviation : mean;
  decoder_close(&t.decoder);
  return healthy(m->ctx);
}
