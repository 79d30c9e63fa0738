/* Reading JPEG files. */
#include "io/images/decoders.h"

#include "base/numeric.h"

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
static void store_inks(const uint8_t *cmyk, bool are_inverted, photograph *photo, int y) {
  const int width = photo->planes[0].width;
  for (int x = 0; x < width; x++, cmyk += 4) {
    uint8_t left[4];
    for (int ink = 0; ink < 4; ink++) left[ink] = (uint8_t)(are_inverted ? cmyk[ink] : WHITE - cmyk[ink]);
    for (int i = 0; i < photo->channels; i++)
      photo->planes[i].pixels[y * width + x] = (uint8_t)(channel_of(photo, i, left, 255) * left[3] / WHITE);
  }
}

static void store_channels(const uint8_t *interleaved, photograph *photo, int y) {
  const int width = photo->planes[0].width;
  const int channels = photo->channels;
  for (int i = 0; i < channels; i++) {
    uint8_t *row = photo->planes[i].pixels + y * width;
    for (int x = 0; x < width; x++) row[x] = interleaved[x * channels + i];
  }
}

static void choose_scale(j_decompress_ptr jpeg, int least_side) {
  enum { MOST_SHRINKING = 8 };
  const int shorter = min_int((int)jpeg->image_width, (int)jpeg->image_height);
  int divisor = 1;
  while (least_side > 0 && divisor < MOST_SHRINKING && shorter / (2 * divisor) >= least_side) divisor *= 2;
  jpeg->scale_num = 1;
  jpeg->scale_denom = (unsigned)divisor;
}

static void decode(decoder *d, bytes contents, decoded_image *file) {
  j_decompress_ptr jpeg = &d->jpeg;
  photograph *photo = &file->photo;
  jpeg_create_decompress(jpeg);
  jpeg->progress = &d->progress;
  jpeg_mem_src(jpeg, contents.data, contents.size);
  jpeg_save_markers(jpeg, EXIF_MARKER, 0xffff);
  jpeg_read_header(jpeg, TRUE);
  file->orientation = orientation_of(d);
  if (!check_pixel_count(d->err, jpeg->image_width, jpeg->image_height)) return;
  const bool has_inks = jpeg->out_color_space == JCS_CMYK;
  if (!has_inks) jpeg->out_color_space = photo->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  choose_scale(jpeg, file->least_side);
  jpeg_start_decompress(jpeg);
  if (!create_planes(d->err, jpeg->output_width, jpeg->output_height, photo)) return;
  JSAMPARRAY row = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * jpeg->output_width, 1);
  for (int y = 0; y < photo->planes[0].height; y++) {
    jpeg_read_scanlines(jpeg, row, 1);
    if (has_inks)
      store_inks(row[0], jpeg->saw_Adobe_marker, photo, y);
    else
      store_channels(row[0], photo, y);
  }
}

static void decode_guarded(decoder *d, bytes contents, decoded_image *file) {
  if (setjmp(d->escape) == 0) decode(d, contents, file);
}

void decode_jpeg(error_state *err, bytes contents, decoded_image *file) {
  decoder d = {.progress.progress_monitor = limit_scans, .err = err};
  d.jpeg.err = jpeg_std_error(&d.errors);
  d.jpeg.client_data = &d;
  d.errors.error_exit = on_error;
  d.errors.emit_message = on_message;
  decode_guarded(&d, contents, file);
  jpeg_destroy_decompress(&d.jpeg);
}
