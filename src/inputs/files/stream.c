/* Reading files a batch at a time, so that any number of them can be predicted. */
#include "inputs/files/file_kind.h"

#include "base/numeric.h"

typedef struct {
  cleat_context *ctx;
  file_format format;
  const example_stream *to;
  path_list files;
  LIST(int) sources; /* the position of each one's */
  int capacity;
  cleat_dataset *waiting; /* examples that do not yet fill a batch */
  int first_waiting;      /* among the files */
} file_stream;

/* Like all that follow, it returns whether to go on. */
static bool hand_over_waiting(file_stream *s) {
  bool goes_on = healthy(s->ctx);
  if (goes_on && s->waiting)
    goes_on = s->to->take(s->to->user, s->waiting, s->sources.items + s->first_waiting, (answer_listener){0});
  cleat_dataset_destroy(s->waiting);
  s->waiting = NULL;
  return goes_on;
}

/* Earlier examples go first, which keeps the answers in order. */
static bool take_file(void *user, const file_outcome *file) {
  file_stream *s = user;
  const char *path = s->files.items[file->position];
  if (file->problem)
    return hand_over_waiting(s) && s->to->miss(s->to->user, s->sources.items[file->position], path, file->problem);
  if (!s->waiting) {
    s->waiting = file_set_create(s->ctx, s->format, path, s->capacity);
    s->first_waiting = file->position;
  }
  if (!s->waiting || !file_set_add(s->waiting, s->format, path, &file->example)) return false;
  return s->waiting->count < s->capacity || hand_over_waiting(s);
}

static bool answer_listed(file_stream *s) {
  s->capacity = min_int(s->to->batch_size, s->files.count);
  const bool goes_on = read_files(&s->ctx->error, s->format, &s->files, false, take_file, s) && hand_over_waiting(s);
  path_list_clear(&s->files);
  s->sources.count = 0;
  return goes_on;
}

static bool add_source(file_stream *s, const char *path, int position) {
  error_state problem = {0};
  list_files_of(&problem, s->format.kind, path, s->to->notices, &s->files);
  while (s->sources.count < s->files.count)
    if (!APPEND(&s->ctx->error, s->sources, position)) return false;
  return !problem.failed || (answer_listed(s) && s->to->miss(s->to->user, position, path, problem.message));
}

void stream_files(cleat_context *ctx, file_format format, const cleat_source *sources, int count,
                  const example_stream *to) {
  file_stream s = {.ctx = ctx, .format = format, .to = to};
  int position = 0;
  while (position < count && add_source(&s, sources[position].name, position)) position++;
  if (position == count) answer_listed(&s);
  cleat_dataset_destroy(s.waiting);
  path_list_clear(&s.files);
  free(s.sources.items);
}
