/* Places in a sequence: picking one frame, and the vectors that tell frames apart. */
#include "common.cl"

/* -1 for an empty example. */
INLINE int chosen_frame(int index, int length) { return length == 0 ? -1 : index < 0 ? length + index : index; }

KERNEL pick_frame(IN(float, x), IN(int, lengths), int index, int examples, int frames, int channels, OUT(float, y)) {
  SEEK(x), SEEK(lengths), SEEK(y);
  FOR_ROWS(example, examples, channels) {
    const int frame = chosen_frame(index, HAS(lengths) ? lengths[example] : frames);
    FOR_ROW(i, example, channels)
      store(frame < 0 ? 0.0f : load(x + (example * frames + frame) * channels + i, channels - i),
            y + example * channels + i, channels - i);
  }
}

KERNEL pick_frame_backward(IN(float, dy), IN(int, lengths), int index, int examples, int frames, int channels,
                           SINK(dx)) {
  SEEK(dy), SEEK(lengths), SEEK(dx);
  FOR_ROWS(row, examples * frames, channels) {
    const int example = row / frames;
    const bool is_chosen = row - example * frames == chosen_frame(index, HAS(lengths) ? lengths[example] : frames);
    FOR_ROW(i, row, channels)
      SINK_STORE(is_chosen ? load(dy + example * channels + i, channels - i) : 0.0f, dx, row * channels + i,
                 channels - i);
  }
}

/* Angles are in half turns, for which sinpi needs no table to reduce them. */
KERNEL make_sinusoids(int frames, int channels, float log_step, OUT(float, y)) {
  SEEK(y);
  FOR_ROWS(frame, frames, channels)
    FOR_ROW(i, frame, channels) {
      const intv column = i + PLACES;
      const floatv half_turns = frame * M_1_PI_F * exp(convert_floatv(column >> 1) * log_step);
      store((column & 1) != 0 ? cospi(half_turns) : sinpi(half_turns), y + frame * channels + i, channels - i);
    }
}
