/* Reading JPEG files. */
#include "io/images/decoders.h"

#include <setjmp.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

enum { EXIF_MARKER = JPEG_APP0 + 1, MOST_SCANS = 500 };

/* All that must survive a longjmp. */
typedef struct {
  struct jpeg_decompress_struct jpeg;
  struct jpeg_error_mgr errors;
  struct jpeg_progress_mgr progress;
  jmp_buf escape;
  error_state *err;
} decoder;

static void on_error(j_common_ptr jpeg) {
  decoder *d = jpeg->client_data;
  char message[JMSG_LENGTH_MAX];
  jpeg->err->format_message(jpeg, message);
  error_set(d->err, "the JPEG is broken: %s", message);
  longjmp(d->escape, 1);
}

/* libjpeg only warns of pixels that it has had to make up. Its other warnings are common, and harmless. */
static void on_message(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  if (level < 0 &&
      (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
    on_error(jpeg);
}

/* Each scan goes over the whole image, however few bytes it has. */
static void limit_scans(j_common_ptr jpeg) {
  decoder *d = jpeg->client_data;
  if (d->jpeg.input_scan_number <= MOST_SCANS) return;
  error_set(d->err, "the JPEG has over %d scans", MOST_SCANS);
  longjmp(d->escape, 1);
}

static int orientation_of(const decoder *d) {
  for (jpeg_saved_marker_ptr marker = d->jpeg.marker_list; marker; marker = marker->next)
    if (marker->data_length > 4 && memcmp(marker->data, "Exif", 4) == 0)
      return exif_orientation(d->err, marker->data, marker->data_length);
  return UPRIGHT;
}

/* Adobe's programs store the share that each ink leaves. */
static void greys_from_inks(const uint8_t *cmyk, bool are_inverted, uint8_t *greys, int count) {
  for (int i = 0; i < count; i++, cmyk += 4) {
    int left[4];
    for (int ink = 0; ink < 4; ink++) left[ink] = are_inverted ? cmyk[ink] : WHITE - cmyk[ink];
    greys[i] = (uint8_t)(grey_of(left[0], left[1], left[2], 255) * left[3] / WHITE);
  }
}

static void decode(decoder *d, bytes contents, image_file *file) {
  j_decompress_ptr jpeg = &d->jpeg;
  grey_image *image = &file->image;
  jpeg_create_decompress(jpeg);
  jpeg->progress = &d->progress;
  jpeg_mem_src(jpeg, contents.data, contents.size);
  jpeg_save_markers(jpeg, EXIF_MARKER, 0xffff);
  jpeg_read_header(jpeg, TRUE);
  file->orientation = orientation_of(d);
  if (!image_create(d->err, jpeg->image_width, jpeg->image_height, image)) return;
  const bool has_inks = jpeg->out_color_space == JCS_CMYK;
  if (!has_inks) jpeg->out_color_space = JCS_GRAYSCALE;
  jpeg_start_decompress(jpeg);
  JSAMPARRAY inks = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * jpeg->output_width, 1);
  for (int y = 0; y < image->height; y++) {
    uint8_t *row = image->pixels + y * image->width;
    jpeg_read_scanlines(jpeg, has_inks ? inks : &row, 1);
    if (has_inks) greys_from_inks(inks[0], jpeg->saw_Adobe_marker, row, image->width);
  }
}

static void decode_guarded(decoder *d, bytes contents, image_file *file) {
  if (setjmp(d->escape) == 0) decode(d, contents, file);
}

void decode_jpeg(error_state *err, bytes contents, image_file *file) {
  decoder d = {.progress.progress_monitor = limit_scans, .err = err};
  d.jpeg.err = jpeg_std_error(&d.errors);
  d.jpeg.client_data = &d;
  d.errors.error_exit = on_error;
  d.errors.emit_message = on_message;
  decode_guarded(&d, contents, file);
  jpeg_destroy_decompress(&d.jpeg);
}
