/* Seeded random tables, saved in random ways, read back as what was written. */
#include "inputs/table/schema.h"
#include "support/tables.h"

#include <time.h>

static void tear_down(void) {
  forget_table();
  leave_scratch_folder();
}

TestSuite(round_trip, .init = enter_scratch_folder, .fini = tear_down);

enum { ROWS = 12, MOST_INPUTS = 5, CELL_CAPACITY = 64 };

typedef enum { PLAIN, GROUPED, WITH_UNIT, PRICE, DATE, WORD, KINDS } column_kind;

typedef struct {
  int columns;
  column_kind kinds[MOST_INPUTS];
  int cells[ROWS][MOST_INPUTS]; /* hundredths, days or words; -1 is missing */
} truth;

typedef struct {
  const char *delimiter, *line_end, *thousands, *date_format, *missing;
  char decimal;
  bool quotes, has_title, has_mark, shouts;
} way_of_saving;

static const char *const words[] = {"\u00e9rable", "oak", "silver birch"};

#define ONE_OF(random, ...)                                                                                            \
  ((const char *const[]){__VA_ARGS__})[random_below(random, COUNT_OF(((const char *const[]){__VA_ARGS__})))]

/* The first rows are whole: they show each word, a day above 12, and a decimal mark. */
static truth draw_truth(random_stream *random) {
  truth t = {.columns = 1 + random_below(random, MOST_INPUTS)};
  for (int c = 0; c < t.columns; c++) {
    t.kinds[c] = (column_kind)random_below(random, KINDS);
    for (int r = 0; r < ROWS; r++) {
      int *cell = &t.cells[r][c];
      *cell = t.kinds[c] == WORD ? r % COUNT_OF(words) : random_below(random, t.kinds[c] == DATE ? 20000 : 90000000);
      if (t.kinds[c] == DATE && r == 0) *cell = 24;
      if (r >= COUNT_OF(words) && random_below(random, 8) == 0) *cell = -1;
    }
  }
  return t;
}

static way_of_saving draw_way(random_stream *random) {
  way_of_saving way = {.delimiter = ONE_OF(random, ",", ";", "\t", "|", "  "),
                       .line_end = ONE_OF(random, "\n", "\r\n", "\r", "\n\n"),
                       .date_format =
                           ONE_OF(random, "%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y"),
                       .missing = ONE_OF(random, "", "NA", "n/a", "?"),
                       .decimal = random_below(random, 2) ? ',' : '.',
                       .quotes = random_below(random, 2),
                       .has_title = random_below(random, 2),
                       .has_mark = random_below(random, 2),
                       .shouts = random_below(random, 2)};
  way.thousands = ONE_OF(random, way.decimal == ',' ? "." : ",", " ", "'", "\u202f", "\u00a0");
  if (*way.delimiter == ' ') way.decimal = '.';
  if (*way.delimiter == ' ') way.thousands = "'";
  if (*way.delimiter == ' ') way.date_format = "%Y-%m-%d";
  return way;
}

static void spell_cell(char text[CELL_CAPACITY], column_kind kind, int value, const way_of_saving *way) {
  struct tm date;
  const int whole = value / 100;
  if (value < 0)
    format_text(text, CELL_CAPACITY, "%s", way->missing);
  else if (kind == WORD)
    format_text(text, CELL_CAPACITY, "%s", words[value]);
  else if (kind == DATE)
    strftime(text, CELL_CAPACITY, way->date_format, gmtime_r(&(time_t){(time_t)value * 86400}, &date));
  else if (kind == GROUPED && whole >= 1000)
    format_text(text, CELL_CAPACITY, "%d%s%03d%c%02d", whole / 1000, way->thousands, whole % 1000, way->decimal,
                value % 100);
  else
    format_text(text, CELL_CAPACITY, "%s%d%c%02d%s", kind == PRICE ? "\u20ac" : "", whole, way->decimal, value % 100,
                kind == WITH_UNIT ? " kg" : "");
}

static void write_cell(FILE *stream, const char *text, const way_of_saving *way) {
  const bool is_quoted = way->quotes || strchr(text, *way->delimiter) || (*way->delimiter == ' ' && !*text);
  fprintf(stream, is_quoted ? "%s\"%s\"" : "%s%s", way->delimiter, text);
}

static void save(const truth *t, const way_of_saving *way) {
  FILE *stream = fopen("t.csv", "w");
  fprintf(stream, "%s%s%s%s", way->has_mark ? "\ufeff" : "", way->has_title ? "Trees" : "",
          way->has_title ? way->line_end : "", way->shouts ? "Y" : "y");
  for (int c = 0; c < t->columns; c++) write_cell(stream, (char[]){(char)((way->shouts ? 'A' : 'a') + c), '\0'}, way);
  for (int r = 0; r < ROWS; r++) {
    fprintf(stream, "%s%s", way->line_end, r % 2 ? "odd" : "even");
    for (int c = 0; c < t->columns; c++) {
      char text[CELL_CAPACITY];
      spell_cell(text, t->kinds[c], t->cells[r][c], way);
      write_cell(stream, text, way);
    }
  }
  fclose(stream);
}

static void expect_cell(const fitted_table *fitted, const cleat_dataset *read, const truth *t, int r, int c, int seed) {
  const table_column *column = &((const table_schema *)fitted->input.learnt)->inputs.items[c];
  const int written = t->cells[r][c];
  if (t->kinds[c] == WORD) {
    const int category = (int)((const float *)read->inputs.values)[r * t->columns + c];
    cr_assert(written < 0 ? category == column->usual
                          : same_text(column->values->children.items[category]->text, words[written]),
              "seed %d", seed);
    return;
  }
  const double wanted = written < 0 ? column->mean : t->kinds[c] == DATE ? written : written / 100.0;
  const double found = number_read(fitted, read, r, c);
  cr_assert_float_eq(found, wanted, 1e-6 * column->deviation, "seed %d, row %d: %g for %g", seed, r, found, wanted);
}

static void expect_truth(const fitted_table *fitted, const cleat_dataset *read, const truth *t, int seed) {
  cr_assert(read && read->count == ROWS && !read->problems, "seed %d: %s", seed, fitted->host.error.message);
  for (int r = 0; r < ROWS; r++) {
    cr_assert_eq(field_get(&read->targets, (size_t)r), r % 2);
    for (int c = 0; c < t->columns; c++) expect_cell(fitted, read, t, r, c, seed);
  }
}

Test(round_trip, a_table_saved_in_one_way_trains_and_in_another_is_read_alike) {
  for (int seed = 0; seed < 500; seed++) {
    random_stream random = random_open((uint64_t)seed, FOR_WEIGHTS, 0);
    const truth t = draw_truth(&random);
    const way_of_saving ways[] = {draw_way(&random), draw_way(&random)};
    save(&t, &ways[0]);
    fitted_table *fitted = fit_table("", TARGET_CLASSES);
    expect_truth(fitted, fitted->train, &t, seed);
    save(&t, &ways[1]);
    const input_source later = {.inputs = &(cleat_source){.name = "t.csv"}, .with_targets = true};
    cleat_dataset *read = input_load(&fitted->host, &fitted->input, later, NULL);
    expect_truth(fitted, read, &t, seed);
    cleat_dataset_destroy(read);
  }
}
