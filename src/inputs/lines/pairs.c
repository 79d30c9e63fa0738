/* Line images, each beside its transcription. */
#include "inputs/lines/lines.h"

#include "base/text.h"
#include "inputs/lines/transcription.h"

/* One line may lie there in all of these forms, before its extension, and in several formats. */
static const char *const form_endings[] = {"", ".nrm", ".bin"};
enum { FORMS = COUNT_OF(form_endings) };

static size_t extension_length(const char *image) { return strlen(image) - (size_t)stem_length(image); }

static int form_of(const char *image) {
  const size_t stem = (size_t)stem_length(image);
  for (int form = FORMS - 1; form > 0; form--) {
    const size_t length = strlen(form_endings[form]);
    if (stem >= length && strncasecmp(image + stem - length, form_endings[form], length) == 0) return form;
  }
  return 0;
}

static size_t ending_length(const char *image) {
  return strlen(form_endings[form_of(image)]) + extension_length(image);
}

/* The path with the last `cut` characters replaced, if there is such a file. The caller frees it. */
static char *find_sibling(error_state *err, const char *path, size_t cut, const char *ending) {
  char *sibling = new_text(err, "%.*s%s", (int)(strlen(path) - cut), path, ending);
  if (sibling && file_exists(sibling)) return sibling;
  free(sibling);
  return NULL;
}

/* The first that exists is used: every form as a PNG, and then in each other format. */
static bool has_better_form(error_state *err, const char *image) {
  const int own = image_extension_of(image) * FORMS + form_of(image);
  char *better = NULL;
  for (int rank = 0; rank < own && rank < READABLE_EXTENSIONS * FORMS && !better; rank++) {
    char ending[16];
    format_text(ending, sizeof ending, "%s%s", form_endings[rank % FORMS], image_extensions[rank / FORMS]);
    better = find_sibling(err, image, ending_length(image), ending);
  }
  const bool found = better != NULL;
  free(better);
  return found;
}

static bool read_text_for(error_state *problem, const char *image, const line_settings *settings, code_points *text,
                          bool *guessed) {
  const size_t cuts[] = {ending_length(image), extension_length(image)};
  char *path = NULL;
  for (int i = 0; i < COUNT_OF(cuts) && !path; i++) {
    path = find_sibling(problem, image, cuts[i], ".gt.txt");
    if (!path) path = find_sibling(problem, image, cuts[i], ".txt");
  }
  if (!path)
    return FAIL(problem, "%s: it has no transcription %.*s.gt.txt", image, (int)(strlen(image) - cuts[0]), image);
  const bool read = transcription_read(problem, path, settings, text, guessed);
  free(path);
  return read;
}

static void drop_last_image(cleat_dataset *lines) {
  lines->count--;
  lines->files.count--;
  free(lines->files.items[lines->files.count]);
}

/* Returns whether the pair was added with a text whose encoding had to be guessed. */
static bool add_pair(cleat_dataset *lines, const char *path, const line_settings *settings, const listener *notices) {
  error_state problem = {0};
  code_points text = {0};
  bool guessed = false;
  const int oversized_before = lines->oversized.count;
  /* The image comes first, so that another format is named as such even if it has no text either. */
  if (lines_add_image(lines, path, settings, &problem)) {
    if (read_text_for(&problem, path, settings, &text, &guessed) && text.count == 0 &&
        dark_fraction(lines, lines->count - 1) > 0)
      error_set(&problem, "%s: it has ink, but its transcription is empty", path);
    if (problem.failed)
      drop_last_image(lines);
    else
      lines_add_text(lines, &text, notices);
  }
  if (problem.failed) {
    notify(notices, "skipped %s", problem.message);
    lines->unreadable++;
    lines->oversized.count = oversized_before;
  }
  free(text.items);
  return guessed && !problem.failed;
}

void lines_add_pairs(cleat_dataset *lines, const path_list *files, const line_settings *settings,
                     const listener *notices) {
  int copies = 0;
  bool has_guessed = false;
  for (int i = 0; i < files->count && healthy(lines->ctx); i++) {
    const char *path = files->items[i];
    if (is_page_file(path)) continue;
    if (has_better_form(&lines->ctx->error, path)) {
      copies++;
    } else if (add_pair(lines, path, settings, notices) && !has_guessed) {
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
