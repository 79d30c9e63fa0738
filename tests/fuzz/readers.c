/* libFuzzer's target: the first byte chooses a reader of users' files, and the rest is the file. */
#include "base/text.h"
#include "import/kraken_meta.h"
#include "inputs/audio/log_mel.h"
#include "inputs/images/framing.h"
#include "inputs/lines/transcription.h"
#include "inputs/lines/truth_pages.h"
#include "io/description.h"
#include "io/word_vectors.h"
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

/* Fits the entry that has the path under `key`, besides some `others` in YAML, and then reads the file again. */
static void read_entry(cleat_context *ctx, const char *key, const char *path, const char *others, target_form form) {
  error_state *err = &ctx->error;
  tree *entry = yaml_parse(err, path, others);
  tree_add_text(err, entry, key, path);
  tree *description = tree_create(err, TREE_MAPPING, NULL, path);
  const fit_request request = {.entry = entry,
                               .needs = {.layout = TAKES_INDICES, .targets = form, .loss_name = "the loss"},
                               .kept = tree_add_branch(err, description, "input", TREE_MAPPING)};
  cleat_dataset_destroy(input_fit(ctx, &request, description, NULL));
  encoding input = {0};
  if (!err->failed && encoding_read(err, description, request.needs, &input))
    cleat_dataset_destroy(input_load(ctx, &input, (input_source){.inputs = &(cleat_source){.name = path}}, NULL));
  encoding_clear(&input);
  tree_destroy(description);
  tree_destroy(entry);
}

static void read_image(error_state *err, const char *path) {
  image_file file;
  if (image_file_read(err, path, &file)) image_turn_upright(err, &file.image, file.orientation);
  free(file.image.pixels);
}

static void read_vectors(error_state *err, const char *path) {
  word_vectors *file = word_vectors_open(err, path);
  float *vector = file ? NEW(err, float, word_vectors_width(file)) : NULL;
  while (vector && word_vectors_next(file) && word_vectors_read(file, vector)) continue;
  free(vector);
  word_vectors_close(file);
}

static void read_recording(error_state *err, const char *path) {
  const mel_layout layout = {.rate = 2000, .window = 50, .hop = 500, .mels = 4};
  sample_list samples;
  if (audio_file_read(err, path, layout.rate, &samples)) free(log_mel_frames(err, layout, &samples));
  free(samples.items);
}

static void read_photograph(error_state *err, const char *path, size_t variety) {
  const image_settings settings = {.size = {3, 5}, .channels = COLOURS, .zoom = 1, .flip = true, .std = {1, 1, 1}};
  float values[COLOURS * 3 * 5];
  read_framed(err, &settings, path, variety % 2 ? &(distortion){.seed = variety} : NULL, values);
}

static void cut_lines(const page *described, const line_settings *settings) {
  enum { SIDE = 64 };
  static uint8_t pixels[SIDE * SIDE] = {[SIDE * SIDE / 2 + 9] = WHITE};
  page_scan scan = {
      {pixels, SIDE, SIDE}, {1, 1}, .line_spacing = 9, .pixels_left = MOST_PAGES_OF_LINES * sizeof pixels};
  for (int i = 0; i < described->lines.count; i++) {
    cut_line cut;
    grey_image scaled;
    point corners[4];
    if (cut_and_scale(&(error_state){0}, &scan, &described->lines.items[i], settings, &cut, &scaled))
      cut_line_locate(&scan, &cut, 0, 1, corners);
    cut_line_clear(&cut);
    free(scaled.pixels);
  }
}

static void read_page(error_state *err, const char *path, size_t variety) {
  page described;
  page_peek(path);
  line_reading *readings = page_read(err, path, &described) ? NEW(err, line_reading, described.lines.count) : NULL;
  if (readings) {
    cut_lines(&described, &(line_settings){.height = 8, .scaling = variety % 3, .contrast = true});
    page_word word = {"a", 1, (double[]){1}, 1, {{0, 0}}};
    for (int i = 0; i < described.lines.count; i += 2) readings[i] = (line_reading){{&word, 1, 1}, 1};
    page_write(err, &described, readings, "/dev/null");
  }
  free(readings);
  page_clear(&described);
}

static void read_kraken(error_state *err, const char *path) {
  bytes contents;
  if (!file_read(err, path, LARGEST_JSON, &contents)) return;
  const safetensors file = {.metadata = tree_create(err, TREE_MAPPING, NULL, path)};
  tree_add_text(err, file.metadata, "kraken_meta", (const char *)contents.data);
  kraken_meta meta;
  kraken_meta_read(err, &file, &meta);
  kraken_meta_clear(&meta);
  tree_destroy(file.metadata);
  bytes_release(&contents);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const int file = memfd_create("input", 0);
  if (size == 0 || write(file, data + 1, size - 1) < 0) return close(file);
  char path[32];
  format_text(path, sizeof path, "/proc/self/fd/%d", file);
  cleat_context hostside = {0}; /* none of these readers touches the device */
  error_state *err = &hostside.error;
  code_points text = {0};
  switch (data[0] % 16) {
  case 0: read_array(err, path); break;
  case 1: read_saved(err, path); break;
  case 2: read_entry(&hostside, "table", path, "target: kind", TARGET_CLASSES); break;
  case 3: read_entry(&hostside, "table", path, "target: 1", TARGET_QUANTITIES); break;
  case 4: read_entry(&hostside, "table", path, "target: 2", TARGET_PROBABILITIES); break;
  case 5: tree_destroy(yaml_read(err, path)); break;
  case 6: transcription_read(err, path, &(line_settings){0}, &text, &(bool){0}); break;
  case 8: read_page(err, path, size); break;
  case 9: read_kraken(err, path); break;
  case 10: read_entry(&hostside, "texts", path, "{text: text, target: kind}", TARGET_CLASSES); break;
  case 11: read_entry(&hostside, "corpus", path, size % 2 ? "window: 3" : "tokens: words", TARGET_CLASSES); break;
  case 12: read_vectors(err, path); break;
  case 13: read_recording(err, path); break;
  case 14: read_photograph(err, path, size); break;
  default: read_image(err, path);
  }
  free(text.items);
  return close(file);
}
