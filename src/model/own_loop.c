/* A model that a program builds, trains in a loop of its own, and saves. */
#include "io/description.h"
#include "model/handle.h"
#include "model/saved.h"

static bool check_no_optimizer(const model *m) {
  for (int i = 0; i < m->net.nodes.count; i++) {
    const tree *given = tree_get(m->net.nodes.items[i].entry, "optimizer");
    if (given) return FAIL_AT(&m->ctx->error, given, "a layer's optimizer is for cleat_train; use cleat_optimizer_set");
  }
  return true;
}

cleat_model *cleat_model_create(cleat_context *ctx, const char *description) {
  if (!check_given(ctx, __func__, description)) return NULL;
  model *m = model_from_written(ctx, yaml_parse(&ctx->error, "the description", description));
  if (m && check_no_optimizer(m) && model_check_ends_in_logits(m)) return handle_adopt(ctx, m);
  model_destroy(m);
  return NULL;
}

cleat_params *cleat_model_params(cleat_model *m) { return m ? m->model->params : NULL; }

cleat_layer *cleat_model_layer(cleat_model *m, const char *name) {
  if (!m || !check_given(m->ctx, __func__, name)) return NULL;
  const graph_node *node = graph_find(&m->model->net, name);
  if (!node) error_set(&m->ctx->error, "%s: the model has no layer \"%s\"", __func__, name);
  return node ? node->layer : NULL;
}

static bool check_model(cleat_tape *tape, const char *call, const cleat_model *m) {
  return tape && check_given(tape->ctx, call, m) &&
         (m->ctx == tape->ctx || FAIL(&tape->ctx->error, "%s: the model belongs to another context", call));
}

cleat_tensor *cleat_model_apply(cleat_tape *tape, cleat_model *m, cleat_tensor *x) {
  return check_model(tape, __func__, m) ? graph_apply(tape, &m->model->net, x) : NULL;
}

cleat_tensor *cleat_model_loss(cleat_tape *tape, cleat_model *m, cleat_tensor *outputs, cleat_tensor *targets) {
  if (!check_model(tape, __func__, m)) return NULL;
  const objective *goal = &m->model->goal;
  return goal->type->apply(tape, goal, outputs, targets);
}

bool cleat_model_save(cleat_model *m, const char *path) {
  if (!m || !check_given(m->ctx, __func__, path)) return false;
  const cleat_layer *last = graph_output_node(&m->model->net)->layer;
  const cleat_params *params = m->model->params;
  const int own = last->first_param + last->param_count;
  if (params->all.count > own)
    return FAIL(&m->ctx->error, "%s: \"%s\" belongs to no layer of the description, so the file could not be opened",
                __func__, params->all.items[own].name);
  return model_save(m->model, path);
}
