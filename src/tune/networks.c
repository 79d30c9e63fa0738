#include "tune/networks.h"

#include "base/text.h"
#include "io/description.h"

enum { CLASSES = 10, DESCRIPTION_CAPACITY = 4096 };

PRINTF_LIKE(3) static void build(bench *b, const cleat_optimizer_options *optimizer, const char *format, ...) {
  char text[DESCRIPTION_CAPACITY];
  va_list arguments;
  va_start(arguments, format);
  format_list(text, sizeof text, format, arguments);
  va_end(arguments);
  b->own_model = model_create(b->ctx, yaml_parse(&b->ctx->error, "the workload", text), NULL);
  if (!b->own_model) return;
  cleat_params_destroy(b->params);
  b->model = b->own_model;
  b->params = b->own_model->params;
  b->optimizer = cleat_optimizer_create(b->params, optimizer);
  b->step = bench_model_step;
}

static cleat_optimizer_options with_momentum(void) {
  cleat_optimizer_options sgd;
  cleat_optimizer_options_init(&sgd, "sgd");
  sgd.lr = 1e-3;
  sgd.momentum = 0.9;
  return sgd;
}

static void draw_images(bench *b, int batch, int side) {
  b->x = bench_random_floats(b, SHAPE(batch, 3, side, side));
  b->y = bench_random_labels(b, SHAPE(batch), 0, CLASSES);
}

#define RESNET                                                                                                         \
  "input: {shape: [3, %d, %d]}\n"                                                                                      \
  "loss: cross_entropy\n"                                                                                              \
  "model:\n"                                                                                                           \
  "- {type: conv2d, filters: %d, kernel: 7, stride: 2, padding: 3, bias: false}\n"                                     \
  "- {type: batchnorm, activation: relu}\n"                                                                            \
  "- {type: maxpool, kernel: 3, stride: 2, padding: 1}\n"                                                              \
  "- {type: block, repeat: 2, with: {filters: %d}, layers: &same [\n"                                                  \
  "   {type: conv2d, filters: $filters, padding: 1, bias: false}, {type: batchnorm, activation: relu},\n"              \
  "   {type: conv2d, filters: $filters, padding: 1, bias: false}, {type: batchnorm, name: body},\n"                    \
  "   {type: add, from: [body, input]}, relu]}\n"                                                                      \
  "- {type: block, with: {filters: %d}, layers: &stage [\n"                                                            \
  "   {type: conv2d, filters: $filters, stride: 2, padding: 1, bias: false}, {type: batchnorm, activation: relu},\n"   \
  "   {type: conv2d, filters: $filters, padding: 1, bias: false}, {type: batchnorm, name: body},\n"                    \
  "   {type: conv2d, from: input, filters: $filters, kernel: 1, stride: 2, bias: false},\n"                            \
  "   {type: batchnorm, name: skip}, {type: add, from: [body, skip]}, relu, {type: block, layers: *same}]}\n"          \
  "- {type: block, with: {filters: %d}, layers: *stage}\n"                                                             \
  "- {type: block, with: {filters: %d}, layers: *stage}\n"                                                             \
  "- global_avgpool\n"                                                                                                 \
  "- {type: dense, units: %d}\n"

void prepare_resnet(bench *b, const int *sizes, bool variant) {
  (void)variant;
  const int side = sizes[1];
  const int filters = sizes[2];
  const cleat_optimizer_options sgd = with_momentum();
  build(b, &sgd, RESNET, side, side, filters, filters, 2 * filters, 4 * filters, 8 * filters, CLASSES);
  draw_images(b, sizes[0], side);
}

#define MOBILENET                                                                                                      \
  "input: {shape: [3, %d, %d]}\n"                                                                                      \
  "loss: cross_entropy\n"                                                                                              \
  "model:\n"                                                                                                           \
  "- {type: conv2d, filters: 16, stride: 2, padding: 1, bias: false}\n"                                                \
  "- batchnorm\n"                                                                                                      \
  "- relu6\n"                                                                                                          \
  "- {type: block, with: {first: 96, second: 144, out: 24}, layers: &stage [\n"                                        \
  "   {type: block, name: down, with: {wide: $first, stride: 2}, layers: &inverted [\n"                                \
  "     {type: conv2d, filters: $wide, kernel: 1, bias: false}, batchnorm, relu6,\n"                                   \
  "     {type: conv2d, filters: $wide, groups: $wide, stride: $stride, padding: 1, bias: false}, batchnorm, relu6,\n"  \
  "     {type: conv2d, filters: $out, kernel: 1, bias: false}, batchnorm]},\n"                                         \
  "   {type: block, name: same, with: {wide: $second, stride: 1}, layers: *inverted},\n"                               \
  "   {type: add, from: [down, same]}]}\n"                                                                             \
  "- {type: block, with: {first: 144, second: 192, out: 32}, layers: *stage}\n"                                        \
  "- {type: block, with: {first: 192, second: 384, out: 64}, layers: *stage}\n"                                        \
  "- global_avgpool\n"                                                                                                 \
  "- {type: dense, units: %d}\n"

void prepare_mobilenet(bench *b, const int *sizes, bool variant) {
  (void)variant;
  const int side = sizes[1];
  const cleat_optimizer_options sgd = with_momentum();
  build(b, &sgd, MOBILENET, side, side, CLASSES);
  draw_images(b, sizes[0], side);
}

#define TEXT_CNN                                                                                                       \
  "input: {shape: [%d]}\n"                                                                                             \
  "loss: cross_entropy\n"                                                                                              \
  "model:\n"                                                                                                           \
  "- {type: embedding, name: words, rows: %d, units: %d}\n"                                                            \
  "- {type: block, name: three, from: words, with: {width: 3}, layers: &branch [\n"                                    \
  "   {type: conv1d, filters: 100, kernel: $width}, relu, global_maxpool]}\n"                                          \
  "- {type: block, name: four, from: words, with: {width: 4}, layers: *branch}\n"                                      \
  "- {type: block, name: five, from: words, with: {width: 5}, layers: *branch}\n"                                      \
  "- {type: concat, from: [three, four, five]}\n"                                                                      \
  "- dropout\n"                                                                                                        \
  "- {type: dense, units: %d}\n"

/* Kim (2014). */
void prepare_text_cnn(bench *b, const int *sizes, bool variant) {
  (void)variant;
  const int batch = sizes[0];
  const int words = sizes[1];
  const int rows = sizes[2];
  cleat_optimizer_options adadelta;
  cleat_optimizer_options_init(&adadelta, "adadelta");
  adadelta.rho = 0.95;
  build(b, &adadelta, TEXT_CNN, words, rows, sizes[3], CLASSES);
  b->x = bench_random_labels(b, SHAPE(batch, words), 0, rows);
  b->y = bench_random_labels(b, SHAPE(batch), 0, CLASSES);
}

#define TRANSFORMER                                                                                                    \
  "input: {shape: [%d]}\n"                                                                                             \
  "loss: cross_entropy\n"                                                                                              \
  "model:\n"                                                                                                           \
  "- {type: embedding, rows: %d, units: %d}\n"                                                                         \
  "- {type: positions, kind: learned, length: %d}\n"                                                                   \
  "- {type: block, repeat: 2, layers: [\n"                                                                             \
  "   layernorm, {type: attention, name: heads, heads: %d, causal: true},\n"                                           \
  "   {type: add, name: mixed, from: [input, heads]},\n"                                                               \
  "   layernorm, {type: dense, units: %d}, gelu, {type: dense, name: back, units: %d},\n"                              \
  "   {type: add, from: [mixed, back]}]}\n"                                                                            \
  "- layernorm\n"                                                                                                      \
  "- {type: dense, units: %d}\n"

void prepare_transformer(bench *b, const int *sizes, bool variant) {
  (void)variant;
  enum { SYMBOLS = 100 };
  const int batch = sizes[0];
  const int tokens = sizes[1];
  const int channels = sizes[2];
  const int heads = sizes[3];
  build(b, NULL, TRANSFORMER, tokens, SYMBOLS, channels, tokens, heads, 4 * channels, channels, SYMBOLS);
  b->x = bench_random_labels(b, SHAPE(batch, tokens), 0, SYMBOLS);
  b->y = bench_random_labels(b, SHAPE(batch, tokens), 0, SYMBOLS);
}
