#include "losses/targets.h"

#include "ops/lengths.h"

#include <math.h>

int largest_label(const cleat_dataset *dataset, double ignored) {
  double largest = 0;
  for (int example = 0; example < dataset->count; example++) {
    const example_layout layout = field_layout(&dataset->targets, example);
    for (int i = 0; i < layout.filled; i++) {
      const double value = field_get(&dataset->targets, layout.start + (size_t)i);
      if (value != ignored && value <= LARGEST_LABEL) largest = fmax(largest, value);
    }
  }
  return (int)largest;
}

/* Targets for every frame are padded just as the outputs are. */
static bool follow_output_lengths(const target_needs *needs, cleat_dataset *dataset) {
  error_state *err = &dataset->ctx->error;
  field *targets = &dataset->targets;
  const bool were_given = targets->lengths != NULL;
  if (were_given && needs->output.rank != 2)
    return FAIL(err, "%s: it has lengths, but the model's output is no sequence", targets->source);
  const int32_t *input_lengths = dataset->inputs.lengths;
  if (!input_lengths || graph_map_length(needs->net, input_lengths[0]) == NO_LENGTH) return true;
  if (!were_given) targets->lengths = NEW(err, int32_t, dataset->count);
  for (int i = 0; targets->lengths && i < dataset->count; i++) {
    const int frames = graph_map_length(needs->net, input_lengths[i]);
    if (were_given && targets->lengths[i] != frames)
      return FAIL(err, "%s: example %d has %d targets for %d frames", targets->source, i, targets->lengths[i], frames);
    targets->lengths[i] = frames;
  }
  return !err->failed;
}

bool align_targets(const target_needs *needs, cleat_dataset *dataset, shape wanted, double ignored) {
  error_state *err = &dataset->ctx->error;
  field *targets = &dataset->targets;
  const char *advice = "; for one answer an example, use global_avgpool, flatten, or an lstm's `output: last`";
  if (!same_elements(targets->example, wanted))
    return FAIL(err, "%s: each target is %s, but %s on the model's output, %s, needs %s%s", targets->source,
                SHAPE_TEXT(targets->example), needs->goal->type->name, SHAPE_TEXT(needs->output), SHAPE_TEXT(wanted),
                needs->output.rank > 1 ? advice : "");
  targets->example = wanted;
  if (!follow_output_lengths(needs, dataset)) return false;
  int example;
  double value;
  return field_find_outlier(targets, dataset->count, (value_range){ignored, ignored, ignored}, &example, &value) ||
         FAIL(err, "%s: every target is ignored or padding", targets->source);
}

bool check_target_range(const cleat_dataset *dataset, const char *what, value_range allowed) {
  int example;
  double value;
  return !field_find_outlier(&dataset->targets, dataset->count, allowed, &example, &value) ||
         FAIL(&dataset->ctx->error, "%s: example %d has the %s %g, outside %g to %g", dataset->targets.source, example,
              what, value, allowed.low, allowed.high);
}

batch_weight weigh_reduced(cleat_reduction reduction, const cleat_tensor *targets, double scored) {
  if (reduction == CLEAT_SUM) return (batch_weight){.factor = 1, .weight = targets->shape.dims[0], .is_sum = true};
  return (batch_weight){.factor = scored, .weight = scored};
}

scored_outputs find_scored_outputs(const cleat_dataset *dataset, const example_output *output) {
  const field *targets = &dataset->targets;
  const shape scored = targets->lengths ? with_dim(output->shape, 0, targets->lengths[output->example]) : output->shape;
  return (scored_outputs){(int)shape_count(scored), field_layout(targets, output->example).start};
}

int units_for_each_target(const objective *goal, const cleat_dataset *train, int output_rank) {
  (void)goal;
  const shape targets = train->targets.example;
  return (int)shape_product(targets, output_rank - 1, targets.rank);
}

bool prepare_each_target(const target_needs *needs, cleat_dataset *dataset) {
  return align_targets(needs, dataset, needs->output, NAN);
}

batch_weight weigh_each_target(const objective *goal, const cleat_tensor *targets) {
  const cleat_loss_options *options = goal->options;
  return weigh_reduced(options->reduction, targets, count_filled(targets));
}
