#include "inputs/lines/truth_pages.h"

#include "base/text.h"
#include "pages/find_image.h"

#include <sys/stat.h>

static int count_transcribed(const page *described) {
  int count = 0;
  for (int i = 0; i < described->lines.count; i++) count += *described->lines.items[i].text != '\0';
  return count;
}

static char *key_of_image(error_state *err, const char *path) {
  char *folder = folder_of(err, path);
  struct stat status = {0};
  if (folder) stat(folder, &status);
  free(folder);
  return new_text(err, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

static void truth_page_clear(truth_page *one) {
  page_clear(&one->described);
  free(one->image);
  free(one->image_key);
}

static void add_page(error_state *err, const char *path, image_finder *finder, const listener *notices,
                     truth_pages *read) {
  error_state problem = {0};
  truth_page one = {0};
  const bool is_described = page_read(&problem, path, &one.described);
  page_forget_document(&one.described);
  if (is_described) one.image = find_image(&problem, finder, &one.described);
  if (one.image) one.image_key = key_of_image(err, one.image);
  if (one.image_key && APPEND(err, read->pages, one)) return;
  if (problem.failed) notify(notices, "skipped %s", problem.message);
  read->skipped += is_described ? one.described.lines.count : 1;
  truth_page_clear(&one);
}

/* An export in both formats may give each its own copy of the image. */
static bool are_twins(const truth_page *a, const truth_page *b) {
  if (same_text(a->image_key, b->image_key)) return true;
  struct stat first;
  struct stat second;
  return a->described.format != b->described.format && stat(a->image, &first) == 0 && stat(b->image, &second) == 0 &&
         first.st_size == second.st_size;
}

static int count_boxed(const page *described) {
  int count = 0;
  for (int i = 0; i < described->lines.count; i++) count += described->lines.items[i].is_boxed;
  return count;
}

typedef struct {
  truth_page *page;
  const char *image_name;
  int transcribed, boxed;
} ranked_page;

static int by_image_and_best_first(const void *a, const void *b) {
  const ranked_page *first = a;
  const ranked_page *second = b;
  if (!same_text(first->image_name, second->image_name)) return strcmp(first->image_name, second->image_name);
  if (first->transcribed != second->transcribed) return second->transcribed - first->transcribed;
  if (first->boxed != second->boxed) return first->boxed - second->boxed;
  return first->page < second->page ? -1 : 1;
}

/* The earlier of the ranked pages that the one at `index` repeats, or NULL. */
static const truth_page *find_better_twin(const ranked_page *ranked, int index) {
  for (int i = index - 1; i >= 0 && same_text(ranked[i].image_name, ranked[index].image_name); i--)
    if (!ranked[i].page->is_twin && are_twins(ranked[i].page, ranked[index].page)) return ranked[i].page;
  return NULL;
}

/* Of several descriptions of one image, the one with the most text counts, and then the one with the most outlines. */
static void mark_twins(error_state *err, truth_pages *read, const listener *notices) {
  ranked_page *ranked = NEW(err, ranked_page, read->pages.count);
  if (!ranked) return;
  for (int i = 0; i < read->pages.count; i++) {
    truth_page *one = &read->pages.items[i];
    ranked[i] =
        (ranked_page){one, file_name_of(one->image), count_transcribed(&one->described), count_boxed(&one->described)};
  }
  qsort(ranked, (size_t)read->pages.count, sizeof *ranked, by_image_and_best_first);
  int twins = 0;
  const char *example[2] = {0};
  for (int i = 0; i < read->pages.count; i++) {
    const truth_page *better = find_better_twin(ranked, i);
    ranked[i].page->is_twin = better != NULL;
    if (!better) read->lines += ranked[i].page->described.lines.count;
    if (!better || twins++ > 0) continue;
    example[0] = ranked[i].page->described.path;
    example[1] = better->described.path;
  }
  if (twins)
    notify(notices, "left out %d pages that describe another's image, as %s does that of %s", twins, example[0],
           example[1]);
  free(ranked);
}

bool truth_pages_read(error_state *err, const path_list *files, const listener *notices, truth_pages *read) {
  *read = (truth_pages){0};
  image_finder finder = {0};
  for (int i = 0; i < files->count && !err->failed; i++) {
    const char *path = files->items[i];
    if (!is_page_file(path)) continue;
    if (page_peek(path) == IS_OTHER_XML)
      notify(notices, "%s is neither ALTO nor PAGE, and is passed over", path);
    else
      add_page(err, path, &finder, notices, read);
  }
  image_finder_clear(&finder);
  if (!err->failed) mark_twins(err, read, notices);
  return !err->failed;
}

void truth_pages_clear(truth_pages *read) {
  for (int i = 0; i < read->pages.count; i++) truth_page_clear(&read->pages.items[i]);
  free(read->pages.items);
}
