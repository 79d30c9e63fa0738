#include "support/op_harness.h"

SUITE(norm);

static const int32_t lengths[] = {19, 0, 2};

/* Groups of 0 mean layer norm. */
static cleat_tensor *apply_norm(cleat_tape *tape, cleat_tensor **in, const void *settings) {
  const int groups = *(const int *)settings;
  if (groups == 0) return cleat_layernorm(tape, in[0], in[1], in[2], NULL);
  return cleat_groupnorm(tape, in[0], groups, in[1], in[2], NULL);
}

static int channel_of(shape s, int i) {
  return s.rank == 4 ? i / (s.dims[2] * s.dims[3]) % s.dims[1] : i % last_dim(s);
}

/* The elements of one set share their statistics. */
static int set_of(shape s, int groups, int i) {
  if (groups == 0) return i / last_dim(s);
  const int channels = s.rank == 4 ? s.dims[1] : last_dim(s);
  return i / (int)shape_product(s, 1, s.rank) * groups + channel_of(s, i) / (channels / groups);
}

static void norm_reference(const host_array *in, host_array out, const void *settings) {
  const int groups = *(const int *)settings;
  const shape s = out.shape;
  struct {
    double count, mean, squares;
  } *sets = calloc((size_t)out.count + 1, sizeof *sets);
  cr_assert(sets);
  for (int i = 0; i < out.count; i++) {
    if (is_padding(s, in->lengths, s.rank == 4 ? 3 : 1, i)) continue;
    const int set = set_of(s, groups, i);
    const double distance = in->values[i] - sets[set].mean;
    sets[set].mean += distance / ++sets[set].count;
    sets[set].squares += distance * (in->values[i] - sets[set].mean);
  }
  for (int i = 0; i < out.count; i++) {
    const int set = set_of(s, groups, i);
    out.values[i] = (in->values[i] - sets[set].mean) / sqrt(sets[set].squares / fmax(sets[set].count, 1) + 1e-5);
    if (in[1].values) out.values[i] = out.values[i] * in[1].values[channel_of(s, i)] + in[2].values[channel_of(s, i)];
  }
  free(sets);
}

static void check_norm(operand x, int groups, bool is_affine) {
  const int channels = x.shape.rank == 4 ? x.shape.dims[1] : last_dim(x.shape);
  const operand each_channel = {SHAPE(channels), .contents = is_affine ? NORMAL : ABSENT};
  check_op((op_case){"norm", apply_norm, norm_reference, &groups, .operands = {x, each_channel, each_channel}});
}

Test(norm, layernorm) {
  check_norm((operand)RAGGED(1, lengths, 3, 19, 7), 0, true);
  check_norm((operand){SHAPE(259, 17), NORMAL, .centre = 5}, 0, true);
  check_norm((operand)FLOATS(2, 301), 0, false);
  check_norm((operand)FLOATS(0, 3), 0, true);
}

Test(norm, groupnorm) {
  check_norm((operand)RAGGED(3, lengths, 3, 6, 3, 19), 2, true);
  check_norm((operand)RAGGED(1, lengths, 3, 19, 6), 3, true);
  check_norm((operand){SHAPE(2, 3, 17, 17), NORMAL, .centre = 5}, 3, false);
  check_norm((operand)FLOATS(5, 8), 2, true);
}
