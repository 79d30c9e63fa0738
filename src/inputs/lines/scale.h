/* Bringing a line's image to a model's height. */
#pragma once

#include "inputs/lines/settings.h"
#include "io/image.h"

/* The caller frees the pixels, even after a failure. An error does not name the line. */
bool scale_line(error_state *err, const grey_image *scan, const line_settings *settings, grey_image *scaled);

/* The white columns that this adds at each end. */
int scaled_padding(const line_settings *settings);

/* Shifts each column so that the middle of the ink runs level, and crops to a few times the ink's spread about it. */
bool centre_line(error_state *err, const grey_image *scan, int height, grey_image *centred);
