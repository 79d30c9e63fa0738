#include "runtime/settings.h"

#include "base/text.h"
#include "runtime/clblast.h"

const char *const topic_names[] = {"elementwise",
                                   "matmul",
                                   "conv",
                                   "pool",
                                   "batchnorm",
                                   "lstm",
                                   "loss",
                                   "ctc",
                                   "optimizer",
                                   "attention",
                                   "small_products",
                                   "deep_products",
                                   "thin_products",
                                   "large_products",
                                   "clblast_padded",
                                   "clblast_direct",
                                   NULL};

#define CHOICES(...) ((choice_list){{__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__}))})

static setting *add(setting_list *list, int topic, const char *name, size_t offset, choice_list choices) {
  setting *added = &list->items[list->count++];
  *added = (setting){.topic = topic, .offset = offset, .choices = choices};
  format_text(added->name, sizeof added->name, "%s.%s", topic_names[topic], name);
  return added;
}

static void list_family(setting_list *list, preset_kind kind, int family) {
#define GEOMETRY_SETTING(field, ...)                                                                                   \
  add(list, family, #field,                                                                                            \
      offsetof(preset, geometries) + (size_t)family * sizeof(kernel_geometry) + offsetof(kernel_geometry, field),      \
      CHOICES(__VA_ARGS__))
  const bool tiled =
      family == FAMILY_MATMUL || family == FAMILY_CONV || family == FAMILY_RECURRENCE || family == FAMILY_ATTENTION;
  if (kind == PRESET_GPU) {
    GEOMETRY_SETTING(group, 32, 64, 128, 256);
    if (family != FAMILY_MATMUL && family != FAMILY_RECURRENCE && family != FAMILY_ATTENTION)
      GEOMETRY_SETTING(share, 256, 512, 1024, 2048, 4096, 8192, 16384);
    return;
  }
  if (tiled) {
    GEOMETRY_SETTING(tile_rows, 4, 5, 6, 7, 8);
    GEOMETRY_SETTING(tile_vectors, 2, 4);
  }
  if (!tiled) GEOMETRY_SETTING(share, 4096, 8192, 16384, 32768, 65536);
  GEOMETRY_SETTING(width, 4, 8, 16);
}

static void list_algorithms(setting_list *list, preset_kind kind) {
  const bool on_gpu = kind == PRESET_GPU;
  const choice_list convolutions = on_gpu ? CHOICES(CONV_AUTO, CONV_SHALLOW, CONV_IMPLICIT, CONV_UNFOLDED)
                                          : CHOICES(CONV_AUTO, CONV_POINTWISE, CONV_WINOGRAD, CONV_DIRECT, CONV_PHASES,
                                                    CONV_INTERLEAVED, CONV_INDIRECT, CONV_UNFOLDED);
  const choice_list recurrences =
      on_gpu ? CHOICES(RECURRENCE_AUTO, RECURRENCE_RESIDENT, RECURRENCE_TILED, RECURRENCE_STEPWISE)
             : CHOICES(RECURRENCE_AUTO, RECURRENCE_SWEEP, RECURRENCE_STEPWISE);
  add(list, FAMILY_CONV, "algorithm", offsetof(preset, conv_algorithm), convolutions)->words = conv_algorithm_names;
  add(list, FAMILY_RECURRENCE, "algorithm", offsetof(preset, recurrence_algorithm), recurrences)->words =
      recurrence_algorithm_names;
  if (!on_gpu) return;
  add(list, FAMILY_RECURRENCE, "resident_units", offsetof(preset, resident_units), CHOICES(0, 64, 128, 192, 256));
  add(list, FAMILY_RECURRENCE, "sequences", offsetof(preset, resident_sequences), CHOICES(0, 1, 2, 4));
}

static void list_products(setting_list *list, preset_kind kind, int which) {
  const size_t plan = offsetof(preset, products) + (size_t)which * sizeof(product_plan);
  const choice_list engines =
      kind == PRESET_GPU ? CHOICES(ENGINE_NATIVE, ENGINE_CLBLAST, ENGINE_AUTO) : CHOICES(ENGINE_NATIVE, ENGINE_CLBLAST);
  add(list, TOPIC_PRODUCTS + which, "engine", plan + offsetof(product_plan, engine), engines)->words = engine_names;
  if (kind == PRESET_GPU)
    add(list, TOPIC_PRODUCTS + which, "square", plan + offsetof(product_plan, square), CHOICES(0, 16, 32, 64, 128));
}

static void list_clblast(setting_list *list) {
#define PADDED(name, ...)                                                                                              \
  add(list, TOPIC_CLBLAST_PADDED, #name, offsetof(preset, clblast.padded.name), CHOICES(__VA_ARGS__))
#define DIRECT(name, ...)                                                                                              \
  add(list, TOPIC_CLBLAST_DIRECT, #name, offsetof(preset, clblast.direct.name), CHOICES(__VA_ARGS__))
  {
    PADDED(MWG, 16, 32, 64, 128);
    PADDED(NWG, 16, 32, 64, 128);
    PADDED(KWG, 1, 8, 16, 32);
  }
  PADDED(MDIMC, 1, 2, 4, 8, 16, 32);
  PADDED(NDIMC, 1, 2, 4, 8, 16, 32);
  PADDED(KWI, 1, 2, 4, 8);
  PADDED(VWM, 1, 2, 4, 8, 16);
  PADDED(VWN, 1, 2, 4, 8, 16);
  PADDED(SA, 0, 1);
  PADDED(SB, 0, 1);
  PADDED(STRM, 0, 1);
  PADDED(STRN, 0, 1);
  PADDED(GEMMK, 0, 1);
  PADDED(KREG, 1, 2, 4, 8, 16);
  DIRECT(WGD, 8, 16, 32, 64);
  DIRECT(MDIMCD, 1, 2, 4, 8, 16);
  DIRECT(NDIMCD, 1, 2, 4, 8, 16);
  DIRECT(KWID, 1, 2, 4, 8);
  DIRECT(VWMD, 1, 2, 4, 8);
  DIRECT(VWND, 1, 2, 4, 8);
  DIRECT(PADA, 0, 1);
  DIRECT(PADB, 0, 1);
  /* Lower values cost more than they gain, and serve to test the padded path. */
  add(list, TOPIC_CLBLAST_PADDED, "from", offsetof(preset, clblast.padded_from), CHOICES(1, 128, 256, 512, 1024))
      ->held = true;
}

void settings_list(preset_kind kind, setting_list *list) {
  list->count = 0;
  list_algorithms(list, kind);
  for (int family = 0; family < FAMILIES; family++) list_family(list, kind, family);
  for (int which = 0; which < PRODUCT_CLASSES; which++) list_products(list, kind, which);
  list_clblast(list);
}

static void append_value(char *text, size_t capacity, const setting *which, int value) {
  if (which->words)
    append_text(text, capacity, "%s", which->words[value]);
  else
    append_text(text, capacity, "%d", value);
}

static bool choose(error_state *err, preset *settings, const setting *which, const char *value) {
  char all[128] = "";
  for (int i = 0; i < which->choices.count; i++) {
    char choice[16] = "";
    append_value(choice, sizeof choice, which, which->choices.values[i]);
    append_text(all, sizeof all, "%s%s", i ? ", " : "", choice);
    if (!same_text(choice, value)) continue;
    *setting_in(settings, which) = which->choices.values[i];
    return true;
  }
  return FAIL(err, "%s must be one of %s, not \"%s\"", which->name, all, value);
}

bool setting_parse(error_state *err, preset *settings, const char *name, const char *value) {
  setting_list list;
  settings_list(settings->kind, &list);
  const char *names[MAX_SETTINGS + 1] = {0};
  for (int i = 0; i < list.count; i++) names[i] = list.items[i].name;
  const int found = find_word(names, name);
  return found < 0 ? fail_unknown(err, "setting", name, names) : choose(err, settings, &list.items[found], value);
}

bool settings_parse(error_state *err, preset *settings, const char *text) {
  char *copy = new_text(err, "%s", text);
  char *rest = NULL;
  for (char *pair = copy ? strtok_r(copy, " ", &rest) : NULL; pair && !err->failed; pair = strtok_r(NULL, " ", &rest)) {
    char *equals = strchr(pair, '=');
    if (!equals) error_set(err, "expected NAME=VALUE, not \"%s\"", pair);
    if (!equals) break;
    *equals = '\0';
    setting_parse(err, settings, pair, equals + 1);
  }
  free(copy);
  return !err->failed;
}

void settings_describe(const preset *settings, const preset *base, char text[SETTINGS_TEXT_CAPACITY]) {
  setting_list list;
  settings_list(settings->kind, &list);
  *text = '\0';
  for (const setting *which = list.items; which < list.items + list.count; which++) {
    if (*setting_in(settings, which) == *setting_in(base, which)) continue;
    append_text(text, SETTINGS_TEXT_CAPACITY, "%s%s=", *text ? " " : "", which->name);
    append_value(text, SETTINGS_TEXT_CAPACITY, which, *setting_in(settings, which));
  }
}

static bool divides(int part, int whole) { return part > 0 && whole > 0 && whole % part == 0; }

static bool device_holds(const device_info *device, int group, int local_floats) {
  return (size_t)group <= device->largest_group && group <= 256 &&
         sizeof(float) * (size_t)local_floats <= device->local_memory;
}

static bool padded_set_fits(const clblast_parameters *all, const device_info *device) {
  const __typeof__(all->padded) p = all->padded;
  const __typeof__(all->padded) unset = {0};
  if (memcmp(&p, &unset, sizeof p) == 0) return true;
  const bool kernel_fits = p.GEMMK ? p.KWG == 1 && !p.SA && !p.SB && !p.STRM && !p.STRN && divides(p.VWN, p.KREG)
                                   : p.KREG == 1 && divides(p.MDIMC, p.KWG) && divides(p.NDIMC, p.KWG);
  return kernel_fits && divides(p.KWI, p.KWG) && divides(p.MDIMC * p.VWM, p.MWG) && divides(p.NDIMC * p.VWN, p.NWG) &&
         device_holds(device, p.MDIMC * p.NDIMC, p.KWG * (p.SA * p.MWG + p.SB * p.NWG));
}

static bool direct_set_fits(const clblast_parameters *all, const device_info *device) {
  const __typeof__(all->direct) p = all->direct;
  const __typeof__(all->direct) unset = {0};
  return memcmp(&p, &unset, sizeof p) == 0 ||
         (divides(p.KWID, p.WGD) && divides(p.MDIMCD * p.VWMD, p.WGD) && divides(p.NDIMCD * p.VWND, p.WGD) &&
          device_holds(device, p.MDIMCD * p.NDIMCD, p.WGD * (2 * p.WGD + p.PADA + p.PADB)));
}

bool settings_check(error_state *err, const preset *settings, const device_info *device) {
  for (int family = 0; family < FAMILIES; family++)
    if (!device_holds(device, settings->geometries[family].group, 0))
      return FAIL(err, "%s.group is more than the device's limit, %zu", topic_names[family], device->largest_group);
  const __typeof__(settings->clblast.padded) *padded = &settings->clblast.padded;
  if (padded->GEMMK && padded->MWG < padded->NWG && clblast_can_overrun())
    return FAIL(err, "with GEMMK=1, clblast_padded.MWG cannot be below NWG: CLBlast " CLBLAST_VERSION
                     " would write past its buffer");
  return (padded_set_fits(&settings->clblast, device) ||
          FAIL(err, "the clblast_padded settings are incomplete, or do not fit one another or the device")) &&
         (direct_set_fits(&settings->clblast, device) ||
          FAIL(err, "the clblast_direct settings are incomplete, or do not fit one another or the device"));
}
