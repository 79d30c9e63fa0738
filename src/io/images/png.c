/* Reading and writing PNG files. */
#include "io/images/decoders.h"

#include <png.h>
#include <string.h>

/* All that must survive libpng's longjmp. */
typedef struct {
  error_state *err;
  bytes unread;
  uint8_t *rgba;
  decoded_image *file;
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

static void decode(png_structp png, png_infop info, decoder *d) {
  enum { CHANNELS = 4 };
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
  if (!create_planes(d->err, (int64_t)width, (int64_t)height, &d->file->photo)) return;
  d->rgba = allocate(d->err, width * height, CHANNELS);
  if (!d->rgba) return;
  for (int pass = 0; pass < passes; pass++)
    for (size_t row = 0; row < height; row++) png_read_row(png, d->rgba + row * width * CHANNELS, NULL);
  png_read_end(png, info);
  fill_from_rgba(d->rgba, &d->file->photo);
  png_bytep exif;
  png_uint_32 size;
  if (png_get_eXIf_1(png, info, &size, &exif)) d->file->orientation = exif_orientation(d->err, exif, size);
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

void decode_png(error_state *err, bytes contents, decoded_image *file) {
  decoder d = {.err = err, .unread = contents, .file = file};
  decode_guarded(&d);
  free(d.rgba);
}

bool image_encode_png(error_state *err, const grey_image *image, bytes *png) {
  png_image encoder = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)image->width,
                       .height = (png_uint_32)image->height,
                       .format = PNG_FORMAT_GRAY};
  *png = (bytes){.size = PNG_IMAGE_PNG_SIZE_MAX(encoder)};
  png->data = NEW(err, uint8_t, png->size);
  if (!png->data) return false;
  return png_image_write_to_memory(&encoder, png->data, &png->size, false, image->pixels, 0, NULL) ||
         FAIL(err, "a PNG cannot be written: %s", encoder.message);
}
