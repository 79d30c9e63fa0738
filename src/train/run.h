/* A run in progress: how it starts (run.c), its loop (loop.c), what it is a run of (identity.c), and what it saves and
 * resumes from (resume.c). */
#pragma once

#include "train/history.h"
#include "train/replicas.h"
#include "train/run_folder.h"
#include "train/tally.h"

typedef struct {
  job job;
  cleat_train_options options;
  listener notices; /* which only rank 0 hears */
  run_folder folder;
  tree *identity; /* what must be the same for a resume, or on another rank */
  replicas replicas;
  cleat_batches *batches;
  cleat_tape *tape;
  cleat_tensor *tally; /* of the epoch so far, on this rank */
  history history;
  double seconds;    /* of training in the epoch so far */
  double saved_at;   /* on the clock of seconds_now */
  double first_loss; /* that was reported in the first epoch; 0 until then */
  bool has_blamed_loading;
  bool has_checkpoint;
  bool has_saved, has_stepped_since_saving; /* in this process */
} run;

static inline bool leads(const run *r) { return team_rank(r->options.team) == 0; }

cleat_run_status run_epochs(run *r);

/* The sum over the ranks. */
bool read_tally(const run *r, loss_tally *tally);

/* Sets `identity`, and checks that every rank has the same. */
bool run_identify(run *r);

/* The part of the identity that a checkpoint keeps, which the caller owns. */
tree *identity_to_save(const run *r);

/* The JSON of the model's description in such an identity. */
const char *saved_description(const tree *saved);

/* Fails if a resume would not be the same run. `saved` is a checkpoint's, and `place` is for the error. */
bool check_same_run(const run *r, const tree *saved, const tree *place);

/* Tells of what a resume allows to change, but that will change the results. */
void report_changed_identity(const run *r, const tree *saved);

bool run_save(run *r);

/* The description in the checkpoint that the run will go on from, which the caller frees; NULL if there is none. */
tree *run_find_resumed(cleat_context *ctx, const run *r);

/* Goes on from the folder's checkpoint, if it has one. */
bool run_resume(run *r);
