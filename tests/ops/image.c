#include "ops/window.h"
#include "support/op_harness.h"

SUITE(conv2d);
SUITE(maxpool);
SUITE(columns);
SUITE(embedding);

/* What tap (u, v) of output `index` sees in one channel, or NULL in the padding. */
static const double *seen(host_array x, host_array out, window w, int index, int channel, int u, int v) {
  const int *dims = out.shape.dims;
  const int example = index / dims[3] / dims[2] / dims[1];
  const int row = index / dims[3] % dims[2] * w.down.stride - w.down.padding + u * w.down.dilation;
  const int column = index % dims[3] * w.across.stride - w.across.padding + v * w.across.dilation;
  if (row < 0 || row >= x.shape.dims[2] || column < 0 || column >= (x.lengths ? x.lengths[example] : x.shape.dims[3]))
    return NULL;
  return &x.values[((example * x.shape.dims[1] + channel) * x.shape.dims[2] + row) * x.shape.dims[3] + column];
}

static cleat_tensor *apply_conv2d(cleat_tape *tape, cleat_tensor **in, const void *options) {
  return cleat_conv2d(tape, in[0], in[1], in[2], options);
}

static void conv2d_reference(const host_array *in, host_array out, const void *options) {
  const int *kernel = in[1].shape.dims;
  const int depth = in[1].count / kernel[0];
  const window w = conv2d_window(options);
  for (int i = 0; i < out.count; i++) {
    const int filter = i / out.shape.dims[3] / out.shape.dims[2] % kernel[0];
    const int first_channel = filter / (kernel[0] * kernel[1] / in[0].shape.dims[1]) * kernel[1];
    out.values[i] = in[2].values ? in[2].values[filter] : 0;
    for (int p = 0; p < depth; p++) {
      const double *x =
          seen(in[0], out, w, i, first_channel + p / kernel[3] / kernel[2], p / kernel[3] % kernel[2], p % kernel[3]);
      if (x) out.values[i] += *x * in[1].values[filter * depth + p];
    }
  }
}

Test(conv2d, windows_sizes_and_lengths) {
  const int32_t lengths[] = {37, 0, 2, 18};
  const struct {
    operand x, weight;
    int stride[2], padding[2], dilation[2];
  } cases[] = {
      {FLOATS(1, 1, 1, 1), FLOATS(1, 1, 1, 1), {1, 1}, {0, 0}, {1, 1}},
      {FLOATS(0, 2, 4, 4), FLOATS(3, 2, 3, 3), {1, 1}, {0, 0}, {1, 1}},
      {FLOATS(5, 5, 5, 17), FLOATS(13, 5, 3, 3), {1, 1}, {1, 1}, {1, 1}},
      {FLOATS(1, 1, 19, 67), FLOATS(8, 1, 2, 3), {1, 1}, {0, 2}, {2, 1}},
      {FLOATS(2, 3, 7, 19), FLOATS(2, 3, 3, 2), {2, 3}, {1, 2}, {1, 2}},
      {FLOATS(2, 2, 3, 5), FLOATS(3, 2, 1, 1), {1, 1}, {1, 1}, {1, 1}},
      {RAGGED(3, lengths, 4, 2, 3, 37), FLOATS(3, 2, 3, 3), {1, 1}, {1, 0}, {1, 1}},
      {RAGGED(3, lengths, 4, 2, 3, 37), FLOATS(3, 2, 2, 3), {1, 2}, {0, 1}, {1, 1}},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    cleat_conv2d_options options;
    cleat_conv2d_options_init(&options);
    memcpy(options.stride, cases[i].stride, sizeof options.stride);
    memcpy(options.padding, cases[i].padding, sizeof options.padding);
    memcpy(options.dilation, cases[i].dilation, sizeof options.dilation);
    const operand bias = {SHAPE(cases[i].weight.shape.dims[0]), .contents = i == 3 ? ABSENT : NORMAL};
    check_op((op_case){"conv2d",
                       apply_conv2d,
                       conv2d_reference,
                       &options,
                       {cases[i].x, cases[i].weight, bias},
                       .multiplies = true,
                       .algorithm_setting = "conv.algorithm"});
  }
}

Test(conv2d, groups_narrow_and_wide) {
  const int32_t lengths[] = {37, 0, 2, 18};
  const struct {
    operand x, weight;
    int stride, padding;
  } cases[] = {{RAGGED(3, lengths, 4, 3, 3, 37), FLOATS(3, 1, 3, 3), 1, 1},
               {RAGGED(3, lengths, 4, 4, 5, 37), FLOATS(6, 2, 2, 11), 2, 3},
               {FLOATS(0, 2, 4, 4), FLOATS(2, 1, 3, 3), 1, 1},
               {RAGGED(3, lengths, 4, 34, 3, 37), FLOATS(32, 17, 3, 3), 1, 1}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    cleat_conv2d_options options;
    cleat_conv2d_options_init(&options);
    options.stride[0] = options.stride[1] = cases[i].stride;
    options.padding[0] = options.padding[1] = cases[i].padding;
    options.groups = cases[i].x.shape.dims[1] / cases[i].weight.shape.dims[1];
    const operand bias = FLOATS(cases[i].weight.shape.dims[0]);
    check_op(
        (op_case){"conv2d", apply_conv2d, conv2d_reference, &options, .operands = {cases[i].x, cases[i].weight, bias}});
  }
}

Test(conv2d, a_released_programs_options_have_one_group) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_conv2d_options options;
  cleat_conv2d_options_init_sized(&options, offsetof(cleat_conv2d_options, groups));
  options.reserved = options.groups = 7;
  cleat_tensor *x = floats(ctx, SHAPE(1, 1, 1, 1), (float[]){3});
  EXPECT_VALUES(cleat_conv2d(cleat_tape_create(ctx), x, x, NULL, &options), 0, 9);
}

static void check_padded_conv2d(operand x, operand weight) {
  cleat_conv2d_options options;
  cleat_conv2d_options_init(&options);
  options.padding[0] = options.padding[1] = 1;
  check_op((op_case){"conv2d",
                     apply_conv2d,
                     conv2d_reference,
                     &options,
                     {x, weight, FLOATS(weight.shape.dims[0])},
                     .algorithm_setting = "conv.algorithm"});
}

Test(conv2d, either_side_of_the_shallow_limit) {
  const int32_t lengths[] = {5, 2};
  for (int channels = 32; channels <= 33; channels++)
    check_padded_conv2d((operand)RAGGED(3, lengths, 2, channels, 2, 5), (operand)FLOATS(17, channels, 1, 1));
}

Test(conv2d, a_divided_gradient_with_and_without_the_weights) {
  test_context(GPU_PRESET)->device.cores = 40;
  const operand x = RAGGED(3, ((int32_t[]){301, 77}), 2, 1, 9, 301);
  check_padded_conv2d(x, (operand)FLOATS(2, 1, 3, 3));
  check_padded_conv2d(x, (operand){SHAPE(2, 1, 3, 3), NORMAL, .constant = true});
}

Test(conv2d, a_miscompiled_algorithm_is_replaced) {
  cleat_context *ctx = test_context(GPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *x = floats(ctx, SHAPE(1, 1, 1, 3), (float[]){1, 2, 4});
  cleat_tensor *w = floats(ctx, SHAPE(1, 1, 1, 2), (float[]){1, 1});
  EXPECT_VALUES(cleat_conv2d(tape, x, w, NULL, NULL), 0, 3, 6);
  built_kernel *shallow = &ctx->programs.items[0];
  cr_assert_str_eq(shallow->id.name, "convolve_shallow");
  /* The kernel for no dilation now stands for a dilation of 2. */
  strstr(shallow->id.defines, "DILATION_ACROSS=1")[strlen("DILATION_ACROSS=")] = '2';
  cleat_conv2d_options options;
  cleat_conv2d_options_init(&options);
  options.dilation[1] = 2;
  EXPECT_VALUES(cleat_conv2d(tape, x, w, NULL, &options), 0, 5);
  cr_assert(strstr(cleat_warnings(ctx), "the shallow convolution is wrong on"), "%s", cleat_warnings(ctx));
}

Test(conv2d, a_weight_that_is_also_the_bias_gets_both_gradients) {
  cleat_context *ctx = test_context(GPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *bias = cleat_watch(tape, floats(ctx, SHAPE(1), (float[]){3}));
  cleat_tensor *weight = cleat_reshape(tape, bias, 4, (int[]){1, 1, 1, 1});
  cleat_tensor *x = floats(ctx, SHAPE(1, 1, 1, 2), (float[]){1, 4});
  cleat_backward(tape, cleat_sum(tape, cleat_conv2d(tape, x, weight, bias, NULL)));
  EXPECT_VALUES(cleat_gradient(bias), 0, 7);
}

Test(conv2d, unfolding_in_portions_agrees_with_the_direct_way) {
  cleat_tensor *results[2][3];
  for (int unfolded = 0; unfolded < 2; unfolded++) {
    cleat_context *ctx = test_context(CPU_PRESET);
    ctx->preset.conv_algorithm = unfolded ? CONV_UNFOLDED : CONV_DIRECT;
    cleat_seed(ctx, 0);
    cleat_tape *tape = cleat_tape_create(ctx);
    cleat_tensor *x = cleat_watch(tape, random_tensor(ctx, SHAPE(3, 500, 22, 42)));
    cleat_tensor *w = cleat_watch(tape, random_tensor(ctx, SHAPE(2, 500, 3, 3)));
    cleat_tensor *y = cleat_conv2d(tape, x, w, NULL, NULL);
    cr_assert(cleat_backward_from(tape, &y, &y, 1), "%s", cleat_error(ctx));
    memcpy(results[unfolded], (cleat_tensor *[]){y, x->gradient, w->gradient}, sizeof results[0]);
  }
  for (int i = 0; i < 3; i++) expect_alike(results[1][i], results[0][i], 1e-5, "a result");
}

static cleat_tensor *apply_maxpool(cleat_tape *tape, cleat_tensor **in, const void *options) {
  return cleat_maxpool(tape, in[0], options);
}

static void maxpool_reference(const host_array *in, host_array out, const void *options) {
  const window w = maxpool_window(options);
  for (int i = 0; i < out.count; i++) {
    out.values[i] = -INFINITY;
    for (int tap = 0; tap < w.down.taps * w.across.taps; tap++) {
      const double *x = seen(in[0], out, w, i, i / out.shape.dims[3] / out.shape.dims[2] % out.shape.dims[1],
                             tap / w.across.taps, tap % w.across.taps);
      if (x) out.values[i] = fmax(out.values[i], *x);
    }
  }
}

Test(maxpool, windows_sizes_and_lengths) {
  const int32_t lengths[] = {67, 0, 1, 34};
  const operand inputs[] = {FLOATS(2, 3, 7, 35),
                            {SHAPE(4, 1, 4, 67), NORMAL, .centre = -9, .lengths = lengths, .length_axis = 3}};
  cleat_maxpool_options options;
  cleat_maxpool_options_init(&options);
  for (int overlapping = 0; overlapping < 2; overlapping++) {
    for (int i = 0; i < COUNT_OF(inputs); i++)
      check_op((op_case){"maxpool", apply_maxpool, maxpool_reference, &options, .operands = {inputs[i]}});
    options = (cleat_maxpool_options){sizeof options, {3, 3}, {1, 2}, {1, 1}};
  }
}

Test(maxpool, keeps_nan_and_refuses_a_window_that_cannot_fit) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  const float low = -INFINITY;
  EXPECT_VALUES(cleat_maxpool(tape, floats(ctx, SHAPE(2, 1, 2, 2), (float[]){1, NAN, 3, 2, low, low, low, low}), NULL),
                0, NAN, low);
  cleat_maxpool(tape, floats(ctx, SHAPE(1, 1, 1, 5), NULL), NULL);
  expect_error(ctx, "the 2 by 2 window does not fit in images of 1 by 5");
}

static cleat_tensor *apply_columns(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  (void)settings;
  return cleat_columns(tape, in[0]);
}

static void columns_reference(const host_array *in, host_array out, const void *settings) {
  (void)settings;
  const int width = out.shape.dims[1];
  const int features = out.shape.dims[2];
  for (int i = 0; i < out.count; i++)
    out.values[i] = in[0].values[(i / features / width * features + i % features) * width + i / features % width];
}

Test(columns, reads_from_left_to_right) {
  check_op((op_case){"columns", apply_columns, columns_reference,
                     .operands = {RAGGED(3, ((int32_t[]){19, 4}), 2, 3, 7, 19)}});
}

static cleat_tensor *apply_embedding(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  (void)settings;
  return cleat_embedding(tape, in[0], in[1]);
}

static void embedding_reference(const host_array *in, host_array out, const void *settings) {
  (void)settings;
  const int length = last_dim(out.shape);
  for (int i = 0; i < out.count; i++) out.values[i] = in[1].values[(int)in[0].values[i / length] * length + i % length];
}

Test(embedding, repeats_padding_and_bad_indices) {
  const operand indices[] = {{SHAPE(67), LABELS, .classes = 4},
                             {SHAPE(0), LABELS, .classes = 4},
                             {SHAPE(2, 3), LABELS, .classes = 5, .lengths = (int32_t[]){1, 3}, .length_axis = 1}};
  for (int i = 0; i < COUNT_OF(indices); i++)
    check_op((op_case){"embedding", apply_embedding, embedding_reference, .operands = {indices[i], FLOATS(5, 19)}});
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_embedding(cleat_tape_create(ctx), integers(ctx, SHAPE(2), (int32_t[]){0, 3}), floats(ctx, SHAPE(3, 1), NULL));
  expect_error(ctx, "element 1 of the indices is 3, outside 0 to 2");
}
