#include "inputs/lines/transcription.h"
#include "io/description.h"
#include "io/image.h"
#include "support/files.h"

#include <png.h>

SUITE_WITH_FILES(line_files);

/* Two pixels side by side. */
static void expect_greys(int colour_type, int depth, int interlace, const char *row, int left, int right) {
  FILE *stream = fopen("a.png", "wb");
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
  png_infop info = png_create_info_struct(png);
  png_init_io(png, stream);
  png_set_IHDR(png, info, 2, 1, depth, colour_type, interlace, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (colour_type == PNG_COLOR_TYPE_PALETTE) {
    png_set_PLTE(png, info, (png_color[]){{0, 0, 0}, {255, 0, 0}}, 2);
    png_set_tRNS(png, info, (png_byte[]){0}, 1, NULL);
  }
  png_set_rows(png, info, (png_bytep[]){(png_bytep)row});
  png_write_png(png, info, PNG_TRANSFORM_IDENTITY, NULL);
  png_destroy_write_struct(&png, &info);
  fclose(stream);

  error_state err = {0};
  image_file file;
  cr_assert(image_file_read(&err, "a.png", &file), "%s", err.message);
  const grey_image image = file.image;
  cr_assert(image.width == 2 && image.height == 1 && image.pixels[0] == left && image.pixels[1] == right,
            "type %d, depth %d: %d and %d", colour_type, depth, image.pixels[0], image.pixels[1]);
  free(image.pixels);
}

Test(line_files, every_png_type_becomes_grey_over_white) {
  expect_greys(PNG_COLOR_TYPE_GRAY, 1, PNG_INTERLACE_NONE, "\x40", 0, 255);
  expect_greys(PNG_COLOR_TYPE_GRAY, 4, PNG_INTERLACE_ADAM7, "\x1e", 17, 238);
  expect_greys(PNG_COLOR_TYPE_GRAY, 16, PNG_INTERLACE_NONE, "\x80\x80\0\xff", 128, 1);
  expect_greys(PNG_COLOR_TYPE_GRAY_ALPHA, 8, PNG_INTERLACE_NONE, "\0\0\0\x80", 255, 127);
  expect_greys(PNG_COLOR_TYPE_PALETTE, 2, PNG_INTERLACE_NONE, "\x10", 255, 76);
  expect_greys(PNG_COLOR_TYPE_RGB, 8, PNG_INTERLACE_NONE, "\0\xff\0\0\0\xff", 150, 29);
  expect_greys(PNG_COLOR_TYPE_RGB_ALPHA, 16, PNG_INTERLACE_ADAM7, "\0\0\0\0\0\0\xff\xff\0\0\0\0\0\0\0\0", 0, 255);
}

Test(line_files, scaling_averages_areas) {
  error_state err = {0};
  const grey_image three = {(uint8_t[]){0, 90, 240, 60, 150, 240}, 3, 2};
  grey_image scaled;
  cr_assert(image_resize(&err, &three, 2, 1, &scaled));
  cr_assert_arr_eq(scaled.pixels, ((uint8_t[]){60, 200}), 2);
  free(scaled.pixels);
  cr_assert(image_resize(&err, &three, 1, 3, &scaled));
  cr_assert_arr_eq(scaled.pixels, ((uint8_t[]){110, 130, 150}), 3);
  free(scaled.pixels);
}

static void expect_text(const code_points *text, const char *expected) {
  error_state err = {0};
  char *utf8 = encode_utf8(&err, text->items, text->count);
  cr_assert_str_eq(utf8, expected);
  free(utf8);
}

Test(line_files, text_is_trimmed_and_composed) {
  error_state err = {0};
  code_points text = {0};
  bool guessed;
  write_text("t", "\ufeff \tcafe\u0301 au\u00a0\r\n\n");
  cr_assert(transcription_read(&err, "t", &(line_settings){0}, &text, &guessed), "%s", err.message);
  expect_text(&text, "caf\u00e9 au");
  write_text("t", "caf\xe9");
  cr_assert(transcription_read(&err, "t", &(line_settings){0}, &text, &guessed) && guessed);
  expect_text(&text, "caf\u00e9");
  write_bytes("t", "\xff\xfe\x7f\1a\0\r\0\n\0", 10);
  cr_assert(transcription_read(&err, "t", &(line_settings){0}, &text, &guessed) && !guessed);
  expect_text(&text, "\u017fa");
  const char *const refused[][2] = {{"\u017f caf\xe9", "t: it is UTF-8 in part, but not on line 1 (byte 6)"},
                                    {"a\nb", "more than one line"},
                                    {"a\1", "U+0001"}};
  for (int i = 0; i < COUNT_OF(refused); i++) {
    write_text("t", "%s", refused[i][0]);
    transcription_read(&err, "t", &(line_settings){0}, &text, &guessed);
    expect_failure(&err, refused[i][1]);
  }
  free(text.items);
}

Test(line_files, text_follows_the_rules_that_were_chosen) {
  const char *const cases[][3] = {{"normalization: NFD", "\u00e9", "e\u0301"},
                                  {"normalization: NFKC", "\ufb01\u017f", "fis"},
                                  {"normalization: none", "e\u0301 \u00e9", "e\u0301 \u00e9"},
                                  {"whitespace: keep", " a  b", "a  b"},
                                  {"whitespace: collapse", "a \u00a0\tb", "a b"},
                                  {"whitespace: remove", "a b", "ab"},
                                  {"replace: {a: b, b: a, ab: x, '#': ''}", "ab b a #", "x a b"},
                                  {"replace: {e: x, e\u0301: y}", "e\u00e9", "xy"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    error_state err = {0};
    line_settings settings = {0};
    code_points text = {0};
    tree *entry = yaml_parse(&err, "entry", cases[i][0]);
    cr_assert(settings_read(&err, entry, &settings) && transcription_clean(&err, cases[i][1], &settings, &text), "%s",
              err.message);
    expect_text(&text, cases[i][2]);
    free(text.items);
    tree_destroy(entry);
  }
}

Test(line_files, right_to_left_text_goes_to_page_order_and_back) {
  const char *logical = "\u05d0\u05d1 (12) \u05d2";
  error_state err = {0};
  code_points text = {0};
  cr_assert(decode_utf8(&err, logical, strlen(logical), &text) && swap_visual_order(&err, text.items, text.count));
  expect_text(&text, "\u05d2 (12) \u05d1\u05d0");
  cr_assert(swap_visual_order(&err, text.items, text.count));
  expect_text(&text, logical);
  free(text.items);
}
