#include "runtime/preset.h"

#include "base/numeric.h"
#include "base/text.h"

const char *const preset_names[] = {"cpu", "gpu", NULL};
const char *const engine_names[] = {"native", "clblast", "auto", NULL};
const char *const conv_algorithm_names[] = {"auto",     "pointwise", "winograd", "direct",   "phases",    "interleaved",
                                            "indirect", "shallow",   "implicit", "unfolded", "depthwise", NULL};
const char *const recurrence_algorithm_names[] = {"auto", "sweep", "resident", "tiled", "stepwise", NULL};

kernel_family family_of(const char *kernel_file) {
  static const struct {
    const char *start;
    kernel_family family;
  } files[] = {{"matmul", FAMILY_MATMUL},
               {"conv", FAMILY_CONV},
               {"maxpool", FAMILY_POOL},
               {"batchnorm", FAMILY_BATCHNORM},
               {"recurrence", FAMILY_RECURRENCE},
               {"attention", FAMILY_ATTENTION},
               {"loss", FAMILY_LOSS},
               {"softmax", FAMILY_LOSS},
               {"ctc", FAMILY_CTC},
               {"step", FAMILY_OPTIMIZER}};
  for (int i = 0; i < COUNT_OF(files); i++)
    if (starts_with(kernel_file, files[i].start)) return files[i].family;
  return FAMILY_ELEMENTWISE;
}

int columns_of(const kernel_geometry *geometry) { return max_int(geometry->width, min_int(geometry->group, 16)); }

static preset cpu_preset(const device_info *device) {
  const int width = device->vector_width >= 16 ? 16 : device->vector_width >= 8 ? 8 : 4;
  preset made = {.kind = PRESET_CPU, .scratch = 1 << 16};
  while (made.scratch > 1 << 12 && sizeof(float) * (size_t)(made.scratch + made.scratch / 2) > device->local_memory)
    made.scratch /= 2;
  /* The tile's sums fill three quarters of the vector registers: AVX-512 has 32, and narrower sets 16. */
  for (int i = 0; i < FAMILIES; i++)
    made.geometries[i] = (kernel_geometry){.width = width,
                                           .group = 1,
                                           .share = cuts_loops_short(device) ? 512 : 16384,
                                           .tile_rows = 6,
                                           .tile_vectors = width == 16 ? 4 : 2};
  return made;
}

static preset gpu_preset(const device_info *device) {
  preset made = {.kind = PRESET_GPU};
  for (int i = 0; i < FAMILIES; i++) {
    /* The losses give at most a group to each row, and rows of classes are short. */
    int group = i == FAMILY_LOSS ? 64 : 256;
    while ((size_t)group > device->largest_group) group /= 2;
    made.geometries[i] = (kernel_geometry){.width = 1, .group = group, .share = 8 * group};
  }
  return made;
}

static bool is_set(const char *variable) {
  const char *value = getenv(variable);
  return value && *value;
}

bool preset_is_forced(void) { return is_set("CLEAT_PRESET"); }
bool engine_is_forced(void) { return is_set("CLEAT_MATMUL"); }

static bool read_variable(error_state *err, const char *name, const char *const *words, int *choice) {
  const char *value = getenv(name);
  if (!value || !*value) return true;
  *choice = find_word(words, value);
  return *choice >= 0 || fail_unknown(err, name, value, words);
}

void preset_use_engine(preset *chosen, matmul_engine engine) {
  chosen->engine = engine;
  for (int i = 0; i < PRODUCT_CLASSES; i++) chosen->products[i].engine = (int)engine;
}

bool uses_engine(const preset *settings, matmul_engine engine) {
  for (int i = 0; i < PRODUCT_CLASSES; i++)
    if (settings->products[i].engine == (int)engine || settings->products[i].engine == ENGINE_AUTO) return true;
  return false;
}

bool preset_choose(error_state *err, const device_info *device, preset *chosen) {
  const bool is_cpu = device->kind == DEVICE_CPU;
  int kind = is_cpu && !cuts_loops_short(device) ? PRESET_CPU : PRESET_GPU;
  int engine = is_cpu ? ENGINE_NATIVE : ENGINE_AUTO;
  if (!read_variable(err, "CLEAT_PRESET", preset_names, &kind) ||
      !read_variable(err, "CLEAT_MATMUL", engine_names, &engine))
    return false;
  *chosen = kind == PRESET_CPU ? cpu_preset(device) : gpu_preset(device);
  /* Its rule is about filling a GPU. */
  if (kind == PRESET_CPU && engine == ENGINE_AUTO) engine = ENGINE_NATIVE;
  preset_use_engine(chosen, (matmul_engine)engine);
  return true;
}
