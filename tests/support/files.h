/* Files for tests, and running the built programs on them. */
#pragma once

#include "base/file.h"
#include "support/device.h"

/* For a suite's `.init` and `.fini`: each test works in an empty folder of its own. */
void enter_scratch_folder(void);
void leave_scratch_folder(void);
#define SUITE_WITH_FILES(name) TestSuite(name, .init = enter_scratch_folder, .fini = leave_scratch_folder)

void write_bytes(const char *path, const void *data, size_t size);
PRINTF_LIKE(2) void write_text(const char *path, const char *format, ...);
void write_npy(const char *path, shape s, const float *values);
bool same_files(const char *a, const char *b);

enum { OUTPUT_CAPACITY = 1 << 16 };

typedef struct {
  int status;
  char out[OUTPUT_CAPACITY], err[OUTPUT_CAPACITY];
} outcome;

/* Runs a shell command with the build's programs first on the path. The result lasts until the next call. */
PRINTF_LIKE(1) const outcome *shell(const char *format, ...);

/* The same, and checks the status; for a failure, also that standard error holds `part`. */
PRINTF_LIKE(1) const outcome *succeeds(const char *format, ...);
PRINTF_LIKE(3) const outcome *fails(int status, const char *part, const char *format, ...);

/* The number after the last `"key": ` in some JSON text. */
double json_field(const char *text, const char *key);

/* blobs.yaml, x.npy and y.npy: three classes of 4 features that a small network separates. */
enum { BLOBS = 90 };
void write_blobs(void);
