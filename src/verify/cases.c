#include "verify/cases.h"

#include <math.h>

const host_case *const host_case_lists[] = {plain_cases, divided_cases, algorithm_cases, axis_cases, NULL};

bool host_case_run(cleat_context *ctx, const host_case *which) {
  cleat_tape *tape = cleat_tape_create(ctx);
  if (tape) which->run(tape);
  cleat_tape_destroy(tape);
  return healthy(ctx) || FAIL_WITHIN(&ctx->error, "%s", which->name);
}

void expect_near(error_state *err, const char *what, double got, double wanted, double tolerance) {
  if (!(fabs(got - wanted) <= tolerance))
    error_set(err, "%s is %.9g, and should be %.9g within %.3g", what, got, wanted, tolerance);
}

cleat_tensor *tensor_of(cleat_tape *tape, shape s, double (*value)(int i)) {
  const int count = (int)shape_count(s);
  float *values = NEW(&tape->ctx->error, float, count);
  for (int i = 0; values && i < count; i++) values[i] = (float)value(i);
  cleat_tensor *made = tape_keep(tape, tensor_from_host(tape->ctx, CLEAT_FLOAT32, s, values));
  free(values);
  return made;
}

void expect_each(const char *what, const cleat_tensor *got, double (*wanted)(int i), double tolerance) {
  float *values = got ? tensor_download(got) : NULL;
  for (int i = 0; values && i < got->count; i++)
    expect_near(&got->ctx->error, what, values[i], wanted(i), tolerance * fmax(fabs(wanted(i)), 1));
  free(values);
}
