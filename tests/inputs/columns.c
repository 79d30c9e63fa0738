/* What a table's columns are taken for, and what is said of that. */
#include "support/tables.h"

static void tear_down(void) {
  forget_table();
  leave_scratch_folder();
}

TestSuite(table_columns, .init = enter_scratch_folder, .fini = tear_down);

static fitted_table *fit_column(const char *first, const char *second, const char *keys) {
  write_text("t.csv", "y,x\na,\"%s\"\nb,\"%s\"\n", first, second);
  return fit_table(keys, TARGET_CLASSES);
}

static void expect_heard(const fitted_table *fitted, const char *part) {
  cr_assert(strstr(fitted->heard, part), "no \"%s\" in:\n%s%s", part, fitted->heard, fitted->host.error.message);
}

Test(table_columns, units_separators_and_dates_are_numbers) {
  const struct {
    const char *first, *second;
    double value;
    const char *shown;
  } cases[] = {
      {"3750 g", "1.5g", 3750, "numbers in g, from 1.5 to 3750"},
      {"\u00a53750", "-\u00a520", 3750, "numbers in \u00a5, from -20"},
      {"$1,234.50", "$-2", 1234.5, "in $, from -2"},
      {"1.234,50 \u20ac", "2 \u20ac", 1234.5, "in \u20ac"},
      {"CHF 3\u2019750", "CHF 12", 3750, "in CHF"},
      {"3 750", "12", 3750, "numbers, from 12"},
      {"12,34,567", "1", 1234567, "numbers"},
      {"49%", "0.5 %", 49, "in %"},
      {"2,119", "2,397", 2119, "is taken to separate thousands"},
      {"1970-01-03", "2007-11-09", 2, "dates, from 1970-01-03 to 2007-11-09"},
      {"1970-01-03T13:00:00+01:00", "1970-01-01 6:00 PM", 2.5, "dates"},
      {"03.01.1970", "25.12.1970", 2, "dates"},
      {"03/01/1970", "25/12/1970", 2, "dates"},
      {"1/3/70", "12/25/70", 2, "dates"},
      {"3 Jan 1970", "December 25, 1970", 2, "dates"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const fitted_table *fitted = fit_column(cases[i].first, cases[i].second, "");
    expect_heard(fitted, cases[i].shown);
    const double found = number_read(fitted, fitted->train, 0, 0);
    cr_assert_float_eq(found, cases[i].value, 1e-3, "%s is read as %g", cases[i].first, found);
  }
}

Test(table_columns, what_is_ambiguous_stays_text_and_its_cause_is_named) {
  const char *const cases[][3] = {
      {"3 kg", "3750 g", "\"3 kg\" and \"3750 g\" differ in their units"},
      {"01/02/2024", "03/04/2024", "do not show one order of day and month"},
      {"13/02/2024", "02/13/2024", "do not show one order of day and month"},
      {"A12", "A13", "2 categories (A12, A13)"},
      {"2024-02-30", "2024-02-31", "2 categories"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const fitted_table *fitted = fit_column(cases[i][0], cases[i][1], "");
    expect_heard(fitted, cases[i][2]);
    expect_heard(fitted, "2 categories");
  }
  expect_heard(fit_column("01/02/2024", "03/04/2024", ", dates: month_first"), "from 2024-01-02 to 2024-03-04");
  expect_heard(fit_column("2,119", "2,397", ", decimal: comma"), "from 2.119 to 2.397");
  expect_heard(fit_column("02134", "90210", ""), "if \"02134\" is a code");
  expect_failure(&fit_column("10.0.0.1", "10.0.0.2", "")->host.error, "under `categorical` or `ignore`");
}

Test(table_columns, only_columns_of_numbers_vote_on_the_decimal_mark) {
  write_text("t.csv", "y,price,note,ignored\na,\"2,119\",x,\"1,5\"\nb,\"2,397\",\"1,2\",\"1,5\"\nb,7,x,\"1,5\"\n");
  fitted_table *fitted = fit_table(", ignore: [ignored]", TARGET_CLASSES);
  cr_assert_float_eq(number_read(fitted, fitted->train, 0, 0), 2119, 1e-3);
  cleat_dataset *later = load_table(fitted, "price;note;extra\n3,000;x;0,5\n");
  cr_assert_float_eq(number_read(fitted, later, 0, 0), 3000, 1e-3);
  cleat_dataset_destroy(later);
}

Test(table_columns, a_later_file_is_read_as_training_was) {
  fitted_table *fitted = fit_column("03/01/1970", "25/12/1970", "");
  cleat_dataset *later = load_table(fitted, "x\n01/02/1970\n1970-01-05\n");
  cr_assert_float_eq(number_read(fitted, later, 0, 0), 31, 1e-3);
  cr_assert_float_eq(number_read(fitted, later, 1, 0), 4, 1e-3);
  cleat_dataset_destroy(later);

  fitted = fit_column("3750 g", "4000 g", "");
  later = load_table(fitted, "x\n3900\n3.9 kg\n");
  cr_assert_float_eq(number_read(fitted, later, 0, 0), 3900, 1e-3);
  expect_heard(fitted, "taken to be in g");
  cr_assert(!later->problems[0] && strstr(later->problems[1], "later:3: the column \"x\" holds numbers in g"));
  cleat_dataset_destroy(later);
}

Test(table_columns, a_stray_cell_does_not_change_how_the_others_are_read) {
  fitted_table *fitted = fit_column("2,119", "2,397", "");
  cleat_dataset *later = load_table(fitted, "x,other\n\"3,000\",a\n\"1,2\",a\n");
  cr_assert_float_eq(number_read(fitted, later, 0, 0), 3000, 1e-3);
  cr_assert(later->problems && later->problems[1]);
  cleat_dataset_destroy(later);

  fitted = fit_column("1/3/1970", "12/25/1970", "");
  later = load_table(fitted, "x\n1/2/1970\n13/2/1970\n");
  cr_assert_float_eq(number_read(fitted, later, 0, 0), 1, 1e-3);
  cr_assert(later->problems && later->problems[1]);
  cleat_dataset_destroy(later);
  later = load_table(fitted, "x\n1/2/1970\n13/2/1970\n14/2/1970\n");
  cr_assert_float_eq(number_read(fitted, later, 0, 0), 31, 1e-3);
  expect_heard(fitted, "are read with the day first");
  cleat_dataset_destroy(later);
}

Test(table_columns, a_class_is_its_text) {
  write_text("t.csv", "y,x\n007,1\n7,2\n10.0,3\n10,3\n1234567890123456789,4\n1234567890123456788,5\n");
  fitted_table *fitted = fit_table("", TARGET_CLASSES);
  const char *const classes[] = {"007", "7", "10", "1234567890123456788", "1234567890123456789"};
  cr_assert_eq(fitted->input.classes, COUNT_OF(classes), "%s", fitted->heard);
  for (int i = 0; i < COUNT_OF(classes); i++) {
    char *name = encoding_describe(&fitted->host.error, &fitted->input, &(double){i}, 1);
    cr_assert_str_eq(name, classes[i]);
    free(name);
  }
  const double targets[] = {0, 1, 2, 2, 4, 3};
  for (int i = 0; i < COUNT_OF(targets); i++) cr_assert_eq(field_get(&fitted->train->targets, (size_t)i), targets[i]);
}

Test(table_columns, an_unseen_value_is_not_taken_for_a_like_one) {
  fitted_table *fitted = fit_column("A", "1234567890123456789", ", categorical: [x]");
  cleat_dataset_destroy(load_table(fitted, "x\nA-\n1234567890123456788\na\n"));
  expect_heard(fitted, "\"A-\" is the first of 2 values of \"x\" that training never saw");
  expect_heard(fitted, "\"a\" is the first of 1 values of \"x\" that are taken for");
}

Test(table_columns, not_missing_keeps_a_word_in_text_alone) {
  write_text("t.csv", "y,pool,front\nNA,NA,NA\nb,NA,2\nc,Ex,4\nb,NA,6\n");
  expect_heard(fit_table("", TARGET_CLASSES), "if \"NA\" is a value, list it under `not_missing`");
  expect_heard(fit_table("", TARGET_CLASSES), "if \"NA\" is a class, list it under `not_missing`");
  const fitted_table *fitted = fit_table(", not_missing: [NA]", TARGET_CLASSES);
  expect_heard(fitted, "3 classes (NA, b, c)");
  expect_heard(fitted, "2 categories (Ex, NA)\n");
  expect_heard(fitted, "from 2 to 6; 1 missing become the mean");
}

Test(table_columns, a_clean_table_gets_its_summary_and_nothing_else) {
  write_text("t.csv", "y,mass,bark\na,1.5,rough\nb,2.5,smooth\n");
  cr_assert_str_eq(fit_table("", TARGET_CLASSES)->heard, "t.csv: 2 rows, whose columns became\n"
                                                         "  y     the target: 2 classes (a, b)\n"
                                                         "  mass  numbers, from 1.5 to 2.5\n"
                                                         "  bark  2 categories (rough, smooth)\n");
}

Test(table_columns, row_numbers_are_pointed_out) {
  write_text("t.csv", "Unnamed: 0,y\n0,a\n5,b\n");
  expect_heard(fit_table("", TARGET_CLASSES), "\"Unnamed: 0\" seems to number the rows");
  succeeds("{ echo n,y; seq 30 | sed 's/$/,a/; 1s/a/b/'; } >t.csv");
  expect_heard(fit_table("", TARGET_CLASSES), "\"n\" seems to number the rows");
  write_text("t.csv", "y,x\nr1,a,1\nr2,b,2\n");
  expect_failure(&fit_table("", TARGET_CLASSES)->host.error, "as R writes them");
}

Test(table_columns, a_wide_table_gets_few_lines) {
  succeeds("for row in 'y 1' 'a 0' 'b 1'; do set -- $row; printf $1; for i in $(seq 500); do "
           "[ $1 = y ] && printf ,c$i || printf ,0$2; done; echo; done >t.csv");
  const fitted_table *fitted = fit_table("", TARGET_CLASSES);
  expect_heard(fitted, "  and 477 more\n");
  expect_heard(fitted, "490 more notices are not shown");
}

Test(table_columns, any_encoding_can_be_named_and_the_model_keeps_it) {
  write_text("utf8", "y,x\n\u0434\u0430,\u0451\u0436\n\u043d\u0435\u0442,\u0443\u0436\n");
  succeeds("iconv -f UTF-8 -t WINDOWS-1251 utf8 >t.csv");
  fitted_table *fitted = fit_table(", encoding: windows-1251", TARGET_CLASSES);
  expect_heard(fitted, "(\u0434\u0430, \u043d\u0435\u0442)");
  const char *const later[] = {"t.csv", "utf8"};
  for (int i = 0; i < COUNT_OF(later); i++) {
    const input_source source = {.inputs = &(cleat_source){.name = later[i]}, .with_targets = true};
    cleat_dataset *loaded = input_load(&fitted->host, &fitted->input, source, NULL);
    cr_assert(loaded, "%s", fitted->host.error.message);
    cleat_dataset_destroy(loaded);
  }
  write_text("t.csv", "y,x\nda\xdf\x93,1\nb,2\n");
  expect_heard(fit_table(", encoding: cp1252", TARGET_CLASSES), "da\u00df\u201c");
  expect_failure(&fit_table(", encoding: klingon", TARGET_CLASSES)->host.error, "knows no encoding \"klingon\"");
}

Test(table_columns, a_bad_row_costs_its_own_answer_and_a_blank_one_keeps_its_place) {
  fitted_table *fitted = fit_column("1", "3", "");
  cleat_dataset *later = load_table(fitted, "x\n10\n\nnot known\n30\n\n");
  cr_assert_eq(later->count, 4);
  cr_assert(!later->problems[1] && strstr(later->problems[2], "later:4:") && !later->problems[3]);
  cr_assert_float_eq(number_read(fitted, later, 3, 0), 30, 1e-5);
  expect_heard(fitted, "1 missing values of \"x\"");
  cleat_dataset_destroy(later);
  later = load_table(fitted, "x,other\n1,a\n2,b,c\n3,d\n");
  cr_assert(later->count == 3 && strstr(later->problems[1], "the row has 3 cells") && !later->problems[2]);
  cleat_dataset_destroy(later);
}

Test(table_columns, categories_take_a_number_a_cell) {
  succeeds("{ echo y,x; seq 3000 | awk '{ print $1 %% 2 \",v\" $1 }'; } >t.csv");
  const field *inputs = &fit_table("", TARGET_CLASSES)->train->inputs;
  cr_assert(inputs->example.dims[0] == 3000 && inputs->packing.count == 1);
  static float features[3000];
  field_gather(inputs, 9, inputs->example, features); /* v10 sorts second */
  for (int i = 0; i < COUNT_OF(features); i++) cr_assert_eq(features[i], i == 1);
}

Test(table_columns, a_row_of_totals_and_a_stray_full_stop_get_notices) {
  const char *rows = "y,kind,mass\na,cat,1.5\nb,dog,7\na,cat,2\nb,dog,4\n";
  write_text("t.csv", "%s", rows);
  cr_assert_null(strstr(fit_table("", TARGET_CLASSES)->heard, "totals"));
  write_text("t.csv", "%sTotal,,14.5\n", rows);
  cr_assert(strstr(fit_table("", TARGET_CLASSES)->heard, "t.csv:6: this row seems to hold the totals"));
  write_text("t.csv", "%sa,cat.,3\n", rows);
  cr_assert(strstr(fit_table("", TARGET_CLASSES)->heard, "has both \"cat\" and \"cat.\""));
}
