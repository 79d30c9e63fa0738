/* The tuner's end of a trial. The process may crash or hang at any moment, and then costs only its candidate. */
#pragma once

#include "tune/topics.h"

#include <sys/types.h>

typedef struct {
  pid_t process;
  int channel;
  bool timed_out;
  char verdict[256]; /* why it is of no use, once a call has failed */
} worker;

/* Runs `command`, a list that ends with NULL, with the topic's name and the settings as two more arguments, and waits
 * until it is ready. Deadlines are on the clock of seconds_now. Stop the worker whether or not this succeeds. */
bool worker_start(worker *w, const char *const *command, int topic, const char *settings, double deadline);

/* Times each probe once, and gives how many there are; 0 on failure. */
int worker_time(worker *w, double deadline, double seconds[MAX_PROBES]);

void worker_stop(worker *w);
