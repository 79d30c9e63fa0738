#include "support/files.h"

/* The second word decides the class. The note is no input. */
static void set_up(void) {
  enter_scratch_folder();
  succeeds("{ echo note,Review,mood,stars; for i in $(seq 10); do echo 'x,\"A good, GOOD film\",up,5'; "
           "echo 'y,a bad film,down,1'; done; } >t.csv");
  write_text("m.yaml", "data: {train: {texts: t.csv, text: review, target: mood}}\n"
                       "model: [{type: embedding, name: words, units: 2}, global_avgpool, dense]\n"
                       "loss: cross_entropy\noptimizer: {lr: 0.2}\nepochs: 20\n");
}

TestSuite(texts, .init = set_up, .fini = leave_scratch_folder);

static void expect_described(const char *settings, const char *part) {
  succeeds("cleat train m.yaml --out run --overwrite --set epochs=1 %s", settings);
  cleat_model *model = cleat_model_load(test_context(CPU_PRESET), "run/model.safetensors");
  cr_assert(strstr(cleat_model_description(model), part), "%s", cleat_model_description(model));
  cleat_model_destroy(model);
}

static void read_words(const char *path, float *weights, int count) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_model *model = cleat_model_load(ctx, path);
  cleat_read(cleat_param(cleat_model_params(model), "words.weight"), weights, (size_t)count);
  EXPECT_OK(ctx);
  cleat_model_destroy(model);
}

Test(texts, a_model_takes_tables_and_plain_lines) {
  succeeds("cleat train m.yaml --out run");
  cr_assert_eq(json_field(succeeds("cleat eval run/model.safetensors t.csv t.csv --json")->out, "accuracy"), 1);
  write_text("new.csv", "id;REVIEW\n1;bad\n2;Good, surely\n");
  write_text("sheet.txt", "id\treview\n1\tbad\n2\tgood\n");
  write_text("plain.txt", "bad\r\n  GOOD,  \"surely");
  cr_assert_str_eq(succeeds("cleat predict run/model.safetensors new.csv sheet.txt plain.txt")->out,
                   "down\nup\ndown\nup\ndown\nup\n");
  const outcome *gap = fails(1, "/dev/stdin:2: the text is empty",
                             "printf 'good\\n\\nbad\\n' | cleat predict run/model.safetensors /dev/stdin");
  cr_assert_str_eq(gap->out, "up\n\ndown\n");
}

Test(texts, a_header_tells_a_table_from_plain_lines) {
  succeeds("cleat train m.yaml --out run");
  const char *const cases[][2] = {{"id,review\\ngood,bad\\nbad,good\\n", "down\nup\n"},
                                  {"good, review, good\\nbad\\ngood\\n", "up\ndown\nup\n"},
                                  {"good\\r\\nbad\\r\\n \\r\\n\\r\\n", "up\ndown\n"}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    cr_assert_str_eq(succeeds("printf '%s' | cleat predict run/model.safetensors /dev/stdin", cases[i][0])->out,
                     cases[i][1]);
}

Test(texts, tabs_need_no_quoting) {
  succeeds("cleat train m.yaml --out run");
  const char *const files[] = {
      "review\tmood\n\"good\tup\nbad\tdown\ngood\"\tup\n", "review\tmood\n\"good\" good\tup\n\nbad\tdown\ngood\tup\n",
      "mood\treview\nup\tgood\ndown\tbad\nup\t\"good", "mood\treview\nup\t\"good\ngood\"\ndown\tbad\nup\tgood\n",
      "\"mood\"\t\"review\"\nup\t\"good\ngood\tgood\"\ndown\tbad\nup\tgood\n"};
  for (int i = 0; i < COUNT_OF(files); i++) {
    write_text("new.tsv", "%s", files[i]);
    const outcome *run = succeeds("cleat predict run/model.safetensors new.tsv");
    cr_assert_str_eq(run->out, "up\ndown\nup\n", "%s", files[i]);
    cr_assert_eq(strstr(run->err, "quotation marks are read as text") != NULL, i < 3, "%s", files[i]);
  }
}

Test(texts, the_vocabulary_is_the_commonest_tokens) {
  expect_described("", "\"vocabulary\":[\"<unk>\",\"a\",\"film\",\"good\",\",\",\"bad\"]");
  expect_described("", "\"rows\":\"6\"");
  expect_described("--set data.train.min_count=11", "[\"<unk>\",\"a\",\"film\",\"good\"]");
  expect_described("--set data.train.max_vocabulary=3", "[\"<unk>\",\"a\",\"film\"]");
  expect_described("--set data.train.max_length=2 --set data.train.lowercase=false",
                   "[\"<unk>\",\"A\",\"a\",\"bad\",\"good\"]");
  expect_described("--set data.train.tokens=characters --set data.train.max_vocabulary=3", "[\"<unk>\",\" \",\"o\"]");
  fails(1, "no token occurs 99 times", "cleat train m.yaml --out none --set data.train.min_count=99");
  fails(1, "the vocabulary needs 6 rows, not 5", "cleat train m.yaml --out none --set model.words.rows=5");
}

Test(texts, held_out_rows_add_no_token) {
  succeeds("{ echo review,mood; for i in $(seq 20); do echo w$i,$((i %% 2)); done; echo ,1; echo w,; } >t.csv");
  const outcome *run = succeeds("cleat train m.yaml --out run --set data.valid=0.25");
  cr_assert(strstr(run->err, "the vocabulary has 15 words") && strstr(run->err, "t.csv:22: skipped this row"));
  cr_assert(strstr(run->err, "t.csv:23: from here on, skipped 1 rows that have no target"));
  /* A trained word tells its class, and a held-out one is unknown. */
  cr_assert_lt(json_field(succeeds("cat run/metrics.jsonl")->out, "loss"), 0.05);
  cr_assert_eq(json_field(succeeds("cleat eval run/model.safetensors t.csv --json")->out, "skipped"), 2);
}

Test(texts, targets_may_be_quantities_and_columns_numbered) {
  succeeds("tail -n +2 t.csv >bare.csv");
  succeeds("cleat train m.yaml --out run --set 'data.train={texts: bare.csv, text: 2, target: 4}' --set loss=mse --set "
           "epochs=99");
  cr_assert_float_eq(strtod(succeeds("echo a bad film | cleat predict run/model.safetensors /dev/stdin")->out, NULL), 1,
                     0.1);
  cr_assert_lt(json_field(succeeds("cleat eval run/model.safetensors bare.csv --json")->out, "rmse"), 0.1);
}

Test(texts, a_text_shorter_than_a_window_is_padded) {
  succeeds(
      "cleat train m.yaml --out run --set 'model=[{type: embedding, units: 4}, {type: conv1d, filters: 4, kernel: 5},"
      " global_maxpool, dense]' --set batch_size=2 --set optimizer.lr=0.02");
  cr_assert_str_eq(
      succeeds(
          "printf 'a bad film\\na good, good film' | cleat predict run/model.safetensors /dev/stdin --batch-size 1")
          ->out,
      "down\nup\n");
}

Test(texts, a_model_is_built_for_max_length_and_flatten_pads_to_it) {
  succeeds("cleat train m.yaml --out run --set data.train.max_length=8 --set batch_size=1 --set optimizer.lr=0.02 "
           "--set 'model=[{type: embedding, units: 4}, {type: conv1d, filters: 4, kernel: 7}, flatten, dense]'");
  write_text("new.txt", "a bad film\na good, good film, and then some more words\n");
  cr_assert_str_eq(succeeds("cleat predict run/model.safetensors new.txt --batch-size 1")->out, "down\nup\n");
}

Test(texts, an_embedding_starts_from_vectors) {
  write_text("v.txt", "3 2\nGood 9 9\ngood 3 4\nBAD -3 -4\nother 7 7\n");
  succeeds(
      "cleat train m.yaml --out run --set 'model.words={type: embedding, name: words, vectors: v.txt, frozen: true}'");
  float weights[6][2];
  read_words("run/model.safetensors", weights[0], 12);
  cr_assert(weights[0][0] == 0 && weights[3][0] == 3 && weights[3][1] == 4 && weights[5][1] == -4);
  const int other_rows[] = {1, 2, 4};
  float others = 0;
  for (int i = 0; i < COUNT_OF(other_rows); i++)
    others = hypotf(others, hypotf(weights[other_rows[i]][0], weights[other_rows[i]][1]));
  cr_assert_float_eq(others, 5 * sqrt(3), 1e-4);
  fails(1, "units is 3, but the vectors of v.txt have 2",
        "cleat train m.yaml --out none --set model.words.vectors=v.txt --set model.words.units=3");
  fails(1, "not a pipe", "cat v.txt | cleat train m.yaml --out none --set model.words.vectors=/dev/stdin");
  fails(1, "v.gz: unexpected end of file",
        "gzip <v.txt | head -c 35 >v.gz; cleat train m.yaml --out none --set model.words.vectors=v.gz");
  succeeds("rm v.txt && cleat eval run/model.safetensors t.csv");
  succeeds("cleat train m.yaml --out run --resume --set epochs=21 "
           "--set 'model.words={type: embedding, name: words, vectors: v.txt, frozen: true}'");
}

Test(texts, fine_tuning_keeps_each_word_and_class) {
  succeeds("cleat train m.yaml --out run");
  write_text("more.csv", "review,mood\nbad plot,down\ngood plot,up\nso so,flat\n");
  succeeds("cleat train run/model.safetensors --out tuned --set data.train.texts=more.csv --set data.valid=0 --set "
           "optimizer.lr=1e-9");
  float before[6][2];
  float after[8][2];
  read_words("run/model.safetensors", before[0], 12);
  read_words("tuned/model.safetensors", after[0], 16);
  for (int row = 0; row < 8; row++) cr_assert_float_eq(after[row][1], before[row < 6 ? row : 0][1], 1e-6);
  cr_assert_eq(json_field(succeeds("cleat eval tuned/model.safetensors t.csv --json")->out, "accuracy"), 1);

  write_text("v.txt", "good 9 9\nplot 3 4\n");
  succeeds("cleat train run/model.safetensors --out seeded --set data.train.texts=more.csv --set data.valid=0 --set "
           "model.words.vectors=v.txt --set model.words.frozen=true");
  read_words("seeded/model.safetensors", after[0], 16);
  cr_assert(after[3][1] == before[3][1] && after[6][1] == 4);
}

Test(texts, mistakes_are_named) {
  const char *const cases[][2] = {
      {"'model=[flatten, dense]'", "must begin with an embedding"},
      {"data.train.text=body", "there is no column \"body\""},
      {"data.train.text=mood", "the same column"},
      {"data.train.tokens=letters", "unknown tokens \"letters\""},
      {"'data.valid={texts: t.csv, tokens: characters}'", "give `tokens` only for the training data"},
      {"data.train.texts=long.csv", "long.csv:22: the text has over 65536 tokens"},
  };
  succeeds("{ cat t.csv; echo z,$(seq 70000),up,5; } >long.csv");
  for (int i = 0; i < COUNT_OF(cases); i++) fails(1, cases[i][1], "cleat train m.yaml --out run --set %s", cases[i][0]);
}
