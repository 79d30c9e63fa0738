/* cleat summary */
#include "command.h"

#include "base/numeric.h"
#include "base/text.h"
#include "io/description.h"
#include "job/job.h"
#include "model/saved.h"

#include <inttypes.h>

static int as_json;
static const char **overrides;

/* Statistics are not weights. */
static int64_t count_weights(const cleat_layer *layer) {
  int64_t count = 0;
  for (int i = 0; i < layer->param_count; i++)
    if (layer_param(layer, i)->role != CLEAT_ROLE_STATISTIC) count += layer_param(layer, i)->tensor->count;
  return count;
}

static int64_t count_all_weights(const graph *net) {
  int64_t count = 0;
  for (int i = 0; i < net->nodes.count; i++) count += count_weights(net->nodes.items[i].layer);
  return count;
}

static const char *name_of_value(const graph *net, int value) {
  return value == 0 ? "input" : net->nodes.items[value - 1].layer->name;
}

static void print_as_json(const model *m) {
  const graph *net = &m->net;
  printf("{\"input\": %s, \"layers\": [", SHAPE_TEXT(net->values.items[0].example));
  for (int i = 0; i < net->nodes.count; i++) {
    const graph_node *node = &net->nodes.items[i];
    printf("%s\n {\"name\": ", i ? "," : "");
    print_json_text(node->layer->name);
    printf(", \"type\": \"%s\", \"from\": [", node->layer->type->name);
    for (int k = 0; k < node->input_count; k++) {
      if (k > 0) fputs(", ", stdout);
      print_json_text(name_of_value(net, node->inputs[k]));
    }
    printf("], \"shape\": %s, \"weights\": %" PRId64 ", \"frozen\": %s}", SHAPE_TEXT(net->values.items[i + 1].example),
           count_weights(node->layer), node->layer->frozen ? "true" : "false");
  }
  printf("],\n \"loss\": \"%s\", \"weights\": %" PRId64 ", \"trained\": %" PRId64 "}\n", m->goal.type->name,
         count_all_weights(net), model_count_trained(m));
}

static int count_characters(const char *text) {
  int count = 0;
  for (; *text; text++) count += (*text & 0xC0) != 0x80;
  return count;
}

#define COLUMNS "  %-16s  %-18s"

static void print_layer(const graph *net, int index, int name_width) {
  const graph_node *node = &net->nodes.items[index];
  const cleat_layer *layer = node->layer;
  print_as_plain_text(stdout, layer->name);
  printf("%*s" COLUMNS "%10" PRId64 "%s", name_width - count_characters(layer->name), "", layer->type->name,
         SHAPE_TEXT(net->values.items[index + 1].example), count_weights(layer), layer->frozen ? "  frozen" : "");
  const bool reads_the_last = node->input_count == 1 && node->inputs[0] == index;
  for (int k = 0; !reads_the_last && k < node->input_count; k++) {
    fputs(k ? ", " : "  from ", stdout);
    print_as_plain_text(stdout, name_of_value(net, node->inputs[k]));
  }
  putchar('\n');
}

static void print_as_table(const model *m) {
  const graph *net = &m->net;
  int name_width = 0;
  for (int value = 0; value < net->values.count; value++)
    name_width = max_int(name_width, count_characters(name_of_value(net, value)));
  printf("%-*s" COLUMNS "%10s\n", name_width, "layer", "type", "shape", "weights");
  printf("%-*s  %-16s  %s\n", name_width, "input", "", SHAPE_TEXT(net->values.items[0].example));
  for (int i = 0; i < net->nodes.count; i++) print_layer(net, i, name_width);
  printf("%" PRId64 " weights, of which %" PRId64 " are trained; loss %s\n", count_all_weights(net),
         model_count_trained(m), m->goal.type->name);
}

static void print_model(const model *m) { (as_json ? print_as_json : print_as_table)(m); }

/* Takes the model. Accepts NULL. */
static void print_and_destroy(model *m) {
  if (m) print_model(m);
  model_destroy(m);
}

/* A model file's shapes follow from its data, unless it gives its `input` instead. */
static void summarize_written(cleat_context *ctx, const char *path) {
  tree *file = yaml_read_overridden(&ctx->error, path, overrides);
  if (!file) return;
  if (tree_get(file, "input")) {
    print_and_destroy(model_from_written(ctx, file));
    return;
  }
  job j;
  if (job_open(ctx, file, (job_start){0}, &console, &j)) print_model(j.model);
  job_close(&j);
  tree_destroy(file);
}

static int run(const char *device, const char *const *operands, int count) {
  (void)count;
  if (!overrides_are_pairs(&summary_command, overrides)) return EXIT_USAGE;
  cleat_context *ctx = open_device(device);
  if (!cleat_ok(ctx)) return conclude(ctx);
  const bool is_saved = is_safetensors_file(operands[0]);
  if (is_saved && overrides)
    error_set(&ctx->error, "%s: --set is for model files, and this is a saved model", operands[0]);
  if (cleat_ok(ctx) && is_saved) print_and_destroy(model_open(ctx, operands[0]));
  if (cleat_ok(ctx) && !is_saved) summarize_written(ctx, operands[0]);
  return conclude(ctx);
}

static const struct poptOption options[] = {
    {"json", 0, POPT_ARG_NONE, &as_json, 0, "print JSON", NULL}, SET_OPTION(overrides), POPT_TABLEEND};

const command summary_command = {"summary",
                                 "{MODEL.yaml | MODEL.safetensors} [OPTION...]",
                                 "List a model's layers, with their shapes and weights",
                                 1,
                                 1,
                                 options,
                                 run};
