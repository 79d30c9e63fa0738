/* Random distortions of a text line, of the kinds that printing and scanning cause. */
#pragma once

#include "data/dataset.h"

extern const augmentation print_augmentation;

/* Stronger ones, and also elastic ones and a thicker or thinner pen. */
extern const augmentation handwriting_augmentation;
