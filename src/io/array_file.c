#include "io/array_file.h"

#include <limits.h>
#include <stdlib.h>
#include <zlib.h>

static bool is_gzip(bytes contents) {
  return contents.size >= 2 && contents.data[0] == 0x1f && contents.data[1] == 0x8b;
}

static uInt at_most_uint(size_t size) { return size < UINT_MAX ? (uInt)size : UINT_MAX; }

static bool inflate_all(error_state *err, z_stream *stream, bytes packed, bytes *plain) {
  size_t capacity = 0, consumed = 0;
  for (;;) {
    if (plain->size == capacity) {
      capacity = capacity ? 2 * capacity : 2 * packed.size + 4096;
      uint8_t *grown = realloc(plain->data, capacity + 1);
      if (!grown) return FAIL(err, "out of host memory while inflating it");
      plain->data = grown;
    }
    stream->next_in = packed.data + consumed;
    stream->avail_in = at_most_uint(packed.size - consumed);
    stream->next_out = plain->data + plain->size;
    stream->avail_out = at_most_uint(capacity - plain->size);
    const int status = inflate(stream, Z_NO_FLUSH);
    consumed = (size_t)(stream->next_in - packed.data);
    plain->size = (size_t)(stream->next_out - plain->data);
    plain->data[plain->size] = 0;
    /* Tape and block devices pad a file with zeros. */
    while (status == Z_STREAM_END && consumed < packed.size && packed.data[consumed] == 0) consumed++;
    if (status == Z_STREAM_END && consumed == packed.size) return true;
    if (status == Z_BUF_ERROR) return FAIL(err, "it is truncated: the gzip data ends early");
    /* A gzip file may be several members, one after another. */
    if (status == Z_STREAM_END ? inflateReset(stream) != Z_OK : status != Z_OK)
      return FAIL(err, "its gzip data is damaged near byte %zu: %s", consumed,
                  stream->msg ? stream->msg : zError(status));
  }
}

static bool gunzip(error_state *err, bytes *contents) {
  z_stream stream = {0};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) return FAIL(err, "out of host memory while inflating it");
  bytes plain = {0};
  const bool inflated = inflate_all(err, &stream, *contents, &plain);
  inflateEnd(&stream);
  free(contents->data);
  *contents = plain;
  return inflated;
}

static bool parse(error_state *err, array_file *file) {
  if (is_gzip(file->contents) && !gunzip(err, &file->contents)) return false;
  if (is_npy(file->contents)) return npy_parse(err, file);
  if (is_idx(file->contents)) return idx_parse(err, file);
  return FAIL(err, "%s", file->contents.size ? "it is neither an npy nor an IDX file" : "it is empty");
}

bool array_file_read(error_state *err, const char *path, array_file *file) {
  *file = (array_file){0};
  if (!file_read(err, path, &file->contents)) return false;
  if (parse(err, file)) return true;
  free(file->contents.data);
  *file = (array_file){0};
  return FAIL_WITHIN(err, "%s", path);
}
