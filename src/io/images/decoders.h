/* What each format provides to image_file.c. After an error, that frees the pixels and names the file. */
#pragma once

#include "io/image.h"

typedef struct {
  photograph photo; /* as it is stored, in the channels that were asked for */
  int least_side;   /* that a decoder may shrink it to; 0 for its full size */
  int orientation;
  bool is_png;
} decoded_image;

void decode_png(error_state *err, bytes contents, decoded_image *file);
void decode_jpeg(error_state *err, bytes contents, decoded_image *file);
void decode_webp(error_state *err, bytes contents, decoded_image *file);
void decode_tiff(error_state *err, const char *path, decoded_image *file);

bool check_pixel_count(error_state *err, int64_t width, int64_t height);

/* As image_create, for each of its channels. */
bool create_planes(error_state *err, int64_t width, int64_t height, photograph *photo);

/* From EXIF data, with or without the heading that it has in a JPEG. */
int exif_orientation(error_state *err, const uint8_t *data, size_t size);

/* ITU-R 601 luma, over a white page. */
static inline uint8_t grey_of(int red, int green, int blue, int alpha) {
  const int luma = 299 * red + 587 * green + 114 * blue;
  return (uint8_t)((luma * alpha + 255000 * (255 - alpha) + 127500) / 255000);
}

/* One of a photograph's channels. */
static inline uint8_t channel_of(const photograph *photo, int channel, const uint8_t colours[COLOURS], int alpha) {
  if (photo->channels == 1) return grey_of(colours[0], colours[1], colours[2], alpha);
  return (uint8_t)((colours[channel] * alpha + WHITE * (255 - alpha) + 127) / 255);
}

void fill_from_rgba(const uint8_t *rgba, photograph *photo);
