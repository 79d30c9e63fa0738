/* What several of the examples need. */
#pragma once

#include <cleat/cleat.h>

#include <stdio.h>
#include <stdlib.h>

#define FASHION_MNIST(file) "/usr/share/datasets/fashion-mnist/" file "-ubyte.gz"

/* The command line's argument `index` as a number of at least 1, or `otherwise` if it is absent. */
static inline int count_argument(int argc, char **argv, int index, int otherwise) {
  if (index >= argc) return otherwise;
  char *end;
  const long value = strtol(argv[index], &end, 10);
  if (*end == '\0' && value >= 1 && value <= 1000000000) return (int)value;
  fprintf(stderr, "%s: expected a number of at least 1, not \"%s\"\n", argv[0], argv[index]);
  exit(2);
}

static inline FILE *open_or_exit(const char *path, const char *mode) {
  FILE *stream = fopen(path, mode);
  if (stream) return stream;
  perror(path);
  exit(EXIT_FAILURE);
}

static inline void close_or_exit(FILE *stream, const char *path) {
  if (!ferror(stream) && fclose(stream) == 0) return;
  perror(path);
  exit(EXIT_FAILURE);
}

static inline void *zeroed_or_exit(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (memory) return memory;
  fputs("out of memory\n", stderr);
  exit(EXIT_FAILURE);
}

static inline cleat_layer *rectified_dense(cleat_params *params, const char *name, int inputs, int units) {
  cleat_dense_options options;
  cleat_dense_options_init(&options);
  options.activation = CLEAT_RELU;
  return cleat_dense_create(params, name, inputs, units, &options);
}

/* Adam, with a rate that falls to zero over the run. */
static inline cleat_optimizer_options annealed_adam(double lr, int steps) {
  cleat_optimizer_options options;
  cleat_optimizer_options_init(&options, "adam");
  options.lr = lr;
  options.cosine_steps = steps;
  return options;
}

/* Reports any error, closes the context, and gives the exit status. */
static inline int conclude(cleat_context *ctx) {
  const bool ok = cleat_ok(ctx);
  if (!ok) fprintf(stderr, "%s\n", cleat_error(ctx));
  cleat_close(ctx);
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
