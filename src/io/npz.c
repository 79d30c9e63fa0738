/* NumPy's npz: a zip archive of npy files. */
#include "base/memory.h"
#include "base/text.h"
#include "io/array_file.h"

#include <zip.h>

static const char extension[] = ".npy";

typedef struct {
  packed_stream stream;
  zip_file_t *member;
} zip_stream;

bool is_zip(bytes start) { return start.size >= 4 && start.data[0] == 'P' && start.data[1] == 'K'; }

static size_t unzip_some(error_state *err, packed_stream *stream, uint8_t *to, size_t size) {
  zip_file_t *member = ((zip_stream *)stream)->member;
  size_t done = 0;
  for (zip_int64_t count; done < size && (count = zip_fread(member, to + done, size - done)); done += (size_t)count) {
    if (count > 0) continue;
    error_set(err, "its zip data is damaged: %s", zip_file_strerror(member));
    break;
  }
  return done;
}

static int find_member(error_state *err, zip_t *archive, const char *name) {
  const zip_int64_t count = zip_get_num_entries(archive, 0);
  char **names = NEW(err, char *, count + 1);
  for (zip_int64_t i = 0; i < count && !err->failed; i++) {
    const char *stored = zip_get_name(archive, (zip_uint64_t)i, 0);
    if (stored && ends_with(stored, extension))
      names[i] = new_text(err, "%.*s", (int)(strlen(stored) - strlen(extension)), stored);
    else
      error_set(err, "it is a zip archive but not an npz, since it holds %s", stored ? stored : "a nameless file");
  }
  const int found = err->failed ? -1 : choose_member(err, (const char *const *)names, name);
  for (zip_int64_t i = 0; names && i < count; i++) free(names[i]);
  free(names);
  return found;
}

static bool read_from(error_state *err, zip_t *archive, const char *name, array_file *file) {
  const int index = find_member(err, archive, name);
  if (index < 0) return false;
  zip_stat_t status;
  zip_file_t *member = zip_stat_index(archive, (zip_uint64_t)index, 0, &status) == 0
                           ? zip_fopen_index(archive, (zip_uint64_t)index, 0)
                           : NULL;
  if (!member) return FAIL(err, "its array cannot be opened: %s", zip_strerror(archive));
  zip_stream zipped = {{unzip_some, status.size}, member};
  const bool read = array_unpack(err, &zipped.stream, file);
  zip_fclose(member);
  return read || FAIL_WITHIN(err, "%s", status.name);
}

bool npz_read_array(error_state *err, bytes packed, const char *name, array_file *file) {
  zip_error_t problem;
  zip_error_init(&problem);
  zip_source_t *source = zip_source_buffer_create(packed.data, packed.size, 0, &problem);
  zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, &problem) : NULL;
  const bool read = archive ? read_from(err, archive, name, file)
                            : FAIL(err, "it is a damaged or truncated zip archive: %s", zip_error_strerror(&problem));
  if (archive)
    zip_discard(archive);
  else
    zip_source_free(source);
  zip_error_fini(&problem);
  return read;
}
