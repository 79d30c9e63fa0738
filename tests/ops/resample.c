#include "ops/window.h"
#include "support/op_harness.h"

SUITE(resample);

static const int32_t lengths[] = {19, 0, 1, 8};

/* The element of a batch of images at a place, or NULL outside it. */
static double *element(host_array images, int example, int channel, int row, int column) {
  const int *dims = images.shape.dims;
  if (row < 0 || row >= dims[2] || column < 0 || column >= dims[3]) return NULL;
  return &images.values[((example * dims[1] + channel) * dims[2] + row) * dims[3] + column];
}

typedef struct {
  int example, channel, row, column;
} place;

static place place_of(shape s, int i) {
  const int *dims = s.dims;
  return (place){i / dims[3] / dims[2] / dims[1], i / dims[3] / dims[2] % dims[1], i / dims[3] % dims[2], i % dims[3]};
}

static cleat_tensor *apply_avgpool(cleat_tape *tape, cleat_tensor **in, const void *options) {
  return cleat_avgpool(tape, in[0], options);
}

static void avgpool_reference(const host_array *in, host_array out, const void *options) {
  const window w = maxpool_window(options);
  const int taps = w.down.taps * w.across.taps;
  for (int i = 0; i < out.count; i++)
    for (int tap = 0; tap < taps; tap++) {
      const place at = place_of(out.shape, i);
      const int row = at.row * w.down.stride - w.down.padding + tap / w.across.taps;
      const int column = at.column * w.across.stride - w.across.padding + tap % w.across.taps;
      const double *x = element(in[0], at.example, at.channel, row, column);
      if (x) out.values[i] += *x / taps;
    }
}

Test(resample, avgpool) {
  const cleat_maxpool_options overlapping = {sizeof overlapping, {2, 3}, {1, 2}, {0, 1}};
  check_op((op_case){"avgpool", apply_avgpool, avgpool_reference, &overlapping,
                     .operands = {RAGGED(3, lengths, 4, 2, 3, 19)}});
}

static cleat_tensor *apply_upsample(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  (void)settings;
  return cleat_upsample(tape, in[0], 2, 3);
}

static void upsample_reference(const host_array *in, host_array out, const void *settings) {
  (void)settings;
  for (int i = 0; i < out.count; i++) {
    const place at = place_of(out.shape, i);
    const double *x = element(in[0], at.example, at.channel, at.row / 2, at.column / 3);
    if (x) out.values[i] = *x;
  }
}

Test(resample, upsample) {
  check_op((op_case){"upsample", apply_upsample, upsample_reference, .operands = {RAGGED(3, lengths, 4, 2, 3, 19)}});
}

static cleat_tensor *apply_transposed(cleat_tape *tape, cleat_tensor **in, const void *options) {
  return cleat_conv_transpose2d(tape, in[0], in[1], in[2], options);
}

static void transposed_reference(const host_array *in, host_array out, const void *options) {
  const window w = conv2d_window(options);
  const int terms = in[1].count / in[1].shape.dims[0];
  for (int i = 0; i < out.count; i++) out.values[i] = in[2].values[place_of(out.shape, i).channel];
  for (int i = 0; i < in[0].count; i++)
    for (int term = 0; term < terms; term++) {
      const place at = place_of(in[0].shape, i);
      const place tap = place_of(in[1].shape, term);
      double *y = element(out, at.example, tap.channel, at.row * w.down.stride - w.down.padding + tap.row,
                          at.column * w.across.stride - w.across.padding + tap.column);
      if (y) *y += in[0].values[i] * in[1].values[at.channel * terms + term];
    }
}

Test(resample, transposed_convolution) {
  cleat_conv2d_options options;
  cleat_conv2d_options_init(&options);
  options.padding[0] = options.padding[1] = 1;
  for (int stride = 1; stride <= 2; stride++) {
    options.stride[0] = options.stride[1] = stride;
    check_op((op_case){"conv_transpose2d",
                       apply_transposed,
                       transposed_reference,
                       &options,
                       {RAGGED(3, lengths, 4, 3, 2, 19), FLOATS(3, 5, 3, 3), FLOATS(5)},
                       .algorithm_setting = "conv.algorithm"});
  }
}
