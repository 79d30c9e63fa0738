#include "verify/comparison.h"

#include "ops/lengths.h"
#include "tensor/initialize.h"

#include <cleat/ops.h>
#include <math.h>

static void expect_same(const char *what, const cleat_tensor *got, const cleat_tensor *wanted) {
  float *found = tensor_download(got);
  float *expected = found ? tensor_download(wanted) : NULL;
  double largest = 0;
  for (int i = 0; expected && i < got->count; i++) largest = fmax(largest, fabsf(expected[i]));
  for (int i = 0; expected && i < got->count; i++)
    expect_near(&got->ctx->error, what, found[i], expected[i], 2e-5 * largest);
  free(found);
  free(expected);
}

/* The result is its own gradient, which is therefore zero in the padding. */
static cleat_tensor *run_both_passes(cleat_tape *tape, const comparison *c, cleat_tensor **watched, bool plainly) {
  cleat_context *ctx = tape->ctx;
  const preset settings = ctx->preset;
  cleat_tensor *operands[MOST_OPERANDS] = {0};
  for (int i = 0; i < MOST_OPERANDS; i++) operands[i] = watched[i];
  if (c->lengths) {
    cleat_tensor *lengths = tensor_from_host(ctx, CLEAT_INT32, SHAPE(c->operands[0].dims[0]), c->lengths);
    operands[0] = cleat_with_lengths(tape, watched[0], tape_keep(tape, lengths), c->length_axis);
  }
  cleat_tensor *y = operands[0] ? zero_padding(tape, c->apply(tape, operands, plainly)) : NULL;
  cleat_backward_from(tape, &y, &y, 1);
  ctx->preset = settings;
  return y;
}

void compare(cleat_tape *tape, comparison c) {
  cleat_tape *plain_tape = cleat_tape_create(tape->ctx);
  cleat_tensor *tried[MOST_OPERANDS] = {0};
  cleat_tensor *plain[MOST_OPERANDS] = {0};
  for (int i = 0; i < MOST_OPERANDS && c.operands[i].rank > 0; i++) {
    cleat_tensor *values = tape_tensor(tape, c.operands[i]);
    if (values) initialize_within(values, 0.5);
    tried[i] = cleat_watch(tape, values);
    plain[i] = cleat_watch(plain_tape, values);
  }
  if (tape_ready(tape)) {
    const cleat_tensor *got = run_both_passes(tape, &c, tried, false);
    const cleat_tensor *wanted = run_both_passes(plain_tape, &c, plain, true);
    expect_same("an output", got, wanted);
  }
  for (int i = 0; i < MOST_OPERANDS && tried[i]; i++)
    expect_same("a gradient", gradient_of(tried[i]), gradient_of(plain[i]));
  cleat_tape_destroy(plain_tape);
}
