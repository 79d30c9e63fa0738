/* Text lines that are not what they seem. */
#include "inputs/lines/lines.h"
#include "support/tables.h"

#include <png.h>

SUITE_WITH_FILES(odd_lines);

static char heard[HEARD_CAPACITY];

/* Stripes of ink on a ground of the given grey. */
static void write_line(const char *stem, int width, int height, uint8_t ground, const char *text) {
  error_state err = {0};
  uint8_t *pixels = NEW(&err, uint8_t, width * height);
  for (int i = 0; i < width * height; i++) pixels[i] = i % width % 7 ? ground : (uint8_t)(255 - ground);
  png_image image = {.version = PNG_IMAGE_VERSION, .width = (png_uint_32)width, .height = (png_uint_32)height};
  char path[64];
  format_text(path, sizeof path, "%s.png", stem);
  cr_assert(make_folders(&err, "lines") && png_image_write_to_file(&image, path, 0, pixels, 0, NULL));
  free(pixels);
  format_text(path, sizeof path, "%s.txt", stem);
  write_text(path, "%s", text);
}

static cleat_model *train(cleat_context *ctx, const char *settings) {
  write_text("m.yaml", "data: {train: {lines: lines, height: 4}}\nmodel: [columns, dense]\nloss: ctc\nepochs: 1\n%s",
             settings);
  cleat_train_options options;
  cleat_train_options_init(&options);
  options.overwrite = true;
  options.notice = hear_into;
  options.user = heard;
  cleat_train(ctx, "m.yaml", "run", &options);
  cleat_model *trained = cleat_model_load(ctx, "run/model.safetensors");
  EXPECT_OK(ctx);
  cleat_model_listen(trained, hear_into, heard);
  return trained;
}

static void expect_heard(const char *part) { cr_assert(strstr(heard, part), "no \"%s\" in:\n%s", part, heard); }

Test(odd_lines, what_leaves_no_ink_is_no_class) {
  cleat_context *ctx = test_context(CPU_PRESET);
  write_line("lines/1", 40, 4, 255, "a b\u200ca");
  train(ctx, "");
  succeeds("mv run/model.safetensors clean");
  write_line("lines/1", 40, 4, 255, "a\u00a0\u200bb\u200c\u00ada \u200f");
  cleat_model *trained = train(ctx, "");
  cr_assert(same_files("clean", "run/model.safetensors"));
  expect_heard("become a space: U+00A0 U+200B U+00AD U+200F");
  const cleat_evaluation *result = cleat_evaluate(trained, &(cleat_source){.name = "lines"}, NULL, NULL);
  for (int i = 0; i < result->confusion_count; i++) cr_assert_str_neq(result->confusions[i].wanted, "\u200c");
  char *joiner = lines_input.describe_symbol(&ctx->error, 0x200c);
  cr_assert_str_eq(joiner, "U+200C");
  free(joiner);
}

Test(odd_lines, predicting_and_measuring_tell_of_them) {
  cleat_context *ctx = test_context(CPU_PRESET);
  write_line("lines/1", 40, 4, 255, "ab");
  cleat_model *trained = train(ctx, "");
  write_line("dark", 40, 4, 0, "");
  write_line("page", 700, 900, 255, "");
  cr_assert(cleat_predict_file(trained, "dark.png") && cleat_predict_file(trained, "page.png"));
  expect_heard("dark.png is the first of 1 lines that look like light text on a dark ground");
  expect_heard("page.png is the first of 1 images that look like pages");

  const cleat_source folder = {.name = "lines"};
  const double errors_before = 2 * cleat_evaluate(trained, &folder, NULL, NULL)->metric;
  write_line("lines/dense", 2, 4, 255, "abababababab");
  write_text("lines/broken.png", "no image");
  const cleat_evaluation *result = cleat_evaluate(trained, &folder, NULL, NULL);
  cr_assert(result->examples == 2 && result->skipped == 1 && isfinite(result->loss));
  cr_assert_geq(14 * result->metric + 1e-6, errors_before + 10, "two frames give at most 2 of its 12 characters");
}

static float first_output(cleat_context *ctx, const char *settings, uint64_t *device_bytes) {
  cleat_model *trained = train(ctx, settings);
  *device_bytes = ctx->pool.peak_busy_size;
  cr_assert(cleat_predict_file(trained, "lines/0.png"));
  return cleat_prediction_at(trained, 0)->outputs[0];
}

Test(odd_lines, one_wide_line_pads_no_others_and_the_step_is_the_same) {
  enum { LINES = 16, WIDE = 2000 };
  for (int i = 0; i < LINES; i++) {
    char stem[16];
    format_text(stem, sizeof stem, "lines/%d", i);
    write_line(stem, i == 5 ? WIDE : 30 + i, 4, 255, i % 2 ? "ab" : "b");
  }
  cleat_context *ctx = test_context(CPU_PRESET);
  uint64_t in_pieces;
  uint64_t one_by_one;
  const float pieced = first_output(ctx, "optimizer: {rule: sgd, lr: 0.001}\nbatch_size: 16", &in_pieces);
  cr_assert_lt(in_pieces, sizeof(float) * LINES * WIDE * 4, "the padded pixels alone would take that much");
  const float accumulated =
      first_output(ctx, "optimizer: {rule: sgd, lr: 0.001}\nbatch_size: 1\naccumulate: 16", &one_by_one);
  cr_assert_float_eq(pieced, accumulated, 1e-5);
}
