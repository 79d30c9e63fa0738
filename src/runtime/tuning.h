/* A device's tuning file, which `cleat tune` writes and every context reads. docs/tuning.md gives the format. */
#pragma once

#include "runtime/settings.h"

struct json_t;

/* The caller frees it. NULL, without an error, if the environment names no folder for it. */
char *tuning_path(error_state *err, const device_info *device);

/* The document of a device that has not been tuned. */
struct json_t *tuning_create(error_state *err, const device_info *device);

/* Reads the document and applies its settings. Fails, leaving `shapes` alone, if it is damaged or stale. */
struct json_t *tuning_read(error_state *err, const char *path, const device_info *device, preset *settings);

/* The same for the device's own file, if it has one. */
bool tuning_apply(error_state *err, const device_info *device, preset *settings);
