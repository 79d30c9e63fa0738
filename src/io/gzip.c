/* A gzipped array. */
#include "io/array_file.h"

#include <limits.h>
#include <zlib.h>

enum { GREATEST_EXPANSION = 1032 }; /* of deflate */

typedef struct {
  packed_stream stream;
  z_stream inflater;
  bytes packed;
  size_t consumed;
  bool ended;
} gzip_stream;

bool is_gzip(bytes start) { return start.size >= 2 && start.data[0] == 0x1f && start.data[1] == 0x8b; }

static uInt at_most_uint(size_t size) { return size < UINT_MAX ? (uInt)size : UINT_MAX; }

static size_t inflate_some(error_state *err, packed_stream *stream, uint8_t *to, size_t size) {
  gzip_stream *g = (gzip_stream *)stream;
  z_stream *z = &g->inflater;
  size_t done = 0;
  while (done < size && !g->ended && !err->failed) {
    z->next_in = g->packed.data + g->consumed;
    z->avail_in = at_most_uint(g->packed.size - g->consumed);
    z->next_out = to + done;
    z->avail_out = at_most_uint(size - done);
    const int status = inflate(z, Z_NO_FLUSH);
    g->consumed = (size_t)(z->next_in - g->packed.data);
    done = (size_t)(z->next_out - to);
    /* Tape and block devices pad a file with zeros. */
    while (status == Z_STREAM_END && g->consumed < g->packed.size && g->packed.data[g->consumed] == 0) g->consumed++;
    g->ended = status == Z_STREAM_END && g->consumed == g->packed.size;
    if (status == Z_BUF_ERROR) error_set(err, "it is truncated: the gzip data ends early");
    /* A gzip file may be several members, one after another. */
    if (status == Z_STREAM_END ? inflateReset(z) != Z_OK : status != Z_OK)
      error_set(err, "its gzip data is damaged near byte %zu: %s", g->consumed, z->msg ? z->msg : zError(status));
  }
  return done;
}

bool gzip_read_array(error_state *err, bytes packed, array_file *file) {
  gzip_stream g = {.stream = {inflate_some, (uint64_t)packed.size * GREATEST_EXPANSION}, .packed = packed};
  if (inflateInit2(&g.inflater, MAX_WBITS + 16) != Z_OK) return FAIL(err, "out of host memory while unpacking it");
  const bool read = array_unpack(err, &g.stream, file);
  inflateEnd(&g.inflater);
  return read;
}
