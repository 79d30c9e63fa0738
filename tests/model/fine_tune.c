/* Before its first step, a fine-tuned model answers as the old one did on whatever they share. */
#include "support/files.h"

SUITE_WITH_FILES(fine_tune);

enum { ROWS = 24, COLUMNS = 5, NEW_COLUMN = COLUMNS - 1 };

typedef struct {
  int order[COLUMNS], count;
  double shift;             /* of the numbers */
  int first_colour;         /* of three */
  const char *const *kinds; /* the classes, of which the second table may rename one */
  int kind_count;           /* 0 for a regression */
} table_plan;

static void write_table(const char *path, const table_plan *plan, random_stream *random) {
  static const char *const colours[] = {"blue", "green", "red", "amber"};
  FILE *stream = fopen(path, "w");
  fputs("y", stream);
  for (int c = 0; c < plan->count; c++) fprintf(stream, ",c%d", plan->order[c]);
  for (int r = 0; r < ROWS; r++) {
    if (plan->kind_count)
      fprintf(stream, "\n%s", plan->kinds[r % plan->kind_count]);
    else
      fprintf(stream, "\n%.2f", plan->shift + r * r);
    for (int c = 0; c < plan->count; c++)
      if (r == ROWS - 1)
        fputs(",NA", stream);
      else if (plan->order[c] == 0)
        fprintf(stream, ",%s", colours[plan->first_colour + (r < 3 ? r : random_below(random, 3))]);
      else
        fprintf(stream, ",%.2f", plan->shift + (1 + plan->order[c]) * (r % 3 + random_normal(random)));
  }
  fclose(stream);
}

static cleat_model *train(cleat_context *ctx, const char *folder, const char *init, const char *const *overrides) {
  cleat_train_options options;
  cleat_train_options_init(&options);
  options.overwrite = true;
  options.init = init;
  options.overrides = overrides;
  cr_assert_eq(cleat_train(ctx, "m.yaml", folder, &options), CLEAT_RUN_FINISHED, "%s", cleat_error(ctx));
  char path[32];
  format_text(path, sizeof path, "%s/model.safetensors", folder);
  return cleat_model_load(ctx, path);
}

/* A column that the new table lacks counts as missing, and a new one may hold anything. */
static void write_question(char *text, size_t capacity, const table_plan *second, random_stream *random) {
  bool is_kept[COLUMNS] = {false};
  for (int c = 0; c < second->count; c++) is_kept[second->order[c]] = true;
  format_text(text, capacity, "c0,c1,c2,c3,c4");
  for (int r = 0; r < ROWS; r++) {
    append_text(text, capacity, "\n%s", !is_kept[0] || r % 4 == 0 ? "NA" : r % 2 ? "blue" : "red");
    for (int c = 1; c < COLUMNS; c++)
      if ((is_kept[c] && r != c) || c == NEW_COLUMN)
        append_text(text, capacity, ",%.2f", 3 * c * random_normal(random));
      else
        append_text(text, capacity, ",NA");
  }
}

static void expect_same_answers(cleat_model *old, cleat_model *tuned, const char *question, bool renamed, int seed) {
  cr_assert(cleat_predict_table(old, question) == ROWS && cleat_predict_table(tuned, question) == ROWS);
  for (int r = 0; r < ROWS; r++) {
    const cleat_prediction *before = cleat_prediction_at(old, r);
    const cleat_prediction *after = cleat_prediction_at(tuned, r);
    if (!before->is_named)
      cr_assert_float_eq(after->values[0], before->values[0], 1e-2, "seed %d", seed);
    else if (!renamed || !same_text(before->text, "ash"))
      cr_assert_str_eq(after->text, before->text, "seed %d, row %d", seed, r);
    if (before->is_named && !renamed) cr_assert_float_eq(after->confidence, before->confidence, 1e-4, "seed %d", seed);
  }
}

Test(fine_tune, whatever_is_moved_added_dropped_or_renamed) {
  static const char *const losses[] = {"cross_entropy", "binary_cross_entropy", "mse"};
  static const int class_counts[] = {3, 2, 0};
  static const char *const networks[] = {"[dense]", "[{type: dense, units: 6}, tanh, dense]",
                                         "[dropout, {type: dense, units: 6}, relu, dense]"};
  cleat_context *ctx = test_context(CPU_PRESET);
  for (int seed = 0; seed < 27; seed++) {
    random_stream random = random_open((uint64_t)seed, FOR_WEIGHTS, 0);
    write_text("m.yaml",
               "data: {train: {table: old.csv, target: y}}\nmodel: %s\nloss: %s\nepochs: 2\n"
               "optimizer: {lr: 0.2}",
               networks[seed / 3 % 3], losses[seed % 3]);
    const table_plan first = {{0, 1, 2, 3}, 4, 0, 0, (const char *[]){"ash", "elm", "oak"}, class_counts[seed % 3]};
    write_table("old.csv", &first, &random);
    const bool renamed = random_below(&random, 2);
    table_plan second = {{0, 1, 2, 3, NEW_COLUMN},
                         3 + random_below(&random, 3),
                         5,
                         random_below(&random, 2),
                         (const char *[]){renamed ? "yew" : "ash", "elm", "oak"},
                         first.kind_count};
    random_shuffle(&random, second.order, COLUMNS);
    write_table("new.csv", &second, &random);

    cleat_model *old = train(ctx, "old", NULL, NULL);
    cleat_model *tuned =
        train(ctx, "new", "old/model.safetensors",
              (const char *[]){"data.train.table=new.csv", "optimizer.lr=0", "epochs=1", "seed=1", NULL});
    char question[1024];
    write_question(question, sizeof question, &second, &random);
    expect_same_answers(old, tuned, question, renamed, seed);
    cleat_model_destroy(old);
    cleat_model_destroy(tuned);
  }
}

Test(fine_tune, it_says_what_is_new_or_gone) {
  write_text("old.csv", "y,a,b\nash,1,2\nelm,2,1\n");
  write_text("new.csv", "y,c,a\nyew,1,2\nelm,2,1\n");
  write_text("m.yaml", "data: {train: {table: old.csv, target: y}}\nmodel: [dense]\nloss: cross_entropy\nepochs: 1");
  const char *said =
      succeeds("cleat train m.yaml --out old && cleat train m.yaml --out new --init old/model.safetensors "
               "--set data.train.table=new.csv")
          ->err;
  const char *const parts[] = {"start with no effect: \"c\"", "count as missing: \"b\"",
                               "classes are new to it: \"yew\"", "classes are gone: \"ash\""};
  for (int i = 0; i < COUNT_OF(parts); i++) cr_assert(strstr(said, parts[i]), "%s", said);
}

Test(fine_tune, like_classes_stay_apart_and_another_scale_is_pointed_out) {
  write_text("old.csv", "y,a\n7,1\n8,2\n");
  write_text("new.csv", "y,a\n007,1000\n7,2000\n8,3000\n");
  write_text("m.yaml", "data: {train: {table: old.csv, target: y}}\nmodel: [dense]\nloss: cross_entropy\nepochs: 1");
  const char *said =
      succeeds("cleat train m.yaml --out old && cleat train m.yaml --out new --init old/model.safetensors "
               "--set data.train.table=new.csv")
          ->err;
  cr_assert(strstr(said, "classes are new to it: \"007\"") && strstr(said, "\"a\" averages 2000, far outside"), "%s",
            said);
}
