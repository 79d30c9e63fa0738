/* Trains a spike-and-slab RBM (Courville 2011) on Fashion-MNIST patches by Gibbs sampling, and draws its filters.
 *
 *   spike-and-slab [OUT.png [STEPS]]
 *
 * Each hidden unit has a binary spike h and a real slab s of precision 1. With the response r = W v:
 *
 *   P(h = 1 | v) = sigmoid(r^2 / 2 + b)      s | v, h ~ N(h r, 1)      v | s, h ~ N(W^T (s h) / L, 1 / L), bounded */
#include "example.h"

#include <math.h>
#include <png.h>

enum { IMAGE = 28, SIDE = 10, VISIBLE = SIDE * SIDE, GRID = 10, HIDDEN = GRID * GRID, BATCH = 128, GIBBS_STEPS = 3 };
static const float visible_precision = 8, bound = 4, contrast = 4;

typedef struct {
  cleat_tape *tape;
  cleat_tensor *filters, *bias, *precision;
} rbm;

/* One patch from a random place in each image, less its mean. NULL after an error. */
static cleat_tensor *next_patches(cleat_tape *tape, cleat_batches *batches) {
  static float images[BATCH][IMAGE][IMAGE];
  static float patches[BATCH][VISIBLE];
  cleat_tensor *x = NULL;
  /* An epoch ends with a smaller batch and then with none. */
  for (int tries = 0; tries < 3 && cleat_dim(x, 0) != BATCH; tries++) cleat_batches_next(batches, &x, NULL);
  if (!cleat_read(x, images, BATCH * IMAGE * IMAGE)) return NULL;
  for (int b = 0; b < BATCH; b++) {
    const long top = lrand48() % (IMAGE - SIDE + 1);
    const long left = lrand48() % (IMAGE - SIDE + 1);
    float mean = 0;
    for (int i = 0; i < VISIBLE; i++) mean += (patches[b][i] = images[b][top + i / SIDE][left + i % SIDE]) / VISIBLE;
    for (int i = 0; i < VISIBLE; i++) patches[b][i] = contrast * (patches[b][i] - mean);
  }
  cleat_tensor *v = cleat_result(tape, 2, (int[]){BATCH, VISIBLE});
  cleat_write(v, patches, BATCH * VISIBLE);
  return v;
}

static cleat_tensor *response(const rbm *m, cleat_tensor *v) {
  return cleat_matmul(m->tape, v, false, m->filters, true);
}

static cleat_tensor *spike_logits(const rbm *m, cleat_tensor *r) {
  return cleat_add(m->tape, cleat_scale(m->tape, cleat_multiply(m->tape, r, r), 0.5), m->bias);
}

static cleat_tensor *visible_mean(const rbm *m, cleat_tensor *spikes, cleat_tensor *slabs) {
  cleat_tensor *pull = cleat_matmul(m->tape, cleat_multiply(m->tape, spikes, slabs), false, m->filters, false);
  return cleat_divide(m->tape, pull, m->precision);
}

static cleat_tensor *gibbs_step(const rbm *m, cleat_tensor *v) {
  cleat_tape *tape = m->tape;
  cleat_tensor *r = response(m, v);
  cleat_tensor *spikes = cleat_sample_bernoulli(tape, cleat_sigmoid(tape, spike_logits(m, r)));
  cleat_tensor *slabs = cleat_sample_normal(tape, cleat_multiply(tape, spikes, r), NULL);
  return cleat_sample_truncated_normal(tape, visible_mean(m, spikes, slabs), m->precision, -bound, bound);
}

/* The part of minus the free energy that depends on the parameters. */
static cleat_tensor *harmony(const rbm *m, cleat_tensor *v) {
  return cleat_mean(m->tape, cleat_softplus(m->tape, spike_logits(m, response(m, v))));
}

/* The squared error of rebuilding patches from their hidden units, as a share of their variance. */
static float reconstruction_error(const rbm *m, cleat_tensor *v) {
  cleat_tape *tape = m->tape;
  cleat_tensor *r = response(m, v);
  cleat_tensor *rebuilt = visible_mean(m, cleat_sigmoid(tape, spike_logits(m, r)), r);
  return cleat_item(
      cleat_divide(tape, cleat_mse(tape, rebuilt, v, NULL), cleat_mean(tape, cleat_multiply(tape, v, v))));
}

static float test_error(const rbm *m, cleat_batches *test) {
  enum { BATCHES = 20 };
  float total = 0;
  for (int i = 0; i < BATCHES; i++, cleat_tape_reset(m->tape))
    total += reconstruction_error(m, next_patches(m->tape, test));
  return total / BATCHES;
}

static bool draw_filters(const cleat_tensor *tensor, const char *path) {
  enum { ZOOM = 4, CELL = (SIDE + 1) * ZOOM, SIZE = GRID * CELL };
  static float filters[HIDDEN][VISIBLE];
  static uint8_t pixels[SIZE][SIZE];
  if (!cleat_read(tensor, filters, HIDDEN * VISIBLE)) return false;
  for (int unit = 0; unit < HIDDEN; unit++) {
    float largest = 1e-9F;
    for (int i = 0; i < VISIBLE; i++) largest = fmaxf(largest, fabsf(filters[unit][i]));
    for (int y = 0; y < SIDE * ZOOM; y++)
      for (int x = 0; x < SIDE * ZOOM; x++)
        pixels[unit / GRID * CELL + ZOOM / 2 + y][unit % GRID * CELL + ZOOM / 2 + x] =
            (uint8_t)lroundf(128 + 127 * filters[unit][y / ZOOM * SIDE + x / ZOOM] / largest);
  }
  png_image image = {.version = PNG_IMAGE_VERSION, .width = SIZE, .height = SIZE, .format = PNG_FORMAT_GRAY};
  const bool written = png_image_write_to_file(&image, path, false, pixels, 0, NULL);
  if (!written) fprintf(stderr, "%s: %s\n", path, image.message);
  return written;
}

static cleat_tensor *initialized(cleat_tensor *tensor, cleat_initializer type, double value) {
  cleat_init_options options;
  cleat_init_options_init(&options);
  options.type = type;
  options.value = value;
  cleat_initialize(tensor, &options);
  return tensor;
}

int main(int argc, char **argv) {
  const int steps = count_argument(argc, argv, 2, 10000);
  cleat_context *ctx = cleat_open(NULL);
  cleat_batches *train =
      cleat_batches_create(cleat_dataset_from_arrays(ctx, FASHION_MNIST("train-images-idx3"),
                                                     FASHION_MNIST("train-labels-idx1"), CLEAT_INT32),
                           BATCH, true);
  cleat_batches *test = cleat_batches_create(
      cleat_dataset_from_arrays(ctx, FASHION_MNIST("t10k-images-idx3"), FASHION_MNIST("t10k-labels-idx1"), CLEAT_INT32),
      BATCH, false);

  cleat_params *params = cleat_params_create(ctx);
  rbm m = {.tape = cleat_tape_create(ctx)};
  m.filters = initialized(cleat_param_create(params, "filters", CLEAT_ROLE_WEIGHT, 2, (int[]){HIDDEN, VISIBLE}),
                          CLEAT_INIT_PYTORCH, 0);
  m.bias =
      initialized(cleat_param_create(params, "bias", CLEAT_ROLE_OTHER, 1, (int[]){HIDDEN}), CLEAT_INIT_CONSTANT, -2);
  m.precision = initialized(cleat_tensor_create(ctx, CLEAT_FLOAT32, 1, (int[]){VISIBLE}, NULL), CLEAT_INIT_CONSTANT,
                            visible_precision);
  cleat_optimizer_options adam = annealed_adam(0.01, steps);
  adam.max_norm = 0.98 * sqrtf(visible_precision); /* a longer filter would give the model an infinite variance */
  cleat_optimizer *optimizer = cleat_optimizer_create(params, &adam);

  const float before = test_error(&m, test);
  for (int step = 0; step < steps && cleat_ok(ctx); step++, cleat_tape_reset(m.tape)) {
    cleat_tensor *data = next_patches(m.tape, train);
    cleat_tensor *fantasy = data;
    for (int i = 0; i < GIBBS_STEPS; i++) fantasy = gibbs_step(&m, fantasy);
    cleat_backward(m.tape, cleat_subtract(m.tape, harmony(&m, fantasy), harmony(&m, data)));
    cleat_optimizer_step(optimizer);
  }
  const float after = test_error(&m, test);
  if (cleat_ok(ctx)) printf("reconstruction error before: %.4f\nreconstruction error after: %.4f\n", before, after);
  const bool drawn = draw_filters(m.filters, argc > 1 ? argv[1] : "filters.png");
  return conclude(ctx) != EXIT_SUCCESS || !drawn;
}
