/* Recordings, from WAV, FLAC, Ogg, MP3 and the other files that libsndfile reads. Any thread may call these. */
#pragma once

#include "base/memory.h"

/* From -1 to 1. The caller frees the items. */
typedef LIST(float) sample_list;

/* In either case, and also those of formats that need converting first. */
bool has_audio_extension(const char *path);

/* 0 if it cannot be read. */
int audio_file_rate(const char *path);

/* The mean of its channels, at `rate` samples a second. The content tells the format. */
bool audio_file_read(error_state *err, const char *path, int rate, sample_list *samples);
