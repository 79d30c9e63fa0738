#include "base/options.h"

#include "base/text.h"

#include <math.h>
#include <strings.h>

static size_t width_of(const option *row) {
  switch (row->type) {
  case OPTION_FLAG: return sizeof(bool);
  case OPTION_PAIR: return 2 * sizeof(int);
  case OPTION_REAL: return sizeof(double);
  default: return sizeof(int);
  }
}

static void store(const option *row, void *options, double value) {
  void *field = (char *)options + row->offset;
  switch (row->type) {
  case OPTION_FLAG: *(bool *)field = value != 0; break;
  case OPTION_PAIR: ((int *)field)[0] = ((int *)field)[1] = (int)value; break;
  case OPTION_REAL: *(double *)field = value; break;
  default: *(int *)field = (int)value;
  }
}

double option_get(const option *row, const void *options) {
  const void *field = (const char *)options + row->offset;
  switch (row->type) {
  case OPTION_FLAG: return *(const bool *)field;
  case OPTION_REAL: return *(const double *)field;
  default: return *(const int *)field;
  }
}

static bool check_value(error_state *err, const option *row, double value) {
  option_range range = row->range;
  if (row->type == OPTION_WORD)
    while (row->words[(int)range.high + 1]) range.high++;
  if (row->type != OPTION_REAL) {
    if (value != floor(value)) return FAIL(err, "%s must be a whole number, not %g", row->name, value);
    range.low = fmax(range.low, INT_MIN);
    range.high = fmin(range.high, INT_MAX);
  }
  if (!(range.excludes_low ? value > range.low : value >= range.low))
    return FAIL(err, "%s must be %s %.10g, not %.10g", row->name, range.excludes_low ? "above" : "at least", range.low,
                value);
  if (!(range.excludes_high ? value < range.high : value <= range.high))
    return FAIL(err, "%s must be %s %.10g, not %.10g", row->name, range.excludes_high ? "below" : "at most", range.high,
                value);
  /* A device would flush such a value to zero, which for many options means "off". */
  if (value != 0 && fabs(value) < FLT_MIN) return FAIL(err, "%s is %g, too small for float32", row->name, value);
  return true;
}

void options_init(const option_table *table, void *options, size_t size) {
  if (!options || size < sizeof size) return;
  memset(options, 0, size);
  memcpy(options, &size, sizeof size);
  for (const option *row = table->rows; row < table->rows + table->count; row++)
    if (row->offset + width_of(row) <= size) store(row, options, row->initial);
}

bool options_copy(error_state *err, const char *subject, void *options, size_t capacity, const void *given) {
  size_t size;
  memcpy(&size, given, sizeof size);
  if (size <= sizeof size || size > capacity)
    return FAIL(err, "%s: the options did not come from their init call, or are from a newer release", subject);
  memcpy((char *)options + sizeof size, (const char *)given + sizeof size, size - sizeof size);
  return true;
}

bool options_adopt(error_state *err, const option_table *table, void *options, const void *given) {
  options_init(table, options, table->size);
  if (!given) return true;
  if (!options_copy(err, table->subject, options, table->size, given)) return false;
  for (const option *row = table->rows; row < table->rows + table->count; row++) {
    const void *field = (const char *)options + row->offset;
    if (!check_value(err, row, option_get(row, options)) ||
        (row->type == OPTION_PAIR && !check_value(err, row, ((const int *)field)[1])))
      return FAIL_WITHIN(err, "%s", table->subject);
  }
  return true;
}

const option *option_find(const option_table *table, const char *name) {
  for (int i = 0; i < table->count; i++)
    if (same_text(table->rows[i].name, name)) return &table->rows[i];
  return NULL;
}

bool option_set(error_state *err, const option *row, void *options, double value) {
  if (!check_value(err, row, value)) return false;
  store(row, options, value);
  return true;
}

static bool parse_value(error_state *err, const option *row, const char *text, double *value) {
  if (row->type == OPTION_WORD) {
    *value = find_word(row->words, text);
    return *value >= 0 || fail_unknown(err, row->name, text, row->words);
  }
  if (row->type == OPTION_FLAG) {
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on"};
    for (int i = 0; i < COUNT_OF(spellings); i++) {
      *value = i % 2;
      if (strcasecmp(text, spellings[i]) == 0) return true;
    }
    return FAIL(err, "%s must be true or false, not \"%s\"", row->name, text);
  }
  if (!parse_number(text, value)) return FAIL(err, "%s must be a number, not \"%s\"", row->name, text);
  return check_value(err, row, *value);
}

static bool parse_pair(error_state *err, const option *row, void *options, const char *first, const char *second) {
  double height;
  double width;
  if (!parse_value(err, row, first, &height) || !parse_value(err, row, second, &width)) return false;
  memcpy((char *)options + row->offset, (int[]){(int)height, (int)width}, width_of(row));
  return true;
}

bool option_parse(error_state *err, const option *row, void *options, const char *text) {
  const char *comma = row->type == OPTION_PAIR ? strchr(text, ',') : NULL;
  if (comma) {
    char *first = new_text(err, "%.*s", (int)(comma - text), text);
    const bool parsed = first && parse_pair(err, row, options, first, comma + 1 + strspn(comma + 1, " "));
    free(first);
    return parsed;
  }
  double value;
  if (!parse_value(err, row, text, &value)) return false;
  store(row, options, value);
  return true;
}

static bool is_pair(const tree *value) {
  return value->kind == TREE_LIST && value->children.count == 2 && value->children.items[0]->kind == TREE_SCALAR &&
         value->children.items[1]->kind == TREE_SCALAR;
}

bool option_read(error_state *err, const option *row, void *options, const tree *value) {
  bool read;
  if (value->kind == TREE_SCALAR)
    read = option_parse(err, row, options, value->text);
  else if (row->type == OPTION_PAIR && is_pair(value))
    read = parse_pair(err, row, options, value->children.items[0]->text, value->children.items[1]->text);
  else
    read = FAIL(err, "%s must be one value%s", row->name, row->type == OPTION_PAIR ? " or [height, width]" : "");
  return read || FAIL_WITHIN(err, "%s", value->origin);
}

static bool fail_unknown_key(error_state *err, const option_table *table, const tree *entry,
                             const char *const *others) {
  const char *known[128];
  int count = 0;
  for (int i = 0; others && others[i]; i++) known[count++] = others[i];
  for (int i = 0; i < table->count; i++) known[count++] = table->rows[i].name;
  known[count] = NULL;
  fail_unknown(err, "key", entry->key, known);
  return FAIL_WITHIN(err, "%s", entry->origin);
}

bool options_read(error_state *err, const option_table *table, void *options, const tree *mapping,
                  const char *const *others) {
  if (!tree_expect(err, mapping, TREE_MAPPING)) return false;
  for (int i = 0; i < mapping->children.count; i++) {
    const tree *entry = mapping->children.items[i];
    if (others && find_word(others, entry->key) >= 0) continue;
    const option *row = option_find(table, entry->key);
    if (!row) return fail_unknown_key(err, table, entry, others);
    if (!option_read(err, row, options, entry)) return false;
  }
  return true;
}

bool check_keys(error_state *err, const tree *mapping, const char *const *keys) {
  return options_read(err, &(option_table){0}, NULL, mapping, keys);
}

bool read_flag(error_state *err, const tree *entry, bool *result) {
  return option_read(err, &(option){.name = entry->key, .type = OPTION_FLAG}, result, entry);
}

bool read_int(error_state *err, const tree *value, const char *name, int low, int *result) {
  return option_read(err, &(option){.name = name, .type = OPTION_INT, .range = AT_LEAST(low)}, result, value);
}

bool read_shape(error_state *err, const tree *list, int low, shape *result) {
  *result = (shape){.rank = list->children.count};
  if (result->rank < 1 || result->rank >= MAX_RANK)
    return FAIL_AT(err, list, "a shape has from 1 to %d sizes", MAX_RANK - 1);
  for (int axis = 0; axis < result->rank; axis++)
    if (!read_int(err, list->children.items[axis], "a size", low, &result->dims[axis])) return false;
  return true;
}
