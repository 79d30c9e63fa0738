#include "model/prepare.h"

#include "base/numeric.h"

#include <math.h>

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
  if (!m->input.from_bytes && inputs->contents == HOLDS_PIXELS)
    notify(notices, "%s: its bytes are divided by 255, which the model's training inputs were not", inputs->source);
  if (m->input.from_bytes && inputs->contents == HOLDS_FLOATS &&
      field_find_outlier(inputs, examples_to_scan(dataset, inputs), (value_range){-INFINITY, 2, 0}, &example, &value) &&
      isfinite(value))
    return FAIL(
        &m->ctx->error,
        "%s: example %d holds %g, but the model was trained on bytes divided by 255; store it as uint8, or divide it",
        inputs->source, example, value);
  return true;
}

/* The output's shape for one of a set's examples. */
static bool find_output(const model *m, const field *inputs, shape *output) {
  error_state *err = &m->ctx->error;
  cleat_tape *tape = cleat_tape_create(m->ctx);
  cleat_tensor *x = graph_empty_batch(tape, &m->net, inputs->example);
  if (x && inputs->lengths) {
    const cleat_tensor *lengths = tape_keep(tape, tensor_new(m->ctx, CLEAT_INT32, SHAPE(0)));
    x = cleat_with_lengths(tape, x, lengths, inputs->length_axis + 1);
  }
  const cleat_tensor *y = graph_apply(tape, &m->net, x);
  if (y && y->lengths && (y->length_axis != 1 || y->shape.rank != 3))
    error_set(err, "an output with lengths must be a sequence [T, F]; end the model with columns or flatten");
  if (y) *output = without_batch(y->shape);
  if (y && m->goal.type->check_output) m->goal.type->check_output(err, *output);
  cleat_tape_destroy(tape);
  return y && !err->failed;
}

static bool differs_only_in_length(const model *m, shape example) {
  const shape built_for = m->input.example;
  const bool has_length = built_for.rank > 1 || m->net.takes == TAKES_INDICES;
  const int axis = m->net.takes == TAKES_IMAGES ? built_for.rank - 1 : 0;
  return has_length && same_shape(with_dim(example, axis, 0), with_dim(built_for, axis, 0));
}

static void pad_short_examples(const model *m, field *inputs) {
  int *longest = &inputs->example.dims[inputs->length_axis];
  inputs->least_length = graph_least_length(&m->ctx->error, &m->net, inputs->length_axis);
  *longest = max_int(*longest, inputs->least_length);
}

static bool fit_inputs(const model *m, field *inputs, shape *output) {
  error_state *err = &m->ctx->error;
  if (m->input.type->pads_short) pad_short_examples(m, inputs);
  const shape built_for = m->input.example;
  if (!inputs->lengths && same_elements(inputs->example, built_for)) inputs->example = built_for;
  if (same_shape(inputs->example, built_for))
    return find_output(m, inputs, output) || FAIL_WITHIN(err, "%s", tree_get(m->description, "model")->origin);
  if (!differs_only_in_length(m, inputs->example))
    error_set(err, "the shapes differ");
  else if (find_output(m, inputs, output))
    return true;
  return FAIL_WITHIN(err, "%s: its examples are %s, and the model was built for %s", inputs->source,
                     SHAPE_TEXT(inputs->example), SHAPE_TEXT(built_for));
}

static bool check_indices(const model *m, const cleat_dataset *dataset) {
  const int rows = graph_index_limit(&m->net);
  int example;
  double value;
  if (rows == 0 ||
      !field_find_outlier(&dataset->inputs, dataset->count, (value_range){0, rows - 1, 0}, &example, &value))
    return true;
  return FAIL(&m->ctx->error, "%s: example %d has the index %g, and the embedding's rows are 0 to %d",
              dataset->inputs.source, example, value, rows - 1);
}

static bool check_output_suits_input(const model *m, shape output) {
  error_state *err = &m->ctx->error;
  const input_type *type = m->input.type;
  if (!type->check_output || type->check_output(err, &m->input, output)) return true;
  return FAIL_WITHIN(err, "%s", graph_output_node(&m->net)->entry->origin);
}

static bool prepare(const model *m, cleat_dataset *dataset, bool is_measured, const listener *notices) {
  target_needs needs = {.goal = &m->goal, .net = &m->net, .is_measured = is_measured, .notices = notices};
  if (!fit_inputs(m, &dataset->inputs, &needs.output) || !check_indices(m, dataset)) return false;
  if (!check_scale(m, dataset, notices) || !check_output_suits_input(m, needs.output)) return false;
  if (!field_is_present(&dataset->targets)) return true;
  if (!m->goal.type->prepare_targets(&needs, dataset)) return false;
  warn_if_not_finite(dataset, &dataset->inputs, notices);
  warn_if_not_finite(dataset, &dataset->targets, notices);
  return true;
}

bool prepare_dataset(const model *m, cleat_dataset *dataset, const listener *notices) {
  return prepare(m, dataset, false, notices);
}

bool prepare_to_measure(const model *m, cleat_dataset *dataset, const listener *notices) {
  return prepare(m, dataset, true, notices);
}
