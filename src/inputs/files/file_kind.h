/* Examples that are each a file, as recordings and photographs are. */
#pragma once

#include "inputs/input.h"

/* The caller frees the values. */
typedef struct {
  float *values;
  int length;
} file_example;

typedef struct {
  const char *key;  /* of a model file's entry */
  const char *noun; /* for several of them */
  bool (*has_own_extension)(const char *path);
  /* It runs on several threads at once. */
  bool (*read)(error_state *problem, const void *settings, const char *path, file_example *example);
  /* Begins a set's inputs, and appends an example to them. The second may be NULL. */
  bool (*begin)(cleat_dataset *set, const void *settings, const char *source, int capacity);
  bool (*append)(cleat_dataset *set, const void *settings, const file_example *example);
} file_kind;

typedef struct {
  const file_kind *kind;
  const void *settings;
} file_format;

/* listing.c. Appends a file, or else those of the kind in a folder and below it. Having none is an error. */
bool list_files_of(error_state *err, const file_kind *kind, const char *path, const listener *notices,
                   path_list *files);

/* The files of a set with targets. */
typedef struct {
  char *name; /* of them all, for messages */
  path_list paths;
  path_list classes; /* the name of each one's; none unless they were listed by class */
  int unclassed;     /* files that were left out for having none */
} file_list;

/* By class, each subfolder of a folder is one. A folder without any is one itself, as is that of a single file. Clear
 * the list even after a failure. */
bool file_list_read(error_state *err, const file_kind *kind, input_source source, bool by_class,
                    const listener *notices, file_list *list);
void file_list_clear(file_list *list);

/* reading.c. Gets each file in order, with its example or else its problem, and returns whether to go on. */
typedef struct {
  int position; /* among the paths */
  const char *problem;
  file_example example;
  uint64_t fingerprint;
} file_outcome;
typedef bool file_function(void *user, const file_outcome *file);

/* On all of the host's cores. */
bool read_files(error_state *err, file_format format, const path_list *paths, bool takes_fingerprints,
                file_function *take, void *user);

/* An empty set with room for `capacity` examples, and a further example for it. */
cleat_dataset *file_set_create(cleat_context *ctx, file_format format, const char *source, int capacity);
bool file_set_add(cleat_dataset *set, file_format format, const char *path, const file_example *example);

/* gather.c. Hears of the file that is to be a set's next example. With a `problem`, that is skipped instead. */
typedef struct {
  void (*add)(void *user, cleat_dataset *set, int position, error_state *problem);
  void *user;
} target_reader;

/* A file that cannot be read is named, skipped and counted. */
cleat_dataset *gather_files(cleat_context *ctx, file_format format, const file_list *list, target_reader targets,
                            const listener *notices);

/* class_folders.c. The first gives the description's `input` the classes that it finds. */
cleat_dataset *fit_classes(cleat_context *ctx, file_format format, const file_list *list, const fit_request *request,
                           const listener *notices);
cleat_dataset *load_classes(cleat_context *ctx, file_format format, const file_list *list, const encoding *input,
                            const listener *notices);

/* stream.c. An input type's `stream`. */
void stream_files(cleat_context *ctx, file_format format, const cleat_source *sources, int count,
                  const example_stream *to);
