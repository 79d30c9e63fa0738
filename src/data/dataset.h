/* The inside of a data set. */
#pragma once

#include "base/folder.h"
#include "base/random.h"
#include "data/field.h"
#include "data/source.h"

/* Beyond this a float no longer holds every whole number. */
enum { LARGEST_LABEL = 1 << 24 };

/* An example's random distortion depends only on these. */
typedef struct {
  uint64_t seed;
  int epoch, example;
} distortion;

random_stream distortion_stream(distortion which);

/* Both run on the loading threads. A set with a reader needs neither, since that distorts. */
typedef struct {
  int (*length)(const cleat_dataset *dataset, distortion which);
  /* Writes the distorted example, with zeros for padding. */
  void (*write)(const cleat_dataset *dataset, distortion which, int padded_length, float *values);
} augmentation;

/* Makes an example from its file whenever a batch needs it, on the loading threads. */
typedef struct {
  /* `which` is NULL for no distortion. */
  bool (*read)(error_state *problem, const void *settings, const char *path, const distortion *which, float *values);
  void *settings; /* which the set frees */
} example_reader;

/* How messages speak of examples that are too short. */
typedef struct {
  const char *labels;    /* what their labels are called */
  const char *remedy;    /* for too few frames */
  const char *no_frames; /* why one gets no answer at all; NULL if an empty answer will do */
} example_wording;

struct cleat_dataset {
  cleat_context *ctx;
  owned held;
  int references;
  int count;
  field inputs, targets;   /* of which the targets may be absent */
  field texts;             /* the targets as they were written, with any symbols that have no class; may be absent */
  uint32_t texts_checksum; /* of those as they were read */
  path_list files;         /* one for each example, or none if they share the inputs' source */
  uint64_t *fingerprints;  /* of those files' contents; may be NULL */
  example_reader reader;   /* for inputs that stay in them */
  bool *skipped;           /* examples that cannot be used; may be NULL */
  char **problems;         /* why an example can get no answer, or NULL; may itself be NULL */
  int *groups;             /* the first example of the page that each is from; may be NULL */
  int unreadable;          /* examples that were left out as the set was read */
  struct {
    int count, first;
  } oversized; /* examples that seem to hold more than one */
  const example_wording *wording;
  const augmentation *augmentation; /* NULL for none */
  int32_t *least_lengths;           /* that augmentation may shrink each example to */
};

cleat_dataset *dataset_create(cleat_context *ctx);
void dataset_release(cleat_dataset *dataset);

/* How a reader ends: it gives the set back, or after an error destroys it and gives NULL. Accepts NULL. */
cleat_dataset *dataset_if_healthy(cleat_dataset *dataset);

/* An example keeps its first. */
bool dataset_set_problem(cleat_dataset *dataset, int example, const char *problem);

typedef struct {
  const char *source;
  int index; /* -1 if the example is all of its source */
} example_origin;

example_origin dataset_origin(const cleat_dataset *dataset, int example);

/* The texts if it has them, and otherwise the targets. */
static inline const field *dataset_written_targets(const cleat_dataset *dataset) {
  return field_is_present(&dataset->texts) ? &dataset->texts : &dataset->targets;
}

/* An example of a set of line images, dark on light. The caller releases it. */
bool line_as_png(error_state *err, const cleat_dataset *lines, int example, bytes *png);

uint32_t dataset_input_checksum(const cleat_dataset *dataset);
uint32_t dataset_target_checksum(const cleat_dataset *dataset);

/* Reads an array into one of the set's fields. The first one fixes the count of examples, and the rest must agree. */
bool dataset_read_field(cleat_dataset *dataset, field *f, source_list sources, field_contents contents);

/* Converts targets that were read as floats. Each must be a whole number. */
bool dataset_make_labels(cleat_dataset *dataset);
