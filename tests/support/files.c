#include "support/files.h"

#include "io/array_file.h"

#include <ftw.h>
#include <limits.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch_folder[PATH_MAX];

void enter_scratch_folder(void) {
  const char *parent = getenv("TMPDIR");
  format_text(scratch_folder, sizeof scratch_folder, "%s/cleat-test-XXXXXX", parent ? parent : "/tmp");
  cr_assert(mkdtemp(scratch_folder) && chdir(scratch_folder) == 0);
  setenv("CLEAT_CACHE_DIR", scratch_folder, true); /* away from the user's own tuning */
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

void leave_scratch_folder(void) {
  close_contexts();
  nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void write_bytes(const char *path, const void *data, size_t size) {
  FILE *stream = fopen(path, "wb");
  cr_assert(stream && fwrite(data, 1, size, stream) == size && fclose(stream) == 0, "cannot write %s", path);
}

enum { TEXT_CAPACITY = 4096 };

#define FORMAT_INTO(text, format)                                                                                      \
  char text[TEXT_CAPACITY];                                                                                            \
  va_list arguments;                                                                                                   \
  va_start(arguments, format);                                                                                         \
  format_list(text, sizeof(text), format, arguments);                                                                  \
  va_end(arguments)

void write_text(const char *path, const char *format, ...) {
  FORMAT_INTO(text, format);
  write_bytes(path, text, strlen(text));
}

void write_npy(const char *path, shape s, const float *values) {
  error_state err = {0};
  cr_assert(npy_write(&err, path, s, values), "%s", err.message);
}

bool same_files(const char *a, const char *b) { return shell("cmp %s %s", a, b)->status == 0; }

static void read_output(const char *path, char *text) {
  error_state err = {0};
  bytes contents;
  cr_assert(file_read(&err, path, LARGEST_JSON, &contents), "%s", err.message);
  format_text(text, OUTPUT_CAPACITY, "%s", (const char *)contents.data);
  free(contents.data);
}

const outcome *shell(const char *format, ...) {
  static outcome result;
  FORMAT_INTO(command, format);
  char script[2 * TEXT_CAPACITY];
  format_text(script, sizeof script, "PATH='%s':'%s/examples':$PATH; { %s; } >.out 2>.err", BUILD_FOLDER, BUILD_FOLDER,
              command);
  pid_t child;
  int status = 0;
  cr_assert(posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", script, NULL}, environ) == 0 &&
            waitpid(child, &status, 0) == child);
  result.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  read_output(".out", result.out);
  read_output(".err", result.err);
  cr_assert(!strstr(result.err, "Sanitizer") && !strstr(result.err, "runtime error"), "%s\n%s", command, result.err);
  return &result;
}

const outcome *succeeds(const char *format, ...) {
  FORMAT_INTO(command, format);
  const outcome *result = shell("%s", command);
  cr_assert_eq(result->status, 0, "%s\n%s%s", command, result->out, result->err);
  return result;
}

const outcome *fails(int status, const char *part, const char *format, ...) {
  FORMAT_INTO(command, format);
  const outcome *result = shell("%s", command);
  cr_assert(result->status == status && strstr(result->err, part), "%s\nexpected status %d and \"%s\", got %d and:\n%s",
            command, status, part, result->status, result->err);
  return result;
}

double json_field(const char *text, const char *key) {
  char quoted[64];
  format_text(quoted, sizeof quoted, "\"%s\": ", key);
  const char *last = NULL;
  for (const char *at = text; (at = strstr(at, quoted)); at++) last = at;
  cr_assert(last, "no %s in %s", key, text);
  return strtod(last + strlen(quoted), NULL);
}

void write_blobs(void) {
  float x[BLOBS][4];
  float y[BLOBS];
  random_stream random = random_open(1, FOR_WEIGHTS, 0);
  for (int i = 0; i < BLOBS; i++) {
    y[i] = (float)(i % 3);
    for (int j = 0; j < 4; j++) x[i][j] = (float)((j == i % 3 ? 3 : 0) + 0.4 * random_normal(&random));
  }
  write_npy("x.npy", SHAPE(BLOBS, 4), &x[0][0]);
  write_npy("y.npy", SHAPE(BLOBS), y);
  write_text("blobs.yaml", "data:\n"
                           "  train: {inputs: x.npy, targets: y.npy}\n"
                           "  valid: {inputs: x.npy, targets: y.npy}\n"
                           "model:\n"
                           "  - {type: dense, name: fc1, units: 9}\n"
                           "  - {type: tanh}\n"
                           "  - {type: dense, name: out}\n"
                           "loss: cross_entropy\n"
                           "optimizer: {rule: adam, lr: 0.03}\n"
                           "epochs: 4\n"
                           "batch_size: 16\n");
}
