#include "ops/batchnorm.h"
#include "support/op_harness.h"

SUITE(batchnorm);

static cleat_tensor *apply_batchnorm(cleat_tape *tape, cleat_tensor **in, const void *options) {
  return cleat_batchnorm(tape, in[0], in[1], in[2], in[3], in[4], NULL, options);
}

static int channel_of(shape s, int index) {
  const int axis = s.rank == 3 ? 2 : 1;
  return (int)(index / shape_product(s, axis + 1, s.rank) % s.dims[axis]);
}

/* The mean of (x - centre)^power over a channel. */
static double moment(host_array x, int channel, double centre, int power) {
  double count = 0;
  double sum = 0;
  for (int i = 0; i < x.count; i++) {
    if (channel_of(x.shape, i) != channel || is_padding(x.shape, x.lengths, x.shape.rank == 3 ? 1 : 3, i)) continue;
    sum += pow(x.values[i] - centre, power);
    count++;
  }
  return sum / count;
}

static void batchnorm_reference(const host_array *in, host_array out, const void *settings) {
  const cleat_batchnorm_options *o = settings;
  const bool given = o->stats == CLEAT_STATS_GIVEN;
  for (int c = 0; c <= channel_of(out.shape, out.count - 1); c++) {
    const double mean = given ? in[3].values[c] : moment(in[0], c, 0, 1);
    const double variance = given ? in[4].values[c] : moment(in[0], c, mean, 2);
    const double gamma = !in[1].values ? 1 : o->scale == CLEAT_SCALE_EXP ? exp(0.2 * in[1].values[c]) : in[1].values[c];
    const double bias = in[2].values ? in[2].values[c] : 0;
    for (int i = 0; i < out.count; i++)
      if (channel_of(out.shape, i) == c)
        out.values[i] =
            activation_reference(gamma * (in[0].values[i] - mean) / sqrt(variance + o->eps) + bias, o->activation);
  }
}

static void check_layouts(void) {
  const int32_t lengths[] = {19, 0, 4};
  const struct {
    operand x;
    int channels;
    cleat_batchnorm_stats stats;
    cleat_batchnorm_scale scale;
    cleat_activation activation;
  } cases[] = {
      {FLOATS(300, 19), 19, CLEAT_STATS_BATCH, CLEAT_SCALE_LINEAR, CLEAT_RELU},
      {RAGGED(1, lengths, 3, 19, 5), 5, CLEAT_STATS_BATCH, CLEAT_SCALE_LINEAR, CLEAT_RELU},
      {FLOATS(2, 3, 17, 19), 3, CLEAT_STATS_BATCH, CLEAT_SCALE_EXP, CLEAT_TANH},
      {FLOATS(1, 2, 5, 67), 2, CLEAT_STATS_BATCH, CLEAT_SCALE_EXP, CLEAT_TANH},
      {RAGGED(3, lengths, 3, 2, 3, 19), 2, CLEAT_STATS_BATCH, CLEAT_SCALE_EXP, CLEAT_TANH},
      {RAGGED(3, lengths, 3, 2, 1, 21), 2, CLEAT_STATS_GIVEN, CLEAT_SCALE_NONE, CLEAT_IDENTITY},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    cleat_batchnorm_options options;
    cleat_batchnorm_options_init(&options);
    options.stats = cases[i].stats;
    options.scale = cases[i].scale;
    options.activation = cases[i].activation;
    const shape channels = SHAPE(cases[i].channels);
    const operand affine = {channels, .contents = options.scale == CLEAT_SCALE_NONE ? ABSENT : NORMAL};
    const operand given = {channels, options.stats == CLEAT_STATS_GIVEN ? FRACTIONS : ABSENT, .constant = true};
    check_op((op_case){"batchnorm", apply_batchnorm, batchnorm_reference, &options,
                       .operands = {cases[i].x, affine, affine, given, given}});
  }
}

Test(batchnorm, layouts_variants_and_lengths) { check_layouts(); }

Test(batchnorm, channels_sliced_between_groups) {
  for (configuration which = 0; which < CLBLAST_ENGINE; which++) {
    cleat_context *ctx = test_context(which);
    ctx->device.cores = 64;
    ctx->preset.geometries[FAMILY_BATCHNORM].share = 8;
  }
  check_layouts();
}

typedef struct {
  cleat_batchnorm_options norm;
  cleat_maxpool_options pooling;
} pooled_settings;

static cleat_tensor *apply_pooled(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  const pooled_settings *s = settings;
  const window w = maxpool_window(&s->pooling);
  const bool fuses = batchnorm_can_pool(in[0], &s->norm, w);
  cr_assert_eq(fuses, tape->ctx->preset.kind == PRESET_GPU || w.across.taps == 2);
  if (fuses) return batchnorm_pooled(tape, in[0], (batchnorm_tensors){in[1], in[2], in[3], in[4], NULL}, &s->norm, w);
  return cleat_maxpool(tape, apply_batchnorm(tape, in, &s->norm), &s->pooling);
}

static void pooled_reference(const host_array *in, host_array out, const void *settings) {
  const pooled_settings *s = settings;
  host_array normalized = in[0];
  normalized.values = calloc((size_t)normalized.count, sizeof(double));
  cr_assert(normalized.values);
  batchnorm_reference(in, normalized, &s->norm);
  const int *taps = s->pooling.kernel;
  const int *from = normalized.shape.dims;
  const int *to = out.shape.dims;
  for (int i = 0; i < out.count; i++) {
    const int plane = i / to[3] / to[2];
    const int top = i / to[3] % to[2] * taps[0];
    const int left = i % to[3] * taps[1];
    out.values[i] = -INFINITY;
    for (int tap = 0; tap < taps[0] * taps[1]; tap++)
      out.values[i] = fmax(out.values[i],
                           normalized.values[(plane * from[2] + top + tap / taps[1]) * from[3] + left + tap % taps[1]]);
  }
  free(normalized.values);
}

Test(batchnorm, fused_with_pooling) {
  cleat_context *ctx = test_context(GPU_PRESET);
  ctx->device.cores = 64;
  ctx->preset.geometries[FAMILY_BATCHNORM].share = 8;
  const int32_t lengths[] = {18, 0, 7};
  pooled_settings s;
  cleat_batchnorm_options_init(&s.norm);
  cleat_maxpool_options_init(&s.pooling);
  s.norm.activation = CLEAT_RELU;
  op_case test = {"pooled batchnorm", apply_pooled, pooled_reference, &s,
                  .operands = {RAGGED(3, lengths, 3, 2, 5, 18), FLOATS(2), FLOATS(2)}};
  check_op(test);
  test_context(CPU_PRESET)->device.cores = 64;
  test_context(CPU_PRESET)->preset.geometries[FAMILY_BATCHNORM].share = 8;
  test.operands[0] = (operand)FLOATS(3, 2, 5, 67);
  check_op(test);
  s.norm.stats = CLEAT_STATS_GIVEN;
  s.pooling.kernel[1] = 3;
  test.operands[0] = (operand)FLOATS(2, 2, 4, 7);
  test.operands[3] = test.operands[4] = (operand){SHAPE(2), FRACTIONS, .constant = true};
  check_op(test);
}

Test(batchnorm, of_equal_inputs_in_a_fused_window_the_first_gets_the_gradient) {
  for (configuration which = CPU_PRESET; which <= GPU_PRESET; which++) {
    cleat_context *ctx = test_context(which);
    cleat_tape *tape = cleat_tape_create(ctx);
    pooled_settings s;
    cleat_batchnorm_options_init(&s.norm);
    cleat_maxpool_options_init(&s.pooling);
    s.norm.stats = CLEAT_STATS_GIVEN;
    cleat_tensor *zero = floats(ctx, SHAPE(1), NULL);
    cleat_tensor *one = floats(ctx, SHAPE(1), (float[]){1});
    cleat_tensor *x = cleat_watch(tape, floats(ctx, SHAPE(1, 1, 2, 2), (float[]){1, 3, 3, 3}));
    cleat_backward(tape, cleat_sum(tape, apply_pooled(tape, (cleat_tensor *[]){x, one, zero, zero, one}, &s)));
    EXPECT_VALUES(cleat_gradient(x), 1e-5, 0, 1, 0, 0);
  }
}

typedef struct {
  cleat_context *ctx;
  cleat_tape *tape;
  cleat_tensor *mean, *variance;
  cleat_batchnorm_options options;
} bare_norm;

static bare_norm open_bare(int channels) {
  cleat_context *ctx = test_context(CPU_PRESET);
  bare_norm n = {ctx, cleat_tape_create(ctx), floats(ctx, SHAPE(channels), NULL),
                 .variance = floats(ctx, SHAPE(channels), NULL)};
  cleat_batchnorm_options_init(&n.options);
  n.options.scale = CLEAT_SCALE_NONE;
  n.options.momentum = 1;
  return n;
}

static cleat_tensor *run_bare(const bare_norm *n, cleat_tensor *x) {
  return cleat_batchnorm(n->tape, x, NULL, NULL, n->mean, n->variance, NULL, &n->options);
}

Test(batchnorm, centres_before_squaring) {
  const bare_norm n = open_bare(1);
  EXPECT_VALUES(run_bare(&n, floats(n.ctx, SHAPE(2, 1), (float[]){9999.5F, 10000.5F})), 1e-4, -1, 1);
  EXPECT_VALUES(n.variance, 1e-6, 0.25 * 2);
}

Test(batchnorm, padding_does_not_count) {
  const bare_norm n = open_bare(1);
  cleat_tensor *x = floats(n.ctx, SHAPE(2, 4, 1), (float[]){1, 2, 3, NAN, 4, 7, NAN, 9});
  run_bare(&n, cleat_with_lengths(n.tape, x, integers(n.ctx, SHAPE(2), (int32_t[]){3, 1}), 1));
  EXPECT_VALUES(n.mean, 1e-6, 2.5);
  EXPECT_VALUES(n.variance, 1e-6, 1.25 * 4 / 3);
}

Test(batchnorm, a_batch_that_is_not_finite_changes_no_running_statistic) {
  const bare_norm n = open_bare(2);
  run_bare(&n, floats(n.ctx, SHAPE(2, 2), (float[]){1, NAN, 3, 4}));
  EXPECT_VALUES(run_bare(&n, floats(n.ctx, SHAPE(2, 2), (float[]){1, 3e38F, 3, -3e38F})), 1e-4, -1, NAN, 1, NAN);
  EXPECT_VALUES(n.mean, 0, 0, 0);
  EXPECT_VALUES(n.variance, 0, 0, 0);
}

Test(batchnorm, refuses_one_value_a_channel_and_half_a_pair) {
  const bare_norm n = open_bare(2);
  cr_assert_null(run_bare(&n, floats(n.ctx, SHAPE(1, 2), NULL)));
  expect_error(n.ctx, "one value a channel");
  cleat_tensor *x = floats(n.ctx, SHAPE(3, 2), NULL);
  cr_assert_null(cleat_batchnorm(n.tape, x, n.mean, NULL, NULL, NULL, NULL, NULL));
  expect_error(n.ctx, "the bias is NULL");
  cr_assert_null(cleat_batchnorm(n.tape, x, NULL, NULL, n.mean, NULL, NULL, &n.options));
  expect_error(n.ctx, "running_var is NULL");
}
