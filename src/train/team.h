/* Calls on a team, which is NULL for a process that works alone. After an error they do nothing. */
#pragma once

#include "runtime/context.h"

#include <cleat/train.h>

static inline int team_rank(const cleat_team *team) { return team ? team->rank : 0; }
static inline int team_size(const cleat_team *team) { return team ? team->ranks : 1; }

static inline bool team_add_up(const cleat_context *ctx, const cleat_team *team, double *values, int count) {
  if (team && healthy(ctx)) team->add_doubles(team->user, values, (size_t)count);
  return healthy(ctx);
}

static inline bool team_broadcast(const cleat_context *ctx, const cleat_team *team, void *data, size_t size) {
  if (team && healthy(ctx)) team->broadcast(team->user, data, size);
  return healthy(ctx);
}
