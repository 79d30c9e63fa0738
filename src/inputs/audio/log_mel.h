/* Log-mel frames, as librosa's melspectrogram makes them by default. docs/audio.md has the formula. */
#pragma once

#include "io/audio_file.h"

typedef struct {
  int rate;
  int window, hop; /* in samples; the window is even */
  int mels;
} mel_layout;

static inline int count_frames(mel_layout layout, int samples) { return 1 + samples / layout.hop; }

/* Whether the lowest band, which is the narrowest, falls between two of the transform's bins. */
bool has_empty_band(mel_layout layout);

/* [frames, mels], which the caller frees. */
float *log_mel_frames(error_state *err, mel_layout layout, const sample_list *samples);
