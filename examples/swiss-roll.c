/* Trains a diffusion model on a two-dimensional Swiss roll, and draws the data beside samples from the model.
 *
 *   swiss-roll [OUT.svg [STEPS]] */
#include "example.h"

#include <math.h>

enum { TRAJECTORY = 200, BASIS = 10, BATCH = 512, HIDDEN = 128, LAYERS = 4, SAMPLES = 4 * BATCH };

typedef float point[2];

typedef struct {
  cleat_context *ctx;
  cleat_tape *tape;
  cleat_layer *layers[LAYERS];
  cleat_diffusion_options options;
  float beta[TRAJECTORY], basis[TRAJECTORY][BASIS];
  double signal[TRAJECTORY + 1]; /* the share of the data's variance that is left before each step */
} model;

static void place_on_roll(double along, point p) {
  const double angle = M_PI * (1.5 + 3 * along);
  p[0] = (float)(angle * cos(angle) / 7);
  p[1] = (float)(angle * sin(angle) / 7);
}

static double draw_normal(void) { return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48()); }

static cleat_tensor *upload(const model *m, int width, const void *rows) {
  cleat_tensor *tensor = cleat_result(m->tape, 2, (int[]){BATCH, width});
  cleat_write(tensor, rows, (size_t)(BATCH * width));
  return tensor;
}

/* The network sees the noisy point and the time, the latter through the schedule's basis. */
static cleat_gaussian reverse_step(const model *m, cleat_tensor *x, const int times[BATCH]) {
  float beta[BATCH];
  float basis[BATCH][BASIS];
  for (int b = 0; b < BATCH; b++) {
    beta[b] = m->beta[times[b]];
    for (int j = 0; j < BASIS; j++) basis[b][j] = m->basis[times[b]][j];
  }
  cleat_tensor *h = cleat_concatenate(m->tape, (cleat_tensor *[]){x, upload(m, BASIS, basis)}, 2, 1);
  for (int i = 0; i < LAYERS; i++) h = cleat_apply(m->tape, m->layers[i], h);
  return cleat_diffusion_step(m->tape, x, cleat_slice(m->tape, h, 1, 0, 2), cleat_slice(m->tape, h, 1, 2, 2), beta,
                              BATCH, &m->options);
}

/* Up to a constant, the divergence of the reverse step from the true one, which knows the clean point. */
static cleat_tensor *batch_loss(const model *m) {
  point noisy[BATCH];
  point true_mean[BATCH];
  point true_variance[BATCH];
  point clean;
  int times[BATCH];
  for (int b = 0; b < BATCH; b++) {
    /* The early steps draw the fine detail, so they get more of the batch. */
    const int t = times[b] = (int)(TRAJECTORY * pow(drand48(), 3));
    const double beta = m->beta[t];
    const double before = m->signal[t];
    const double after = m->signal[t + 1];
    place_on_roll(drand48(), clean);
    for (int d = 0; d < 2; d++) {
      noisy[b][d] = (float)(sqrt(after) * clean[d] + sqrt(1 - after) * draw_normal());
      true_mean[b][d] =
          (float)((sqrt(before) * beta * clean[d] + sqrt(1 - beta) * (1 - before) * noisy[b][d]) / (1 - after));
      true_variance[b][d] = (float)(beta * (1 - before) / (1 - after));
    }
  }
  cleat_tape *tape = m->tape;
  const cleat_gaussian step = reverse_step(m, upload(m, 2, noisy), times);
  cleat_tensor *miss = cleat_subtract(tape, step.mu, upload(m, 2, true_mean));
  cleat_tensor *spread = cleat_add(tape, cleat_multiply(tape, miss, miss), upload(m, 2, true_variance));
  cleat_tensor *surprise = cleat_divide(tape, spread, cleat_multiply(tape, step.sigma, step.sigma));
  return cleat_mean(tape, cleat_add(tape, cleat_log(tape, step.sigma), cleat_scale(tape, surprise, 0.5)));
}

/* From pure noise back to the start. The last step gives its mean. */
static void sample(const model *m, point samples[SAMPLES]) {
  cleat_tape *tape = m->tape;
  cleat_tape_set_mode(tape, CLEAT_INFERENCE);
  for (int first = 0; first < SAMPLES; first += BATCH, cleat_tape_reset(tape)) {
    const cleat_tensor *zeros = upload(m, 2, (point[BATCH]){0});
    cleat_tensor *x = cleat_sample_normal(tape, zeros, NULL);
    for (int t = TRAJECTORY - 1, times[BATCH]; t >= 0; t--) {
      for (int b = 0; b < BATCH; b++) times[b] = t;
      const cleat_gaussian step = reverse_step(m, x, times);
      x = t ? cleat_add(tape, step.mu, cleat_multiply(tape, step.sigma, cleat_sample_normal(tape, zeros, NULL)))
            : step.mu;
    }
    cleat_read(x, samples + first, 2 * BATCH);
  }
  cleat_tape_set_mode(tape, CLEAT_TRAINING);
}

/* The mean distance from a point of one set to the nearest of another. */
static double distance_between(point from[SAMPLES], point to[SAMPLES]) {
  double total = 0;
  for (int i = 0; i < SAMPLES; i++) {
    float nearest = INFINITY;
    for (int j = 0; j < SAMPLES; j++) nearest = fminf(nearest, hypotf(from[i][0] - to[j][0], from[i][1] - to[j][1]));
    total += nearest;
  }
  return total / SAMPLES;
}

static void draw(const char *path, point roll[SAMPLES], point samples[SAMPLES]) {
  FILE *svg = open_or_exit(path, "w");
  fputs("<svg xmlns='http://www.w3.org/2000/svg' width='800' height='400' font-family='sans-serif'>\n"
        "<rect width='800' height='400' fill='white'/><text x='10' y='20'>data</text><text x='410' "
        "y='20'>samples</text>\n",
        svg);
  for (int side = 0; side < 2; side++) {
    fprintf(svg, "<path stroke='%s' stroke-width='3' stroke-linecap='round' d='", side ? "#d55e00" : "#0072b2");
    for (int i = 0; i < SAMPLES; i++) {
      const float *p = side ? samples[i] : roll[i];
      fprintf(svg, "M%.0f %.0fh0", 200 + 400 * side + 85.0 * p[0], 210 - 85.0 * p[1]);
    }
    fputs("'/>\n", svg);
  }
  fputs("</svg>\n", svg);
  close_or_exit(svg, path);
}

int main(int argc, char **argv) {
  const int steps = count_argument(argc, argv, 2, 20000);
  static model m;
  m.ctx = cleat_open(NULL);
  m.tape = cleat_tape_create(m.ctx);
  cleat_diffusion_options_init(&m.options);
  m.options.trajectory_length = TRAJECTORY;
  m.options.n_basis = BASIS;
  cleat_diffusion_schedule(m.ctx, m.beta, &m.basis[0][0], &m.options);
  m.signal[0] = 1;
  for (int t = 0; t < TRAJECTORY; t++) m.signal[t + 1] = m.signal[t] * (1 - m.beta[t]);

  cleat_params *params = cleat_params_create(m.ctx);
  m.layers[0] = rectified_dense(params, "fc1", 2 + BASIS, HIDDEN);
  m.layers[1] = rectified_dense(params, "fc2", HIDDEN, HIDDEN);
  m.layers[2] = rectified_dense(params, "fc3", HIDDEN, HIDDEN);
  m.layers[3] = cleat_dense_create(params, "out", HIDDEN, 4, NULL);
  const cleat_optimizer_options adam = annealed_adam(0.005, steps);
  cleat_optimizer *optimizer = cleat_optimizer_create(params, &adam);

  static point roll[SAMPLES];
  static point untrained[SAMPLES];
  static point trained[SAMPLES];
  for (int i = 0; i < SAMPLES; i++) place_on_roll((i + 0.5) / SAMPLES, roll[i]);
  sample(&m, untrained);
  for (int step = 0; step < steps && cleat_ok(m.ctx); step++) {
    cleat_backward(m.tape, batch_loss(&m));
    cleat_optimizer_step(optimizer);
    cleat_tape_reset(m.tape);
  }
  sample(&m, trained);

  if (cleat_ok(m.ctx)) {
    printf("samples' distance to the roll, untrained: %.4f\n", distance_between(untrained, roll));
    printf("samples' distance to the roll, trained: %.4f\n", distance_between(trained, roll));
    printf("the roll's distance to the samples, which shows any gaps: %.4f\n", distance_between(roll, trained));
    draw(argc > 1 ? argv[1] : "swiss-roll.svg", roll, trained);
  }
  return conclude(m.ctx);
}
