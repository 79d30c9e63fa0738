#include "support/op_harness.h"

enum { GUARD = 3, PROBES = 12 };

static random_stream randomness;

int awkward_size(int largest) {
  static const int sizes[] = {1, 2, 3, 5, 7, 13, 15, 16, 17, 31, 33, 63, 64, 65, 67, 97, 129, 257};
  int fitting = 0;
  while (fitting < COUNT_OF(sizes) && sizes[fitting] <= largest) fitting++;
  return sizes[random_below(&randomness, fitting)];
}

static host_array zeros(shape s) {
  const host_array a = {
      .values = calloc((size_t)shape_count(s) + 1, sizeof(double)), .shape = s, .count = (int)shape_count(s)};
  cr_assert(a.values);
  return a;
}

static host_array draw(const operand *spec) {
  if (spec->contents == ABSENT) return (host_array){0};
  host_array a = zeros(spec->shape);
  a.lengths = spec->lengths;
  for (int i = 0; i < a.count; i++) {
    if (is_padding(a.shape, a.lengths, spec->length_axis, i)) continue;
    a.values[i] = spec->contents == LABELS ? spec->first_label + random_below(&randomness, spec->classes)
                  : spec->contents == NORMAL
                      ? spec->centre + (spec->spread > 0 ? spec->spread : 1) * random_normal(&randomness)
                      : random_uniform(&randomness, 0.1, 1);
  }
  for (int row = 0; spec->contents == DISTRIBUTIONS && row < a.count; row += last_dim(a.shape)) {
    double total = 0;
    for (int i = row; i < row + last_dim(a.shape); i++) total += a.values[i];
    for (int i = row; i < row + last_dim(a.shape); i++) a.values[i] /= total;
  }
  for (int i = 0; i < a.count; i++) a.values[i] = (float)a.values[i];
  return a;
}

static cleat_tensor *upload(cleat_tape *tape, host_array a, const operand *spec) {
  union {
    float real;
    int32_t integer;
  } *words = calloc((size_t)a.count + GUARD + GUARD, sizeof *words);
  cr_assert(words);
  for (int i = -GUARD; i < a.count + GUARD; i++) {
    if (i < 0 || i >= a.count || is_padding(a.shape, a.lengths, spec->length_axis, i))
      words[GUARD + i].real = NAN;
    else if (spec->contents == LABELS)
      words[GUARD + i].integer = (int32_t)a.values[i];
    else
      words[GUARD + i].real = (float)a.values[i];
  }
  const cleat_type type = spec->contents == LABELS ? CLEAT_INT32 : CLEAT_FLOAT32;
  const cleat_tensor *guarded = tape_keep(tape, tensor_from_host(tape->ctx, type, SHAPE(a.count + 2 * GUARD), words));
  free(words);
  return tape_keep(tape, tensor_view(guarded, GUARD, a.shape));
}

typedef struct {
  const op_case *test;
  host_array in[MAX_OPERANDS], expected, dy;
} expectations;

static double weighted_output(const expectations *e) {
  const host_array out = zeros(e->expected.shape);
  e->test->reference(e->in, out, e->test->settings);
  double sum = 0;
  for (int i = 0; i < out.count; i++)
    if (e->dy.values[i] != 0) sum += out.values[i] * e->dy.values[i];
  free(out.values);
  return sum;
}

static double slope_along(const expectations *e, host_array x, const double *direction) {
  const double step = 1e-7;
  double ends[2];
  for (int side = 0; side < 2; side++) {
    for (int i = 0; i < x.count; i++) x.values[i] += (side ? step : -step) * direction[i];
    ends[side] = weighted_output(e);
    for (int i = 0; i < x.count; i++) x.values[i] = (float)(x.values[i] - (side ? step : -step) * direction[i]);
  }
  return (ends[1] - ends[0]) / (2 * step);
}

/* The op ran twice, so that its backward pass both overwrote and added. */
static void check_gradient(const expectations *e, int which, const cleat_tensor *twice, double tolerance,
                           const char *what) {
  const host_array x = e->in[which];
  const host_array direction = zeros(x.shape);
  const int axis = e->test->operands[which].length_axis;
  cr_assert(twice, "%s: operand %d has no gradient", what, which);
  float *gradient = tensor_download(twice);
  double largest = 1e-2;
  for (int i = 0; i < x.count; i++) {
    largest = fmax(largest, fabsf(gradient[i]) / 2);
    if (is_padding(x.shape, x.lengths, axis, i) && gradient[i] != 0) cr_assert_fail("%s: padding has a gradient", what);
  }
  /* The first probe is along a random direction, which takes in every element. The others are single elements. */
  for (int probe = 0; probe < PROBES && x.count > 0; probe++) {
    const int chosen = probe == 1 ? x.count - 1 : random_below(&randomness, x.count);
    double got = 0;
    for (int i = 0; i < x.count; i++) {
      direction.values[i] = is_padding(x.shape, x.lengths, axis, i) ? 0
                            : probe                                 ? i == chosen
                                                                    : random_normal(&randomness);
      got += direction.values[i] * gradient[i] / 2;
    }
    const double wanted = slope_along(e, x, direction.values);
    cr_assert(fabs(got - wanted) <= tolerance * largest * (probe ? 1 : sqrt(x.count)) + 1e-6,
              "%s: the gradient of operand %d at %d is %.9g, not %.9g", what, which, probe ? chosen : -1, got, wanted);
  }
  free(gradient);
  free(direction.values);
}

static void expect_result(expectations *e, const cleat_tensor *y) {
  e->expected = zeros(y->shape);
  e->dy = draw(&(operand){.shape = y->shape, .contents = NORMAL});
  e->test->reference(e->in, e->expected, e->test->settings);
  const int32_t *lengths = y->lengths ? tensor_integers(y->lengths) : NULL;
  for (int i = 0; i < y->count; i++)
    if (is_padding(y->shape, lengths, y->length_axis, i)) e->expected.values[i] = e->dy.values[i] = 0;
}

/* Later products multiply it by a gradient of zero. */
static void expect_finite_padding(const cleat_tensor *y, const char *what) {
  float *values = tensor_download(y);
  for (int i = 0; i < y->count; i++)
    if (is_padding(y->shape, tensor_integers(y->lengths), y->length_axis, i) && !isfinite(values[i]))
      cr_assert_fail("%s: element %d, in the padding, is %g", what, i, values[i]);
  free(values);
}

static void check_configuration(expectations *e, configuration which, const char *algorithm) {
  const op_case *test = e->test;
  const double tolerance = test->tolerance > 0 ? test->tolerance : 1e-5;
  cleat_context *ctx = test_context(which);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *watched[MAX_OPERANDS] = {0};
  cleat_tensor *in[MAX_OPERANDS] = {0};
  char what[256];
  format_text(what, sizeof what, "%s%s%s, %s,", algorithm, *algorithm ? " " : "", test->name,
              configuration_names[which]);
  for (int i = 0; i < MAX_OPERANDS; i++) {
    const operand *spec = &test->operands[i];
    if (spec->contents == ABSENT) continue;
    append_text(what, sizeof what, " %s", SHAPE_TEXT(spec->shape));
    in[i] = upload(tape, e->in[i], spec);
    if (spec->contents != LABELS && !spec->constant) in[i] = watched[i] = cleat_watch(tape, in[i]);
    if (spec->lengths)
      in[i] =
          cleat_with_lengths(tape, in[i], integers(ctx, SHAPE(spec->shape.dims[0]), spec->lengths), spec->length_axis);
  }
  cleat_tensor *results[2];
  for (int run = 0; run < 2; run++) {
    cleat_tensor *result = test->apply(tape, in, test->settings);
    if (result && result->lengths) expect_finite_padding(result, what);
    results[run] = zero_padding(tape, result);
  }
  cr_assert(results[1], "%s: %s", what, cleat_error(ctx));
  if (!e->expected.values) expect_result(e, results[0]);
  expect_values(results[0], e->expected.values, e->expected.count, tolerance, what);
  expect_alike(results[1], results[0], 0, what);

  cleat_tensor *dy = upload(tape, e->dy, &(operand){0});
  cr_assert(cleat_backward_from(tape, results, (cleat_tensor *[]){dy, dy}, 2), "%s: %s", what, cleat_error(ctx));
  for (int i = 0; i < MAX_OPERANDS; i++)
    if (watched[i]) check_gradient(e, i, cleat_gradient(watched[i]), 2 * tolerance, what);
  cleat_tape_destroy(tape);
  cr_assert_str_empty(cleat_warnings(ctx), "%s: %s", what, cleat_warnings(ctx));
}

/* An algorithm that does not serve the case gives way to one that does. */
static void check_each_algorithm(expectations *e, configuration which) {
  preset *settings = &test_context(which)->preset;
  setting_list all;
  settings_list(settings->kind, &all);
  const setting *choice = all.items;
  while (!same_text(choice->name, e->test->algorithm_setting)) choice++;
  for (int i = 1; i < choice->choices.count; i++) {
    *setting_in(settings, choice) = choice->choices.values[i];
    check_configuration(e, which, choice->words[choice->choices.values[i]]);
  }
  *setting_in(settings, choice) = 0;
}

void check_op(op_case test) {
  expectations e = {.test = &test};
  for (int i = 0; i < MAX_OPERANDS; i++) e.in[i] = draw(&test.operands[i]);
  for (configuration which = 0; which < CONFIGURATIONS; which++) {
    if (test.algorithm_setting && (which == CPU_PRESET || which == GPU_PRESET))
      check_each_algorithm(&e, which);
    else if (which != CLBLAST_ENGINE || test.multiplies)
      check_configuration(&e, which, "");
  }
  for (int i = 0; i < MAX_OPERANDS; i++) free(e.in[i].values);
  free(e.expected.values);
  free(e.dy.values);
}

double activation_reference(double x, cleat_activation activation) {
  return (double[]){x, fmax(x, 0), 1 / (1 + exp(-x)), tanh(x)}[activation];
}

double log_sum_exp(const double *values, int count) {
  double peak = -INFINITY;
  double total = 0;
  for (int i = 0; i < count; i++) peak = fmax(peak, values[i]);
  for (int i = 0; i < count; i++) total += exp(values[i] - peak);
  return isinf(peak) ? peak : peak + log(total);
}
