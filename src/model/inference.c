#include "model/inference.h"

/* A consumer may end in a user's function, which can reset the tape. So all that is needed is copied first. */
static bool hand_over(const cleat_batches *batches, const cleat_tensor *outputs, output_consumer consumer) {
  float *values = tensor_download(outputs);
  if (!values) return false;
  const int count = outputs->shape.dims[0];
  const shape padded = without_batch(outputs->shape);
  const int32_t *lengths = outputs->lengths ? tensor_integers(outputs->lengths) : NULL;
  example_output *each = NEW(&batches->ctx->error, example_output, count);
  for (int b = 0; each && b < count; b++) {
    const shape filled = lengths ? with_dim(padded, 0, lengths[b]) : padded;
    each[b] = (example_output){batches->examples[b], values + b * shape_count(padded), filled};
  }
  bool goes_on = each != NULL;
  for (int b = 0; goes_on && b < count; b++) goes_on = consumer.output(consumer.user, &each[b]);
  free(each);
  free(values);
  return goes_on;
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
