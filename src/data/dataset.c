#include "data/dataset.h"

#include "base/text.h"
#include "io/image.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

random_stream distortion_stream(distortion which) {
  random_stream random = random_open(which.seed, FOR_AUGMENTING, (uint32_t)which.epoch);
  random.position = (uint64_t)which.example << 32;
  return random;
}

static void destroy_held(void *dataset) { cleat_dataset_destroy(dataset); }

cleat_dataset *dataset_create(cleat_context *ctx) {
  cleat_dataset *dataset = healthy(ctx) ? NEW(&ctx->error, cleat_dataset, 1) : NULL;
  if (!dataset) return NULL;
  dataset->ctx = ctx;
  static const example_wording plain_wording = {.labels = "labels", .remedy = ""};
  dataset->wording = &plain_wording;
  dataset->references = 1;
  context_own(ctx, &dataset->held, dataset, destroy_held);
  return dataset;
}

void cleat_dataset_destroy(cleat_dataset *dataset) {
  if (!dataset) return;
  context_disown(dataset->ctx, &dataset->held);
  dataset_release(dataset);
}

void dataset_release(cleat_dataset *dataset) {
  if (--dataset->references > 0) return;
  field_clear(&dataset->inputs);
  field_clear(&dataset->targets);
  field_clear(&dataset->texts);
  path_list_clear(&dataset->files);
  for (int i = 0; dataset->problems && i < dataset->count; i++) free(dataset->problems[i]);
  free(dataset->problems);
  free(dataset->fingerprints);
  free(dataset->reader.settings);
  free(dataset->skipped);
  free(dataset->groups);
  free(dataset->least_lengths);
  free(dataset);
}

cleat_dataset *dataset_if_healthy(cleat_dataset *dataset) {
  if (!dataset || healthy(dataset->ctx)) return dataset;
  cleat_dataset_destroy(dataset);
  return NULL;
}

int cleat_dataset_count(const cleat_dataset *dataset) { return dataset ? dataset->count : 0; }

bool dataset_set_problem(cleat_dataset *dataset, int example, const char *problem) {
  error_state *err = &dataset->ctx->error;
  if (!dataset->problems) dataset->problems = NEW(err, char *, dataset->count);
  if (dataset->problems && !dataset->problems[example]) dataset->problems[example] = new_text(err, "%s", problem);
  return !err->failed;
}

example_origin dataset_origin(const cleat_dataset *dataset, int example) {
  if (example < dataset->files.count) return (example_origin){dataset->files.items[example], -1};
  return (example_origin){dataset->inputs.source, example};
}

bool line_as_png(error_state *err, const cleat_dataset *lines, int example, bytes *png) {
  const uint8_t *ink = (const uint8_t *)lines->inputs.values + lines->inputs.starts[example];
  grey_image image;
  if (!image_create(err, lines->inputs.lengths[example], lines->inputs.example.dims[1], &image)) return false;
  for (int i = 0; i < image.width * image.height; i++) image.pixels[i] = (uint8_t)(WHITE - ink[i]);
  image_encode_png(err, &image, png);
  free(image.pixels);
  return !err->failed;
}

uint32_t dataset_input_checksum(const cleat_dataset *dataset) {
  if (!dataset->fingerprints) return field_checksum(&dataset->ctx->error, &dataset->inputs, dataset->count);
  return (uint32_t)crc32_z(0, (const Bytef *)dataset->fingerprints, (size_t)dataset->count * sizeof(uint64_t));
}

uint32_t dataset_target_checksum(const cleat_dataset *dataset) {
  if (field_is_present(&dataset->texts)) return dataset->texts_checksum;
  return field_checksum(&dataset->ctx->error, &dataset->targets, dataset->count);
}

bool dataset_read_field(cleat_dataset *dataset, field *f, source_list sources, field_contents contents) {
  error_state *err = &dataset->ctx->error;
  const char *name = source_name(sources.items);
  array_file file;
  if (!sources_read_array(err, sources, &file) || !field_from_array(err, f, name, file, contents)) return false;
  const int count = file.array.shape.dims[0];
  if (dataset->count == 0) dataset->count = count;
  return count == dataset->count ||
         FAIL(err, "%s has %d examples, but %s has %d", name, count, dataset->inputs.source, dataset->count);
}

bool dataset_make_labels(cleat_dataset *dataset) {
  field *targets = &dataset->targets;
  if (targets->contents == HOLDS_INTEGERS) return true;
  int32_t *labels = NEW(&dataset->ctx->error, int32_t, dataset->count * shape_count(targets->example));
  for (int example = 0; labels && example < dataset->count; example++) {
    const example_layout layout = field_layout(targets, example);
    for (size_t i = layout.start; i < layout.start + (size_t)layout.filled; i++) {
      const double value = field_get(targets, i);
      if (value != floor(value) || fabs(value) > LARGEST_LABEL) {
        free(labels);
        return FAIL(&dataset->ctx->error, "%s: example %d has the label %g, which is not a class number",
                    targets->source, example, value);
      }
      labels[i] = (int32_t)value;
    }
  }
  if (!labels) return false;
  field_replace(targets, labels, HOLDS_INTEGERS);
  return true;
}

cleat_dataset *cleat_dataset_from_sources(cleat_context *ctx, const cleat_source *inputs, cleat_type input_type,
                                          const cleat_source *targets, cleat_type target_type) {
  if (healthy(ctx) && (!inputs || !targets)) error_set(&ctx->error, "cleat_dataset_from_sources: a source is NULL");
  cleat_dataset *dataset = dataset_create(ctx);
  if (!dataset) return NULL;
  const field_contents input_contents = input_type == CLEAT_INT32 ? HOLDS_INTEGERS : HOLDS_PIXELS;
  const field_contents target_contents = target_type == CLEAT_INT32 ? HOLDS_INTEGERS : HOLDS_FLOATS;
  const bool is_read = source_check(&ctx->error, inputs) && source_check(&ctx->error, targets) &&
                       dataset_read_field(dataset, &dataset->inputs, only_source(inputs), input_contents) &&
                       dataset_read_field(dataset, &dataset->targets, only_source(targets), target_contents);
  /* Labels are often stored as a column. */
  if (is_read && target_type == CLEAT_INT32 && shape_count(dataset->targets.example) == 1)
    dataset->targets.example = SCALAR_SHAPE;
  return dataset_if_healthy(dataset);
}

cleat_dataset *cleat_dataset_from_arrays(cleat_context *ctx, const char *inputs, const char *targets,
                                         cleat_type target_type) {
  if (healthy(ctx) && (!inputs || !targets)) error_set(&ctx->error, "cleat_dataset_from_arrays: a path is NULL");
  return cleat_dataset_from_sources(ctx, &(cleat_source){.name = inputs}, CLEAT_FLOAT32,
                                    &(cleat_source){.name = targets}, target_type);
}
