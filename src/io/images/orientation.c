/* Which way up an image is stored, and turning it. */
#include "io/images/decoders.h"

#include <libexif/exif-data.h>
#include <string.h>

static int find_orientation(const uint8_t *data, size_t size) {
  ExifData *exif = exif_data_new_from_data(data, (unsigned)size);
  if (!exif) return UPRIGHT;
  const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  const bool is_given = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= sizeof(ExifShort);
  const int orientation = is_given ? exif_get_short(entry->data, exif_data_get_byte_order(exif)) : UPRIGHT;
  exif_data_unref(exif);
  return orientation;
}

int exif_orientation(error_state *err, const uint8_t *data, size_t size) {
  static const char heading[] = "Exif\0";
  if (size >= sizeof heading && memcmp(data, heading, sizeof heading) == 0) return find_orientation(data, size);
  uint8_t *headed = NEW(err, uint8_t, sizeof heading + size);
  if (!headed) return UPRIGHT;
  memcpy(headed, heading, sizeof heading);
  memcpy(headed + sizeof heading, data, size);
  const int orientation = find_orientation(headed, sizeof heading + size);
  free(headed);
  return orientation;
}

bool image_turn_upright(error_state *err, grey_image *image, int orientation) {
  if (orientation <= UPRIGHT || orientation > LAST_ORIENTATION) return true;
  const bool swaps_sides = orientation >= SWAPS_SIDES;
  const bool reverses_rows = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool reverses_columns = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  grey_image turned;
  if (!image_create(err, swaps_sides ? image->height : image->width, swaps_sides ? image->width : image->height,
                    &turned))
    return false;
  for (int y = 0; y < image->height; y++)
    for (int x = 0; x < image->width; x++) {
      const int along = reverses_rows ? image->width - 1 - x : x;
      const int down = reverses_columns ? image->height - 1 - y : y;
      const int place = swaps_sides ? along * turned.width + down : down * turned.width + along;
      turned.pixels[place] = image->pixels[y * image->width + x];
    }
  free(image->pixels);
  *image = turned;
  return true;
}
