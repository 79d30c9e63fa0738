/* What the tuner knows of each topic: where it matters, and which settings are worth a trial. */
#pragma once

#include "runtime/settings.h"

enum { MAX_PROBES = 4 };

typedef struct {
  double weight;                         /* its claim on the budget when there is no model to profile */
  const char *workloads[MAX_PROBES + 1]; /* that check it, and without a model time it; ends with NULL */
} topic_guide;

const topic_guide *guide_to(int topic);

/* Whether a topic's settings have any effect under a preset. */
bool topic_applies(int topic, const preset *settings);

/* Gives `to` the settings that `from` has for a topic. */
void copy_topic(preset *to, const preset *from, int topic);

typedef LIST(preset) candidate_list;

/* Appends, likeliest first, sets known to do well on some devices, and those that differ from `best` in one setting. */
bool list_candidates(error_state *err, int topic, const device_info *device, const preset *base, const preset *best,
                     candidate_list *candidates);
