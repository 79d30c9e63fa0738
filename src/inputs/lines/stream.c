/* Reading lines a batch at a time, so that any number of them can be predicted. */
#include "inputs/lines/lines.h"

#include "base/numeric.h"

enum { MOST_WAITING = 1 << 16 };

typedef struct {
  cleat_context *ctx;
  int height, capacity;
  bool expects_dark;
  const example_stream *to;
  cleat_dataset *waiting; /* lines that do not yet fill a batch */
  int *positions;         /* of their sources */
  int position;           /* of the source being read */
} line_stream;

/* Like all that follow, it returns whether to go on. */
static bool hand_over_waiting(line_stream *stream) {
  const bool has_lines = stream->waiting && stream->waiting->count > 0;
  bool goes_on = healthy(stream->ctx);
  if (goes_on && has_lines) report_unusual_lines(stream->waiting, stream->expects_dark, stream->to->notices);
  if (goes_on && has_lines) goes_on = stream->to->take(stream->to->user, stream->waiting, stream->positions);
  cleat_dataset_destroy(stream->waiting);
  stream->waiting = NULL;
  return goes_on;
}

/* Earlier lines go first, which keeps the answers in order. */
static bool miss(line_stream *stream, const char *name, const error_state *problem) {
  return hand_over_waiting(stream) && stream->to->miss(stream->to->user, stream->position, name, problem->message);
}

/* `scan` is NULL for a file. */
static bool add_line(line_stream *stream, const char *name, const grey_image *scan) {
  if (!stream->waiting) stream->waiting = lines_create(stream->ctx, name, stream->height, stream->capacity);
  if (!stream->waiting) return false;
  stream->positions[stream->waiting->count] = stream->position;
  error_state problem = {0};
  if (scan)
    lines_add_scan(stream->waiting, name, scan, &problem);
  else
    lines_add_image(stream->waiting, name, &problem);
  if (problem.failed) return miss(stream, name, &problem);
  return stream->waiting->count == stream->capacity ? hand_over_waiting(stream) : healthy(stream->ctx);
}

static bool add_folder(line_stream *stream, const char *folder) {
  error_state problem = {0};
  path_list images = {0};
  bool goes_on = images_list(&problem, folder, &images);
  for (int i = 0; goes_on && i < images.count; i++) goes_on = add_line(stream, images.items[i], NULL);
  path_list_clear(&images);
  return problem.failed ? miss(stream, folder, &problem) : goes_on;
}

static bool add_source(line_stream *stream, const cleat_source *source) {
  if (source->form == CLEAT_GREY_IMAGE) {
    const grey_image scan = {.pixels = (uint8_t *)source->data, .width = source->dims[1], .height = source->dims[0]};
    return add_line(stream, source_name(source), &scan);
  }
  return is_folder(source->name) ? add_folder(stream, source->name) : add_line(stream, source->name, NULL);
}

void lines_stream(cleat_context *ctx, int height, bool expects_dark, const cleat_source *sources, int count,
                  const example_stream *to) {
  line_stream stream = {.ctx = ctx,
                        .height = height,
                        .expects_dark = expects_dark,
                        .capacity = min_int(to->batch_size, MOST_WAITING),
                        .to = to};
  stream.positions = NEW(&ctx->error, int, stream.capacity);
  if (!stream.positions) return;
  while (stream.position < count && add_source(&stream, &sources[stream.position])) stream.position++;
  hand_over_waiting(&stream);
  free(stream.positions);
}
