#include "runtime/build_turn.h"

#include "base/text.h"
#include "runtime/context.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

int build_turn_begin(cleat_context *ctx) {
  if (!ctx->builds_in_turn) return -1;
  char path[64];
  format_text(path, sizeof path, "/tmp/cleat-builds-%lu.lock", (unsigned long)getuid());
  const int lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  while (lock >= 0 && flock(lock, LOCK_EX) != 0 && errno == EINTR) continue;
  ctx->builds_in_turn = lock < 0; /* a build within this turn needs no other */
  return lock;
}

void build_turn_end(cleat_context *ctx, int turn) {
  if (turn < 0) return;
  cleat_finish(ctx);
  ctx->builds_in_turn = true;
  close(turn);
}
