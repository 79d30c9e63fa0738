#include "model/evaluate.h"

#include "base/text.h"
#include "model/prepare.h"

#include <math.h>

typedef struct {
  decoder decoder;
  const cleat_dataset *dataset;
  score *so_far;
} scorer;

static bool score_example(void *user, const example_output *output) {
  const scorer *s = user;
  return s->decoder.goal->type->add_score(&s->decoder, s->dataset, output, s->so_far);
}

bool evaluate_selection(const model *m, const selection *data, const cleat_predict_options *options,
                        evaluation_sums *sums) {
  *sums = (evaluation_sums){0};
  scorer s = {model_decoder(m, options->beam_width), data->dataset, &sums->score};
  return infer(m, data, options->batch_size, (output_consumer){score_example, &sums->loss, &s});
}

double loss_of(const evaluation_sums *sums) { return sums->loss.total / sums->loss.weight; }

double metric_of(const model *m, const evaluation_sums *sums) {
  const double mean = sums->score.sum / fmax(sums->score.count, 1);
  return m->goal.type->metric_of ? m->goal.type->metric_of(mean, &m->input) : mean;
}

static char *describe_symbol(const model *m, int32_t symbol) {
  error_state *err = &m->ctx->error;
  return symbol == NO_SYMBOL ? new_text(err, "%s", "") : encoding_describe_symbol(err, &m->input, symbol);
}

static void list_confusions(const model *m, edit_list *edits, cleat_evaluation *result) {
  rank_edits(edits);
  cleat_confusion *confusions = NEW(&m->ctx->error, cleat_confusion, edits->count);
  if (!confusions) return;
  for (int i = 0; i < edits->count; i++) {
    const edit *found = &edits->items[i];
    confusions[i] = (cleat_confusion){describe_symbol(m, found->wanted), describe_symbol(m, found->got), found->count};
  }
  result->confusions = confusions;
  result->confusion_count = edits->count;
}

static void evaluate_dataset(const model *m, cleat_dataset *dataset, const cleat_predict_options *options,
                             cleat_evaluation *result) {
  selection all;
  evaluation_sums sums = {0};
  if (select_all(dataset, &all) && evaluate_selection(m, &all, options, &sums)) {
    result->examples = all.count;
    result->loss = loss_of(&sums);
    result->metric = metric_of(m, &sums);
    if (m->goal.type->transcribes) list_confusions(m, &sums.score.confusions, result);
  }
  free(sums.score.confusions.items);
  free(all.examples);
}

bool model_evaluate(const model *m, input_source source, const cleat_predict_options *options, const listener *notices,
                    cleat_evaluation *result) {
  *result = (cleat_evaluation){.metric_name = m->goal.type->metric};
  cleat_dataset *dataset = input_load(m->ctx, &m->input, source, notices);
  if (dataset && prepare_dataset(m, dataset, notices)) evaluate_dataset(m, dataset, options, result);
  cleat_dataset_destroy(dataset);
  return healthy(m->ctx);
}

void evaluation_clear(cleat_evaluation *result) {
  for (int i = 0; i < result->confusion_count; i++) {
    free((char *)result->confusions[i].wanted);
    free((char *)result->confusions[i].got);
  }
  free((cleat_confusion *)result->confusions);
  *result = (cleat_evaluation){0};
}
