/* Random distortions of a text line, of the kinds that printing and scanning cause. */
#pragma once

#include "data/dataset.h"

/* Appends a distorted copy of a line to a ragged field of floats, as its example `position`. */
bool augment_line(const cleat_dataset *lines, int example, random_stream *random, field *out, int position);
