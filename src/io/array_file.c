#include "io/array_file.h"

#include "base/text.h"
#include "io/safetensors.h"

bool array_parse_header(error_state *err, bytes start, array *a, size_t *data_at) {
  if (is_npy(start)) return npy_parse_header(err, start, a, data_at);
  if (is_idx(start)) return idx_parse_header(err, start, a, data_at);
  return FAIL(err, "%s", start.size ? "it is not an npy, npz, IDX or safetensors file" : "it is empty");
}

bool array_unpack(error_state *err, packed_stream *stream, array_file *file) {
  bytes *plain = &file->contents;
  size_t data_at;
  size_t needed;
  if (!(plain->data = allocate(err, LARGEST_ARRAY_HEADER, 1))) return false;
  plain->size = stream->read(err, stream, plain->data, LARGEST_ARRAY_HEADER);
  if (err->failed || !array_parse_header(err, *plain, &file->array, &data_at) ||
      !array_measure(err, &file->array, &needed))
    return false;
  if (needed > stream->most)
    return FAIL(err, "it is truncated: its shape %s needs more data than it can hold", SHAPE_TEXT(file->array.shape));
  if (needed > host_memory())
    return FAIL(err, "it unpacks to %.0f MiB, more than this machine's memory; save it as a plain npy file",
                (double)needed / MIB(1));
  const size_t room = data_at + needed + 1; /* the last byte shows whether there is too much */
  if (plain->size == LARGEST_ARRAY_HEADER && room > plain->size) {
    uint8_t *grown = realloc(plain->data, room);
    if (!grown) return FAIL(err, "out of host memory while unpacking it");
    plain->data = grown;
    plain->size += stream->read(err, stream, grown + plain->size, room - plain->size);
  }
  return !err->failed && array_attach(err, &file->array, plain->data + data_at, plain->size - data_at);
}

int choose_member(error_state *err, const char *const *names, const char *name) {
  const int found = name ? find_word(names, name) : names[0] && !names[1] ? 0 : -1;
  char all[ERROR_CAPACITY / 2] = "";
  for (int i = 0; found < 0 && names[i]; i++) append_text(all, sizeof all, "%s%s", i ? ", " : "", names[i]);
  if (found < 0 && !names[0]) error_set(err, "it holds no arrays");
  if (found < 0 && name) error_set(err, "it has no array \"%s\", only: %s", name, all);
  if (found < 0) error_set(err, "it holds several arrays; write FILE:NAME with one of: %s", all);
  return found;
}

static bool find_tensor(error_state *err, const char *path, bytes contents, const char *name, array *found) {
  safetensors parsed;
  const char **names = safetensors_parse(err, path, contents.data, contents.size, &parsed)
                           ? NEW(err, const char *, parsed.tensors.count + 1)
                           : NULL;
  for (int i = 0; names && i < parsed.tensors.count; i++) names[i] = parsed.tensors.items[i].name;
  const int chosen = names ? choose_member(err, names, name) : -1;
  if (chosen >= 0) *found = parsed.tensors.items[chosen].array;
  if (names) error_prefix(err, "%s", path);
  free(names);
  safetensors_close(&parsed);
  return chosen >= 0;
}

static bool parse_single(error_state *err, bytes stored, const char *name, array_file *file) {
  size_t data_at;
  if (is_zip(stored)) return npz_read_array(err, stored, name, file);
  if (name) return FAIL(err, "only npz and safetensors files hold named arrays, so leave out \":%s\"", name);
  if (is_gzip(stored)) return gzip_read_array(err, stored, file);
  return array_parse_header(err, stored, &file->array, &data_at) &&
         array_attach(err, &file->array, stored.data + data_at, stored.size - data_at);
}

static bool read_member(error_state *err, const char *path, const char *name, array_file *file) {
  bytes stored;
  if (!file_map(err, path, &stored)) return false;
  const bool parsed = is_safetensors(stored) ? find_tensor(err, path, stored, name, &file->array)
                                             : parse_single(err, stored, name, file) || FAIL_WITHIN(err, "%s", path);
  if (file->contents.data)
    bytes_release(&stored);
  else
    file->contents = stored;
  if (!parsed) bytes_release(&file->contents);
  return parsed;
}

bool array_file_read(error_state *err, const char *path, array_file *file) {
  *file = (array_file){0};
  /* Either part may hold colons, so the file is the longest that exists. */
  char *copy = new_text(err, "%s", path);
  char *name = NULL;
  for (char *colon; copy && !file_exists(copy) && (colon = strrchr(copy, ':')); name = colon + 1) {
    *colon = '\0';
    if (name) name[-1] = ':';
  }
  const bool read =
      copy && (file_exists(copy) ? read_member(err, copy, name, file) : read_member(err, path, NULL, file));
  free(copy);
  return read;
}
