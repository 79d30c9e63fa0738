#include "inputs/lines/lines.h"

#include "base/text.h"
#include "io/image.h"

#include <math.h>

/* In heights. Anything longer is a rule or a stray strip, and would take a batch's memory with it. */
enum { LONGEST_LINE = 512 };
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

static bool scale_line(error_state *problem, const char *name, const grey_image *scan, int height, grey_image *scaled) {
  const double width = fmax(nearbyint((double)scan->width * height / scan->height), 1);
  if (scan->width / scan->height >= LONGEST_LINE)
    return FAIL(problem, "%s: at %d by %d pixels it is too thin to be a line of text", name, scan->width, scan->height);
  if (scan->height >= SHORTEST_PAGE && scan->width / 2 < scan->height)
    return FAIL(problem, "%s: at %d by %d pixels it is a page; cut it into lines first", name, scan->width,
                scan->height);
  return image_resize(problem, scan, (int)width, height, scaled);
}

bool lines_add_image(cleat_dataset *lines, const char *path, error_state *problem) {
  grey_image scan;
  if (!image_read(problem, path, &scan)) return false;
  const bool added = lines_add_scan(lines, path, &scan, problem);
  free(scan.pixels);
  return added;
}

bool lines_add_scan(cleat_dataset *lines, const char *name, const grey_image *scan, error_state *problem) {
  error_state *err = &lines->ctx->error;
  grey_image image;
  if (!scale_line(problem, name, scan, lines->inputs.example.dims[1], &image)) return false;
  uint8_t *ink = field_append(err, &lines->inputs, lines->count, image.width);
  for (int i = 0; ink && i < image.width * image.height; i++) ink[i] = (uint8_t)(255 - image.pixels[i]);
  free(image.pixels);
  const bool seems_a_page = scan->height >= SHORTEST_LIKELY_PAGE && scan->width / 2 < scan->height;
  if (seems_a_page && lines->oversized.count++ == 0) lines->oversized.first = lines->count;
  lines->files.items[lines->files.count++] = new_text(err, "%s", name);
  lines->count++;
  return !err->failed;
}
