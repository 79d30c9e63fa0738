/* The autotuner's search: a topic at a time, each candidate timed in turn with the default. */
#pragma once

#include "tune/record.h"

typedef struct {
  const device_info *device;
  const char *const *command; /* that runs a trial; see worker_start */
  double weights[TOPICS];     /* each topic's claim on the time; 0 leaves it alone */
  double deadline;            /* on the clock of seconds_now */
  double patience;            /* the seconds that a candidate may take */
  bool times_a_model;         /* of whose step a topic may be too small a part to show its gain */
  const listener *progress;
} search_plan;

typedef struct {
  bool reached;
  int trials;                            /* in this run */
  double default_seconds, tuned_seconds; /* a step, as the geometric mean over the probes; 0 if not timed */
} topic_result;

bool search(const search_plan *plan, tuning_record *record, topic_result results[TOPICS]);
