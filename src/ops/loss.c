#include "ops/loss.h"

#include "base/numeric.h"
#include "ops/lengths.h"
#include "ops/sum.h"

#include <pointwise_loss.h>

static const char *const reduction_names[] = {"mean", "sum", NULL};
static const option loss_options[] = {
    WORD_OPTION(cleat_loss_options, reduction, reduction_names),
    INT_OPTION(cleat_loss_options, ignore_index, -100, ANY_NUMBER),
    REAL_OPTION(cleat_loss_options, label_smoothing, 0, BETWEEN(0, 1)),
};
const option_table cross_entropy_option_table = OPTION_TABLE("loss", cleat_loss_options, loss_options);

/* The same, without smoothing. */
const option_table loss_option_table = {"loss", sizeof(cleat_loss_options), loss_options, COUNT_OF(loss_options) - 1};

void cleat_loss_options_init_sized(cleat_loss_options *options, size_t size) {
  options_init(&loss_option_table, options, size);
}

typedef struct {
  cleat_tensor *logits, *labels, *probabilities, *class_weights, *softmax_terms, *weights, *loss;
  int ignore_index, frames, rows, classes;
  double smoothing, factor;
} cross_entropy_node;

#define CLASSIFIED_ROWS(node)                                                                                          \
  tensor_arg((node)->logits), tensor_arg((node)->labels), tensor_arg((node)->probabilities),                           \
      tensor_arg((node)->class_weights), float_arg((node)->smoothing), tensor_arg((node)->logits->lengths),            \
      int_arg((node)->ignore_index), int_arg((node)->frames), int_arg((node)->rows), int_arg((node)->classes)

static void cross_entropy_backward(cleat_context *ctx, const void *saved) {
  const cross_entropy_node *node = saved;
  const sink dlogits = gradient_sink(node->logits);
  const sink dtargets = gradient_sink(node->probabilities);
  launch(ctx, KERNEL("loss", "cross_entropy_backward"), over_split_rows(node->rows, node->classes),
         ARGS(CLASSIFIED_ROWS(node), tensor_arg(node->softmax_terms), tensor_arg(node->weights),
              tensor_arg(gradient_of(node->loss)), float_arg(node->factor), SINK_ARGS(dlogits), SINK_ARGS(dtargets)));
}

/* What a mean divides by. Checks every label before a kernel indexes with it. */
static double weigh_rows(error_state *err, const cross_entropy_node *node, const float *class_weights) {
  const int32_t *labels = node->labels ? tensor_integers(node->labels) : NULL;
  const int32_t *lengths = node->logits->lengths ? tensor_integers(node->logits->lengths) : NULL;
  double total = 0;
  for (int row = 0; row < node->rows && !err->failed; row++) {
    if (lengths && row % node->frames >= lengths[row / node->frames]) continue;
    if (labels && labels[row] == node->ignore_index) continue;
    if (labels && (labels[row] < 0 || labels[row] >= node->classes))
      error_set(err, "cross_entropy: row %d has the label %d, outside 0 to %d", row, labels[row], node->classes - 1);
    else
      total += labels && class_weights ? class_weights[labels[row]] : 1;
  }
  return total;
}

static bool check_class_weights(error_state *err, const cleat_loss_options *o, int classes) {
  if (!o->class_weights) return true;
  if (o->class_count != classes)
    return FAIL(err, "cross_entropy: there are %d class weights for %d classes", o->class_count, classes);
  for (int k = 0; k < classes; k++)
    if (!(o->class_weights[k] >= 0 && isfinite(o->class_weights[k])))
      return FAIL(err, "cross_entropy: class %d has the weight %g; it must be finite, and at least 0", k,
                  o->class_weights[k]);
  return true;
}

static bool check_classified(cleat_tape *tape, cleat_tensor **logits, cleat_tensor **targets) {
  const char *op = "cross_entropy";
  if (!check_operand(tape, op, "the logits", *logits, CLEAT_FLOAT32) || !check_whole_rows(tape, op, *logits))
    return false;
  shape wanted = (*logits)->shape;
  if (last_dim(wanted) == 0) return FAIL(&tape->ctx->error, "%s: the logits have no classes", op);
  if (wanted.rank != 3 && ((*logits)->lengths || cleat_lengths(*targets)))
    return FAIL(&tape->ctx->error, "%s: with lengths, the logits must be [B, T, C], not %s", op, SHAPE_TEXT(wanted));
  const cleat_type type = cleat_tensor_type(*targets);
  wanted.rank -= type == CLEAT_INT32;
  return check_shaped(tape, op, type == CLEAT_INT32 ? "the labels" : "the target probabilities", *targets, type,
                      wanted) &&
         unify_lengths(tape, op, logits, targets) && check_length_axis(tape, op, *logits, 1) &&
         check_whole_rows(tape, op, *logits);
}

cleat_tensor *cleat_cross_entropy(cleat_tape *tape, cleat_tensor *logits, cleat_tensor *targets,
                                  const cleat_loss_options *options) {
  cleat_loss_options o;
  if (!check_classified(tape, &logits, &targets) ||
      !options_adopt(&tape->ctx->error, &cross_entropy_option_table, &o, options) ||
      !check_class_weights(&tape->ctx->error, &o, last_dim(logits->shape)))
    return NULL;
  cleat_context *ctx = tape->ctx;
  const int rows = count_rows(logits);
  cross_entropy_node node = {.logits = logits,
                             .labels = targets->type == CLEAT_INT32 ? targets : NULL,
                             .probabilities = targets->type == CLEAT_INT32 ? NULL : targets,
                             .softmax_terms = tape_tensor(tape, SHAPE(rows, 2)),
                             .weights = tape_tensor(tape, SHAPE(rows)),
                             .loss = tape_tensor(tape, SCALAR_SHAPE),
                             .ignore_index = o.ignore_index,
                             .smoothing = o.label_smoothing,
                             .frames = (int)shape_product(logits->shape, 1, logits->shape.rank - 1),
                             .rows = rows,
                             .classes = last_dim(logits->shape)};
  if (o.class_weights)
    node.class_weights = tape_keep(tape, tensor_from_host(ctx, CLEAT_FLOAT32, SHAPE(node.classes), o.class_weights));
  const double weight = weigh_rows(&ctx->error, &node, o.class_weights);
  node.factor = o.reduction == CLEAT_MEAN && weight > 0 ? 1 / weight : 1;

  cleat_tensor *losses = tape_tensor(tape, SHAPE(rows));
  launch_on_rows(
      ctx, KERNEL("loss", "cross_entropy"), rows, node.classes,
      ARGS(CLASSIFIED_ROWS(&node), tensor_arg(losses), tensor_arg(node.softmax_terms), tensor_arg(node.weights)));
  sum_into(node.loss, losses, node.factor);
  return RECORD(tape, cross_entropy_backward, node, TENSORS(logits, targets), TENSORS(node.loss));
}

typedef struct {
  cleat_tensor *x, *targets, *losses;
  pointwise_function function;
} pointwise_node;

static void pointwise_backward(cleat_context *ctx, const void *saved) {
  const pointwise_node *node = saved;
  const sink dx = gradient_sink(node->x);
  const sink dtargets = gradient_sink(node->targets);
  launch(ctx, KERNEL("loss", "pointwise_loss_backward"), over_elements(node->x->count),
         ARGS(tensor_arg(node->x), tensor_arg(node->targets), tensor_arg(gradient_of(node->losses)), SINK_ARGS(dx),
              SINK_ARGS(dtargets), STRUCT_ARG(node->function), int_arg(node->x->count)));
}

static cleat_tensor *pointwise_loss(cleat_tape *tape, const char *op, pointwise_function function, cleat_tensor *x,
                                    cleat_tensor *targets, const cleat_loss_options *options) {
  cleat_loss_options o;
  if (!check_operand(tape, op, "the input", x, CLEAT_FLOAT32) ||
      !check_shaped(tape, op, "the targets", targets, CLEAT_FLOAT32, x->shape) ||
      !options_adopt(&tape->ctx->error, &loss_option_table, &o, options) || !unify_lengths(tape, op, &x, &targets))
    return NULL;
  if (o.ignore_index != option_find(&loss_option_table, "ignore_index")->initial)
    return FAIL_OP(tape, "%s does not use ignore_index", op);
  if (o.label_smoothing != 0 || o.class_weights)
    return FAIL_OP(tape, "%s does not use label_smoothing or class_weights", op);
  const pointwise_node node = {x, targets, tape_tensor_like(tape, x, x->shape), function};
  launch(tape->ctx, KERNEL("loss", "pointwise_loss"), over_elements(x->count),
         ARGS(tensor_arg(x), tensor_arg(targets), tensor_arg(node.losses), STRUCT_ARG(function), int_arg(x->count)));
  cleat_tensor *losses = RECORD(tape, pointwise_backward, node, TENSORS(x, targets), TENSORS(node.losses));
  return o.reduction == CLEAT_MEAN ? cleat_mean(tape, losses) : cleat_sum(tape, losses);
}

cleat_tensor *cleat_binary_cross_entropy(cleat_tape *tape, cleat_tensor *logits, cleat_tensor *targets,
                                         const cleat_loss_options *options) {
  return pointwise_loss(tape, "binary_cross_entropy", (pointwise_function){.kind = BINARY_CROSS_ENTROPY}, logits,
                        targets, options);
}

cleat_tensor *cleat_mse(cleat_tape *tape, cleat_tensor *predictions, cleat_tensor *targets,
                        const cleat_loss_options *options) {
  return pointwise_loss(tape, "mse", (pointwise_function){.kind = SQUARED_ERROR}, predictions, targets, options);
}

cleat_tensor *cleat_l1(cleat_tape *tape, cleat_tensor *predictions, cleat_tensor *targets,
                       const cleat_loss_options *options) {
  return pointwise_loss(tape, "l1", (pointwise_function){.kind = ABSOLUTE_ERROR}, predictions, targets, options);
}

cleat_tensor *cleat_huber(cleat_tape *tape, cleat_tensor *predictions, cleat_tensor *targets, double delta,
                          const cleat_loss_options *options) {
  if (!tape_ready(tape)) return NULL;
  if (!(delta >= FLT_MIN && delta <= FLT_MAX))
    return FAIL_OP(tape, "huber: delta must be above 0 and finite in float32, not %g", delta);
  return pointwise_loss(tape, "huber", (pointwise_function){HUBER, (float)delta}, predictions, targets, options);
}
