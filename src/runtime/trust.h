/* Which kernels and algorithms have given right answers on this device. Each is checked once, before its first use,
 * since a driver's compiler can turn right code into wrong results. */
#pragma once

#include "base/memory.h"

#include <cleat/context.h>
#include <stdint.h>

typedef struct {
  LIST(uint64_t) passed; /* hashes of the subjects */
  bool suspended;        /* while a check runs, so that it starts no other */
  bool waived;           /* by a tool that counts launches and runs none */
} trust_record;

/* Whether the caller must now check `subject`, and then call trust_end_check. */
bool trust_begin_check(cleat_context *ctx, const char *subject);

/* The check has passed unless the context has an error. */
bool trust_end_check(cleat_context *ctx, const char *subject);

void trust_forget(trust_record *trust);
