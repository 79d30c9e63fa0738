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
#define LARGEST_XML MIB(32)
#define LARGEST_CORPUS MIB(256) /* in all its files */
#define LONGEST_LINE_OF_VECTORS MIB(1)

enum { DEEPEST_NESTING = 32, MOST_KEYS = 10000, MOST_COLUMNS = 100000, MOST_CATEGORIES = 10000 };
enum {
  MOST_PIXELS = 1 << 28,
  LONGEST_INPUT_SIDE = 8192, /* that photographs are scaled to */
  MOST_LINES_A_PAGE = 20000,
  MOST_POINTS = 4096,       /* of an outline or a baseline */
  MOST_PAGES_OF_LINES = 32, /* the area of a page's lines over its own */
};
enum {
  LARGEST_VOCABULARY = 1000000,
  LONGEST_TOKEN = 256,    /* in bytes; a longer one is unknown */
  LONGEST_TEXT = 1 << 16, /* in tokens, as is a window of a corpus */
};
enum {
  LONGEST_RECORDING_MINUTES = 30,
  LOWEST_SAMPLE_RATE = 1000,
  HIGHEST_SAMPLE_RATE = 768000,
  MOST_AUDIO_CHANNELS = 64
};
