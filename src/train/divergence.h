/* Keeping a run's last good state and going back to it if the loss explodes. */
#pragma once

#include "train/run.h"

/* Before the model or the checkpoint is replaced, given the epoch's loss so far. */
bool keep_steady_files(const run *r, const cleat_progress *now);

/* Fails if the loss has exploded. */
bool check_not_exploded(run *r, const cleat_progress *now);

/* Puts the steady files back, and fails with `cause` and how to go on. */
bool fail_diverged(const run *r, const char *cause);

/* At the end of a run, tells of a loss that has not fallen. */
void review_losses(const run *r);
