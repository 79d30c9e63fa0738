/* libFuzzer's target: the first byte chooses a reader of users' files, and the rest is the file. */
#include "base/text.h"
#include "inputs/input.h"
#include "io/description.h"
#include "io/image.h"
#include "io/unicode.h"
#include "store/checkpoint.h"

#include <sys/mman.h>
#include <unistd.h>

static void read_array(error_state *err, const char *path) {
  array_file file;
  if (array_file_read(err, path, &file) && file.array.count < 1 << 20) free(array_floats(err, &file.array));
  bytes_release(&file.contents);
}

static void read_saved(error_state *err, const char *path) {
  safetensors file;
  const tree *json = safetensors_read(err, path, &file) ? tree_get(file.metadata, "cleat_model") : NULL;
  tree *found = err->failed ? NULL : json ? tree_from_json(err, json->text, path) : checkpoint_state(err, &file);
  encoding input = {0};
  if (found && json) encoding_read(err, found, (input_needs){.targets = TARGET_LABEL_SEQUENCES}, &input);
  encoding_clear(&input);
  tree_destroy(found);
  safetensors_close(&file);
}

static void read_table(cleat_context *ctx, const char *path, const char *target, target_form form) {
  error_state *err = &ctx->error;
  tree *entry = tree_create(err, TREE_MAPPING, NULL, path);
  tree_add_text(err, entry, "table", path);
  tree_add_text(err, entry, "target", target);
  tree *description = tree_create(err, TREE_MAPPING, NULL, path);
  const fit_request request = {.entry = entry,
                               .needs = {.targets = form, .loss_name = "the loss"},
                               .kept = tree_add_branch(err, description, "input", TREE_MAPPING)};
  cleat_dataset_destroy(input_fit(ctx, &request, description, NULL));
  encoding input = {0};
  if (!err->failed && encoding_read(err, description, request.needs, &input))
    cleat_dataset_destroy(input_load(ctx, &input, (input_source){.inputs = &(cleat_source){.name = path}}, NULL));
  encoding_clear(&input);
  tree_destroy(description);
  tree_destroy(entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const int file = memfd_create("input", 0);
  if (size == 0 || write(file, data + 1, size - 1) < 0) return close(file);
  char path[32];
  format_text(path, sizeof path, "/proc/self/fd/%d", file);
  cleat_context hostside = {0}; /* none of these readers touches the device */
  error_state *err = &hostside.error;
  code_points text = {0};
  grey_image image = {0};
  switch (data[0] % 8) {
  case 0: read_array(err, path); break;
  case 1: read_saved(err, path); break;
  case 2: read_table(&hostside, path, "kind", TARGET_CLASSES); break;
  case 3: read_table(&hostside, path, "1", TARGET_QUANTITIES); break;
  case 4: read_table(&hostside, path, "2", TARGET_PROBABILITIES); break;
  case 5: tree_destroy(yaml_read(err, path)); break;
  case 6: transcription_read(err, path, (text_encoding){0}, &text, &(bool){0}); break;
  default: image_read(err, path, &image);
  }
  free(text.items), free(image.pixels);
  return close(file);
}
