/* Random distortions of a text line, of the kinds that printing and scanning cause. */
#pragma once

#include "data/dataset.h"

extern const augmentation line_augmentation;
