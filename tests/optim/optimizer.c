#include "optim/optimizer.h"
#include "support/device.h"

SUITE(optimizer);
SUITE(constraints);

typedef struct {
  cleat_context *ctx;
  cleat_params *params;
  cleat_optimizer *optimizer;
} rig;

static cleat_optimizer_options named(const char *name) {
  cleat_optimizer_options options;
  cleat_optimizer_options_init(&options, name);
  return options;
}

static cleat_optimizer_options unit_sgd(void) {
  cleat_optimizer_options options = named("sgd");
  options.lr = 1;
  return options;
}

/* `count` weights of zeros. */
static rig open_rig(configuration which, cleat_optimizer_options options, int count, shape s) {
  rig r = {.ctx = test_context(which)};
  r.params = cleat_params_create(r.ctx);
  for (int i = 0; i < count; i++) {
    char name[16];
    format_text(name, sizeof name, "%d", i);
    cleat_param_create(r.params, name, CLEAT_ROLE_WEIGHT, s.rank, s.dims);
  }
  r.optimizer = cleat_optimizer_create(r.params, &options);
  return r;
}

/* Gives every parameter the same gradient. */
static void step_with(const rig *r, cleat_tensor *gradient) {
  cleat_tensor *gradients[600];
  for (int i = 0; i < cleat_params_count(r->params); i++) gradients[i] = gradient;
  cleat_params_add_gradients(r->params, gradients, cleat_params_count(r->params));
  cleat_optimizer_step(r->optimizer);
}

static cleat_optimizer_options everything(void) {
  cleat_optimizer_options o = named("rmsprop_graves");
  o.clip_value = o.clip_norm = o.max_update_norm = o.max_norm = o.fixed_norm = o.clip_param = 2;
  o.noise_eta = o.weight_decay = o.prune = o.lr_decay = 0.01;
  o.lr_step = o.warmup_steps = 2;
  o.report_norms = true;
  return o;
}

Test(optimizer, launches_do_not_grow_with_the_tensors) {
  for (int full = 0; full < 2; full++)
    for (int count = 6; count <= 600; count *= 100) {
      const rig r = open_rig(CPU_PRESET, full ? everything() : named("adam"), count, SHAPE(3, 5));
      cleat_tensor *gradient = random_tensor(r.ctx, SHAPE(3, 5));
      step_with(&r, gradient);
      const uint64_t launches = cleat_count(r.ctx, CLEAT_LAUNCHES);
      const uint64_t builds = cleat_count(r.ctx, CLEAT_BUILDS);
      step_with(&r, gradient);
      EXPECT_OK(r.ctx);
      cr_assert_eq(cleat_count(r.ctx, CLEAT_LAUNCHES) - launches - (uint64_t)count, full ? 5 : 2);
      cr_assert(cleat_count(r.ctx, CLEAT_BUILDS) == builds && cleat_count(r.ctx, CLEAT_BLOCKING_READS) == 0);
    }
}

Test(optimizer, holds_only_the_state_that_its_rule_needs) {
  const char *const names[] = {"sgd", "adagrad", "rmsprop", "adadelta", "adam", "rmsprop_graves"};
  const uint64_t slots[] = {0, 1, 1, 2, 2, 3};
  const uint64_t tensor_size = 1 << 20;
  for (int i = 0; i < COUNT_OF(names); i++) {
    const rig r = open_rig(CPU_PRESET, named(names[i]), 3, SHAPE(512, 512));
    cleat_tensor *gradient = floats(r.ctx, SHAPE(512, 512), NULL);
    cleat_freeze(cleat_param(r.params, "1"), true);
    step_with(&r, gradient);
    const uint64_t held = cleat_count(r.ctx, CLEAT_DEVICE_BYTES);
    cleat_optimizer_destroy(r.optimizer);
    EXPECT_OK(r.ctx);
    const uint64_t own = held - cleat_count(r.ctx, CLEAT_DEVICE_BYTES);
    const uint64_t state = 2 * slots[i] * tensor_size;
    cr_assert(own >= state && own < state + 4096, "%s holds %llu bytes", names[i], (unsigned long long)own);
  }
}

Test(optimizer, several_arenas_give_the_same_step) {
  cleat_tensor *last[2];
  for (int split = 0; split < 2; split++) {
    test_context(CPU_PRESET)->device.largest_buffer = split ? 200000 : 1 << 30;
    cleat_seed(test_context(CPU_PRESET), 0);
    const rig r = open_rig(CPU_PRESET, everything(), 5, SHAPE(70, 300));
    for (int step = 0; step < 3; step++) step_with(&r, random_tensor(r.ctx, SHAPE(70, 300)));
    cr_assert_eq(r.params->arenas.count, split ? 3 : 1);
    last[split] = cleat_param(r.params, "4");
  }
  expect_alike(last[1], last[0], 0, "the last parameter");
}

Test(optimizer, adam_counts_each_parameters_own_updates) {
  const rig r = open_rig(CPU_PRESET, named("adam"), 2, SHAPE(1));
  cleat_tensor *gradient = floats(r.ctx, SHAPE(1), (float[]){0.3F});
  cleat_tensor *late = cleat_param(r.params, "0");
  cleat_freeze(late, true);
  for (int step = 0; step < 100; step++) step_with(&r, gradient);
  EXPECT_VALUES(late, 0, 0);
  cleat_freeze(late, false);
  cleat_tensor *added = cleat_param_create(r.params, "added", CLEAT_ROLE_OTHER, 1, (int[]){1});
  step_with(&r, gradient);
  EXPECT_VALUES(late, 1e-6, -0.001);
  EXPECT_VALUES(added, 1e-6, -0.001);
  EXPECT_VALUES(cleat_param(r.params, "1"), 1e-5, -0.101);
}

Test(optimizer, clipping_is_right_for_any_finite_gradient) {
  const float sizes[] = {FLT_MAX / 4, 1e25F, 1e19F, 1e3F, 1e-25F};
  for (configuration which = CPU_PRESET; which <= GPU_PRESET; which++)
    for (int kind = 0; kind < 3; kind++)
      for (int i = 0; i < COUNT_OF(sizes); i++) {
        cleat_optimizer_options options = unit_sgd();
        const double limit = sizes[i] < 1 ? 1e-30 : 1e-3;
        const double each = kind == 0 ? limit : limit / 2;
        *(double *[]){&options.clip_norm, &options.clip_global_norm, &options.max_update_norm}[kind] = limit;
        const rig r = open_rig(which, options, 4, SHAPE(2));
        step_with(&r, floats(r.ctx, SHAPE(2), (float[]){3 * sizes[i], -4 * sizes[i]}));
        EXPECT_VALUES(cleat_param(r.params, "3"), 1e-6, -0.6 * each, 0.8 * each);
      }
}

Test(optimizer, warm_up_then_cosine) {
  cleat_optimizer_options options = unit_sgd();
  options.warmup_steps = 2;
  options.cosine_steps = 6;
  options.cosine_floor = 0.2;
  const rig r = open_rig(CPU_PRESET, options, 1, SHAPE(1));
  const double rates[] = {0.5, 1, 1, 0.6 + 0.4 * M_SQRT1_2, 0.6, 0.6 - 0.4 * M_SQRT1_2, 0.2, 0.2};
  for (int step = 0; step < COUNT_OF(rates); step++) {
    tensor_fill(cleat_param(r.params, "0"), 0);
    step_with(&r, floats(r.ctx, SHAPE(1), (float[]){-1}));
    EXPECT_VALUES(cleat_param(r.params, "0"), 1e-6, rates[step]);
  }
}

Test(optimizer, noise_is_fresh_annealed_and_normal) {
  cleat_optimizer_options options = unit_sgd();
  options.noise_eta = 4;
  options.noise_gamma = 1;
  const rig r = open_rig(CPU_PRESET, options, 2, SHAPE(50000));
  cleat_tape *tape = cleat_tape_create(r.ctx);
  cleat_tensor *zero = floats(r.ctx, SHAPE(50000), NULL);
  cleat_tensor *a = cleat_param(r.params, "0");
  cleat_tensor *b = cleat_param(r.params, "1");
  step_with(&r, zero);
  step_with(&r, zero);
  cleat_tensor *squared = cleat_multiply(tape, a, a);
  EXPECT_VALUES(cleat_mean(tape, squared), 0.03, 4 + 2);
  EXPECT_VALUES(cleat_mean(tape, cleat_multiply(tape, squared, squared)), 0.06, 3 * 6 * 6);
  cr_assert_lt(fabsf(cleat_item(cleat_mean(tape, cleat_multiply(tape, a, b)))), 0.1);
}

Test(optimizer, skipped_steps_are_counted) {
  cleat_optimizer_options options = unit_sgd();
  options.nonfinite = CLEAT_SKIP;
  const rig r = open_rig(CPU_PRESET, options, 1, SHAPE(1));
  const float gradients[] = {1, NAN, INFINITY, 2};
  for (int i = 0; i < COUNT_OF(gradients); i++) step_with(&r, floats(r.ctx, SHAPE(1), &gradients[i]));
  EXPECT_VALUES(cleat_param(r.params, "0"), 0, -3);
  cr_assert(cleat_optimizer_steps(r.optimizer) == 2 && cleat_optimizer_nonfinite_steps(r.optimizer) == 2);
}

Test(optimizer, the_global_max_norm_spares_what_is_not_a_weight) {
  cleat_optimizer_options options = unit_sgd();
  options.max_norm = 1;
  const rig r = open_rig(CPU_PRESET, options, 1, SHAPE(1, 2));
  cleat_tensor *table = cleat_param_create(r.params, "table", CLEAT_ROLE_OTHER, 2, (int[]){1, 2});
  step_with(&r, floats(r.ctx, SHAPE(1, 2), (float[]){-3, -4}));
  EXPECT_VALUES(cleat_param(r.params, "0"), 1e-6, 0.6, 0.8);
  EXPECT_VALUES(table, 0, 3, 4);
}

Test(optimizer, bad_options_are_named) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_optimizer_options options[] = {named("rmsprop"), named("sgd"), named("adam"), named("adadelta"), named("adma")};
  options[0].rho = 1.5;
  options[1].lr = -1;
  options[2].momentum = 0.9;
  options[3].eps_mode = CLEAT_EPS_INSIDE;
  const char *const messages[] = {"rho must be below 1, not 1.5", "lr must be at least 0, not -1",
                                  "adam does not use momentum", "adadelta does not use eps_mode",
                                  "unknown rule or variant \"adma\""};
  for (int i = 0; i < COUNT_OF(options); i++) {
    cr_assert_null(open_rig(CPU_PRESET, options[i], 1, SHAPE(1)).optimizer);
    expect_error(ctx, messages[i]);
  }
  const rig r = open_rig(CPU_PRESET, named("sgd_maxnorm"), 1, SHAPE(1));
  step_with(&r, floats(ctx, SHAPE(1), NULL));
  expect_error(ctx, "sgd_maxnorm needs a max_norm");
  cleat_optimizer_set(r.optimizer, cleat_param(r.params, "0"), "momentum", 0.5);
  expect_error(ctx, "unknown per-parameter option \"momentum\"");
}

Test(constraints, are_per_unit_and_leave_a_zero_unit) {
  for (configuration which = CPU_PRESET; which <= GPU_PRESET; which++) {
    cleat_context *ctx = test_context(which);
    const float huge = 1e30F;
    cleat_tensor *filters =
        floats(ctx, SHAPE(4, 1, 2, 2), (float[]){1, 1, 1, 1, 0.25F, 0.25F, 0.25F, 0.25F, 0, 0, 0, 0, huge, 0, 0, 0});
    cleat_max_norm(filters, 1);
    EXPECT_VALUES(filters, 1e-6, 0.5, 0.5, 0.5, 0.5, 0.25, 0.25, 0.25, 0.25, 0, 0, 0, 0, 1, 0, 0, 0);
    cleat_fixed_norm(filters, 4);
    cleat_clip(filters, 3);
    cleat_prune(filters, 0.1, false);
    EXPECT_VALUES(filters, 1e-6, 2, 2, 2, 2, 2, 2, 2, 2, 0, 0, 0, 0, 3, 0, 0, 0);
    cleat_max_norm(filters, -1);
    expect_error(ctx, "max_norm must be at least 0");
  }
}

Test(optimizer, squares_that_overflow_are_skipped_unless_clipping_tames_them) {
  for (int clipped = 0; clipped < 2; clipped++) {
    cleat_optimizer_options options = unit_sgd();
    options.nonfinite = CLEAT_SKIP;
    options.clip_global_norm = 2 * clipped;
    options.clip_global_power = 0.5;
    const rig r = open_rig(CPU_PRESET, options, 1, SHAPE(1));
    step_with(&r, floats(r.ctx, SHAPE(1), (float[]){1e20F}));
    EXPECT_VALUES(cleat_param(r.params, "0"), 1e-5, clipped ? -2e10 : 0);
  }
}

Test(constraints, a_long_unit_keeps_its_accuracy) {
  enum { LENGTH = 2000 * 2000 };
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tensor *unit = floats(ctx, SHAPE(LENGTH), NULL);
  tensor_fill(unit, 0.3F);
  cleat_fixed_norm(unit, 2000);
  EXPECT_VALUES(cleat_slice(cleat_tape_create(ctx), unit, 0, 0, 1), 1e-6, 1);
}

Test(optimizer, adams_first_steps_match_double_precision) {
  const rig r = open_rig(CPU_PRESET, named("adam"), 1, SHAPE(1));
  double mean = 0;
  double square = 0;
  double weight = 0;
  for (int step = 1; step <= 5; step++) {
    const float gradient = 0.5F * (float)step;
    step_with(&r, floats(r.ctx, SHAPE(1), &gradient));
    mean = 0.9 * mean + 0.1 * gradient, square = 0.999 * square + 0.001 * gradient * gradient;
    weight -= 0.001 * mean / (1 - pow(0.9, step)) / (sqrt(square / (1 - pow(0.999, step))) + 1e-8);
    EXPECT_VALUES(cleat_param(r.params, "0"), 1e-6, weight);
  }
}
