#include "support/models.h"

#include "io/description.h"

model *identity_model(cleat_context *ctx, const char *input_shape, const char *keys) {
  write_text("identity.yaml", "input: {shape: %s}\nmodel: [dropout]\n%s\n", input_shape, keys);
  return model_create(ctx, yaml_read(&ctx->error, "identity.yaml"), NULL);
}
