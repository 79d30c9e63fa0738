/* Augmenting recordings. A mask is zeros, which after normalising are each band's mean. */
#include "inputs/audio/recordings.h"

#include "base/numeric.h"

enum {
  LEAST_MASKS = 2,     /* each way */
  FRAMES_A_MASK = 200, /* for those beyond the least, along time */
  LONGEST_MASK = 20,   /* in frames */
  AXIS_OVER_MASK = 8   /* at the least */
};

static int length_of(const cleat_dataset *set, distortion which) { return set->inputs.lengths[which.example]; }

static range draw_mask(random_stream *random, int size, int longest) {
  const int count = random_below(random, min_int(size / AXIS_OVER_MASK, longest) + 1);
  return (range){random_below(random, size - count + 1), count};
}

static void mask(float *values, frame_grid cells, range frames, range mels) {
  for (int frame = frames.first; frame < frames.first + frames.count; frame++)
    for (int mel = mels.first; mel < mels.first + mels.count; mel++) values[place_in(cells, frame, mel)] = 0;
}

static void write_masked(const cleat_dataset *set, distortion which, int padded_length, float *values) {
  const field *inputs = &set->inputs;
  field_gather(inputs, which.example, with_dim(inputs->example, inputs->length_axis, padded_length), values);
  const frame_grid cells = grid_of(inputs, padded_length);
  const int length = length_of(set, which);
  random_stream random = distortion_stream(which);
  for (int i = 0; i < LEAST_MASKS; i++)
    mask(values, cells, (range){0, length}, draw_mask(&random, cells.mels, cells.mels));
  for (int i = 0; i < max_int(LEAST_MASKS, length / FRAMES_A_MASK); i++)
    mask(values, cells, draw_mask(&random, length, LONGEST_MASK), (range){0, cells.mels});
}

const augmentation audio_masking = {length_of, write_masked};
