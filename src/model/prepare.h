/* Checking a data set against a model before any of it runs, so that an error can name the example. */
#pragma once

#include "base/notice.h"
#include "data/dataset.h"
#include "model/model.h"

/* Also gives the targets the type, shape and lengths that the model's loss takes. */
bool prepare_dataset(const model *m, cleat_dataset *dataset, const listener *notices);

/* The same, where an example that is `skipped` for the loss will still be scored. */
bool prepare_to_measure(const model *m, cleat_dataset *dataset, const listener *notices);
