/* Limits on what users' files may hold, far above what real ones do. docs/files.md lists them. */
#pragma once

#include <stdint.h>

#define KIB(count) ((uint64_t)(count) << 10)
#define MIB(count) ((uint64_t)(count) << 20)

#define LARGEST_DESCRIPTION MIB(1) /* a model file, or a transcription */
#define LARGEST_TABLE MIB(1024)
#define LARGEST_JSON MIB(100) /* a safetensors header, or a tuning file */
#define LARGEST_ARRAY_HEADER KIB(128)
#define LARGEST_IMAGE_FILE MIB(1024)

enum { DEEPEST_NESTING = 32, MOST_KEYS = 10000, MOST_COLUMNS = 100000, MOST_CATEGORIES = 10000 };
