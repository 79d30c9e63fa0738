#include "model/draw.h"
#include "support/files.h"

/* After "one", only the word before tells what comes. */
static void set_up(void) {
  enter_scratch_folder();
  succeeds("for i in $(seq 60); do echo 'Red one two, blue one three.'; done >c.txt");
  write_text("m.yaml", "data: {train: {corpus: c.txt, window: 20, tokens: words}}\n"
                       "model: [{type: embedding, units: 16}, {type: lstm, name: core, units: 16}, dense]\n"
                       "loss: cross_entropy\noptimizer: {lr: 0.03}\nepochs: 60\n");
}

TestSuite(corpus, .init = set_up, .fini = leave_scratch_folder);

Test(corpus, each_kind_of_model_continues_the_text) {
  const char *const cores[] = {
      "{type: lstm, units: 16}", "{type: gru, units: 16, layers: 2}",
      ("{type: block, layers: [{type: positions, kind: learned, length: 20}, {type: gru, units: 16}, "
       "{type: attention, name: a, causal: true}, {type: add, from: [a, input]}]}")};
  for (int i = 0; i < COUNT_OF(cores); i++) {
    succeeds("cleat train m.yaml --out run --overwrite --set 'model.core=%s'", cores[i]);
    cr_assert_str_eq(
        succeeds("cleat generate run/model.safetensors --prompt 'Red one' --count 24 --temperature 0")->out,
        "Red one two, blue one three.\nRed one two, blue one three.\nRed one two, blue one three.\n", "%s", cores[i]);
  }
}

static bool append_token(void *user, const char *text) {
  append_text(user, 256, "%s", text);
  return true;
}

static bool keep_last_likeliest(void *user, const cleat_prediction *prediction) {
  *(char *)user = prediction->text[strlen(prediction->text) - 1];
  return true;
}

/* The model is untrained, and its large weights make each answer depend on much of what came before. */
Test(corpus, the_carried_state_gives_what_the_whole_text_does) {
  succeeds("for i in $(seq 20); do printf abcdefgh; done >c.txt");
  succeeds(
      "cleat train m.yaml --out run --set 'data.train={corpus: c.txt}' --set epochs=1 --set optimizer.lr=1e-9 --set "
      "'model=[{type: embedding, units: 8}, {type: lstm, units: 16, layers: 2, init: normal}, "
      "{type: gru, units: 16, init: normal}, {type: dense, init: normal}]'");
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_model *model = cleat_model_load(ctx, "run/model.safetensors");
  cleat_generate_options options;
  cleat_generate_options_init(&options);
  options.count = 12;
  options.temperature = 0;
  char text[256] = "cab";
  cleat_generate(model, "cab", &options, append_token, text);
  int compared = 0;
  for (size_t length = strlen(text) - 1; length >= 3; length--) {
    const char generated = text[length];
    char predicted = 0;
    text[length] = '\0';
    cleat_predict(model, &(cleat_source){.form = CLEAT_TEXT, .data = text}, 1, NULL, keep_last_likeliest, &predicted);
    if (predicted == '>') continue; /* of the unknown token, which is never generated */
    cr_assert_eq(generated, predicted, "after %s", text);
    compared++;
  }
  EXPECT_OK(ctx);
  cr_assert_gt(compared, 6);
  cleat_model_destroy(model);
}

Test(corpus, bits_are_the_loss_in_base_two_without_smoothing) {
  succeeds("cleat train m.yaml --out run --set epochs=2 --set data.valid=0.2 && grep -q valid_bits_per_token "
           "run/metrics.jsonl");
  const char *plain = succeeds("cleat eval run/model.safetensors c.txt --json")->out;
  cr_assert_float_eq(json_field(plain, "bits_per_token"), json_field(plain, "loss") / log(2), 1e-5);
  cr_assert_eq(json_field(plain, "examples"), ceil((60 * 9 - 1) / 20.0));
  succeeds("cleat train m.yaml --out smooth --set 'loss={type: cross_entropy, label_smoothing: 0.2}'");
  const char *smooth = succeeds("cleat eval smooth/model.safetensors c.txt --json")->out;
  cr_assert_lt(json_field(smooth, "bits_per_token"), json_field(smooth, "loss"));
}

Test(corpus, a_seed_fixes_the_draws) {
  succeeds("cleat train m.yaml --out run --set epochs=1");
  succeeds(
      "g() { cleat generate run/model.safetensors --count 30 \"$@\"; }; [ \"$(g --seed 1)\" = \"$(g --seed 1)\" ] && "
      "[ \"$(g --seed 1)\" != \"$(g --seed 2)\" ] && [ \"$(g --top-k 1)\" = \"$(g --temperature 0)\" ] && "
      "! cleat generate run/model.safetensors --count 300 | grep unk");
  const outcome *odd = succeeds("cleat generate run/model.safetensors --prompt 'green\033' --count 0");
  cr_assert(same_text(odd->out, "green\\x1b\n") && strstr(odd->err, "1 of the prompt's 1 tokens"));
  fails(2, "--temperature must be", "cleat generate run/model.safetensors --temperature -1");
}

Test(corpus, draws_follow_the_tempered_probabilities) {
  enum { DRAWS = 20000 };
  const cleat_generate_options options = {.top_k = 2, .temperature = 0.5};
  random_stream random = random_open(0, FOR_SAMPLING, 0);
  int counts[3] = {0};
  for (int i = 0; i < DRAWS; i++)
    counts[draw_token((candidate[]){{0, 0}, {logf(2), 1}, {-0.1F, 2}}, 3, &options, &random)]++;
  cr_assert(counts[2] == 0 && fabs((double)counts[1] / DRAWS - 0.8) < 0.01);
}

Test(corpus, a_folder_skips_what_it_cannot_read) {
  succeeds("mkdir books && iconv -t UTF-16 c.txt >books/A.TXT && cp c.txt books/b.txt && : >books/empty.txt && "
           "printf 'a\\0b' >books/binary.txt && cp m.yaml books/Thumbs.db");
  const outcome *run = succeeds("cleat train m.yaml --out run --set data.train.corpus=books --set epochs=1");
  cr_assert(strstr(run->err, "skipped books/empty.txt: it is empty") && strstr(run->err, "skipped 2 of 4 files") &&
                strstr(run->err, "the vocabulary has 8 words"),
            "%s", run->err);
  cr_assert_eq(json_field(succeeds("cleat eval run/model.safetensors books --json")->out, "skipped"), 2);
  fails(1, "larger than the limit", "truncate -s 300M big.txt && cleat eval run/model.safetensors big.txt");
}

Test(corpus, fine_tuning_and_resuming_go_on_from_the_same_model) {
  succeeds("cleat train m.yaml --out run --set epochs=30 && cleat train m.yaml --out run --resume && cleat train "
           "m.yaml --out whole");
  cr_assert(same_files("run/model.safetensors", "whole/model.safetensors"));
  write_text("more.txt", "Green one four.\n");
  succeeds("cleat train run/model.safetensors --out tuned --set data.train.corpus=more.txt --set data.valid=0 --set "
           "optimizer.lr=1e-9");
  cr_assert_str_eq(succeeds("cleat generate tuned/model.safetensors --prompt 'blue ' --count 3 --temperature 0")->out,
                   "blue one three.\n");
}

Test(corpus, a_model_that_could_see_its_targets_is_refused) {
  const char *const cores[] = {"{type: lstm, units: 4, direction: both}", "attention",
                               "{type: conv1d, filters: 4, padding: 1}", "{type: groupnorm, groups: 2}",
                               "global_avgpool"};
  for (int i = 0; i < COUNT_OF(cores); i++)
    fails(1, "would show the model the tokens that it is to predict",
          "cleat train m.yaml --out run --set 'model.core=%s'", cores[i]);
  fails(1, "a corpus needs the loss cross_entropy", "cleat train m.yaml --out run --set loss=mse");
  write_blobs();
  fails(1, "only a model of a corpus generates",
        "cleat train blobs.yaml --out run --set epochs=1 && cleat generate run/model.safetensors");
}
