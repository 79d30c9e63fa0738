#include "ops/embedding.h"

#include "ops/lengths.h"
#include "ops/row_uses.h"

#include <cleat/ops.h>
#include <math.h>

typedef struct {
  cleat_tensor *table, *y;
  cleat_tensor *rows; /* the checked indices, with NO_ROW for padding */
  int fixed_row;
} embedding_node;

static cleat_tensor *sort_trained_uses(cleat_context *ctx, const embedding_node *node) {
  const int count = node->rows->count;
  const int32_t *rows = tensor_integers(node->rows);
  if (node->fixed_row == NO_ROW) return sort_row_uses(ctx, rows, count);
  int32_t *trained = rows ? NEW(&ctx->error, int32_t, count) : NULL;
  for (int i = 0; trained && i < count; i++) trained[i] = rows[i] == node->fixed_row ? NO_ROW : rows[i];
  cleat_tensor *uses = sort_row_uses(ctx, trained, count);
  free(trained);
  return uses;
}

static void embedding_backward(cleat_context *ctx, const void *saved) {
  const embedding_node *node = saved;
  cleat_tensor *dtable = gradient_to_add_to(node->table);
  cleat_tensor *uses = dtable ? sort_trained_uses(ctx, node) : NULL;
  if (!uses) return;
  const row_terms t = gather_row_terms(uses, gradient_of(node->y), node->table->shape.dims[1], INFINITY, false);
  launch(ctx, KERNEL("embedding", "add_to_rows"), over_split_rows(count_uses(&t), t.length),
         ARGS(ROW_TERMS_ARGS(t), int_arg(count_uses(&t)), tensor_arg(dtable)));
  row_terms_release(&t);
  tensor_release(uses);
}

static cleat_tensor *checked_rows(cleat_tape *tape, const cleat_tensor *indices, int row_count) {
  error_state *err = &tape->ctx->error;
  const int32_t *given = tensor_integers(indices);
  const int32_t *lengths = indices->lengths ? tensor_integers(indices->lengths) : NULL;
  int32_t *rows = given ? NEW(err, int32_t, indices->count) : NULL;
  for (int i = 0; rows && i < indices->count; i++) {
    const bool padding = is_padding(indices->shape, lengths, indices->length_axis, i);
    rows[i] = padding ? NO_ROW : given[i];
    if (!padding && (given[i] < 0 || given[i] >= row_count))
      error_set(err, "embedding: element %d of the indices is %d, outside 0 to %d", i, given[i], row_count - 1);
  }
  cleat_tensor *checked = tape_keep(tape, tensor_from_host(tape->ctx, CLEAT_INT32, SHAPE(indices->count), rows));
  free(rows);
  return checked;
}

cleat_tensor *embedding(cleat_tape *tape, cleat_tensor *indices, cleat_tensor *table, int fixed_row) {
  if (!check_operand(tape, "embedding", "the indices", indices, CLEAT_INT32) ||
      !check_operand(tape, "embedding", "the table", table, CLEAT_FLOAT32))
    return NULL;
  if (table->shape.rank != 2) return FAIL_OP(tape, "embedding: the table %s is not a matrix", SHAPE_TEXT(table->shape));
  if (indices->shape.rank == MAX_RANK) return FAIL_OP(tape, "embedding: the result would have over %d axes", MAX_RANK);
  const int length = table->shape.dims[1];
  shape s = with_dim(indices->shape, indices->shape.rank, length);
  s.rank++;
  const embedding_node node = {table, tape_tensor_like(tape, indices, s),
                               checked_rows(tape, indices, table->shape.dims[0]), fixed_row};
  launch(tape->ctx, KERNEL("embedding", "look_up"), over_split_rows(indices->count, length),
         ARGS(tensor_arg(table), tensor_arg(node.rows), int_arg(indices->count), int_arg(length), tensor_arg(node.y)));
  return RECORD(tape, embedding_backward, node, TENSORS(table), TENSORS(node.y));
}

cleat_tensor *cleat_embedding(cleat_tape *tape, cleat_tensor *indices, cleat_tensor *table) {
  return embedding(tape, indices, table, NO_ROW);
}
