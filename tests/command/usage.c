#include "support/files.h"

SUITE_WITH_FILES(usage);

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
