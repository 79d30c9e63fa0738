#include "data/lines.h"

#include "base/text.h"
#include "io/image.h"
#include "io/unicode.h"

#include <math.h>

/* In heights. Anything longer is a rule or a stray strip, and would take a batch's memory with it. */
enum { LONGEST_LINE = 512 };

cleat_dataset *lines_create(cleat_context *ctx, const char *source, int height, int capacity) {
  cleat_dataset *lines = dataset_create(ctx);
  if (lines && field_begin_ragged(&ctx->error, &lines->inputs, source, HOLDS_PIXELS, SHAPE(1, height, 1), capacity) &&
      RESERVE(&ctx->error, lines->names, capacity + 1))
    return lines;
  cleat_dataset_destroy(lines);
  return NULL;
}

static bool read_scaled(error_state *problem, const char *path, int height, grey_image *scaled) {
  grey_image scan;
  if (!image_read(problem, path, &scan)) return false;
  const double width = fmax(nearbyint((double)scan.width * height / scan.height), 1);
  const bool read =
      scan.width / scan.height < LONGEST_LINE
          ? image_resize(problem, &scan, (int)width, height, scaled)
          : FAIL(problem, "%s: at %d by %d pixels it is too thin to be a line of text", path, scan.width, scan.height);
  free(scan.pixels);
  return read;
}

bool lines_add_image(cleat_dataset *lines, const char *path, error_state *problem) {
  error_state *err = &lines->ctx->error;
  grey_image image;
  if (!read_scaled(problem, path, lines->inputs.example.dims[1], &image)) return false;
  uint8_t *ink = field_append(err, &lines->inputs, lines->count, image.width);
  for (int i = 0; ink && i < image.width * image.height; i++) ink[i] = (uint8_t)(255 - image.pixels[i]);
  free(image.pixels);
  lines->names.items[lines->names.count++] = new_text(err, "%s", path);
  lines->count++;
  return !err->failed;
}

/* X.png, X.bin.png and X.nrm.png go with X.gt.txt or X.txt. */
static bool read_text_for(error_state *problem, const char *image_path, code_points *text) {
  const int stem = (int)(strrchr(image_path, '.') - image_path), marker = (int)strlen(".bin");
  const bool marked = has_extension(image_path, ".bin.png") || has_extension(image_path, ".nrm.png");
  for (int attempt = 0; attempt < (marked ? 4 : 2); attempt++) {
    char *path = new_text(problem, "%.*s%s", stem - attempt / 2 * marker, image_path, attempt % 2 ? ".txt" : ".gt.txt");
    const bool found = path && file_exists(path);
    const bool read =
        found && transcription_read(problem, path, text) && swap_visual_order(problem, text->items, text->count);
    free(path);
    if (found) return read;
  }
  return FAIL(problem, "%s: it has no transcription %.*s.gt.txt", image_path, stem - marked * marker, image_path);
}

static void add_pair(cleat_dataset *lines, const char *path, const listener *notices) {
  error_state problem = {0};
  code_points text = {0};
  /* Another format gets its own message, even if it has no text either. */
  if (!has_extension(path, ".png")) {
    grey_image unsupported;
    image_read(&problem, path, &unsupported);
    free(unsupported.pixels);
  }
  if (!problem.failed && read_text_for(&problem, path, &text) && lines_add_image(lines, path, &problem)) {
    int32_t *codes = field_append(&lines->ctx->error, &lines->texts, lines->count - 1, text.count);
    for (int i = 0; codes && i < text.count; i++) codes[i] = text.items[i];
    if (text.count == 0) notify(notices, "%s: its transcription is empty, so it counts as a blank line", path);
  }
  if (problem.failed) {
    notify(notices, "skipped %s", problem.message);
    lines->unreadable++;
  }
  free(text.items);
}

cleat_dataset *lines_from_folder(cleat_context *ctx, const char *folder, int height, const listener *notices) {
  error_state *err = &ctx->error;
  path_list images = {0};
  cleat_dataset *lines = images_list(err, folder, &images) ? lines_create(ctx, folder, height, images.count) : NULL;
  if (lines && field_begin_ragged(err, &lines->texts, folder, HOLDS_INTEGERS, SHAPE(1), images.count))
    for (int i = 0; i < images.count && !err->failed; i++) add_pair(lines, images.items[i], notices);
  if (lines && lines->count == 0)
    error_set(err, "%s: all %d of its images were skipped, so no line is left", folder, images.count);
  path_list_clear(&images);
  if (!err->failed) return lines;
  cleat_dataset_destroy(lines);
  return NULL;
}
