/* Targets for CTC: label sequences, or texts to be spelled in a model's alphabet. */
#pragma once

#include "base/notice.h"
#include "data/batches.h"
#include "model/model.h"

/* Gives the set checked labels, and skips each example that has too few frames for its own. */
bool conform_transcripts(const model *m, cleat_dataset *dataset, shape output, const listener *notices);

/* Tells of characters that are in the alphabet only through lines that were skipped or held out. */
bool report_untrained_characters(const model *m, const selection *train, const listener *notices);
