#include "data/loader.h"

#include "base/clock.h"
#include "base/numeric.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

enum {
  MOST_THREADS = 256,
  MOST_USUAL_THREADS = 16,
  WORDS_WORTH_A_THREAD = 1 << 14,
  SECTION_ALIGNMENT = 16, /* in words, which lets kernels read vectors */
};

int count_loading_threads(error_state *err, bool are_cores_free) {
  const char *given = getenv("CLEAT_LOAD_THREADS");
  if (!given || !*given)
    return are_cores_free ? clamp_int((int)sysconf(_SC_NPROCESSORS_ONLN) - 1, 1, MOST_USUAL_THREADS) : 0;
  double value;
  if (parse_number(given, &value) && value >= 0 && value <= MOST_THREADS && value == (int)value) return (int)value;
  error_set(err, "CLEAT_LOAD_THREADS must be a whole number from 0 to %d, not \"%s\"", MOST_THREADS, given);
  return -1;
}

static bool is_distorted(const loader *l, const batch_section *section) {
  return l->request.augment && section == &l->inputs;
}

static distortion distortion_of(const loader *l, int position) {
  return (distortion){l->request.seed, l->request.epoch, l->request.examples[position]};
}

static int length_of(const loader *l, const batch_section *section, int position) {
  const int length = is_distorted(l, section) ? l->dataset->augmentation->length(l->dataset, distortion_of(l, position))
                                              : section->source->lengths[l->request.examples[position]];
  return max_int(length, section->source->least_length);
}

static bool size_section(loader *l, batch_section *section, const field *source) {
  *section = (batch_section){.source = field_is_present(source) ? source : NULL};
  if (!section->source) return true;
  int longest = 1;
  for (int b = 0; source->starts && b < l->request.count; b++) longest = max_int(longest, length_of(l, section, b));
  const shape example = source->starts ? with_dim(source->example, source->length_axis, longest) : source->example;
  section->shape = with_batch(example, l->request.count);
  return check_size(&l->dataset->ctx->error, section->shape);
}

/* Gives the next `count` words, and moves `end` past them. */
static int claim(int64_t *end, int64_t count) {
  const int64_t start = *end;
  *end += (count + SECTION_ALIGNMENT - 1) / SECTION_ALIGNMENT * SECTION_ALIGNMENT;
  return (int)start;
}

/* Floats come first, so that the host can keep a copy of the integers alone. */
static bool place_sections(loader *l) {
  error_state *err = &l->dataset->ctx->error;
  batch_section *sections[] = {&l->inputs, &l->targets};
  int64_t end = 0;
  for (int i = 0; i < COUNT_OF(sections); i++) {
    const field *source = sections[i]->source;
    if (source && source->contents != HOLDS_INTEGERS)
      sections[i]->values = claim(&end, shape_count(sections[i]->shape));
  }
  l->first_integer = (int)end;
  for (int i = 0; i < COUNT_OF(sections); i++) {
    const field *source = sections[i]->source;
    if (source && source->contents == HOLDS_INTEGERS)
      sections[i]->values = claim(&end, shape_count(sections[i]->shape));
    if (source && source->lengths) sections[i]->lengths = claim(&end, l->request.count);
  }
  if (end > MAX_ELEMENTS)
    return FAIL(err, "a batch of shape %s is too large, with its targets: the limit is %d elements",
                SHAPE_TEXT(l->inputs.shape), MAX_ELEMENTS);
  l->words.count = 0;
  if (!RESERVE(err, l->words, end + 1)) return false;
  l->words.count = (int)end;
  return true;
}

static void read_example(loader *l, int position, float *values) {
  const example_reader *reader = &l->dataset->reader;
  const distortion which = distortion_of(l, position);
  const double began = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  error_state problem = {0};
  const char *path = l->dataset->files.items[which.example];
  reader->read(&problem, reader->settings, path, l->request.augment ? &which : NULL, values);
  if (problem.failed && !atomic_exchange(&l->has_problem, true)) l->problem = problem;
  l->microseconds_reading += llround(1e6 * (seconds_on(CLOCK_THREAD_CPUTIME_ID) - began));
}

static void fill_example(loader *l, const batch_section *section, int position) {
  const shape example = without_batch(section->shape);
  int32_t *values = l->words.items + section->values + position * shape_count(example);
  const int padded_length = example.dims[section->source->length_axis];
  if (section->source->stays_in_files)
    read_example(l, position, (float *)values);
  else if (is_distorted(l, section))
    l->dataset->augmentation->write(l->dataset, distortion_of(l, position), padded_length, (float *)values);
  else
    field_gather(section->source, l->request.examples[position], example, values);
  if (section->source->lengths) l->words.items[section->lengths + position] = length_of(l, section, position);
}

static void fill_examples(void *job, int first, int end) {
  loader *l = job;
  for (int position = first; position < end; position++) {
    fill_example(l, &l->inputs, position);
    if (l->targets.source) fill_example(l, &l->targets, position);
  }
}

/* All that can fail, but for reading files, is done here, on the caller's thread. */
static bool plan_batch(loader *l, batch_request request) {
  workers_wait(l->pool);
  l->pending = false;
  l->has_problem = false;
  l->examples.count = 0;
  if (!RESERVE(&l->dataset->ctx->error, l->examples, request.count)) return false;
  memcpy(l->examples.items, request.examples, (size_t)request.count * sizeof(int));
  l->request = request;
  l->request.examples = l->examples.items;
  return size_section(l, &l->inputs, &l->dataset->inputs) && size_section(l, &l->targets, &l->dataset->targets) &&
         place_sections(l);
}

static bool is_worth_threads(const loader *l) {
  return l->dataset->reader.read || l->words.count >= WORDS_WORTH_A_THREAD;
}

static bool begin_batch(loader *l, batch_request request) {
  cleat_context *ctx = l->dataset->ctx;
  if (!plan_batch(l, request)) return false;
  /* Decoding files on one core would leave a CPU device's others idle. */
  const bool wants_threads = ctx->device.kind != DEVICE_CPU || l->dataset->reader.read;
  if (!l->pool) l->threads = count_loading_threads(&ctx->error, wants_threads);
  if (!l->pool && l->threads > 0 && is_worth_threads(l)) l->pool = workers_create(&ctx->error, l->threads);
  if (!healthy(ctx)) return false;
  if (l->pool && is_worth_threads(l))
    workers_begin(l->pool, fill_examples, l, request.count);
  else
    fill_examples(l, 0, request.count);
  l->pending = true;
  return true;
}

void loader_prefetch(loader *l, batch_request request) {
  cleat_context *ctx = l->dataset->ctx;
  if (!l->pool || request.count == 0 || !healthy(ctx)) return;
  /* A batch that cannot be made will say so when it is asked for. */
  if (!begin_batch(l, request)) ctx->error = (error_state){0};
}

static bool is_pending(const loader *l, batch_request request) {
  const batch_request *own = &l->request;
  return l->pending && own->count == request.count && own->augment == request.augment && own->seed == request.seed &&
         own->epoch == request.epoch && memcmp(own->examples, request.examples, (size_t)own->count * sizeof(int)) == 0;
}

static cleat_tensor *view_section(const cleat_tensor *words, const batch_section *section) {
  const field *source = section->source;
  if (!source) return NULL;
  const cleat_type type = source->contents == HOLDS_INTEGERS ? CLEAT_INT32 : CLEAT_FLOAT32;
  cleat_tensor *tensor = tensor_over(words->ctx, words->storage, section->values, type, section->shape);
  if (!source->lengths) return tensor;
  cleat_tensor *lengths =
      tensor_over(words->ctx, words->storage, section->lengths, CLEAT_INT32, SHAPE(section->shape.dims[0]));
  tensor_set_lengths(tensor, lengths, source->length_axis + 1);
  tensor_release(lengths);
  return tensor;
}

bool loader_take(loader *l, batch_request request, cleat_tensor **inputs, cleat_tensor **targets) {
  cleat_context *ctx = l->dataset->ctx;
  const double began = seconds_now();
  if (!is_pending(l, request) && !begin_batch(l, request)) return false;
  workers_wait(l->pool);
  l->pending = false;
  l->seconds_waited += seconds_now() - began;
  if (l->has_problem) return FAIL(&ctx->error, "%s, though it could be read at the start", l->problem.message);
  cleat_tensor *words = tensor_from_words(ctx, l->words.items, l->words.count, l->first_integer);
  if (!words) return false;
  *inputs = view_section(words, &l->inputs);
  *targets = view_section(words, &l->targets);
  tensor_release(words);
  return healthy(ctx);
}

double loader_seconds(const loader *l) {
  return fmax(l->seconds_waited, 1e-6 * (double)l->microseconds_reading / (l->threads + 1));
}

void loader_close(loader *l) {
  workers_destroy(l->pool);
  free(l->examples.items);
  free(l->words.items);
}
