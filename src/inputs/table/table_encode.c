/* Turning a table's rows into features and targets, by a schema. */
#include "base/text.h"
#include "inputs/table/table.h"

#include <float.h>
#include <math.h>

typedef struct {
  table *table;
  const table_schema *schema;
  LIST(const sheet_row *) rows;
} encoder;

/* Without a header, a table that is one column short lacks the target. */
static int position_of(const encoder *e, const table_column *column) {
  table whole = *e->table;
  if (!whole.header) whole.width = e->schema->width;
  int position = table_find_column(&whole, column->name);
  if (whole.width > e->table->width) {
    const int target = table_find_column(&whole, e->schema->target.name);
    position = position == target ? -1 : position - (position > target);
  }
  if (position < 0) table_fail_no_column(e->table, column->name);
  return e->table->err->failed ? -1 : position;
}

static int by_text(const void *cell, const void *value) { return strcmp(cell, (*(tree *const *)value)->text); }

/* An exact match; or else the only one that is the same number, or the same but for letter case and spacing. -1 if
 * none. */
static int find_category(const table *t, const table_column *column, const char *cell) {
  tree *const *values = column->values->children.items;
  const int count = column->values->children.count;
  tree *const *exact = bsearch(cell, values, (size_t)count, sizeof(tree *), by_text);
  if (exact) return (int)(exact - values);
  double number;
  double known;
  const bool numeric = cell_number(cell, t->decimal, &number);
  int found = -1;
  int matches = 0;
  for (int i = 0; i < count; i++) {
    if (same_text(cell, values[i]->text)) return i; /* numbered classes are not in the order of their text */
    if (numeric ? parse_number(values[i]->text, &known) && known == number : names_match(cell, values[i]->text)) {
      found = i;
      matches++;
    }
  }
  return matches == 1 ? found : -1;
}

static float standardized(const table *t, const sheet_row *row, int position, const table_column *column) {
  double value = column->mean;
  table_number(t, row, position, column->name, &value);
  value = (value - column->mean) / column->deviation;
  if (fabs(value) <= FLT_MAX) return (float)value;
  error_set(t->err, "%s:%d: the number in the column \"%s\" is too large", t->source, row->line, column->name);
  return 0;
}

static void encode_input(const encoder *e, const table_column *column, float *features) {
  const table *t = e->table;
  const int position = position_of(e, column);
  int missing = 0;
  int unknown = 0;
  const sheet_row *first_unknown = NULL;
  for (int i = 0; i < e->rows.count && !t->err->failed; i++, features += e->schema->features) {
    const sheet_row *row = e->rows.items[i];
    const char *cell = sheet_cell(&t->cells, row, position);
    const bool is_missing = cell_is_missing(cell, e->schema->missing);
    missing += is_missing;
    if (!column->values) {
      *features = is_missing ? 0 : standardized(t, row, position, column);
      continue;
    }
    const int category = is_missing ? column->usual : find_category(t, column, cell);
    if (category >= 0)
      features[category] = 1;
    else if (unknown++ == 0)
      first_unknown = row;
  }
  if (missing && !t->err->failed)
    notify(t->notices, "%s: %d missing values of \"%s\" become its %s", t->source, missing, column->name,
           column->values ? "commonest one" : "mean");
  if (first_unknown)
    notify(t->notices,
           "%s:%d: \"%s\" is the first of %d values of \"%s\" that training never saw; they count as no category",
           t->source, first_unknown->line, sheet_cell(&t->cells, first_unknown, position), unknown, column->name);
}

static void encode_targets(const encoder *e, int position, float *targets) {
  const table *t = e->table;
  const table_column *column = &e->schema->target;
  for (int i = 0; i < e->rows.count && !t->err->failed; i++) {
    const sheet_row *row = e->rows.items[i];
    const char *cell = sheet_cell(&t->cells, row, position);
    targets[i] = column->values ? (float)find_category(t, column, cell) : standardized(t, row, position, column);
    if (column->values && targets[i] < 0)
      error_set(t->err, "%s:%d: the class \"%s\" is not in the training table", t->source, row->line, cell);
  }
}

static float *begin_field(const table *t, field *f, int count, shape example) {
  const size_t size = (size_t)count * (size_t)shape_count(example);
  if (size * sizeof(float) > host_memory())
    error_set(
        t->err,
        "%s: its %d rows of %s features would not fit in memory; list its text columns with many values under `ignore`",
        t->source, count, SHAPE_TEXT(example));
  *f = (field){.source = new_text(t->err, "%s", t->source), .contents = HOLDS_FLOATS, .example = example};
  return f->values = t->err->failed ? NULL : NEW(t->err, float, size);
}

cleat_dataset *table_encode(cleat_context *ctx, table *t, const table_schema *schema, bool with_targets) {
  encoder e = {.table = t, .schema = schema};
  const int target = with_targets ? position_of(&e, &schema->target) : -1;
  for (const sheet_row *row = t->rows; row < t->rows + t->count && healthy(ctx); row++)
    if (!with_targets || !cell_is_missing(sheet_cell(&t->cells, row, target), schema->missing))
      (void)APPEND(t->err, e.rows, row);
  if (e.rows.count == 0) error_set(t->err, "%s: no row has a target", t->source);
  cleat_dataset *dataset = dataset_create(ctx);
  if (dataset && e.rows.count < t->count)
    notify(t->notices, "%s: skipped %d rows that have no target", t->source, t->count - e.rows.count);
  if (dataset) dataset->count = e.rows.count;
  float *features = dataset ? begin_field(t, &dataset->inputs, e.rows.count, SHAPE(schema->features)) : NULL;
  for (const table_column *column = schema->inputs.items;
       features && column < schema->inputs.items + schema->inputs.count; column++) {
    encode_input(&e, column, features);
    features += column->values ? column->values->children.count : 1;
  }
  float *targets = with_targets && features ? begin_field(t, &dataset->targets, e.rows.count, SCALAR_SHAPE) : NULL;
  if (targets) encode_targets(&e, target, targets);
  free(e.rows.items);
  return dataset_if_healthy(dataset);
}
