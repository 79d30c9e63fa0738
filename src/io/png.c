/* Reading PNG files, and recognising the formats that need converting first. */
#include "io/image.h"

#include "base/text.h"

#include <png.h>
#include <string.h>

static bool has_image_extension(const char *path) {
  static const char *const extensions[] = {".png", ".tif", ".tiff", ".jpg", ".jpeg", ".jp2",
                                           ".bmp", ".gif", ".webp", ".pbm", ".pgm",  ".ppm"};
  for (int i = 0; i < COUNT_OF(extensions); i++)
    if (has_extension(path, extensions[i])) return true;
  return false;
}

static bool is_converted(error_state *err, const char *path) {
  char *twin = has_extension(path, ".png") ? NULL : new_text(err, "%.*s.png", (int)(strrchr(path, '.') - path), path);
  const bool converted = twin && file_exists(twin);
  free(twin);
  return converted;
}

bool images_list(error_state *err, const char *folder, path_list *images) {
  if (!folder_list(err, folder, images)) return false;
  const int listed = images->count;
  images->count = 0;
  for (int i = 0; i < listed; i++) {
    char *path = images->items[i];
    if (has_image_extension(path) && !is_converted(err, path))
      images->items[images->count++] = path;
    else
      free(path);
  }
  return images->count > 0 || FAIL(err, "%s: it holds no images", folder);
}

/* All that must survive libpng's longjmp. */
typedef struct {
  error_state *err;
  bytes unread;
  uint8_t *rgba;
  grey_image *image;
} decoder;

static void on_error(png_structp png, png_const_charp message) {
  error_set(((decoder *)png_get_error_ptr(png))->err, "the PNG is broken: %s", message);
  png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) { (void)png, (void)message; }

static void supply(png_structp png, png_bytep to, size_t size) {
  bytes *unread = &((decoder *)png_get_io_ptr(png))->unread;
  if (size > unread->size) png_error(png, "it is truncated");
  memcpy(to, unread->data, size);
  unread->data += size;
  unread->size -= size;
}

/* ITU-R 601 luma, over a white page. */
static uint8_t grey_of(const uint8_t *rgba) {
  const int luma = 299 * rgba[0] + 587 * rgba[1] + 114 * rgba[2];
  const int alpha = rgba[3];
  return (uint8_t)((luma * alpha + 255000 * (255 - alpha) + 127500) / 255000);
}

static void decode(png_structp png, png_infop info, decoder *d) {
  enum { CHANNELS = 4, MOST_PIXELS = 1 << 28 };
  png_set_read_fn(png, d, supply);
  png_read_info(png, info);
  png_set_expand(png);
  png_set_scale_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 0xff, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  const size_t width = png_get_image_width(png, info);
  const size_t height = png_get_image_height(png, info);
  if (height > MOST_PIXELS / width) png_error(png, "it claims over 268 million pixels");

  *d->image = (grey_image){NEW(d->err, uint8_t, width * height), (int)width, (int)height};
  d->rgba = allocate(d->err, width * height, CHANNELS);
  if (!d->image->pixels || !d->rgba) return;
  for (int pass = 0; pass < passes; pass++)
    for (size_t row = 0; row < height; row++) png_read_row(png, d->rgba + row * width * CHANNELS, NULL);
  png_read_end(png, NULL);
  for (size_t i = 0; i < width * height; i++) d->image->pixels[i] = grey_of(d->rgba + i * CHANNELS);
}

static void decode_guarded(decoder *d) {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, d, on_error, on_warning);
  png_infop info = png ? png_create_info_struct(png) : NULL;
  if (!info)
    error_set(d->err, "out of host memory");
  else if (setjmp(png_jmpbuf(png)) == 0)
    decode(png, info, d);
  png_destroy_read_struct(&png, &info, NULL);
}

/* NULL if it looks like no other format. */
static const char *other_format(const char *path, bytes contents) {
  const char *start = (const char *)contents.data;
  if (contents.size >= 4 && (memcmp(start, "II*", 4) == 0 || memcmp(start, "MM\0*", 4) == 0)) return "TIFF";
  if (contents.size >= 3 && memcmp(start, "\xff\xd8\xff", 3) == 0) return "JPEG";
  if (has_extension(path, ".tif") || has_extension(path, ".tiff")) return "TIFF";
  if (has_extension(path, ".jpg") || has_extension(path, ".jpeg")) return "JPEG";
  return has_extension(path, ".png") ? NULL : "its format";
}

typedef struct {
  char text[ERROR_CAPACITY / 2];
} shell_word;

static shell_word quote_for_shell(const char *path) {
  shell_word word = {"'"};
  for (; *path; path++) append_text(word.text, sizeof word.text, *path == '\'' ? "'\\'%c" : "%c", *path);
  append_text(word.text, sizeof word.text, "'");
  return word;
}

bool image_read(error_state *err, const char *path, grey_image *image) {
  enum { SIGNATURE_SIZE = 8 };
  *image = (grey_image){0};
  bytes contents;
  if (!file_read(err, path, LARGEST_IMAGE_FILE, &contents)) return false;
  decoder d = {.err = err, .unread = contents, .image = image};
  const char *format = other_format(path, contents);
  if (contents.size >= SIGNATURE_SIZE && png_sig_cmp(contents.data, 0, SIGNATURE_SIZE) == 0)
    decode_guarded(&d);
  else if (format)
    error_set(err, "%s is not supported; convert it to PNG with ImageMagick: mogrify -format png %s", format,
              quote_for_shell(path).text);
  else
    error_set(err, "%s", contents.size ? "it is not a PNG" : "it is empty");
  free(contents.data);
  free(d.rgba);
  if (!err->failed) return true;
  free(image->pixels);
  *image = (grey_image){0};
  return FAIL_WITHIN(err, "%s", path);
}
