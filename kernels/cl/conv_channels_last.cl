/* Copying images to and from channels_last.h's layout, under the cpu preset. */
#include "common.cl"
#include "tile.cl"
#include "transposed_copy.cl"
#include "channels_last.h"

typedef struct {
  int in_planes, in_copy; /* where it begins */
  int row_start;          /* in the copy */
  int channel, column;
  int columns, filled; /* the second leaves out the padding */
} chunk;

INLINE int count_rows(channels_last s) { return s.groups * s.examples * s.height; }

INLINE int count_chunks(channels_last s) {
  return count_rows(s) * divide_up(s.width, CHUNK_POSITIONS) * divide_up(s.step, CHUNK_CHANNELS);
}

INLINE chunk find_chunk(channels_last s, int index, global const int *lengths, bool ragged) {
  const int across = divide_up(s.width, CHUNK_POSITIONS);
  const int deep = divide_up(s.step, CHUNK_CHANNELS);
  const int row = index / (across * deep);
  const int example = row / s.height % s.examples;
  const int group = row / s.height / s.examples;
  chunk found = {.channel = index / across % deep * CHUNK_CHANNELS, .column = index % across * CHUNK_POSITIONS};
  const int plane = (example * s.groups + group) * s.channels + found.channel;
  found.in_planes = (plane * s.height + row % s.height) * s.width + found.column;
  found.row_start = row * s.pitch * s.step + found.channel;
  found.in_copy = found.row_start + (s.left + found.column) * s.step;
  found.columns = min(s.width - found.column, CHUNK_POSITIONS);
  found.filled = ragged ? clamp(lengths[example] - found.column, 0, found.columns) : found.columns;
  return found;
}

KERNEL to_channels_last(channels_last s, IN(float, x), IN(int, lengths), OUT(float, copy)) {
  SEEK(x), SEEK(lengths), SEEK(copy);
  if (GROUP_INDEX == 0) clear_rows(copy + count_rows(s) * s.pitch * s.step, 0, 1, CHANNELS_LAST_SLACK);
  FOR_SHARE(index, count_chunks(s)) {
    const chunk at = find_chunk(s, index, lengths, HAS(lengths));
    const int written = min(s.step - at.channel, CHUNK_CHANNELS);
    const int right_border = at.column + at.columns == s.width ? s.pitch - s.left - s.width : 0;
    if (at.column == 0) clear_rows(copy + at.row_start, s.step, s.left, written);
    copy_transposed(0.0f, copy + at.in_copy, s.step, written, false, x + at.in_planes, s.height * s.width,
                    s.channels - at.channel, at.filled);
    clear_rows(copy + at.in_copy + at.filled * s.step, s.step, at.columns - at.filled + right_border, written);
  }
}

KERNEL from_channels_last(channels_last s, IN(float, copy), IN(int, lengths), SINK(x)) {
  SEEK(copy), SEEK(lengths), SEEK(x);
  FOR_SHARE(index, count_chunks(s)) {
    const chunk at = find_chunk(s, index, lengths, HAS(lengths));
    copy_transposed(0.0f, x + at.in_planes, s.height * s.width, at.columns, x_adds, copy + at.in_copy, s.step,
                    at.filled, min(s.channels - at.channel, CHUNK_CHANNELS));
  }
}
