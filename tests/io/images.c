#include "support/pages.h"

/* Blocks of 16 pixels: black, 100 and white above 200, 50 and 150. */
static void set_up(void) {
  enter_scratch_folder();
  const grey_image blocks = {(uint8_t[]){0, 100, 255, 200, 50, 150}, 3, 2};
  grey_image large;
  cr_assert(image_resize(&(error_state){0}, &blocks, 48, 32, &large));
  write_png("a.png", &large);
  free(large.pixels);
}

TestSuite(images, .init = set_up, .fini = leave_scratch_folder);

static void expect_same_picture(const char *path, const char *expected_path, int tolerance, const char *what) {
  const grey_image got = read_upright(path);
  const grey_image expected = read_upright(expected_path);
  cr_assert(got.width == expected.width && got.height == expected.height, "%s", what);
  for (int i = 0; i < got.width * got.height; i++)
    cr_assert_leq(abs(got.pixels[i] - expected.pixels[i]), tolerance, "%s: %d for %d", what, got.pixels[i],
                  expected.pixels[i]);
  free(got.pixels);
  free(expected.pixels);
}

Test(images, the_content_tells_the_format) {
  const char *const ways[] = {"-quality 100 jpg:b",
                              "-quality 100 -type TrueColor -interlace Plane jpg:b",
                              "-quality 100 -colorspace CMYK jpg:b",
                              "-compress zip tif:b",
                              "-depth 16 -define tiff:endian=msb tif:b",
                              "-type TrueColorAlpha -compress lzw tiff64:b",
                              "-type Palette tif:b",
                              "-define tiff:tile-geometry=16x16 tif:b",
                              "-type TrueColor -quality 100 -compress jpeg tif:b",
                              "-define webp:lossless=true webp:b",
                              "-define ptif:pyramid=8x2 ptif:b"};
  for (int i = 0; i < COUNT_OF(ways); i++) {
    succeeds("convert a.png %s && mv b b.png", ways[i]);
    expect_same_picture("b.png", "a.png", strstr(ways[i], "quality") ? 2 : 0, ways[i]);
  }
  succeeds("convert a.png -threshold 50%% two.png && convert two.png -compress group4 two.tif");
  expect_same_picture("two.tif", "two.png", 0, "a fax");
  succeeds("convert a.png -transparent black clear.png && convert clear.png clear.tif && convert clear.png -define "
           "webp:lossless=true clear.webp");
  expect_same_picture("clear.tif", "clear.png", 0, "a TIFF with alpha");
  expect_same_picture("clear.webp", "clear.png", 0, "a WebP with alpha");
}

static void write_jpeg_with_orientation(int orientation) {
  succeeds("convert a.png -quality 100 plain.jpg && { head -c 2 plain.jpg; printf "
           "'\\377\\341\\0\\42Exif\\0\\0MM\\0*\\0\\0\\0\\10"
           "\\0\\1\\1\\22\\0\\3\\0\\0\\0\\1\\0\\%o\\0\\0\\0\\0\\0\\0'; tail -c +3 plain.jpg; } >b.jpg",
           orientation);
}

Test(images, every_orientation_is_turned_upright) {
  for (int orientation = UPRIGHT; orientation <= LAST_ORIENTATION; orientation++) {
    write_jpeg_with_orientation(orientation);
    succeeds("convert b.jpg -auto-orient -strip upright.png && convert b.jpg b.tif && convert b.jpg -define "
             "webp:lossless=true b.webp");
    expect_same_picture("b.jpg", "upright.png", 0, "JPEG");
    expect_same_picture("b.tif", "upright.png", 0, "TIFF");
    expect_same_picture("b.webp", "upright.png", 0, "WebP");
  }
}

Test(images, a_page_may_describe_its_image_turned_or_as_stored) {
  write_jpeg_with_orientation(6);
  succeeds("convert b.jpg -auto-orient -strip upright.png");
  const char *const sizes[][3] = {{"32", "48", "upright.png"}, {"48", "32", "plain.jpg"}};
  for (int i = 0; i < COUNT_OF(sizes); i++) {
    write_text("b.xml",
               "<alto><Layout><Page WIDTH='%s' HEIGHT='%s'><TextLine HPOS='0' VPOS='0' WIDTH='32' HEIGHT='32'>"
               "<String CONTENT='a'/></TextLine></Page></Layout></alto>",
               sizes[i][0], sizes[i][1]);
    succeeds("rm -rf cut && cleat lines b.xml --height 32 --out-dir cut && convert cut/b_0001.png -shave 8x0 got.png "
             "&& convert %s -crop 32x32+0+0 expected.png",
             sizes[i][2]);
    expect_same_picture("got.png", "expected.png", 0, sizes[i][2]);
  }
}

Test(images, what_cannot_be_read_is_named) {
  const char *const cases[][3] = {
      {"convert a.png +noise Random b.jpg && truncate -s -200 b.jpg", "b.jpg", "b.jpg: the JPEG is broken"},
      {"convert a.png b.tif && truncate -s 99 b.tif", "b.tif", "b.tif: the TIFF cannot be read"},
      {"convert a.png a.png b.tif", "b.tif", "several pages"},
      {"convert a.png b.webp && truncate -s -20 b.webp", "b.webp", "the WebP is broken"},
      {"convert a.png b.bmp", "b.bmp", "mogrify -format png 'b.bmp'"},
      {"echo text >b.jpg", "b.jpg", "it is not a PNG, JPEG, TIFF or WebP"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    error_state err = {0};
    image_file file;
    succeeds("%s", cases[i][0]);
    cr_assert_not(image_file_read(&err, cases[i][1], &file));
    expect_failure(&err, cases[i][2]);
  }
}
