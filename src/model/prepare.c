#include "model/prepare.h"

#include "inputs/lines/alphabet.h"
#include "losses/ctc.h"

#include <math.h>

static shape without_ones(shape s) {
  shape squeezed = {0};
  for (int axis = 0; axis < s.rank; axis++)
    if (s.dims[axis] != 1) squeezed.dims[squeezed.rank++] = s.dims[axis];
  return squeezed;
}

/* Whether `given` is the same elements in the same order. */
static bool spells_same(shape given, shape wanted) {
  return same_shape(without_ones(given), without_ones(wanted)) ||
         (shape_count(given) == shape_count(wanted) && (given.rank == 1 || wanted.rank == 1));
}

/* Checks of the inputs look no further than this, so that a large mapped file is not read whole before training. */
static int examples_to_scan(const cleat_dataset *dataset, const field *f) {
  enum { MOST_ELEMENTS = 1 << 26 };
  return (int)fmin(dataset->count, ceil((double)MOST_ELEMENTS / (double)shape_count(f->example)));
}

static void warn_if_not_finite(const cleat_dataset *dataset, const field *f, const listener *notices) {
  int example;
  double value;
  if (f->contents == HOLDS_FLOATS &&
      field_find_outlier(f, examples_to_scan(dataset, f), (value_range){-FLT_MAX, FLT_MAX, 0}, &example, &value))
    notify(notices, "%s: example %d is the first that holds %g", f->source, example, value);
}

/* Only bytes are divided by 255, so the same numbers in another type would mean something else. */
static bool check_scale(const model *m, const cleat_dataset *dataset, const listener *notices) {
  const field *inputs = &dataset->inputs;
  int example;
  double value;
  if (!m->trained_on_bytes && inputs->contents == HOLDS_PIXELS)
    notify(notices, "%s: its bytes are divided by 255, which the model's training inputs were not", inputs->source);
  if (m->trained_on_bytes && inputs->contents == HOLDS_FLOATS &&
      field_find_outlier(inputs, examples_to_scan(dataset, inputs), (value_range){-INFINITY, 2, 0}, &example, &value) &&
      isfinite(value))
    return FAIL(
        &m->ctx->error,
        "%s: example %d holds %g, but the model was trained on bytes divided by 255; store it as uint8, or divide it",
        inputs->source, example, value);
  return true;
}

static bool check_alphabet(const model *m, const cleat_dataset *dataset, shape output) {
  error_state *err = &m->ctx->error;
  alphabet known;
  alphabet_of(err, m->description, &known);
  free(known.characters.items);
  if (dataset->names.count && !m->line_height)
    return FAIL(err, "%s: the model was not trained on text lines", dataset->inputs.source);
  if (m->line_height && (m->goal.kind != CTC || last_dim(output) != known.characters.count + 1))
    return FAIL_AT(err, model_entry(m, m->layers.count - 1),
                   "the model has %d outputs, but ctc needs %d for the alphabet and the blank; end it with a dense "
                   "layer without units",
                   last_dim(output), known.characters.count + 1);
  return !err->failed;
}

static bool conform_inputs(const model *m, cleat_dataset *dataset, shape *output) {
  error_state *err = &m->ctx->error;
  field *inputs = &dataset->inputs;
  const int free_axis = m->takes == TAKES_IMAGES ? m->input.rank - 1 : 0;
  if (!inputs->lengths && spells_same(inputs->example, m->input)) inputs->example = m->input;
  const bool only_length_differs =
      m->input.rank > 1 - (m->takes == TAKES_INDICES) &&
      same_shape(with_dim(inputs->example, free_axis, 0), with_dim(m->input, free_axis, 0));
  const bool same = same_shape(inputs->example, m->input);
  if (!(same || only_length_differs) ||
      !model_output_for(m, inputs->example, inputs->lengths ? inputs->length_axis : -1, output)) {
    if (same) return FAIL_WITHIN(err, "%s", tree_get(m->description, "model")->origin);
    error_set(err, "the shapes differ");
    return FAIL_WITHIN(err, "%s: its examples are %s, and the model was built for %s", inputs->source,
                       SHAPE_TEXT(inputs->example), SHAPE_TEXT(m->input));
  }
  int example;
  double value;
  if (m->index_limit &&
      field_find_outlier(inputs, dataset->count, (value_range){0, m->index_limit - 1, 0}, &example, &value))
    return FAIL(err, "%s: example %d has the index %g, and the embedding's rows are 0 to %d", inputs->source, example,
                value, m->index_limit - 1);
  return true;
}

/* Targets for every frame are padded just as the outputs are. */
static bool follow_output_lengths(const model *m, cleat_dataset *dataset, shape output) {
  error_state *err = &m->ctx->error;
  field *targets = &dataset->targets;
  const int32_t *lengths = dataset->inputs.lengths;
  const bool ragged = lengths && model_map_length(m, lengths[0]) != NO_LENGTH, given = targets->lengths != NULL;
  if (given && output.rank != 2)
    return FAIL(err, "%s: it has lengths, but the model's output is no sequence", targets->source);
  if (!ragged) return true;
  if (!given) targets->lengths = NEW(err, int32_t, dataset->count);
  for (int i = 0; targets->lengths && i < dataset->count; i++) {
    const int frames = model_map_length(m, lengths[i]);
    if (given && targets->lengths[i] != frames)
      return FAIL(err, "%s: example %d has %d targets for %d frames", targets->source, i, targets->lengths[i], frames);
    targets->lengths[i] = frames;
  }
  return !err->failed;
}

static bool check_range(const model *m, const cleat_dataset *dataset, const char *what, value_range allowed) {
  int example;
  double value;
  return !field_find_outlier(&dataset->targets, dataset->count, allowed, &example, &value) ||
         FAIL(&m->ctx->error, "%s: example %d has the %s %g, outside %g to %g", dataset->targets.source, example, what,
              value, allowed.low, allowed.high);
}

static bool conform_targets(const model *m, cleat_dataset *dataset, shape output) {
  field *targets = &dataset->targets;
  const bool labels = objective_takes_labels(&m->goal, targets->example, output.rank);
  shape wanted = output;
  wanted.rank -= labels;
  if (!spells_same(targets->example, wanted))
    return FAIL(&m->ctx->error, "%s: each target is %s, but %s on the model's output, %s, needs %s%s", targets->source,
                SHAPE_TEXT(targets->example), objective_name(&m->goal), SHAPE_TEXT(output), SHAPE_TEXT(wanted),
                output.rank > 1 ? "; for one answer an example, use flatten, or an lstm's `output: last`" : "");
  targets->example = wanted;
  if (!follow_output_lengths(m, dataset, output)) return false;
  const double ignored = labels ? (double)m->goal.options.ignore_index : NAN;
  int example;
  double value;
  if (!field_find_outlier(targets, dataset->count, (value_range){ignored, ignored, ignored}, &example, &value))
    return FAIL(&m->ctx->error, "%s: every target is ignored or padding", targets->source);
  if (labels)
    return dataset_make_labels(dataset) &&
           check_range(m, dataset, "label", (value_range){0, last_dim(output) - 1, ignored});
  return m->goal.kind == SQUARED_ERROR || check_range(m, dataset, "probability", (value_range){0, 1, 0});
}

bool conform_dataset(const model *m, cleat_dataset *dataset, const listener *notices) {
  shape output;
  if (!conform_inputs(m, dataset, &output) || !check_scale(m, dataset, notices) || !check_alphabet(m, dataset, output))
    return false;
  if (!field_is_present(&dataset->targets) && !field_is_present(&dataset->texts)) return true;
  if (!(m->goal.kind == CTC ? conform_transcripts(m, dataset, output, notices) : conform_targets(m, dataset, output)))
    return false;
  warn_if_not_finite(dataset, &dataset->inputs, notices);
  warn_if_not_finite(dataset, &dataset->targets, notices);
  return true;
}

target_summary summarize_targets(const objective *goal, const cleat_dataset *dataset) {
  const field *targets = &dataset->targets;
  double largest = 0;
  for (int example = 0; example < dataset->count; example++) {
    const example_layout layout = field_layout(targets, example);
    for (int i = 0; i < layout.filled; i++) {
      const double value = field_get(targets, layout.start + (size_t)i);
      if (value != goal->options.ignore_index && value <= LARGEST_LABEL) largest = fmax(largest, value);
    }
  }
  return (target_summary){targets->example, (int)largest};
}
