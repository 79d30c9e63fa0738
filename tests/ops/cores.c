/* A CPU's algorithms cut their work by its sizes and by the number of cores. However they cut it, the results and
 * gradients must be those of a plainer algorithm, which the other suites check against a reference. */
#include "base/numeric.h"
#include "ops/window.h"
#include "support/op_harness.h"
#include "tensor/initialize.h"

SUITE(cores);

enum { MOST_OPERANDS = 7, MOST_EXAMPLES = 256 };

typedef struct {
  cleat_tensor *(*apply)(cleat_tape *tape, cleat_tensor **in, const void *options);
  const void *options;
  shape operands[MOST_OPERANDS];
  int length_axis; /* 0 for no lengths */
} layer_case;

typedef struct {
  cleat_tape *tape;
  cleat_tensor *y, *operands[MOST_OPERANDS];
} outcome;

/* The first example is whole, and the others of any length. */
static cleat_tensor *with_lengths(cleat_tape *tape, cleat_tensor *x, int axis) {
  cr_assert(x);
  const int examples = x->shape.dims[0];
  const int longest = x->shape.dims[axis];
  int32_t lengths[MOST_EXAMPLES];
  for (int i = 0; i < examples; i++) lengths[i] = longest - 37 * i % (longest + 1);
  return cleat_with_lengths(tape, x, integers(tape->ctx, SHAPE(examples), lengths), axis);
}

static outcome run_both_passes(cleat_context *ctx, const layer_case *layer) {
  outcome made = {.tape = cleat_tape_create(ctx)};
  cleat_tensor *in[MOST_OPERANDS] = {0};
  cleat_seed(ctx, 0);
  for (int i = 0; i < MOST_OPERANDS && layer->operands[i].rank > 0; i++) {
    cleat_tensor *values = tape_tensor(made.tape, layer->operands[i]);
    initialize_within(values, i == 0 ? 1 : 0.1);
    in[i] = made.operands[i] = cleat_watch(made.tape, values);
  }
  if (layer->length_axis) in[0] = with_lengths(made.tape, in[0], layer->length_axis);
  made.y = zero_padding(made.tape, layer->apply(made.tape, in, layer->options));
  cr_assert(cleat_backward_from(made.tape, &made.y, &made.y, 1), "%s", cleat_error(ctx));
  cr_assert_str_empty(cleat_warnings(ctx), "%s", cleat_warnings(ctx));
  return made;
}

static void expect_on_any_cores(const layer_case *layer, outcome expected) {
  const int core_counts[] = {1, 3, 64};
  cleat_context *ctx = test_context(CPU_PRESET);
  for (int i = 0; i < COUNT_OF(core_counts); i++) {
    char what[128];
    format_text(what, sizeof what, "%s with %s on %d cores", SHAPE_TEXT(layer->operands[0]),
                SHAPE_TEXT(layer->operands[1]), core_counts[i]);
    ctx->device.cores = core_counts[i];
    const outcome got = run_both_passes(ctx, layer);
    expect_alike(got.y, expected.y, 1e-5, what);
    for (int j = 0; j < MOST_OPERANDS && got.operands[j]; j++)
      expect_alike(cleat_gradient(got.operands[j]), cleat_gradient(expected.operands[j]), 2e-5, what);
    cleat_tape_destroy(got.tape);
  }
  cleat_tape_destroy(expected.tape);
}

static cleat_tensor *apply_conv2d(cleat_tape *tape, cleat_tensor **in, const void *options) {
  return cleat_conv2d(tape, in[0], in[1], in[2], options);
}

static void check_convolution(conv_choice algorithm, shape x, shape weight, cleat_conv2d_options options, bool ragged) {
  options.groups = x.dims[1] / weight.dims[1];
  const layer_case layer = {apply_conv2d, &options, {x, weight, SHAPE(weight.dims[0])}, ragged ? WIDTH_AXIS : 0};
  cleat_context *ctx = test_context(CPU_PRESET);
  ctx->preset.conv_algorithm = CONV_UNFOLDED;
  const outcome expected = run_both_passes(ctx, &layer);
  ctx->preset.conv_algorithm = (int)algorithm;
  expect_on_any_cores(&layer, expected);
}

static cleat_conv2d_options square_window(int stride, int padding) {
  cleat_conv2d_options options;
  cleat_conv2d_options_init(&options);
  options.stride[0] = options.stride[1] = stride;
  options.padding[0] = options.padding[1] = padding;
  return options;
}

Test(cores, indirect_convolution_of_random_shapes) {
  for (int round = 0; round < 40; round++) {
    const int groups = round % 4 == 3 ? 3 : 1;
    const int channels = awkward_size(round % 2 ? 131 : 31);
    shape x = SHAPE(awkward_size(5), groups * channels, 0, 0);
    shape weight = SHAPE(groups * awkward_size(131), channels, 0, 0);
    cleat_conv2d_options options = square_window(1, 0);
    for (int axis = 0; axis < 2; axis++) {
      const int taps = weight.dims[2 + axis] = awkward_size(5);
      options.stride[axis] = awkward_size(3);
      options.dilation[axis] = awkward_size(2);
      options.padding[axis] = awkward_size(4) - 1;
      x.dims[2 + axis] = max_int(awkward_size(axis ? 33 : 17), options.dilation[axis] * (taps - 1) + 1);
    }
    check_convolution(CONV_INDIRECT, x, weight, options, round % 3 == 0);
  }
}

Test(cores, indirect_convolution_in_slabs_and_blocks) {
  check_convolution(CONV_INDIRECT, SHAPE(3, 470, 13, 11), SHAPE(67, 470, 3, 3), square_window(1, 1), false);
  check_convolution(CONV_INDIRECT, SHAPE(9, 67, 3, 3), SHAPE(470, 67, 3, 3), square_window(2, 1), false);
  check_convolution(CONV_INDIRECT, SHAPE(2, 1, 29, 300), SHAPE(5, 1, 5, 300), square_window(1, 0), false);
  check_convolution(CONV_INDIRECT, SHAPE(3, 3, 41, 300), SHAPE(17, 3, 3, 3), square_window(1, 1), true);
}

Test(cores, winograds_convolution) {
  for (int round = 0; round < 24; round++) {
    const int channels = awkward_size(round % 2 ? 271 : 31);
    const shape x = SHAPE(awkward_size(5), channels, 2 + awkward_size(13), 2 + awkward_size(33));
    cleat_conv2d_options options = square_window(1, round % 4);
    options.padding[1] = round / 4 % 4;
    check_convolution(CONV_WINOGRAD, x, SHAPE(awkward_size(141), channels, 3, 3), options, round % 3 == 0);
  }
  check_convolution(CONV_WINOGRAD, SHAPE(3, 17, 1, 1), SHAPE(5, 17, 3, 3), square_window(1, 1), false);
}

Test(cores, direct_convolution_in_groups_and_in_phases) {
  for (int round = 0; round < 24; round++) {
    const int groups = 1 + round % 3;
    const int channels = awkward_size(5);
    const shape x = SHAPE(awkward_size(3), groups * channels, 4 + awkward_size(9), 4 + awkward_size(71));
    const shape weight = SHAPE(groups * awkward_size(9), channels, awkward_size(5), awkward_size(5));
    cleat_conv2d_options options = square_window(1 + round / 2 % 3, round < 12 ? 0 : awkward_size(3));
    if (round % 5 == 0) options.stride[0] = 1 + round % 4;
    const bool is_strided = options.stride[0] * options.stride[1] > 1;
    check_convolution(is_strided ? CONV_PHASES : CONV_DIRECT, x, weight, options, round % 2);
  }
}

Test(cores, pointwise_convolution) {
  check_convolution(CONV_POINTWISE, SHAPE(3, 101, 19, 31), SHAPE(23, 101, 1, 1), square_window(1, 0), false);
  check_convolution(CONV_POINTWISE, SHAPE(67, 7, 3, 7), SHAPE(131, 7, 1, 1), square_window(1, 0), false);
}

Test(cores, grouped_convolution) {
  check_convolution(CONV_INTERLEAVED, SHAPE(7, 37, 13, 18), SHAPE(37, 1, 3, 3), square_window(1, 1), true);
  check_convolution(CONV_INTERLEAVED, SHAPE(5, 57, 12, 13), SHAPE(38, 3, 3, 3), square_window(2, 0), false);
  check_convolution(CONV_INTERLEAVED, SHAPE(5, 38, 3, 2), SHAPE(57, 2, 3, 3), square_window(2, 3), false);
  check_convolution(CONV_INTERLEAVED, SHAPE(2, 9, 7, 83), SHAPE(9, 1, 1, 33), square_window(5, 2), true);
  check_convolution(CONV_INDIRECT, SHAPE(3, 4 * 7, 9, 21), SHAPE(4 * 39, 7, 5, 5), square_window(2, 2), true);
  check_convolution(CONV_AUTO, SHAPE(2, 2, 5, 191), SHAPE(2, 1, 3, 3), square_window(2, 1), true);
  check_convolution(CONV_AUTO, SHAPE(3, 6, 9, 21), SHAPE(9, 2, 3, 21), square_window(1, 0), false);
}

typedef cleat_tensor *convolution(cleat_tape *, cleat_tensor *, cleat_tensor *, cleat_tensor *,
                                  const cleat_conv2d_options *);

/* The last example, within its length, in a batch and then alone without its padding. */
static void expect_same_bits_alone(convolution *op, shape batch, shape weights, cleat_conv2d_options options) {
  enum { LENGTH = 21 };
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *x = tape_tensor(tape, batch);
  cleat_tensor *weight = tape_tensor(tape, weights);
  initialize_within(x, 1);
  initialize_within(weight, 1);
  const int32_t lengths[] = {batch.dims[WIDTH_AXIS], LENGTH};
  cleat_tensor *alone = cleat_slice(tape, cleat_slice(tape, x, 0, 1, 1), WIDTH_AXIS, 0, LENGTH);
  alone = cleat_with_lengths(tape, alone, integers(ctx, SHAPE(1), lengths + 1), WIDTH_AXIS);
  x = cleat_with_lengths(tape, x, integers(ctx, SHAPE(2), lengths), WIDTH_AXIS);
  const cleat_tensor *results[] = {op(tape, alone, weight, NULL, &options), op(tape, x, weight, NULL, &options)};
  cr_assert(results[1], "%s", cleat_error(ctx));
  float *expected = tensor_download(results[0]);
  float *got = tensor_download(results[1]);
  const int width = results[0]->shape.dims[WIDTH_AXIS];
  const int rows = results[0]->count / width;
  for (int row = 0; row < rows; row++)
    cr_assert_arr_eq(got + (rows + row) * results[1]->shape.dims[WIDTH_AXIS], expected + row * width,
                     size_of_elements(width), "%s", SHAPE_TEXT(weights));
  free(expected);
  free(got);
}

Test(cores, an_example_with_a_length_has_the_same_bits_in_any_batch) {
  cleat_conv2d_options grouped = square_window(1, 1);
  grouped.groups = 16;
  expect_same_bits_alone(cleat_conv2d, SHAPE(2, 32, 32, 2000), SHAPE(32, 2, 3, 3), grouped);
  expect_same_bits_alone(cleat_conv2d, SHAPE(2, 70, 5, 300), SHAPE(40, 70, 3, 3), square_window(1, 1));
  expect_same_bits_alone(cleat_conv_transpose2d, SHAPE(2, 64, 9, 37), SHAPE(64, 64, 4, 4), square_window(2, 1));
  expect_same_bits_alone(cleat_conv_transpose2d, SHAPE(2, 64, 9, 37), SHAPE(64, 12, 3, 3), square_window(2, 0));
}

static const char *first_convolving_kernel(shape x, shape weight) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_conv2d_options options = square_window(1, 0);
  options.groups = x.dims[1] / weight.dims[1];
  cr_assert(cleat_conv2d(tape, floats(ctx, x, NULL), floats(ctx, weight, NULL), NULL, &options));
  return ctx->programs.items[0].id.name;
}

Test(cores, a_depthwise_filter_too_long_to_interleave_keeps_its_vectors_full) {
  cr_assert_str_eq(first_convolving_kernel(SHAPE(1, 32, 1, 500), SHAPE(32, 1, 1, 65)), "depthwise_forward");
}

Test(cores, a_grouped_window_that_does_not_fit_is_named_as_given) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_conv2d_options options = square_window(1, 0);
  options.groups = 4;
  cleat_conv2d(cleat_tape_create(ctx), floats(ctx, SHAPE(1, 4, 2, 9), NULL), floats(ctx, SHAPE(4, 1, 3, 9), NULL), NULL,
               &options);
  expect_error(ctx, "the 3 by 9 window does not fit in images of 2 by 9");
}

static cleat_tensor *apply_gru(cleat_tape *tape, cleat_tensor **in, const void *options) {
  const cleat_gru_weights weights[] = {{in[1], in[2], NULL, in[3]}, {in[4], in[5], NULL, in[6]}};
  return cleat_gru(tape, in[0], weights, NULL, options);
}

static void check_recurrence(int batch, int units) {
  cleat_gru_options options;
  cleat_gru_options_init(&options);
  options.direction = CLEAT_BOTH;
  const shape w_ih = SHAPE(3 * units, 2);
  const shape w_hh = SHAPE(3 * units, units);
  const shape b_hh = SHAPE(3 * units);
  const layer_case layer = {apply_gru, &options, {SHAPE(batch, 4, 2), w_ih, w_hh, b_hh, w_ih, w_hh, b_hh}, 1};
  cleat_context *ctx = test_context(CPU_PRESET);
  ctx->preset.recurrence_algorithm = RECURRENCE_STEPWISE;
  const outcome expected = run_both_passes(ctx, &layer);
  ctx->preset.recurrence_algorithm = RECURRENCE_SWEEP;
  expect_on_any_cores(&layer, expected);
}

Test(cores, recurrence_in_parts_of_the_units_or_bands_of_the_batch) {
  check_recurrence(3, 731);
  check_recurrence(201, 21);
}

static cleat_tensor *apply_attention(cleat_tape *tape, cleat_tensor **in, const void *options) {
  return cleat_attention(tape, in[0], options);
}

Test(cores, attention_in_parts_of_the_queries) {
  cleat_attention_options options;
  cleat_attention_options_init(&options);
  options.heads = 2;
  for (int causal = 0; causal < 2; causal++) {
    options.causal = causal;
    options.dropout = causal ? 0.25 : 0;
    const layer_case layer = {apply_attention, &options, {SHAPE(2, 203, 3 * 2 * 71)}, 1};
    expect_on_any_cores(&layer, run_both_passes(test_context(GPU_PRESET), &layer));
  }
}

Test(cores, many_cores_do_not_multiply_attentions_memory) {
  cleat_context *ctx = test_context(CPU_PRESET);
  ctx->device.cores = 64;
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *x = cleat_watch(tape, floats(ctx, SHAPE(1, 4096, 3 * 512), NULL));
  cleat_tensor *short_x = cleat_with_lengths(tape, x, integers(ctx, SHAPE(1), (int32_t[]){8}), 1);
  cr_assert(cleat_backward(tape, cleat_sum(tape, cleat_attention(tape, short_x, NULL))), "%s", cleat_error(ctx));
  cr_assert_lt(cleat_count(ctx, CLEAT_DEVICE_BYTES), 16 * size_of_elements(x->count));
}

static cleat_tensor *apply_dense(cleat_tape *tape, cleat_tensor **in, const void *options) {
  (void)options;
  return cleat_dense(tape, in[0], in[1], in[2], CLEAT_TANH);
}

Test(cores, products_with_few_rows_or_columns) {
  const int sizes[][3] = {{1, 517, 301}, {7, 517, 301}, {23, 301, 67}, {301, 517, 2}};
  for (int i = 0; i < COUNT_OF(sizes); i++) {
    const int rows = sizes[i][0];
    const int inputs = sizes[i][1];
    const int units = sizes[i][2];
    const layer_case layer = {apply_dense, .operands = {SHAPE(rows, inputs), SHAPE(units, inputs), SHAPE(units)}};
    expect_on_any_cores(&layer, run_both_passes(test_context(CLBLAST_ENGINE), &layer));
  }
}
