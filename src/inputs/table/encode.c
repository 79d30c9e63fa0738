#include "inputs/table/encode.h"

#include "base/text.h"

#include <float.h>
#include <math.h>

/* -1 if it is absent. Without a header, a table that is one column short lacks the target. */
static int position_of(const table *t, const table_schema *schema, const table_column *column) {
  if (t->header) return table_find_column(t, column->name);
  const int position = numbered_column(column->name, schema->width);
  if (t->width >= schema->width) return position;
  const int target = numbered_column(schema->target.name, schema->width);
  return position == target ? -1 : position - (position > target);
}

static bool take_numbered_rows(table *t, const table_schema *schema) {
  if (!table_take_rows(t, NULL)) return false;
  /* Columns that were empty in every row look absent. */
  if (t->width < schema->width && t->cells.width >= schema->width - 1)
    t->width = t->cells.width < schema->width ? t->cells.width : schema->width;
  return t->width == schema->width || t->width == schema->width - 1 ||
         FAIL(t->err, "%s: it has %d columns; the model was trained on %d without a header, one of them the target",
              t->source, t->width, schema->width);
}

static bool take_named_rows(table *t, const table_schema *schema) {
  enum { NAMES_TRIED = 3 };
  const sheet_row *header = NULL;
  for (int i = 0; i < schema->inputs.count && i < NAMES_TRIED && !header; i++)
    header = table_row_naming(t, schema->inputs.items[i].name);
  return header ? table_take_rows(t, header) : table_fail_no_column(t, schema->inputs.items[0].name);
}

static void add_evidence(decimal_evidence *evidence, const table *t, int position, const table_column *column) {
  if (position >= 0 && !column->values && !column->holds_dates) decimal_evidence_add(evidence, t, position);
}

static decimal_mark decimal_mark_of_later_table(const table *t, const table_schema *schema, bool with_targets) {
  decimal_evidence evidence = schema->marks ? (decimal_evidence){0} : decimal_evidence_as_released(t);
  if (!schema->marks) return choose_decimal_mark(t, &evidence, DECIMAL_UNKNOWN);
  for (const table_column *column = schema->inputs.items; column < schema->inputs.items + schema->inputs.count;
       column++)
    add_evidence(&evidence, t, position_of(t, schema, column), column);
  if (with_targets) add_evidence(&evidence, t, position_of(t, schema, &schema->target), &schema->target);
  const bool training_had_such_marks = evidence.doubtful && strpbrk(evidence.doubtful, schema->marks);
  return choose_decimal_mark(t, &evidence, training_had_such_marks ? schema->conventions.decimal : DECIMAL_UNKNOWN);
}

bool table_locate(table *t, const table_schema *schema, bool with_targets) {
  if (!(schema->has_header ? take_named_rows(t, schema) : take_numbered_rows(t, schema))) return false;
  t->reads_only_plain_numbers = !schema->marks;
  const decimal_mark given = t->conventions.decimal;
  t->decimal = given != DECIMAL_UNKNOWN ? given : decimal_mark_of_later_table(t, schema, with_targets);
  return !t->err->failed;
}

bool table_locate_texts(table *t, const table_schema *schema, bool with_targets) {
  if (!table_locate(t, schema, with_targets)) return false;
  t->text_column = position_of(t, schema, &schema->inputs.items[0]);
  return t->text_column >= 0 || table_fail_no_column(t, schema->inputs.items[0].name);
}

typedef struct {
  const table *table;
  const table_schema *schema;
  table_use use;
  LIST(const sheet_row *) rows;
  const char **claimed; /* for each of the table's columns, the name that has matched it */
  cleat_dataset *dataset;
  const text_consumer *texts; /* or NULL */
} encoder;

/* One column of the rows, and where its numbers go. */
typedef struct {
  const table_column *column;
  int position;
  float *to;
  int stride;
} column_pass;

static int claim_column(const encoder *e, const table_column *column) {
  const table *t = e->table;
  const int position = position_of(t, e->schema, column);
  if (position < 0)
    table_fail_no_column(t, column->name);
  else if (e->claimed[position])
    error_set(t->err, "%s: column %d could be \"%s\" or \"%s\", and the model needs both", t->source, position + 1,
              e->claimed[position], column->name);
  else
    e->claimed[position] = column->name;
  return t->err->failed ? -1 : position;
}

static void blame_row(const encoder *e, int row, error_state *problem) {
  if (e->use == FOR_PREDICTING)
    dataset_set_problem(e->dataset, row, problem->message);
  else
    error_set(e->table->err, "%s", problem->message);
  problem->failed = false;
}

typedef struct {
  int count;
  const sheet_row *first;
} occurrences;

static void note(occurrences *found, const sheet_row *row) {
  if (found->count++ == 0) found->first = row;
}

static const char *cell_of(const encoder *e, column_pass pass, const sheet_row *row) {
  return sheet_cell(&e->table->cells, row, pass.position);
}

static void report_missing(const encoder *e, const table_column *column, int missing) {
  if (missing && e->use != FOR_TRAINING && !e->table->err->failed)
    notify(e->table->notices, "%s: %d missing values of \"%s\" become its %s", e->table->source, missing, column->name,
           column->values ? "commonest one" : "mean");
}

static date_order choose_date_order(const encoder *e, column_pass pass) {
  if (e->table->conventions.dates != ANY_ORDER) return e->table->conventions.dates;
  date_evidence evidence = {0};
  for (int i = 0; i < e->rows.count; i++) date_evidence_add(&evidence, cell_of(e, pass, e->rows.items[i]));
  const date_order assumed = pass.column->dates;
  const date_order proven = date_evidence_order(evidence, assumed);
  if (proven == assumed || assumed == ANY_ORDER || evidence.depends_on_order == 0) return proven;
  if (!overrules(evidence.needs_day_first + evidence.needs_month_first, evidence.depends_on_order)) return assumed;
  notify(e->table->notices, "%s: unlike in the training table, the dates of \"%s\" are read with the %s first",
         e->table->source, pass.column->name, proven == DAY_FIRST ? "day" : "month");
  return proven;
}

static void encode_numbers(const encoder *e, column_pass pass) {
  const table *t = e->table;
  table_column column = *pass.column;
  if (column.holds_dates) column.dates = choose_date_order(e, pass);
  error_state problem = {0};
  occurrences without_unit = {0};
  int missing = 0;
  for (int i = 0; i < e->rows.count && !t->err->failed; i++) {
    const sheet_row *row = e->rows.items[i];
    const char *cell = cell_of(e, pass, row);
    double value = column.mean;
    if (is_missing(&t->conventions, cell, false))
      missing++;
    else if (table_value(t, row, pass.position, &column, &value, &problem) && !strstr(cell, column.unit))
      note(&without_unit, row);
    const double standard = (value - column.mean) / column.deviation;
    if (!(fabs(standard) <= FLT_MAX))
      error_set(&problem, "%s:%d: the number in the column \"%s\" is too large", row_source(t, row), row->line,
                column.name);
    if (problem.failed)
      blame_row(e, i, &problem);
    else
      pass.to[(size_t)i * (size_t)pass.stride] = (float)standard;
  }
  report_missing(e, &column, missing);
  if (without_unit.count)
    notify(t->notices, "%s:%d: \"%s\" is the first of %d values of \"%s\" that have no unit, and are taken to be in %s",
           row_source(t, without_unit.first), without_unit.first->line, cell_of(e, pass, without_unit.first),
           without_unit.count, column.name, column.unit);
}

/* A class that is a whole number matches with any zeros after its decimal mark. */
static lookup_match find_value(const encoder *e, const lookup *values, const char *cell) {
  const lookup_match match = lookup_find(e->table->err, values, cell);
  if (match.is_exact) return match;
  const int length = class_name_length(cell, e->table->decimal);
  char *shortened = cell[length] ? new_text(e->table->err, "%.*s", length, cell) : NULL;
  const lookup_match as_whole = shortened ? lookup_find(e->table->err, values, shortened) : match;
  free(shortened);
  return as_whole;
}

static void report_strangers(const encoder *e, column_pass pass, occurrences unknown, occurrences respelt) {
  const table *t = e->table;
  if (t->err->failed) return;
  if (unknown.count)
    notify(t->notices,
           "%s:%d: \"%s\" is the first of %d values of \"%s\" that training never saw; they count as no category",
           row_source(t, unknown.first), unknown.first->line, cell_of(e, pass, unknown.first), unknown.count,
           pass.column->name);
  if (respelt.count)
    notify(t->notices,
           "%s:%d: \"%s\" is the first of %d values of \"%s\" that are taken for ones that training spelt "
           "otherwise",
           row_source(t, respelt.first), respelt.first->line, cell_of(e, pass, respelt.first), respelt.count,
           pass.column->name);
}

/* Each becomes its position among the column's values, or -1. */
static void encode_categories(const encoder *e, column_pass pass) {
  const table *t = e->table;
  lookup values;
  lookup_of_list(t->err, pass.column->values, value_folding(e->schema), &values);
  occurrences unknown = {0};
  occurrences respelt = {0};
  int missing = 0;
  for (int i = 0; i < e->rows.count && !t->err->failed; i++) {
    const sheet_row *row = e->rows.items[i];
    const char *cell = cell_of(e, pass, row);
    lookup_match match = {.position = pass.column->usual, .rival = -1, .is_exact = true};
    if (is_missing(&t->conventions, cell, true))
      missing++;
    else
      match = find_value(e, &values, cell);
    pass.to[(size_t)i * (size_t)pass.stride] = (float)only_match(match);
    if (only_match(match) < 0)
      note(&unknown, row);
    else if (!match.is_exact)
      note(&respelt, row);
  }
  lookup_clear(&values);
  if (unknown.count && pass.column == &e->schema->target)
    error_set(t->err, "%s:%d: the class \"%s\" is not in the training table", row_source(t, unknown.first),
              unknown.first->line, cell_of(e, pass, unknown.first));
  report_missing(e, pass.column, missing);
  report_strangers(e, pass, unknown, respelt);
}

static void encode_column(const encoder *e, column_pass pass) {
  if (e->table->err->failed) return;
  if (pass.column->values)
    encode_categories(e, pass);
  else
    encode_numbers(e, pass);
}

static float *begin_field(const encoder *e, field *f, shape example, int stored_width) {
  error_state *err = e->table->err;
  *f = (field){.source = new_text(err, "%s", e->table->source), .contents = HOLDS_FLOATS, .example = example};
  return f->values = NEW(err, float, (size_t)e->rows.count *(size_t)stored_width);
}

static void hand_over_texts(const encoder *e) {
  const table *t = e->table;
  field *inputs = &e->dataset->inputs;
  if (!field_begin_ragged(t->err, inputs, t->source, HOLDS_INTEGERS, SHAPE(1), e->rows.count)) return;
  for (int i = 0; i < e->rows.count && !t->err->failed; i++) {
    const sheet_row *row = e->rows.items[i];
    error_state problem = {0};
    e->texts->take(e->texts->user, e->dataset, i, sheet_cell(&t->cells, row, t->text_column), &problem);
    error_prefix(&problem, "%s:%d", row_source(t, row), row->line);
    if (problem.failed) blame_row(e, i, &problem);
  }
}

static void encode_inputs(const encoder *e) {
  if (e->texts) {
    hand_over_texts(e);
    return;
  }
  const table_schema *schema = e->schema;
  field *inputs = &e->dataset->inputs;
  const int columns = schema->inputs.count;
  float *values = begin_field(e, inputs, SHAPE(schema->features), columns);
  for (int i = 0; i < columns && !e->table->err->failed; i++) {
    const table_column *column = &schema->inputs.items[i];
    (void)APPEND(e->table->err, inputs->packing, (packed_column){column->first_feature, column->values != NULL});
    encode_column(e, (column_pass){column, claim_column(e, column), values + i, columns});
  }
}

/* `word` is one that was taken for a missing class, or "". */
static void report_without_target(const table *t, occurrences rows, const char *word) {
  char advice[ERROR_CAPACITY / 2] = "";
  if (*word) format_text(advice, sizeof advice, "; if \"%s\" is a class, list it under `not_missing`", word);
  notify(t->notices, "%s:%d: from here on, skipped %d rows that have no target%s", row_source(t, rows.first),
         rows.first->line, rows.count, advice);
}

static void choose_rows_with_targets(encoder *e, int target) {
  const table *t = e->table;
  const bool is_text = e->schema->target.values != NULL;
  const char *word = "";
  occurrences without_text = {0};
  occurrences without_target = {0};
  for (int i = 0; i < t->count && !t->err->failed; i++) {
    const char *cell = table_cell(t, i, target);
    if (row_lacks_text(t, i)) {
      note(&without_text, &t->rows[i]);
    } else if (is_missing(&t->conventions, cell, is_text)) {
      note(&without_target, &t->rows[i]);
      if (*cell) word = cell;
    } else {
      (void)APPEND(t->err, e->rows, &t->rows[i]);
    }
  }
  e->dataset->unreadable = t->count - e->rows.count;
  if (without_text.count)
    notify(t->notices, "%s:%d: skipped this row, the first of %d that have no text", row_source(t, without_text.first),
           without_text.first->line, without_text.count);
  if (e->rows.count == 0)
    error_set(t->err, "%s: no row has a target%s", t->source, e->texts ? " and a text" : "");
  else if (without_target.count)
    report_without_target(t, without_target, is_text ? word : "");
}

static void encode_with_targets(encoder *e) {
  const table_column *column = &e->schema->target;
  const int target = table_check_rows(e->table) ? claim_column(e, column) : -1;
  if (target < 0) return;
  choose_rows_with_targets(e, target);
  e->dataset->count = e->rows.count;
  encode_inputs(e);
  encode_column(e, (column_pass){column, target, begin_field(e, &e->dataset->targets, SCALAR_SHAPE, 1), 1});
}

static void encode_to_predict(encoder *e) {
  const table *t = e->table;
  e->dataset->count = t->count;
  error_state problem = {0};
  for (int i = 0; i < t->count && APPEND(t->err, e->rows, &t->rows[i]); i++)
    if (!table_check_row(t, &t->rows[i], &problem)) blame_row(e, i, &problem);
  encode_inputs(e);
}

cleat_dataset *table_encode(cleat_context *ctx, const table *t, const table_schema *schema, table_use use,
                            const text_consumer *texts) {
  encoder e = {.table = t, .schema = schema, .use = use, .texts = texts};
  e.claimed = NEW(t->err, const char *, t->width);
  e.dataset = dataset_create(ctx);
  if (e.dataset && use == FOR_PREDICTING) encode_to_predict(&e);
  if (e.dataset && use != FOR_PREDICTING) encode_with_targets(&e);
  free(e.claimed);
  free(e.rows.items);
  return dataset_if_healthy(e.dataset);
}
