#include "inputs/lines/scale.h"
#include "io/safetensors.h"
#include "support/pages.h"

SUITE_WITH_FILES(kraken);

/* Two channels, the ink and twice the ink, over two rows. Label 1 weighs the first channel of the lower row, and label
 * 3 the second of the upper. Label 2 has no character. */
static void write_model(const char *network, const char *codec) {
  error_state err = {0};
  tree *metadata = tree_create(&err, TREE_MAPPING, NULL, "k");
  char *meta =
      new_text(&err, "{\"u\": {\"vgsl\": \"%s\", \"codec\": %s, \"seg_type\": \"baselines\"}}", network, codec);
  tree_add_text(&err, metadata, "kraken_meta", meta);
  const tensor_to_write tensors[] = {
      {"u.nn.C_0.co.weight", SHAPE(2, 1, 1, 1), false, (float[]){1, 2}},
      {"u.nn.C_0.co.bias", SHAPE(2), false, (float[]){0, 0}},
      {"u.nn.O_3.lin.weight", SHAPE(4, 4), false, (float[]){0, 0, 0, 0, 0, 0, 9, 0, 0, 0, 0, 0, 0, 9, 0, 0}},
      {"u.nn.O_3.lin.bias", SHAPE(4), false, (float[]){1, 0, 0, 0}}};
  cr_assert(safetensors_write(&err, "k", tensors, COUNT_OF(tensors), metadata), "%s", err.message);
  free(meta);
  tree_destroy(metadata);
}

static const char network[] = "[1,2,0,1 Cr{C_0}1,1,2 Do{Do_1}0.1,2 S{S_2}1(1x0)1,3 O{O_3}1c4]";
static const char codec[] = "{\"z\": [1], \"\\u00e9\": [3]}";

Test(kraken, keeps_its_codec_its_order_of_features_and_its_padding) {
  write_model(network, codec);
  write_png("line.png", &(grey_image){(uint8_t[]){0, 255, 255, 255, 255, 255, 0, 255}, 4, 2});
  const char *answer = succeeds("cleat import k --out m && cleat predict m line.png --json")->out;
  cr_assert(strstr(answer, "\"prediction\": \"\u00e9z\""), "%s", answer);
  cr_assert(json_field(answer, "frames") == 4 + 2 * 16 && json_field(answer, "frame") == 16 + 2, "%s", answer);
  fails(1, "no saved model", "cleat import k --out k");
}

Test(kraken, refuses_what_cannot_be_converted_by_name) {
  const char *const cases[][3] = {
      {"[1,2,0,1 Cr{C_0}1,1,2 Lfys{L_1}8 O{O_3}1c4]", codec, "its layer Lfys{L_1}8 cannot"},
      {"[1,2,0,3 Cr{C_0}1,1,2]", codec, "its input 1,2,0,3"},
      {"[1,2,0,1 Cr{C_0}1,1,2]", codec, "does not end in an output"},
      {"[1,2,0,1 Cr{C_0}3,3,2 S{S_2}1(1x0)1,3 O{O_3}1c4]", codec, "C_0.weight is [2, 1, 1, 1]"},
      {network, "{\"st\": [1]}", "\"st\" is not one character"},
      {network, "{\"a\": [4]}", "the label 4"},
      {network, "null", "no recogniser"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    write_model(cases[i][0], cases[i][1]);
    fails(1, cases[i][2], "cleat import k --out m");
  }
  fails(1, "ketos convert", "cleat import old.mlmodel --out m");
  cr_assert_not(file_exists("m"));
}

Test(kraken, its_scaling_rings_as_pillows_does) {
  const grey_image edge = {(uint8_t[]){50, 50, 50, 200, 200, 200}, 6, 1};
  grey_image scaled;
  cr_assert(image_resize_sharply(&(error_state){0}, &edge, 4, 1, &scaled));
  cr_assert_arr_eq(scaled.pixels, ((uint8_t[]){48, 56, 194, 202}), 4);
  free(scaled.pixels);
}

Test(kraken, its_boxes_are_centred_on_their_ink) {
  enum { WIDTH = 400, HEIGHT = 40 };
  static uint8_t pixels[WIDTH * HEIGHT];
  for (int i = 0; i < WIDTH * HEIGHT; i++) pixels[i] = abs(i / WIDTH - 10 - i % WIDTH / 20) < 4 ? BLACK : WHITE;
  grey_image centred;
  cr_assert(centre_line(&(error_state){0}, &(grey_image){pixels, WIDTH, HEIGHT}, 16, &centred));
  for (int x = 0; x < centred.width - 1; x++)
    cr_assert(centred.pixels[8 * centred.width + x] == BLACK && centred.pixels[x] == WHITE, "column %d", x);
  free(centred.pixels);
}
