#include "ops/product_check.h"

#include "base/numeric.h"
#include "runtime/build_turn.h"

typedef struct {
  float *values;
  int start, rows, columns;
  bool transposed;
} host_matrix;

static int count_stored(host_matrix m) { return m.start + m.rows * m.columns; }

/* Whole numbers from -limit to limit. */
static host_matrix draw(error_state *err, random_stream *random, host_matrix m, int limit) {
  m.values = NEW(err, float, count_stored(m));
  /* A draw of random_below would take longer than the rest of a large check. */
  uint32_t bits = 0;
  for (int i = 0; m.values && i < count_stored(m); i++, bits >>= 16) {
    if (i % 2 == 0) bits = random_bits(random);
    m.values[i] = (float)(((int)(bits & 0xffff) * (2 * limit + 1) >> 16) - limit);
  }
  return m;
}

static void times_vector(host_matrix m, const double *x, double *y) {
  const int stored_rows = m.transposed ? m.columns : m.rows;
  const int stride = m.transposed ? m.rows : m.columns;
  for (int i = 0; i < m.rows; i++) y[i] = 0;
  for (int i = 0; i < stored_rows; i++)
    for (int j = 0; j < stride; j++)
      y[m.transposed ? j : i] += m.values[m.start + i * stride + j] * x[m.transposed ? i : j];
}

/* Freivalds' test, that c x = a (b x) + base x, takes no longer than reading the matrices. */
static bool agree(error_state *err, random_stream *random, host_matrix a, host_matrix b, host_matrix c, double base) {
  double *x = NEW(err, double, b.columns + b.rows + 2 * a.rows);
  if (!x) return false;
  double *inner = x + b.columns;
  double *expected = inner + b.rows;
  double *found = expected + a.rows;
  double total = 0;
  for (int j = 0; j < b.columns; j++) {
    x[j] = 1 + random_below(random, 1 << 12);
    total += x[j];
  }
  times_vector(b, x, inner);
  times_vector(a, inner, expected);
  times_vector(c, x, found);
  bool same = true;
  for (int i = 0; i < a.rows; i++) same &= found[i] == expected[i] + base * total;
  free(x);
  return same;
}

/* Row sums are the product with a column of ones. */
static bool rows_agree(error_state *err, random_stream *random, host_matrix a, const cleat_tensor *sums, double base) {
  const host_matrix ones = {NEW(err, float, a.columns), 0, a.columns, 1, false};
  const host_matrix found = {tensor_download(sums), 0, a.rows, 1, false};
  for (int i = 0; ones.values && i < ones.rows; i++) ones.values[i] = 1;
  const bool same = ones.values && found.values && agree(err, random, a, ones, found, base);
  free(ones.values);
  free(found.values);
  return same;
}

static cleat_tensor *upload(cleat_context *ctx, host_matrix m) {
  cleat_tensor *tensor = tensor_new_lasting(ctx, CLEAT_FLOAT32, SHAPE(count_stored(m)));
  if (tensor && m.values) buffer_write(ctx, tensor->storage->memory, 0, size_of_elements(tensor->count), m.values);
  if (!m.values) tensor_fill(tensor, 1);
  return tensor;
}

static matrix on_device(const cleat_tensor *tensor, host_matrix m) {
  return advanced(m.transposed ? transposed(matrix_of(tensor, m.rows)) : matrix_of(tensor, m.columns), m.start);
}

static float slope_at(float output, cleat_activation activation) {
  if (activation == CLEAT_RELU) return output > 0 ? 1 : 0;
  return activation == CLEAT_SIGMOID ? output * (1 - output) : 1 - output * output;
}

/* Draws an activation's outputs for the device, and takes the host's `a` back through them. */
static cleat_tensor *take_back(cleat_context *ctx, random_stream *random, host_matrix a, cleat_activation activation) {
  if (activation == CLEAT_IDENTITY || !healthy(ctx)) return NULL;
  const host_matrix outputs = draw(&ctx->error, random, a, 1);
  for (int i = 0; outputs.values && i < count_stored(a); i++) a.values[i] *= slope_at(outputs.values[i], activation);
  cleat_tensor *whole = upload(ctx, outputs);
  cleat_tensor *view = tensor_view(whole, a.start, SHAPE(a.rows, a.columns));
  tensor_release(whole);
  free(outputs.values);
  return view;
}

/* One factor has values of 13 bits, which no narrower format than float32 holds, and the other is -1, 0 or 1. In a deep
 * product they have fewer, so that every sum stays exact. Results start as ones, to be added to or overwritten. */
static bool probe_once(cleat_context *ctx, product_probe probe, bool a_is_wide) {
  error_state *err = &ctx->error;
  random_stream random = random_open(0, FOR_WEIGHTS, a_is_wide);
  const int m = probe.m;
  const int n = probe.n;
  const int k = probe.k;
  const int wide = clamp_int((1 << 22) / max_int(k, 1), 1, (1 << 13) - 1);
  const bool adds = a_is_wide;
  const host_matrix a =
      draw(err, &random, (host_matrix){NULL, probe.offset, m, k, probe.a_transposed}, a_is_wide ? wide : 1);
  const host_matrix b =
      draw(err, &random, (host_matrix){NULL, probe.offset, k, n, probe.b_transposed}, a_is_wide ? 1 : wide);
  host_matrix c = {NULL, probe.offset, m, n, false};
  cleat_tensor *left = upload(ctx, a);
  cleat_tensor *right = upload(ctx, b);
  cleat_tensor *result = upload(ctx, c);
  cleat_tensor *outputs = take_back(ctx, &random, a, probe.a_activation);
  cleat_tensor *row_sums = probe.sums_rows ? upload(ctx, (host_matrix){.rows = m, .columns = 1}) : NULL;
  const product p = {m,
                     n,
                     k,
                     on_device(left, a),
                     on_device(right, b),
                     on_device(result, c),
                     adds,
                     .a_output = outputs,
                     .a_activation = probe.a_activation,
                     .row_sums = {row_sums, adds}};
  if (healthy(ctx) && probe.multiply(ctx, p, probe.method)) c.values = tensor_download(result);
  if (c.values && !(agree(err, &random, a, b, c, adds) && (!row_sums || rows_agree(err, &random, a, row_sums, adds))))
    error_set(err, "the %s product of [%d, %d] and [%d, %d] is wrong on %s", engine_names[probe.engine], m, k, k, n,
              ctx->device.name);
  cleat_tensor *tensors[] = {left, right, result, outputs, row_sums};
  for (int i = 0; i < COUNT_OF(tensors); i++) tensor_release(tensors[i]);
  free(a.values);
  free(b.values);
  free(c.values);
  return healthy(ctx);
}

bool probe_product(cleat_context *ctx, product_probe probe) {
  return probe_once(ctx, probe, true) && probe_once(ctx, probe, false);
}

static bool multiply_by_plan(cleat_context *ctx, product p, const void *method) {
  const product_plan *plan = method;
  if (plan->engine != ENGINE_CLBLAST) return multiply_by(ctx, p, *plan);
  return multiply_with_clblast(ctx, p) || FAIL(&ctx->error, "%s has no room to check CLBlast", ctx->device.name);
}

enum { WIDEST_VECTOR = 8, ODD_OFFSET = 3 };

bool check_product(cleat_context *ctx, product_plan plan, int m, int n, int k) {
  for (int transposition = 0; transposition < 4 && healthy(ctx); transposition++) {
    const product_probe ragged = {m,
                                  n,
                                  k,
                                  ODD_OFFSET,
                                  transposition & 1,
                                  transposition & 2,
                                  .engine = (matmul_engine)plan.engine,
                                  .multiply = multiply_by_plan,
                                  .method = &plan};
    product_probe aligned = ragged;
    aligned.m = round_up(m, WIDEST_VECTOR);
    aligned.n = round_up(n, WIDEST_VECTOR);
    aligned.k = round_up(k, WIDEST_VECTOR);
    aligned.offset = 0;
    const bool a_is_wide = ragged.a_transposed == ragged.b_transposed;
    if (probe_once(ctx, ragged, a_is_wide)) probe_once(ctx, aligned, !a_is_wide);
  }
  return healthy(ctx);
}

typedef struct {
  int longer, shorter, depth;
} oblong;

/* Each size is a little short of whole tiles, so that check_product tries both the ragged and the whole. */
static oblong oblong_for(const cleat_context *ctx, clblast_path path) {
  enum { DIRECT_TILE = 64, PADDED_TILE = 128, SHORTFALL = 3 };
  const int from = ctx->clblast.padded_from;
  if (path == PATH_PADDED) {
    const int side = round_up(from + SHORTFALL, PADDED_TILE);
    const int depth = round_up(from / 2 + 2 * SHORTFALL, PADDED_TILE);
    return (oblong){2 * side - SHORTFALL, side - SHORTFALL, depth - SHORTFALL};
  }
  /* The direct kernel's main loop needs a whole tile in all three sizes. */
  int tile = DIRECT_TILE;
  while (tile > WIDEST_VECTOR && clblast_path_for(ctx, 2 * tile + 8, tile + 8, 2 * tile + 8) != PATH_DIRECT) tile /= 2;
  return (oblong){2 * tile + 5, tile + 3, 2 * tile + 7};
}

static bool check_path(cleat_context *ctx, clblast_path path) {
  const oblong o = oblong_for(ctx, path);
  const product_plan plan = {.engine = ENGINE_CLBLAST};
  const int turn = build_turn_begin(ctx);
  const bool right =
      check_product(ctx, plan, o.longer, o.shorter, o.depth) && check_product(ctx, plan, o.shorter, o.longer, o.depth);
  build_turn_end(ctx, turn);
  return right;
}

static bool give_up_clblast(cleat_context *ctx) {
  if (context_fall_back(ctx, "cleat's own kernels take over from CLBlast"))
    preset_use_engine(&ctx->preset, ENGINE_NATIVE);
  return false;
}

bool clblast_is_open(cleat_context *ctx) { return healthy(ctx) && (clblast_open(ctx) || give_up_clblast(ctx)); }

bool clblast_is_sound_for(cleat_context *ctx, int m, int n, int k) {
  if (!clblast_is_open(ctx)) return false;
  const clblast_path path = clblast_path_for(ctx, m, n, k);
  /* A simulator would take hours over the check. */
  if (ctx->clblast.checked[path] || ctx->trust.waived || ctx->device.checks_memory) return true;
  ctx->clblast.checked[path] = check_path(ctx, path);
  return ctx->clblast.checked[path] || give_up_clblast(ctx);
}
