#include "ops/ctc.h"

#include "base/numeric.h"
#include "ops/lengths.h"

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

/* ctc.cl describes these. */
typedef struct {
  cl_int batch, frames, classes, slots, blank;
} ctc_layout;
enum { FRAME_COUNT, LABEL_COUNT, HEADER };
enum { SYMBOLS, NEXT_SAME, IS_FIRST, SPELLING_ARRAYS };

/* `latest` is a zero for each class, and is left so. */
static bool spell_sequence(error_state *err, const ctc_layout *layout, const int32_t *labels, int32_t *row,
                           int32_t *latest) {
  int32_t *symbols = row + HEADER, *next_same = symbols + NEXT_SAME * layout->slots,
          *is_first = symbols + IS_FIRST * layout->slots;
  const int count = row[LABEL_COUNT];
  symbols[0] = symbols[count + 1] = layout->blank;
  is_first[0] = true;
  for (int slot = 1; slot <= count; slot++) {
    const int32_t label = symbols[slot] = labels[slot - 1];
    if (label == layout->blank) return FAIL(err, "label %d is %d, which is the blank", slot - 1, label);
    if (label < 0 || label >= layout->classes)
      return FAIL(err, "label %d is %d, outside 0 to %d", slot - 1, label, layout->classes - 1);
    is_first[slot] = latest[label] == 0;
    if (latest[label]) next_same[latest[label]] = slot;
    latest[label] = slot;
  }
  for (int i = 0; i < count; i++) latest[labels[i]] = 0;
  return true;
}

static int longest_of(const cleat_tensor *labels) {
  const int32_t *lengths = labels->lengths ? tensor_integers(labels->lengths) : NULL;
  int longest = lengths ? 0 : labels->shape.dims[1];
  for (int b = 0; lengths && b < labels->shape.dims[0]; b++) longest = max_int(longest, lengths[b]);
  return longest;
}

static cleat_tensor *spell(const ctc_layout *layout, const cleat_tensor *logits, const cleat_tensor *labels) {
  cleat_context *ctx = logits->ctx;
  const int32_t *all = tensor_integers(labels), *frames = logits->lengths ? tensor_integers(logits->lengths) : NULL;
  const int32_t *lengths = labels->lengths ? tensor_integers(labels->lengths) : NULL;
  const int row_size = HEADER + SPELLING_ARRAYS * layout->slots, stride = labels->shape.dims[1];
  int32_t *rows = NEW(&ctx->error, int32_t, (int64_t)layout->batch * row_size),
          *latest = NEW(&ctx->error, int32_t, layout->classes);
  for (int b = 0; b < layout->batch && healthy(ctx); b++) {
    int32_t *row = rows + (int64_t)b * row_size;
    row[FRAME_COUNT] = frames ? frames[b] : layout->frames;
    row[LABEL_COUNT] = lengths ? lengths[b] : stride;
    if (!spell_sequence(&ctx->error, layout, all + b * stride, row, latest))
      error_prefix(&ctx->error, "ctc: sequence %d", b);
  }
  cleat_tensor *spelling = tensor_from_host(ctx, CLEAT_INT32, SHAPE(layout->batch, row_size), rows);
  free(rows);
  free(latest);
  return spelling;
}

typedef struct {
  cleat_tensor *logits, *losses;
  cleat_tensor *gradient; /* of each sequence's loss; found going forward, so that the lattice need not be kept */
} ctc_node;

static void ctc_backward(cleat_context *ctx, const void *saved) {
  const ctc_node *node = saved;
  const int rows = count_rows(node->logits), *dims = node->logits->shape.dims;
  const sink dlogits = gradient_sink(node->logits);
  if (!dlogits.tensor) return;
  launch(ctx, KERNEL("ctc", "scale_sequences"), over_team_rows(rows, dims[2]),
         ARGS(tensor_arg(node->gradient), tensor_arg(gradient_of(node->losses)), SINK_ARGS(dlogits), int_arg(rows),
              int_arg(dims[1]), int_arg(dims[2])));
}

static void ctc_forward(const ctc_node *node, const cleat_tensor *labels, const cleat_ctc_options *o) {
  const cleat_tensor *logits = node->logits;
  cleat_context *ctx = logits->ctx;
  const int *dims = logits->shape.dims, rows = count_rows(logits), halves = node->gradient ? 2 : 1;
  const ctc_layout layout = {dims[0], dims[1], dims[2], longest_of(labels) + 2, blank_class(o->blank, dims[2])};
  const kernel_shape *shaped = shape_for(ctx, FAMILY_CTC);
  if (!check_loop(ctx, "ctc", (int64_t)layout.frames * divide_up(layout.slots, shaped->group * shaped->width))) return;
  cleat_tensor *lattice = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(halves, rows, 2, layout.slots));
  cleat_tensor *terms = tensor_new(ctx, CLEAT_FLOAT32, SHAPE(rows, 2)),
               *possible = tensor_new(ctx, CLEAT_INT32, SHAPE(layout.batch));
  cleat_tensor *spelling = lattice ? spell(&layout, logits, labels) : NULL;

  launch(ctx, KERNEL("ctc", "normalize_frames"), over_rows(rows, layout.classes),
         ARGS(tensor_arg(logits), STRUCT_ARG(layout), tensor_arg(terms)));
  launch(ctx, KERNEL("ctc", "sum_paths"), in_groups(halves * layout.batch),
         ARGS(tensor_arg(logits), tensor_arg(spelling), STRUCT_ARG(layout), tensor_arg(terms), tensor_arg(lattice),
              float_arg(o->zero_infinity ? 0 : INFINITY), tensor_arg(node->losses), tensor_arg(possible)));
  launch(ctx, KERNEL("ctc", "share_out"), over_rows(node->gradient ? rows : 0, max_int(layout.classes, layout.slots)),
         ARGS(tensor_arg(logits), tensor_arg(spelling), STRUCT_ARG(layout), tensor_arg(terms), tensor_arg(lattice),
              tensor_arg(possible), tensor_arg(node->gradient)));
  cleat_tensor *scratch[] = {lattice, terms, possible, spelling};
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
