#include "tune/workloads.h"

#include "autograd/tape.h"
#include "base/clock.h"
#include "base/numeric.h"
#include "base/text.h"
#include "nn/fusible.h"
#include "optim/params.h"
#include "tensor/initialize.h"
#include "tune/networks.h"

cleat_tensor *bench_random_floats(bench *b, shape s) { return fill_normal(tape_tensor(b->data, s)); }

cleat_tensor *bench_random_labels(bench *b, shape s, int low, int classes) {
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
  cleat_backward(b->tape, b->result = loss);
  if (!b->keeps_gradients) cleat_optimizer_step(b->optimizer);
}

static void gemm_step(bench *b) { b->result = cleat_matmul(b->tape, b->x, false, b->y, false); }

static void prepare_gemm(bench *b, const int *sizes, bool variant) {
  (void)variant;
  b->x = bench_random_floats(b, SHAPE(sizes[0], sizes[1]));
  b->y = bench_random_floats(b, SHAPE(sizes[1], sizes[2]));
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

static void prepare_mlp(bench *b, const int *sizes, bool normalized) {
  const int batch = sizes[0];
  const int inputs = sizes[1];
  const int units = sizes[2];
  cleat_dense_options hidden;
  cleat_dense_options_init(&hidden);
  hidden.activation = normalized ? CLEAT_IDENTITY : CLEAT_RELU;
  cleat_layer **layer = b->layers;
  *layer++ = cleat_dense_create(b->params, "fc1", inputs, units, &hidden);
  if (normalized) *layer++ = normalize_and_rectify(b, "bn1", units);
  *layer++ = cleat_dense_create(b->params, "fc2", units, units, &hidden);
  if (normalized) *layer++ = normalize_and_rectify(b, "bn2", units);
  *layer = cleat_dense_create(b->params, "out", units, 10, NULL);
  b->optimizer = cleat_optimizer_create(b->params, NULL);
  b->x = bench_random_floats(b, SHAPE(batch, inputs));
  b->y = bench_random_labels(b, SHAPE(batch), 0, 10);
  b->step = mlp_step;
}

/* Layers 0 to 3: twice a convolution and a batch norm, each pair to be followed by pooling. */
static void add_pooled_blocks(bench *b, int first_filters, int second_filters) {
  cleat_conv2d_options same_size;
  cleat_conv2d_options_init(&same_size);
  same_size.padding[0] = same_size.padding[1] = 1;
  b->layers[0] = cleat_conv2d_create(b->params, "conv1", 1, first_filters, &same_size);
  b->layers[1] = normalize_and_rectify(b, "bn1", first_filters);
  b->layers[2] = cleat_conv2d_create(b->params, "conv2", first_filters, second_filters, &same_size);
  b->layers[3] = normalize_and_rectify(b, "bn2", second_filters);
}

/* With the pooling fused wherever a model file's would be. */
static cleat_tensor *pooled_blocks(bench *b) {
  cleat_maxpool_options pooling;
  cleat_maxpool_options_init(&pooling);
  cleat_tensor *x = b->x;
  for (int block = 0; block < 4; block += 2) {
    cleat_layer *norm = b->layers[block + 1];
    x = cleat_apply(b->tape, b->layers[block], x);
    if (x && batchnorm_layer_can_pool(norm, x, &pooling))
      x = batchnorm_layer_apply(b->tape, norm, x, CLEAT_IDENTITY, &pooling);
    else
      x = cleat_maxpool(b->tape, cleat_apply(b->tape, norm, x), &pooling);
  }
  return x;
}

static void cnn_step(bench *b) {
  cleat_tensor *x = pooled_blocks(b);
  x = cleat_reshape(b->tape, x, 2, (int[]){cleat_dim(x, 0), -1});
  learn(b, cleat_cross_entropy(b->tape, cleat_apply(b->tape, b->layers[4], x), b->y, NULL));
}

static void prepare_cnn(bench *b, const int *sizes, bool variant) {
  (void)variant;
  const int batch = sizes[2];
  const int side = sizes[3];
  add_pooled_blocks(b, sizes[0], sizes[1]);
  b->layers[4] = cleat_dense_create(b->params, "out", sizes[1] * (side / 4) * (side / 4), 10, NULL);
  b->optimizer = cleat_optimizer_create(b->params, NULL);
  b->x = bench_random_floats(b, SHAPE(batch, 1, side, side));
  b->y = bench_random_labels(b, SHAPE(batch), 0, 10);
  b->step = cnn_step;
}

enum { CTC_CLASSES = 30 };

static void recurrent_step(bench *b) {
  learn(b, cleat_mean(b->tape, cleat_ctc(b->tape, forward(b, b->x, 0, 2), b->y, NULL)));
}

/* All but the first layer. */
static void prepare_recurrent(bench *b, const int *sizes, int directions) {
  const int batch = sizes[0];
  const int frames = sizes[1];
  const int inputs = sizes[2];
  const int units = sizes[3];
  b->layers[1] = cleat_dense_create(b->params, "out", directions * units, CTC_CLASSES, NULL);
  cleat_optimizer_options rmsprop;
  cleat_optimizer_options_init(&rmsprop, "rmsprop");
  rmsprop.lr = 1e-4;
  b->optimizer = cleat_optimizer_create(b->params, &rmsprop);
  b->x = bench_random_floats(b, SHAPE(batch, frames, inputs));
  b->y = bench_random_labels(b, SHAPE(batch, frames / 5), 1, CTC_CLASSES);
  b->step = recurrent_step;
}

static void prepare_lstm(bench *b, const int *sizes, bool both_ways) {
  cleat_lstm_options options;
  cleat_lstm_options_init(&options);
  options.direction = both_ways ? CLEAT_BOTH : CLEAT_FORWARD;
  b->layers[0] = cleat_lstm_create(b->params, "lstm", sizes[2], sizes[3], &options);
  prepare_recurrent(b, sizes, both_ways ? 2 : 1);
}

static void prepare_gru(bench *b, const int *sizes, bool both_ways) {
  cleat_gru_options options;
  cleat_gru_options_init(&options);
  options.direction = both_ways ? CLEAT_BOTH : CLEAT_FORWARD;
  b->layers[0] = cleat_gru_create(b->params, "gru", sizes[2], sizes[3], &options);
  prepare_recurrent(b, sizes, both_ways ? 2 : 1);
}

enum { LINE_HEIGHT = 32, OCR_CLASSES = 100 };

static cleat_tensor *recognise(bench *b) {
  cleat_tensor *x = cleat_columns(b->tape, pooled_blocks(b));
  x = cleat_dropout(b->tape, cleat_apply(b->tape, b->layers[4], x), 0.2);
  return cleat_apply(b->tape, b->layers[5], x);
}

static void ocr_step(bench *b) { learn(b, cleat_mean(b->tape, cleat_ctc(b->tape, recognise(b), b->y, NULL))); }

/* The recogniser of benchmarks/ocr.yaml. */
static void prepare_ocr(bench *b, const int *sizes, bool variant) {
  (void)variant;
  enum { FIRST_FILTERS = 16, SECOND_FILTERS = 32 };
  const int batch = sizes[0];
  const int width = sizes[1];
  const int labels = sizes[2];
  const int units = sizes[3];
  add_pooled_blocks(b, FIRST_FILTERS, SECOND_FILTERS);
  cleat_lstm_options both_ways;
  cleat_lstm_options_init(&both_ways);
  both_ways.direction = CLEAT_BOTH;
  b->layers[4] = cleat_lstm_create(b->params, "lstm", SECOND_FILTERS * LINE_HEIGHT / 4, units, &both_ways);
  b->layers[5] = cleat_dense_create(b->params, "out", 2 * units, OCR_CLASSES, NULL);
  cleat_optimizer_options adam;
  cleat_optimizer_options_init(&adam, "adam");
  adam.clip_global_norm = 5;
  b->optimizer = cleat_optimizer_create(b->params, &adam);
  b->x = bench_random_floats(b, SHAPE(batch, 1, LINE_HEIGHT, width));
  b->y = bench_random_labels(b, SHAPE(batch, labels), 1, OCR_CLASSES);
  b->step = ocr_step;
}

static void send_input(bench *b) { cleat_write(b->x, b->host_input, cleat_elements(b->x)); }

static void fetch_result(bench *b, cleat_tensor *result) {
  b->result = result;
  free(tensor_download(result));
}

static void predict_mlp_step(bench *b) {
  send_input(b);
  fetch_result(b, forward(b, b->x, 0, MAX_BENCH_LAYERS));
}

static void predict_ocr_step(bench *b) {
  send_input(b);
  fetch_result(b, recognise(b));
}

/* Turns a training workload into one that goes from host memory to host memory. */
static void predict_instead(bench *b, void (*step)(bench *b)) {
  cleat_tape_set_mode(b->tape, CLEAT_INFERENCE);
  b->host_input = tensor_download(b->x);
  b->step = step;
}

static void prepare_predict_mlp(bench *b, const int *sizes, bool variant) {
  prepare_mlp(b, sizes, variant);
  predict_instead(b, predict_mlp_step);
}

static void prepare_predict_ocr(bench *b, const int *sizes, bool variant) {
  const int batch = sizes[0];
  const int width = sizes[1];
  const int units = sizes[2];
  prepare_ocr(b, (const int[]){batch, width, 1, units}, variant);
  predict_instead(b, predict_ocr_step);
}

static void ctc_step(bench *b) {
  b->watched = cleat_watch(b->tape, b->x);
  learn(b, cleat_mean(b->tape, cleat_ctc(b->tape, b->watched, b->y, NULL)));
}

static void prepare_ctc(bench *b, const int *sizes, bool variant) {
  (void)variant;
  b->x = bench_random_floats(b, SHAPE(sizes[0], sizes[1], CTC_CLASSES));
  b->y = bench_random_labels(b, SHAPE(sizes[0], sizes[2]), 1, CTC_CLASSES);
  b->step = ctc_step;
}

static void batchnorm_step(bench *b) {
  b->watched = cleat_watch(b->tape, b->x);
  b->result = cleat_apply(b->tape, b->layers[0], b->watched);
  cleat_backward_from(b->tape, &b->result, &b->y, 1);
  if (!b->keeps_gradients) cleat_params_discard_gradients(b->params);
}

static void prepare_batchnorm(bench *b, const int *sizes, bool variant) {
  (void)variant;
  const shape s = SHAPE(sizes[0], sizes[1], sizes[2], sizes[3]);
  b->layers[0] = cleat_batchnorm_create(b->params, "bn", sizes[1], NULL);
  b->x = bench_random_floats(b, s);
  b->y = bench_random_floats(b, s);
  b->step = batchnorm_step;
}

enum { UPDATED_TENSORS = 64 };

/* A step leaves the gradients in place, so offering them again costs nothing, as in the peers. */
static void update_step(bench *b) {
  cleat_tensor *gradients[UPDATED_TENSORS];
  for (int i = 0; i < UPDATED_TENSORS; i++) gradients[i] = b->params->all.items[i].tensor->gradient;
  cleat_params_add_gradients(b->params, gradients, UPDATED_TENSORS);
  cleat_optimizer_step(b->optimizer);
}

static void prepare_update(bench *b, const int *sizes, bool constrained) {
  for (int i = 0; i < UPDATED_TENSORS; i++) {
    char name[8];
    format_text(name, sizeof name, "%d", i);
    fill_normal(cleat_param_create(b->params, name, CLEAT_ROLE_WEIGHT, 2, sizes));
  }
  cleat_optimizer_options options;
  cleat_optimizer_options_init(&options, constrained ? "adadelta_maxnorm" : "adam");
  options.clip_global_norm = constrained ? 5 : 0;
  b->optimizer = cleat_optimizer_create(b->params, &options);
  for (int i = 0; i < cleat_params_count(b->params); i++)
    fill_normal(gradient_sink(cleat_param_at(b->params, i)).tensor);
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

static void prepare_glove(bench *b, const int *sizes, bool variant) {
  (void)variant;
  cleat_sparse_options options;
  cleat_glove_options_init(&options);
  for (int i = 0; i < COUNT_OF(b->tables); i++) {
    cleat_tensor *table = tape_tensor(b->data, SHAPE(sizes[0], GLOVE_DIMENSIONS));
    initialize_within(table, 1.0 / GLOVE_DIMENSIONS);
    b->tables[i] = cleat_sparse_adagrad_create(table, &options);
  }
  b->x = tape_tensor(b->data, SHAPE(GLOVE_PAIRS));
  tensor_fill(b->x, 0.5F);
  b->y = bench_random_labels(b, SHAPE(GLOVE_BATCHES, 2, GLOVE_PAIRS), 0, sizes[0]);
  b->step = glove_step;
}

static const char lstm_sizes[] = "batch, frames, inputs, units";

const workload workloads[] = {
    {"gemm", prepare_gemm, false, "m, k, n", {1024, 1024, 1024}, {131, 67, 259}},
    {"mlp", prepare_mlp, false, "batch, inputs, units", {128, 784, 512}, {37, 83, 131}},
    {"mlp-bn", prepare_mlp, true, "batch, inputs, units", {128, 784, 512}, {37, 83, 131}},
    {"cnn", prepare_cnn, false, "filters, filters, batch, side", {32, 64, 64, 28}, {7, 13, 5, 19}},
    {"lstm-small", prepare_lstm, false, lstm_sizes, {10, 20, 11, 50}, {1, 7, 3, 17}},
    {"lstm-bi", prepare_lstm, true, lstm_sizes, {32, 100, 40, 128}, {23, 11, 13, 67}},
    {"lstm-medium", prepare_lstm, false, lstm_sizes, {32, 100, 128, 256}, {17, 6, 33, 131}},
    {"lstm-large", prepare_lstm, false, lstm_sizes, {64, 50, 512, 512}, {3, 5, 65, 259}},
    {"ocr", prepare_ocr, false, "batch, width, labels, units", {16, 640, 50, 128}, {3, 37, 3, 19}},
    {"gru", prepare_gru, true, lstm_sizes, {32, 100, 40, 128}, {23, 11, 13, 67}},
    {"resnet", prepare_resnet, false, "batch, side, filters", {16, 96, 64}, {3, 67, 5}},
    {"mobilenet", prepare_mobilenet, false, "batch, side", {32, 64}, {3, 37}},
    {"text-cnn", prepare_text_cnn, false, "batch, words, vocabulary, units", {50, 56, 19000, 300}, {3, 19, 67, 13}},
    {"transformer", prepare_transformer, false, "batch, tokens, channels, heads", {32, 128, 128, 4}, {3, 37, 21, 3}},
    {"predict-mlp", prepare_predict_mlp, false, "batch, inputs, units", {1, 784, 512}, {3, 83, 131}},
    {"predict-ocr", prepare_predict_ocr, false, "batch, width, units", {1, 640, 128}, {1, 37, 19}},
    {"ctc", prepare_ctc, false, "batch, frames, labels", {64, 150, 40}, {3, 301, 131}},
    {"batchnorm", prepare_batchnorm, false, "batch, channels, height, width", {64, 64, 32, 32}, {7, 5, 37, 67}},
    {"adam", prepare_update, false, "rows, columns", {512, 512}, {67, 259}},
    {"adadelta-maxnorm", prepare_update, true, "rows, columns", {512, 512}, {67, 259}},
    {"glove", prepare_glove, false, "rows", {40000}, {0}},
    {"glove-large", prepare_glove, false, "rows", {400000}, {0}},
    {0},
};

const workload *workload_find(error_state *err, const char *name) {
  const char *names[COUNT_OF(workloads)];
  for (int i = 0; i < COUNT_OF(workloads); i++) names[i] = workloads[i].name;
  const int found = find_word(names, name);
  if (found < 0) fail_unknown(err, "workload", name, names);
  return found < 0 ? NULL : &workloads[found];
}

bench bench_open(cleat_context *ctx, const workload *work, const int *sizes) {
  cleat_seed(ctx, 0);
  bench b = {
      .ctx = ctx, .tape = cleat_tape_create(ctx), .data = cleat_tape_create(ctx), .params = cleat_params_create(ctx)};
  if (cleat_ok(ctx)) work->prepare(&b, sizes, work->variant);
  return b;
}

void bench_model_step(bench *b) { learn(b, model_loss(b->tape, b->model, b->x, b->y)); }

bench bench_open_job(const job *j) {
  bench b = {.ctx = j->ctx,
             .tape = cleat_tape_create(j->ctx),
             .data = cleat_tape_create(j->ctx),
             .params = j->model->params,
             .optimizer = j->optimizer,
             .model = j->model,
             .step = bench_model_step};
  cleat_seed(j->ctx, 0);
  cleat_batches *batches = batches_create(&j->train, j->settings.batch_size, j->settings.shuffle);
  if (cleat_batches_next(batches, &b.x, &b.y)) {
    tape_keep(b.data, tensor_retain(b.x));
    tape_keep(b.data, tensor_retain(b.y));
  }
  cleat_batches_destroy(batches);
  return b;
}

double bench_time(bench *b, int steps) {
  const double start = seconds_now();
  for (int i = 0; i < steps && cleat_ok(b->ctx); i++) {
    b->step(b);
    cleat_tape_reset(b->tape);
  }
  cleat_finish(b->ctx);
  return (seconds_now() - start) / steps;
}

bench_timing bench_measure(bench *b, bool quick) {
  enum { WARM_UP_STEPS = 3, ROUNDS = 7 };
  const double seconds_a_round = 0.08;
  bench_time(b, quick ? 1 : WARM_UP_STEPS);
  const uint64_t before = cleat_count(b->ctx, CLEAT_LAUNCHES);
  bench_timing timing = {.seconds = bench_time(b, 1), .steps_a_round = 1};
  timing.launches = (int)(cleat_count(b->ctx, CLEAT_LAUNCHES) - before);
  if (quick) return timing;

  timing.steps_a_round += (int)(seconds_a_round / (timing.seconds + 1e-6));
  double rounds[ROUNDS];
  for (int i = 0; i < ROUNDS; i++) rounds[i] = bench_time(b, timing.steps_a_round);
  timing.seconds = median(rounds, ROUNDS);
  return timing;
}

void bench_close(bench *b) {
  if (b->model == b->own_model) cleat_optimizer_destroy(b->optimizer);
  for (int i = 0; i < COUNT_OF(b->tables); i++) cleat_sparse_adagrad_destroy(b->tables[i]);
  if (!b->model) cleat_params_destroy(b->params);
  model_destroy(b->own_model);
  free(b->host_input);
  cleat_tape_destroy(b->tape);
  cleat_tape_destroy(b->data);
  pool_drain(b->ctx);
}
