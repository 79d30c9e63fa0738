#include "data/field.h"

#include "base/numeric.h"
#include "base/text.h"

#include <zlib.h>

void field_clear(field *f) {
  free(f->source);
  free(f->values);
  bytes_release(&f->stored.contents);
  free(f->lengths);
  free(f->starts);
  free(f->packing.items);
  *f = (field){0};
}

bool field_from_array(error_state *err, field *f, const char *source, array_file file, field_contents contents) {
  const array *a = &file.array;
  f->stored = file;
  if (a->shape.rank == 0) return FAIL(err, "%s: it is a single value, with no axis of examples", source);
  if (a->count == 0) return FAIL(err, "%s: it is empty, with the shape %s", source, SHAPE_TEXT(a->shape));
  f->source = new_text(err, "%s", source);
  f->contents = contents == HOLDS_PIXELS && !is_bytes(a->type) ? HOLDS_FLOATS : contents;
  f->example = without_batch(a->shape);
  return (f->source && check_size(err, f->example) && (contents != HOLDS_INTEGERS || array_check_integers(err, a))) ||
         FAIL_WITHIN(err, "%s", source);
}

void field_replace(field *f, void *values, field_contents contents) {
  free(f->values);
  bytes_release(&f->stored.contents);
  f->stored = (array_file){0};
  f->values = values;
  f->contents = contents;
}

static void unpack(const field *f, size_t example, float *features) {
  const float *stored = (const float *)f->values + example * (size_t)f->packing.count;
  memset(features, 0, size_of_elements((int)shape_count(f->example)));
  for (int i = 0; i < f->packing.count; i++) {
    const packed_column column = f->packing.items[i];
    if (!column.is_one_hot)
      features[column.first_feature] = stored[i];
    else if (stored[i] >= 0)
      features[column.first_feature + (int)stored[i]] = 1;
  }
}

/* Of some bytes of the features as they would lie unpacked, which is what released checkpoints hold. */
static uLong add_packed_to_crc(error_state *err, const field *f, uLong crc, size_t at, size_t size) {
  const size_t row_size = size_of_elements((int)shape_count(f->example));
  float *row = allocate(err, 1, row_size);
  while (row && size > 0) {
    const size_t offset = at % row_size;
    const size_t taken = size < row_size - offset ? size : row_size - offset;
    unpack(f, at / row_size, row);
    crc = crc32_z(crc, (const Bytef *)row + offset, taken);
    at += taken;
    size -= taken;
  }
  free(row);
  return crc;
}

uint32_t field_checksum(error_state *err, const field *f, int examples) {
  enum { PIECE = 1 << 20, MOST_PIECES = 1 << 10 };
  if (!field_is_present(f)) return 0;
  const size_t count = f->starts ? f->starts[examples] : (size_t)examples * (size_t)shape_count(f->example);
  const size_t size = count * (!f->values ? f->stored.array.type.size : f->contents == HOLDS_PIXELS ? 1 : ELEMENT_SIZE);
  const uint8_t *data = f->values ? f->values : f->stored.array.data;
  uLong crc = f->lengths ? crc32_z(0, (const Bytef *)f->lengths, size_of_elements(examples)) : 0;
  const size_t stride = size / MOST_PIECES > PIECE ? size / MOST_PIECES : PIECE;
  for (size_t at = 0; at < size; at += stride) {
    const size_t piece = size - at < PIECE ? size - at : PIECE;
    crc = f->packing.count ? add_packed_to_crc(err, f, crc, at, piece) : crc32_z(crc, data + at, piece);
  }
  return (uint32_t)crc;
}

bool field_begin_ragged(error_state *err, field *f, const char *source, field_contents contents, shape example,
                        int most) {
  *f = (field){.source = new_text(err, "%s", source),
               .contents = contents,
               .example = example,
               .values = allocate(err, 1, ELEMENT_SIZE),
               .lengths = NEW(err, int32_t, most),
               .length_axis = example.rank - 1,
               .starts = NEW(err, size_t, most + 1)};
  return !err->failed;
}

void *field_append(error_state *err, field *f, int example, int length) {
  const size_t size = f->contents == HOLDS_PIXELS ? 1 : ELEMENT_SIZE;
  const size_t start = f->starts[example];
  const size_t end = start + (size_t)shape_count(with_dim(f->example, f->length_axis, length));
  if (end > f->capacity) {
    void *grown = realloc(f->values, 2 * end * size);
    if (!grown) error_set(err, "out of host memory: %s is too large", f->source);
    if (!grown) return NULL;
    f->values = grown;
    f->capacity = 2 * end;
  }
  f->lengths[example] = length;
  f->starts[example + 1] = end;
  f->example.dims[f->length_axis] = max_int(f->example.dims[f->length_axis], length);
  return (uint8_t *)f->values + start * size;
}

example_layout field_layout(const field *f, int example) {
  const shape s = f->example;
  const int count = (int)shape_count(s);
  if (!f->lengths) return (example_layout){(size_t)example * (size_t)count, 1, count, count};
  const int runs = (int)shape_product(s, 0, f->length_axis);
  const int step = (int)shape_product(s, f->length_axis + 1, s.rank);
  const int filled = f->lengths[example] * step;
  if (f->starts) return (example_layout){f->starts[example], runs, filled, filled};
  return (example_layout){(size_t)example * (size_t)count, runs, count / runs, filled};
}

static size_t stored_index(const field *f, size_t index) {
  if (!f->channels_last) return index;
  const size_t channels = (size_t)f->example.dims[0];
  const size_t area = (size_t)shape_product(f->example, 1, f->example.rank);
  const size_t within = index % (channels * area);
  return index - within + within % area * channels + within / area;
}

double field_get(const field *f, size_t index) {
  if (!f->values) {
    const double value = array_get(&f->stored.array, stored_index(f, index));
    return f->contents == HOLDS_PIXELS ? value / 255 : f->contents == HOLDS_FLOATS ? (float)value : value;
  }
  switch (f->contents) {
  case HOLDS_FLOATS: return ((const float *)f->values)[index];
  case HOLDS_INTEGERS: return ((const int32_t *)f->values)[index];
  default: return ((const uint8_t *)f->values)[index] / 255.0;
  }
}

bool field_find_outlier(const field *f, int examples, value_range allowed, int *example, double *value) {
  if (f->packing.count || f->stays_in_files) return false;
  for (*example = 0; *example < examples; ++*example) {
    const example_layout layout = field_layout(f, *example);
    for (int run = 0; run < layout.runs; run++)
      for (int i = 0; i < layout.filled; i++) {
        *value = field_get(f, layout.start + (size_t)(run * layout.stride + i));
        if (!(*value >= allowed.low && *value <= allowed.high) && *value != allowed.exempt) return true;
      }
  }
  return false;
}

static void scale_pixels(float *restrict to, const uint8_t *restrict from, int count) {
  for (int i = 0; i < count; i++) to[i] = (float)from[i] / 255;
}

static void copy_run(const field *f, size_t first, int count, void *to) {
  const array *stored = &f->stored.array;
  if (f->channels_last)
    for (int i = 0; i < count; i++) ((float *)to)[i] = (float)field_get(f, first + (size_t)i);
  else if (f->contents == HOLDS_PIXELS && !stored->column_major)
    scale_pixels(to, (f->values ? (const uint8_t *)f->values : stored->data) + first, count);
  else if (f->values)
    memcpy(to, (const uint8_t *)f->values + first * ELEMENT_SIZE, size_of_elements(count));
  else if (f->contents == HOLDS_FLOATS)
    array_copy_floats(stored, first, (size_t)count, to);
  else if (f->contents == HOLDS_INTEGERS)
    for (int i = 0; i < count; i++) ((int32_t *)to)[i] = (int32_t)array_get(stored, first + (size_t)i);
  else
    for (int i = 0; i < count; i++) ((float *)to)[i] = (float)array_get(stored, first + (size_t)i) / 255;
}

void field_gather(const field *f, int example, shape padded, void *out) {
  if (f->packing.count) {
    unpack(f, (size_t)example, out);
    return;
  }
  const example_layout layout = field_layout(f, example);
  const int run_length = (int)shape_count(padded) / layout.runs;
  uint8_t *to = out;
  for (int run = 0; run < layout.runs; run++, to += size_of_elements(run_length)) {
    copy_run(f, layout.start + (size_t)(run * layout.stride), layout.filled, to);
    memset(to + size_of_elements(layout.filled), 0, size_of_elements(run_length - layout.filled));
  }
}
