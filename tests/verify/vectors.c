#include "optim/recipe.h"
#include "support/files.h"
#include "verify/cases.h"
#include "verify/vector.h"

SUITE_WITH_FILES(vectors);

/* The vectors are counted in their folder, so that one that the build left out would be missed. */
static void expect_whole_selftest(const char *preset_name) {
  long expected = strtol(succeeds("ls '%s'/vectors/*.safetensors | wc -l", SOURCE_FOLDER)->out, NULL, 10);
  for (const host_case *const *cases = host_case_lists; *cases; cases++)
    for (const host_case *which = *cases; which->name; which++) expected++;
  char summary[64];
  format_text(summary, sizeof summary, "%ld passed, 0 failed\n", expected);
  cr_assert_str_eq(succeeds("CLEAT_PRESET=%s CLEAT_MATMUL=native cleat selftest", preset_name)->out, summary);
}

Test(vectors, whole_selftest_under_the_cpu_preset) { expect_whole_selftest("cpu"); }
Test(vectors, whole_selftest_under_the_gpu_preset) { expect_whole_selftest("gpu"); }

Test(vectors, clblast) {
  cleat_context *ctx = test_context(CLBLAST_ENGINE);
  cr_assert_not_null(builtin_vectors[0].name);
  for (const embedded_file *file = builtin_vectors; file->name; file++) {
    cr_expect(vector_run(ctx, file), "%s", cleat_error(ctx));
    cleat_clear_error(ctx);
  }
}

Test(vectors, any_changed_output_fails) {
  cleat_context *ctx = test_context(CPU_PRESET);
  for (const embedded_file *file = builtin_vectors; file->name; file++) {
    uint8_t *copy = memcpy(NEW(&ctx->error, uint8_t, file->size), file->data, file->size);
    safetensors parsed;
    cr_assert(safetensors_parse(&ctx->error, file->name, copy, file->size, &parsed));
    for (int i = 0; i < parsed.tensors.count; i++) {
      const named_array *tensor = &parsed.tensors.items[i];
      if (!starts_with(tensor->name, "out.")) continue;
      uint8_t *last = copy + (tensor->array.data - copy) + ELEMENT_SIZE * (tensor->array.count - 1);
      uint8_t original[ELEMENT_SIZE];
      memcpy(original, last, ELEMENT_SIZE);
      memcpy(last, &(float){1e9F}, ELEMENT_SIZE);
      cr_assert_not(vector_run(ctx, &(embedded_file){file->name, copy, file->size}), "%s: %s", file->name,
                    tensor->name);
      expect_error(ctx, tensor->name);
      memcpy(last, original, ELEMENT_SIZE);
    }
    safetensors_close(&parsed);
    free(copy);
  }
}

Test(vectors, each_variant_is_the_options_that_its_vector_spells_out) {
  error_state err = {0};
  for (int i = 5; i < recipe_count; i++) {
    const embedded_file *file = builtin_vectors;
    while (file->name &&
           !(starts_with(file->name, "optimizer_") && same_text(file->name + strlen("optimizer_"), recipes[i].name)))
      file++;
    safetensors parsed;
    cr_assert(file->name && safetensors_parse(&err, file->name, file->data, file->size, &parsed), "%s",
              recipes[i].name);
    cleat_optimizer_options by_name;
    cleat_optimizer_options spelled;
    cleat_optimizer_options_init(&by_name, recipes[i].name);
    cr_assert_str_eq(tree_get(parsed.metadata, "rule")->text, recipes[recipes[i].rule].name);
    cleat_optimizer_options_init(&spelled, recipes[recipes[i].rule].name);
    /* A vector also holds the caller's choices, norm limits among them, so only the variant's own are compared. */
    for (const option *row = optimizer_option_table.rows;
         row < optimizer_option_table.rows + optimizer_option_table.count; row++) {
      const tree *stated = tree_get(parsed.metadata, row->name);
      if (option_get(row, &by_name) == option_get(row, &spelled) || starts_with(row->name, "max_")) continue;
      cr_assert(stated && option_read(&err, row, &spelled, stated), "%s sets %s", recipes[i].name, row->name);
      cr_expect_eq(option_get(row, &by_name), option_get(row, &spelled), "%s: %s", recipes[i].name, row->name);
    }
    safetensors_close(&parsed);
  }
  cleat_optimizer_options limited[3];
  cleat_optimizer_options_init(&limited[0], "adagrad_maxnorm");
  cleat_optimizer_options_init(&limited[1], "adadelta_maxnorm");
  cleat_optimizer_options_init(&limited[2], "adadelta_limited");
  cr_assert(limited[0].max_norm == 9 && limited[1].max_norm == 3 && limited[2].max_update_norm == 5);
}

Test(vectors, the_command_names_failures_and_refuses_what_it_does_not_know) {
  fails(1, "holds no *.safetensors", "mkdir v && cleat selftest --vectors v");
  cr_assert_str_eq(
      succeeds("cp '%s'/vectors/dense_relu.safetensors v && cleat selftest --vectors v", SOURCE_FOLDER)->out,
      "1 passed, 0 failed\n");
  const char *const edits[][2] = {{"s/\"dense\"/\"dunce\"/", "unknown op \"dunce\""},
                                  {"s/activation/aktivation/", "unknown key \"aktivation\""}};
  for (int i = 0; i < COUNT_OF(edits); i++) {
    const outcome *result =
        fails(1, "", "LC_ALL=C sed '%s' v/dense_relu.safetensors >v/bad.safetensors && cleat selftest --vectors v",
              edits[i][0]);
    cr_assert(strstr(result->out, "FAILED v/bad.safetensors") && strstr(result->out, edits[i][1]), "%s", result->out);
  }
}
