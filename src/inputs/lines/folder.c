/* A folder of line images, each beside its transcription. */
#include "inputs/lines/lines.h"

#include "base/text.h"
#include "io/unicode.h"

/* One line may lie there in all of these forms. The first that exists is used. */
static const char *const image_endings[] = {".png", ".nrm.png", ".bin.png"};

static int form_of(const char *image) {
  int form = COUNT_OF(image_endings) - 1;
  while (form > 0 && !has_extension(image, image_endings[form])) form--;
  return form;
}

/* The path with the last `cut` characters replaced, if there is such a file. The caller frees it. */
static char *find_sibling(error_state *err, const char *path, size_t cut, const char *ending) {
  char *sibling = new_text(err, "%.*s%s", (int)(strlen(path) - cut), path, ending);
  if (sibling && file_exists(sibling)) return sibling;
  free(sibling);
  return NULL;
}

static bool has_better_form(error_state *err, const char *image) {
  const int own = form_of(image);
  char *better = NULL;
  for (int form = 0; form < own && !better; form++)
    better = find_sibling(err, image, strlen(image_endings[own]), image_endings[form]);
  const bool found = better != NULL;
  free(better);
  return found;
}

static bool read_text_for(error_state *problem, const char *image, text_encoding saved_as, code_points *text,
                          bool *guessed) {
  const size_t cuts[] = {strlen(image_endings[form_of(image)]), strlen(".png")};
  char *path = NULL;
  for (int i = 0; i < COUNT_OF(cuts) && !path; i++) {
    path = find_sibling(problem, image, cuts[i], ".gt.txt");
    if (!path) path = find_sibling(problem, image, cuts[i], ".txt");
  }
  if (!path)
    return FAIL(problem, "%s: it has no transcription %.*s.gt.txt", image, (int)(strlen(image) - cuts[0]), image);
  const bool read = transcription_read(problem, path, saved_as, text, guessed);
  free(path);
  return read;
}

/* Keeps the last image's text in the order of the page. */
static void add_text(cleat_dataset *lines, code_points *text, const listener *notices) {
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

static void drop_last_image(cleat_dataset *lines) {
  lines->count--;
  lines->files.count--;
  free(lines->files.items[lines->files.count]);
}

/* Returns whether the pair was added with a text whose encoding had to be guessed. */
static bool add_pair(cleat_dataset *lines, const char *path, text_encoding saved_as, const listener *notices) {
  error_state problem = {0};
  code_points text = {0};
  bool guessed = false;
  const int oversized_before = lines->oversized.count;
  /* The image comes first, so that another format is named as such even if it has no text either. */
  if (lines_add_image(lines, path, &problem)) {
    if (read_text_for(&problem, path, saved_as, &text, &guessed) && text.count == 0 &&
        dark_fraction(lines, lines->count - 1) > 0)
      error_set(&problem, "%s: it has ink, but its transcription is empty", path);
    if (problem.failed)
      drop_last_image(lines);
    else
      add_text(lines, &text, notices);
  }
  if (problem.failed) {
    notify(notices, "skipped %s", problem.message);
    lines->unreadable++;
    lines->oversized.count = oversized_before;
  }
  free(text.items);
  return guessed && !problem.failed;
}

static void add_pairs(cleat_dataset *lines, const path_list *images, text_encoding saved_as, const listener *notices) {
  int copies = 0;
  bool has_guessed = false;
  for (int i = 0; i < images->count && healthy(lines->ctx); i++) {
    const char *path = images->items[i];
    if (has_better_form(&lines->ctx->error, path)) {
      copies++;
    } else if (add_pair(lines, path, saved_as, notices) && !has_guessed) {
      notify(notices,
             "%s: its transcription is not Unicode, so it and any others like it are read as Windows-1252; `encoding` "
             "can name another",
             path);
      has_guessed = true;
    }
  }
  const char *folder = lines->inputs.source;
  if (copies) notify(notices, "%s: left out %d images that are other forms of lines already read", folder, copies);
}

cleat_dataset *lines_from_folder(cleat_context *ctx, const char *folder, int height, text_encoding saved_as,
                                 const listener *notices) {
  error_state *err = &ctx->error;
  path_list images = {0};
  cleat_dataset *lines = images_list(err, folder, &images) ? lines_create(ctx, folder, height, images.count) : NULL;
  if (lines && field_begin_ragged(err, &lines->texts, folder, HOLDS_INTEGERS, SHAPE(1), images.count))
    add_pairs(lines, &images, saved_as, notices);
  if (lines && lines->count == 0)
    error_set(err, "%s: all %d of its images were skipped, so no line is left", folder, images.count);
  path_list_clear(&images);
  return dataset_if_healthy(lines);
}
