/* The device's multiply-add rate and memory bandwidth, as JSON: the limits that a workload is measured against. */
#include "base/clock.h"
#include "base/text.h"
#include "tensor/tensor.h"

#include <cleat/cleat.h>
#include <math.h>
#include <stdio.h>

enum { SUMS = 12, ROUNDS = 1 << 18, ELEMENTS = 1 << 24, STREAMS = 4 };

/* Enough independent sums to hide the latency; and the traffic of an optimizer, which reads and rewrites its state. */
static const char source[] =
    "#define EACH(i, count) _Pragma(\"unroll\") for (int i = 0; i < count; i++)\n"
    "kernel void multiply_add(global VECTOR *x, int offset, int rounds, float factor) {\n"
    "  VECTOR sums[SUMS], total = 0.0f;\n"
    "  EACH(i, SUMS) sums[i] = x[i];\n"
    "  for (int round = 0; round < rounds; round++) EACH(i, SUMS) sums[i] = sums[i] * factor + factor;\n"
    "  EACH(i, SUMS) total += sums[i];\n"
    "  x[SUMS + get_global_id(0)] = total;\n"
    "}\n"
    "kernel void rewrite(global VECTOR *x, int offset, int vectors, int share) {\n"
    "  const int first = get_group_id(0) * share;\n"
    "  for (int i = first + get_local_id(0); i < first + share; i += get_local_size(0))\n"
    "    EACH(stream, STREAMS) x[stream * (vectors + 67) + i] *= 0.5f;\n"
    "}\n";

static double best_seconds(cleat_context *ctx, cleat_kernel *kernel, int groups, int group, const cleat_arg *args) {
  double best = INFINITY;
  for (const double begun = seconds_now(); seconds_now() - begun < 1 && cleat_ok(ctx);) {
    const double start = seconds_now();
    cleat_launch(kernel, (size_t)groups * (size_t)group, (size_t)group, args, 3);
    cleat_finish(ctx);
    best = fmin(best, seconds_now() - start);
  }
  return best;
}

int main(void) {
  cleat_context *ctx = cleat_open(NULL);
  cleat_tensor *x = cleat_tensor_create(ctx, CLEAT_FLOAT32, 1, (int[]){STREAMS * ELEMENTS + 8192}, NULL);
  if (x) {
    const kernel_geometry *geometry = geometry_for(ctx, FAMILY_MATMUL);
    const int width = geometry->width;
    const int groups = 8 * ctx->device.cores;
    const int share = geometry->share / width;
    char options[64];
    format_text(options, sizeof options, "-DSUMS=%d -DSTREAMS=%d -DVECTOR=float%.0d", SUMS, STREAMS,
                width > 1 ? width : 0);
    const double computing =
        best_seconds(ctx, cleat_kernel_get(ctx, source, "multiply_add", options), groups, geometry->group,
                     (cleat_arg[]){cleat_output_arg(x), cleat_int_arg(ROUNDS), cleat_float_arg(0.5F)});
    const double moving = best_seconds(
        ctx, cleat_kernel_get(ctx, source, "rewrite", options), ELEMENTS / geometry->share, geometry->group,
        (cleat_arg[]){cleat_output_arg(x), cleat_int_arg(ELEMENTS / width), cleat_int_arg(share)});
    printf("{\"flops\": %.4g, \"bytes\": %.4g}\n", 2.0 * SUMS * ROUNDS * width * groups * geometry->group / computing,
           2.0 * STREAMS * ELEMENTS * sizeof(float) / moving);
  }
  const bool ok = cleat_ok(ctx);
  if (!ok) fprintf(stderr, "%s\n", cleat_error(ctx));
  cleat_close(ctx);
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
