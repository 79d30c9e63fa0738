#include "ops/agreement.h"

#include "ops/sum.h"

static const char *const kind_names[] = {"squared", "unit", "tanh", "sigmoid", "cross_entropy", NULL};
static const char *const weighting_names[] = {"linear", "legacy", NULL};
static const option agreement_options[] = {
    WORD_OPTION(cleat_agreement_options, kind, kind_names),
    WORD_OPTION(cleat_agreement_options, weighting, weighting_names),
    REAL_OPTION(cleat_agreement_options, ss_ratio, 1, AT_LEAST(0)),
};
const option_table agreement_option_table = OPTION_TABLE("agreement", cleat_agreement_options, agreement_options);

void cleat_agreement_options_init_sized(cleat_agreement_options *options, size_t size) {
  options_init(&agreement_option_table, options, size);
}

/* What each row's loss is multiplied by. */
static cleat_tensor *weigh_rows(cleat_tape *tape, const cleat_tensor *labeled, int rows,
                                const cleat_agreement_options *o) {
  const bool legacy = o->weighting == CLEAT_WEIGHTING_LEGACY;
  const int32_t *flags = labeled && !(legacy && o->kind == CLEAT_AGREE_CROSS_ENTROPY) ? tensor_integers(labeled) : NULL;
  float *weights = NEW(&tape->ctx->error, float, rows);
  double total = 0;
  for (int b = 0; b < rows; b++) total += flags && flags[b] ? o->ss_ratio : 1;
  for (int b = 0; weights && total > 0 && b < rows; b++) {
    const double weight = flags && flags[b] ? o->ss_ratio : 1;
    weights[b] = (float)((legacy ? weight * weight : weight) / total);
  }
  cleat_tensor *uploaded = tape_keep(tape, tensor_from_host(tape->ctx, CLEAT_FLOAT32, SHAPE(rows), weights));
  free(weights);
  return uploaded;
}

typedef struct {
  cleat_tensor *clean, *perturbed, *weights, *loss;
  cleat_agreement_kind kind;
} agreement_node;

static kernel_id variant(const agreement_node *node, const char *name) {
  return kernel_variant("agreement", name, "-DKIND=%d", node->kind);
}

static void agreement_backward(cleat_context *ctx, const void *saved) {
  const agreement_node *node = saved;
  const int *dims = node->clean->shape.dims;
  const sink dclean = gradient_sink(node->clean);
  const sink dperturbed = gradient_sink(node->perturbed);
  launch(ctx, variant(node, "agreement_backward"), over_rows(dims[0], dims[1]),
         ARGS(tensor_arg(node->clean), tensor_arg(node->perturbed), tensor_arg(node->weights),
              tensor_arg(gradient_of(node->loss)), SINK_ARGS(dclean), SINK_ARGS(dperturbed), int_arg(dims[0]),
              int_arg(dims[1])));
}

cleat_tensor *cleat_agreement(cleat_tape *tape, cleat_tensor *clean, cleat_tensor *perturbed,
                              const cleat_tensor *labeled, const cleat_agreement_options *options) {
  cleat_agreement_options o;
  if (!check_operand(tape, "agreement", "the clean pass", clean, CLEAT_FLOAT32) ||
      !check_shaped(tape, "agreement", "the perturbed pass", perturbed, CLEAT_FLOAT32, clean->shape) ||
      !options_adopt(&tape->ctx->error, &agreement_option_table, &o, options))
    return NULL;
  if (clean->shape.rank != 2 || clean->lengths || perturbed->lengths)
    return FAIL_OP(tape, "agreement: the passes must be [B, N] without lengths, not %s; reshape them",
                   SHAPE_TEXT(clean->shape));
  const int *dims = clean->shape.dims;
  if (labeled && !check_shaped(tape, "agreement", "labeled", labeled, CLEAT_INT32, SHAPE(dims[0]))) return NULL;

  const agreement_node node = {clean, perturbed, weigh_rows(tape, labeled, dims[0], &o),
                               tape_tensor(tape, SCALAR_SHAPE), o.kind};
  cleat_tensor *losses = tape_tensor(tape, SHAPE(dims[0]));
  launch(tape->ctx, variant(&node, "agreement"), over_rows(dims[0], dims[1]),
         ARGS(tensor_arg(clean), tensor_arg(perturbed), tensor_arg(node.weights), tensor_arg(losses), int_arg(dims[0]),
              int_arg(dims[1])));
  sum_into(node.loss, losses, 1);
  return RECORD(tape, agreement_backward, node, TENSORS(clean, perturbed), TENSORS(node.loss));
}
