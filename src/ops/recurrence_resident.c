/* A small recurrent layer under the gpu preset, with all of time in one launch. See recurrence_resident.cl. */
#include "base/numeric.h"
#include "ops/recurrence.h"

enum {
  USUAL_MOST_UNITS = 192, /* a step's traffic grows with the square of the units */
  MOST_SEQUENCES = 4,
  STEPS_A_LAUNCH = 256, /* which respects watchdogs, and llvmpipe's limit on loops */
};

/* A group takes one sequence while there are cores to spare. Beyond that, more share each load of the weights. */
static int sequences_a_group(const cleat_context *ctx, const recurrence_pass *pass, int directions) {
  const int asked = ctx->preset.resident_sequences;
  const int wanted = asked ? asked : divide_up(pass->layout.batch * directions, ctx->device.cores);
  const int fitting = min_int(geometry_for(ctx, FAMILY_RECURRENCE)->group / pass->layout.units, MOST_SEQUENCES);
  int sequences = 1;
  while (sequences < wanted && 2 * sequences <= fitting) sequences *= 2;
  return sequences;
}

static kernel_id variant(const cleat_context *ctx, const recurrence_pass *pass, int sequences, const char *name) {
  /* Only these two vendors are known to give a work-item over a hundred registers. */
  const bool has_registers = ctx->device.vendor == VENDOR_NVIDIA || ctx->device.vendor == VENDOR_AMD;
  const bool roomy = has_registers && ctx->device.kind != DEVICE_CPU;
  return kernel_variant("recurrence_resident", name, CELL_DEFINES " -DSEQUENCES=%d -DKEPT_TERMS=%d -DTERMS_TOGETHER=%d",
                        CELL_VALUES(pass->cell), sequences, roomy ? 32 : 0, roomy ? 8 : 4);
}

static bool serves(cleat_context *ctx, const recurrence_pass *pass, int directions, recurrence_method *method) {
  const preset *settings = &ctx->preset;
  const int units = pass->layout.units;
  const int limit = settings->resident_units ? settings->resident_units : USUAL_MOST_UNITS;
  if (settings->kind != PRESET_GPU || !has_steps(pass) || units > geometry_for(ctx, FAMILY_RECURRENCE)->group)
    return false;
  if (units > limit && settings->recurrence_algorithm != RECURRENCE_RESIDENT) return false;
  method->sequences = sequences_a_group(ctx, pass, directions);
  method->probe_units = units; /* which decide how much of the weights is streamed */
  const int cells = units * method->sequences;
  return cells <= group_size_of(ctx, variant(ctx, pass, method->sequences, "resident_forward")) &&
         cells <= group_size_of(ctx, variant(ctx, pass, method->sequences, "resident_backward"));
}

/* What one of the two kernels needs. */
typedef struct {
  kernel_id kernel;
  resident_plan plan;
  cleat_tensor *packed;
  int groups, launches;
} resident_run;

static resident_plan divide_step(int group, int depth, int columns, int quads) {
  const int terms = round_up(divide_up(depth, group / quads), TERMS_IN_A_BLOCK);
  return (resident_plan){depth, columns, quads, divide_up(depth, terms), terms};
}

static resident_run prepare(const recurrence_pass *passes, int count, bool forward) {
  cleat_context *ctx = passes->gates->ctx;
  const recurrence_layout *layout = &passes->layout;
  const int units = layout->units;
  const int sequences = passes->method.sequences;
  resident_run run = {.kernel = variant(ctx, passes, sequences, forward ? "resident_forward" : "resident_backward"),
                      .groups = count * divide_up(layout->batch, sequences),
                      .launches = divide_up(layout->frames, STEPS_A_LAUNCH)};
  const int group = group_size_of(ctx, run.kernel);
  if (group == 0) return run;
  const int gates = gate_count(passes);
  run.plan = forward ? divide_step(group, units, gates, units) : divide_step(group, gates, units, divide_up(units, 4));
  run.packed = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(count, run.plan.terms, group, 4));
  launch(ctx, KERNEL("recurrence_packing", "pack_weights"), in_groups(2 * count * run.plan.terms),
         ARGS(tensor_arg(passes[0].weights.w_hh), tensor_arg(passes[count - 1].weights.w_hh), STRUCT_ARG(run.plan),
              int_arg(forward), int_arg(__builtin_ctz((unsigned)group)), int_arg(count), tensor_arg(run.packed)));
  return run;
}

static void forward(const recurrence_pass *passes, int count, cleat_tensor *y) {
  const resident_run run = prepare(passes, count, true);
  launch_series(y->ctx, run.kernel, run.groups, run.launches, STEPS_A_LAUNCH,
                ARGS(SEQUENCE_ARGS(passes), SEQUENCE_ARGS(&passes[count - 1]), tensor_arg(y), tensor_arg(run.packed),
                     STRUCT_ARG(run.plan), int_arg(STEPS_A_LAUNCH), int_arg(0)));
  tensor_release(run.packed);
}

static void backward(const recurrence_pass *passes, const recurrence_gradients *d, int count) {
  const resident_run run = prepare(passes, count, false);
  const recurrence_pass *last = &passes[count - 1];
  launch_series(passes->gates->ctx, run.kernel, run.groups, run.launches, -STEPS_A_LAUNCH,
                ARGS(SEQUENCE_ARGS(passes), GRADIENT_ARGS(passes, d), SEQUENCE_ARGS(last),
                     GRADIENT_ARGS(last, &d[count - 1]), tensor_arg(run.packed), STRUCT_ARG(run.plan),
                     int_arg(STEPS_A_LAUNCH), int_arg(passes->layout.frames - 1)));
  tensor_release(run.packed);
}

const recurrence_algorithm recurrence_resident = {serves, forward, backward, .joins_directions = true};
