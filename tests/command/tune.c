#include "support/files.h"

SUITE_WITH_FILES(tune);

Test(tune, spends_its_time_on_a_models_own_kernels) {
  write_blobs();
  const outcome *result = succeeds("cleat tune blobs.yaml --budget 12");
  cr_assert(strstr(result->out, "default, ms") && strstr(result->err, "times the default's speed"), "%s%s", result->out,
            result->err);
  cr_assert_null(strstr(result->err, "lstm"), "the model has none");
}

static void edit_tuning(const char *edit) { succeeds("f=$(echo tuning-*.json); sed '%s' good >$f", edit); }

Test(tune, its_file_is_picked_up_unless_stale_damaged_or_overridden) {
  succeeds("cleat tune --budget 0.001 && cp tuning-*.json good");
  succeeds("mkdir v && cp '%s'/vectors/dense_relu.safetensors v", SOURCE_FOLDER);
  const char *const list = "cleat selftest --vectors v --builds";
  edit_tuning("s/\"settings\": {/&\"matmul.tile_rows\": 5/");
  cr_assert(strstr(succeeds("%s", list)->out, "TILE_ROWS=5"));
  cr_assert_null(strstr(succeeds("CLEAT_PRESET=cpu %s", list)->out, "TILE_ROWS=5"));

  const char *const spoilt[][2] = {
      {"s/\"settings\": {/&\"matmul.tile_rows\": 5/; s/\"driver\": \"/&old /", "stale: \"driver\""},
      {"s/\"kernels\": \"/&0/", "stale: \"kernels\""},
      {"s/\"settings\": {/&\"matmul.tile_rows\": 99/", "must be one of 4, 5"},
      {"s/\"settings\": {/&\"clblast_padded.MWG\": 64/", "incomplete"},
      {"4q", "line 5"}};
  for (int i = 0; i < COUNT_OF(spoilt); i++) {
    edit_tuning(spoilt[i][0]);
    const outcome *result = succeeds("%s", list);
    cr_assert(strstr(result->err, spoilt[i][1]) && strstr(result->err, "default settings are in use") &&
                  !strstr(result->out, "TILE_ROWS=5"),
              "%s", result->err);
  }
}

Test(tune, refuses_what_it_cannot_do) {
  fails(2, "--budget", "cleat tune --budget 0");
  fails(2, "CLEAT_PRESET", "CLEAT_PRESET=gpu cleat tune");
  fails(1, "missing.yaml", "cleat tune missing.yaml");
  fails(1, "cannot make the folder", "touch file && CLEAT_CACHE_DIR=file/in cleat tune");
  fails(1, "under the cpu preset, CLEAT_SETTINGS: unknown setting \"pool.shore\"",
        "CLEAT_SETTINGS=pool.shore=1 cleat bench adam");
}

Test(tune, profiles_name_the_kernels) {
  write_blobs();
  cr_assert(strstr(succeeds("cleat train blobs.yaml --out run --profile")->err, "step.update"));
  const outcome *result = succeeds("CLEAT_MATMUL=clblast cleat bench mlp --sizes 3,4,5 --profile --json");
  cr_assert(json_field(result->out, "ms") > 0 && strstr(result->err, "clblast_direct, small_products"), "%s",
            result->err);
}
