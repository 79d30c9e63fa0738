/* Converting a recognition model of Kraken's, in its safetensors form, to a saved model. */
#pragma once

#include "base/notice.h"

#include <cleat/context.h>

bool import_kraken(cleat_context *ctx, const char *path, const char *out_path, const listener *notices);
