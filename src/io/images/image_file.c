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

bool check_pixel_count(error_state *err, int64_t width, int64_t height) {
  if (width < 1 || height < 1) return FAIL(err, "it has no pixels");
  return height <= MOST_PIXELS / width || FAIL(err, "it claims over 268 million pixels");
}

bool image_create(error_state *err, int64_t width, int64_t height, grey_image *image) {
  *image = (grey_image){0};
  if (!check_pixel_count(err, width, height)) return false;
  *image = (grey_image){NEW(err, uint8_t, width * height), (int)width, (int)height};
  return image->pixels != NULL;
}

bool create_planes(error_state *err, int64_t width, int64_t height, photograph *photo) {
  for (int i = 0; i < photo->channels; i++)
    if (!image_create(err, width, height, &photo->planes[i])) return false;
  return true;
}

void fill_from_rgba(const uint8_t *rgba, photograph *photo) {
  for (int channel = 0; channel < photo->channels; channel++) {
    const grey_image *plane = &photo->planes[channel];
    const uint8_t *pixel = rgba;
    for (int i = 0; i < plane->width * plane->height; i++, pixel += 4)
      plane->pixels[i] = channel_of(photo, channel, pixel, pixel[3]);
  }
}

void photograph_clear(photograph *photo) {
  for (int i = 0; i < COLOURS; i++) free(photo->planes[i].pixels);
  *photo = (photograph){0};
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

static void decode(error_state *err, const char *path, bytes contents, decoded_image *file) {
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

static bool read_file(error_state *err, const char *path, decoded_image *file) {
  bytes contents;
  if (!file_read(err, path, LARGEST_IMAGE_FILE, &contents)) return false;
  decode(err, path, contents, file);
  bytes_release(&contents);
  if (!err->failed) return true;
  photograph_clear(&file->photo);
  return FAIL_WITHIN(err, "%s", path);
}

bool image_file_read(error_state *err, const char *path, image_file *file) {
  decoded_image decoded = {.photo.channels = 1, .orientation = UPRIGHT};
  const bool is_read = read_file(err, path, &decoded);
  *file = (image_file){decoded.photo.planes[0], decoded.orientation, decoded.is_png};
  return is_read;
}

bool photograph_read(error_state *err, const char *path, int channels, int least_side, photograph *photo) {
  decoded_image decoded = {.photo.channels = channels, .least_side = least_side, .orientation = UPRIGHT};
  bool is_read = read_file(err, path, &decoded);
  *photo = decoded.photo;
  for (int i = 0; is_read && i < channels; i++)
    is_read = image_turn_upright(err, &photo->planes[i], decoded.orientation) || FAIL_WITHIN(err, "%s", path);
  return is_read;
}
