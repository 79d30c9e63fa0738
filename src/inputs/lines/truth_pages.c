#include "inputs/lines/truth_pages.h"

#include "base/text.h"
#include "pages/find_image.h"

#include <sys/stat.h>

static int count_transcribed(const page *described) {
  int count = 0;
  for (int i = 0; i < described->lines.count; i++) count += *described->lines.items[i].text != '\0';
  return count;
}

static void truth_page_clear(truth_page *one) {
  page_clear(&one->described);
  free(one->image);
}

static void add_page(error_state *err, const char *path, image_finder *finder, const listener *notices,
                     truth_pages *read) {
  error_state problem = {0};
  truth_page one = {0};
  const bool is_described = page_read(&problem, path, &one.described);
  page_forget_document(&one.described);
  if (is_described) one.image = find_image(&problem, finder, &one.described);
  if (one.image && APPEND(err, read->pages, one)) return;
  if (problem.failed) notify(notices, "skipped %s", problem.message);
  read->skipped += is_described ? one.described.lines.count : 1;
  truth_page_clear(&one);
}

static bool have_same_contents(const char *a, const char *b) {
  struct stat first;
  struct stat second;
  if (stat(a, &first) != 0 || stat(b, &second) != 0 || first.st_size != second.st_size) return false;
  if (first.st_dev == second.st_dev && first.st_ino == second.st_ino) return true;
  error_state problem = {0};
  bytes own = {0};
  bytes other = {0};
  const bool are_mapped = file_map(&problem, a, &own) && file_map(&problem, b, &other);
  const bool are_same =
      are_mapped && own.size > 0 && own.size == other.size && memcmp(own.data, other.data, own.size) == 0;
  bytes_release(&own);
  bytes_release(&other);
  return are_same;
}

/* Of pages whose images have one stem. An export in both formats may give each its own copy, or its own format. */
static bool are_twins(const truth_page *a, const truth_page *b) {
  const bool say_the_same =
      count_transcribed(&a->described) > 0 && page_text_hash(&a->described) == page_text_hash(&b->described);
  return say_the_same || have_same_contents(a->image, b->image);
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

static int by_image_stem(const ranked_page *first, const ranked_page *second) {
  const int length = stem_length(first->image_name);
  const int longer_by = length - stem_length(second->image_name);
  return longer_by ? longer_by : strncmp(first->image_name, second->image_name, (size_t)length);
}

static int by_image_and_best_first(const void *a, const void *b) {
  const ranked_page *first = a;
  const ranked_page *second = b;
  if (by_image_stem(first, second)) return by_image_stem(first, second);
  const int by_source = first->page->described.is_recognised - second->page->described.is_recognised;
  if (by_source) return by_source;
  if (first->transcribed != second->transcribed) return second->transcribed - first->transcribed;
  if (first->boxed != second->boxed) return first->boxed - second->boxed;
  return first->page < second->page ? -1 : 1;
}

/* The earlier of the ranked pages that the one at `index` repeats, or NULL. */
static const truth_page *find_better_twin(const ranked_page *ranked, int index) {
  for (int i = index - 1; i >= 0 && by_image_stem(&ranked[i], &ranked[index]) == 0; i--)
    if (!ranked[i].page->is_twin && are_twins(ranked[i].page, ranked[index].page)) return ranked[i].page;
  return NULL;
}

/* Of several descriptions of one image, any counts before cleat's own result. Then the one with the most text does, and
 * then the one with the most outlines. */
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

static void report_recognised(const truth_pages *read, const listener *notices) {
  int count = 0;
  const char *first = NULL;
  for (int i = 0; i < read->pages.count; i++) {
    const truth_page *one = &read->pages.items[i];
    if (!one->is_twin && one->described.is_recognised && count++ == 0) first = one->described.path;
  }
  if (count)
    notify(notices, "%s is the first of %d pages whose text is cleat's own, uncorrected, and is taken for the truth",
           first, count);
}

bool truth_pages_read(error_state *err, const path_list *files, const listener *notices, truth_pages *read) {
  *read = (truth_pages){0};
  image_finder finder = {.notices = notices};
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
  if (!err->failed) report_recognised(read, notices);
  return !err->failed;
}

void truth_pages_clear(truth_pages *read) {
  for (int i = 0; i < read->pages.count; i++) truth_page_clear(&read->pages.items[i]);
  free(read->pages.items);
}
