#include "tensor/initialize.h"

#include "base/numeric.h"

#include <math.h>

static const char *const initializer_names[] = {"pytorch",    "zeros",      "constant",      "uniform",
                                                "normal",     "glorot",     "glorot_normal", "he",
                                                "he_uniform", "orthogonal", "identity",      NULL};

static const option init_options[] = {
    WORD_OPTION(cleat_init_options, type, initializer_names), REAL_OPTION(cleat_init_options, value, 0, ANY_NUMBER),
    REAL_OPTION(cleat_init_options, low, 0, ANY_NUMBER),      REAL_OPTION(cleat_init_options, high, 1, ANY_NUMBER),
    REAL_OPTION(cleat_init_options, mean, 0, ANY_NUMBER),     REAL_OPTION(cleat_init_options, std, 1, AT_LEAST(0)),
    REAL_OPTION(cleat_init_options, gain, 1, ANY_NUMBER),
};
const option_table init_option_table = OPTION_TABLE("init", cleat_init_options, init_options);

void cleat_init_options_init_sized(cleat_init_options *options, size_t size) {
  options_init(&init_option_table, options, size);
}

static bool check_options(error_state *err, const cleat_init_options *o, shape s) {
  const char *unused = NULL;
  const char *name = initializer_names[o->type];
  if (o->type != CLEAT_INIT_CONSTANT && o->value != 0) unused = "value";
  if (o->type != CLEAT_INIT_UNIFORM && (o->low != 0 || o->high != 1)) unused = "low or high";
  if (o->type != CLEAT_INIT_NORMAL && (o->mean != 0 || o->std != 1)) unused = "mean or std";
  if (o->type >= CLEAT_INIT_ZEROS && o->type <= CLEAT_INIT_NORMAL && o->gain != 1) unused = "gain";
  if (unused) return FAIL(err, "init: %s does not use %s", name, unused);
  if (o->low > o->high) return FAIL(err, "init: low, %g, is above high, %g", o->low, o->high);
  if (o->type >= CLEAT_INIT_GLOROT && s.rank < 2)
    return FAIL(err, "init: %s needs at least 2 axes, and the tensor is %s", name, SHAPE_TEXT(s));
  return true;
}

static void draw_uniform(random_stream *random, float *values, int count, double low, double high) {
  for (int i = 0; i < count; i++) values[i] = (float)random_uniform(random, low, high);
}

static void draw_normal(random_stream *random, float *values, int count, double mean, double std) {
  for (int i = 0; i < count; i++) values[i] = (float)(mean + std * random_normal(random));
}

static double dot(const double *a, const double *b, size_t length) {
  double sum = 0;
  for (size_t i = 0; i < length; i++) sum += a[i] * b[i];
  return sum;
}

/* Gram-Schmidt on normal vectors, which gives a uniformly distributed orthogonal matrix. */
static bool draw_orthogonal(error_state *err, random_stream *random, float *values, int rows, int columns,
                            double gain) {
  const size_t count = (size_t)min_int(rows, columns);
  const size_t length = (size_t)max_int(rows, columns);
  double *basis = NEW(err, double, count *length);
  for (size_t v = 0; basis && v < count; v++) {
    double *vector = basis + v * length;
    for (size_t i = 0; i < length; i++) vector[i] = random_normal(random);
    for (const double *earlier = basis; earlier < vector; earlier += length) {
      const double overlap = dot(vector, earlier, length);
      for (size_t i = 0; i < length; i++) vector[i] -= overlap * earlier[i];
    }
    const double norm = sqrt(dot(vector, vector, length));
    for (size_t i = 0; i < length; i++) {
      vector[i] /= norm;
      values[rows <= columns ? v * length + i : i * count + v] = (float)(gain * vector[i]);
    }
  }
  free(basis);
  return !err->failed;
}

static void set_identity(float *values, shape s, double gain) {
  const int field = (int)shape_product(s, 2, s.rank);
  int centre = 0;
  for (int axis = 2; axis < s.rank; axis++) centre = centre * s.dims[axis] + s.dims[axis] / 2;
  for (int i = 0; i < min_int(s.dims[0], s.dims[1]); i++) values[(i * s.dims[1] + i) * field + centre] = (float)gain;
}

static bool draw(cleat_context *ctx, const cleat_init_options *o, shape s, float *values) {
  random_stream random = context_random(ctx, FOR_WEIGHTS);
  const int count = (int)shape_count(s);
  const int fan_in = s.rank >= 2 ? count / s.dims[0] : count;
  const int fan_out = s.rank >= 2 ? count / s.dims[1] : count;
  const double glorot_std = o->gain * sqrt(2 / ((double)fan_in + fan_out));
  const double he_std = o->gain * sqrt(2.0 / fan_in);
  switch (o->type) {
  case CLEAT_INIT_PYTORCH: draw_uniform(&random, values, count, -o->gain / sqrt(fan_in), o->gain / sqrt(fan_in)); break;
  case CLEAT_INIT_ZEROS: break;
  case CLEAT_INIT_CONSTANT: draw_uniform(&random, values, count, o->value, o->value); break;
  case CLEAT_INIT_UNIFORM: draw_uniform(&random, values, count, o->low, o->high); break;
  case CLEAT_INIT_NORMAL: draw_normal(&random, values, count, o->mean, o->std); break;
  case CLEAT_INIT_GLOROT: draw_uniform(&random, values, count, -sqrt(3) * glorot_std, sqrt(3) * glorot_std); break;
  case CLEAT_INIT_GLOROT_NORMAL: draw_normal(&random, values, count, 0, glorot_std); break;
  case CLEAT_INIT_HE: draw_normal(&random, values, count, 0, he_std); break;
  case CLEAT_INIT_HE_UNIFORM: draw_uniform(&random, values, count, -sqrt(3) * he_std, sqrt(3) * he_std); break;
  case CLEAT_INIT_ORTHOGONAL: return draw_orthogonal(&ctx->error, &random, values, s.dims[0], fan_in, o->gain);
  case CLEAT_INIT_IDENTITY: set_identity(values, s, o->gain); break;
  }
  return true;
}

bool cleat_initialize(cleat_tensor *tensor, const cleat_init_options *options) {
  if (!tensor || !healthy(tensor->ctx)) return false;
  error_state *err = &tensor->ctx->error;
  cleat_init_options o;
  if (!options_adopt(err, &init_option_table, &o, options) || !check_options(err, &o, tensor->shape)) return false;
  if (tensor->type != CLEAT_FLOAT32) return FAIL(err, "init: the tensor holds integers");
  if (tensor->count == 0) return true;
  float *values = NEW(err, float, tensor->count);
  const bool written =
      values && draw(tensor->ctx, &o, tensor->shape, values) && cleat_write(tensor, values, (size_t)tensor->count);
  free(values);
  return written;
}

bool initialize_within(cleat_tensor *tensor, double bound) {
  cleat_init_options options;
  cleat_init_options_init(&options);
  options.type = CLEAT_INIT_UNIFORM;
  options.low = -bound;
  options.high = bound;
  return cleat_initialize(tensor, &options);
}

cleat_tensor *fill_normal(cleat_tensor *tensor) {
  cleat_init_options normal;
  cleat_init_options_init(&normal);
  normal.type = CLEAT_INIT_NORMAL;
  cleat_initialize(tensor, &normal);
  return tensor;
}
