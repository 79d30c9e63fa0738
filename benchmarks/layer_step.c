/* Times a training step of one layer for benchmarks/sweep.py, and prints its milliseconds. The step is forward,
 * backward to the input and the parameters, and SGD. */
#include "../tools/cleat/command.h"
#include "base/text.h"
#include "tune/workloads.h"

static cleat_layer *make_dense(bench *b, const int *sizes) {
  enum { BATCH, INPUTS, UNITS };
  b->x = bench_random_floats(b, SHAPE(sizes[BATCH], sizes[INPUTS]));
  return cleat_dense_create(b->params, "layer", sizes[INPUTS], sizes[UNITS], NULL);
}

static cleat_layer *make_conv(bench *b, const int *sizes) {
  enum { BATCH, CHANNELS, HEIGHT, WIDTH, FILTERS, GROUPS, KERNEL, STRIDE = KERNEL + 2, PADDING = STRIDE + 2 };
  cleat_conv2d_options options;
  cleat_conv2d_options_init(&options);
  options.groups = sizes[GROUPS];
  for (int axis = 0; axis < 2; axis++) {
    options.kernel[axis] = sizes[KERNEL + axis];
    options.stride[axis] = sizes[STRIDE + axis];
    options.padding[axis] = sizes[PADDING + axis];
  }
  b->x = bench_random_floats(b, SHAPE(sizes[BATCH], sizes[CHANNELS], sizes[HEIGHT], sizes[WIDTH]));
  return cleat_conv2d_create(b->params, "layer", sizes[CHANNELS], sizes[FILTERS], &options);
}

enum { SEQUENCES, FRAMES, FEATURES };
enum { STATE_UNITS = FEATURES + 1, DIRECTIONS };

static void draw_sequences(bench *b, const int *sizes) {
  b->x = bench_random_floats(b, SHAPE(sizes[SEQUENCES], sizes[FRAMES], sizes[FEATURES]));
}

static cleat_layer *make_lstm(bench *b, const int *sizes) {
  cleat_lstm_options options;
  cleat_lstm_options_init(&options);
  options.direction = sizes[DIRECTIONS] == 2 ? CLEAT_BOTH : CLEAT_FORWARD;
  draw_sequences(b, sizes);
  return cleat_lstm_create(b->params, "layer", sizes[FEATURES], sizes[STATE_UNITS], &options);
}

static cleat_layer *make_gru(bench *b, const int *sizes) {
  cleat_gru_options options;
  cleat_gru_options_init(&options);
  options.direction = sizes[DIRECTIONS] == 2 ? CLEAT_BOTH : CLEAT_FORWARD;
  draw_sequences(b, sizes);
  return cleat_gru_create(b->params, "layer", sizes[FEATURES], sizes[STATE_UNITS], &options);
}

static cleat_layer *make_attention(bench *b, const int *sizes) {
  enum { HEADS = FEATURES + 1, CAUSAL };
  cleat_attention_options options;
  cleat_attention_options_init(&options);
  options.heads = sizes[HEADS];
  options.causal = sizes[CAUSAL];
  draw_sequences(b, sizes);
  return cleat_attention_create(b->params, "layer", sizes[FEATURES], &options);
}

enum { MOST_SIZES = 12 };

static const char *const kind_names[] = {"dense", "conv", "lstm", "gru", "attention", NULL};
static const struct {
  cleat_layer *(*make)(bench *b, const int *sizes);
  int size_count;
} kinds[] = {{make_dense, 3}, {make_conv, MOST_SIZES}, {make_lstm, 5}, {make_gru, 5}, {make_attention, 5}};

static void step(bench *b) {
  cleat_tensor *y = cleat_apply(b->tape, b->layers[0], cleat_watch(b->tape, b->x));
  if (y && !b->y) b->y = bench_random_floats(b, y->shape);
  cleat_backward_from(b->tape, &y, &b->y, 1);
  cleat_optimizer_step(b->optimizer);
}

static void prepare(bench *b, const int *kind_and_sizes, bool variant) {
  (void)variant;
  b->layers[0] = kinds[kind_and_sizes[0]].make(b, kind_and_sizes + 1);
  cleat_optimizer_options sgd;
  cleat_optimizer_options_init(&sgd, "sgd");
  sgd.lr = 1e-9; /* the gradient never changes, so a usual rate would run the weights away */
  b->optimizer = cleat_optimizer_create(b->params, &sgd);
  b->step = step;
}

static bool parse_layer(char *const *words, int count, int *kind_and_sizes) {
  const int kind = count > 0 ? find_word(kind_names, words[0]) : -1;
  if (kind < 0 || count != 1 + kinds[kind].size_count) return false;
  kind_and_sizes[0] = kind;
  for (int i = 1; i < count; i++) {
    double size;
    if (!parse_number(words[i], &size) || !(size >= 0 && size <= 1 << 24)) return false;
    kind_and_sizes[i] = (int)size;
  }
  return true;
}

int main(int argc, char **argv) {
  const bool profiles = argc > 1 && same_text(argv[1], "--profile");
  const int first = 1 + profiles;
  int kind_and_sizes[1 + MOST_SIZES];
  if (!parse_layer(argv + first, argc - first, kind_and_sizes)) {
    fputs("usage: layer-step [--profile] KIND SIZE..., as benchmarks/sweep.py prints them\n", stderr);
    return EXIT_FAILURE;
  }
  cleat_context *ctx = open_device(NULL);
  if (!cleat_ok(ctx)) return conclude(ctx);
  bench b = bench_open(ctx, &(workload){.prepare = prepare}, kind_and_sizes);
  const bench_timing timing = bench_measure(&b, false);
  if (cleat_ok(ctx)) printf("%.5f\n", 1e3 * timing.seconds);
  if (profiles && profile_start(ctx)) {
    bench_time(&b, timing.steps_a_round);
    print_profile(ctx, timing.steps_a_round);
  }
  bench_close(&b);
  return conclude(ctx);
}
