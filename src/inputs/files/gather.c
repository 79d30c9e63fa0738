/* A set of all the files that can be read, with their targets. */
#include "inputs/files/file_kind.h"

typedef struct {
  cleat_dataset *set;
  file_format format;
  const file_list *list;
  target_reader targets;
  const listener *notices;
} gatherer;

static bool take_file(void *user, const file_outcome *file) {
  const gatherer *g = user;
  cleat_dataset *set = g->set;
  error_state problem = {0};
  if (file->problem)
    error_set(&problem, "%s", file->problem);
  else
    g->targets.add(g->targets.user, set, file->position, &problem);
  if (!healthy(set->ctx)) return false;
  if (problem.failed) {
    notify(g->notices, "skipped %s", problem.message);
    set->unreadable++;
    return true;
  }
  set->fingerprints[set->count] = file->fingerprint;
  return file_set_add(set, g->format, g->list->paths.items[file->position], &file->example);
}

cleat_dataset *gather_files(cleat_context *ctx, file_format format, const file_list *list, target_reader targets,
                            const listener *notices) {
  error_state *err = &ctx->error;
  cleat_dataset *set = file_set_create(ctx, format, list->name, list->paths.count);
  if (!set) return NULL;
  set->unreadable = list->unclassed;
  set->fingerprints = NEW(err, uint64_t, list->paths.count);
  if (set->fingerprints)
    read_files(err, format, &list->paths, true, take_file, &(gatherer){set, format, list, targets, notices});
  if (set->count == 0)
    error_set(err, "%s: all %d of its %s were skipped", list->name, set->unreadable, format.kind->noun);
  return dataset_if_healthy(set);
}
