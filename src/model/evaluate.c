#include "model/evaluate.h"

#include "base/text.h"
#include "model/prepare.h"

#include <math.h>

typedef struct {
  decoder decoder;
  const cleat_dataset *dataset;
  score *so_far;
  line_report *report; /* or NULL */
} scorer;

static bool score_example(void *user, const example_output *output) {
  const scorer *s = user;
  if (!s->decoder.goal->type->add_score(&s->decoder, s->dataset, output, s->so_far)) return false;
  return !s->report || report_add(s->decoder.err, s->report, output->example, &s->so_far->alignment);
}

bool evaluate_selection(const model *m, const selection *data, const cleat_predict_options *options,
                        evaluation_sums *sums) {
  *sums = (evaluation_sums){0};
  scorer s = {model_decoder(m, options->beam_width), data->dataset, &sums->score,
              options->report ? &sums->report : NULL};
  return infer(m, data, options->batch_size, (output_consumer){score_example, &sums->loss, &s});
}

double loss_of(const evaluation_sums *sums) { return sums->loss.total / sums->loss.weight; }

double metric_of(const model *m, const evaluation_sums *sums) {
  const double mean = sums->score.sum / fmax(sums->score.count, 1);
  return m->goal.type->metric_of ? m->goal.type->metric_of(mean, &m->input) : mean;
}

/* A model may have more outputs than its input has classes. */
static char *describe_class(const model *m, int label) {
  error_state *err = &m->ctx->error;
  if (label >= m->input.classes) return new_text(err, "%d", label);
  return encoding_describe(err, &m->input, &(double){label}, 1);
}

static char *describe_symbol(const model *m, int32_t symbol) {
  error_state *err = &m->ctx->error;
  if (symbol == NO_SYMBOL) return new_text(err, "%s", "");
  return m->goal.type->transcribes ? encoding_describe_symbol(err, &m->input, symbol) : describe_class(m, symbol);
}

static void report_unfound_class(const model *m, const score *whole, const char *source, const listener *notices) {
  enum { FEWEST_TO_TELL = 5 };
  for (int label = 0; label < whole->classes.count; label++) {
    const class_tally *tally = &whole->classes.items[label];
    if (tally->got > 0 || tally->wanted < FEWEST_TO_TELL) continue;
    char *name = describe_class(m, label);
    if (name)
      notify(notices,
             "%s: the model never answers \"%s\", which is right %.0f times; train longer, or on more of that class",
             source, name, (double)tally->wanted);
    free(name);
    return;
  }
}

void review_score(const model *m, const score *whole, const char *source, const listener *notices) {
  enum { FEWEST_TO_TELL = 10 };
  const loss_type *loss = m->goal.type;
  const char *rival = loss->trivial_rival && whole->count >= FEWEST_TO_TELL ? loss->trivial_rival(whole) : NULL;
  if (rival)
    notify(notices,
           "%s: the model does no better than always answering %s; check the data, train longer, or try another "
           "optimizer.lr",
           source, rival);
}

static double ratio(int64_t part, int64_t whole) { return whole ? (double)part / (double)whole : 0; }

static void list_classes(const model *m, const score *whole, cleat_evaluation *result) {
  cleat_class_figures *classes = NEW(&m->ctx->error, cleat_class_figures, whole->classes.count);
  result->classes = classes;
  for (int label = 0; classes && label < whole->classes.count; label++) {
    const class_tally *tally = &whole->classes.items[label];
    if (tally->wanted + tally->got > 0)
      classes[result->class_count++] = (cleat_class_figures){describe_class(m, label), ratio(tally->right, tally->got),
                                                             ratio(tally->right, tally->wanted), tally->wanted};
  }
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

/* An example that has no loss, as a line too dense for the model has none, still has errors. */
static bool score_skipped(const model *m, cleat_dataset *dataset, const cleat_predict_options *options,
                          evaluation_sums *sums) {
  if (!dataset->skipped) return true;
  selection rest = {dataset, NEW(&m->ctx->error, int, dataset->count), 0};
  for (int i = 0; rest.examples && i < dataset->count; i++)
    if (dataset->skipped[i]) rest.examples[rest.count++] = i;
  scorer s = {model_decoder(m, options->beam_width), dataset, &sums->score, options->report ? &sums->report : NULL};
  const bool is_scored =
      rest.examples && infer(m, &rest, options->batch_size, (output_consumer){score_example, NULL, &s});
  free(rest.examples);
  return is_scored;
}

static void evaluate_dataset(const model *m, cleat_dataset *dataset, const cleat_predict_options *options,
                             const listener *notices, cleat_evaluation *result) {
  selection all;
  evaluation_sums sums = {0};
  score *whole = &sums.score;
  if (select_all(dataset, &all) && evaluate_selection(m, &all, options, &sums) &&
      score_skipped(m, dataset, options, &sums)) {
    result->examples = dataset->count;
    result->skipped = dataset->unreadable;
    result->loss = loss_of(&sums);
    result->metric = metric_of(m, &sums);
    if (m->goal.type->transcribes && m->input.names_classes)
      result->word_error_rate = (double)whole->word_errors / fmax((double)whole->words, 1);
    if (options->report) report_write(&m->ctx->error, &sums.report, dataset, result, options->report);
    if (whole->classes.count) list_classes(m, whole, result);
    if (m->goal.type->transcribes || (whole->classes.count && !whole->is_multi_label))
      list_confusions(m, &whole->confusions, result);
    review_score(m, whole, dataset->inputs.source, notices);
    report_unfound_class(m, whole, dataset->inputs.source, notices);
  }
  score_clear(whole);
  report_clear(&sums.report);
  free(all.examples);
}

bool model_evaluate(const model *m, input_source source, const cleat_predict_options *options, const listener *notices,
                    cleat_evaluation *result) {
  *result = (cleat_evaluation){.metric_name = m->goal.type->metric, .word_error_rate = NAN};
  if (options->report && !report_check(&m->ctx->error, m, options->report)) return false;
  cleat_dataset *dataset = input_load(m->ctx, &m->input, source, notices);
  if (dataset && prepare_to_measure(m, dataset, notices)) evaluate_dataset(m, dataset, options, notices, result);
  cleat_dataset_destroy(dataset);
  return healthy(m->ctx);
}

void evaluation_clear(cleat_evaluation *result) {
  for (int i = 0; i < result->confusion_count; i++) {
    free((char *)result->confusions[i].wanted);
    free((char *)result->confusions[i].got);
  }
  for (int i = 0; i < result->class_count; i++) free((char *)result->classes[i].name);
  free((cleat_class_figures *)result->classes);
  free((cleat_confusion *)result->confusions);
  *result = (cleat_evaluation){0};
}
