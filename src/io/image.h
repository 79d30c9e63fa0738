/* Grey images, from PNG files of any colour type and depth. */
#pragma once

#include "base/file.h"
#include "base/folder.h"

/* 0 is black and 255 white. The caller frees `pixels`. */
typedef struct {
  uint8_t *pixels;
  int width, height;
} grey_image;

/* The images under a folder, in any format. Having none is an error. One that has been converted, so that a PNG of the
 * same name lies beside it, is left out. */
bool images_list(error_state *err, const char *folder, path_list *images);

/* Transparent pixels are white. Another format's error gives a command that converts it. */
bool image_read(error_state *err, const char *path, grey_image *image);

/* Each new pixel is the average of the area that it covers. */
bool image_resize(error_state *err, const grey_image *from, int width, int height, grey_image *to);
