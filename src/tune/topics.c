#include "tune/topics.h"

#include <string.h>

const topic_guide *guide_to(int topic) {
  static const topic_guide guides[TOPICS] = {
      [FAMILY_ELEMENTWISE] = {0.5, {"mlp", "lstm-small"}},
      [FAMILY_MATMUL] = {3, {"gemm", "mlp", "lstm-medium", "cnn"}},
      [FAMILY_CONV] = {2, {"cnn", "ocr", "mobilenet"}},
      [FAMILY_POOL] = {0.5, {"cnn"}},
      [FAMILY_BATCHNORM] = {1, {"batchnorm", "mlp-bn", "cnn"}},
      [FAMILY_RECURRENCE] = {2, {"lstm-small", "lstm-bi", "lstm-medium", "gru"}},
      [FAMILY_LOSS] = {0.5, {"mlp"}},
      [FAMILY_CTC] = {1, {"ctc", "lstm-small"}},
      [FAMILY_OPTIMIZER] = {1, {"adam", "adadelta-maxnorm", "mlp"}},
      [FAMILY_ATTENTION] = {0.5, {"transformer"}},
      [TOPIC_PRODUCTS + PRODUCT_SMALL] = {1, {"lstm-small", "lstm-bi", "lstm-medium"}},
      [TOPIC_PRODUCTS + PRODUCT_DEEP] = {1, {"cnn", "lstm-bi"}},
      [TOPIC_PRODUCTS + PRODUCT_THIN] = {1, {"mlp", "cnn", "lstm-large"}},
      [TOPIC_PRODUCTS + PRODUCT_LARGE] = {1, {"gemm", "lstm-large"}},
      [TOPIC_CLBLAST_PADDED] = {8, {"gemm"}},
      [TOPIC_CLBLAST_DIRECT] = {4, {"mlp", "lstm-small"}},
  };
  return &guides[topic];
}

bool topic_applies(int topic, const preset *settings) {
  if (topic >= TOPIC_CLBLAST_PADDED) return uses_engine(settings, ENGINE_CLBLAST);
  if (topic >= TOPIC_PRODUCTS)
    return !engine_is_forced() || (settings->kind == PRESET_GPU && settings->engine != ENGINE_CLBLAST);
  if (topic == FAMILY_MATMUL) return uses_engine(settings, ENGINE_NATIVE);
  /* Register tiles are for the native engine alone. */
  return (topic != FAMILY_CONV && topic != FAMILY_RECURRENCE) || settings->kind == PRESET_GPU ||
         settings->engine == ENGINE_NATIVE;
}

void copy_topic(preset *to, const preset *from, int topic) {
  setting_list all;
  settings_list(from->kind, &all);
  for (const setting *which = all.items; which < all.items + all.count; which++)
    if (which->topic == topic) *setting_in(to, which) = *setting_in(from, which);
}

/* CLBlast's settings must agree with one another, so its search starts from whole sets. */
static const clblast_parameters cpu_sets[] = {
    {{32, 8, 8, 2, 4, 4, 0, 0}, {64, 64, 32, 4, 16, 8, 8, 4, 1, 1, 0, 0, 0, 1}, 512},
    {{16, 2, 8, 2, 8, 2, 0, 0}, {64, 64, 1, 4, 16, 1, 8, 4, 0, 0, 0, 0, 1, 4}, 512},
    {{16, 4, 4, 2, 4, 4, 1, 1}, {64, 64, 32, 4, 8, 8, 16, 8, 1, 1, 0, 0, 0, 1}, 512},
};
static const clblast_parameters gpu_sets[] = {
    {{32, 16, 16, 8, 2, 2, 1, 1}, {64, 64, 32, 16, 8, 2, 4, 4, 1, 1, 1, 1, 0, 1}, 512},
    {{16, 16, 16, 8, 1, 1, 1, 1}, {128, 128, 16, 16, 16, 2, 4, 4, 1, 1, 1, 1, 0, 1}, 512},
    {{32, 8, 8, 2, 4, 4, 1, 1}, {64, 64, 1, 8, 8, 1, 4, 4, 0, 0, 0, 0, 1, 4}, 512},
};

static bool offer(error_state *err, const device_info *device, const preset *candidate, candidate_list *candidates) {
  error_state unfit = {0};
  for (int i = 0; i < PRODUCT_CLASSES; i++) {
    const product_plan *plan = &candidate->products[i];
    const bool too_many_sums = plan->square * plan->square > 64 * candidate->geometries[FAMILY_MATMUL].group;
    if (too_many_sums || (engine_is_forced() && plan->engine != (int)candidate->engine)) return true;
  }
  return !settings_check(&unfit, candidate, device) || APPEND(err, *candidates, *candidate);
}

static void offer_seeds(error_state *err, int topic, const device_info *device, const preset *base,
                        candidate_list *candidates) {
  for (int i = 0; topic >= TOPIC_CLBLAST_PADDED && i < COUNT_OF(cpu_sets); i++) {
    preset whole = *base;
    preset candidate = *base;
    whole.clblast = (device->kind == DEVICE_CPU ? cpu_sets : gpu_sets)[i];
    copy_topic(&candidate, &whole, topic);
    offer(err, device, &candidate, candidates);
  }
}

static int position_of(const choice_list *choices, int value) {
  int position = 0;
  while (position < choices->count && choices->values[position] != value) position++;
  return position;
}

bool list_candidates(error_state *err, int topic, const device_info *device, const preset *base, const preset *best,
                     candidate_list *candidates) {
  offer_seeds(err, topic, device, base, candidates);
  setting_list all;
  settings_list(best->kind, &all);
  for (int distance = 1; distance < MAX_CHOICES; distance++)
    for (const setting *which = all.items; which < all.items + all.count; which++)
      for (int i = 0; which->topic == topic && !which->held && i < which->choices.count; i++) {
        if (abs(i - position_of(&which->choices, *setting_in(best, which))) != distance) continue;
        preset candidate = *best;
        *setting_in(&candidate, which) = which->choices.values[i];
        /* Only our own kernel has squares. */
        if (topic >= TOPIC_PRODUCTS && topic < TOPIC_CLBLAST_PADDED) {
          product_plan *plan = &candidate.products[topic - TOPIC_PRODUCTS];
          if (!which->words) plan->engine = ENGINE_NATIVE;
          if (plan->engine == ENGINE_CLBLAST) plan->square = 0;
        }
        offer(err, device, &candidate, candidates);
      }
  return !err->failed;
}
