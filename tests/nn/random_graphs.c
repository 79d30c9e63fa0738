/* Seeded graphs of any layers, on ragged batches. */
#include "io/description.h"
#include "model/model.h"
#include "support/device.h"

SUITE(random_graphs);

enum { SEEDS = 24, NODES = 8, EXAMPLES = 3, CHANNELS = 4, HEIGHT = 4, LENGTH = 11, CAPACITY = 8192 };

/* Each keeps its input's shape, so that any two results join. Smooth ones suit finite differences. */
static const char *const for_images[] = {
    "{type: conv2d, filters: 4, padding: 1}",
    "{type: conv2d, filters: 4, padding: 1, groups: 4}, batchnorm, tanh",
    "{type: conv_transpose2d, filters: 4, padding: 1}",
    "upsample, avgpool",
    "batchnorm, sigmoid",
    "{type: groupnorm, groups: 2}",
    "gelu",
    "global_avgpool, {type: dense, units: 4}, {type: sigmoid, name: gate}, {type: multiply, from: [gate, input]}"};
static const char *const for_sequences[] = {"{type: dense, units: 4}, tanh",
                                            "{type: conv1d, filters: 4, padding: 1}",
                                            "{type: gru, units: 2, direction: both}",
                                            "{type: lstm, units: 4, layers: 2}",
                                            "{type: attention, heads: 2}",
                                            "positions, layernorm",
                                            "batchnorm, tanh, silu",
                                            "{type: frame, name: last}, {type: add, from: [input, last]}"};

static void add_join(char *text, random_stream *random, bool of_images, int other) {
  const char *const types[] = {"add", "multiply", "concat"};
  const int kind = random_below(random, COUNT_OF(types));
  append_text(text, CAPACITY, "{type: %s, from: [input, n%d]}", types[kind], other);
  if (kind == 2)
    append_text(text, CAPACITY, of_images ? ", {type: conv2d, filters: 4, kernel: 1}" : ", {type: dense, units: 4}");
}

/* Node i is a block that reads any earlier one. The ending sums those that nothing else reads. */
static void describe(char *text, int seed, bool of_images) {
  random_stream random = random_open((uint64_t)seed, FOR_WEIGHTS, 0);
  const char *const *choices = of_images ? for_images : for_sequences;
  if (of_images)
    format_text(text, CAPACITY, "input: {shape: [%d, %d, %d]}\n", CHANNELS, HEIGHT, LENGTH);
  else
    format_text(text, CAPACITY, "input: {shape: [%d, %d]}\n", LENGTH, CHANNELS);
  append_text(text, CAPACITY, "loss: mse\nmodel:\n- {type: tanh, name: n0}\n");
  bool is_read[NODES] = {0};
  for (int node = 1; node < NODES; node++) {
    const int source = random_below(&random, node);
    is_read[source] = true;
    append_text(text, CAPACITY, "- {type: block, name: n%d, from: n%d, layers: [", node, source);
    if (random_below(&random, 4) == 0)
      add_join(text, &random, of_images, random_below(&random, node));
    else
      append_text(text, CAPACITY, "%s", choices[random_below(&random, COUNT_OF(for_images))]);
    append_text(text, CAPACITY, "]}\n");
  }
  append_text(text, CAPACITY, "- {type: add, from: [n0");
  for (int node = 1; node < NODES; node++)
    if (!is_read[node]) append_text(text, CAPACITY, ", n%d", node);
  append_text(text, CAPACITY, "]}\n- global_avgpool\n");
}

static const int32_t lengths[EXAMPLES] = {LENGTH, 3, 8};

typedef struct {
  model *model;
  cleat_tensor *x, *dy;
  const char *text;
} trial;

static cleat_tensor *run(cleat_tape *tape, const trial *t, cleat_tensor *x) {
  const int axis = x->shape.rank == 4 ? 3 : 1;
  cleat_tensor *ragged = cleat_with_lengths(tape, x, integers(tape->ctx, SHAPE(EXAMPLES), lengths), axis);
  return graph_apply(tape, &t->model->net, ragged);
}

static cleat_tensor *weigh(cleat_tape *tape, const trial *t, cleat_tensor *x) {
  return cleat_sum(tape, cleat_multiply(tape, run(tape, t, x), t->dy));
}

static cleat_tensor *gradient_at_input(cleat_tape *tape, const trial *t) {
  cleat_tensor *x = cleat_watch(tape, t->x);
  cleat_params_discard_gradients(t->model->params);
  cr_assert(cleat_backward(tape, weigh(tape, t, x)), "%s\n%s", cleat_error(tape->ctx), t->text);
  return cleat_detach(cleat_gradient(x));
}

/* Along the gradient itself, which takes in every element. */
static void check_slope(cleat_tape *tape, const trial *t, cleat_tensor *moved, cleat_tensor *gradient) {
  const double step = 1e-2;
  const double norm = sqrtf(cleat_item(cleat_sum(tape, cleat_multiply(tape, gradient, gradient))));
  if (norm < 1e-3) return;
  cleat_tensor *start = cleat_detach(moved);
  double ends[2];
  for (int side = 0; side < 2; side++) {
    write_scaled(overwriting(moved), gradient, (side ? step : -step) / norm);
    write_scaled((sink){moved, true}, start, 1);
    ends[side] = cleat_item(weigh(tape, t, t->x));
  }
  write_scaled(overwriting(moved), start, 1);
  cr_assert_float_eq((ends[1] - ends[0]) / (2 * step), norm, 5e-3 * norm + 3e-4, "%g, not %g, for %s of\n%s",
                     (ends[1] - ends[0]) / (2 * step), norm, SHAPE_TEXT(moved->shape), t->text);
  cleat_tensor_destroy(start);
  cleat_tape_reset(tape);
}

static void check_gradients(cleat_tape *tape, const trial *t) {
  cleat_tensor *dx = gradient_at_input(tape, t);
  check_slope(tape, t, t->x, dx);
  const cleat_params *params = t->model->params;
  for (const parameter *p = params->all.items; p < params->all.items + params->all.count; p++)
    if (p->role != CLEAT_ROLE_STATISTIC) check_slope(tape, t, p->tensor, p->tensor->gradient);
}

/* A second reader of every value leaves nothing to fuse. Returns how many steps fusing had saved. */
static int check_unfused(cleat_tape *tape, const trial *t) {
  graph *net = &t->model->net;
  const int saved = net->nodes.count - net->steps.count;
  const cleat_tensor *fused = run(tape, t, t->x);
  const cleat_tensor *fused_gradient = gradient_at_input(tape, t);
  for (int i = 0; i < net->values.count; i++) net->values.items[i].readers++;
  cr_assert(graph_fuse(&tape->ctx->error, net) && net->steps.count == net->nodes.count);
  expect_alike(fused, run(tape, t, t->x), 1e-5, t->text);
  expect_alike(fused_gradient, gradient_at_input(tape, t), 1e-4, t->text);
  return saved;
}

static void check_each_example_alone(cleat_tape *tape, const trial *t) {
  cleat_tape_set_mode(tape, CLEAT_INFERENCE);
  cleat_tensor *together = run(tape, t, t->x);
  for (int example = 0; example < EXAMPLES; example++) {
    cleat_tensor *padded = cleat_slice(tape, t->x, 0, example, 1);
    cleat_tensor *alone = cleat_slice(tape, padded, t->x->shape.rank == 4 ? 3 : 1, 0, lengths[example]);
    expect_alike(graph_apply(tape, &t->model->net, alone), cleat_slice(tape, together, 0, example, 1), 1e-5, t->text);
  }
  cleat_tape_set_mode(tape, CLEAT_TRAINING);
}

Test(random_graphs, gradients_fusing_and_lengths) {
  int fused = 0;
  for (int seed = 0; seed < SEEDS; seed++) {
    cleat_context *ctx = test_context(seed % 4 < 2 ? CPU_PRESET : GPU_PRESET);
    char text[CAPACITY];
    describe(text, seed, seed % 2);
    cleat_seed(ctx, (uint64_t)seed);
    model *m = model_create(ctx, yaml_parse(&ctx->error, "graph", text), NULL);
    cr_assert(m, "%s\n%s", cleat_error(ctx), text);
    const trial t = {m, random_tensor(ctx, with_batch(m->input.example, EXAMPLES)),
                     random_tensor(ctx, SHAPE(EXAMPLES, CHANNELS)), text};
    cleat_tape *tape = cleat_tape_create(ctx);
    check_gradients(tape, &t);
    check_each_example_alone(tape, &t);
    fused += check_unfused(tape, &t);
    cleat_tape_destroy(tape);
    model_destroy(m);
  }
  cr_assert_gt(fused, SEEDS);
}
