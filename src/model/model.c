#include "model/model.h"

#include "base/numeric.h"
#include "base/text.h"
#include "model/token_layers.h"

bool read_described_loss(error_state *err, const tree *description, objective *goal) {
  const tree *entry = tree_get(description, "loss");
  if (entry) return objective_read(err, entry, goal);
  *goal = (objective){0};
  return FAIL_AT(err, description, "the key \"loss\" is missing");
}

typedef struct {
  const objective *goal;
  const encoding *input;
  const cleat_dataset *train;
} sizing;

static int units_for_targets(const void *user, int output_rank) {
  const sizing *by = user;
  /* An alphabet may hold characters that the training data lacks. */
  if (by->goal->type->transcribes && by->input->names_classes) return by->input->classes;
  const int units = by->goal->type->units_for(by->goal, by->train, output_rank);
  return by->goal->type->targets == TARGET_CLASSES ? max_int(units, by->input->classes) : units;
}

static bool build(model *m, const cleat_dataset *train) {
  error_state *err = &m->ctx->error;
  tree *layers = tree_require(err, m->description, "model", TREE_LIST);
  input_layout layout;
  if (!layers || !expand_blocks(err, layers) || !graph_read_layout(err, layers, &layout)) return false;
  if (!read_described_loss(err, m->description, &m->goal)) return false;
  if (!encoding_read(err, m->description, objective_needs(&m->goal, layout), &m->input)) return false;
  if (m->input.type->is_running_text) m->goal.type = m->goal.type->of_running_text;
  if (!size_embeddings(err, layers, &m->input)) return false;
  const output_units units = {units_for_targets, &(sizing){&m->goal, &m->input, train}};
  if (!graph_read(m->params, layers, m->input.example, train ? &units : NULL, &m->net)) return false;
  return check_sees_no_later_tokens(m) && (train || model_complete_loss(m, NULL));
}

bool model_complete_loss(model *m, const cleat_dataset *train) {
  const loss_facts facts = {.err = &m->ctx->error,
                            .entry = tree_get(m->description, "loss"),
                            .input = &m->input,
                            .outputs = last_dim(m->net.values.items[m->net.output].example),
                            .train = train};
  return !m->goal.type->complete || m->goal.type->complete(&m->goal, &facts);
}

model *model_create(cleat_context *ctx, tree *description, const cleat_dataset *train) {
  model *m = description && healthy(ctx) ? NEW(&ctx->error, model, 1) : NULL;
  if (!m) {
    tree_destroy(description);
    return NULL;
  }
  *m = (model){.ctx = ctx, .params = cleat_params_create(ctx), .description = description};
  if (m->params) m->params->is_models = true;
  if (m->params && build(m, train)) return m;
  model_destroy(m);
  return NULL;
}

model *model_from_written(cleat_context *ctx, tree *description) {
  static const char *const sections[] = {"input", "model", "loss", NULL};
  static const char *const input_keys[] = {"shape", "bytes", "lengths", NULL};
  error_state *err = &ctx->error;
  const tree *input = description && check_keys(err, description, sections)
                          ? tree_require(err, description, "input", TREE_MAPPING)
                          : NULL;
  if (input) check_keys(err, input, input_keys);
  return model_create(ctx, description, NULL);
}

void model_destroy(model *m) {
  if (!m) return;
  graph_clear(&m->net);
  encoding_clear(&m->input);
  objective_clear(&m->goal);
  params_destroy(m->params);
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

bool model_check_ends_in_logits(const model *m) {
  const tree *last = graph_output_node(&m->net)->entry;
  const tree *ending = tree_get(last, tree_get(last, "activation") ? "activation" : "type");
  if (!m->goal.type->takes_logits || find_word((const char *[]){"softmax", "sigmoid", NULL}, ending->text) < 0)
    return true;
  return FAIL_AT(&m->ctx->error, ending, "%s takes logits and applies its own %s, so remove this last one",
                 m->goal.type->name, ending->text);
}
