#include "pages/find_image.h"

#include "base/text.h"
#include "io/image.h"

#include <utf8proc.h>

typedef enum { BESIDE, BELOW, ABOVE, IN_A_SIBLING, IN_A_COUSIN } nearness;

typedef struct nearby_image {
  char *path, *stem;
  nearness where;
} nearby_image;

/* Names change their case and their Unicode form on the way between systems. The caller frees it. */
static char *folded_stem(error_state *err, const char *name) {
  char *stem = new_text(err, "%.*s", stem_length(name), name);
  char *folded = stem ? (char *)utf8proc_NFKC_Casefold((const uint8_t *)stem) : NULL;
  if (!folded) return stem;
  free(stem);
  return folded;
}

static bool holds_pages(const path_list *entries) {
  for (int i = 0; i < entries->count; i++)
    if (has_extension(entries->items[i], ".xml") && page_peek(entries->items[i]) == IS_A_PAGE) return true;
  return false;
}

static void add_image(error_state *err, image_finder *finder, const char *path, nearness where) {
  if (image_extension_of(path) < 0 || !RESERVE(err, finder->images, 1)) return;
  finder->images.items[finder->images.count++] =
      (nearby_image){new_text(err, "%s", path), folded_stem(err, file_name_of(path)), where};
}

/* A folder with pages of its own is likely another document, whose images have the same names. */
static void add_folder_of_images(error_state *err, image_finder *finder, const char *folder, nearness where) {
  path_list entries = {0};
  if (folder_entries(&(error_state){0}, folder, &entries) && !holds_pages(&entries))
    for (int i = 0; i < entries.count; i++) add_image(err, finder, entries.items[i], where);
  path_list_clear(&entries);
}

static void add_level(error_state *err, image_finder *finder, const char *folder, nearness own, nearness below) {
  path_list entries = {0};
  folder_entries(&(error_state){0}, folder, &entries);
  for (int i = 0; i < entries.count; i++) {
    if (is_folder(entries.items[i]))
      add_folder_of_images(err, finder, entries.items[i], below);
    else
      add_image(err, finder, entries.items[i], own);
  }
  path_list_clear(&entries);
}

/* For trees that mirror each other, as alto/BOOK and images/BOOK do. */
static void add_cousins(error_state *err, image_finder *finder, const char *folder) {
  char *real = realpath(folder, NULL);
  char *grandparent = real ? new_text(err, "%s/../..", folder) : NULL;
  path_list trees = {0};
  if (grandparent) folder_entries(&(error_state){0}, grandparent, &trees);
  for (int i = 0; i < trees.count; i++) {
    char *cousin = new_text(err, "%s/%s", trees.items[i], file_name_of(real));
    if (cousin) add_folder_of_images(err, finder, cousin, IN_A_COUSIN);
    free(cousin);
  }
  path_list_clear(&trees);
  free(grandparent);
  free(real);
}

static int best_first(const void *a, const void *b) {
  const nearby_image *first = a;
  const nearby_image *second = b;
  if (!same_text(first->stem, second->stem)) return strcmp(first->stem, second->stem);
  if (first->where != second->where) return (int)first->where - (int)second->where;
  const int by_format = image_extension_of(first->path) - image_extension_of(second->path);
  return by_format ? by_format : strcmp(first->path, second->path);
}

static bool list_images_around(error_state *err, image_finder *finder, const char *folder) {
  if (finder->folder && same_text(finder->folder, folder)) return true;
  image_finder_clear(finder);
  char *parent = new_text(err, "%s/..", folder);
  add_level(err, finder, folder, BESIDE, BELOW);
  if (parent) add_level(err, finder, parent, ABOVE, IN_A_SIBLING);
  free(parent);
  add_cousins(err, finder, folder);
  if (err->failed) return false;
  if (finder->images.count) qsort(finder->images.items, (size_t)finder->images.count, sizeof(nearby_image), best_first);
  finder->folder = new_text(err, "%s", folder);
  return finder->folder != NULL;
}

static int first_with_stem(const image_finder *finder, const char *stem) {
  int low = 0;
  for (int high = finder->images.count; low < high;) {
    const int middle = (low + high) / 2;
    if (strcmp(finder->images.items[middle].stem, stem) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool has_very_name(const nearby_image *image, const char *name) {
  return same_text(file_name_of(image->path), name) && image_extension_of(name) < READABLE_EXTENSIONS;
}

static bool share_a_folder(const char *a, const char *b) {
  const size_t length = (size_t)(file_name_of(a) - a);
  return strncmp(a, b, length) == 0 && file_name_of(b) == b + length;
}

/* Among the nearest with a name's stem, one with that very name comes first. NULL if there is none. */
static const nearby_image *choose_by_stem(error_state *err, const image_finder *finder, const char *name) {
  char *stem = *name && finder->images.count ? folded_stem(err, name) : NULL;
  if (!stem) return NULL;
  const nearby_image *best = NULL;
  const nearby_image *rival = NULL;
  for (int i = first_with_stem(finder, stem); i < finder->images.count; i++) {
    const nearby_image *image = &finder->images.items[i];
    if (!same_text(image->stem, stem) || (best && image->where != best->where)) break;
    if (!best || has_very_name(image, name) > has_very_name(best, name)) {
      best = image;
      rival = NULL;
    } else if (has_very_name(image, name) == has_very_name(best, name) && !share_a_folder(image->path, best->path)) {
      rival = image;
    }
  }
  free(stem);
  if (rival) error_set(err, "its image may be %s or %s; put the right one beside it", best->path, rival->path);
  return best;
}

/* A format that cannot be read is left for the search, which prefers a converted copy. */
static char *follow_name(error_state *err, const char *folder, const char *name) {
  static const char *const starts[] = {"/", "/../"};
  if (!*name || image_extension_of(name) >= READABLE_EXTENSIONS) return NULL;
  if (*name == '/') return is_plain_file(name) ? new_text(err, "%s", name) : NULL;
  /* For a plain name, the search prefers nearer images to one in the folder above. */
  const bool is_plain = !strchr(name, '/') && image_extension_of(name) >= 0;
  for (int i = 0; i < (is_plain ? 1 : COUNT_OF(starts)); i++) {
    char *path = new_text(err, "%s%s%s", folder, starts[i], name);
    if (!path || is_plain_file(path)) return path;
    free(path);
  }
  return NULL;
}

static char *search(error_state *err, image_finder *finder, const char *folder, const char *name, const char *xml) {
  if (!list_images_around(err, finder, folder)) return NULL;
  const nearby_image *found = choose_by_stem(err, finder, file_name_of(name));
  if (!found) found = choose_by_stem(err, finder, file_name_of(xml));
  if (!found)
    error_set(err, "%s%s is not beside it, in the folder above, or in a folder of images within either",
              *name ? "its image " : "it names no image, and one of its own name", name);
  if (!found || err->failed) return NULL;
  /* Another book's folder of images would look the same. */
  if (found->where >= IN_A_SIBLING && !finder->has_told) {
    inform(finder->notices, "%s takes its image from another folder: %s", xml, found->path);
    finder->has_told = true;
  }
  return new_text(err, "%s", found->path);
}

/* Without the blanks around it, and with Windows's separators as ours. */
static char *tidy_name(error_state *err, const char *written) {
  static const char blanks[] = " \t\r\n";
  written += strspn(written, blanks);
  int length = (int)strlen(written);
  while (length > 0 && strchr(blanks, written[length - 1])) length--;
  char *name = new_text(err, "%.*s", length, written);
  for (char *separator = name; separator && (separator = strchr(separator, '\\'));) *separator = '/';
  return name;
}

char *find_image(error_state *err, image_finder *finder, const page *described) {
  char *folder = folder_of(err, described->path);
  char *name = tidy_name(err, described->image_name);
  char *path = err->failed ? NULL : follow_name(err, folder, name);
  if (!path && !err->failed) path = search(err, finder, folder, name, described->path);
  free(folder);
  free(name);
  if (!path) error_prefix(err, "%s", described->path);
  return path;
}

void image_finder_clear(image_finder *finder) {
  for (int i = 0; i < finder->images.count; i++) {
    free(finder->images.items[i].path);
    free(finder->images.items[i].stem);
  }
  free(finder->images.items);
  free(finder->folder);
  finder->images.items = NULL;
  finder->images.count = finder->images.capacity = 0;
  finder->folder = NULL;
}
