/* A copy of images in which each position's channels lie together, shared by the host and the kernels. */

/* Each example has `height` rows of `pitch` positions, which are `step` floats apart. The image begins `left` positions
 * into a row, and all else is zero. Each of the `groups` has such a copy of its own `channels`, one after another. */
typedef struct {
  int groups, examples, channels, height, width;
  int left, pitch, step;
} channels_last;

enum {
  CHANNELS_LAST_SLACK = 64, /* zeros after the copy, into which a tile may read */
  CHUNK_POSITIONS = 128,    /* a work-item moves this much of a row at a time */
  CHUNK_CHANNELS = 64,
};
