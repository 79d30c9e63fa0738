#include "inputs/corpus/windows.h"

#include "base/numeric.h"

typedef struct {
  error_state *err;
  token_reader *reader;
  text_encoding saved_as;
  const listener *notices;
  int targets_ahead; /* 1 with targets, and otherwise 0 */
  LIST(int32_t) tokens;
  LIST(range) texts; /* among the tokens */
  size_t size;       /* of all that has been read */
  int skipped;
} corpus;

/* What is wrong with this one source goes to `problem`. */
static void add_text(corpus *c, const cleat_source *source, error_state *problem) {
  const char *name = source_name(source);
  text_file file;
  if (!source_read_text(problem, source, LARGEST_CORPUS, c->saved_as, c->notices, &file)) return;
  c->size += file.size;
  if (c->size > LARGEST_CORPUS)
    error_set(c->err, "with the files before it, the corpus is over the limit of %d MiB",
              (int)(LARGEST_CORPUS / MIB(1)));
  else
    read_tokens(c->reader, file.utf8, INT_MAX);
  free(file.utf8);
  error_prefix(c->err, "%s", name);
  const int count = c->reader->numbers.count;
  if (count <= c->targets_ahead) error_set(problem, "%s: it is empty%s", name, count ? " but for one token" : "");
  if (c->err->failed || problem->failed || !RESERVE(c->err, c->tokens, count)) return;
  if (!APPEND(c->err, c->texts, (range){c->tokens.count, count})) return;
  memcpy(c->tokens.items + c->tokens.count, c->reader->numbers.items, size_of_elements(count));
  c->tokens.count += count;
}

static void add_or_skip(corpus *c, const cleat_source *source, bool is_only_one) {
  error_state problem = {0};
  add_text(c, source, &problem);
  if (!problem.failed || c->err->failed) return;
  if (is_only_one || (source->form == CLEAT_FILE && !file_exists(source->name))) {
    error_set(c->err, "%s", problem.message);
    return;
  }
  notify(c->notices, "skipped %s", problem.message);
  c->skipped++;
}

static void add_folder(corpus *c, const char *folder) {
  path_list files = {0};
  int texts = 0;
  folder_list(c->err, folder, &files);
  for (int i = 0; i < files.count && !c->err->failed; i++) {
    if (!has_extension(files.items[i], ".txt")) continue;
    add_or_skip(c, &(cleat_source){.name = files.items[i]}, false);
    texts++;
  }
  if (texts == 0) error_set(c->err, "%s: it holds no .txt files", folder);
  path_list_clear(&files);
}

static void add_sources(corpus *c, const named_sources *sources) {
  for (int i = 0; i < sources->each.count && !c->err->failed; i++) {
    const cleat_source *source = &sources->each.items[i];
    if (source->form == CLEAT_FILE && is_folder(source->name))
      add_folder(c, source->name);
    else
      add_or_skip(c, source, sources->each.count == 1);
  }
  if (c->texts.count == 0) error_set(c->err, "%s: all %d of its files were skipped", sources->name, c->skipped);
  if (c->skipped && !c->err->failed)
    notify(c->notices, "%s: skipped %d of %d files", sources->name, c->skipped, c->skipped + c->texts.count);
}

/* Fills a field with each text's tokens from the one at `shift` on, and returns the count of windows. */
static int cut_windows(const corpus *c, const char *name, int window, int shift, field *f) {
  int count = 0;
  for (int i = 0; i < c->texts.count; i++) count += divide_up(c->texts.items[i].count - c->targets_ahead, window);
  if (!field_begin_ragged(c->err, f, name, HOLDS_INTEGERS, SHAPE(1), count)) return 0;
  int example = 0;
  for (const range *text = c->texts.items; text < c->texts.items + c->texts.count; text++) {
    const int end = text->first + text->count - c->targets_ahead;
    for (int first = text->first; first < end; first += window) {
      const int length = min_int(window, end - first);
      int32_t *stored = field_append(c->err, f, example++, length);
      if (!stored) return 0;
      memcpy(stored, c->tokens.items + first + shift, size_of_elements(length));
    }
  }
  return count;
}

cleat_dataset *read_windows(cleat_context *ctx, input_source source, text_encoding saved_as, int window,
                            token_reader *reader, const listener *notices) {
  corpus c = {&ctx->error, reader, saved_as, notices, .targets_ahead = source.with_targets};
  named_sources sources;
  if (named_sources_read(c.err, source, "corpus", &sources)) add_sources(&c, &sources);
  cleat_dataset *set = dataset_create(ctx);
  if (set) {
    set->unreadable = c.skipped;
    set->count = cut_windows(&c, sources.name, window, 0, &set->inputs);
    if (source.with_targets) cut_windows(&c, sources.name, window, 1, &set->targets);
  }
  named_sources_clear(&sources);
  free(c.tokens.items);
  free(c.texts.items);
  return dataset_if_healthy(set);
}
