/* Folders of photographs as a kind of input. They stay in their files, which are read again for each batch. */
#include "base/text.h"
#include "inputs/classes.h"
#include "inputs/files/file_kind.h"
#include "inputs/images/framing.h"
#include "inputs/settings.h"

static const char *const fit_names[] = {"crop", "stretch", NULL};
static const option image_options[] = {
    PAIR_OPTION(image_settings, size, 224, BETWEEN(1, LONGEST_INPUT_SIDE)),
    INT_OPTION(image_settings, channels, COLOURS, BETWEEN(1, COLOURS)),
    WORD_OPTION(image_settings, fit, fit_names),
    REAL_OPTION(image_settings, zoom, 1, BETWEEN(1, 10)),
    FLAG_OPTION(image_settings, flip, true),
};
static const option_table image_option_table = OPTION_TABLE("images", image_settings, image_options);

static const option mean_option = {.name = "mean", .type = OPTION_REAL, .range = BETWEEN(0, 1)};
static const option std_option = {.name = "std", .type = OPTION_REAL, .range = BETWEEN(1e-6, 1)};

static const char *const other_keys[] = {"images", "mean", "std", "augment", NULL};

/* One number for all the channels, or one for each. */
static bool read_channel_values(error_state *err, const option *row, const tree *mapping, int channels,
                                double *values) {
  const tree *given = tree_get(mapping, row->name);
  if (!given) return true;
  const bool is_list = given->kind == TREE_LIST;
  if (is_list && given->children.count != channels)
    return FAIL_AT(err, given, "%s has %d numbers, and channels is %d", row->name, given->children.count, channels);
  for (int i = 0; i < COLOURS; i++)
    if (!option_read(err, row, &values[i], is_list ? given->children.items[i % channels] : given)) return false;
  return true;
}

static bool read_statistics(error_state *err, const tree *mapping, image_settings *settings) {
  if (settings->channels == 2)
    return FAIL_AT(err, tree_get(mapping, "channels"), "channels must be 1 for grey or 3 for colour");
  return read_channel_values(err, &mean_option, mapping, settings->channels, settings->mean) &&
         read_channel_values(err, &std_option, mapping, settings->channels, settings->std);
}

static void use_default_statistics(image_settings *settings) {
  for (int i = 0; i < COLOURS; i++) settings->std[i] = 1;
}

static shape example_of(const image_settings *settings) {
  return SHAPE(settings->channels, settings->size[0], settings->size[1]);
}

/* With those that it cannot read, so that they are named. */
static bool has_image_extension(const char *path) {
  static const char *const others[] = {".jfif", ".jpe", ".heic", ".heif", ".avif"};
  for (int i = 0; i < COUNT_OF(others); i++)
    if (has_extension(path, others[i])) return true;
  return image_extension_of(path) >= 0;
}

/* Only decoding shows whether a file is whole. The smallest size costs least. */
static bool check_image(error_state *problem, const void *settings, const char *path, file_example *example) {
  (void)settings, (void)example;
  if (file_exists(path) && !is_plain_file(path))
    return FAIL(problem, "%s: a photograph is read more than once, so it must be a file and not a pipe", path);
  photograph photo;
  const bool is_read = photograph_read(problem, path, 1, 1, &photo);
  photograph_clear(&photo);
  return is_read;
}

static bool begin_images(cleat_dataset *set, const void *settings, const char *source, int capacity) {
  (void)capacity;
  error_state *err = &set->ctx->error;
  image_settings *own = NEW(err, image_settings, 1);
  if (!own) return false;
  *own = *(const image_settings *)settings;
  set->reader = (example_reader){read_framed, own};
  set->inputs = (field){.source = new_text(err, "%s", source), .example = example_of(own), .stays_in_files = true};
  return !err->failed;
}

static const file_kind image_files = {"images", "images", has_image_extension, check_image, begin_images, NULL};

static const augmentation by_the_reader = {0};

static bool check_needs(error_state *err, const fit_request *request) {
  const input_needs needs = request->needs;
  if (needs.targets != TARGET_CLASSES && needs.targets != TARGET_PROBABILITIES)
    return FAIL_AT(err, request->loss, "the targets of images are classes, so they need the loss cross_entropy");
  return needs.layout != TAKES_INDICES ||
         FAIL_AT(err, request->layers, "a model of images cannot begin with an embedding");
}

static bool read_settings(error_state *err, const fit_request *request, image_settings *settings) {
  options_init(&image_option_table, settings, sizeof *settings);
  use_default_statistics(settings);
  if (request->before) *settings = *(const image_settings *)request->before->learnt;
  return options_read(err, &image_option_table, settings, request->entry, other_keys) &&
         read_statistics(err, request->entry, settings);
}

static cleat_dataset *fit(cleat_context *ctx, const fit_request *request, tree **learnt, const listener *notices) {
  error_state *err = &ctx->error;
  image_settings settings;
  if (!check_needs(err, request) || !read_settings(err, request, &settings)) return NULL;
  *learnt = tree_create(err, TREE_MAPPING, NULL, request->entry->origin);
  write_settings(err, &image_option_table, &settings, *learnt);
  tree_add_reals(err, *learnt, "mean", settings.mean, settings.channels);
  tree_add_reals(err, *learnt, "std", settings.std, settings.channels);
  file_list list;
  cleat_dataset *set = NULL;
  if (file_list_read(err, &image_files, training_source(request), true, notices, &list))
    set = fit_classes(ctx, (file_format){&image_files, &settings}, &list, request, notices);
  file_list_clear(&list);
  return augment_if_asked(set, request->entry, &by_the_reader);
}

static bool read_learnt(error_state *err, const tree *learnt, encoding *input) {
  image_settings *settings = input->learnt = NEW(err, image_settings, 1);
  if (!settings || !read_kept_settings(err, &image_option_table, settings, learnt)) return false;
  use_default_statistics(settings);
  if (!read_statistics(err, learnt, settings)) return false;
  if (!same_shape(input->example, example_of(settings)))
    return FAIL_AT(err, learnt, "its images are %s, but its input is %s", SHAPE_TEXT(example_of(settings)),
                   SHAPE_TEXT(input->example));
  return require_classes(err, input);
}

static bool check_later_entry(error_state *err, const image_settings *settings, input_source source) {
  image_settings given = *settings;
  if (!check_same_settings(err, &image_option_table, settings, source, other_keys)) return false;
  if (source.resumes) return true;
  if (!read_statistics(err, source.entry, &given)) return false;
  for (int i = 0; i < settings->channels; i++) {
    if (given.mean[i] != settings->mean[i]) return fail_other_setting(err, tree_get(source.entry, "mean"));
    if (given.std[i] != settings->std[i]) return fail_other_setting(err, tree_get(source.entry, "std"));
  }
  return true;
}

static cleat_dataset *load(cleat_context *ctx, const encoding *input, input_source source, const listener *notices) {
  if (!check_later_entry(&ctx->error, input->learnt, source)) return NULL;
  file_list list;
  cleat_dataset *set = NULL;
  if (file_list_read(&ctx->error, &image_files, source, true, notices, &list))
    set = load_classes(ctx, (file_format){&image_files, input->learnt}, &list, input, notices);
  file_list_clear(&list);
  return augment_if_asked(set, source.entry, &by_the_reader);
}

static void stream(cleat_context *ctx, const encoding *input, const cleat_source *sources, int count,
                   const example_stream *to) {
  stream_files(ctx, (file_format){&image_files, input->learnt}, sources, count, to);
}

static bool plan_carry(error_state *err, const encoding *before, const encoding *now, const char *path,
                       const listener *notices, carry_plan *plan) {
  (void)path, (void)notices;
  return plan_named_classes(err, before, now, plan);
}

const input_type images_input = {
    .key = "images",
    .noun = "images",
    .learnt_key = "images",
    .takes_several = true,
    .fit = fit,
    .read = read_learnt,
    .destroy = free,
    .load = load,
    .stream = stream,
    .check_output = check_named_outputs,
    .describe = describe_classes,
    .continue_entry = continue_with_augmentation,
    .plan_carry = plan_carry,
};
