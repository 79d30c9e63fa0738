/* Grey and colour images, from PNG, JPEG, TIFF and WebP files of any colour type and depth. */
#pragma once

#include "base/file.h"
#include "base/folder.h"

/* 0 is black and 255 white. The caller frees `pixels`. */
typedef struct {
  uint8_t *pixels;
  int width, height;
} grey_image;

enum { BLACK = 0, WHITE = 255 };

/* All black. More than the limit of pixels is an error. */
bool image_create(error_state *err, int64_t width, int64_t height, grey_image *image);

/* The first few can be read, and the rest are known so that they can be named. The list ends with NULL. */
extern const char *const image_extensions[];
enum { READABLE_EXTENSIONS = 6 };

/* Its position in that list, in either case, or -1. */
int image_extension_of(const char *path);

/* EXIF's numbers for how an image is stored. From SWAPS_SIDES on, its rows are to be columns. */
enum { UPRIGHT = 1, SWAPS_SIDES = 5, LAST_ORIENTATION = 8 };

typedef struct {
  grey_image image; /* as it is stored */
  int orientation;
  bool is_png;
} image_file;

/* The content tells the format. Transparent pixels are white. */
bool image_file_read(error_state *err, const char *path, image_file *file);
bool image_turn_upright(error_state *err, grey_image *image, int orientation);

enum { COLOURS = 3 };

/* One grey plane, or else a red, a green and a blue one. */
typedef struct {
  grey_image planes[COLOURS];
  int channels;
} photograph;

/* Upright. A large JPEG is read at a half, a quarter or an eighth of its size, if its sides are then still
 * `least_side`. Clear it even after a failure. */
bool photograph_read(error_state *err, const char *path, int channels, int least_side, photograph *photo);
void photograph_clear(photograph *photo);

/* The bytes of a PNG file, which the caller releases. */
bool image_encode_png(error_state *err, const grey_image *image, bytes *png);

/* Each new pixel is the average of the area that it covers. */
bool image_resize(error_state *err, const grey_image *from, int width, int height, grey_image *to);

/* With Lanczos's filter of three lobes, across and then down, and rounding after each. */
bool image_resize_sharply(error_state *err, const grey_image *from, int width, int height, grey_image *to);

/* Between pixels, whose centres are at whole numbers. Beyond the image it is `outside`. */
double image_sample(const grey_image *image, double x, double y, int outside);

/* The grey that a `share` of the counted pixels are no lighter than. */
int grey_quantile(const int64_t counts[WHITE + 1], double share);
