/* NumPy's npy: a magic string, a header that is a Python dictionary, then the values. */
#include "io/array_file.h"

#include "base/memory.h"
#include "base/text.h"

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, VERSION_SIZE = 2, HEADER_ALIGNMENT = 64 };

bool is_npy(bytes start) { return start.size >= MAGIC_SIZE && memcmp(start.data, magic, MAGIC_SIZE) == 0; }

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
  static const char *const names[] = {"f2", "f4", "f8", "f16", "i1", "i2", "i4",
                                      "i8", "u1", "u2", "u4",  "u8", "b1", NULL};
  char order;
  char name[4];
  if (sscanf(text, "%*1['\"]%c%3[^'\"]", &order, name) != 2 || !strchr("<>|", order) || find_word(names, name) < 0)
    return FAIL(err, "its element type, %.*s, is not a plain number; save it with astype(numpy.float32)",
                (int)strcspn(text, ",}"), text);
  type->kind = name[0] == 'f'   ? ELEMENT_FLOAT
               : name[0] == 'i' ? ELEMENT_SIGNED
               : name[0] == 'u' ? ELEMENT_UNSIGNED
                                : ELEMENT_BOOL;
  type->size = strtoul(name + 1, NULL, 10);
  if (type->size == 16)
    return FAIL(err, "it holds long doubles, whose layout depends on the machine that saved them; save it with "
                     "astype(numpy.float64)");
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

static bool parse_header(error_state *err, const char *header, array *a) {
  const char *type = find_value(err, header, "descr");
  const char *order = find_value(err, header, "fortran_order");
  const char *sizes = find_value(err, header, "shape");
  if (!type || !order || !sizes) return false;
  a->column_major = starts_with(order, "True");
  if (!a->column_major && !starts_with(order, "False")) return FAIL(err, "its fortran_order is neither True nor False");
  return parse_type(err, type, &a->type) && parse_shape(err, sizes, a);
}

bool npy_parse_header(error_state *err, bytes start, array *a, size_t *data_at) {
  const uint8_t *data = start.data;
  const size_t size = start.size;
  const size_t length_at = MAGIC_SIZE + VERSION_SIZE;
  const int version = size > MAGIC_SIZE ? data[MAGIC_SIZE] : 1;
  if (version < 1 || version > 3) return FAIL(err, "it is of npy version %d, and 1 to 3 are known", version);
  const size_t header_at = length_at + (version == 1 ? 2 : 4);
  const size_t length = size >= header_at ? read_unsigned(data + length_at, header_at - length_at, false) : 0;
  *data_at = header_at + length;
  if (*data_at > LARGEST_ARRAY_HEADER) return FAIL(err, "its npy header, of %zu bytes, is past the limit", length);
  if (size < *data_at) return FAIL(err, "it is truncated within its npy header");

  char *header = NEW(err, char, length + 1);
  const bool parsed = header && parse_header(err, memcpy(header, data + header_at, length), a);
  free(header);
  return parsed;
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
