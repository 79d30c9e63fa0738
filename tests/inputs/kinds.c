/* What the table of input types decides: which reads a source, and what a description must hold. */
#include "support/models.h"

SUITE_WITH_FILES(inputs);

static const char table_keys[] = "loss: mse\n"
                                 "table: {header: true, width: 2, target: {name: y, mean: 10, deviation: 2},"
                                 " inputs: [{name: x, mean: 1, deviation: 4}]}";

Test(inputs, a_description_gives_its_type_and_what_was_learnt) {
  cleat_context *ctx = test_context(CPU_PRESET);
  model *arrays = identity_model(ctx, "[1]", "loss: mse");
  model *table = identity_model(ctx, "[1]", table_keys);
  model *lines = identity_model(ctx, "[1, 8, 9]", "loss: {type: ctc, blank: last}\nalphabet: ab\u00e9");
  EXPECT_OK(ctx);
  cr_assert(arrays->input.type == &arrays_input && table->input.type == &table_input &&
            lines->input.type == &lines_input);
  cr_assert(lines->input.classes == 4 && encoding_symbol_of(&lines->input, 2) == 0xe9);
  char *text = encoding_describe(&ctx->error, &lines->input, (double[]){2, 0}, 2);
  cr_assert_str_eq(text, "\u00e9a");
  free(text);

  const cleat_source rows = {.form = CLEAT_TABLE_TEXT, .data = "y,x\n16,9\n"};
  const input_source source = {.inputs = &rows, .with_targets = true};
  const cleat_dataset *loaded = input_load(ctx, &table->input, source, NULL);
  float feature = 0;
  field_gather(&loaded->inputs, 0, SHAPE(1), &feature);
  cr_assert(feature == 2 && field_get(&loaded->targets, 0) == 3);
  cr_assert_null(input_load(ctx, &arrays->input, source, NULL));
  expect_error(ctx, "the model was not trained on a table");
  model_destroy(arrays);
  model_destroy(table);
  model_destroy(lines);
}

Test(inputs, a_description_that_contradicts_itself_is_refused) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cr_assert_null(identity_model(ctx, "[1, 8, 9]", "loss: mse\nalphabet: ab"));
  expect_error(ctx, "text lines need the loss ctc");
  cr_assert_null(identity_model(ctx, "[9]", "loss: ctc\nalphabet: ab"));
  expect_error(ctx, "a text line is [1, height, width], not [9]");
  cr_assert_null(identity_model(ctx, "[1, 8, 9]", "loss: ctc\nalphabet: ba"));
  expect_error(ctx, "the alphabet is out of order");
  cr_assert_null(identity_model(ctx, "[2]", table_keys));
  expect_error(ctx, "its columns make 1 features, but its input is [2]");
}

Test(inputs, validation_data_must_be_of_the_training_kind) {
  write_blobs();
  fails(1, "the model is trained on arrays, so this data cannot be a table",
        "cleat train blobs.yaml --out run --set 'data.valid={table: t.csv}'");
  fails(1, "cannot be text lines", "cleat train blobs.yaml --out run --set 'data.valid={lines: folder}'");
  fails(1, "did you mean \"table\"", "cleat train blobs.yaml --out run --set 'data.train={tabel: t.csv}'");
}

#define ADDRESS_OF_INPUT(name) &name##_input,

Test(inputs, every_type_has_the_functions_that_go_together) {
  const input_type *const types[] = {INPUT_TYPES(ADDRESS_OF_INPUT)};
  for (int i = 0; i < COUNT_OF(types); i++) {
    const input_type *type = types[i];
    cr_assert(type->key && type->noun && type->fit && type->load);
    cr_assert(i == COUNT_OF(types) - 1 || (type->learnt_key && type->read && type->destroy), "%s", type->key);
    cr_assert(!type->symbol_of == !type->describe_symbol, "%s", type->key);
  }
}
