#include "verify/vector.h"

#include "base/text.h"

#include <math.h>

static cleat_tensor *find(const named_tensor *items, int count, const char *name) {
  for (int i = 0; i < count; i++)
    if (same_text(items[i].name, name)) return items[i].tensor;
  return NULL;
}

static cleat_tensor *load_input(vector_case *c, const char *name) {
  error_state *err = &c->ctx->error;
  named_tensor input = {.tensor = find(c->inputs.items, c->inputs.count, name)};
  char key[NAME_CAPACITY + 4];
  format_text(key, sizeof key, "in.%s", name);
  const array *stored = safetensors_find(&c->file, key);
  if (input.tensor || !stored) return input.tensor;

  const bool floats = stored->type.kind == ELEMENT_FLOAT;
  void *values = floats ? (void *)array_floats(err, stored) : array_integers(err, stored);
  input.tensor =
      tape_keep(c->tape, tensor_from_host(c->ctx, floats ? CLEAT_FLOAT32 : CLEAT_INT32, stored->shape, values));
  free(values);
  if (floats) input.tensor = cleat_watch(c->tape, input.tensor);
  format_text(input.name, sizeof input.name, "%s", name);
  return input.tensor && APPEND(err, c->inputs, input) ? input.tensor : NULL;
}

#define FORMAT_NAME(buffer, format)                                                                                    \
  do {                                                                                                                 \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    format_list(buffer, sizeof(buffer), format, arguments);                                                            \
    va_end(arguments);                                                                                                 \
  } while (0)

cleat_tensor *case_optional(vector_case *c, const char *name, ...) {
  char full[NAME_CAPACITY];
  FORMAT_NAME(full, name);
  return load_input(c, full);
}

cleat_tensor *case_input(vector_case *c, const char *name, ...) {
  char full[NAME_CAPACITY];
  FORMAT_NAME(full, name);
  cleat_tensor *input = load_input(c, full);
  if (!input) error_set(&c->ctx->error, "in.%s is missing", full);
  return input;
}

void case_output(vector_case *c, cleat_tensor *tensor, const char *name, ...) {
  named_tensor output = {.tensor = tensor};
  FORMAT_NAME(output.name, name);
  if (tensor && RESERVE(&c->ctx->error, c->outputs, 1)) c->outputs.items[c->outputs.count++] = output;
}

cleat_tensor *case_entry(vector_case *c, const cleat_tensor *stack, int index) {
  if (!stack) return NULL;
  if (stack->shape.rank == 0 || index >= stack->shape.dims[0])
    return FAIL_OP(c->tape, "the stack %s has no entry %d", SHAPE_TEXT(stack->shape), index);
  return tape_keep(c->tape,
                   tensor_view(stack, index * (stack->count / stack->shape.dims[0]), without_batch(stack->shape)));
}

bool case_options(vector_case *c, const option_table *table, void *options, const char *const *others) {
  const char *keys[16] = {"op", "tol", "source", "variant"};
  for (int i = 0; others && others[i]; i++) keys[4 + i] = others[i];
  if (!table) return check_keys(&c->ctx->error, c->file.metadata, keys);
  options_init(table, options, table->size);
  return options_read(&c->ctx->error, table, options, c->file.metadata, keys);
}

static void run_backward(vector_case *c) {
  cleat_tensor *results[MAX_RESULTS];
  cleat_tensor *gradients[MAX_RESULTS];
  int count = 0;
  for (int i = 0; i < c->outputs.count && count < MAX_RESULTS; i++) {
    const named_tensor *output = &c->outputs.items[i];
    results[count] = output->tensor;
    gradients[count] = case_optional(c, "d%s", output->name);
    if (!gradients[count] && same_text(output->name, "loss") && output->tensor->shape.rank == 0)
      gradients[count] = tape_keep(c->tape, tensor_from_host(c->ctx, CLEAT_FLOAT32, SCALAR_SHAPE, &(float){1}));
    count += gradients[count] != NULL;
  }
  if (count == 0 || !cleat_backward_from(c->tape, results, gradients, count)) return;
  for (int i = 0; i < c->inputs.count; i++) {
    const named_tensor *input = &c->inputs.items[i];
    case_output(c, tape_keep(c->tape, tensor_view(gradient_of(input->tensor), 0, input->tensor->shape)), "d%s",
                input->name);
  }
}

static bool compare_values(error_state *err, const array *expected, const void *values, cleat_type type,
                           double tolerance) {
  double largest = 0;
  for (size_t i = 0; i < expected->count; i++)
    if (isfinite(array_get(expected, i))) largest = fmax(largest, fabs(array_get(expected, i)));
  const double allowed = type == CLEAT_INT32 ? 0 : tolerance * largest;
  for (size_t i = 0; i < expected->count; i++) {
    const double wanted = array_get(expected, i);
    const double got = type == CLEAT_INT32 ? (double)((const int32_t *)values)[i] : ((const float *)values)[i];
    if (got != wanted && !(fabs(got - wanted) <= allowed))
      return FAIL(err, "element %zu is %.9g, and should be %.9g within %.3g", i, got, wanted, allowed);
  }
  return true;
}

static bool compare(error_state *err, const array *expected, const cleat_tensor *got, double tolerance) {
  if (!got) return FAIL(err, "the op gives no such output");
  if (!same_shape(got->shape.rank ? got->shape : SHAPE(1), expected->shape))
    return FAIL(err, "the shape is %s, and should be %s", SHAPE_TEXT(got->shape), SHAPE_TEXT(expected->shape));
  void *values = tensor_download(got);
  const bool agrees = values && compare_values(err, expected, values, got->type, tolerance);
  free(values);
  return agrees;
}

static bool check_tensors(vector_case *c, double tolerance) {
  error_state *err = &c->ctx->error;
  int compared = 0;
  for (int i = 0; i < c->file.tensors.count; i++) {
    const named_array *stored = &c->file.tensors.items[i];
    const char *name = stored->name;
    if (starts_with(name, "in.") && find(c->inputs.items, c->inputs.count, name + strlen("in."))) continue;
    if (!starts_with(name, "out.")) return FAIL(err, "%s: the op takes no such tensor", name);
    if (!compare(err, &stored->array, find(c->outputs.items, c->outputs.count, name + strlen("out.")), tolerance))
      return FAIL_WITHIN(err, "%s", name);
    compared++;
  }
  return compared > 0 || FAIL(err, "it has no outputs to compare");
}

static const vector_runner *find_runner(error_state *err, const char *op) {
  const vector_runner *const families[] = {layer_runners, sequence_runners, optimizer_runners, method_runners};
  const char *known[32] = {0};
  int count = 0;
  for (int i = 0; i < COUNT_OF(families); i++)
    for (const vector_runner *runner = families[i]; runner->op; runner++) {
      if (same_text(runner->op, op)) return runner;
      known[count++] = runner->op;
    }
  fail_unknown(err, "op", op, known);
  return NULL;
}

static bool run_case(vector_case *c) {
  static const option tolerance_option = {.name = "tol", .type = OPTION_REAL, .range = BETWEEN(0, 1)};
  error_state *err = &c->ctx->error;
  const tree *op = tree_require(err, c->file.metadata, "op", TREE_SCALAR);
  const tree *tol = op ? tree_require(err, c->file.metadata, "tol", TREE_SCALAR) : NULL;
  double tolerance = 0;
  const vector_runner *runner =
      tol && option_read(err, &tolerance_option, &tolerance, tol) ? find_runner(err, op->text) : NULL;
  if (runner) runner->run(c);
  if (!err->failed) run_backward(c);
  return !err->failed && check_tensors(c, tolerance);
}

bool vector_run(cleat_context *ctx, const embedded_file *file) {
  vector_case c = {.ctx = ctx, .tape = cleat_tape_create(ctx)};
  const bool passed =
      c.tape && safetensors_parse(&ctx->error, file->name, file->data, file->size, &c.file) && run_case(&c);
  if (!starts_with(ctx->error.message, file->name)) error_prefix(&ctx->error, "%s", file->name);
  safetensors_close(&c.file);
  cleat_tape_destroy(c.tape);
  free(c.inputs.items);
  free(c.outputs.items);
  return passed;
}
