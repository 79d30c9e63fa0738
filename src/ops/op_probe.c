#include "ops/op_probe.h"

#include "base/numeric.h"
#include "ops/lengths.h"

/* Relative to the size of what is compared. Rounding stays a hundred times below it. */
static const double tolerance = 1e-4;

typedef struct {
  const op_probe *probe;
  cleat_tape *tape;
  random_stream random;
  double *values[MOST_PROBE_OPERANDS];
  cleat_tensor *operands[MOST_PROBE_OPERANDS], *result;
  double *expected, *weights; /* the second is the result's gradient, and zero in its padding */
} probe_run;

/* Values that a float holds exactly, with zeros for the padding of `like`. */
static double *draw(probe_run *run, const cleat_tensor *like) {
  const int32_t *lengths = like->lengths ? tensor_integers(like->lengths) : NULL;
  double *values = NEW(&like->ctx->error, double, like->count);
  for (int i = 0; values && i < like->count; i++)
    if (!is_padding(like->shape, lengths, like->length_axis, i))
      values[i] = (float)random_uniform(&run->random, -0.5, 0.5);
  return values;
}

static void upload(cleat_tensor *to, const double *values) {
  float *narrowed = to && values ? NEW(&to->ctx->error, float, to->count) : NULL;
  if (!narrowed) return;
  for (int i = 0; i < to->count; i++) narrowed[i] = (float)values[i];
  cleat_write(to, narrowed, (size_t)to->count);
  free(narrowed);
}

static void make_operand(probe_run *run, int which) {
  const op_probe *probe = run->probe;
  const shape s = probe->operands[which];
  cleat_tensor *x = s.rank > 0 ? tape_tensor(run->tape, s) : NULL;
  if (!x) return;
  if (which == 0 && probe->lengths) {
    cleat_tensor *lengths = tensor_from_host(x->ctx, CLEAT_INT32, SHAPE(s.dims[0]), probe->lengths);
    tensor_set_lengths(x, tape_keep(run->tape, lengths), probe->length_axis);
  }
  run->values[which] = draw(run, x);
  upload(x, run->values[which]);
  run->operands[which] = probe->with_gradients ? cleat_watch(run->tape, x) : x;
}

/* The sum of the reference's results, each times its weight. */
static double run_reference(const probe_run *run) {
  run->probe->reference(run->values, run->result->shape, run->expected, run->probe->settings);
  double sum = 0;
  for (int i = 0; i < run->result->count; i++) sum += run->weights[i] * run->expected[i];
  return sum;
}

static bool result_agrees(const probe_run *run) {
  float *found = tensor_download(run->result);
  bool agrees = found != NULL;
  run_reference(run);
  for (int i = 0; agrees && i < run->result->count; i++)
    agrees = run->weights[i] == 0 || fabs(found[i] - run->expected[i]) <= tolerance * (1 + fabs(run->expected[i]));
  free(found);
  return agrees;
}

static void move_along(double *values, const double *direction, int count, double distance) {
  for (int i = 0; i < count; i++) values[i] += distance * direction[i];
}

/* Compares the slopes along one random direction, which takes in every element. */
static bool gradient_agrees(probe_run *run, int which) {
  const double step = 1e-6;
  const cleat_tensor *x = run->operands[which];
  float *gradient = tensor_download(gradient_of(x));
  double *direction = gradient ? draw(run, x) : NULL;
  double found = 0;
  double squares = 0;
  double wanted = NAN;
  if (direction) {
    for (int i = 0; i < x->count; i++) {
      found += gradient[i] * direction[i];
      squares += (double)gradient[i] * gradient[i];
    }
    move_along(run->values[which], direction, x->count, step);
    const double ahead = run_reference(run);
    move_along(run->values[which], direction, x->count, -2 * step);
    const double behind = run_reference(run);
    move_along(run->values[which], direction, x->count, step);
    wanted = (ahead - behind) / (2 * step);
  }
  free(gradient);
  free(direction);
  return fabs(found - wanted) <= tolerance * (sqrt(squares) + step) && isfinite(squares);
}

static bool gradients_agree(probe_run *run) {
  cleat_tensor *weights = tape_tensor(run->tape, run->result->shape);
  upload(weights, run->weights);
  bool agree = cleat_backward_from(run->tape, &run->result, &weights, 1);
  for (int i = 0; agree && i < MOST_PROBE_OPERANDS; i++) agree = !run->operands[i] || gradient_agrees(run, i);
  return agree;
}

static bool op_agrees(probe_run *run) {
  for (int i = 0; i < MOST_PROBE_OPERANDS; i++) make_operand(run, i);
  if (!tape_ready(run->tape)) return false;
  run->result = run->probe->apply(run->tape, run->operands, run->probe->settings);
  if (!run->result) return false;
  run->weights = draw(run, run->result);
  run->expected = NEW(&run->tape->ctx->error, double, run->result->count);
  return run->weights && run->expected && result_agrees(run) && (!run->probe->with_gradients || gradients_agree(run));
}

bool probe_op(cleat_context *ctx, const op_probe *probe, const char *subject) {
  /* Parameters count the backward passes since their last step, and this one is none of theirs. */
  const uint64_t passes = ctx->backward_passes;
  probe_run run = {.probe = probe, .tape = cleat_tape_create(ctx), .random = random_open(0, FOR_WEIGHTS, 0)};
  if (run.tape && !op_agrees(&run))
    error_set(&ctx->error, "%s%s is wrong on %s", subject, probe->with_gradients ? " or its gradient" : "",
              ctx->device.name);
  cleat_tape_destroy(run.tape);
  ctx->backward_passes = passes;
  for (int i = 0; i < MOST_PROBE_OPERANDS; i++) free(run.values[i]);
  free(run.weights);
  free(run.expected);
  return healthy(ctx);
}
