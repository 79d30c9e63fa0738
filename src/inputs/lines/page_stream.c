#include "inputs/lines/page_stream.h"

#include "base/text.h"
#include "inputs/lines/out_names.h"
#include "inputs/lines/scale.h"
#include "inputs/lines/truth_pages.h"
#include "inputs/lines/words.h"

typedef struct {
  const page_stream *stream;
  page described;
  page_scan scan;
  cleat_dataset *lines;
  /* One of each for every line. */
  cut_line *cuts; /* without their pixels */
  line_reading *readings;
  int *positions;
} open_page;

/* A line that cannot be cut keeps its place among the answers, as a blank one with a problem. */
static void add_line(open_page *p, int index) {
  const line_settings *settings = p->stream->settings;
  const page_line *line = &p->described.lines.items[index];
  cut_line *cut = &p->cuts[index];
  error_state problem = {0};
  grey_image scaled;
  uint8_t column[TALLEST_LINE];
  memset(column, WHITE, sizeof column);
  const bool is_cut = cut_and_scale(&problem, &p->scan, line, settings, cut, &scaled);
  lines_add_scaled(p->lines, line->name, is_cut ? &scaled : &(grey_image){column, 1, settings->height});
  if (!is_cut) p->lines->problems[index] = new_text(&p->lines->ctx->error, "%s", problem.message);
  free(scaled.pixels);
  free(cut->image.pixels);
  cut->image.pixels = NULL;
}

static bool cut_lines(open_page *p, int position) {
  cleat_context *ctx = p->stream->ctx;
  const int count = p->described.lines.count;
  p->lines = lines_create(ctx, p->described.path, p->stream->settings->height, count);
  if (!p->lines) return false;
  p->lines->problems = NEW(&ctx->error, char *, count);
  p->cuts = NEW(&ctx->error, cut_line, count);
  p->readings = NEW(&ctx->error, line_reading, count);
  p->positions = NEW(&ctx->error, int, count);
  for (int i = 0; i < count && healthy(ctx); i++) {
    p->positions[i] = position;
    add_line(p, i);
  }
  return healthy(ctx);
}

static void keep_words(void *user, int example, const cleat_prediction *prediction) {
  const open_page *p = user;
  const double padding = (double)scaled_padding(p->stream->settings) / p->lines->inputs.lengths[example];
  const placed_line line = {&p->scan, &p->cuts[example], padding};
  read_words(&p->stream->ctx->error, prediction, line, &p->readings[example]);
}

static bool answer_lines(open_page *p, int position, const char *result) {
  const example_stream *to = p->stream->to;
  error_state *err = &p->stream->ctx->error;
  if (!cut_lines(p, position)) return false;
  report_unusual_lines(p->lines, p->stream->settings, p->stream->expects_dark, to->notices);
  const answer_listener hears = {result ? keep_words : NULL, p};
  if (p->lines->count == 0) notify(to->notices, "%s: it has no lines; segment it first", p->described.path);
  if (p->lines->count > 0 && !to->take(to->user, p->lines, p->positions, hears)) return false;
  return !result || (make_folder_for(err, result) && page_write(err, &p->described, p->readings, result));
}

static void close_page(open_page *p) {
  for (int i = 0; i < p->described.lines.count; i++) {
    if (p->cuts) cut_line_clear(&p->cuts[i]);
    if (p->readings) line_reading_clear(&p->readings[i]);
  }
  free(p->cuts);
  free(p->readings);
  free(p->positions);
  cleat_dataset_destroy(p->lines);
  free(p->scan.image.pixels);
  page_clear(&p->described);
}

bool stream_page(page_stream *stream, const char *path, int position, const char *result) {
  open_page p = {.stream = stream};
  error_state problem = {0};
  char *image = page_read(&problem, path, &p.described) ? find_image(&problem, &stream->finder, &p.described) : NULL;
  const bool is_open = image && page_scan_read(&problem, &p.described, image, &p.scan);
  const bool goes_on = is_open ? answer_lines(&p, position, result)
                               : stream->to->miss(stream->to->user, position, path, problem.message);
  free(image);
  close_page(&p);
  return goes_on;
}
