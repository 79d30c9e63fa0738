/* Reading many files at once, and handing them over in order. */
#include "inputs/files/file_kind.h"

#include "base/numeric.h"
#include "base/text.h"

#include <zlib.h>

enum { FILES_A_THREAD = 16 }; /* whose examples are held at once */

typedef struct {
  error_state problem;
  file_example example;
  uint64_t fingerprint;
} file_slot;

typedef struct {
  file_format format;
  bool takes_fingerprints;
  char *const *paths;
  file_slot *slots;
} reading_round;

/* Of the bytes, since decoders differ in their rounding. */
static void take_fingerprint(const char *path, file_slot *slot) {
  bytes contents;
  if (!file_map(&slot->problem, path, &contents)) return;
  slot->fingerprint = (uint64_t)contents.size << 32 | crc32_z(0, contents.data, contents.size);
  bytes_release(&contents);
}

static void read_some(void *job, int first, int end) {
  const reading_round *round = job;
  for (int i = first; i < end; i++) {
    file_slot *slot = &round->slots[i];
    *slot = (file_slot){0};
    const bool is_read =
        round->format.kind->read(&slot->problem, round->format.settings, round->paths[i], &slot->example);
    if (is_read && round->takes_fingerprints) take_fingerprint(round->paths[i], slot);
  }
}

/* Frees the examples, whether or not they are all wanted. */
static bool hand_over(const file_slot *slots, range files, file_function *take, void *user) {
  bool goes_on = true;
  for (int i = 0; i < files.count; i++) {
    const file_slot *slot = &slots[i];
    const char *problem = slot->problem.failed ? slot->problem.message : NULL;
    goes_on = goes_on && take(user, &(file_outcome){files.first + i, problem, slot->example, slot->fingerprint});
    free(slot->example.values);
  }
  return goes_on;
}

bool read_files(error_state *err, file_format format, const path_list *paths, bool takes_fingerprints,
                file_function *take, void *user) {
  const int threads = min_int(count_loading_threads(err, true), paths->count - 1);
  const int capacity = FILES_A_THREAD * (max_int(threads, 0) + 1);
  workers *pool = threads > 0 ? workers_create(err, threads) : NULL;
  reading_round round = {format, takes_fingerprints, .slots = NEW(err, file_slot, capacity)};
  bool goes_on = !err->failed;
  for (int first = 0; goes_on && first < paths->count; first += capacity) {
    const range files = {first, min_int(capacity, paths->count - first)};
    round.paths = paths->items + first;
    if (pool)
      workers_begin(pool, read_some, &round, files.count);
    else
      read_some(&round, 0, files.count);
    workers_wait(pool);
    goes_on = hand_over(round.slots, files, take, user);
  }
  workers_destroy(pool);
  free(round.slots);
  return goes_on && !err->failed;
}

cleat_dataset *file_set_create(cleat_context *ctx, file_format format, const char *source, int capacity) {
  cleat_dataset *set = dataset_create(ctx);
  if (set) format.kind->begin(set, format.settings, source, capacity);
  return dataset_if_healthy(set);
}

bool file_set_add(cleat_dataset *set, file_format format, const char *path, const file_example *example) {
  error_state *err = &set->ctx->error;
  if (format.kind->append && !format.kind->append(set, format.settings, example)) return false;
  if (!path_list_add(err, &set->files, new_text(err, "%s", path))) return false;
  set->count++;
  return true;
}
