/* The outputs are a sequence of frames, and the target a shorter sequence of labels. */
#include "ops/ctc.h"
#include "base/numeric.h"
#include "base/text.h"
#include "losses/targets.h"

#include <cleat/ops.h>
#include <math.h>

static cleat_blank blank_of(const objective *goal) {
  const cleat_ctc_options *options = goal->options;
  return options->blank;
}

static bool blank_first(const objective *goal) { return blank_of(goal) == CLEAT_BLANK_FIRST; }

static int units_for(const objective *goal, const cleat_dataset *train, int output_rank) {
  (void)output_rank;
  const int up_to_largest = largest_label(train, NAN) + 1;
  return max_int(blank_first(goal) ? up_to_largest : up_to_largest + 1, 2);
}

static bool check_output(error_state *err, shape output) {
  return output.rank == 2 ||
         FAIL(err, "ctc needs the output to be a sequence [T, classes], not %s", SHAPE_TEXT(output));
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

static bool check_labels(const target_needs *needs, const cleat_dataset *dataset) {
  const int classes = last_dim(needs->output);
  const int first = blank_first(needs->goal) ? 1 : 0;
  const int last = first + classes - 2;
  int example;
  double label;
  return !field_find_outlier(&dataset->targets, dataset->count, (value_range){first, last, first}, &example, &label) ||
         FAIL(&dataset->ctx->error,
              "%s: example %d has the label %g, outside %d to %d; class %d is the blank, and padding must be -1 or "
              "beyond target_lengths",
              dataset->targets.source, example, label, first, last, blank_class(blank_of(needs->goal), classes));
}

/* The shortest that an example can become, by bisection, and still have the frames that it needs. */
static int least_length(const graph *net, int length, int needed) {
  int too_short = 0;
  while (length - too_short > 1) {
    const int middle = (too_short + length) / 2;
    if (graph_map_length(net, middle) >= needed)
      length = middle;
    else
      too_short = middle;
  }
  return length;
}

static int count_frames(const target_needs *needs, const cleat_dataset *dataset, int example) {
  const int32_t *lengths = dataset->inputs.lengths;
  const int frames = lengths ? graph_map_length(needs->net, lengths[example]) : NO_LENGTH;
  return frames == NO_LENGTH ? needs->output.dims[0] : frames;
}

static void report_short(const target_needs *needs, const cleat_dataset *dataset, int example, int needed) {
  const example_origin origin = dataset_origin(dataset, example);
  char name[ERROR_CAPACITY];
  if (origin.index < 0)
    format_text(name, sizeof name, "%s", origin.source);
  else
    format_text(name, sizeof name, "example %d of %s", origin.index, dataset->targets.source);
  notify(needs->notices, "%s %s: %d frames cannot hold its %d %s, which need %d%s",
         needs->is_measured ? "the loss leaves out" : "skipped", name, count_frames(needs, dataset, example),
         dataset->targets.lengths[example], dataset->wording->labels, needed, dataset->wording->remedy);
}

static bool skip_short(const target_needs *needs, cleat_dataset *dataset) {
  error_state *err = &dataset->ctx->error;
  dataset->skipped = NEW(err, bool, dataset->count);
  dataset->least_lengths = NEW(err, int32_t, dataset->count);
  if (err->failed) return false;
  int kept = 0;
  for (int i = 0; i < dataset->count; i++) {
    const int needed = frames_needed(field_integers(&dataset->targets, i), dataset->targets.lengths[i]);
    dataset->skipped[i] = count_frames(needs, dataset, i) < needed;
    if (dataset->skipped[i])
      report_short(needs, dataset, i, needed);
    else
      kept++;
    if (dataset->augmentation) dataset->least_lengths[i] = least_length(needs->net, dataset->inputs.lengths[i], needed);
  }
  const char *source = dataset->inputs.source;
  const int total = dataset->count + dataset->unreadable;
  if (needs->is_measured) return true;
  if (kept == 0) return FAIL(err, "%s: all %d of its examples were skipped, so none is left", source, total);
  if (kept < total) notify(needs->notices, "%s: skipped %d of %d examples", source, total - kept, total);
  return true;
}

static bool prepare_targets(const target_needs *needs, cleat_dataset *dataset) {
  return measure_labels(dataset) && check_labels(needs, dataset) && skip_short(needs, dataset);
}

static cleat_tensor *apply(cleat_tape *tape, const objective *goal, cleat_tensor *outputs, cleat_tensor *targets) {
  return cleat_mean(tape, cleat_ctc(tape, outputs, targets, goal->options));
}

static batch_weight weigh(const objective *goal, const cleat_tensor *targets) {
  (void)goal;
  const int examples = targets->shape.dims[0];
  return (batch_weight){.factor = examples, .weight = examples};
}

static bool read_frames(const decoder *d, const example_output *output, cleat_transcript *transcript) {
  const cleat_ctc_options *own = d->goal->options;
  cleat_ctc_options options = *own;
  if (d->beam_width) options.beam_width = d->beam_width;
  return transcribe(d->err, output->values, output->shape.dims[0], output->shape.dims[1], &options, transcript);
}

/* The caller frees them. */
static int32_t *wanted_symbols(const decoder *d, const cleat_dataset *dataset, int example) {
  const field *written = dataset_written_targets(dataset);
  const int32_t *given = field_integers(written, example);
  int32_t *symbols = NEW(d->err, int32_t, written->lengths[example]);
  for (int i = 0; symbols && i < written->lengths[example]; i++)
    symbols[i] = written == &dataset->targets ? encoding_symbol_of(d->input, given[i]) : given[i];
  return symbols;
}

/* An output that is not finite reads as nothing. */
static bool add_score(const decoder *d, const cleat_dataset *dataset, const example_output *output, score *so_far) {
  const int wanted_length = dataset_written_targets(dataset)->lengths[output->example];
  int32_t *wanted = wanted_symbols(d, dataset, output->example);
  cleat_transcript got = {0};
  if (output_is_finite(output)) read_frames(d, output, &got);
  if (!d->err->failed) {
    for (int i = 0; i < got.length; i++) got.labels[i] = encoding_symbol_of(d->input, got.labels[i]);
    score_transcript(d->err, so_far, wanted, wanted_length, got.labels, got.length, d->input->names_classes);
  }
  transcript_clear(&got);
  free(wanted);
  return !d->err->failed;
}

static bool decode(const decoder *d, const example_output *output, answer *decoded) {
  const cleat_transcript *transcript = &decoded->transcript;
  if (!read_frames(d, output, &decoded->transcript)) return false;
  if (!answer_begin(d->err, transcript->length, true, decoded)) return false;
  for (int i = 0; i < transcript->length; i++)
    answer_set(decoded, i, transcript->labels[i], transcript->confidences[i]);
  if (transcript->length == 0) decoded->confidence = exp(transcript->log_prob);
  return true;
}

static const char *nothing_if_as_good(const score *whole) {
  return whole->count > 0 && whole->sum >= whole->count ? "nothing" : NULL;
}

const loss_type ctc_loss = {
    .name = "ctc",
    .metric = "cer",
    .takes_logits = true,
    .targets = TARGET_LABEL_SEQUENCES,
    .options = &ctc_option_table,
    .units_for = units_for,
    .prepare_targets = prepare_targets,
    .apply = apply,
    .weigh = weigh,
    .add_score = add_score,
    .decode = decode,
    .trivial_rival = nothing_if_as_good,
    .transcribes = true,
    .blank_first = blank_first,
    .check_output = check_output,
};
