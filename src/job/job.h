/* Everything that a model file asks for, loaded, built and checked. */
#pragma once

#include "base/notice.h"
#include "data/batches.h"
#include "model/model.h"

#include <cleat/optimizer.h>

typedef struct {
  size_t size;
  int epochs, batch_size, seed, accumulate;
  bool shuffle, reestimate_batchnorm;
  int patience; /* 0 is off */
  enum { MONITOR_LOSS, MONITOR_METRIC } monitor;
  double checkpoint_minutes;
} job_settings;

typedef struct {
  cleat_context *ctx;
  const tree *file;      /* the caller's, with its blocks expanded, so that each layer is a node */
  source_list in_memory; /* which stand for files that it names */
  job_settings settings;
  selection train, valid; /* `valid.count` is 0 without validation data */
  model *model;
  cleat_optimizer *optimizer;
} job;

/* Both pointers may be NULL. */
typedef struct {
  const char *init;    /* a safetensors file to start from */
  const tree *resumed; /* the description of the run that goes on, which then needs no `init` */
  bool replaces_head;  /* of `init` */
  source_list in_memory;
} job_start;

/* A model file that goes on training a saved model, whose data the overrides must name. */
tree *model_file_from_saved(error_state *err, const char *path, const char *const *overrides);

/* Close the job whether or not this succeeds. */
bool job_open(cleat_context *ctx, tree *file, job_start start, const listener *notices, job *j);
void job_close(job *j);

/* The steps of job_open. This one also builds the model. Either of the two may be NULL. */
bool job_load_data(job *j, const tree *resumed, const encoding *fine_tuned, const listener *notices);

/* Takes each embedding's `vectors` out of a description's layers, and leaves their width as its `units`. The layers of
 * a run that is resumed, which may be NULL, have that width already. */
bool describe_embeddings(error_state *err, tree *layers, const tree *resumed);

/* Gives embeddings of tokens their first values, from any `vectors` in the model file. */
bool job_start_embeddings(const job *j, const listener *notices);

/* Tells of a layer or loss that takes the width of images for their channels. */
void job_review_axes(const job *j, const listener *notices);

/* Tells of an ending or targets from which the model cannot learn. */
void job_review(const job *j, const listener *notices);

/* Builds the optimizer from the file's `optimizer` mapping, which may be NULL, and the layers' own. */
bool job_create_optimizer(job *j, const tree *given);
