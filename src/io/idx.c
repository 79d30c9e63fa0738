/* IDX, the format of MNIST: two zero bytes, a type, a rank, then big-endian sizes and values. */
#include "io/array_file.h"

static const element_type idx_types[] = {
    [0x08] = {ELEMENT_UNSIGNED, 1, true}, [0x09] = {ELEMENT_SIGNED, 1, true}, [0x0b] = {ELEMENT_SIGNED, 2, true},
    [0x0c] = {ELEMENT_SIGNED, 4, true},   [0x0d] = {ELEMENT_FLOAT, 4, true},  [0x0e] = {ELEMENT_FLOAT, 8, true},
};

bool is_idx(bytes contents) { return contents.size >= 4 && contents.data[0] == 0 && contents.data[1] == 0; }

bool idx_parse(error_state *err, array_file *file) {
  const uint8_t *data = file->contents.data, code = data[2];
  if (code >= sizeof idx_types / sizeof *idx_types || idx_types[code].size == 0)
    return FAIL(err, "0x%02x is not an IDX element type", code);
  file->array.type = idx_types[code];
  const size_t header_size = 4 + 4 * (size_t)data[3];
  if (file->contents.size < header_size) return FAIL(err, "it is truncated within its IDX header");
  for (size_t at = 4; at < header_size; at += 4)
    if (!array_add_axis(err, &file->array, (int64_t)read_unsigned(data + at, 4, true))) return false;
  return array_attach(err, &file->array, data + header_size, file->contents.size - header_size);
}
