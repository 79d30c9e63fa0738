#include "base/file.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_system(error_state *err, const char *action, const char *path) {
  return FAIL(err, "%s: cannot %s: %s", path, action, strerror(errno));
}

uint64_t host_memory(void) { return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE); }

void bytes_release(bytes *contents) {
  if (contents->mapped)
    munmap(contents->data, contents->size);
  else
    free(contents->data);
  *contents = (bytes){0};
}

/* 0 for a pipe, which does not know its size. */
static size_t size_of_file(FILE *stream) {
  struct stat status;
  return fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
}

static bool read_stream(error_state *err, const char *path, FILE *stream, uint64_t limit, bytes *contents) {
  const size_t size = size_of_file(stream);
  for (size_t capacity = size + 4096; size <= limit && contents->size <= limit; capacity *= 2) {
    uint8_t *grown = realloc(contents->data, capacity + 1);
    if (!grown) return FAIL(err, "%s: out of host memory while reading it", path);
    contents->data = grown;
    contents->size += fread(grown + contents->size, 1, capacity - contents->size, stream);
    grown[contents->size] = 0;
    if (contents->size < capacity && contents->size <= limit)
      return !ferror(stream) || fail_system(err, "read it", path);
  }
  return FAIL(err, "%s: it is larger than the limit for such a file, %.0f MiB", path, (double)limit / MIB(1));
}

static bool obtain(error_state *err, const char *path, bool maps, uint64_t limit, bytes *contents) {
  *contents = (bytes){0};
  FILE *stream = fopen(path, "rbe");
  if (!stream) return fail_system(err, "open it", path);
  const size_t size = maps ? size_of_file(stream) : 0;
  void *pages = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(stream), 0) : MAP_FAILED;
  if (pages != MAP_FAILED) *contents = (bytes){pages, size, true};
  const bool obtained = contents->mapped || read_stream(err, path, stream, limit, contents);
  fclose(stream);
  if (!obtained) bytes_release(contents);
  return obtained;
}

bool file_read(error_state *err, const char *path, uint64_t limit, bytes *contents) {
  return obtain(err, path, false, limit, contents);
}

bool file_map(error_state *err, const char *path, bytes *contents) {
  return obtain(err, path, true, host_memory() / 4, contents);
}

bool file_exists(const char *path) { return access(path, F_OK) == 0; }

bool is_plain_file(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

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
    ok = is_folder(partial) || mkdir(partial, 0777) == 0 || is_folder(partial) ||
         fail_system(err, "make the folder", partial);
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

/* Until its folder is synced, a power cut can undo a rename. Some file systems cannot sync one. */
static void sync_folder_of(char *path) {
  char *slash = strrchr(path, '/');
  if (slash) slash[1] = '\0';
  const int folder = open(slash ? path : ".", O_RDONLY | O_CLOEXEC);
  if (folder >= 0) {
    fsync(folder);
    close(folder);
  }
}

bool file_commit(error_state *err, file_writer *writer) {
  const char *temporary = writer->temporary_path;
  if (ferror(writer->stream) || fflush(writer->stream) != 0 || (temporary && fsync(fileno(writer->stream)) != 0))
    fail_system(err, "write it", writer->path);
  if (fclose(writer->stream) != 0) fail_system(err, "write it", writer->path);
  if (temporary && !err->failed && rename(temporary, writer->real_path ? writer->real_path : writer->path) != 0)
    fail_system(err, "replace it", writer->path);
  if (temporary && err->failed) remove(temporary);
  if (temporary && !err->failed) sync_folder_of(writer->temporary_path);
  free(writer->real_path);
  free(writer->temporary_path);
  return !err->failed;
}

bool file_write(error_state *err, const char *path, const void *data, size_t size) {
  file_writer writer;
  if (!file_begin(err, &writer, path)) return false;
  fwrite(data, 1, size, writer.stream);
  return file_commit(err, &writer);
}
