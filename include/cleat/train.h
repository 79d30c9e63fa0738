/* Training from a model file, as cleat train does; and checkpoints for a loop of your own. */
#ifndef CLEAT_TRAIN_H
#define CLEAT_TRAIN_H

#include <cleat/data.h>
#include <cleat/optimizer.h>

CLEAT_BEGIN_DECLARATIONS

/* Only the library makes these, so later releases may add fields. */
typedef struct {
  int epoch, epochs;           /* from 1 */
  int examples_done, examples; /* in this epoch */
  double seconds, loss;        /* likewise */
  bool epoch_ended;            /* its files are written, and the fields below are set */
  int nonfinite_steps;
  const char *metric; /* such as "accuracy"; NULL without validation data */
  double valid_loss, valid_metric;
} cleat_progress;

/* Processes that train one model together; cleat/mpi.h provides this for MPI. Every rank makes the same calls in the
 * same order. Each call works in place, and returns when all the ranks' values are in, or false if they never will
 * be. A sum must have the same bits on every rank. */
typedef struct {
  size_t size; /* of this struct */
  int rank, ranks;
  bool (*add_floats)(void *user, float *values, size_t count);
  bool (*add_doubles)(void *user, double *values, size_t count);
  bool (*broadcast)(void *user, void *bytes, size_t count); /* from rank 0 */
  void *user;
} cleat_team;

/* Every pointer may be NULL. */
typedef struct {
  size_t size;
  bool resume, overwrite;       /* a run that the folder already holds */
  const char *init;             /* a safetensors file to start from */
  const char *const *overrides; /* KEY=VALUE, as for --set, up to a NULL */
  /* A few times a second, and after each epoch. Returning false saves a checkpoint and stops. */
  bool (*progress)(void *user, const cleat_progress *now);
  void (*notice)(void *user, const char *message);
  void *user;
  const cleat_team *team;
  bool replace_head; /* with `init`: the last layer with weights starts afresh, whatever its size there */
  /* Arrays and tables in memory, each of which stands for the file whose path is its name. They are not copied. */
  const cleat_source *sources;
  int source_count;
  /* Takes those of the notices that only tell what the run is doing, such as its count of examples. */
  void (*news)(void *user, const char *message);
} cleat_train_options;

CLEAT_API void cleat_train_options_init_sized(cleat_train_options *options, size_t size);
#define cleat_train_options_init(options) cleat_train_options_init_sized(options, sizeof *(options))

typedef enum { CLEAT_RUN_FAILED, CLEAT_RUN_FINISHED, CLEAT_RUN_STOPPED } cleat_run_status;

/* `model_file` may also be a saved model, to be fine-tuned on data that the overrides name.
 * Writes a run's files into `folder`, and reseeds the context. After a failure on one rank of a team, the others wait
 * for it, so the caller must end them. */
CLEAT_API cleat_run_status cleat_train(cleat_context *ctx, const char *model_file, const char *folder,
                                       const cleat_train_options *options);

/* The same from the text of a model file, as YAML or JSON. Messages call it "the description". */
CLEAT_API cleat_run_status cleat_train_text(cleat_context *ctx, const char *description, const char *folder,
                                            const cleat_train_options *options);

/* Saves the optimizer's parameters and state, the context's random state, and the position of `batches`, which may be
 * NULL. Call it between steps. The `count` numbers in `extra` are the caller's own, such as a best score. */
CLEAT_API bool cleat_checkpoint_save(cleat_optimizer *optimizer, const cleat_batches *batches, const double *extra,
                                     int count, const char *path);

/* Restores all that, into objects made as the saved ones were. A file that is damaged or does not fit changes nothing.
 */
CLEAT_API bool cleat_checkpoint_load(cleat_optimizer *optimizer, cleat_batches *batches, double *extra, int count,
                                     const char *path);

CLEAT_END_DECLARATIONS

#endif
