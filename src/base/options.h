/* One table describes each options struct. The C API, model files and reference vectors all validate from it. */
#pragma once

#include "base/memory.h"
#include "base/shape.h"
#include "base/tree.h"

#include <float.h>
#include <limits.h>

typedef enum {
  OPTION_FLAG, /* bool */
  OPTION_INT,
  OPTION_PAIR, /* int[2] */
  OPTION_REAL, /* double */
  OPTION_WORD, /* an enum whose values are positions in `words` */
} option_type;

typedef struct {
  double low, high;
  bool excludes_low, excludes_high;
} option_range;

typedef struct {
  const char *name;
  size_t offset;
  option_type type;
  double initial;
  option_range range;
  const char *const *words;
} option;

/* The struct starts with `size_t size`, the size that its caller was compiled with. */
typedef struct {
  const char *subject;
  size_t size;
  const option *rows;
  int count;
} option_table;

/* clang-format off */
#define OPTION_TABLE(subject, type, rows) {subject, sizeof(type), rows, COUNT_OF(rows)}
#define FLAG_OPTION(type, name, initial) {#name, offsetof(type, name), OPTION_FLAG, initial, BETWEEN(0, 1), NULL}
#define INT_OPTION(type, name, initial, range) {#name, offsetof(type, name), OPTION_INT, initial, range, NULL}
#define PAIR_OPTION(type, name, initial, range) {#name, offsetof(type, name), OPTION_PAIR, initial, range, NULL}
#define REAL_OPTION(type, name, initial, range) {#name, offsetof(type, name), OPTION_REAL, initial, range, NULL}
#define WORD_OPTION(type, name, words) {#name, offsetof(type, name), OPTION_WORD, 0, BETWEEN(0, 0), words}

#define BETWEEN(low, high) {low, high, false, false}
#define AT_LEAST(low) BETWEEN(low, FLT_MAX)
#define ANY_NUMBER AT_LEAST(-FLT_MAX)
#define POSITIVE {0, FLT_MAX, true, false}
#define BELOW_ONE {0, 1, false, true}
#define UP_TO_ONE {0, 1, true, false}
/* clang-format on */

/* Gives every option that lies within `size` bytes its default. */
void options_init(const option_table *table, void *options, size_t size);

/* Copies the fields that a caller's struct has, by the size that it begins with, and leaves any later ones alone. */
bool options_copy(error_state *err, const char *subject, void *options, size_t capacity, const void *given);

/* Fills a whole struct from a caller's, which may be NULL or from an older release, and checks it. */
bool options_adopt(error_state *err, const option_table *table, void *options, const void *given);

/* NULL if the table has no such option. */
const option *option_find(const option_table *table, const char *name);

double option_get(const option *row, const void *options);
bool option_set(error_state *err, const option *row, void *options, double value);
bool option_parse(error_state *err, const option *row, void *options, const char *text);

/* Reads one value of a description; an error gives its place. */
bool option_read(error_state *err, const option *row, void *options, const tree *value);

/* Reads a mapping. Keys in the word list `others` are left for the caller, and any further key is an error. */
bool options_read(error_state *err, const option_table *table, void *options, const tree *mapping,
                  const char *const *others);

/* Checks that a mapping has only the keys in a word list. */
bool check_keys(error_state *err, const tree *mapping, const char *const *keys);

/* Read a value that stands outside any struct. */
bool read_flag(error_state *err, const tree *entry, bool *result);
bool read_int(error_state *err, const tree *value, const char *name, int low, int *result);

/* Reads a list of an example's sizes, each at least `low`. */
bool read_shape(error_state *err, const tree *list, int low, shape *result);
