/* Recordings as sequences of normalised log-mel frames. */
#pragma once

#include "inputs/files/file_kind.h"

enum { MOST_MELS = 256 };

typedef struct {
  size_t size;
  int sample_rate; /* 0 until it is chosen */
  int mels;
  double window_ms, hop_ms;
  bool lowercase; /* of transcriptions */

  bool as_images; /* [1, mels, frames] in place of [frames, mels] */
  double mean[MOST_MELS], deviation[MOST_MELS];
} audio_settings;

extern const file_kind audio_files;

/* Masks some times and some frequencies (SpecAugment; Park et al., 2019). */
extern const augmentation audio_masking;

/* The rate that most of the files reach, up to that which speech needs. */
int choose_sample_rate(const path_list *paths);

void describe_frames(const audio_settings *settings, const char *source, const listener *notices);

/* Measures the bands of the examples that will not be held out, in a set that was read with a mean of 0 and a deviation
 * of 1, and then normalises the set. */
bool fit_statistics(cleat_dataset *set, double held_out, audio_settings *settings);

/* How one example lies in memory. */
typedef struct {
  int frames, mels;
  int frame_stride, mel_stride;
} frame_grid;

/* For an example of that field with room for so many frames. */
static inline frame_grid grid_of(const field *inputs, int frames) {
  const bool is_image = inputs->example.rank == 3;
  const int mels = inputs->example.dims[1];
  return (frame_grid){frames, mels, is_image ? 1 : mels, is_image ? frames : 1};
}

static inline int place_in(frame_grid cells, int frame, int mel) {
  return frame * cells.frame_stride + mel * cells.mel_stride;
}

/* transcripts.c. Each recording with the text in the file beside it, which becomes the set's `texts`. */
cleat_dataset *gather_transcribed(cleat_context *ctx, const audio_settings *settings, const file_list *list,
                                  text_encoding saved_as, const listener *notices);
