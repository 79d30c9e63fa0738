/* Reading TIFF files. */
#include "io/images/decoders.h"

#include "base/numeric.h"
#include "base/text.h"

#include <tiffio.h>

static int on_error(TIFF *tiff, void *err, const char *module, const char *format, va_list arguments) {
  (void)tiff, (void)module;
  char message[ERROR_CAPACITY / 2];
  format_list(message, sizeof message, format, arguments);
  error_set(err, "%s", message);
  return true;
}

static int on_warning(TIFF *tiff, void *user, const char *module, const char *format, va_list arguments) {
  (void)tiff, (void)user, (void)module, (void)format, (void)arguments;
  return true;
}

/* libtiff has already multiplied the colours by their alpha. */
static void store_word(uint32_t word, photograph *photo, uint32_t position) {
  const uint8_t colours[COLOURS] = {(uint8_t)TIFFGetR(word), (uint8_t)TIFFGetG(word), (uint8_t)TIFFGetB(word)};
  const int paper = WHITE - (int)TIFFGetA(word);
  for (int i = 0; i < photo->channels && i < COLOURS; i++)
    photo->planes[i].pixels[position] = (uint8_t)min_int(channel_of(photo, i, colours, 255) + paper, WHITE);
}

/* libtiff can flip an image but not turn it, so it is asked to do neither. */
static bool read_pixels(error_state *err, TIFF *tiff, decoded_image *file) {
  uint32_t width = 0;
  uint32_t height = 0;
  uint16_t orientation = UPRIGHT;
  TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
  TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
  TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation);
  file->orientation = orientation;
  if (!create_planes(err, width, height, &file->photo)) return false;
  uint32_t *words = NEW(err, uint32_t, width * height);
  const bool is_read = words && TIFFReadRGBAImageOriented(tiff, width, height, words, orientation, true);
  for (uint32_t i = 0; is_read && i < width * height; i++) store_word(words[i], &file->photo, i);
  free(words);
  return is_read;
}

/* Thumbnails and the levels of a pyramid are not pages. */
static bool has_another_page(TIFF *tiff, int first_width) {
  uint32_t kind = 0;
  uint32_t width = 0;
  if (!TIFFReadDirectory(tiff)) return false;
  TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
  TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
  return !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) && width > (uint32_t)divide_up(first_width, 2);
}

void decode_tiff(error_state *err, const char *path, decoded_image *file) {
  TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
  if (!options) {
    error_set(err, "out of host memory");
    return;
  }
  /* It also reports odd tags that it can do without, so its first complaint counts only if reading fails. */
  error_state complaint = {0};
  TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, &complaint);
  TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, NULL);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options, LARGEST_IMAGE_FILE);
  TIFF *tiff = TIFFOpenExt(path, "rm", options);
  if (tiff) complaint.failed = false;
  if (!tiff || !read_pixels(err, tiff, file) || complaint.failed)
    error_set(err, "the TIFF cannot be read: %s", complaint.message);
  else if (has_another_page(tiff, file->photo.planes[0].width))
    error_set(err, "the TIFF holds several pages; tiffsplit makes a file of each");
  if (tiff) TIFFClose(tiff);
  TIFFOpenOptionsFree(options);
}
