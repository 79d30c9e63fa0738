/* Targets for CTC: label sequences, or texts to be spelled in a model's alphabet. */
#pragma once

#include "base/notice.h"
#include "data/dataset.h"
#include "nn/model.h"

/* Gives the set checked labels, and skips each example that has too few frames for its own. */
bool conform_transcripts(const model *m, cleat_dataset *dataset, shape output, const listener *notices);
