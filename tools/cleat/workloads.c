#include "workloads.h"

#include "autograd/tape.h"
#include "base/text.h"
#include "optim/params.h"

static cleat_tensor *randomized(cleat_tensor *tensor) {
  cleat_init_options normal;
  cleat_init_options_init(&normal);
  normal.type = CLEAT_INIT_NORMAL;
  cleat_initialize(tensor, &normal);
  return tensor;
}

static cleat_tensor *random_floats(bench *b, shape s) { return randomized(tape_tensor(b->data, s)); }

static cleat_tensor *random_labels(bench *b, shape s, int low, int classes) {
  int32_t *labels = NEW(&b->ctx->error, int32_t, shape_count(s));
  random_stream random = context_random(b->ctx, FOR_WEIGHTS);
  for (int i = 0; labels && i < shape_count(s); i++) labels[i] = low + random_below(&random, classes - low);
  cleat_tensor *tensor = tape_keep(b->data, tensor_from_host(b->ctx, CLEAT_INT32, s, labels));
  free(labels);
  return tensor;
}

static cleat_tensor *forward(bench *b, cleat_tensor *x, int first, int end) {
  for (int i = first; i < end && b->layers[i]; i++) x = cleat_apply(b->tape, b->layers[i], x);
  return x;
}

static void learn(bench *b, cleat_tensor *loss) {
  cleat_backward(b->tape, loss);
  cleat_optimizer_step(b->optimizer);
}

static void gemm_step(bench *b) { cleat_matmul(b->tape, b->x, false, b->y, false); }

static void prepare_gemm(bench *b, const int *sizes) {
  b->x = random_floats(b, SHAPE(sizes[0], sizes[0]));
  b->y = random_floats(b, SHAPE(sizes[0], sizes[0]));
  b->step = gemm_step;
}

static cleat_layer *normalize_and_rectify(bench *b, const char *name, int channels) {
  cleat_batchnorm_options options;
  cleat_batchnorm_options_init(&options);
  options.activation = CLEAT_RELU;
  return cleat_batchnorm_create(b->params, name, channels, &options);
}

static void mlp_step(bench *b) {
  learn(b, cleat_cross_entropy(b->tape, forward(b, b->x, 0, MAX_BENCH_LAYERS), b->y, NULL));
}

static void prepare_mlp(bench *b, const int *sizes) {
  const bool normalized = sizes[0];
  cleat_dense_options hidden;
  cleat_dense_options_init(&hidden);
  hidden.activation = normalized ? CLEAT_IDENTITY : CLEAT_RELU;
  cleat_layer **layer = b->layers;
  *layer++ = cleat_dense_create(b->params, "fc1", 784, 512, &hidden);
  if (normalized) *layer++ = normalize_and_rectify(b, "bn1", 512);
  *layer++ = cleat_dense_create(b->params, "fc2", 512, 512, &hidden);
  if (normalized) *layer++ = normalize_and_rectify(b, "bn2", 512);
  *layer = cleat_dense_create(b->params, "out", 512, 10, NULL);
  b->optimizer = cleat_optimizer_create(b->params, NULL);
  b->x = random_floats(b, SHAPE(128, 784));
  b->y = random_labels(b, SHAPE(128), 0, 10);
  b->step = mlp_step;
}

static void batchnorm_step(bench *b) {
  cleat_tensor *y = cleat_apply(b->tape, b->layers[0], cleat_watch(b->tape, b->x));
  cleat_backward_from(b->tape, &y, &b->y, 1);
  cleat_params_discard_gradients(b->params);
}

static void prepare_batchnorm(bench *b, const int *sizes) {
  const shape s = SHAPE(sizes[0], sizes[1], sizes[2], sizes[3]);
  b->layers[0] = cleat_batchnorm_create(b->params, "bn", sizes[1], NULL);
  b->x = random_floats(b, s);
  b->y = random_floats(b, s);
  b->step = batchnorm_step;
}

/* A step leaves the gradients in place, so offering them again costs nothing, as in the peers. */
static void update_step(bench *b) {
  b->ctx->backward_passes++;
  for (int i = 0; i < b->params->all.count; i++) gradient_sink(b->params->all.items[i].tensor);
  cleat_optimizer_step(b->optimizer);
}

static void prepare_update(bench *b, const int *sizes) {
  const bool constrained = sizes[0];
  for (int i = 0; i < 64; i++) {
    char name[8];
    format_text(name, sizeof name, "%d", i);
    randomized(cleat_param_create(b->params, name, CLEAT_ROLE_WEIGHT, 2, (int[]){512, 512}));
  }
  cleat_optimizer_options options;
  cleat_optimizer_options_init(&options, constrained ? "adadelta_maxnorm" : "adam");
  options.clip_global_norm = constrained ? 5 : 0;
  b->optimizer = cleat_optimizer_create(b->params, &options);
  for (int i = 0; i < cleat_params_count(b->params); i++)
    randomized(gradient_sink(cleat_param_at(b->params, i)).tensor);
  cleat_params_discard_gradients(b->params);
  b->step = update_step;
}

const workload workloads[] = {
    {"gemm", prepare_gemm, {1024}},
    {"mlp", prepare_mlp, {false}},
    {"mlp-bn", prepare_mlp, {true}},
    {"batchnorm", prepare_batchnorm, {64, 64, 32, 32}},
    {"adam", prepare_update, {false}},
    {"adadelta-maxnorm", prepare_update, {true}},
    {0},
};

bench bench_open(cleat_context *ctx, const workload *work) {
  bench b = {
      .ctx = ctx, .tape = cleat_tape_create(ctx), .data = cleat_tape_create(ctx), .params = cleat_params_create(ctx)};
  if (cleat_ok(ctx)) work->prepare(&b, work->sizes);
  return b;
}

void bench_close(bench *b) {
  cleat_optimizer_destroy(b->optimizer);
  cleat_params_destroy(b->params);
  cleat_tape_destroy(b->tape);
  cleat_tape_destroy(b->data);
  pool_drain(b->ctx);
}
