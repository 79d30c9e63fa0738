/* Runners for the reference vectors of feed-forward ops and their losses. */
#include "ops/batchnorm.h"
#include "ops/elementwise.h"
#include "ops/loss.h"
#include "ops/window.h"
#include "verify/vector.h"

typedef enum { OUTPUT_IDENTITY, OUTPUT_SIGMOID, OUTPUT_SOFTMAX } output_kind;

typedef struct {
  size_t size;
  cleat_activation activation;
  output_kind output;
} network_options;

static const char *const output_names[] = {"identity", "sigmoid", "softmax", NULL};
static const option network_rows[] = {WORD_OPTION(network_options, activation, activation_names),
                                      WORD_OPTION(network_options, output, output_names)};

static void run_dense(vector_case *c) {
  network_options o;
  if (!case_options(c, &(option_table){"dense", sizeof o, network_rows, 1}, &o, NULL)) return;
  case_output(c, cleat_dense(c->tape, case_input(c, "x"), case_input(c, "w"), case_optional(c, "b"), o.activation),
              "y");
}

static void run_mlp(vector_case *c) {
  network_options o;
  if (!case_options(c, &(option_table)OPTION_TABLE("mlp", network_options, network_rows), &o, NULL)) return;
  cleat_tape *tape = c->tape;
  cleat_tensor *z = case_input(c, "x");
  cleat_tensor *target = case_input(c, "target");
  for (int layer = 0; case_optional(c, "w%d", layer); layer++)
    z = cleat_dense(tape, z, case_input(c, "w%d", layer), case_input(c, "b%d", layer),
                    case_optional(c, "w%d", layer + 1) ? o.activation : CLEAT_IDENTITY);
  cleat_loss_options summed;
  cleat_loss_options_init(&summed);
  summed.reduction = CLEAT_SUM;
  if (o.output == OUTPUT_SOFTMAX) {
    case_output(c, cleat_softmax(tape, z), "y");
    case_output(c, cleat_cross_entropy(tape, z, target, &summed), "loss");
  } else if (o.output == OUTPUT_SIGMOID) {
    case_output(c, cleat_sigmoid(tape, z), "y");
    case_output(c, cleat_binary_cross_entropy(tape, z, target, &summed), "loss");
  } else {
    case_output(c, z, "y");
    case_output(c, cleat_scale(tape, cleat_mse(tape, z, target, &summed), 0.5), "loss");
  }
}

static void run_cross_entropy(vector_case *c) {
  cleat_loss_options o;
  if (!case_options(c, &loss_option_table, &o, NULL)) return;
  case_output(c, cleat_cross_entropy(c->tape, case_input(c, "logits"), case_input(c, "labels"), &o), "loss");
}

/* A statistic that the case updates: the one given, or else its starting value. */
static cleat_tensor *statistic(vector_case *c, const char *name, cleat_type type, int count, float start) {
  cleat_tensor *tensor = case_optional(c, "%s", name);
  if (!tensor) {
    tensor = tape_keep(c->tape, tensor_new(c->ctx, type, SHAPE(count)));
    tensor_fill(tensor, start);
  }
  case_output(c, tensor, "%s", name);
  return tensor;
}

static void run_batch_norm(vector_case *c) {
  cleat_batchnorm_options o;
  if (!case_options(c, &batchnorm_option_table, &o, NULL)) return;
  o.channel_axis = 1;
  cleat_tensor *x = case_input(c, "x");
  const int channels = cleat_dim(x, 1);
  cleat_tensor *mean = statistic(c, "running_mean", CLEAT_FLOAT32, channels, 0);
  cleat_tensor *variance = statistic(c, "running_var", CLEAT_FLOAT32, channels, 1);
  cleat_tensor *count = statistic(c, "count", CLEAT_INT32, 1, 0);
  case_output(
      c, cleat_batchnorm(c->tape, x, case_optional(c, "weight"), case_optional(c, "bias"), mean, variance, count, &o),
      "y");
}

static void run_embedding(vector_case *c) {
  if (case_options(c, NULL, NULL, NULL))
    case_output(c, cleat_embedding(c->tape, case_input(c, "index"), case_input(c, "w")), "y");
}

static void run_conv2d(vector_case *c) {
  cleat_conv2d_options o;
  if (!case_options(c, &conv2d_option_table, &o, NULL)) return;
  case_output(c, cleat_conv2d(c->tape, case_input(c, "x"), case_input(c, "w"), case_optional(c, "b"), &o), "y");
}

static void run_max_pool2d(vector_case *c) {
  cleat_maxpool_options o;
  if (case_options(c, &maxpool_option_table, &o, NULL))
    case_output(c, cleat_maxpool(c->tape, case_input(c, "x"), &o), "y");
}

const vector_runner layer_runners[] = {
    {"embedding", run_embedding},
    {"conv2d", run_conv2d},
    {"max_pool2d", run_max_pool2d},
    {"dense", run_dense},
    {"mlp", run_mlp},
    {"cross_entropy", run_cross_entropy},
    {"batch_norm", run_batch_norm},
    {0},
};
