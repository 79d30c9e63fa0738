#include "support/files.h"

SUITE_WITH_FILES(examples);

/* The number that follows a label in a program's output. */
static double figure(const outcome *run, const char *label) {
  const char *at = strstr(run->out, label);
  cr_assert(at, "no \"%s\" in:\n%s", label, run->out);
  return strtod(at + strlen(label), NULL);
}

Test(examples, fashion_mnist_learns_from_c_and_from_its_model_file) {
  cr_assert(strstr(succeeds("fashion-mnist /usr/share/datasets/fashion-mnist 1")->out, "test accuracy 0.8"));
  succeeds("cleat train '%s'/examples/fashion-mnist.yaml --out run --set epochs=1", SOURCE_FOLDER);
  cr_assert_gt(json_field(succeeds("cat run/metrics.jsonl")->out, "valid_accuracy"), 0.83);
}

Test(examples, compare_rules_plots_all_five) {
  write_blobs();
  succeeds("CLEAT=cleat '%s'/examples/compare-rules.sh out blobs.yaml", SOURCE_FOLDER);
  succeeds("for rule in sgd adagrad rmsprop adadelta adam; do grep -q \">$rule<\" out/rules.svg || exit; done");
}

Test(examples, every_run_is_collapsed_correctly) {
  cr_assert(strstr(succeeds("collapse-runs")->out, "320 of 320 sequences decoded correctly"));
}

Test(examples, the_sequence_classifier_learns) {
  succeeds("cleat train '%s'/examples/sequence-classifier.yaml --out run --set epochs=1", SOURCE_FOLDER);
  cr_assert_gt(json_field(succeeds("cat run/metrics.jsonl")->out, "valid_accuracy"), 0.78);
}

/* The first images and labels of the test set, as IDX files whose count is patched to 256. */
static void write_few_clothes(void) {
  const char *folder = "/usr/share/datasets/fashion-mnist";
  succeeds("{ printf '\\0\\0\\10\\3\\0\\0\\1\\0' && zcat %s/t10k-images* | tail -c +9 | head -c %d; } >x.idx", folder,
           8 + 256 * 28 * 28);
  succeeds("{ printf '\\0\\0\\10\\1\\0\\0\\1\\0' && zcat %s/t10k-labels* | tail -c +9 | head -c 256; } >y.idx", folder);
}

Test(examples, each_graph_learns_a_few_images) {
  write_few_clothes();
  const char *const names[] = {"residual", "mobilenet", "gru", "transformer", "resnet18"};
  for (int i = 0; i < COUNT_OF(names); i++) {
    succeeds(
        "cleat train '%s'/examples/%s.yaml --out run --overwrite --set 'data={train: {inputs: x.idx, targets: y.idx}}' "
        "--set optimizer=adam --set epochs=3 --set batch_size=32",
        SOURCE_FOLDER, names[i]);
    const double first = json_field(succeeds("head -1 run/metrics.jsonl")->out, "loss");
    cr_assert_lt(json_field(succeeds("cat run/metrics.jsonl")->out, "loss"), 0.9 * first, "%s", names[i]);
  }
  cr_assert_eq(json_field(succeeds("cleat summary run/model.safetensors --json")->out, "trained"), 11175370);
}

Test(examples, the_custom_activation_has_the_right_gradient) {
  cr_assert_lt(figure(succeeds("custom-activation"), "differences:"), 1e-3);
}

Test(examples, the_optimizer_minimises_on_foreign_buffers) {
  cr_assert_lt(figure(succeeds("own-buffers"), "after:"), 0.1);
}

Test(examples, diffusion_samples_land_on_the_roll) {
  const outcome *run = succeeds("swiss-roll roll.svg 2000 && grep -q '</svg>' roll.svg");
  cr_assert(figure(run, ", trained:") < figure(run, "untrained:") / 5 && figure(run, "gaps:") < 0.05, "%s", run->out);
}

Test(examples, the_rbm_learns_to_rebuild_patches) {
  const outcome *run = succeeds("spike-and-slab filters.png 500 && test -s filters.png");
  cr_assert_lt(figure(run, "after:"), figure(run, "before:") / 4, "%s", run->out);
}

Test(examples, the_pseudo_ensemble_classifies_from_few_labels) {
  const outcome *run = succeeds("pseudo-ensemble 400 1");
  cr_assert(figure(run, "accuracy, dropout alone:") > 0.77 && figure(run, "accuracy, with the penalty:") > 0.77, "%s",
            run->out);
  cr_assert_lt(figure(run, "disagreement, with the penalty:"), 0.8 * figure(run, "disagreement, dropout alone:"), "%s",
               run->out);
}

Test(examples, word_vectors_put_numbers_together) {
  const outcome *run =
      succeeds("bible -l0 gen1:1-rev22:21 >text && printf '\\222' >>text && word-vectors text vectors 8 three");
  cr_assert(strstr(run->err, "the first of 1 bytes that are not UTF-8"), "%s", run->err);
  cr_assert(figure(run, "epoch 8, loss a pair:") < figure(run, "epoch 1, loss a pair:") / 2 &&
                strstr(run->out, " seven") && strstr(run->out, " two"),
            "%s", run->out);
  cr_assert_str_eq(succeeds("awk '{print NF}' vectors | sort -u && head -c 4 vectors")->out, "101\nthe ");
  fails(1, "empty: of its 0 words", ": >empty && word-vectors empty vectors");
  fails(1, "latin:2: it is not UTF-8", "printf 'tea\\ncaf\\351 ' >latin && word-vectors latin vectors");
}

static double train_example(const char *name, const char *settings, const char *figure_key) {
  succeeds("cleat train '%s'/examples/%s.yaml --out run --overwrite %s", SOURCE_FOLDER, name, settings);
  return json_field(succeeds("cat run/metrics.jsonl")->out, figure_key);
}

Test(examples, the_models_of_text_learn_from_a_part_of_their_data) {
  succeeds(
      "'%s'/examples/make-texts.sh . && awk 'NR %% 25 == 1' verses.csv >few.csv && head -c 30000 bible.txt >few.txt",
      SOURCE_FOLDER);
  cr_assert_lt(train_example("sentences", "--set data.train.texts=few.csv --set epochs=6", "loss"), 0.5);
  cr_assert_lt(train_example("characters", "--set data.train.corpus=few.txt --set epochs=3", "valid_bits_per_token"),
               4.2);
}

Test(examples, the_models_of_speech_learn_from_a_part_of_their_data) {
  succeeds("'%s'/examples/make-speech.sh . 8 20", SOURCE_FOLDER);
  cr_assert_gt(train_example("spoken-words", "--set data.train.audio=words", "valid_accuracy"), 0.7);
  const double first = train_example("speech", "--set data.train.audio=sentences --set epochs=1", "loss");
  cr_assert_lt(train_example("speech", "--set data.train.audio=sentences --set epochs=3", "loss"), 0.7 * first);
}

Test(examples, the_model_of_photographs_has_the_published_tensors) {
  succeeds("'%s'/examples/make-pictures.sh pictures 2", SOURCE_FOLDER);
  const char *summary =
      succeeds("cleat summary '%s'/examples/photographs.yaml --json --set data.train.images=pictures", SOURCE_FOLDER)
          ->out;
  cr_assert(strstr(summary, "\"input\": [3, 224, 224]") && strstr(summary, "layer4.0.downsample.1"));
  cr_assert_eq(json_field(summary, "trained"), 11176512 + 3 * 513);
}
