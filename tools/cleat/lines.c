/* cleat lines */
#include "command.h"

#include "inputs/line_export.h"
#include "io/description.h"

#include <limits.h>

static char *folder, *height;
static const char **overrides;

static tree *entry_for(error_state *err, const char *const *paths, int count) {
  tree *entry = tree_create(err, TREE_MAPPING, NULL, "cleat lines");
  tree *pages = tree_add_branch(err, entry, "pages", TREE_LIST);
  for (int i = 0; i < count; i++) tree_add_text(err, pages, NULL, paths[i]);
  if (height) tree_add_text(err, entry, "height", height);
  tree_override(err, entry, overrides);
  return entry;
}

static int run(const char *device, const char *const *operands, int count) {
  (void)device;
  if (!folder) return wrong_usage(&lines_command, "--out-dir is missing");
  if (!overrides_are_pairs(&lines_command, overrides)) return EXIT_USAGE;
  cleat_context hostside = {0};
  tree *entry = entry_for(&hostside.error, operands, count);
  export_counts counts;
  const bool is_done = !hostside.error.failed && export_lines(&hostside, entry, folder, &console, &counts);
  tree_destroy(entry);
  if (!is_done) {
    notify(&console, "%s", hostside.error.message);
    return EXIT_FAILURE;
  }
  print_as_plain_text(stdout, folder);
  printf(": wrote %d lines, and skipped %d\n", counts.written, counts.skipped);
  return EXIT_SUCCESS;
}

static const struct poptOption options[] = {
    {"out-dir", 0, POPT_ARG_STRING, &folder, 0, "the folder for each line's X.png and X.gt.txt", "DIR"},
    {"height", 0, POPT_ARG_STRING, &height, 0, "of the lines, in pixels; 48 by default", "N"},
    {"set", 0, POPT_ARG_ARGV, &overrides, 0, "a key of the pages source, as in contrast=true; repeatable", "KEY=VALUE"},
    POPT_TABLEEND};

const command lines_command = {"lines",
                               "PATH... --out-dir DIR [OPTION...]",
                               "Cut ALTO or PAGE files into lines, as training sees them",
                               1,
                               INT_MAX,
                               options,
                               run};
