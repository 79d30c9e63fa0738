#include "train/run_folder.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static const char *const names[RUN_FILES] = {
    "model.safetensors", "best.safetensors",         "checkpoint.safetensors",       "metrics.jsonl",
    "curves.svg",        "steady-model.safetensors", "steady-checkpoint.safetensors"};

bool run_folder_name(error_state *err, const char *path, run_folder *folder) {
  *folder = (run_folder){.lock = -1};
  for (int i = 0; i < RUN_FILES; i++) folder->paths[i] = new_text(err, "%s/%s", path, names[i]);
  return !err->failed;
}

bool run_folder_check(error_state *err, const char *path, const run_folder *folder, bool resume, bool overwrite) {
  bool holds_run = false;
  for (int i = 0; i < RUN_FILES; i++) holds_run |= file_exists(folder->paths[i]);
  const bool resumable = file_exists(folder->paths[CHECKPOINT_FILE]);
  if (!holds_run || overwrite || (resume && resumable)) return true;
  return FAIL(err, "%s already holds a run%s; choose another folder, %sor replace it with --overwrite", path,
              resumable ? "" : ", without a checkpoint", resumable ? "continue it with --resume, " : "");
}

/* file_begin calls them NAME.PID.tmp. */
static bool is_temporary(const char *name) {
  for (int i = 0; i < RUN_FILES; i++) {
    const char *rest = starts_with(name, names[i]) ? name + strlen(names[i]) : "";
    if (*rest == '.' && same_text(rest + 1 + strspn(rest + 1, "0123456789"), ".tmp")) return true;
  }
  return false;
}

/* The lock is on the folder itself, so it leaves no file, and ends with the process. Some network file systems cannot
 * lock one, which is no reason not to train. */
bool run_folder_take(error_state *err, const char *path, run_folder *folder) {
  if (!make_folders(err, path)) return false;
  folder->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder->lock < 0 || access(path, W_OK) != 0)
    return FAIL(err, "%s: cannot write in it: %s", path, strerror(errno));
  if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return FAIL(err, "%s is in use by another run; wait for it, or choose another folder", path);
  DIR *listing = opendir(path);
  for (const struct dirent *entry; listing && (entry = readdir(listing));)
    if (is_temporary(entry->d_name)) unlinkat(folder->lock, entry->d_name, 0);
  if (listing) closedir(listing);
  return true;
}

void run_folder_close(run_folder *folder) {
  if (folder->lock >= 0) close(folder->lock);
  for (int i = 0; i < RUN_FILES; i++) free(folder->paths[i]);
}
