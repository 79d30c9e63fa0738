/* One candidate's trial, in a process of its own: it is checked against a reference, and then timed on request.
 *
 * The process reads and writes lines on one channel. It first says "ready", or else why it cannot be used. Then it
 * answers each line with the seconds a step of each of its probes. */
#pragma once

#include "job/job.h"

#define TRIAL_READY "ready"

/* `j` is the job to time, or NULL for the topic's own workloads. */
void trial_serve(cleat_context *ctx, const job *j, int topic, const char *settings, int channel);
