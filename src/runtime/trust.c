#include "runtime/trust.h"

#include "base/hash.h"
#include "runtime/context.h"

bool trust_begin_check(cleat_context *ctx, const char *subject) {
  trust_record *trust = &ctx->trust;
  if (trust->suspended || trust->waived || !healthy(ctx)) return false;
  const uint64_t key = hash_text(HASH_START, subject);
  for (int i = 0; i < trust->passed.count; i++)
    if (trust->passed.items[i] == key) return false;
  trust->suspended = true;
  return true;
}

bool trust_end_check(cleat_context *ctx, const char *subject) {
  ctx->trust.suspended = false;
  return healthy(ctx) && APPEND(&ctx->error, ctx->trust.passed, hash_text(HASH_START, subject));
}

void trust_forget(trust_record *trust) {
  free(trust->passed.items);
  *trust = (trust_record){0};
}
