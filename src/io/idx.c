/* IDX, the format of MNIST: two zero bytes, a type, a rank, then big-endian sizes and values. */
#include "io/array_file.h"

static const element_type idx_types[] = {
    [0x08] = {ELEMENT_UNSIGNED, 1, true}, [0x09] = {ELEMENT_SIGNED, 1, true}, [0x0b] = {ELEMENT_SIGNED, 2, true},
    [0x0c] = {ELEMENT_SIGNED, 4, true},   [0x0d] = {ELEMENT_FLOAT, 4, true},  [0x0e] = {ELEMENT_FLOAT, 8, true},
};

bool is_idx(bytes start) { return start.size >= 4 && start.data[0] == 0 && start.data[1] == 0; }

bool idx_parse_header(error_state *err, bytes start, array *a, size_t *data_at) {
  const uint8_t code = start.data[2];
  if (code >= sizeof idx_types / sizeof *idx_types || idx_types[code].size == 0)
    return FAIL(err, "0x%02x is not an IDX element type", code);
  a->type = idx_types[code];
  *data_at = 4 + 4 * (size_t)start.data[3];
  if (start.size < *data_at) return FAIL(err, "it is truncated within its IDX header");
  for (size_t at = 4; at < *data_at; at += 4)
    if (!array_add_axis(err, a, (int64_t)read_unsigned(start.data + at, 4, true))) return false;
  return true;
}
