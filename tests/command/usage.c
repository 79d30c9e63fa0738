#include "support/files.h"

SUITE_WITH_FILES(usage);
SUITE_WITH_FILES(examples);

Test(usage, every_command_has_help_and_wrong_usage_is_status_2) {
  const char *const commands[] = {"train", "eval", "predict", "devices", "selftest", "bench"};
  for (int i = 0; i < COUNT_OF(commands); i++) {
    cr_assert(strstr(succeeds("cleat %s --help", commands[i])->out, "--device"));
    fails(2, "--bogus: unknown option", "cleat %s --bogus", commands[i]);
  }
  fails(2, "Usage", "cleat");
  fails(2, "did you mean \"train\"", "cleat trian");
  fails(2, "--out is missing", "cleat train model.yaml");
  fails(2, "unknown workload", "cleat bench mpl");
}

Test(usage, devices_are_listed_or_their_absence_explained) {
  cr_assert(strstr(succeeds("cleat devices --json")->out, "\"default\": true"));
  fails(1, "pocl-opencl-icd", "mkdir none && OCL_ICD_VENDORS=none/ cleat devices");
  fails(1, "no usable OpenCL device matches \"abacus\"", "CLEAT_DEVICE=abacus cleat bench");
  fails(1, "unknown CLEAT_MATMUL \"fast\"", "CLEAT_MATMUL=fast cleat bench");
  fails(1, "cannot write the results", "cleat devices >/dev/full");
}

Test(usage, bench_counts_launches) {
  cr_assert_eq(json_field(succeeds("CLEAT_MATMUL=native cleat bench gemm --json")->out, "launches"), 1);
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
