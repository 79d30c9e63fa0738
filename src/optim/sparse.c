#include "optim/sparse.h"

#include "ops/row_uses.h"
#include "ops/sum.h"
#include "optim/recipe.h"

#include <math.h>
#include <string.h>

static const option sparse_options[] = {
    REAL_OPTION(cleat_sparse_options, lr, 0.01, AT_LEAST(0)),
    REAL_OPTION(cleat_sparse_options, eps, 1e-10, AT_LEAST(0)),
    WORD_OPTION(cleat_sparse_options, eps_mode, eps_mode_names),
    REAL_OPTION(cleat_sparse_options, initial_accumulator, 0, AT_LEAST(0)),
    REAL_OPTION(cleat_sparse_options, clip_value, 0, AT_LEAST(0)),
    FLAG_OPTION(cleat_sparse_options, coalesce, true),
    FLAG_OPTION(cleat_sparse_options, stale_accumulator, false),
};
const option_table sparse_option_table = OPTION_TABLE("sparse_adagrad", cleat_sparse_options, sparse_options);

void cleat_sparse_options_init_sized(cleat_sparse_options *options, size_t size) {
  options_init(&sparse_option_table, options, size);
}

void cleat_glove_options_init_sized(cleat_sparse_options *options, size_t size) {
  const cleat_sparse_options glove = {
      .size = size, .lr = 0.5, .initial_accumulator = 1, .clip_value = 5, .stale_accumulator = true};
  if (options) memcpy(options, &glove, size < sizeof glove ? size : sizeof glove);
}

struct cleat_sparse_adagrad {
  cleat_context *ctx;
  owned held;
  cleat_sparse_options options;
  cleat_tensor *table, *accumulator;
};

static bool check_setup(const cleat_tensor *table, const cleat_sparse_options *o) {
  error_state *err = &table->ctx->error;
  if (table->type != CLEAT_FLOAT32 || table->shape.rank != 2)
    return FAIL(err, "sparse_adagrad: the table must be a float matrix, not %s", SHAPE_TEXT(table->shape));
  if (o->initial_accumulator == 0 && (o->stale_accumulator || o->eps == 0))
    return FAIL(err, "sparse_adagrad: %s needs an initial_accumulator above 0",
                o->stale_accumulator ? "stale_accumulator" : "an eps of 0");
  return true;
}

static void destroy_held(void *optimizer) { cleat_sparse_adagrad_destroy(optimizer); }

cleat_sparse_adagrad *cleat_sparse_adagrad_create(cleat_tensor *table, const cleat_sparse_options *options) {
  cleat_sparse_options o;
  if (!table || !healthy(table->ctx) || !options_adopt(&table->ctx->error, &sparse_option_table, &o, options) ||
      !check_setup(table, &o))
    return NULL;
  cleat_context *ctx = table->ctx;
  cleat_sparse_adagrad *optimizer = NEW(&ctx->error, cleat_sparse_adagrad, 1);
  if (!optimizer) return NULL;
  *optimizer = (cleat_sparse_adagrad){.ctx = ctx,
                                      .options = o,
                                      .table = tensor_retain(table),
                                      .accumulator = tensor_new_lasting(ctx, CLEAT_FLOAT32, table->shape)};
  context_own(ctx, &optimizer->held, optimizer, destroy_held);
  if (tensor_fill(optimizer->accumulator, (float)o.initial_accumulator)) return optimizer;
  cleat_sparse_adagrad_destroy(optimizer);
  return NULL;
}

void cleat_sparse_adagrad_destroy(cleat_sparse_adagrad *optimizer) {
  if (!optimizer) return;
  context_disown(optimizer->ctx, &optimizer->held);
  tensor_release(optimizer->table);
  tensor_release(optimizer->accumulator);
  free(optimizer);
}

static kernel_id variant(const cleat_sparse_adagrad *optimizer, const char *name) {
  const cleat_sparse_options *o = &optimizer->options;
  return kernel_variant("sparse", name, "-DEPS_MODE=%d -DCOALESCE=%d -DSTALE=%d", o->eps_mode, o->coalesce,
                        o->stale_accumulator);
}

/* Checks every index before a kernel uses it, and gives their sorted uses. */
static cleat_tensor *checked_uses(const cleat_sparse_adagrad *optimizer, const char *op, const char *name,
                                  const cleat_tensor *rows, int count) {
  cleat_context *ctx = optimizer->ctx;
  const int32_t *values = check_tensor(ctx, op, name, rows, CLEAT_INT32) && check_shape(op, name, rows, SHAPE(count))
                              ? tensor_integers(rows)
                              : NULL;
  const int limit = optimizer->table->shape.dims[0];
  for (int k = 0; values && k < count; k++)
    if (values[k] < 0 || values[k] >= limit) {
      error_set(&ctx->error, "%s: element %d of %s is %d, outside 0 to %d", op, k, name, values[k], limit - 1);
      return NULL;
    }
  return sort_row_uses(ctx, values, count);
}

static void update_rows(const cleat_sparse_adagrad *optimizer, cleat_tensor *uses, const cleat_tensor *gradients) {
  if (!uses || !gradients) return;
  const cleat_sparse_options *o = &optimizer->options;
  const float clip = o->clip_value > 0 ? (float)o->clip_value : INFINITY;
  const row_terms t = gather_row_terms(uses, gradients, optimizer->table->shape.dims[1], clip, !o->coalesce);
  launch(optimizer->ctx, variant(optimizer, "update_rows"), over_split_rows(count_uses(&t), t.length),
         ARGS(ROW_TERMS_ARGS(t), int_arg(count_uses(&t)), float_arg(o->lr), float_arg(o->eps),
              tensor_arg(optimizer->table), tensor_arg(optimizer->accumulator)));
  tensor_mark_written(optimizer->table);
  row_terms_release(&t);
}

bool cleat_sparse_adagrad_step(cleat_sparse_adagrad *optimizer, const cleat_tensor *rows,
                               const cleat_tensor *gradients) {
  if (!optimizer) return false;
  const char *op = "sparse_adagrad";
  const int count = (int)cleat_elements(rows);
  cleat_tensor *uses = checked_uses(optimizer, op, "the rows", rows, count);
  if (check_tensor(optimizer->ctx, op, "the gradients", gradients, CLEAT_FLOAT32) &&
      check_shape(op, "the gradients", gradients, with_dim(optimizer->table->shape, 0, count)))
    update_rows(optimizer, uses, gradients);
  tensor_release(uses);
  return healthy(optimizer->ctx);
}

cleat_tensor *cleat_glove_step(cleat_tape *tape, cleat_sparse_adagrad *w, cleat_sparse_adagrad *v,
                               const cleat_tensor *i, const cleat_tensor *j, const cleat_tensor *target,
                               const cleat_tensor *weight) {
  if (!check_operand(tape, "glove", "w", w ? w->table : NULL, CLEAT_FLOAT32) ||
      !check_operand(tape, "glove", "v", v ? v->table : NULL, CLEAT_FLOAT32) || !w || !v)
    return NULL;
  const int count = (int)cleat_elements(i);
  const int length = w->table->shape.dims[1];
  if (v->table->shape.dims[1] != length)
    return FAIL_OP(tape, "glove: the tables %s and %s differ in width", SHAPE_TEXT(w->table->shape),
                   SHAPE_TEXT(v->table->shape));
  if (!check_shaped(tape, "glove", "target", target, CLEAT_FLOAT32, SHAPE(count)) ||
      !check_shaped(tape, "glove", "weight", weight, CLEAT_FLOAT32, SHAPE(count)))
    return NULL;

  cleat_tensor *w_uses = tape_keep(tape, checked_uses(w, "glove", "i", i, count));
  cleat_tensor *v_uses = tape_keep(tape, checked_uses(v, "glove", "j", j, count));
  cleat_tensor *dw = tape_tensor(tape, SHAPE(count, length));
  cleat_tensor *dv = tape_tensor(tape, SHAPE(count, length));
  cleat_tensor *losses = tape_tensor(tape, SHAPE(count));
  cleat_tensor *loss = tape_tensor(tape, SCALAR_SHAPE);
  launch(tape->ctx, variant(w, "glove_gradients"), over_rows(count, length),
         ARGS(tensor_arg(w->table), tensor_arg(v->table), tensor_arg(i), tensor_arg(j), tensor_arg(target),
              tensor_arg(weight), int_arg(count), int_arg(length), tensor_arg(losses), tensor_arg(dw), tensor_arg(dv)));
  update_rows(w, w_uses, dw);
  update_rows(v, v_uses, dv);
  return sum_into(loss, losses, 1) ? loss : NULL;
}
