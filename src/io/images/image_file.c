/* Telling an image's format, and naming those that need converting first. */
#include "io/images/decoders.h"

#include "base/text.h"

const char *const image_extensions[] = {".png", ".tif", ".tiff", ".jpg", ".jpeg", ".webp", ".jp2",
                                        ".bmp", ".gif", ".pbm",  ".pgm", ".ppm",  NULL};

int image_extension_of(const char *path) {
  for (int i = 0; image_extensions[i]; i++)
    if (has_extension(path, image_extensions[i])) return i;
  return -1;
}

bool image_create(error_state *err, int64_t width, int64_t height, grey_image *image) {
  *image = (grey_image){0};
  if (width < 1 || height < 1) return FAIL(err, "it has no pixels");
  if (height > MOST_PIXELS / width) return FAIL(err, "it claims over 268 million pixels");
  *image = (grey_image){NEW(err, uint8_t, width * height), (int)width, (int)height};
  return image->pixels != NULL;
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

static bool has_at(bytes contents, size_t offset, const char *signature, size_t size) {
  return contents.size >= offset + size && memcmp(contents.data + offset, signature, size) == 0;
}

/* In either byte order, and also as BigTIFF. */
static bool is_tiff(bytes contents) {
  return has_at(contents, 0, "II*\0", 4) || has_at(contents, 0, "MM\0*", 4) || has_at(contents, 0, "II+\0", 4) ||
         has_at(contents, 0, "MM\0+", 4);
}

static void decode(error_state *err, const char *path, bytes contents, image_file *file) {
  file->is_png = has_at(contents, 0, "\x89PNG\r\n\x1a\n", 8);
  if (file->is_png)
    decode_png(err, contents, file);
  else if (has_at(contents, 0, "\xff\xd8\xff", 3))
    decode_jpeg(err, contents, file);
  else if (is_tiff(contents))
    decode_tiff(err, path, file);
  else if (has_at(contents, 0, "RIFF", 4) && has_at(contents, 8, "WEBP", 4))
    decode_webp(err, contents, file);
  else if (contents.size == 0)
    error_set(err, "it is empty");
  else if (image_extension_of(path) >= READABLE_EXTENSIONS)
    error_set(err, "its format is not supported; convert it to PNG with ImageMagick: mogrify -format png %s",
              quote_for_shell(path).text);
  else
    error_set(err, "it is not a PNG, JPEG, TIFF or WebP image");
}

bool image_file_read(error_state *err, const char *path, image_file *file) {
  *file = (image_file){.orientation = UPRIGHT};
  bytes contents;
  if (!file_read(err, path, LARGEST_IMAGE_FILE, &contents)) return false;
  decode(err, path, contents, file);
  bytes_release(&contents);
  if (!err->failed) return true;
  free(file->image.pixels);
  file->image = (grey_image){0};
  return FAIL_WITHIN(err, "%s", path);
}
