#include "inputs/lines/lines.h"

#include "base/text.h"
#include "inputs/lines/scale.h"

/* In pixels, for an image under twice as wide as it is high. */
enum { SHORTEST_PAGE = 1000, SHORTEST_LIKELY_PAGE = 300 };

static const example_wording line_wording = {
    .labels = "characters",
    .remedy = "; a model with less pooling or a greater height gives more",
    .no_frames = "it is too narrow to give the model a single frame",
};

cleat_dataset *lines_create(cleat_context *ctx, const char *source, int height, int capacity) {
  cleat_dataset *lines = dataset_create(ctx);
  if (!lines) return NULL;
  lines->wording = &line_wording;
  if (field_begin_ragged(&ctx->error, &lines->inputs, source, HOLDS_PIXELS, SHAPE(1, height, 1), capacity))
    (void)RESERVE(&ctx->error, lines->files, (size_t)capacity + 1);
  return dataset_if_healthy(lines);
}

bool lines_add_image(cleat_dataset *lines, const char *path, const line_settings *settings, error_state *problem) {
  image_file file;
  if (!image_file_read(problem, path, &file)) return false;
  if (settings->only_png && !file.is_png) error_set(problem, "%s: the run began when only PNG was read", path);
  /* Models have been trained on PNG files as they are stored. */
  const bool is_added = !problem->failed &&
                        image_turn_upright(problem, &file.image, file.is_png ? UPRIGHT : file.orientation) &&
                        lines_add_scan(lines, path, &file.image, settings, problem);
  free(file.image.pixels);
  return is_added;
}

bool lines_add_scan(cleat_dataset *lines, const char *name, const grey_image *scan, const line_settings *settings,
                    error_state *problem) {
  const bool is_squat = scan->width / 2 < scan->height;
  if (is_squat && scan->height >= SHORTEST_PAGE)
    return FAIL(problem, "%s: at %d by %d pixels it is a page; cut it into lines first, or give its ALTO or PAGE file",
                name, scan->width, scan->height);
  grey_image image;
  if (scale_line(problem, scan, settings, &image)) {
    if (is_squat && scan->height >= SHORTEST_LIKELY_PAGE && lines->oversized.count++ == 0)
      lines->oversized.first = lines->count;
    lines_add_scaled(lines, name, &image);
  }
  free(image.pixels);
  return (!problem->failed || FAIL_WITHIN(problem, "%s", name)) && healthy(lines->ctx);
}

bool lines_add_scaled(cleat_dataset *lines, const char *name, const grey_image *image) {
  error_state *err = &lines->ctx->error;
  uint8_t *ink = field_append(err, &lines->inputs, lines->count, image->width);
  for (int i = 0; ink && i < image->width * image->height; i++) ink[i] = (uint8_t)(WHITE - image->pixels[i]);
  lines->files.items[lines->files.count++] = new_text(err, "%s", name);
  lines->count++;
  return !err->failed;
}

void lines_add_text(cleat_dataset *lines, const code_points *text, const listener *notices) {
  error_state *err = &lines->ctx->error;
  const size_t size = size_of_elements(text->count);
  int32_t *stored = field_append(err, &lines->texts, lines->count - 1, text->count);
  int32_t *read_back = stored && size ? NEW(err, int32_t, text->count) : NULL;
  if (!read_back) return;
  memcpy(stored, text->items, size);
  swap_visual_order(err, stored, text->count);
  memcpy(read_back, stored, size);
  swap_visual_order(err, read_back, text->count);
  if (!err->failed && memcmp(read_back, text->items, size) != 0)
    notify(notices, "%s: its page order fits more than one reading order, so a prediction may swap some words",
           lines->files.items[lines->count - 1]);
  free(read_back);
}
