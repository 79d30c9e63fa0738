/* One process of a host builds at a time, for contexts that were opened in turn. Drivers finish building at the first
 * launch, so a turn lasts until that has run. */
#pragma once

#include <cleat/context.h>

/* Returns what build_turn_end needs. A lock that cannot be had is done without. */
int build_turn_begin(cleat_context *ctx);
void build_turn_end(cleat_context *ctx, int turn);
