/* The options with which data is read, of which a model keeps every one so that no later default can change them. */
#pragma once

#include "base/options.h"
#include "inputs/input.h"

/* Adds a key for each to a mapping. */
bool write_settings(error_state *err, const option_table *table, const void *settings, tree *mapping);

/* From such a mapping, whose other keys are left to the caller. */
bool read_kept_settings(error_state *err, const option_table *table, void *settings, const tree *mapping);

/* A later entry, if the source has one, may have the keys `others` and may repeat the model's settings. */
bool check_same_settings(error_state *err, const option_table *table, const void *settings, input_source source,
                         const char *const *others);

/* The error for one that it does not repeat but change. */
bool fail_other_setting(error_state *err, const tree *given);

/* How a reader ends, as with dataset_if_healthy, if its entry may have `augment`. Both may be NULL. */
cleat_dataset *augment_if_asked(cleat_dataset *set, const tree *entry, const augmentation *how);

/* An input type's `continue_entry`. */
void continue_with_augmentation(error_state *err, const encoding *input, tree *entry);
