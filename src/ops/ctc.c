#include "ops/ctc.h"

#include "base/numeric.h"
#include "ops/lengths.h"

#include <ctc_layout.h>
#include <math.h>

static const char *const blank_names[] = {"first", "last", NULL};
static const option ctc_options[] = {
    WORD_OPTION(cleat_ctc_options, blank, blank_names),
    FLAG_OPTION(cleat_ctc_options, zero_infinity, false),
    INT_OPTION(cleat_ctc_options, beam_width, 0, AT_LEAST(0)),
};
const option_table ctc_option_table = OPTION_TABLE("ctc", cleat_ctc_options, ctc_options);

void cleat_ctc_options_init_sized(cleat_ctc_options *options, size_t size) {
  options_init(&ctc_option_table, options, size);
}

int frames_needed(const int32_t *labels, int count) {
  int frames = count;
  for (int i = 1; i < count; i++) frames += labels[i] == labels[i - 1];
  return frames;
}

bool check_frames(error_state *err, const char *op, const cleat_tensor *logits) {
  if (logits->type == CLEAT_FLOAT32 && logits->shape.rank == 3 && last_dim(logits->shape) > 0 &&
      (!logits->lengths || logits->length_axis == 1))
    return true;
  return FAIL(err, "%s: the logits must be float sequences [B, T, C], with any lengths along T, not %s", op,
              SHAPE_TEXT(logits->shape));
}

static int count_labels(const cleat_tensor *labels, const int32_t *lengths, int example) {
  return lengths ? lengths[example] : labels->shape.dims[1];
}

/* Checks every label before a kernel indexes with it, and finds the most that a sequence has. */
static bool check_labels(const cleat_tensor *labels, int classes, int blank, int *longest) {
  error_state *err = &labels->ctx->error;
  const int32_t *all = tensor_integers(labels);
  const int32_t *lengths = labels->lengths ? tensor_integers(labels->lengths) : NULL;
  *longest = 0;
  for (int b = 0; b < labels->shape.dims[0] && !err->failed; b++) {
    const int count = count_labels(labels, lengths, b);
    *longest = max_int(*longest, count);
    for (int i = 0; i < count; i++) {
      const int32_t label = all[b * labels->shape.dims[1] + i];
      if (label == blank) return FAIL(err, "ctc: sequence %d: label %d is %d, which is the blank", b, i, label);
      if (label < 0 || label >= classes)
        return FAIL(err, "ctc: sequence %d: label %d is %d, outside 0 to %d", b, i, label, classes - 1);
    }
  }
  return !err->failed;
}

typedef struct {
  cleat_tensor *logits, *losses;
  cleat_tensor *gradient; /* of each sequence's loss; found going forward, so that the lattice need not be kept */
} ctc_node;

static void ctc_backward(cleat_context *ctx, const void *saved) {
  const ctc_node *node = saved;
  const int *dims = node->logits->shape.dims;
  const int length = dims[1] * dims[2];
  const sink dlogits = gradient_sink(node->logits);
  if (!dlogits.tensor) return;
  launch(ctx, KERNEL("ctc", "scale_sequences"), over_split_rows(dims[0], length),
         ARGS(tensor_arg(node->gradient), tensor_arg(gradient_of(node->losses)), SINK_ARGS(dlogits), int_arg(dims[0]),
              int_arg(length)));
}

static kernel_id path_kernel(cleat_context *ctx, const ctc_layout *layout, int blanks) {
  const kernel_id for_short = KERNEL("ctc_short", "sum_short_paths");
  const bool fits = ctx->preset.kind == PRESET_GPU && layout->batch > 0 && blanks <= group_size_of(ctx, for_short);
  return fits ? for_short : KERNEL("ctc", "sum_paths");
}

static void ctc_forward(const ctc_node *node, const cleat_tensor *labels, const cleat_ctc_options *o) {
  const cleat_tensor *logits = node->logits;
  cleat_context *ctx = logits->ctx;
  const int *dims = logits->shape.dims;
  const int rows = count_rows(logits);
  const int halves = node->gradient ? 2 : 1;
  const int blank = blank_class(o->blank, dims[2]);
  int longest;
  if (!check_labels(labels, dims[2], blank, &longest)) return;
  /* On a GPU, each row of the lattice starts a sector of memory. */
  const int slots = round_up(longest + 2, ctx->preset.kind == PRESET_GPU ? 8 : 1);
  const ctc_layout layout = {dims[0], dims[1], dims[2], slots, blank};
  const kernel_geometry *geometry = geometry_for(ctx, FAMILY_CTC);
  const int rounds_a_frame = divide_up(layout.slots, geometry->group * geometry->width);
  if (!check_loop(ctx, "ctc", (int64_t)max_int(layout.frames, layout.slots) * rounds_a_frame)) return;
  cleat_tensor *lattice = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(halves, rows, 2, layout.slots));
  cleat_tensor *terms = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(rows, 2));
  cleat_tensor *possible = tensor_new(ctx, CLEAT_INT32, SHAPE(layout.batch));
  cleat_tensor *label_tables =
      tensor_new(ctx, CLEAT_INT32, SHAPE(layout.batch, HEADER + LABEL_TABLE_ARRAYS * layout.slots));

  const int widest = max_int(layout.classes, layout.slots);
  /* Even sequences of no frames get a table of labels. */
  launch_on_rows(ctx, KERNEL("ctc", "prepare_sequences"), max_int(rows, layout.batch), widest,
                 ARGS(tensor_arg(logits), tensor_arg(logits->lengths), tensor_arg(labels), tensor_arg(labels->lengths),
                      int_arg(labels->shape.dims[1]), STRUCT_ARG(layout), tensor_arg(label_tables), tensor_arg(terms)));
  launch(ctx, path_kernel(ctx, &layout, longest + 1), in_groups(halves * layout.batch),
         ARGS(tensor_arg(logits), tensor_arg(label_tables), STRUCT_ARG(layout), tensor_arg(terms), tensor_arg(lattice),
              float_arg(o->zero_infinity ? 0 : INFINITY), tensor_arg(node->losses), tensor_arg(possible)));
  launch_on_rows(ctx, KERNEL("ctc", "find_gradients"), node->gradient ? rows : 0, widest,
                 ARGS(tensor_arg(logits), tensor_arg(label_tables), STRUCT_ARG(layout), tensor_arg(terms),
                      tensor_arg(lattice), tensor_arg(possible), tensor_arg(node->gradient)));
  cleat_tensor *scratch[] = {lattice, terms, possible, label_tables};
  for (int i = 0; i < COUNT_OF(scratch); i++) tensor_release(scratch[i]);
}

cleat_tensor *cleat_ctc(cleat_tape *tape, cleat_tensor *logits, cleat_tensor *labels,
                        const cleat_ctc_options *options) {
  cleat_ctc_options o;
  if (!check_operand(tape, "ctc", "the logits", logits, CLEAT_FLOAT32) ||
      !check_operand(tape, "ctc", "the labels", labels, CLEAT_INT32) ||
      !check_frames(&tape->ctx->error, "ctc", logits) ||
      !options_adopt(&tape->ctx->error, &ctc_option_table, &o, options))
    return NULL;
  const int batch = logits->shape.dims[0];
  if (labels->shape.rank != 2 || labels->shape.dims[0] != batch)
    return FAIL_OP(tape, "ctc: the labels must be [%d, L], not %s", batch, SHAPE_TEXT(labels->shape));
  const ctc_node node = {logits, tape_tensor(tape, SHAPE(batch)),
                         tape_records(tape, TENSORS(logits)) ? tape_tensor(tape, logits->shape) : NULL};
  ctc_forward(&node, labels, &o);
  return RECORD(tape, ctc_backward, node, TENSORS(logits), TENSORS(node.losses));
}
