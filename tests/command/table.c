#include "support/files.h"

enum { ROWS = 90 };

/* Three kinds of tree, told apart by height and bark. Lines 6 and 9 have gaps. */
static void set_up(void) {
  enter_scratch_folder();
  static const char *const kinds[] = {"\u00e9rable", "oak", "silver birch"};
  static const char *const barks[] = {"rough", "rough", "smooth"};
  random_stream random = random_open(1, FOR_WEIGHTS, 0);
  FILE *stream = fopen("clean.csv", "w");
  fputs("kind,height_m,bark,mass\n", stream);
  for (int i = 0; i < ROWS; i++) {
    const double height = (i % 3 == 1 ? 30 : 10) + random_normal(&random);
    if (i == 4)
      fprintf(stream, "%s,NA,%s,%.0f\n", kinds[i % 3], barks[i % 3], 100 * height);
    else
      fprintf(stream, "%s,%.2f,%s,%.0f\n", kinds[i % 3], height, i == 7 ? "NA" : barks[i % 3], 100 * height);
  }
  fclose(stream);
  write_text("trees.yaml", "data: {train: {table: t.csv, target: kind}, valid: 0.2}\nmodel: [{type: dense}]\n"
                           "loss: cross_entropy\noptimizer: {lr: 0.2}\nepochs: 8\n");
}

TestSuite(table, .init = set_up, .fini = leave_scratch_folder);

#define TRAIN "cleat train trees.yaml --overwrite --out run"
#define RESULTS "sed 's/\"seconds\": [^,]*//' run/metrics.jsonl && cleat predict run/model.safetensors t.csv"

Test(table, every_way_of_saving_it_gives_the_same_result) {
  const outcome *clean = succeeds("cp clean.csv t.csv && " TRAIN " && { " RESULTS "; } >expected && cat expected");
  cr_assert(json_field(clean->out, "valid_accuracy") == 1 && strstr(clean->out, "\n\u00e9rable\noak\nsilver birch\n"));
  cr_assert(strstr(clean->err, "; 1 missing become the mean"), "%s", clean->err);
  const char *const ways[] = {"tr ,. ';,'",
                              "tr , '\\t'",
                              "tr , '|'",
                              "sed 's/silver birch/\"&\"/; s/,/   /g'",
                              "sed '2,$s/$/ g/'",
                              "sed 's/[^,]*/\"&\"/g'",
                              "sed 's/[^,]*/\"&\"/g; s/\\./,/'",
                              "sed '1s/^/\\xef\\xbb\\xbf/'",
                              "iconv -f UTF-8 -t UTF-16",
                              "iconv -f UTF-8 -t UTF-16BE",
                              "iconv -f UTF-8 -t WINDOWS-1252",
                              "sed 's/$/\\r/'",
                              "tr '\\n' '\\r'",
                              "head -c -1",
                              "sed '2s/\u00e9/e\u0301/'",
                              "sed '3s/^/\\n,,,\\n/; $s/$/\\n\\n/'",
                              "sed '1s/^/Trees, by kind\\n\\n/'",
                              "sed '1s/^/kind,,,\\n/'",
                              "sed '1s/.*/ KIND , Height M,Bark,MASS/; s/,/ , /g'",
                              "sed 's/NA//'",
                              "sed 's/$/,/'",
                              "awk '{ print (NR > 1 ? NR : \"\") \",\" $0 }'",
                              "tr ,. ';,' | sed '1s/^/sep=;\\n/; s/$/\\r/' | iconv -f UTF-8 -t WINDOWS-1252"};
  for (int i = 0; i < COUNT_OF(ways); i++)
    succeeds("{ %s; } <clean.csv >t.csv && " TRAIN " && { " RESULTS "; } | cmp - expected", ways[i]);
  succeeds("tail -n +2 clean.csv >t.csv && " TRAIN " --set data.train.target=1 && { " RESULTS "; } | cmp - expected");
  succeeds("cut -d, -f2- t.csv >short.csv && cleat predict run/model.safetensors short.csv >got && tail -n %d expected "
           "| cmp - got",
           ROWS);
}

Test(table, a_list_of_files_is_one_table) {
  succeeds("cp clean.csv t.csv && " TRAIN " && { " RESULTS "; } >expected && head -n 31 clean.csv >a.csv");
  succeeds("sed -n '1p; 32,61p' clean.csv | awk -F, -v OFS=, '{ print $4, $1, $3, $2 }' | iconv -t UTF-16 >b.csv");
  succeeds("{ echo More trees && sed -n '1s/kind/Kind/p; 62,$p' clean.csv; } >c.csv");
#define TRAIN_ON_LIST TRAIN " --set 'data.train.table=[a.csv, b.csv, c.csv]'"
  succeeds(TRAIN_ON_LIST " --set data.valid=0.2 && { " RESULTS "; } | cmp - expected");
  succeeds(TRAIN " --set 'data.valid={table: [c.csv, b.csv]}' 2>&1 | grep 'validating on 60'");
  const char *const cases[][2] = {{"sed '5s/,[0-9.]*,/,tall,/'", "c.csv:5: the column \"height_m\" holds numbers"},
                                  {"sed '5s/$/,1/'", "c.csv:5: the row has 5 cells"},
                                  {"sed 1s/bark/rind/", "c.csv: there is no column \"bark\""},
                                  {"cut -d, -f2-", "c.csv has 3 columns, and a.csv has 4"},
                                  {"tr ,. ';,'", "c.csv: its delimiter is not that of a.csv"}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    fails(1, cases[i][1], "%s <clean.csv >c.csv && " TRAIN_ON_LIST, cases[i][0]);
}

Test(table, what_is_wrong_or_ambiguous_is_named) {
  const char *const cases[][2] = {
      {"sed '20s/,[0-9.]*,/,tall,/'", "t.csv:20: the column \"height_m\" holds numbers, but \"tall\" is not one"},
      {"sed '20s/[0-9]*$/\"1,23\"/'", "t.csv:20: the column \"mass\" holds numbers, but \"1,23\""},
      {"sed '3,$s/$/%/'", "give the whole column one unit"},
      {"sed '20s/$/,1/'", "t.csv:20: the row has 5 cells, and the header has 4"},
      {"sed '20s/,[^,]*$//'", "t.csv:20: the row has 3 cells"},
      {"sed '80s/,/,\"/'", "line 80 opens a quotation that is never closed"},
      {"sed '20s/,/,\"/; 22s/[a-z]*,[0-9]*$/\"a\",1/'", "line 20 opens a quotation"},
      {"sed '1s/kind/knd/'", "there is no column \"kind\". Line 1 has: \"knd\""},
      {"sed '1s/mass/bark/'", "columns 3 and 4 are both named \"bark\""},
      {"sed '20s/rough\\|smooth/\\xe9/'", "UTF-8 in part, but not on line 20"},
      {"head -1", "a header but no rows"},
      {"head -c 0", "it is empty"},
      {"gzip", "it is gzipped"},
      {"sed '2,$s/^[^,]*/oak/'", "has 1 different values"}};
  for (int i = 0; i < COUNT_OF(cases); i++) fails(1, cases[i][1], "%s <clean.csv >t.csv && " TRAIN, cases[i][0]);
  succeeds("sed '20s/,[0-9.]*,/,tall,/' clean.csv >t.csv && " TRAIN " --set 'data.train.missing=[tall]'");
  succeeds("sed '20s/[0-9]*$/-999.0/' clean.csv >t.csv && " TRAIN
           " --set 'data.train.missing=[-999]' 2>&1 | grep 'mass .* 1 missing'");
  succeeds("printf 'kind;mass\\na;1.200\\nb;950\\n;\\n' >t.csv && " TRAIN
           " --set data.valid=0 2>log && grep 'separates thousands' log && grep 'left out 1 rows' log");
  fails(1, "is no class; for quantities", "cp clean.csv t.csv && " TRAIN " --set data.train.target=height_m");
  fails(1, "is text, and mse needs numbers", TRAIN " --set loss=mse");
  fails(1, "there is no column \"leaf\"", TRAIN " --set 'data.train.ignore=[leaf]'");
  fails(1, "may be a header or data",
        "printf '0,1,2\\n1,5,0\\n2,6,1\\n' >t.csv && " TRAIN " --set data.train.target=2");
}

Test(table, a_first_row_of_numbers_after_a_byte_order_mark_is_data) {
  write_text("t.csv", "\ufeff1,2\n3,4\n");
  const outcome *run = succeeds(TRAIN " --set data.valid=0 --set data.train.target=2 --set loss=mse --set epochs=200");
  cr_assert(strstr(run->err, "on 2 examples"), "%s", run->err);
  cr_assert_float_eq(strtod(succeeds("cleat predict run/model.safetensors t.csv")->out, NULL), 2, 0.01);
}

Test(table, later_files_are_matched_by_name) {
  succeeds("cp clean.csv t.csv && " TRAIN " --set 'data.valid={table: clean.csv}'");
  cr_assert_eq(json_field(succeeds("cleat eval run/model.safetensors clean.csv --json")->out, "accuracy"), 1);
  write_text("new.csv", "Mass;note;BARK;height m\n3000;x;Rough;30,0\n1000;y;scaly;10,5\n");
  const outcome *result = succeeds("cleat predict run/model.safetensors new.csv --json");
  cr_assert(strstr(result->out, "\"index\": 0, \"prediction\": \"oak\"") && strstr(result->err, "new.csv:3: \"scaly\""),
            "%s%s", result->out, result->err);
  fails(1, "there is no column \"kind\"", "cleat eval run/model.safetensors new.csv");
  fails(1, "there is no column \"mass\"",
        "cut -d';' -f2- new.csv >less.csv && cleat predict run/model.safetensors less.csv");
  fails(1, "the class \"elm\" is not in",
        "sed 3s/oak/elm/ clean.csv >elm.csv && cleat eval run/model.safetensors elm.csv");
}

Test(table, a_row_of_empty_cells_is_named_and_one_of_missing_values_is_answered) {
  succeeds("cp clean.csv t.csv && " TRAIN);
  write_text("new.csv", "mass,bark,height_m\n3000,rough,30\n,,\nNA,,\n,,\n");
  const outcome *result = succeeds("cleat predict run/model.safetensors new.csv >answers && wc -l <answers");
  cr_assert_str_eq(result->out, "2\n");
  cr_assert(strstr(result->err, "left out 2 rows in which every cell is empty, the first on line 3"), "%s",
            result->err);
}

Test(table, a_regression_answers_in_the_targets_own_units) {
  succeeds("sed 6d clean.csv >t.csv && " TRAIN
           " --set loss=mse --set data.train.target=mass --set epochs=60 --set optimizer.lr=0.05");
  const double rmse = json_field(succeeds("cleat eval run/model.safetensors t.csv --json")->out, "rmse");
  const double found =
      strtod(succeeds("cleat predict run/model.safetensors t.csv >p; tail -n +2 t.csv | cut -d, -f4 | paste - p | "
                      "awk '{ s += ($1 - $2) ^ 2 } END { print sqrt(s / NR) }'")
                 ->out,
             NULL);
  cr_assert(rmse < 150 && fabs(found - rmse) < 0.01 * rmse, "%g and %g", rmse, found);
}

Test(table, names_stay_text_in_json_and_on_one_line) {
  write_text("t.csv", "x,y\n0,\"<a\\&\"\"b\n\033c\"\n1,=1+1\n");
  succeeds(TRAIN " --set data.valid=0 --set data.train.target=y --set loss=binary_cross_entropy --set epochs=40");
  cr_assert_str_eq(succeeds("cleat predict run/model.safetensors t.csv")->out, "<a\\&\"b c\n=1+1\n");
  cr_assert(strstr(succeeds("cleat predict run/model.safetensors t.csv --json")->out, "\"<a\\u005c&\\u0022b c\""));
  succeeds("! grep -q '<a' run/curves.svg");
}

static void count_notice(void *count, const char *message) {
  *(int *)count += strstr(message, "training never saw") != NULL;
}

Test(table, a_program_predicts_from_a_file_or_from_memory) {
  succeeds("cp clean.csv t.csv && " TRAIN);
  cr_assert(starts_with(succeeds("predict run/best.safetensors t.csv")->out, "\u00e9rable\t"));
  cr_assert(strstr(succeeds("cleat predict run/best.safetensors t.csv --lengths n.npy")->err, "n.npy is not used"));
  cleat_context *ctx = test_context(CPU_PRESET);
  bytes saved;
  cr_assert(file_map(&ctx->error, "run/model.safetensors", &saved));
  cleat_model *model = cleat_model_load_memory(ctx, saved.data, saved.size);
  bytes_release(&saved);
  cr_assert_eq(cleat_predict_table(model, "bark,mass,height_m\nrough,3000,30"), 1, "%s", cleat_error(ctx));
  const cleat_prediction *answer = cleat_prediction_at(model, 0);
  cr_assert(same_text(answer->text, "oak") && answer->confidence > 0.9 && answer->output_count == 3);
  int notices = 0;
  cleat_model_listen(model, count_notice, &notices);
  cr_assert(cleat_predict_table(model, "bark,mass,height_m\nscaly,1,1") == 1 && notices == 1);
  cr_assert_null(cleat_prediction_at(model, 1));
  expect_error(ctx, "no example 1 among 1");
  cr_assert_eq(cleat_predict_floats(model, (float[]){1}, 2, (int[]){1, 1}), 0);
  expect_error(ctx, "not trained on arrays");
}
