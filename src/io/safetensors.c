#include "io/safetensors.h"

#include "base/text.h"
#include "io/description.h"

#include <jansson.h>

enum { LENGTH_SIZE = 8 };
static const char metadata_key[] = "__metadata__";

static const char *const type_names[] = {"F64", "F32", "F16", "BF16", "I64", "I32",  "I16",
                                         "I8",  "U64", "U32", "U16",  "U8",  "BOOL", NULL};
static const element_type types[] = {
    {ELEMENT_FLOAT, 8, false},    {ELEMENT_FLOAT, 4, false},    {ELEMENT_FLOAT, 2, false},
    {ELEMENT_BFLOAT, 2, false},   {ELEMENT_SIGNED, 8, false},   {ELEMENT_SIGNED, 4, false},
    {ELEMENT_SIGNED, 2, false},   {ELEMENT_SIGNED, 1, false},   {ELEMENT_UNSIGNED, 8, false},
    {ELEMENT_UNSIGNED, 4, false}, {ELEMENT_UNSIGNED, 2, false}, {ELEMENT_UNSIGNED, 1, false},
    {ELEMENT_BOOL, 1, false},
};

static bool parse_tensor(error_state *err, json_t *entry, const uint8_t *data, size_t size, array *a) {
  const char *type_name;
  json_t *sizes;
  json_int_t begin;
  json_int_t end;
  if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &type_name, "shape", &sizes, "data_offsets", &begin, &end) !=
          0 ||
      !json_is_array(sizes))
    return FAIL(err, "its header entry needs a dtype, a shape and two data_offsets");
  const int type = find_word(type_names, type_name);
  if (type < 0) return fail_unknown(err, "dtype", type_name, type_names);
  a->type = types[type];
  for (size_t axis = 0; axis < json_array_size(sizes); axis++) {
    const json_t *length = json_array_get(sizes, axis);
    if (!json_is_integer(length)) return FAIL(err, "axis %zu of its shape is not a whole number", axis);
    if (!array_add_axis(err, a, json_integer_value(length))) return false;
  }
  if (begin < 0 || end < begin) return FAIL(err, "its data_offsets, %lld and %lld, are not a range", begin, end);
  if ((uint64_t)end > size)
    return FAIL(err, "the file is truncated: it ends at byte %lld of %zu bytes of data", end, size);
  return array_attach(err, a, data + begin, (size_t)(end - begin));
}

static bool parse_metadata(error_state *err, json_t *entries, tree *metadata) {
  if (!json_is_object(entries) && !json_is_null(entries)) return FAIL(err, "its metadata is not an object");
  if (json_object_size(entries) > MOST_KEYS) return FAIL(err, "its metadata has more than %d keys", MOST_KEYS);
  const char *key;
  json_t *value;
  json_object_foreach(entries, key, value) {
    if (!json_is_string(value)) return FAIL(err, "its metadata \"%s\" is not a string", key);
    if (!tree_add_text(err, metadata, key, json_string_value(value))) return false;
  }
  return true;
}

static int by_position(const void *a, const void *b) {
  const array *first = &((const named_array *)a)->array;
  const array *second = &((const named_array *)b)->array;
  if (first->data != second->data) return first->data < second->data ? -1 : 1;
  return (first->count > second->count) - (first->count < second->count);
}

/* The format allows neither gaps nor overlaps, and either one means that an offset is damaged. */
static bool check_coverage(error_state *err, safetensors *file, const uint8_t *data, size_t size) {
  if (file->tensors.count) qsort(file->tensors.items, (size_t)file->tensors.count, sizeof(named_array), by_position);
  const uint8_t *next = data;
  for (int i = 0; i < file->tensors.count; i++) {
    const named_array *tensor = &file->tensors.items[i];
    if (tensor->array.data != next)
      return FAIL(err, "tensor \"%s\" does not begin where the one before it ends", tensor->name);
    next += tensor->array.count * tensor->array.type.size;
  }
  return next == data + size || FAIL(err, "%zu bytes follow its last tensor", (size_t)(data + size - next));
}

static bool parse_entries(error_state *err, json_t *header, const uint8_t *data, size_t size, safetensors *file) {
  if (!RESERVE(err, file->tensors, json_object_size(header))) return false;
  const char *name;
  json_t *entry;
  json_object_foreach(header, name, entry) {
    if (same_text(name, metadata_key)) {
      if (!parse_metadata(err, entry, file->metadata)) return false;
      continue;
    }
    named_array *tensor = &file->tensors.items[file->tensors.count++];
    *tensor = (named_array){.name = new_text(err, "%s", name)};
    if (!tensor->name || !parse_tensor(err, entry, data, size, &tensor->array))
      return FAIL_WITHIN(err, "tensor \"%s\"", name);
  }
  return check_coverage(err, file, data, size);
}

/* A gzip or zip file can have a brace there too, but not a header's length before it. */
bool is_safetensors(bytes start) {
  return start.size > LENGTH_SIZE && start.data[LENGTH_SIZE] == '{' &&
         read_unsigned(start.data, LENGTH_SIZE, false) <= LARGEST_JSON;
}

static bool parse(error_state *err, const uint8_t *data, size_t size, safetensors *file) {
  if (size <= LENGTH_SIZE || data[LENGTH_SIZE] != '{')
    return FAIL(err, "it is not a safetensors file%s",
                size > 2 && data[0] == 'P' && data[1] == 'K' ? "; save PyTorch weights with safetensors.torch.save_file"
                                                             : "");
  const uint64_t length = read_unsigned(data, LENGTH_SIZE, false);
  if (length > LARGEST_JSON)
    return FAIL(err, "its header is damaged, or past the limit of %d MiB", (int)(LARGEST_JSON / MIB(1)));
  if (length > size - LENGTH_SIZE) return FAIL(err, "it is truncated within its header");
  json_error_t problem;
  json_t *header = json_loadb((const char *)data + LENGTH_SIZE, length, JSON_REJECT_DUPLICATES, &problem);
  if (!header) return FAIL(err, "its header is damaged at byte %d: %s", problem.position, problem.text);
  const bool parsed = parse_entries(err, header, data + LENGTH_SIZE + length, size - LENGTH_SIZE - length, file);
  json_decref(header);
  return parsed;
}

bool safetensors_parse(error_state *err, const char *place, const uint8_t *data, size_t size, safetensors *file) {
  *file = (safetensors){.metadata = tree_create(err, TREE_MAPPING, NULL, place)};
  return (file->metadata && parse(err, data, size, file)) || FAIL_WITHIN(err, "%s", place);
}

bool safetensors_read(error_state *err, const char *path, safetensors *file) {
  *file = (safetensors){0};
  bytes contents;
  const bool parsed =
      file_map(err, path, &contents) && safetensors_parse(err, path, contents.data, contents.size, file);
  file->contents = contents;
  return parsed;
}

void safetensors_close(safetensors *file) {
  for (int i = 0; i < file->tensors.count; i++) free(file->tensors.items[i].name);
  free(file->tensors.items);
  tree_destroy(file->metadata);
  bytes_release(&file->contents);
  *file = (safetensors){0};
}

array *safetensors_find(const safetensors *file, const char *name) {
  for (int i = 0; i < file->tensors.count; i++)
    if (same_text(file->tensors.items[i].name, name)) return &file->tensors.items[i].array;
  return NULL;
}

void safetensors_forget(safetensors *file, const char *name) {
  int kept = 0;
  for (int i = 0; i < file->tensors.count; i++) {
    const named_array tensor = file->tensors.items[i];
    if (same_text(tensor.name, name))
      free(tensor.name);
    else
      file->tensors.items[kept++] = tensor;
  }
  file->tensors.count = kept;
}

static bool describe_tensor(json_t *header, const tensor_to_write *tensor, json_int_t *offset) {
  json_t *sizes = json_array();
  bool whole = true;
  for (int axis = 0; axis < tensor->shape.rank; axis++)
    whole &= json_array_append_new(sizes, json_integer(tensor->shape.dims[axis])) == 0;
  const json_int_t begin = *offset;
  *offset += shape_count(tensor->shape) * (tensor->holds_integers ? 8 : 4);
  return json_object_set_new(header, tensor->name,
                             json_pack("{s:s, s:o, s:[II]}", "dtype", tensor->holds_integers ? "I64" : "F32", "shape",
                                       sizes, "data_offsets", begin, *offset)) == 0 &&
         whole;
}

/* Wider elements come first, which keeps every tensor aligned. */
#define FOR_WRITE_ORDER(tensor, tensors, count)                                                                        \
  for (int integers = 1; integers >= 0; integers--)                                                                    \
    for (const tensor_to_write *(tensor) = (tensors); (tensor) < (tensors) + (count); (tensor)++)                      \
      if ((tensor)->holds_integers == integers)

static char *compose_header(error_state *err, const tensor_to_write *tensors, int count, const tree *metadata) {
  json_t *header = json_pack("{s:{s:s}}", metadata_key, "format", "pt");
  for (int i = 0; metadata && i < metadata->children.count; i++) {
    const tree *entry = metadata->children.items[i];
    if (json_object_set_new(json_object_get(header, metadata_key), entry->key, json_string(entry->text)) != 0)
      error_set(err, "the metadata \"%s\" is not UTF-8, or memory ran out", entry->key);
  }
  json_int_t offset = 0;
  FOR_WRITE_ORDER(tensor, tensors, count)
    if (same_text(tensor->name, metadata_key) || !describe_tensor(header, tensor, &offset))
      error_set(err, "the tensor name \"%s\" is reserved or not UTF-8, or memory ran out", tensor->name);
  char *text = err->failed ? NULL : json_as_text(err, header);
  json_decref(header);
  return text;
}

static void write_values(FILE *stream, const tensor_to_write *tensor) {
  const size_t count = (size_t)shape_count(tensor->shape);
  if (!tensor->holds_integers) write_words(stream, tensor->values, count);
  for (size_t i = 0; tensor->holds_integers && i < count; i++)
    write_unsigned(stream, (uint64_t)((const int32_t *)tensor->values)[i], 8);
}

bool safetensors_write(error_state *err, const char *path, const tensor_to_write *tensors, int count,
                       const tree *metadata) {
  char *header = compose_header(err, tensors, count, metadata);
  if (!header) return FAIL_WITHIN(err, "%s", path);
  file_writer writer;
  const bool begun = file_begin(err, &writer, path);
  if (begun) {
    const size_t padded = (strlen(header) + LENGTH_SIZE - 1) / LENGTH_SIZE * LENGTH_SIZE;
    write_unsigned(writer.stream, padded, LENGTH_SIZE);
    fprintf(writer.stream, "%-*s", (int)padded, header);
    FOR_WRITE_ORDER(tensor, tensors, count) write_values(writer.stream, tensor);
  }
  free(header);
  return begun && file_commit(err, &writer);
}

bool is_safetensors_file(const char *path) {
  bytes contents;
  if (!is_plain_file(path) || !file_map(&(error_state){0}, path, &contents)) return false;
  const bool is_one = is_safetensors(contents);
  bytes_release(&contents);
  return is_one;
}
