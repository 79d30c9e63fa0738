#include "runtime/preset.h"

#include "base/numeric.h"
#include "base/text.h"

const char *const preset_names[] = {"cpu", "gpu", NULL};
const char *const engine_names[] = {"native", "clblast", NULL};

static preset cpu_preset(const device_info *device) {
  const int width = device->vector_width >= 16 ? 16 : device->vector_width >= 8 ? 8 : 4;
  int scratch = 1 << 16;
  while (scratch > 1 << 12 && sizeof(float) * (size_t)(scratch + scratch / 2) > device->local_memory) scratch /= 2;
  /* The tile's sums fill three quarters of the vector registers: AVX-512 has 32, and narrower sets 16. */
  return (preset){.kind = PRESET_CPU,
                  .width = width,
                  .group = 1,
                  .share = 16384,
                  .columns = width,
                  .tile_rows = 6,
                  .tile_vectors = width == 16 ? 4 : 2,
                  .scratch = scratch};
}

static preset gpu_preset(const device_info *device) {
  int group = 256;
  while ((size_t)group > device->largest_group) group /= 2;
  return (preset){.kind = PRESET_GPU, .width = 1, .group = group, .share = 2048, .columns = min_int(group, 16)};
}

static bool read_variable(error_state *err, const char *name, const char *const *words, int *choice) {
  const char *value = getenv(name);
  if (!value || !*value) return true;
  *choice = find_word(words, value);
  return *choice >= 0 || fail_unknown(err, name, value, words);
}

bool preset_choose(error_state *err, const device_info *device, preset *chosen) {
  const bool is_cpu = device->kind == DEVICE_CPU;
  /* llvmpipe ends a work-item's loops after 65535 iterations, which the cpu preset's long work-items exceed. */
  int kind = is_cpu && !strstr(device->name, "llvmpipe") ? PRESET_CPU : PRESET_GPU;
  int engine = is_cpu ? ENGINE_NATIVE : ENGINE_CLBLAST;
  if (!read_variable(err, "CLEAT_PRESET", preset_names, &kind) ||
      !read_variable(err, "CLEAT_MATMUL", engine_names, &engine))
    return false;
  *chosen = kind == PRESET_CPU ? cpu_preset(device) : gpu_preset(device);
  chosen->engine = (matmul_engine)engine;
  return true;
}
