#include "model/fine_tune.h"

#include "base/text.h"
#include "inputs/vocabulary.h"
#include "model/saved.h"
#include "store/weights.h"

bool starting_point_open(error_state *err, const char *path, input_layout layout, starting_point *start) {
  *start = (starting_point){0};
  if (!safetensors_read(err, path, &start->file)) return false;
  if (!holds_model(&start->file)) return true;
  start->description = stored_description(err, &start->file);
  if (!start->description) return false;
  objective goal;
  if (read_described_loss(err, start->description, &goal))
    encoding_read(err, start->description, objective_needs(&goal, layout), &start->input);
  objective_clear(&goal);
  return !err->failed;
}

void starting_point_close(starting_point *start) {
  encoding_clear(&start->input);
  tree_destroy(start->description);
  safetensors_close(&start->file);
}

/* Rearranges the file's tensors to suit the model. */
typedef struct {
  const model *model;
  starting_point *start;
  carry_plan plan;
  bool *in_head;      /* of each node */
  LIST(float *) made; /* which the file's tensors now point to */
} carrier;

static array *stored_as(const carrier *c, const parameter *p) { return safetensors_find(&c->start->file, p->name); }

/* The model's own initial values, to be overwritten where the file has some. */
static float *begin_values(carrier *c, const parameter *p, shape s) {
  float *values =
      same_shape(s, p->tensor->shape) ? tensor_download(p->tensor) : NEW(&c->model->ctx->error, float, shape_count(s));
  if (values && APPEND(&c->model->ctx->error, c->made, values)) return values;
  free(values);
  return NULL;
}

static int count_features_before(const carrier *c) { return (int)shape_count(c->start->input.example); }

/* Along the last axis. A new feature gets no weight, so it changes nothing until training gives it one. */
static void carry_features(carrier *c, const parameter *p) {
  array *stored = stored_as(c, p);
  const int before = count_features_before(c);
  const int now = last_dim(p->tensor->shape);
  if (!stored || stored->shape.rank == 0 || last_dim(stored->shape) != before) return;
  const shape s = with_dim(stored->shape, stored->shape.rank - 1, now);
  float *values = begin_values(c, p, s);
  if (!values) return;
  for (size_t i = 0; i < (size_t)shape_count(s); i++) {
    const int earlier = c->plan.features[i % (size_t)now];
    if (earlier >= 0)
      values[i] = (float)array_get(stored, i / (size_t)now * (size_t)before + (size_t)earlier);
    else if (p->role == CLEAT_ROLE_WEIGHT)
      values[i] = 0;
  }
  *stored = array_over_floats(s, values);
}

/* What features that are gone always added to each unit goes into its bias. */
static void fold_into_bias(carrier *c, const cleat_layer *dense) {
  const array *weight = stored_as(c, layer_param(dense, 0));
  array *bias = dense->param_count > 1 ? stored_as(c, layer_param(dense, 1)) : NULL;
  const int before = count_features_before(c);
  if (!weight || !bias || bias->shape.rank != 1 || !same_shape(weight->shape, SHAPE(bias->shape.dims[0], before)))
    return;
  float *values = begin_values(c, layer_param(dense, 1), bias->shape);
  if (!values) return;
  for (size_t unit = 0; unit < bias->count; unit++) {
    double sum = array_get(bias, unit);
    for (int i = 0; i < c->plan.always_one.count; i++)
      sum += array_get(weight, unit * (size_t)before + (size_t)c->plan.always_one.items[i]);
    values[unit] = (float)sum;
  }
  *bias = array_over_floats(bias->shape, values);
}

static bool features_have_moved(const carrier *c) {
  const int count = (int)shape_count(c->model->input.example);
  for (int i = 0; i < count; i++)
    if (c->plan.features[i] != i) return true;
  return count != count_features_before(c);
}

/* Features keep their places up to the first dense layer, unless a layer before it rearranges them or the way forks. */
static void carry_first_layers(carrier *c, const listener *notices) {
  const graph *net = &c->model->net;
  for (int i = 0; i < net->nodes.count; i++) {
    const cleat_layer *layer = net->nodes.items[i].layer;
    if (net->values.items[i].readers > 1) break;
    if (layer->type == &dense_layer) {
      if (c->plan.always_one.count) fold_into_bias(c, layer);
      carry_features(c, layer_param(layer, 0));
      return;
    }
    if (!same_shape(net->values.items[i + 1].example, net->values.items[0].example)) break;
    for (int k = 0; k < layer->param_count; k++) carry_features(c, layer_param(layer, k));
  }
  notify(notices,
         "%s: the inputs have moved, but this model's weights cannot follow them; give them in their old order",
         c->start->file.metadata->origin);
}

/* A new token starts as the unknown one, which it has been so far, unless the embedding starts from vectors. */
static void carry_tokens(carrier *c, const parameter *p, bool has_vectors) {
  array *stored = stored_as(c, p);
  const shape s = p->tensor->shape;
  if (!stored || !same_shape(with_dim(stored->shape, 0, 0), with_dim(s, 0, 0))) return;
  float *values = begin_values(c, p, s);
  if (!values) return;
  const size_t units = (size_t)s.dims[1];
  for (int token = 0; token < vocabulary_size(c->model->input.vocabulary); token++) {
    const bool is_new = c->plan.tokens[token] < 0;
    if (is_new && has_vectors) continue;
    const int earlier = is_new ? UNKNOWN_TOKEN : c->plan.tokens[token];
    if (earlier < stored->shape.dims[0])
      array_copy_floats(stored, (size_t)earlier * units, units, values + (size_t)token * units);
  }
  *stored = array_over_floats(s, values);
}

static void carry_embeddings(carrier *c, const listener *notices) {
  const graph *net = &c->model->net;
  for (int i = 0; i < net->nodes.count; i++) {
    const cleat_layer *layer = net->nodes.items[i].layer;
    const tree *vectors = tree_get(c->start->layers->children.items[i], "vectors");
    if (layer->type == &embedding_layer) carry_tokens(c, layer_param(layer, 0), vectors != NULL);
  }
  const int tokens = vocabulary_size(c->model->input.vocabulary);
  int added = 0;
  for (int token = 0; token < tokens; token++) added += c->plan.tokens[token] < 0;
  if (added) inform(notices, "%s: %d of the %d tokens are new to it", c->start->file.metadata->origin, added, tokens);
}

/* The earlier row for one of the model's, or -1. */
static int row_before(const carrier *c, const array *stored, int row) {
  const int earlier = row < c->model->input.classes ? c->plan.classes[row] : -1;
  return earlier < stored->shape.dims[0] ? earlier : -1;
}

/* Along the first axis. A new class gets the mean of the kept ones, less `handicap`, and so is never the answer yet. */
static void carry_classes(carrier *c, const parameter *p, double handicap) {
  array *stored = stored_as(c, p);
  const shape s = p->tensor->shape;
  if (!stored || s.rank == 0 || !same_shape(with_dim(stored->shape, 0, 0), with_dim(s, 0, 0))) return;
  float *values = begin_values(c, p, s);
  if (!values) return;
  const int length = p->tensor->count / s.dims[0];
  for (int i = 0; i < length; i++) {
    double sum = 0;
    int kept = 0;
    for (int row = 0; row < s.dims[0]; row++) {
      const int earlier = row_before(c, stored, row);
      if (earlier < 0) continue;
      values[row * length + i] = (float)array_get(stored, (size_t)earlier * (size_t)length + (size_t)i);
      sum += values[row * length + i];
      kept++;
    }
    for (int row = 0; kept > 0 && row < s.dims[0]; row++)
      if (row_before(c, stored, row) < 0) values[row * length + i] = (float)(sum / kept - handicap);
  }
  *stored = array_over_floats(s, values);
}

/* One logit chooses between two classes, so their changing places changes its sign. */
static void negate(carrier *c, const parameter *p) {
  array *stored = stored_as(c, p);
  float *values = stored ? begin_values(c, p, stored->shape) : NULL;
  if (!values) return;
  for (size_t i = 0; i < stored->count; i++) values[i] = (float)-array_get(stored, i);
  *stored = array_over_floats(stored->shape, values);
}

/* Whether each class is one row of the head's tensors, which affects nothing else. */
static bool head_keeps_classes_apart(const carrier *c) {
  const graph *net = &c->model->net;
  for (int i = 0; i < net->nodes.count; i++) {
    const cleat_layer *layer = net->nodes.items[i].layer;
    if (!c->in_head[i]) continue;
    if (net->values.items[i + 1].readers > 1 || layer->type == &concat_layer) return false;
    if (layer_mixes_features(layer) && layer->type != &dense_layer && layer->type != &conv1d_layer) return false;
  }
  return true;
}

static bool classes_have_moved(const carrier *c) {
  for (int i = 0; i < c->model->input.classes; i++)
    if (c->plan.classes[i] != i) return true;
  return false;
}

static void carry_last_layers(carrier *c, const listener *notices) {
  const graph *net = &c->model->net;
  if (!head_keeps_classes_apart(c)) {
    if (classes_have_moved(c))
      notify(notices,
             "%s: the classes have moved, but this model's weights cannot follow them; --replace-head starts "
             "its last layers afresh",
             c->start->file.metadata->origin);
    return;
  }
  const bool has_one_logit = c->model->input.needs.targets == TARGET_PROBABILITIES;
  const bool are_swapped = c->plan.classes[0] == 1 || c->plan.classes[1] == 0;
  for (int i = 0; i < net->nodes.count; i++) {
    const cleat_layer *layer = net->nodes.items[i].layer;
    for (int k = 0; c->in_head[i] && k < layer->param_count; k++) {
      const parameter *p = layer_param(layer, k);
      if (!has_one_logit) carry_classes(c, p, ends_with(p->name, ".bias") ? 1 : 0);
      if (has_one_logit && are_swapped && layer_mixes_features(layer)) negate(c, p);
    }
  }
}

/* The file's tensors give way to the model's own initial values. */
static void start_afresh(carrier *c, const graph_node *node) {
  if (layer_mixes_features(node->layer) && !wants_gradient(layer_param(node->layer, 0)->tensor))
    FAIL_AT(&c->model->ctx->error, node->entry, "--replace-head starts this layer afresh, so it cannot be frozen");
  for (int k = 0; k < node->layer->param_count; k++) {
    const parameter *p = layer_param(node->layer, k);
    array *stored = stored_as(c, p);
    float *values = stored ? begin_values(c, p, p->tensor->shape) : NULL;
    /* A counter starts at 0, whose bits are the same in a float. */
    if (values) *stored = array_over_floats(p->tensor->shape, values);
  }
}

/* Only the count of outputs is for --replace-head to mend. Loading reports any other difference. */
static void check_fits(const carrier *c, const parameter *weight) {
  const array *stored = stored_as(c, weight);
  const shape own = weight->tensor->shape;
  if (stored && !same_shape(stored->shape, own) && same_shape(with_dim(stored->shape, 0, 0), with_dim(own, 0, 0)))
    FAIL_AT(&c->model->ctx->error, c->start->file.metadata,
            "tensor \"%s\": it is %s, but the model's is %s; --replace-head starts this last layer afresh",
            weight->name, SHAPE_TEXT(stored->shape), SHAPE_TEXT(own));
}

static void settle_head(carrier *c) {
  const graph *net = &c->model->net;
  for (int i = 0; i < net->nodes.count && healthy(c->model->ctx); i++) {
    const graph_node *node = &net->nodes.items[i];
    if (!c->in_head[i]) continue;
    if (c->start->replaces_head)
      start_afresh(c, node);
    else if (layer_mixes_features(node->layer))
      check_fits(c, layer_param(node->layer, 0));
  }
}

bool model_start_from(model *m, starting_point *start, const listener *notices) {
  error_state *err = &m->ctx->error;
  const input_type *type = m->input.type;
  carrier c = {.model = m, .start = start, .in_head = graph_find_head(err, &m->net)};
  if (!c.in_head) return false;
  if (type == start->input.type && type->plan_carry &&
      type->plan_carry(err, &start->input, &m->input, start->file.metadata->origin, notices, &c.plan)) {
    if (c.plan.features && features_have_moved(&c)) carry_first_layers(&c, notices);
    if (c.plan.tokens) carry_embeddings(&c, notices);
    if (c.plan.classes && !start->replaces_head) carry_last_layers(&c, notices);
  }
  settle_head(&c);
  const bool loaded = !err->failed && weights_load_shared(m->params, &start->file, notices);
  for (int i = 0; i < c.made.count; i++) free(c.made.items[i]);
  free(c.made.items);
  free(c.in_head);
  free(c.plan.classes);
  free(c.plan.features);
  free(c.plan.tokens);
  free(c.plan.always_one.items);
  return loaded;
}
