#include "train/replicas.h"

#include "optim/optimizer.h"

enum { BUCKET_ELEMENTS = 1 << 18 };

static const parameter *parameter_at(const replicas *r, int index) { return &r->job->model->params->all.items[index]; }

/* A frozen parameter, or another arena, ends a bucket. Statistics lie elsewhere, and do not. */
static bool fill_buckets(replicas *r) {
  error_state *err = &r->job->ctx->error;
  gradient_bucket *open = NULL;
  for (int i = r->job->model->params->all.count - 1; i >= 0; i--) {
    const parameter *p = parameter_at(r, i);
    if (p->role == CLEAT_ROLE_STATISTIC) continue;
    if (open && (!wants_gradient(p->tensor) || open->elements >= BUCKET_ELEMENTS ||
                 parameter_at(r, open->first)->arena != p->arena))
      open = NULL;
    if (!wants_gradient(p->tensor)) continue;
    if (!open && !APPEND(err, r->buckets, (gradient_bucket){.end = i + 1})) return false;
    open = &r->buckets.items[r->buckets.count - 1];
    const cleat_tensor *last = parameter_at(r, open->end - 1)->tensor->gradient;
    open->first = i;
    open->elements = last->offset + last->count - p->tensor->gradient->offset;
  }
  for (int i = 0; i < r->buckets.count; i++) r->buckets.items[i].values = NEW(err, float, r->buckets.items[i].elements);
  return !err->failed;
}

bool replicas_open(replicas *r, const job *j, const cleat_team *team) {
  *r = (replicas){.job = j, .team = team};
  return !team || fill_buckets(r);
}

void replicas_close(replicas *r) {
  for (int i = 0; i < r->buckets.count; i++) {
    settle_event(r->job->ctx, &r->buckets.items[i].arrival);
    free(r->buckets.items[i].values);
  }
  free(r->buckets.items);
}

/* A gradient is whole once this pass has written it, and no node that is still to run reads its parameter. */
static bool is_whole(const replicas *r, const gradient_bucket *bucket) {
  for (int i = bucket->first; i < bucket->end; i++) {
    const cleat_tensor *tensor = parameter_at(r, i)->tensor;
    if (wants_gradient(tensor) && tensor->gradient_pass != r->job->ctx->backward_passes) return false;
  }
  for (int i = bucket->first; i < bucket->end; i++)
    if (tape_may_add_to(r->tape, parameter_at(r, i)->tensor)) return false;
  return true;
}

static void send_whole_buckets(void *user) {
  replicas *r = user;
  for (; r->sent < r->buckets.count && is_whole(r, &r->buckets.items[r->sent]); r->sent++) {
    gradient_bucket *bucket = &r->buckets.items[r->sent];
    const cleat_tensor *start = parameter_at(r, bucket->first)->tensor->gradient;
    buffer_begin_read(r->job->ctx, start->storage->memory, size_of_elements(start->offset),
                      size_of_elements(bucket->elements), bucket->values, &bucket->arrival);
  }
}

/* The whole backward pass is queued by now, so the device works on earlier layers while later ones are reduced. */
static bool reduce_buckets(replicas *r) {
  cleat_context *ctx = r->job->ctx;
  for (gradient_bucket *bucket = r->buckets.items; bucket < r->buckets.items + r->buckets.count; bucket++) {
    if (!healthy(ctx) || !settle_event(ctx, &bucket->arrival)) return false;
    team_add_floats(ctx, r->team, bucket->values, bucket->elements);
    const cleat_tensor *start = parameter_at(r, bucket->first)->tensor->gradient;
    buffer_write(ctx, start->storage->memory, size_of_elements(start->offset), size_of_elements(bucket->elements),
                 bucket->values);
  }
  r->sent = 0;
  return healthy(ctx);
}

bool replicas_backward(replicas *r, cleat_tape *tape, cleat_tensor *loss, double scale, bool ends_step) {
  cleat_context *ctx = r->job->ctx;
  if (!r->team && scale == 1) return cleat_backward(tape, loss);
  cleat_tensor *seed =
      loss ? tape_keep(tape, tensor_from_host(ctx, CLEAT_FLOAT32, loss->shape, &(float){(float)scale})) : NULL;
  if (!r->team) return cleat_backward_from(tape, &loss, &seed, 1);
  r->tape = tape;
  tape->after_node = ends_step ? send_whole_buckets : NULL;
  tape->watcher = r;
  if (seed)
    cleat_backward_from(tape, &loss, &seed, 1);
  else
    ctx->backward_passes++;
  tape->after_node = NULL;
  for (int i = 0; i < r->job->model->params->all.count; i++) gradient_to_add_to(parameter_at(r, i)->tensor);
  if (!ends_step) return healthy(ctx);
  r->steps++;
  send_whole_buckets(r);
  return queue_flush(ctx) && reduce_buckets(r);
}

static void copy_from_leader(const replicas *r, cleat_tensor *tensor) {
  void *values = tensor_download(tensor);
  if (values && team_broadcast(tensor->ctx, r->team, values, size_of_elements(tensor->count)))
    cleat_write(tensor, values, (size_t)tensor->count);
  free(values);
}

static void average(const replicas *r, cleat_tensor *statistic, double weight) {
  float *values = tensor_download(statistic);
  if (!values) return;
  for (int i = 0; i < statistic->count; i++) values[i] = (float)(weight * values[i]);
  team_add_floats(statistic->ctx, r->team, values, statistic->count);
  cleat_write(statistic, values, (size_t)statistic->count);
  free(values);
}

/* Frozen statistics are the same everywhere, and averaging them would only add rounding. */
static bool is_learnt_statistic(const model *m, int index) {
  const parameter *p = &m->params->all.items[index];
  if (p->role != CLEAT_ROLE_STATISTIC || p->tensor->type != CLEAT_FLOAT32) return false;
  for (int i = 0; i < m->net.nodes.count; i++) {
    const cleat_layer *layer = m->net.nodes.items[i].layer;
    if (index >= layer->first_param && index < layer->first_param + layer->param_count)
      return layer_learns_statistics(layer);
  }
  return false;
}

bool replicas_align(replicas *r) {
  const job *j = r->job;
  double examples = r->examples;
  if (!r->team || !team_add_up(j->ctx, r->team, &examples, 1)) return healthy(j->ctx);
  for (int i = 0; i < j->model->params->all.count; i++) {
    if (examples > 0 && is_learnt_statistic(j->model, i))
      average(r, parameter_at(r, i)->tensor, r->examples / examples);
    else
      copy_from_leader(r, parameter_at(r, i)->tensor);
    for (state_slot slot = 0; slot < SLOTS; slot++) {
      cleat_tensor *state = optimizer_state(j->optimizer, i, slot, false);
      copy_from_leader(r, state);
      tensor_release(state);
    }
  }
  r->examples = r->steps = 0;
  return healthy(j->ctx);
}

bool replicas_align_after(replicas *r, int steps) {
  return r->steps >= steps ? replicas_align(r) : healthy(r->job->ctx);
}
