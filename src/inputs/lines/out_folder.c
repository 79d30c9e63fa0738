#include "inputs/lines/out_folder.h"

#include "base/text.h"
#include "inputs/lines/lines.h"
#include "inputs/lines/out_names.h"
#include "pages/page.h"

#include <sys/stat.h>

typedef struct {
  dev_t device;
  ino_t inode;
} file_identity;

static int by_identity(const void *a, const void *b) {
  const file_identity *first = a;
  const file_identity *second = b;
  if (first->device != second->device) return first->device < second->device ? -1 : 1;
  return (first->inode > second->inode) - (first->inode < second->inode);
}

static bool identify(const char *path, file_identity *identity) {
  struct stat status;
  if (stat(path, &status) != 0) return false;
  *identity = (file_identity){status.st_dev, status.st_ino};
  return true;
}

static bool check_replaceable(error_state *err, const path_list *files, const path_list *results) {
  file_identity *inputs = NEW(err, file_identity, files->count);
  if (!inputs) return false;
  for (int i = 0; i < files->count; i++) identify(files->items[i], &inputs[i]);
  qsort(inputs, (size_t)files->count, sizeof *inputs, by_identity);
  for (int i = 0; i < results->count && !err->failed; i++) {
    const char *path = results->items[i];
    file_identity existing;
    if (!identify(path, &existing)) continue;
    if (bsearch(&existing, inputs, (size_t)files->count, sizeof *inputs, by_identity))
      error_set(err, "the results would overwrite the input %s; choose another folder", path);
    else if (is_page_file(path) && !is_earlier_result(path, files->items[i]))
      error_set(err,
                "the results would overwrite %s, which is no earlier result of that page, or has been edited; choose "
                "another folder",
                path);
  }
  free(inputs);
  return !err->failed;
}

/* X.jpg keeps its extension where X.png would otherwise share its result. */
static char *result_beside(error_state *err, const char *path) {
  if (is_page_file(path)) return new_text(err, "%s", path);
  const int extension = image_extension_of(path);
  int length = stem_length(path);
  for (int earlier = 0; earlier < extension; earlier++) {
    char *rival = new_text(err, "%.*s%s", stem_length(path), path, image_extensions[earlier]);
    if (rival && file_exists(rival)) length = (int)strlen(path);
    free(rival);
  }
  return new_text(err, "%.*s.pred.txt", length, path);
}

bool plan_results(error_state *err, const char *folder, const path_list *files, path_list *results) {
  path_list beside = {0};
  for (int i = 0; i < files->count && !err->failed; i++)
    path_list_add(err, &beside, result_beside(err, files->items[i]));
  if (!err->failed && name_in_folder(err, folder, &beside, results) && check_replaceable(err, files, results))
    make_folders(err, folder);
  path_list_clear(&beside);
  return !err->failed;
}
