/* Makes one allocation or OpenCL call fail. The linker sends each of those through injection.c. */
#pragma once

#include <stdbool.h>

/* Fails call number `which`, from 1, and begins to count what is acquired and released. */
void inject_fault(long which);

/* Stops. Returns the name of the call that failed, or NULL if there were not that many. */
const char *end_injection(long *leaked_blocks, long *leaked_objects);
