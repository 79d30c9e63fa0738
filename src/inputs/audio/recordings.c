#include "inputs/audio/recordings.h"

#include "base/numeric.h"
#include "inputs/audio/log_mel.h"

static mel_layout layout_of(const audio_settings *settings) {
  const double samples_a_ms = settings->sample_rate / 1000.0;
  return (mel_layout){.rate = settings->sample_rate,
                      .window = round_up((int)lround(settings->window_ms * samples_a_ms), 2),
                      .hop = (int)lround(settings->hop_ms * samples_a_ms),
                      .mels = settings->mels};
}

void describe_frames(const audio_settings *settings, const char *source, const listener *notices) {
  inform(notices, "%s: read at %d Hz, as frames of %d mels", source, settings->sample_rate, settings->mels);
  if (has_empty_band(layout_of(settings)))
    notify(notices, "%s: some bands are too narrow to hold anything; lower `mels`, or raise `window_ms`", source);
}

static bool read_recording(error_state *problem, const void *settings, const char *path, file_example *example) {
  const mel_layout layout = layout_of(settings);
  sample_list samples;
  if (audio_file_read(problem, path, layout.rate, &samples)) {
    *example = (file_example){log_mel_frames(problem, layout, &samples), count_frames(layout, samples.count)};
    if (example->values && !all_finite(example->values, example->length * layout.mels))
      error_set(problem, "its samples are far too large");
    error_prefix(problem, "%s", path);
  }
  free(samples.items);
  return !problem->failed;
}

static bool begin_recordings(cleat_dataset *set, const void *settings, const char *source, int capacity) {
  static const example_wording wording = {.labels = "characters",
                                          .remedy = "; a model with less stride, or a shorter `hop_ms`, gives more"};
  const audio_settings *own = settings;
  const shape example = own->as_images ? SHAPE(1, own->mels, 1) : SHAPE(1, own->mels);
  set->wording = &wording;
  if (!field_begin_ragged(&set->ctx->error, &set->inputs, source, HOLDS_FLOATS, example, capacity)) return false;
  if (!own->as_images) set->inputs.length_axis = 0;
  return true;
}

static float normalized(const audio_settings *settings, int mel, float value) {
  return (float)((value - settings->mean[mel]) / settings->deviation[mel]);
}

static bool append_recording(cleat_dataset *set, const void *settings, const file_example *example) {
  const frame_grid cells = grid_of(&set->inputs, example->length);
  float *stored = field_append(&set->ctx->error, &set->inputs, set->count, cells.frames);
  for (int frame = 0; stored && frame < cells.frames; frame++)
    for (int mel = 0; mel < cells.mels; mel++)
      stored[place_in(cells, frame, mel)] = normalized(settings, mel, example->values[frame * cells.mels + mel]);
  return stored != NULL;
}

const file_kind audio_files = {"audio",        "recordings",     has_audio_extension,
                               read_recording, begin_recordings, append_recording};

/* Bands that the training files never fill would mislead the model when a later file does. */
int choose_sample_rate(const path_list *paths) {
  enum { MOST_ASKED = 101, ENOUGH_FOR_SPEECH = 16000 };
  double rates[MOST_ASKED];
  int count = 0;
  for (int i = 0; i < paths->count; i += divide_up(paths->count, MOST_ASKED)) {
    const int rate = audio_file_rate(paths->items[i]);
    if (rate > 0) rates[count++] = rate;
  }
  return count ? min_int((int)median(rates, count), ENOUGH_FOR_SPEECH) : ENOUGH_FOR_SPEECH;
}

static float *frames_of(const cleat_dataset *set, int example) {
  return (float *)set->inputs.values + set->inputs.starts[example];
}

static void measure_bands(const cleat_dataset *set, const bool *is_held_out, audio_settings *settings) {
  static const double least_deviation = 1; /* so that the noise in a silent band is not amplified */
  double sums[MOST_MELS] = {0};
  double squares[MOST_MELS] = {0};
  double frames = 0;
  for (int example = 0; example < set->count; example++) {
    if (is_held_out[example]) continue;
    const frame_grid cells = grid_of(&set->inputs, set->inputs.lengths[example]);
    frames += cells.frames;
    for (int frame = 0; frame < cells.frames; frame++)
      for (int mel = 0; mel < cells.mels; mel++) {
        const double value = frames_of(set, example)[place_in(cells, frame, mel)];
        sums[mel] += value;
        squares[mel] += value * value;
      }
  }
  for (int mel = 0; mel < settings->mels; mel++) {
    settings->mean[mel] = sums[mel] / frames;
    const double variance = squares[mel] / frames - settings->mean[mel] * settings->mean[mel];
    settings->deviation[mel] = sqrt(fmax(variance, least_deviation * least_deviation));
  }
}

bool fit_statistics(cleat_dataset *set, double held_out, audio_settings *settings) {
  bool *is_held_out = choose_held_out(&set->ctx->error, set->ctx->seed, set->count, held_out);
  if (!is_held_out) return false;
  measure_bands(set, is_held_out, settings);
  free(is_held_out);
  for (int example = 0; example < set->count; example++) {
    const frame_grid cells = grid_of(&set->inputs, set->inputs.lengths[example]);
    for (int frame = 0; frame < cells.frames; frame++)
      for (int mel = 0; mel < cells.mels; mel++) {
        float *value = frames_of(set, example) + place_in(cells, frame, mel);
        *value = normalized(settings, mel, *value);
      }
  }
  return true;
}
