#include "autograd/gradient.h"

#include <cleat/tape.h>

#define OWNER(x) ((x)->gradient_owner ? (x)->gradient_owner : (x))

bool wants_gradient(const cleat_tensor *x) { return x && OWNER(x)->needs_gradient; }

const cleat_tensor *gradient_of(const cleat_tensor *x) {
  return x && OWNER(x)->has_gradient ? OWNER(x)->gradient : NULL;
}

const cleat_tensor *cleat_gradient(const cleat_tensor *tensor) {
  return tensor && tensor->has_gradient ? tensor->gradient : NULL;
}

bool write_scaled(sink to, const cleat_tensor *from, double factor) {
  if (!to.tensor || !from) return false;
  return launch(from->ctx, KERNEL("elementwise", "scale"), over_elements(from->count),
                ARGS(tensor_arg(from), SINK_ARGS(to), float_arg(factor), int_arg(from->count)));
}

/* A parameter's gradient lies in an arena beside its value's, which gets memory only once training begins. */
static bool prepare_parameter(cleat_tensor *parameter) {
  cleat_context *ctx = parameter->ctx;
  micro_batches *batches = parameter->micro_batches;
  if (!storage_resize(ctx, parameter->gradient->storage, parameter->storage->capacity)) return false;
  batches->count += batches->latest_pass != ctx->backward_passes;
  batches->latest_pass = ctx->backward_passes;
  return true;
}

static bool prepare_result(cleat_tensor *result) {
  cleat_tensor *shared = result->gradient;
  if (shared && shared->storage->references == 1) return true;
  result->gradient = tensor_new(result->ctx, CLEAT_FLOAT32, result->shape);
  if (shared) write_scaled(overwriting(result->gradient), shared, 1);
  tensor_release(shared);
  return healthy(result->ctx);
}

sink gradient_sink(cleat_tensor *x) {
  if (!wants_gradient(x) || !healthy(x->ctx)) return (sink){0};
  cleat_tensor *owner = OWNER(x);
  if (!(owner->micro_batches ? prepare_parameter(owner) : prepare_result(owner))) return (sink){0};
  const sink to = {owner->gradient, owner->has_gradient};
  owner->has_gradient = true;
  owner->gradient_pass = x->ctx->backward_passes;
  return to;
}

cleat_tensor *gradient_to_add_to(cleat_tensor *x) {
  const sink to = gradient_sink(x);
  if (!to.add) tensor_fill(to.tensor, 0);
  return to.tensor;
}

bool pass_gradient(cleat_tensor *x, const cleat_tensor *gradient) {
  if (!wants_gradient(x) || !gradient) return false;
  cleat_tensor *owner = OWNER(x);
  if (owner->micro_batches || owner->has_gradient) return write_scaled(gradient_sink(x), gradient, 1);
  owner->gradient = tensor_view(gradient, 0, owner->shape);
  owner->has_gradient = owner->gradient != NULL;
  return owner->has_gradient;
}

void forget_gradient(cleat_tensor *x) {
  x->has_gradient = false;
  if (x->micro_batches) return;
  tensor_release(x->gradient);
  x->gradient = NULL;
}
