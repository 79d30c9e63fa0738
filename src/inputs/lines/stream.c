/* Reading lines a batch at a time, so that any number of them can be predicted. */
#include "inputs/lines/page_stream.h"

#include "base/numeric.h"
#include "base/text.h"
#include "inputs/lines/out_folder.h"
#include "inputs/lines/out_names.h"

enum { MOST_WAITING = 1 << 16 };

/* A source's run of the listed files, or why it has none. */
typedef struct {
  range files;
  char *problem;
} listed_source;

typedef struct {
  page_stream pages;
  path_list files, results; /* the second is empty if nothing is to be written */
  int capacity;
  cleat_dataset *waiting; /* lines that do not yet fill a batch */
  int *positions;         /* of their sources */
  int *file_numbers;      /* or -1 for those from memory */
  int position;           /* of the source being read */
} line_stream;

static const char *result_of(const line_stream *stream, int file) {
  return file >= 0 && file < stream->results.count ? stream->results.items[file] : NULL;
}

static void write_text(void *user, int example, const cleat_prediction *prediction) {
  const line_stream *stream = user;
  error_state *err = &stream->pages.ctx->error;
  const char *path = result_of(stream, stream->file_numbers[example]);
  char *line = path ? new_text(err, "%s\n", prediction->text) : NULL;
  if (line && make_folder_for(err, path)) file_write(err, path, line, strlen(line));
  free(line);
}

/* Like all that follow, it returns whether to go on. */
static bool hand_over_waiting(line_stream *stream) {
  const example_stream *to = stream->pages.to;
  bool goes_on = healthy(stream->pages.ctx);
  if (goes_on && stream->waiting && stream->waiting->count > 0) {
    report_unusual_lines(stream->waiting, stream->pages.settings, stream->pages.expects_dark, to->notices);
    goes_on = to->take(to->user, stream->waiting, stream->positions, (answer_listener){write_text, stream});
  }
  cleat_dataset_destroy(stream->waiting);
  stream->waiting = NULL;
  return goes_on;
}

/* Earlier lines go first, which keeps the answers in order. */
static bool miss(line_stream *stream, const char *name, const char *problem) {
  const example_stream *to = stream->pages.to;
  return hand_over_waiting(stream) && to->miss(to->user, stream->position, name, problem);
}

/* `scan` is NULL for a file. */
static bool add_line(line_stream *stream, const char *name, int file, const grey_image *scan) {
  cleat_context *ctx = stream->pages.ctx;
  const line_settings *settings = stream->pages.settings;
  if (!stream->waiting) stream->waiting = lines_create(ctx, name, settings->height, stream->capacity);
  if (!stream->waiting) return false;
  stream->positions[stream->waiting->count] = stream->position;
  stream->file_numbers[stream->waiting->count] = file;
  error_state problem = {0};
  if (scan)
    lines_add_scan(stream->waiting, name, scan, settings, &problem);
  else
    lines_add_image(stream->waiting, name, settings, &problem);
  if (problem.failed) return miss(stream, name, problem.message);
  return stream->waiting->count == stream->capacity ? hand_over_waiting(stream) : healthy(ctx);
}

static bool add_file(line_stream *stream, int file) {
  const char *path = stream->files.items[file];
  if (!is_page_file(path)) return add_line(stream, path, file, NULL);
  return hand_over_waiting(stream) && stream_page(&stream->pages, path, stream->position, result_of(stream, file));
}

static bool add_source(line_stream *stream, const cleat_source *source, const listed_source *listed) {
  if (source->form == CLEAT_GREY_IMAGE) {
    const grey_image scan = {.pixels = (uint8_t *)source->data, .width = source->dims[1], .height = source->dims[0]};
    return add_line(stream, source_name(source), -1, &scan);
  }
  if (listed->problem) return miss(stream, source->name, listed->problem);
  for (int i = 0; i < listed->files.count; i++)
    if (!add_file(stream, listed->files.first + i)) return false;
  return true;
}

static bool lies_within(const char *path, const char *real_folder) {
  char *real = realpath(path, NULL);
  const size_t length = strlen(real_folder);
  const bool is_within = real && starts_with(real, real_folder) && (real[length] == '/' || real[length] == '\0');
  free(real);
  return is_within;
}

/* The folder for the results may lie within one that is read. */
static void drop_earlier_results(line_stream *stream, const char *source, int first) {
  const char *out_folder = stream->pages.to->out_folder;
  char *results = out_folder ? realpath(out_folder, NULL) : NULL;
  path_list *files = &stream->files;
  if (results && is_folder(source) && !lies_within(source, results)) {
    int kept = first;
    for (int i = first; i < files->count; i++) {
      if (lies_within(files->items[i], results) && is_recognised_page(files->items[i]))
        free(files->items[i]);
      else
        files->items[kept++] = files->items[i];
    }
    files->count = kept;
  }
  free(results);
}

static listed_source list_source(line_stream *stream, const cleat_source *source) {
  listed_source listed = {.files.first = stream->files.count};
  error_state problem = {0};
  if (source->form == CLEAT_FILE &&
      list_line_files(&problem, source->name, stream->pages.settings, stream->pages.to->notices, &stream->files))
    drop_earlier_results(stream, source->name, listed.files.first);
  listed.files.count = stream->files.count - listed.files.first;
  if (problem.failed) listed.problem = new_text(&stream->pages.ctx->error, "%s", problem.message);
  return listed;
}

/* All the files are listed first, so that no result can replace one that is still to be read. */
static void stream_sources(line_stream *stream, const cleat_source *sources, int count) {
  error_state *err = &stream->pages.ctx->error;
  const char *out_folder = stream->pages.to->out_folder;
  listed_source *listed = NEW(err, listed_source, count);
  if (!listed) return;
  for (int i = 0; i < count; i++) listed[i] = list_source(stream, &sources[i]);
  if (out_folder && !err->failed) plan_results(err, out_folder, &stream->files, &stream->results);
  while (!err->failed && stream->position < count &&
         add_source(stream, &sources[stream->position], &listed[stream->position]))
    stream->position++;
  hand_over_waiting(stream);
  for (int i = 0; i < count; i++) free(listed[i].problem);
  free(listed);
}

void lines_stream(cleat_context *ctx, const encoding *input, const cleat_source *sources, int count,
                  const example_stream *to) {
  line_settings settings;
  if (!settings_of_model(&ctx->error, input, &settings)) return;
  line_stream stream = {.pages = {.ctx = ctx,
                                  .settings = &settings,
                                  .to = to,
                                  .expects_dark = input->is_dark,
                                  .finder.notices = to->notices},
                        .capacity = min_int(to->batch_size, MOST_WAITING)};
  stream.positions = NEW(&ctx->error, int, stream.capacity);
  stream.file_numbers = NEW(&ctx->error, int, stream.capacity);
  if (healthy(ctx)) stream_sources(&stream, sources, count);
  image_finder_clear(&stream.pages.finder);
  path_list_clear(&stream.files);
  path_list_clear(&stream.results);
  free(stream.positions);
  free(stream.file_numbers);
}
