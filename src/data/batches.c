#include "data/batches.h"

#include "base/numeric.h"

#include <math.h>
#include <string.h>

bool select_all(cleat_dataset *dataset, selection *all) {
  *all = (selection){dataset, NEW(&dataset->ctx->error, int, dataset->count), 0};
  for (int i = 0; all->examples && i < dataset->count; i++)
    if (!dataset->skipped || !dataset->skipped[i]) all->examples[all->count++] = i;
  return all->examples != NULL;
}

bool *choose_held_out(error_state *err, uint64_t seed, int total, double fraction) {
  int wanted = (int)lround(fraction * total);
  if (fraction > 0 && (wanted < 1 || wanted >= total))
    error_set(err, "holding out %g of %d examples leaves one side with none", fraction, total);
  bool *held_out = err->failed ? NULL : NEW(err, bool, total);
  random_stream random = random_open(seed, FOR_SPLITTING, 0);
  for (int i = 0; held_out && i < total; i++) wanted -= held_out[i] = random_below(&random, total - i) < wanted;
  return held_out;
}

static bool begins_group(const selection *data, int position) {
  const int *groups = data->dataset->groups;
  return !groups || position == 0 || groups[data->examples[position]] != groups[data->examples[position - 1]];
}

int selection_count_groups(const selection *data) {
  int count = 0;
  for (int i = 0; i < data->count; i++) count += begins_group(data, i);
  return count;
}

static bool *choose_held_out_groups(const selection *data, double fraction) {
  cleat_context *ctx = data->dataset->ctx;
  const int groups = selection_count_groups(data);
  const double whole_groups = (double)clamp_int((int)lround(fraction * groups), 1, groups - 1) / groups;
  bool *of_groups = choose_held_out(&ctx->error, ctx->seed, groups, whole_groups);
  bool *of_examples = of_groups ? NEW(&ctx->error, bool, data->count) : NULL;
  for (int i = 0, group = -1; of_examples && i < data->count; i++) {
    group += begins_group(data, i);
    of_examples[i] = of_groups[group];
  }
  free(of_groups);
  return of_examples;
}

bool selection_split(selection *from, double fraction, selection *part) {
  cleat_context *ctx = from->dataset->ctx;
  const int total = from->count;
  const bool by_groups = from->dataset->groups && selection_count_groups(from) > 1;
  bool *held_out =
      by_groups ? choose_held_out_groups(from, fraction) : choose_held_out(&ctx->error, ctx->seed, total, fraction);
  *part = (selection){from->dataset, NEW(&ctx->error, int, total), 0};
  from->count = 0;
  for (int i = 0; held_out && part->examples && i < total; i++) {
    selection *side = held_out[i] ? part : from;
    side->examples[side->count++] = from->examples[i];
  }
  free(held_out);
  return healthy(ctx);
}

static void destroy_held(void *batches) { cleat_batches_destroy(batches); }

cleat_batches *batches_create(const selection *source, int batch_size, bool shuffle) {
  cleat_context *ctx = source->dataset->ctx;
  if (batch_size < 1) error_set(&ctx->error, "batch_size must be at least 1, not %d", batch_size);
  cleat_batches *batches = healthy(ctx) ? NEW(&ctx->error, cleat_batches, 1) : NULL;
  if (!batches) return NULL;
  *batches = (cleat_batches){.ctx = ctx,
                             .source = {source->dataset, NEW(&ctx->error, int, source->count), source->count},
                             .batch_size = batch_size,
                             .shuffle = shuffle,
                             .parts = 1,
                             .loader = {.dataset = source->dataset},
                             .ordered_epoch = -1,
                             .order = NEW(&ctx->error, int, source->count)};
  if (shuffle) batches->shuffling = context_random(ctx, FOR_SHUFFLING).id;
  source->dataset->references++;
  context_own(ctx, &batches->held, batches, destroy_held);
  if (batches->source.examples && batches->order) {
    memcpy(batches->source.examples, source->examples, (size_t)source->count * sizeof(int));
    return batches;
  }
  cleat_batches_destroy(batches);
  return NULL;
}

cleat_batches *cleat_batches_create(cleat_dataset *dataset, int batch_size, bool shuffle) {
  selection all;
  if (!dataset || !select_all(dataset, &all)) return NULL;
  cleat_batches *batches = batches_create(&all, batch_size, shuffle);
  free(all.examples);
  return batches;
}

int cleat_batches_epoch(const cleat_batches *batches) { return batches ? batches->epoch : 0; }

static void release_batch(cleat_batches *batches) {
  tensor_release(batches->inputs);
  tensor_release(batches->targets);
  batches->inputs = batches->targets = NULL;
}

void cleat_batches_destroy(cleat_batches *batches) {
  if (!batches) return;
  context_disown(batches->ctx, &batches->held);
  release_batch(batches);
  loader_close(&batches->loader);
  dataset_release(batches->source.dataset);
  free(batches->source.examples);
  free(batches->order);
  free(batches);
}

typedef struct {
  int length, position, example;
} sized_example;

static int shorter_first(const void *a, const void *b) {
  const sized_example *first = a;
  const sized_example *second = b;
  return first->length != second->length ? first->length - second->length : first->position - second->position;
}

/* Sorts pools of a shuffled order by length, so that a batch has little padding, and then shuffles the full batches. */
static void group_by_length(cleat_batches *batches, random_stream *random) {
  enum { BATCHES_A_POOL = 20 };
  const int count = batches->source.count;
  const int size = min_int(batches->batch_size, count);
  const int full_batches = count / size;
  const int pool = size * min_int(BATCHES_A_POOL, full_batches + 1);
  sized_example *sorted = NEW(&batches->ctx->error, sized_example, count);
  int *places = sorted ? NEW(&batches->ctx->error, int, full_batches + 1) : NULL;
  if (places) {
    for (int i = 0; i < count; i++)
      sorted[i] = (sized_example){batches->source.dataset->inputs.lengths[batches->order[i]], i, batches->order[i]};
    for (int first = 0; first < count; first += pool)
      qsort(sorted + first, (size_t)min_int(pool, count - first), sizeof *sorted, shorter_first);
    for (int i = 0; i <= full_batches; i++) places[i] = i;
    random_shuffle(random, places, full_batches);
    for (int i = 0; i < count; i++) batches->order[i] = sorted[places[i / size] * size + i % size].example;
  }
  free(sorted);
  free(places);
}

/* The order depends only on the seed and the epoch, never on earlier epochs. */
static void order_epoch(cleat_batches *batches) {
  memcpy(batches->order, batches->source.examples, (size_t)batches->source.count * sizeof(int));
  batches->ordered_epoch = batches->epoch;
  if (!batches->shuffle) return;
  random_stream random = {.id = batches->shuffling, .position = (uint64_t)batches->epoch << 32};
  random_shuffle(&random, batches->order, batches->source.count);
  if (batches->source.dataset->inputs.starts) group_by_length(batches, &random);
}

static int length_at(const cleat_batches *batches, int position) {
  return batches->source.dataset->inputs.lengths[batches->order[position]];
}

/* The padded length that one piece of a batch may have in all. Ordinary batches are never divided. */
static int64_t room_for_piece(const cleat_batches *batches, int first, int end) {
  enum { MOST_PADDED_OVER_FILLED = 3, ALWAYS_AFFORDABLE = 1 << 14 };
  if (!batches->spares_memory || !batches->source.dataset->inputs.starts) return INT64_MAX;
  int64_t filled = 0;
  int longest = 0;
  for (int i = first; i < end; i++) {
    filled += length_at(batches, i);
    longest = max_int(longest, length_at(batches, i));
  }
  const int64_t padded = (int64_t)(end - first) * longest;
  return padded <= ALWAYS_AFFORDABLE || padded <= MOST_PADDED_OVER_FILLED * filled ? INT64_MAX : filled;
}

/* At the current position. */
static batch_piece next_piece(const cleat_batches *batches) {
  const int position = batches->position;
  const int first = position - position % batches->batch_size;
  const int end = first + min_int(batches->batch_size, batches->source.count - first);
  const int64_t room = room_for_piece(batches, first, end);
  int count = room == INT64_MAX ? end - position : 0;
  for (int longest = 0; position + count < end; count++) {
    longest = max_int(longest, length_at(batches, position + count));
    if (count > 0 && (int64_t)(count + 1) * longest > room) break;
  }
  return (batch_piece){count, (double)count / max_int(end - first, 1), position == first, position + count == end};
}

/* This rank's part of it. */
static batch_request request_for(const cleat_batches *batches, batch_piece piece) {
  const range own = part_of(piece.count, batches->part, batches->parts);
  return (batch_request){batches->order + batches->position + own.first, own.count, batches->augment,
                         batches->ctx->seed, batches->epoch};
}

static void load_next(cleat_batches *batches) {
  if (batches->ordered_epoch != batches->epoch) order_epoch(batches);
  batches->piece = next_piece(batches);
  const batch_request request = request_for(batches, batches->piece);
  batches->examples = request.examples;
  batches->position += batches->piece.count;
  if (request.count > 0) loader_take(&batches->loader, request, &batches->inputs, &batches->targets);
  loader_prefetch(&batches->loader, request_for(batches, next_piece(batches)));
}

bool cleat_batches_next(cleat_batches *batches, cleat_tensor **inputs, cleat_tensor **targets) {
  if (!batches || !healthy(batches->ctx)) return false;
  release_batch(batches);
  const bool has_more = batches->position < batches->source.count;
  if (has_more) {
    load_next(batches);
  } else {
    batches->position = 0;
    batches->epoch++;
  }
  if (inputs) *inputs = batches->inputs;
  if (targets) *targets = batches->targets;
  return has_more && healthy(batches->ctx);
}
