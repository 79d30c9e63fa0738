/* Checking an engine's products against the host. CLBlast has parameter sets, some of them its defaults for a device,
 * that are wrong on oblong products and report success. */
#include "base/numeric.h"
#include "ops/product.h"
#include "runtime/build_turn.h"

enum { START = 3 }; /* an offset that suits no vector */

typedef struct {
  float *values;
  int start, rows, columns;
  bool transposed;
} host_matrix;

/* Small whole numbers, whose products are exact in any order. */
static host_matrix draw(error_state *err, random_stream *random, int rows, int columns) {
  const host_matrix drawn = {NEW(err, float, START + rows * columns), START, rows, columns, false};
  for (uint32_t i = 0, bits = 0; drawn.values && i < (uint32_t)(START + rows * columns); i++, bits >>= 2) {
    if (i % 16 == 0) bits = random_bits(random);
    drawn.values[i] = (float)(bits & 3) - 1;
  }
  return drawn;
}

static void times_vector(host_matrix m, const double *x, double *y) {
  const int stored_rows = m.transposed ? m.columns : m.rows, stride = m.transposed ? m.rows : m.columns;
  for (int i = 0; i < m.rows; i++) y[i] = 0;
  for (int i = 0; i < stored_rows; i++)
    for (int j = 0; j < stride; j++)
      y[m.transposed ? j : i] += m.values[m.start + i * stride + j] * x[m.transposed ? i : j];
}

/* Freivalds' test, that c x = a (b x), takes no longer than reading the matrices. */
static bool agree(error_state *err, random_stream *random, host_matrix a, host_matrix b, host_matrix c) {
  double *x = NEW(err, double, b.columns + b.rows + 2 * a.rows);
  if (!x) return false;
  double *inner = x + b.columns, *expected = inner + b.rows, *found = expected + a.rows;
  for (int j = 0; j < b.columns; j++) x[j] = 1 + random_below(random, 1 << 12);
  times_vector(b, x, inner), times_vector(a, inner, expected), times_vector(c, x, found);
  bool same = true;
  for (int i = 0; i < a.rows; i++) same &= found[i] == expected[i];
  free(x);
  return same;
}

static cleat_tensor *upload(cleat_context *ctx, host_matrix m) {
  cleat_tensor *tensor = tensor_new_lasting(ctx, CLEAT_FLOAT32, SHAPE(m.start + m.rows * m.columns));
  if (tensor && m.values) buffer_write(ctx, tensor->storage->memory, 0, size_of_elements(tensor->count), m.values);
  return tensor;
}

static matrix on_device(const cleat_tensor *tensor, host_matrix m) {
  return advanced(m.transposed ? transposed(matrix_of(tensor, m.rows)) : matrix_of(tensor, m.columns), m.start);
}

/* Every other product adds to ones, and the rest must overwrite them. */
bool check_product(cleat_context *ctx, product_plan plan, int m, int n, int k) {
  error_state *err = &ctx->error;
  random_stream random = random_open(0, FOR_WEIGHTS, 0);
  host_matrix a = draw(err, &random, m, k), b = draw(err, &random, k, n), c = {NULL, START, m, n, false};
  cleat_tensor *left = upload(ctx, a), *right = upload(ctx, b), *result = upload(ctx, c);
  for (int transposition = 0; transposition < 4 && tensor_fill(result, 1); transposition++) {
    a.transposed = transposition & 1, b.transposed = transposition & 2;
    const bool add = a.transposed != b.transposed;
    multiply_by(ctx, (product){m, n, k, on_device(left, a), on_device(right, b), on_device(result, c), .add = add},
                plan);
    c.values = tensor_download(result);
    for (int i = 0; c.values && add && i < m * n; i++) c.values[c.start + i]--;
    if (c.values && !agree(err, &random, a, b, c))
      error_set(err, "the %s product of [%d, %d] and [%d, %d] is wrong on %s", engine_names[plan.engine], m, k, k, n,
                ctx->device.name);
    free(c.values);
  }
  tensor_release(left), tensor_release(right), tensor_release(result);
  free(a.values), free(b.values);
  return healthy(ctx);
}

/* Tall and wide, with ragged edges, and for the padded path just large enough to take it. */
static bool check_path(cleat_context *ctx, clblast_path path) {
  const int side = path == PATH_PADDED ? max_int(ctx->clblast.padded_from, 32) : 32;
  const int more = 2 * side + 5, less = side + 3, depth = side / 2 + 1;
  const product_plan plan = {.engine = ENGINE_CLBLAST};
  const int turn = build_turn_begin(ctx);
  const bool right = check_product(ctx, plan, more, less, depth) && check_product(ctx, plan, less, more, depth);
  build_turn_end(ctx, turn);
  return right;
}

bool clblast_is_sound_for(cleat_context *ctx, int m, int n, int k) {
  if (clblast_open(ctx)) {
    const clblast_path path = clblast_path_for(ctx, m, n, k);
    if (ctx->clblast.checked[path] || check_path(ctx, path)) return ctx->clblast.checked[path] = true;
  }
  if (ctx->lost) return false;
  context_warn(ctx, "%s, so cleat's own kernels take over from CLBlast", ctx->error.message);
  ctx->error = (error_state){0};
  preset_use_engine(&ctx->preset, ENGINE_NATIVE);
  return false;
}
