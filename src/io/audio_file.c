#include "io/audio_file.h"

#include "base/file_limits.h"
#include "base/folder.h"
#include "base/numeric.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sndfile.h>
#include <soxr.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_FRAMES = 4096 };

/* Both libraries use globals as they open: libsndfile for the error, and libsoxr for its tables. */
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static bool has_one_of(const char *path, const char *const *extensions) {
  while (*extensions && !has_extension(path, *extensions)) extensions++;
  return *extensions != NULL;
}

static bool needs_converting(const char *path) {
  return has_one_of(path, (const char *[]){".m4a", ".aac", ".wma", ".amr", ".webm", ".mp4", ".3gp", NULL});
}

bool has_audio_extension(const char *path) {
  static const char *const readable[] = {".wav",  ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif",
                                         ".aiff", ".aifc", ".au",   ".caf", ".w64", ".sph",  NULL};
  return has_one_of(path, readable) || needs_converting(path);
}

typedef struct {
  int descriptor;
  SNDFILE *sound;
  SF_INFO info;
  off_t size; /* of the file, or 0 for a pipe */
} recording;

static bool check_length(error_state *err, const recording *r, sf_count_t frames) {
  return frames <= (sf_count_t)LONGEST_RECORDING_MINUTES * 60 * r->info.samplerate ||
         FAIL(err, "it is longer than the limit of %d minutes; cut it into parts", LONGEST_RECORDING_MINUTES);
}

static bool knows_length(const recording *r) { return r->info.seekable && r->info.frames != SF_COUNT_MAX; }

/* Programs that write WAV or AIFF to a pipe cannot know its length, and claim about 2 GiB or more. */
static bool claims_more_than_it_has(const recording *r) {
  enum { LEAST_PLACEHOLDER = 0x7f000000 };
  static const SF_CHUNK_INFO holders[] = {{.id = "data", .id_size = 4}, {.id = "SSND", .id_size = 4}};
  for (int i = 0; i < COUNT_OF(holders); i++) {
    SF_CHUNK_INFO chunk = holders[i];
    const SF_CHUNK_ITERATOR *found = sf_get_chunk_iterator(r->sound, &chunk);
    if (found && sf_get_chunk_size(found, &chunk) == SF_ERR_NO_ERROR)
      return chunk.datalen > r->size && chunk.datalen < LEAST_PLACEHOLDER;
  }
  return false;
}

static bool check_header(error_state *err, const recording *r) {
  if (r->info.samplerate < LOWEST_SAMPLE_RATE || r->info.samplerate > HIGHEST_SAMPLE_RATE)
    return FAIL(err, "its sample rate, %d, is outside %d to %d", r->info.samplerate, LOWEST_SAMPLE_RATE,
                HIGHEST_SAMPLE_RATE);
  if (r->info.channels > MOST_AUDIO_CHANNELS) return FAIL(err, "it has over %d channels", MOST_AUDIO_CHANNELS);
  return !knows_length(r) || check_length(err, r, r->info.frames);
}

/* Given a name, libsndfile would guess a format from it. Close the recording even after a failure. */
static bool open_recording(error_state *err, const char *path, recording *r) {
  *r = (recording){.descriptor = open(path, O_RDONLY | O_CLOEXEC)};
  struct stat status;
  if (r->descriptor < 0 || fstat(r->descriptor, &status) != 0) return FAIL(err, "cannot open it: %s", strerror(errno));
  if (S_ISREG(status.st_mode)) {
    if (status.st_size == 0) return FAIL(err, "it is empty");
    r->size = status.st_size;
  }
  pthread_mutex_lock(&opening);
  r->sound = sf_open_fd(r->descriptor, SFM_READ, &r->info, SF_TRUE);
  if (!r->sound && needs_converting(path))
    error_set(err, "its format is not supported; convert it to FLAC with ffmpeg");
  if (!r->sound) error_set(err, "it cannot be read as sound: %s", sf_strerror(NULL));
  pthread_mutex_unlock(&opening);
  r->descriptor = -1; /* which libsndfile has taken over, whether or not it succeeded */
  return r->sound && check_header(err, r);
}

static void close_recording(const recording *r) {
  if (r->sound) sf_close(r->sound);
  if (r->descriptor >= 0) close(r->descriptor);
}

int audio_file_rate(const char *path) {
  recording r;
  const int rate = open_recording(&(error_state){0}, path, &r) ? r.info.samplerate : 0;
  close_recording(&r);
  return rate;
}

/* In place. */
static void mix_channels(float *block, int frames, int channels) {
  for (int i = 0; i < frames; i++) {
    float sum = 0;
    for (int channel = 0; channel < channels; channel++) sum += block[i * channels + channel];
    block[i] = sum / (float)channels;
  }
}

static bool check_resampler(error_state *err, soxr_error_t problem) {
  return !problem || FAIL(err, "it cannot be resampled: %s", problem);
}

/* A NULL block gives what the resampler still holds. */
static bool append_resampled(error_state *err, soxr_t resampler, const float *block, size_t count,
                             sample_list *samples) {
  size_t made;
  do {
    size_t used = 0;
    if (!RESERVE(err, *samples, BLOCK_FRAMES)) return false;
    float *end = samples->items + samples->count;
    if (!check_resampler(err, soxr_process(resampler, block, count, &used, end, BLOCK_FRAMES, &made))) return false;
    samples->count += (int)made;
    if (block) block += used;
    count -= used;
  } while (count > 0 || made > 0);
  return true;
}

static bool append_block(error_state *err, soxr_t resampler, const float *block, int count, sample_list *samples) {
  if (!all_finite(block, count)) return FAIL(err, "it holds a sample that is not a finite number");
  if (resampler) return append_resampled(err, resampler, block, (size_t)count, samples);
  if (!RESERVE(err, *samples, count)) return false;
  memcpy(samples->items + samples->count, block, (size_t)count * sizeof *block);
  samples->count += count;
  return true;
}

/* libsndfile gives FLAC's length as its header has it, and the others' by the size of the file. */
static bool is_truncated(const recording *r, sf_count_t frames) {
  if ((r->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC) return knows_length(r) && frames < r->info.frames;
  return r->size > 0 && claims_more_than_it_has(r);
}

static bool check_is_whole(error_state *err, const recording *r, sf_count_t frames) {
  if (sf_error(r->sound)) return FAIL(err, "it is broken: %s", sf_strerror(r->sound));
  if (frames == 0) return FAIL(err, "it holds no samples");
  return !is_truncated(r, frames) || FAIL(err, "it is truncated");
}

static void read_samples(error_state *err, const recording *r, soxr_t resampler, sample_list *samples) {
  float *block = NEW(err, float, BLOCK_FRAMES * r->info.channels);
  sf_count_t frames = 0;
  for (int count = BLOCK_FRAMES; count == BLOCK_FRAMES && !err->failed && !sf_error(r->sound);) {
    count = (int)sf_readf_float(r->sound, block, BLOCK_FRAMES);
    frames += count;
    mix_channels(block, count, r->info.channels);
    if (count > 0 && check_length(err, r, frames)) append_block(err, resampler, block, count, samples);
  }
  free(block);
  if (!err->failed && check_is_whole(err, r, frames) && resampler) append_resampled(err, resampler, NULL, 0, samples);
}

static soxr_t open_resampler(error_state *err, int from, int to) {
  soxr_error_t problem = NULL;
  pthread_mutex_lock(&opening);
  soxr_t resampler = soxr_create(from, to, 1, &problem, NULL, NULL, NULL);
  pthread_mutex_unlock(&opening);
  check_resampler(err, problem);
  return resampler;
}

bool audio_file_read(error_state *err, const char *path, int rate, sample_list *samples) {
  *samples = (sample_list){0};
  recording r;
  if (open_recording(err, path, &r)) {
    soxr_t resampler = r.info.samplerate == rate ? NULL : open_resampler(err, r.info.samplerate, rate);
    if (!err->failed) read_samples(err, &r, resampler, samples);
    if (resampler) soxr_delete(resampler);
  }
  close_recording(&r);
  return !err->failed || FAIL_WITHIN(err, "%s", path);
}
