#include "store/checkpoint.h"

#include "base/text.h"
#include "io/description.h"
#include "store/format.h"
#include "store/weights.h"

#include <cleat/train.h>
#include <math.h>
#include <zlib.h>

enum { CHECKPOINT_VERSION = 1 };
static const char version_key[] = "cleat_checkpoint", state_key[] = "cleat_state", checksum_key[] = "cleat_crc32";
static const char *const slot_prefixes[SLOTS] = {"optimizer.square/", "optimizer.average/", "optimizer.velocity/"};

/* The lists of whole numbers in the state. A later purpose of random numbers needs a key of its own. */
enum {
  SEED_LOW,
  SEED_HIGH,
  STREAMS_USED,
  STREAM_FIELDS = 4,
  NOISE_STREAM = STREAMS_USED + PURPOSES,
  RANDOM_FIELDS = NOISE_STREAM + STREAM_FIELDS
};
enum { EPOCH, POSITION, EXAMPLES, BATCH_SIZE, SHUFFLING_STREAM, BATCH_FIELDS = SHUFFLING_STREAM + STREAM_FIELDS };
_Static_assert(PURPOSES == 7, "version 1 of the checkpoint has seven counts of streams");

static void write_stream(stream_id id, double *to) {
  to[0] = id.key[0];
  to[1] = id.key[1];
  to[2] = id.number;
  to[3] = id.purpose;
}

static stream_id stream_from(const double *from) {
  return (stream_id){{(uint32_t)from[0], (uint32_t)from[1]}, (uint32_t)from[2], (uint32_t)from[3]};
}

static uint32_t checksum_text(const char *text) { return (uint32_t)crc32_z(0, (const Bytef *)text, strlen(text)); }

/* A file's checksum is the sum of its tensors' and its state's, so their order does not matter. */
static uint32_t checksum_tensor(const tensor_to_write *tensor) {
  const uLong start = checksum_text(tensor->name) + checksum_text(SHAPE_TEXT(tensor->shape)) + tensor->holds_integers;
  return (uint32_t)crc32_z(start & UINT32_MAX, tensor->values, (size_t)shape_count(tensor->shape) * ELEMENT_SIZE);
}

static tree *describe_state(cleat_optimizer *optimizer, const cleat_batches *batches, tree *own, const char *path) {
  cleat_context *ctx = optimizer->ctx;
  error_state *err = &ctx->error;
  tree *state = tree_create(err, TREE_MAPPING, NULL, path);
  tree_add(err, state, "own", own);
  tree_add_text(err, state, "rule", recipes[optimizer->recipe->rule].name);
  tree_add_reals(err, state, "lr", &optimizer->options.lr, 1);
  const int count = STEP_COUNTERS + optimizer->params->all.count;
  double *counters = NEW(err, double, count);
  if (counters && optimizer_read_counters(optimizer, counters)) tree_add_reals(err, state, "counters", counters, count);
  free(counters);

  double random[RANDOM_FIELDS] = {(uint32_t)ctx->seed, (uint32_t)(ctx->seed >> 32)};
  for (int use = 0; use < PURPOSES; use++) random[STREAMS_USED + use] = ctx->streams_used[use];
  write_stream(optimizer->noise_stream, random + NOISE_STREAM);
  tree_add_reals(err, state, "random", random, RANDOM_FIELDS);
  if (batches) {
    double position[BATCH_FIELDS] = {batches->epoch, batches->position, batches->source.count, batches->batch_size};
    write_stream(batches->shuffling, position + SHUFFLING_STREAM);
    tree_add_reals(err, state, "batches", position, BATCH_FIELDS);
  }
  return state;
}

static bool download_state(cleat_optimizer *optimizer, tensor_downloads *tensors) {
  for (int i = 0; i < optimizer->params->all.count; i++)
    for (state_slot slot = 0; slot < SLOTS && healthy(optimizer->ctx); slot++) {
      cleat_tensor *kept = optimizer_state(optimizer, i, slot, false);
      if (kept) download_for_file(tensors, slot_prefixes[slot], optimizer->params->all.items[i].name, kept);
      tensor_release(kept);
    }
  return healthy(optimizer->ctx);
}

bool checkpoint_save(cleat_optimizer *optimizer, const cleat_batches *batches, tree *own, const char *path) {
  error_state *err = &optimizer->ctx->error;
  if (optimizer->params->pending.count > 0)
    error_set(err, "%s: gradients are pending; take the step before saving", path);
  tree *state = describe_state(optimizer, batches, own, path);
  tree *metadata = tree_create(err, TREE_MAPPING, NULL, path);
  char *json = err->failed ? NULL : tree_to_json(err, state);
  tensor_downloads tensors = {0};
  if (json && weights_download(optimizer->params, path, &tensors) && download_state(optimizer, &tensors)) {
    uint32_t checksum = checksum_text(json);
    for (int i = 0; i < tensors.count; i++) checksum += checksum_tensor(&tensors.items[i]);
    if (tree_add_int(err, metadata, version_key, CHECKPOINT_VERSION) && tree_add_text(err, metadata, state_key, json) &&
        tree_add_real(err, metadata, checksum_key, checksum))
      safetensors_write(err, path, tensors.items, tensors.count, metadata);
  }
  downloads_clear(&tensors);
  free(json);
  tree_destroy(metadata);
  tree_destroy(state);
  return !err->failed;
}

tree *checkpoint_state(error_state *err, const safetensors *file) {
  const tree *metadata = file->metadata;
  const tree *json = tree_get(metadata, state_key);
  const tree *stored = tree_get(metadata, checksum_key);
  if (!tree_get(metadata, version_key)) FAIL_AT(err, metadata, "it is damaged, or is no checkpoint");
  if (err->failed || !check_format(err, metadata, version_key, CHECKPOINT_VERSION)) return NULL;
  uint32_t checksum = json ? checksum_text(json->text) : 0;
  for (const named_array *t = file->tensors.items; t < file->tensors.items + file->tensors.count && !err->failed; t++) {
    const bool integers = t->array.type.kind != ELEMENT_FLOAT;
    void *values = integers ? (void *)array_integers(err, &t->array) : array_floats(err, &t->array);
    if (values) checksum += checksum_tensor(&(tensor_to_write){t->name, t->array.shape, integers, values});
    free(values);
  }
  error_prefix(err, "%s: it is damaged", metadata->origin);
  double expected;
  if (!err->failed && (!json || !stored || !parse_number(stored->text, &expected) || expected != checksum))
    FAIL_AT(err, metadata, "it is damaged: its checksum does not match");
  return err->failed || !json ? NULL : tree_from_json(err, json->text, metadata->origin);
}

static bool read_counts(error_state *err, const tree *state, const char *key, double *values, int count, double most) {
  if (!tree_read_reals(err, state, key, values, count)) return false;
  for (int i = 0; i < count; i++)
    if (!(values[i] >= 0 && values[i] <= most)) return FAIL_AT(err, state, "\"%s\" holds %g", key, values[i]);
  return true;
}

/* Which slot a tensor's name belongs to, or SLOTS for a parameter's own. */
static state_slot slot_named(const char *name) {
  state_slot slot = 0;
  while (slot < SLOTS && !starts_with(name, slot_prefixes[slot])) slot++;
  return slot;
}

static const parameter *owner_of(const cleat_params *params, const named_array *stored) {
  const state_slot slot = slot_named(stored->name);
  return slot < SLOTS ? params_find(params, stored->name + strlen(slot_prefixes[slot])) : NULL;
}

/* The last thing that can refuse the file. */
static bool load_parameters(cleat_params *params, const safetensors *file) {
  error_state *err = &params->ctx->error;
  safetensors weights = {.metadata = file->metadata};
  for (const named_array *t = file->tensors.items; t < file->tensors.items + file->tensors.count; t++)
    if (slot_named(t->name) == SLOTS)
      (void)APPEND(err, weights.tensors, *t);
    else if (owner_of(params, t) && !same_shape(owner_of(params, t)->tensor->shape, t->array.shape))
      FAIL_AT(err, file->metadata, "tensor \"%s\" is %s, but the model's is %s", t->name, SHAPE_TEXT(t->array.shape),
              SHAPE_TEXT(owner_of(params, t)->tensor->shape));
  const bool loaded = !err->failed && weights_load_all(params, &weights);
  free(weights.tensors.items);
  return loaded;
}

static void load_state(cleat_optimizer *optimizer, const safetensors *file) {
  const cleat_params *params = optimizer->params;
  optimizer_forget_state(optimizer);
  for (const named_array *t = file->tensors.items; t < file->tensors.items + file->tensors.count; t++) {
    const parameter *p = owner_of(params, t);
    cleat_tensor *kept = p ? optimizer_state(optimizer, (int)(p - params->all.items), slot_named(t->name), true) : NULL;
    float *values = kept ? array_floats(&optimizer->ctx->error, &t->array) : NULL;
    if (values) cleat_write(kept, values, t->array.count);
    free(values);
    tensor_release(kept);
  }
}

static bool read_position(error_state *err, const tree *state, const cleat_batches *batches, double *position) {
  return read_counts(err, state, "batches", position, BATCH_FIELDS, UINT32_MAX) &&
         ((position[EXAMPLES] == batches->source.count && position[BATCH_SIZE] == batches->batch_size &&
           position[POSITION] <= position[EXAMPLES] && position[EPOCH] < INT32_MAX) ||
          FAIL_AT(err, state, "it is of %.0f examples in batches of %.0f, and there are now %d in batches of %d",
                  position[EXAMPLES], position[BATCH_SIZE], batches->source.count, batches->batch_size));
}

bool checkpoint_restore(cleat_optimizer *optimizer, cleat_batches *batches, const safetensors *file,
                        const tree *state) {
  cleat_context *ctx = optimizer->ctx;
  error_state *err = &ctx->error;
  const tree *rule = tree_require(err, state, "rule", TREE_SCALAR);
  const char *ours = recipes[optimizer->recipe->rule].name;
  if (rule && !same_text(rule->text, ours))
    FAIL_AT(err, state, "it is of the rule %s, and the optimizer's is %s", rule->text, ours);
  const int count = STEP_COUNTERS + optimizer->params->all.count;
  double random[RANDOM_FIELDS];
  double position[BATCH_FIELDS];
  double lr;
  double *counters = NEW(err, double, count);
  const bool fits =
      !err->failed && counters && read_counts(err, state, "random", random, RANDOM_FIELDS, UINT32_MAX) &&
      read_counts(err, state, "lr", &lr, 1, FLT_MAX) && (!batches || read_position(err, state, batches, position)) &&
      read_counts(err, state, "counters", counters, count, INT32_MAX) && load_parameters(optimizer->params, file);
  if (fits) {
    cleat_params_discard_gradients(optimizer->params);
    load_state(optimizer, file);
    optimizer_write_counters(optimizer, counters);
    optimizer->options.lr = lr;
    optimizer->noise_stream = stream_from(random + NOISE_STREAM);
    ctx->seed = (uint64_t)random[SEED_HIGH] << 32 | (uint64_t)random[SEED_LOW];
    for (int use = 0; use < PURPOSES; use++) ctx->streams_used[use] = (uint32_t)random[STREAMS_USED + use];
  }
  if (fits && batches) {
    batches->epoch = (int)position[EPOCH];
    batches->position = (int)position[POSITION];
    batches->ordered_epoch = -1;
    batches->shuffling = stream_from(position + SHUFFLING_STREAM);
  }
  free(counters);
  return healthy(ctx);
}

static bool check_call_arguments(const char *call, const cleat_optimizer *optimizer, const double *extra, int count,
                                 const char *path) {
  return optimizer && healthy(optimizer->ctx) &&
         ((path && count >= 0 && (extra || count == 0)) ||
          FAIL(&optimizer->ctx->error, "%s: the path or the extra numbers are NULL", call));
}

bool cleat_checkpoint_save(cleat_optimizer *optimizer, const cleat_batches *batches, const double *extra, int count,
                           const char *path) {
  if (!check_call_arguments(__func__, optimizer, extra, count, path)) return false;
  tree *own = tree_create(&optimizer->ctx->error, TREE_MAPPING, NULL, path);
  tree_add_reals(&optimizer->ctx->error, own, "extra", extra, count);
  return checkpoint_save(optimizer, batches, own, path);
}

bool cleat_checkpoint_load(cleat_optimizer *optimizer, cleat_batches *batches, double *extra, int count,
                           const char *path) {
  if (!check_call_arguments(__func__, optimizer, extra, count, path)) return false;
  error_state *err = &optimizer->ctx->error;
  safetensors file;
  tree *state = safetensors_read(err, path, &file) ? checkpoint_state(err, &file) : NULL;
  const tree *own = state ? tree_require(err, state, "own", TREE_MAPPING) : NULL;
  double *read = NEW(err, double, count);
  if (own && read && (count == 0 || tree_read_reals(err, own, "extra", read, count)) &&
      checkpoint_restore(optimizer, batches, &file, state))
    for (int i = 0; i < count; i++) extra[i] = read[i];
  free(read);
  tree_destroy(state);
  safetensors_close(&file);
  return !err->failed;
}
