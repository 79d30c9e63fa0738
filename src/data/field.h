/* One side of a data set, its inputs or its targets. */
#pragma once

#include "io/array_file.h"
#include "tensor/tensor.h"

typedef enum { HOLDS_FLOATS, HOLDS_INTEGERS, HOLDS_PIXELS /* bytes, to be divided by 255 */ } field_contents;

/* One stored number that stands for one feature, or for a run of them of which it is the position of the only 1. */
typedef struct {
  int first_feature;
  bool is_one_hot; /* with -1 for all zeros */
} packed_column;

typedef struct {
  char *source; /* the file or folder, for messages */
  field_contents contents;
  shape example;
  void *values;                /* of the type that `contents` names, unless they are `stored` */
  array_file stored;           /* as in the file, perhaps mapped, and converted a batch at a time */
  LIST(packed_column) packing; /* if there is one, `values` has a finite number for each of these */
  bool stays_in_files;         /* so that it has no values, and the set's reader makes them */
  bool channels_last;          /* `stored` has [H, W, C] for an example of [C, H, W] */

  int32_t *lengths; /* NULL if nothing is padding */
  int length_axis;  /* of an example */
  int least_length; /* that a batch pads each example to, with zeros that count as data */
  size_t *starts;   /* if not NULL, examples are stored without padding, each from its own start */
  size_t capacity;  /* of `values` then, in elements */
} field;

void field_clear(field *f);

static inline bool field_is_present(const field *f) { return f->values || f->stored.array.data || f->stays_in_files; }

/* Takes over an array whose first axis is the examples. Bytes stay pixels if `contents` asks for that, and other types
 * become floats. */
bool field_from_array(error_state *err, field *f, const char *source, array_file file, field_contents contents);

/* Takes over values of the type that `contents` names, in place of what the field holds. */
void field_replace(field *f, void *values, field_contents contents);

/* A CRC of the first `examples`. Beyond 1 GiB it covers evenly spaced pieces that add up to that. */
uint32_t field_checksum(error_state *err, const field *f, int examples);

/* Begins a field of up to `most` examples, whose lengths run along the last axis of `example`. */
bool field_begin_ragged(error_state *err, field *f, const char *source, field_contents contents, shape example,
                        int most);

/* Makes room for the next example of such a field, and returns it to be filled. */
void *field_append(error_state *err, field *f, int example, int length);

/* An example as `runs` runs, each `stride` elements after the last, of which `filled` are not padding. */
typedef struct {
  size_t start;
  int runs, stride, filled;
} example_layout;

example_layout field_layout(const field *f, int example);

/* For a field that is not packed. */
double field_get(const field *f, size_t index);

/* For a field that is not `stored`. */
static inline const int32_t *field_integers(const field *f, int example) {
  return (const int32_t *)f->values + field_layout(f, example).start;
}

/* The first value outside padding that lies outside [low, high] and is not `exempt`. False if there is none, or if the
 * field is packed or stays in files. */
typedef struct {
  double low, high, exempt;
} value_range;
bool field_find_outlier(const field *f, int examples, value_range allowed, int *example, double *value);

/* An example's elements, as 4-byte words, with zeros for padding up to the shape `padded`. */
void field_gather(const field *f, int example, shape padded, void *out);
