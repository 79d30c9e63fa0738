/* Calls on a team, which is NULL for a process that works alone. After an error they do nothing. */
#pragma once

#include "runtime/context.h"

#include <cleat/train.h>

static inline int team_rank(const cleat_team *team) { return team ? team->rank : 0; }
static inline int team_size(const cleat_team *team) { return team ? team->ranks : 1; }

static inline bool check_exchange(cleat_context *ctx, bool done) {
  return done || FAIL(&ctx->error, "the exchange with the other ranks failed");
}

static inline bool team_add_up(cleat_context *ctx, const cleat_team *team, double *values, int count) {
  return healthy(ctx) && (!team || check_exchange(ctx, team->add_doubles(team->user, values, (size_t)count)));
}

static inline bool team_add_floats(cleat_context *ctx, const cleat_team *team, float *values, int count) {
  return healthy(ctx) && (!team || check_exchange(ctx, team->add_floats(team->user, values, (size_t)count)));
}

static inline bool team_broadcast(cleat_context *ctx, const cleat_team *team, void *data, size_t size) {
  return healthy(ctx) && (!team || check_exchange(ctx, team->broadcast(team->user, data, size)));
}
