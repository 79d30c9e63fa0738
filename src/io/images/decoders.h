/* What each format provides to image_file_read. After an error, that frees the pixels and names the file. */
#pragma once

#include "io/image.h"

void decode_png(error_state *err, bytes contents, image_file *file);
void decode_jpeg(error_state *err, bytes contents, image_file *file);
void decode_webp(error_state *err, bytes contents, image_file *file);
void decode_tiff(error_state *err, const char *path, image_file *file);

/* From EXIF data, with or without the heading that it has in a JPEG. */
int exif_orientation(error_state *err, const uint8_t *data, size_t size);

/* ITU-R 601 luma, over a white page. */
static inline uint8_t grey_of(int red, int green, int blue, int alpha) {
  const int luma = 299 * red + 587 * green + 114 * blue;
  return (uint8_t)((luma * alpha + 255000 * (255 - alpha) + 127500) / 255000);
}

static inline void greys_from_rgba(const uint8_t *rgba, grey_image *image) {
  for (int i = 0; i < image->width * image->height; i++, rgba += 4)
    image->pixels[i] = grey_of(rgba[0], rgba[1], rgba[2], rgba[3]);
}
