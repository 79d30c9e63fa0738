/* NumPy's npy: a magic string, a header that is a Python dictionary, then the values. */
#include "io/array_file.h"

#include "base/memory.h"
#include "base/text.h"

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, VERSION_SIZE = 2, HEADER_ALIGNMENT = 64 };

bool is_npy(bytes contents) { return contents.size >= MAGIC_SIZE && memcmp(contents.data, magic, MAGIC_SIZE) == 0; }

static const char *skip_spaces(const char *text) { return text + strspn(text, " \t\n"); }

/* Where the value of a key begins, or NULL after an error. */
static const char *find_value(error_state *err, const char *header, const char *key) {
  const char *at = strstr(header, key);
  if (at) at += strlen(key);
  if (at && (*at == '\'' || *at == '"') && *skip_spaces(at + 1) == ':') return skip_spaces(skip_spaces(at + 1) + 1);
  error_set(err, "its npy header has no \"%s\"", key);
  return NULL;
}

static bool parse_type(error_state *err, const char *text, element_type *type) {
  static const char *const names[] = {"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1", NULL};
  char order, name[4];
  if (sscanf(text, "%*1['\"]%c%3[^'\"]", &order, name) != 2 || !strchr("<>|", order) || find_word(names, name) < 0)
    return FAIL(err, "its element type, %.*s, is not a plain number; save it with astype(numpy.float32)",
                (int)strcspn(text, ",}"), text);
  type->kind = name[0] == 'f'   ? ELEMENT_FLOAT
               : name[0] == 'i' ? ELEMENT_SIGNED
               : name[0] == 'u' ? ELEMENT_UNSIGNED
                                : ELEMENT_BOOL;
  type->size = (size_t)(name[1] - '0');
  type->big_endian = order == '>';
  return true;
}

static bool parse_shape(error_state *err, const char *text, array *a) {
  if (*text != '(') return FAIL(err, "the shape in its npy header is not a tuple");
  for (text = skip_spaces(text + 1); *text != ')';) {
    char *end;
    const long long size = strtoll(text, &end, 10);
    const char *next = skip_spaces(end + (*end == 'L')); /* Python 2 marked long integers */
    if (end == text || (*next != ',' && *next != ')')) return FAIL(err, "the shape in its npy header is damaged");
    if (!array_add_axis(err, a, size)) return false;
    text = skip_spaces(next + (*next == ','));
  }
  return true;
}

static bool reorder_from_fortran(error_state *err, array_file *file) {
  array *a = &file->array;
  uint8_t *ordered = allocate(err, a->count, a->type.size);
  if (!ordered) return false;
  for (size_t to = 0; to < a->count; to++) {
    size_t from = 0, rest = to;
    for (int axis = a->shape.rank - 1; axis >= 0; axis--) {
      const size_t size = (size_t)a->shape.dims[axis];
      from = from * size + rest % size;
      rest /= size;
    }
    memcpy(ordered + to * a->type.size, a->data + from * a->type.size, a->type.size);
  }
  free(file->contents.data);
  file->contents = (bytes){ordered, a->count * a->type.size};
  a->data = ordered;
  return true;
}

static bool parse_header(error_state *err, const char *header, array *a, bool *fortran_order) {
  const char *type = find_value(err, header, "descr"), *order = find_value(err, header, "fortran_order");
  const char *sizes = find_value(err, header, "shape");
  if (!type || !order || !sizes) return false;
  *fortran_order = starts_with(order, "True");
  if (!*fortran_order && !starts_with(order, "False")) return FAIL(err, "its fortran_order is neither True nor False");
  return parse_type(err, type, &a->type) && parse_shape(err, sizes, a);
}

bool npy_parse(error_state *err, array_file *file) {
  const uint8_t *data = file->contents.data;
  const size_t size = file->contents.size, length_at = MAGIC_SIZE + VERSION_SIZE;
  const int version = size > MAGIC_SIZE ? data[MAGIC_SIZE] : 1;
  if (version < 1 || version > 3) return FAIL(err, "it is of npy version %d, and 1 to 3 are known", version);
  const size_t header_at = length_at + (version == 1 ? 2 : 4);
  const size_t length = size >= header_at ? read_unsigned(data + length_at, header_at - length_at, false) : 0;
  if (size < header_at + length || length > INT32_MAX) return FAIL(err, "it is truncated within its npy header");

  char *header = new_text(err, "%.*s", (int)length, data + header_at);
  bool fortran_order = false;
  const bool parsed = header && parse_header(err, header, &file->array, &fortran_order);
  free(header);
  return parsed && array_attach(err, &file->array, data + header_at + length, size - header_at - length) &&
         (!fortran_order || reorder_from_fortran(err, file));
}

bool npy_write(error_state *err, const char *path, shape s, const float *values) {
  char header[4 * HEADER_ALIGNMENT] = "{'descr': '<f4', 'fortran_order': False, 'shape': (";
  for (int axis = 0; axis < s.rank; axis++) append_text(header, sizeof header, "%d, ", s.dims[axis]);
  append_text(header, sizeof header, ")}");
  while ((MAGIC_SIZE + VERSION_SIZE + 2 + strlen(header) + 1) % HEADER_ALIGNMENT)
    append_text(header, sizeof header, " ");

  file_writer writer;
  if (!file_begin(err, &writer, path)) return false;
  fputs(magic, writer.stream);
  write_unsigned(writer.stream, 1, VERSION_SIZE);
  write_unsigned(writer.stream, strlen(header) + 1, 2);
  fprintf(writer.stream, "%s\n", header);
  write_words(writer.stream, values, (size_t)shape_count(s));
  return file_commit(err, &writer);
}
