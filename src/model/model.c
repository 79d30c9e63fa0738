#include "model/model.h"

bool read_described_loss(error_state *err, const tree *description, objective *goal) {
  const tree *entry = tree_get(description, "loss");
  if (entry) return objective_read(err, entry, goal);
  *goal = (objective){0};
  return FAIL_AT(err, description, "the key \"loss\" is missing");
}

typedef struct {
  const objective *goal;
  const cleat_dataset *train;
} sizing;

static int units_for_targets(const void *user, int output_rank) {
  const sizing *by = user;
  return by->goal->type->units_for(by->goal, by->train, output_rank);
}

static bool build(model *m, const cleat_dataset *train) {
  error_state *err = &m->ctx->error;
  tree *layers = tree_require(err, m->description, "model", TREE_LIST);
  input_layout layout;
  if (!layers || !graph_read_layout(err, layers, &layout)) return false;
  if (!read_described_loss(err, m->description, &m->goal)) return false;
  if (!encoding_read(err, m->description, objective_needs(&m->goal, layout), &m->input)) return false;
  const output_units units = {units_for_targets, &(sizing){&m->goal, train}};
  return graph_read(m->params, layers, m->input.example, train ? &units : NULL, &m->net);
}

model *model_create(cleat_context *ctx, tree *description, const cleat_dataset *train) {
  model *m = description && healthy(ctx) ? NEW(&ctx->error, model, 1) : NULL;
  if (!m) {
    tree_destroy(description);
    return NULL;
  }
  *m = (model){.ctx = ctx, .params = cleat_params_create(ctx), .description = description};
  if (m->params && build(m, train)) return m;
  model_destroy(m);
  return NULL;
}

void model_destroy(model *m) {
  if (!m) return;
  graph_clear(&m->net);
  encoding_clear(&m->input);
  objective_clear(&m->goal);
  cleat_params_destroy(m->params);
  tree_destroy(m->description);
  free(m);
}

cleat_tensor *model_loss(cleat_tape *tape, const model *m, cleat_tensor *x, cleat_tensor *targets) {
  return m->goal.type->apply(tape, &m->goal, graph_apply(tape, &m->net, x), targets);
}

int64_t model_count_trained(const model *m) {
  int64_t count = 0;
  for (int i = 0; i < m->params->all.count; i++)
    if (wants_gradient(m->params->all.items[i].tensor)) count += m->params->all.items[i].tensor->count;
  return count;
}
