#include "base/file.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_system(error_state *err, const char *action, const char *path) {
  return FAIL(err, "%s: cannot %s: %s", path, action, strerror(errno));
}

/* Reads to the end, since pipes do not know their size. */
static bool read_stream(FILE *stream, bytes *contents) {
  struct stat status;
  const bool sized = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode);
  for (size_t capacity = (sized ? (size_t)status.st_size : 0) + 4096;; capacity *= 2) {
    uint8_t *grown = realloc(contents->data, capacity + 1);
    if (!grown) return false;
    contents->data = grown;
    contents->size += fread(grown + contents->size, 1, capacity - contents->size, stream);
    grown[contents->size] = 0;
    if (contents->size < capacity) return !ferror(stream);
  }
}

bool file_read(error_state *err, const char *path, bytes *contents) {
  *contents = (bytes){0};
  FILE *stream = fopen(path, "rb");
  if (!stream) return fail_system(err, "open it", path);
  const bool read = read_stream(stream, contents) || fail_system(err, "read it", path);
  fclose(stream);
  if (read) return true;
  free(contents->data);
  *contents = (bytes){0};
  return false;
}

bool file_exists(const char *path) { return access(path, F_OK) == 0; }

bool is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool make_folders(error_state *err, const char *path) {
  if (!*path) return FAIL(err, "a folder's name cannot be empty");
  char *partial = new_text(err, "%s/", path);
  bool ok = partial != NULL;
  for (char *slash = partial; ok && (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    ok = is_folder(partial) || mkdir(partial, 0777) == 0 || fail_system(err, "make the folder", partial);
  }
  free(partial);
  return ok;
}

bool file_begin(error_state *err, file_writer *writer, const char *path) {
  *writer = (file_writer){.path = path};
  struct stat status;
  if (stat(path, &status) != 0 || S_ISREG(status.st_mode)) {
    writer->real_path = realpath(path, NULL);
    writer->temporary_path = new_text(err, "%s.%ld.tmp", writer->real_path ? writer->real_path : path, (long)getpid());
  }
  if (!err->failed) writer->stream = fopen(writer->temporary_path ? writer->temporary_path : path, "wb");
  if (writer->stream) return true;
  fail_system(err, "write it", path);
  free(writer->real_path);
  free(writer->temporary_path);
  return false;
}

bool file_commit(error_state *err, file_writer *writer) {
  const char *temporary = writer->temporary_path;
  if (ferror(writer->stream) || fflush(writer->stream) != 0 || (temporary && fsync(fileno(writer->stream)) != 0))
    fail_system(err, "write it", writer->path);
  if (fclose(writer->stream) != 0) fail_system(err, "write it", writer->path);
  if (temporary && !err->failed && rename(temporary, writer->real_path ? writer->real_path : writer->path) != 0)
    fail_system(err, "replace it", writer->path);
  if (temporary && err->failed) remove(temporary);
  free(writer->real_path);
  free(writer->temporary_path);
  return !err->failed;
}
