/* The tuning file as the tuner keeps it: the settings in use, and every trial so far, so that a search can go on. */
#pragma once

#include "base/notice.h"
#include "runtime/tuning.h"

typedef struct {
  error_state *err;
  char *path;
  const char *subject; /* what the trials timed: the standard workloads, or one model */
  struct json_t *document;
  preset defaults, tuned;
} tuning_record;

/* An unusable file is started afresh, with a notice. Close the record whether or not this succeeds. */
bool record_open(error_state *err, const device_info *device, const char *subject, const listener *notices,
                 tuning_record *record);
void record_close(tuning_record *record);

/* Each of these saves the file. `verdict` says why a candidate is of no use, or is NULL. */
bool record_trial(tuning_record *record, int topic, const char *settings, double gain, const char *verdict);
bool record_choice(tuning_record *record, int topic, const preset *chosen);

bool record_has_trial(const tuning_record *record, int topic, const char *settings);
int record_count_trials(const tuning_record *record, int topic);

/* 0 for settings that were rejected, or not tried. */
double record_gain(const tuning_record *record, int topic, const char *settings);

/* The settings of the trial with the greatest gain above `least_gain`, or "". */
const char *record_best_trial(const tuning_record *record, int topic, double least_gain);
