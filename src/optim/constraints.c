/* The constraints as functions of their own. */
#include "optim/optimizer.h"

int unit_length_of(const cleat_tensor *tensor) {
  return tensor->shape.rank >= 2 ? (int)shape_product(tensor->shape, 1, tensor->shape.rank) : tensor->count;
}

static bool constrain(cleat_tensor *tensor, const char *name, double value, constraint_set limits) {
  if (!tensor || !healthy(tensor->ctx)) return false;
  cleat_context *ctx = tensor->ctx;
  cleat_optimizer_options checked;
  if (!option_set(&ctx->error, option_find(&optimizer_option_table, name), &checked, value)) return false;
  if (tensor->type != CLEAT_FLOAT32) return FAIL(&ctx->error, "%s: the tensor holds integers", name);
  if (tensor->count == 0 || value == 0) return true;
  const int length = unit_length_of(tensor);
  const int units = tensor->count / length;
  return launch(ctx, KERNEL("constraints", "constrain"), over_rows(units, length),
                ARGS(tensor_arg(tensor), STRUCT_ARG(limits), int_arg(units), int_arg(length)));
}

bool cleat_max_norm(cleat_tensor *tensor, double limit) {
  return constrain(tensor, "max_norm", limit, (constraint_set){.max_norm = (float)limit});
}

bool cleat_fixed_norm(cleat_tensor *tensor, double norm) {
  return constrain(tensor, "fixed_norm", norm, (constraint_set){.fixed_norm = (float)norm});
}

bool cleat_clip(cleat_tensor *tensor, double limit) {
  return constrain(tensor, "clip_param", limit, (constraint_set){.clip_param = (float)limit});
}

bool cleat_prune(cleat_tensor *tensor, double threshold, bool is_signed) {
  return constrain(tensor, "prune", threshold, (constraint_set){.prune = (float)threshold, .prune_signed = is_signed});
}
