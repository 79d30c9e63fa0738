#include "workloads.h"

#include "autograd/tape.h"
#include "base/text.h"
#include "optim/params.h"
#include "tensor/initialize.h"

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

static void cnn_step(bench *b) {
  cleat_tensor *x = b->x;
  for (int block = 0; block < 4; block += 2) x = cleat_maxpool(b->tape, forward(b, x, block, block + 2), NULL);
  x = cleat_reshape(b->tape, x, 2, (int[]){cleat_dim(x, 0), -1});
  learn(b, cleat_cross_entropy(b->tape, cleat_apply(b->tape, b->layers[4], x), b->y, NULL));
}

static void prepare_cnn(bench *b, const int *sizes) {
  cleat_conv2d_options same_size;
  cleat_conv2d_options_init(&same_size);
  same_size.padding[0] = same_size.padding[1] = 1;
  b->layers[0] = cleat_conv2d_create(b->params, "conv1", 1, sizes[0], &same_size);
  b->layers[1] = normalize_and_rectify(b, "bn1", sizes[0]);
  b->layers[2] = cleat_conv2d_create(b->params, "conv2", sizes[0], sizes[1], &same_size);
  b->layers[3] = normalize_and_rectify(b, "bn2", sizes[1]);
  b->layers[4] = cleat_dense_create(b->params, "out", sizes[1] * 7 * 7, 10, NULL);
  b->optimizer = cleat_optimizer_create(b->params, NULL);
  b->x = random_floats(b, SHAPE(64, 1, 28, 28));
  b->y = random_labels(b, SHAPE(64), 0, 10);
  b->step = cnn_step;
}

enum { CTC_CLASSES = 30 };

static void lstm_step(bench *b) {
  learn(b, cleat_mean(b->tape, cleat_ctc(b->tape, forward(b, b->x, 0, 2), b->y, NULL)));
}

static void prepare_lstm(bench *b, const int *sizes) {
  const int batch = sizes[0], frames = sizes[1], inputs = sizes[2], units = sizes[3], directions = sizes[4];
  cleat_lstm_options options;
  cleat_lstm_options_init(&options);
  options.direction = directions == 2 ? CLEAT_BOTH : CLEAT_FORWARD;
  b->layers[0] = cleat_lstm_create(b->params, "lstm", inputs, units, &options);
  b->layers[1] = cleat_dense_create(b->params, "out", directions * units, CTC_CLASSES, NULL);
  cleat_optimizer_options rmsprop;
  cleat_optimizer_options_init(&rmsprop, "rmsprop");
  rmsprop.lr = 1e-4;
  b->optimizer = cleat_optimizer_create(b->params, &rmsprop);
  b->x = random_floats(b, SHAPE(batch, frames, inputs));
  b->y = random_labels(b, SHAPE(batch, frames / 5), 1, CTC_CLASSES);
  b->step = lstm_step;
}

static void ctc_step(bench *b) {
  cleat_backward(b->tape, cleat_mean(b->tape, cleat_ctc(b->tape, cleat_watch(b->tape, b->x), b->y, NULL)));
}

static void prepare_ctc(bench *b, const int *sizes) {
  b->x = random_floats(b, SHAPE(sizes[0], sizes[1], CTC_CLASSES));
  b->y = random_labels(b, SHAPE(sizes[0], sizes[2]), 1, CTC_CLASSES);
  b->step = ctc_step;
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

enum { GLOVE_PAIRS = 8192, GLOVE_BATCHES = 64, GLOVE_DIMENSIONS = 100 };

/* Successive steps take different rows, or a large table would never leave the cache. */
static void glove_step(bench *b) {
  const int first = b->steps_done++ % GLOVE_BATCHES * 2 * GLOVE_PAIRS;
  const cleat_tensor *i = tape_keep(b->tape, tensor_view(b->y, first, SHAPE(GLOVE_PAIRS)));
  const cleat_tensor *j = tape_keep(b->tape, tensor_view(b->y, first + GLOVE_PAIRS, SHAPE(GLOVE_PAIRS)));
  cleat_glove_step(b->tape, b->tables[0], b->tables[1], i, j, b->x, b->x);
}

static void prepare_glove(bench *b, const int *sizes) {
  cleat_sparse_options options;
  cleat_glove_options_init(&options);
  for (int i = 0; i < COUNT_OF(b->tables); i++) {
    cleat_tensor *table = tape_tensor(b->data, SHAPE(sizes[0], GLOVE_DIMENSIONS));
    initialize_within(table, 1.0 / GLOVE_DIMENSIONS);
    b->tables[i] = cleat_sparse_adagrad_create(table, &options);
  }
  b->x = tape_tensor(b->data, SHAPE(GLOVE_PAIRS));
  tensor_fill(b->x, 0.5F);
  b->y = random_labels(b, SHAPE(GLOVE_BATCHES, 2, GLOVE_PAIRS), 0, sizes[0]);
  b->step = glove_step;
}

const workload workloads[] = {
    {"gemm", prepare_gemm, {1024}},
    {"mlp", prepare_mlp, {false}},
    {"mlp-bn", prepare_mlp, {true}},
    {"cnn", prepare_cnn, {32, 64}},
    {"lstm-small", prepare_lstm, {10, 20, 11, 50, 1}},
    {"lstm-bi", prepare_lstm, {32, 100, 40, 128, 2}},
    {"lstm-medium", prepare_lstm, {32, 100, 128, 256, 1}},
    {"lstm-large", prepare_lstm, {64, 50, 512, 512, 1}},
    {"ctc", prepare_ctc, {64, 150, 40}},
    {"batchnorm", prepare_batchnorm, {64, 64, 32, 32}},
    {"adam", prepare_update, {false}},
    {"adadelta-maxnorm", prepare_update, {true}},
    {"glove", prepare_glove, {40000}},
    {"glove-large", prepare_glove, {400000}},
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
  for (int i = 0; i < COUNT_OF(b->tables); i++) cleat_sparse_adagrad_destroy(b->tables[i]);
  cleat_params_destroy(b->params);
  cleat_tape_destroy(b->tape);
  cleat_tape_destroy(b->data);
  pool_drain(b->ctx);
}
