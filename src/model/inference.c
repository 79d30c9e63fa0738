#include "model/inference.h"

static bool hand_over(const cleat_batches *batches, const cleat_tensor *outputs, output_consumer consumer) {
  float *values = tensor_download(outputs);
  const int32_t *lengths = values && outputs->lengths ? tensor_integers(outputs->lengths) : NULL;
  bool ok = values != NULL;
  for (int b = 0; ok && b < outputs->shape.dims[0]; b++) {
    const shape s = without_batch(outputs->shape);
    const example_output output = {batches->examples[b], values + b * shape_count(s),
                                   lengths ? with_dim(s, 0, lengths[b]) : s};
    ok = consumer.output(consumer.user, &output);
  }
  free(values);
  return ok;
}

bool infer(const model *m, const selection *data, int batch_size, output_consumer consumer) {
  cleat_batches *batches = batches_create(data, batch_size, false);
  if (!batches) return false;
  batches->spares_memory = true;
  cleat_tape *tape = cleat_tape_create(m->ctx);
  cleat_tape_set_mode(tape, CLEAT_INFERENCE);
  bool ok = true;

  for (cleat_tensor *x, *targets; ok && cleat_batches_next(batches, &x, &targets); cleat_tape_reset(tape)) {
    cleat_tensor *outputs = graph_apply(tape, &m->net, x);
    const cleat_tensor *loss = consumer.loss ? m->goal.type->apply(tape, &m->goal, outputs, targets) : NULL;
    ok = hand_over(batches, outputs, consumer);
    if (!loss) continue;
    const batch_weight weight = m->goal.type->weigh(&m->goal, targets);
    consumer.loss->total += weight.factor * cleat_item(loss);
    consumer.loss->weight += weight.weight;
  }

  cleat_tape_destroy(tape);
  cleat_batches_destroy(batches);
  return ok && healthy(m->ctx);
}

static void set_estimating(const model *m, bool estimating) {
  for (int i = 0; i < m->net.nodes.count; i++) {
    cleat_layer *layer = m->net.nodes.items[i].layer;
    if (layer_learns_statistics(layer)) layer->type->statistics->set_estimating(layer, estimating);
  }
}

bool reestimate_statistics(const model *m, cleat_batches *batches) {
  cleat_tape *tape = cleat_tape_create(m->ctx);
  cleat_tape_set_mode(tape, CLEAT_INFERENCE);
  const bool augments = batches->augment;
  batches->augment = false;
  set_estimating(m, true);
  for (cleat_tensor *x; cleat_batches_next(batches, &x, NULL); cleat_tape_reset(tape))
    if (x) graph_apply(tape, &m->net, x);
  set_estimating(m, false);
  batches->augment = augments;
  cleat_tape_destroy(tape);
  return healthy(m->ctx);
}
