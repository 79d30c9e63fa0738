/* Keeping the copies of a model on a team's ranks in step. The team may be NULL. */
#pragma once

#include "job/job.h"
#include "train/team.h"

/* Neighbouring parameters whose gradients are reduced together. */
typedef struct {
  int first, end; /* positions in the parameter set */
  int elements;
  float *values;
  cl_event arrival;
} gradient_bucket;

typedef struct {
  const job *job;
  const cleat_team *team;
  const cleat_tape *tape;        /* of the backward pass */
  LIST(gradient_bucket) buckets; /* last layer first, as the backward pass finishes them */
  int sent;                      /* buckets on their way to the host */
  double examples;               /* that this rank has seen since the replicas were last aligned */
  int steps;                     /* likewise */
} replicas;

/* Close them whether or not this succeeds. */
bool replicas_open(replicas *r, const job *j, const cleat_team *team);
void replicas_close(replicas *r);

/* The backward pass of `scale` times a loss, which is NULL if this rank's part of the batch is empty. If it
 * `ends_step`, the gradients are then the sum over all the ranks. */
bool replicas_backward(replicas *r, cleat_tape *tape, cleat_tensor *loss, double scale, bool ends_step);

/* Gives every rank the weights and optimizer state of rank 0, and the mean of the running statistics. */
bool replicas_align(replicas *r);

/* The same, but only if that many steps have been taken since the last time. */
bool replicas_align_after(replicas *r, int steps);
