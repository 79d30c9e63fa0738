#include "losses/ctc.h"

#include "base/text.h"
#include "inputs/lines/alphabet.h"
#include "ops/ctc.h"

static bool note_unknown(error_state *err, code_points *unknown, int32_t character) {
  for (int i = 0; i < unknown->count; i++)
    if (unknown->items[i] == character) return true;
  return APPEND(err, *unknown, character);
}

typedef struct {
  char text[ERROR_CAPACITY / 2];
} character_list;

/* As many as fit. */
static character_list list_characters(const code_points *characters) {
  character_list list = {""};
  for (int i = 0; i < characters->count && strlen(list.text) + 2 * sizeof(character_label) < sizeof list.text; i++)
    append_text(list.text, sizeof list.text, " %s", label_character(characters->items[i]).text);
  return list;
}

/* A character outside the alphabet has no class, so the loss leaves it out. The error rate does not. */
static bool spell_texts(const model *m, cleat_dataset *lines, const listener *notices) {
  error_state *err = &m->ctx->error;
  alphabet known;
  code_points unknown = {0};
  int unknown_uses = 0;
  if (alphabet_of(err, m->description, &known))
    field_begin_ragged(err, &lines->targets, lines->texts.source, HOLDS_INTEGERS, SHAPE(1), lines->count);
  for (int line = 0; line < lines->count && !err->failed; line++) {
    const int32_t *text = field_integers(&lines->texts, line);
    int32_t *labels = field_append(err, &lines->targets, line, lines->texts.lengths[line]), count = 0;
    for (int i = 0; labels && i < lines->texts.lengths[line]; i++) {
      const int label = alphabet_class(&known, text[i]);
      if (label >= 0)
        labels[count++] = label;
      else
        unknown_uses += note_unknown(err, &unknown, text[i]);
    }
    lines->targets.lengths[line] = count;
  }
  if (unknown.count)
    notify(notices, "%s: the alphabet lacks %d of its characters, and their %d uses count as errors:%s",
           lines->texts.source, unknown.count, unknown_uses, list_characters(&unknown).text);
  free(known.characters.items);
  free(unknown.items);
  return !err->failed;
}

/* Without lengths of their own, label sequences end where negative padding begins. */
static bool measure_labels(cleat_dataset *dataset) {
  field *targets = &dataset->targets;
  if (targets->example.rank == 0) targets->example = SHAPE(1);
  if (targets->example.rank != 1)
    return FAIL(&dataset->ctx->error, "%s: ctc needs a row of labels for each example, not %s", targets->source,
                SHAPE_TEXT(targets->example));
  if (!dataset_make_labels(dataset)) return false;
  if (targets->lengths) return true;
  int32_t *lengths = NEW(&dataset->ctx->error, int32_t, dataset->count);
  for (int example = 0; lengths && example < dataset->count; example++) {
    lengths[example] = targets->example.dims[0];
    while (lengths[example] > 0 && field_integers(targets, example)[lengths[example] - 1] < 0) lengths[example]--;
  }
  targets->lengths = lengths;
  return lengths != NULL;
}

static bool check_labels(const model *m, const cleat_dataset *dataset, int classes) {
  const int first = m->goal.ctc.blank == CLEAT_BLANK_FIRST, last = classes - 2 + first;
  int example;
  double label;
  return !field_find_outlier(&dataset->targets, dataset->count, (value_range){first, last, first}, &example, &label) ||
         FAIL(&m->ctx->error,
              "%s: example %d has the label %g, outside %d to %d; class %d is the blank, and padding must be -1 or "
              "beyond target_lengths",
              dataset->targets.source, example, label, first, last, blank_class(m->goal.ctc.blank, classes));
}

/* The narrowest that a line can become, by bisection, and still have the frames that it needs. */
static int least_width(const model *m, int width, int needed) {
  int too_narrow = 0;
  while (width - too_narrow > 1) {
    const int middle = (too_narrow + width) / 2;
    *(model_map_length(m, middle) >= needed ? &width : &too_narrow) = middle;
  }
  return width;
}

static bool skip_short(const model *m, cleat_dataset *dataset, int full_frames, const listener *notices) {
  error_state *err = &m->ctx->error;
  const int32_t *widths = dataset->inputs.lengths;
  dataset->skipped = NEW(err, bool, dataset->count);
  dataset->least_widths = NEW(err, int32_t, dataset->count);
  int kept = 0;
  for (int i = 0; i < dataset->count && !err->failed; i++) {
    const int mapped = widths ? model_map_length(m, widths[i]) : NO_LENGTH,
              frames = mapped == NO_LENGTH ? full_frames : mapped;
    const int labels = dataset->targets.lengths[i],
              needed = frames_needed(field_integers(&dataset->targets, i), labels);
    dataset->skipped[i] = frames < needed;
    kept += frames >= needed;
    if (widths && dataset->augment) dataset->least_widths[i] = least_width(m, widths[i], needed);
    if (frames < needed && dataset->names.count)
      notify(notices,
             "skipped %s: %d frames cannot hold its %d characters, which need %d; a model with less pooling or a "
             "greater height gives more",
             dataset->names.items[i], frames, labels, needed);
    else if (frames < needed)
      notify(notices, "skipped example %d of %s: %d frames cannot hold its %d labels, which need %d", i,
             dataset->targets.source, frames, labels, needed);
  }
  const int total = dataset->count + dataset->unreadable;
  if (kept == 0)
    return FAIL(err, "%s: all %d of its examples were skipped, so none is left", dataset->inputs.source, total);
  if (kept < total) notify(notices, "%s: skipped %d of %d examples", dataset->inputs.source, total - kept, total);
  return !err->failed;
}

bool conform_transcripts(const model *m, cleat_dataset *dataset, shape output, const listener *notices) {
  return (dataset->texts.lengths ? spell_texts(m, dataset, notices) : measure_labels(dataset)) &&
         check_labels(m, dataset, last_dim(output)) && skip_short(m, dataset, output.dims[0], notices);
}

bool report_untrained_characters(const model *m, const selection *train, const listener *notices) {
  error_state *err = &m->ctx->error;
  const field *targets = &train->dataset->targets;
  alphabet known;
  code_points untrained = {0};
  bool *trained = alphabet_of(err, m->description, &known) && known.characters.count
                      ? NEW(err, bool, known.characters.count + 1)
                      : NULL;
  for (const int *line = train->examples; trained && line < train->examples + train->count; line++)
    for (int i = 0; i < targets->lengths[*line]; i++) trained[field_integers(targets, *line)[i]] = true;
  for (int i = 0; trained && i < known.characters.count; i++)
    if (!trained[i + known.first_class]) note_unknown(err, &untrained, known.characters.items[i]);
  if (untrained.count)
    notify(notices, "%s: these characters occur only in lines that are not trained on, and so count as errors:%s",
           targets->source, list_characters(&untrained).text);
  free(trained);
  free(untrained.items);
  free(known.characters.items);
  return !err->failed;
}
