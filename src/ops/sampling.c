#include "ops/sampling.h"

#include "base/numeric.h"

#include <cleat/sampling.h>

static bool check_precision(cleat_tape *tape, const char *op, const cleat_tensor *precision, int length) {
  if (!check_shaped(tape, op, "the precision", precision, CLEAT_FLOAT32, SHAPE(length))) return false;
  float *values = tensor_download(precision);
  for (int i = 0; values && i < length; i++)
    if (!(values[i] > 0 && isfinite(values[i])))
      error_set(&tape->ctx->error, "%s: precision %d is %g, and must be positive and finite", op, i, values[i]);
  free(values);
  return tape_ready(tape);
}

cleat_tensor *sample_normal(cleat_tape *tape, normal_request request) {
  const char *op = request.truncated ? "sample_truncated_normal" : "sample_normal";
  const cleat_tensor *mean = request.mean;
  if (!check_operand(tape, op, "the mean", mean, CLEAT_FLOAT32) ||
      (request.noise && !check_shaped(tape, op, "the noise", request.noise, CLEAT_FLOAT32, mean->shape)))
    return NULL;
  if (request.truncated && !(request.lower < request.upper))
    return FAIL_OP(tape, "%s: lower, %g, must be below upper, %g", op, request.lower, request.upper);
  const int length = last_dim(mean->shape);
  const int rows = mean->count / max_int(length, 1);
  if (request.precision && !check_precision(tape, op, request.precision, length)) return NULL;

  cleat_context *ctx = tape->ctx;
  cleat_tensor *y = tape_tensor_like(tape, mean, mean->shape);
  const stream_id stream = context_random(ctx, FOR_SAMPLING).id;
  const argument arguments[] = {tensor_arg(mean),        tensor_arg(request.precision),
                                STRUCT_ARG(stream),      tensor_arg(request.noise),
                                tensor_arg(y),           int_arg(rows),
                                int_arg(length),         float_arg(request.lower),
                                float_arg(request.upper)};
  const int bounds = 2;
  return launch(ctx, KERNEL("sampling", op), over_split_rows(rows, length), arguments,
                COUNT_OF(arguments) - (request.truncated ? 0 : bounds))
             ? y
             : NULL;
}

cleat_tensor *cleat_sample_normal(cleat_tape *tape, const cleat_tensor *mean, const cleat_tensor *precision) {
  return sample_normal(tape, (normal_request){.mean = mean, .precision = precision});
}

cleat_tensor *cleat_sample_truncated_normal(cleat_tape *tape, const cleat_tensor *mean, const cleat_tensor *precision,
                                            double lower, double upper) {
  return sample_normal(tape, (normal_request){mean, precision, NULL, true, lower, upper});
}

cleat_tensor *cleat_sample_bernoulli(cleat_tape *tape, const cleat_tensor *probability) {
  if (!check_operand(tape, "sample_bernoulli", "the probability", probability, CLEAT_FLOAT32)) return NULL;
  cleat_tensor *y = tape_tensor_like(tape, probability, probability->shape);
  const stream_id stream = context_random(tape->ctx, FOR_SAMPLING).id;
  launch(tape->ctx, KERNEL("sampling", "sample_bernoulli"), over_elements(probability->count),
         ARGS(tensor_arg(probability), STRUCT_ARG(stream), tensor_arg(y), int_arg(probability->count)));
  return tape_ready(tape) ? y : NULL;
}
