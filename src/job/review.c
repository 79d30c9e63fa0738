/* Jobs that run, but cannot learn what they are meant to. */
#include "job/job.h"

#include "base/hash.h"
#include "base/text.h"

#include <math.h>

typedef struct {
  const char *name;
  value_range outputs;
} bounded_activation;

static const bounded_activation bounded_activations[] = {
    {"relu", {0, INFINITY, 0}},     {"sigmoid", {0, 1, 0}},         {"softmax", {0, 1, 0}},
    {"tanh", {-1, 1, 0}},           {"relu6", {0, 6, 0}},           {"hardsigmoid", {0, 1, 0}},
    {"gelu", {-0.17, INFINITY, 0}}, {"silu", {-0.28, INFINITY, 0}}, {"hardswish", {-0.375, INFINITY, 0}}};

/* The scalar that names what last changes the outputs' values: an activation, or else a layer's type. */
static const tree *find_ending(const graph *net) {
  const graph_node *node = graph_output_node(net);
  while (node->layer->type->keeps_values && node->inputs[0] > 0) node = &net->nodes.items[node->inputs[0] - 1];
  const tree *activation = tree_get(node->entry, "activation");
  return activation ? activation : tree_get(node->entry, "type");
}

static void review_ending(const job *j, const listener *notices) {
  const loss_type *loss = j->model->goal.type;
  const cleat_dataset *train = j->train.dataset;
  const tree *ending = find_ending(&j->model->net);
  for (int i = 0; i < COUNT_OF(bounded_activations); i++) {
    if (!same_text(ending->text, bounded_activations[i].name)) continue;
    int example;
    double target;
    if (loss->takes_logits)
      notify(notices, "%s: %s takes logits, which this last %s confines; remove it", ending->origin, loss->name,
             ending->text);
    else if (field_find_outlier(&train->targets, train->count, bounded_activations[i].outputs, &example, &target))
      notify(notices, "%s: this last %s can never give example %d's target, which for the model is %g; remove it",
             ending->origin, ending->text, example, target);
  }
}

static void review_variety(const job *j, const listener *notices) {
  const cleat_dataset *train = j->train.dataset;
  const example_layout first = field_layout(&train->targets, 0);
  if (train->count < 2 || first.filled == 0) return;
  const double only = field_get(&train->targets, first.start);
  int example;
  double other;
  if (!field_find_outlier(&train->targets, train->count, (value_range){only, only, only}, &example, &other))
    notify(notices, "%s: every target is the same, so there is nothing to learn", train->targets.source);
}

static uint64_t hash_of_example(const cleat_dataset *set, int example) {
  if (set->fingerprints) return set->fingerprints[example];
  const field *images = &set->inputs;
  const size_t start = images->starts[example];
  return hash_bytes(HASH_START, (const uint8_t *)images->values + start, images->starts[example + 1] - start);
}

static int by_hash(const void *a, const void *b) {
  const uint64_t first = *(const uint64_t *)a;
  const uint64_t second = *(const uint64_t *)b;
  return (first > second) - (first < second);
}

static bool holds_files(const cleat_dataset *set) {
  return set->fingerprints || (set->files.count > 0 && set->inputs.starts && set->inputs.contents == HOLDS_PIXELS);
}

/* Folders are searched to any depth, so one for validation is easily read twice. */
static void review_overlap(const job *j, const listener *notices) {
  const cleat_dataset *train = j->train.dataset;
  const cleat_dataset *valid = j->valid.dataset;
  if (j->valid.count == 0 || valid == train || !holds_files(train) || !holds_files(valid)) return;
  uint64_t *trained = NEW(&j->ctx->error, uint64_t, train->count);
  if (!trained) return;
  for (int i = 0; i < train->count; i++) trained[i] = hash_of_example(train, i);
  qsort(trained, (size_t)train->count, sizeof *trained, by_hash);
  int count = 0;
  const char *first = NULL;
  for (int i = 0; i < valid->count; i++) {
    const uint64_t hash = hash_of_example(valid, i);
    if (bsearch(&hash, trained, (size_t)train->count, sizeof *trained, by_hash) && count++ == 0)
      first = valid->files.items[i];
  }
  if (count) notify(notices, "%s is the first of %d validation examples that are also trained on", first, count);
  free(trained);
}

void job_review(const job *j, const listener *notices) {
  review_ending(j, notices);
  review_variety(j, notices);
  review_overlap(j, notices);
}

void job_review_axes(const job *j, const listener *notices) {
  static const char remedy[] = "for their channels, put `{type: permute, axes: [1, 2, 0]}`";
  const graph *net = &j->model->net;
  for (const graph_node *node = net->nodes.items; node < net->nodes.items + net->nodes.count; node++)
    if (node->layer->type == &layernorm_layer && net->values.items[node->inputs[0]].is_image)
      notify(notices, "%s: layernorm runs along the width of these images; %s before it, or use groupnorm",
             node->entry->origin, remedy);
  const loss_type *loss = j->model->goal.type;
  if (loss->targets == TARGET_CLASSES && net->values.items[net->output].is_image)
    notify(notices, "%s: %s takes the width of these images for the classes; %s after it",
           graph_output_node(net)->entry->origin, loss->name, remedy);
}
