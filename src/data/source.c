#include "data/source.h"

#include "base/text.h"
#include "tensor/tensor.h"

static bool check_image(error_state *err, shape s) {
  if (s.rank != 2) return FAIL(err, "a grey image is [height, width], not %s", SHAPE_TEXT(s));
  const int height = s.dims[0];
  const int width = s.dims[1];
  return (width > 0 && height > 0 && shape_count(s) <= MAX_ELEMENTS) ||
         FAIL(err, "an image cannot be %d by %d pixels", width, height);
}

static bool check_memory(error_state *err, const cleat_source *source) {
  if (source->form < CLEAT_FILE || source->form > CLEAT_TEXT) return FAIL(err, "unknown form %d", source->form);
  if (!source->data) return FAIL(err, "its data is NULL");
  if (source->form == CLEAT_TABLE_TEXT || source->form == CLEAT_TEXT) return true;
  shape s;
  if (!make_shape(err, source->rank, source->dims, &s)) return false;
  return source->form == CLEAT_GREY_IMAGE ? check_image(err, s) : check_size(err, s);
}

bool source_check(error_state *err, const cleat_source *source) {
  if (source->form != CLEAT_FILE) return check_memory(err, source) || FAIL_WITHIN(err, "%s", source_name(source));
  if (source->data) return FAIL(err, "%s: a source with data needs a form, such as CLEAT_FLOATS", source_name(source));
  return source->name || FAIL(err, "a source has neither a path nor data");
}

bool check_named_sources(error_state *err, source_list in_memory) {
  if (in_memory.count < 0 || (in_memory.count > 0 && !in_memory.items))
    return FAIL(err, "`sources` cannot be %d long, or NULL with a count", in_memory.count);
  for (int i = 0; i < in_memory.count; i++) {
    if (!in_memory.items[i].name) return FAIL(err, "source %d needs a name, for the model file to call it by", i);
    if (!source_check(err, &in_memory.items[i])) return false;
  }
  return true;
}

cleat_source source_at(source_list in_memory, const char *path) {
  for (int i = 0; i < in_memory.count; i++)
    if (same_text(in_memory.items[i].name, path)) return in_memory.items[i];
  return (cleat_source){.name = path};
}

bool source_read_text(error_state *err, const cleat_source *source, uint64_t limit, text_encoding encoding,
                      const listener *notices, text_file *text) {
  const char *name = source_name(source);
  *text = (text_file){0};
  if (source->form == CLEAT_FILE) {
    if (text_file_read(err, name, limit, encoding, text) && text->guessed) report_guessed_encoding(notices, name);
    return !err->failed;
  }
  if (source->form != CLEAT_TEXT) return FAIL(err, "%s: it must be text", name);
  return text_file_copy(err, source->data, limit, text) || FAIL_WITHIN(err, "%s", name);
}

void report_guessed_encoding(const listener *notices, const char *name) {
  notify(notices, "%s: it is not Unicode, so it is read as Windows-1252; `encoding` can name another", name);
}

char *name_paths(error_state *err, const char *first, int count) {
  return count == 1 ? new_text(err, "%s", first) : new_text(err, "%s and %d more", first, count - 1);
}

static bool read_array(error_state *err, const cleat_source *source, array_file *file) {
  if (source->form == CLEAT_FILE) return array_file_read(err, source->name, file);
  if (!is_array_form(source->form)) return FAIL(err, "%s: it must be an array", source_name(source));
  shape s;
  if (!make_shape(err, source->rank, source->dims, &s)) return false;
  *file = (array_file){.array = array_over_floats(s, source->data)};
  if (source->form == CLEAT_INTEGERS) file->array = array_over(ELEMENT_SIGNED, sizeof(int32_t), s, source->data);
  if (source->form == CLEAT_BYTES) file->array = array_over(ELEMENT_UNSIGNED, 1, s, source->data);
  return true;
}

static bool measure_joined(error_state *err, source_list sources, const array_file *parts, shape *whole) {
  const array *first = &parts[0].array;
  int64_t examples = 0;
  for (int i = 0; i < sources.count; i++) {
    const array *part = &parts[i].array;
    const char *name = source_name(&sources.items[i]);
    if (part->shape.rank == 0) return FAIL(err, "%s: it is a single value, with no axis of examples", name);
    if (!same_shape(without_batch(part->shape), without_batch(first->shape)))
      return FAIL(err, "%s: its examples are %s, and those of %s are %s", name, SHAPE_TEXT(without_batch(part->shape)),
                  source_name(sources.items), SHAPE_TEXT(without_batch(first->shape)));
    if (is_bytes(part->type) != is_bytes(first->type))
      return FAIL(err, "%s and %s cannot be joined, since only one of them holds unsigned bytes",
                  source_name(sources.items), name);
    examples += part->shape.dims[0];
    if (examples > MAX_ELEMENTS) return FAIL(err, "%s: with the arrays before it, there are too many examples", name);
  }
  *whole = with_dim(first->shape, 0, (int)examples);
  return true;
}

static bool join_arrays(error_state *err, source_list sources, const array_file *parts, array_file *file) {
  shape whole;
  if (!measure_joined(err, sources, parts, &whole)) return false;
  const bool holds_bytes = is_bytes(parts[0].array.type);
  const size_t size = holds_bytes ? 1 : sizeof(float);
  const size_t count = (size_t)shape_count(whole);
  if (count > host_memory() / size)
    return FAIL(err, "%s: a list of arrays must fit in memory; join them into one file", source_name(sources.items));
  uint8_t *values = allocate(err, count, size);
  if (!values) return false;
  *file = (array_file){array_over(holds_bytes ? ELEMENT_UNSIGNED : ELEMENT_FLOAT, size, whole, values),
                       .contents = {values, .size = count * size}};
  for (const array_file *part = parts; part < parts + sources.count; part++) {
    if (holds_bytes)
      for (size_t i = 0; i < part->array.count; i++) values[i] = (uint8_t)array_get(&part->array, i);
    else
      array_copy_floats(&part->array, 0, part->array.count, (float *)values);
    values += part->array.count * size;
  }
  return true;
}

bool sources_read_array(error_state *err, source_list sources, array_file *file) {
  if (sources.count == 1) return read_array(err, sources.items, file);
  array_file *parts = NEW(err, array_file, sources.count);
  if (!parts) return false;
  int read = 0;
  while (read < sources.count && read_array(err, &sources.items[read], &parts[read])) read++;
  const bool is_joined = read == sources.count && join_arrays(err, sources, parts, file);
  for (int i = 0; i < read; i++) bytes_release(&parts[i].contents);
  free(parts);
  return is_joined;
}
