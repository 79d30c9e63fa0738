/* Recordings as a kind of input. Their targets are transcriptions under CTC, and otherwise classes. */
#include "inputs/audio/recordings.h"

#include "inputs/alphabet.h"
#include "inputs/classes.h"
#include "inputs/settings.h"

typedef struct {
  audio_settings settings;
  alphabet known; /* empty for classes */
} audio_model;

enum { HIGHEST_MODEL_RATE = 192000 };

static const option audio_options[] = {
    INT_OPTION(audio_settings, sample_rate, 0, BETWEEN(LOWEST_SAMPLE_RATE, HIGHEST_MODEL_RATE)),
    INT_OPTION(audio_settings, mels, 40, BETWEEN(1, MOST_MELS)),
    REAL_OPTION(audio_settings, window_ms, 25, BETWEEN(2, 500)),
    REAL_OPTION(audio_settings, hop_ms, 10, BETWEEN(1, 500)),
    FLAG_OPTION(audio_settings, lowercase, false),
};
static const option_table audio_option_table = OPTION_TABLE("audio", audio_settings, audio_options);

static const char *const other_keys[] = {"audio", "augment", "encoding", NULL};

static bool transcribes(input_needs needs) { return needs.targets == TARGET_LABEL_SEQUENCES; }

static bool check_needs(error_state *err, const fit_request *request) {
  if (request->needs.targets == TARGET_QUANTITIES)
    return FAIL_AT(err, request->loss, "recordings need the loss cross_entropy for classes, or ctc for transcriptions");
  return request->needs.layout != TAKES_INDICES ||
         FAIL_AT(err, request->layers, "a model of recordings cannot begin with an embedding");
}

static bool makes_same_frames(const audio_settings *a, const audio_settings *b) {
  return a->sample_rate == b->sample_rate && a->mels == b->mels && a->window_ms == b->window_ms;
}

/* A model that is fine-tuned keeps its statistics, as long as they are of the same frames. */
static bool read_settings(error_state *err, const fit_request *request, audio_settings *settings,
                          bool *has_statistics) {
  const audio_model *before = request->before ? request->before->learnt : NULL;
  options_init(&audio_option_table, settings, sizeof *settings);
  if (before) *settings = before->settings;
  if (!options_read(err, &audio_option_table, settings, request->entry, other_keys)) return false;
  settings->as_images = request->needs.layout == TAKES_IMAGES;
  *has_statistics = before && makes_same_frames(settings, &before->settings);
  for (int mel = 0; !*has_statistics && mel < MOST_MELS; mel++) {
    settings->mean[mel] = 0;
    settings->deviation[mel] = 1;
  }
  return check_entry_encoding(err, request->entry);
}

static cleat_dataset *fit_transcribed(cleat_context *ctx, const audio_settings *settings, const file_list *list,
                                      const fit_request *request, tree *learnt, const listener *notices) {
  error_state *err = &ctx->error;
  const encoding *before = request->before;
  keep_encoding(err, request);
  cleat_dataset *set =
      gather_transcribed(ctx, settings, list, source_encoding(training_source(request), before), notices);
  const alphabet *kept = before && before->alphabet ? before->alphabet : &(alphabet){0};
  alphabet known = {.first_class = request->needs.blank_first};
  if (set && remove_inkless(kept, set, notices) && alphabet_collect(set, kept, &known.characters) &&
      encode_texts(&known, set, notices))
    tree_add(err, learnt, "alphabet", alphabet_to_tree(err, &known, request->entry->origin));
  free(known.characters.items);
  return dataset_if_healthy(set);
}

static cleat_dataset *fit(cleat_context *ctx, const fit_request *request, tree **learnt, const listener *notices) {
  error_state *err = &ctx->error;
  audio_settings settings;
  bool has_statistics;
  if (!check_needs(err, request) || !read_settings(err, request, &settings, &has_statistics)) return NULL;
  *learnt = tree_create(err, TREE_MAPPING, NULL, request->entry->origin);
  file_list list;
  cleat_dataset *set = NULL;
  if (file_list_read(err, &audio_files, training_source(request), !transcribes(request->needs), notices, &list)) {
    if (settings.sample_rate == 0) settings.sample_rate = choose_sample_rate(&list.paths);
    set = transcribes(request->needs)
              ? fit_transcribed(ctx, &settings, &list, request, *learnt, notices)
              : fit_classes(ctx, (file_format){&audio_files, &settings}, &list, request, notices);
  }
  if (set && (has_statistics || fit_statistics(set, request->held_out, &settings))) {
    describe_frames(&settings, list.name, notices);
    write_settings(err, &audio_option_table, &settings, *learnt);
    tree_add_reals(err, *learnt, "mean", settings.mean, settings.mels);
    tree_add_reals(err, *learnt, "deviation", settings.deviation, settings.mels);
  }
  file_list_clear(&list);
  return augment_if_asked(set, request->entry, &audio_masking);
}

static bool read_learnt(error_state *err, const tree *learnt, encoding *input) {
  audio_model *own = input->learnt = NEW(err, audio_model, 1);
  if (!own) return false;
  audio_settings *settings = &own->settings;
  if (!read_kept_settings(err, &audio_option_table, settings, learnt)) return false;
  if (!tree_read_reals(err, learnt, "mean", settings->mean, settings->mels)) return false;
  if (!tree_read_reals(err, learnt, "deviation", settings->deviation, settings->mels)) return false;
  settings->as_images = input->example.rank == 3;
  if (!transcribes(input->needs)) return require_classes(err, input);
  const tree *characters = tree_require(err, learnt, "alphabet", TREE_SCALAR);
  return characters && alphabet_read(err, characters, &own->known, input);
}

static void destroy(void *learnt) {
  audio_model *own = learnt;
  free(own->known.characters.items);
  free(own);
}

static file_format format_of(const encoding *input) {
  const audio_model *own = input->learnt;
  return (file_format){&audio_files, &own->settings};
}

static cleat_dataset *load(cleat_context *ctx, const encoding *input, input_source source, const listener *notices) {
  error_state *err = &ctx->error;
  const file_format format = format_of(input);
  if (!check_same_settings(err, &audio_option_table, format.settings, source, other_keys)) return NULL;
  if (!check_entry_encoding(err, source.entry)) return NULL;
  file_list list;
  cleat_dataset *set = NULL;
  if (file_list_read(err, &audio_files, source, !input->alphabet, notices, &list))
    set = input->alphabet ? gather_transcribed(ctx, format.settings, &list, source_encoding(source, input), notices)
                          : load_classes(ctx, format, &list, input, notices);
  if (set && input->alphabet && remove_inkless(input->alphabet, set, notices))
    encode_texts(input->alphabet, set, notices);
  file_list_clear(&list);
  return augment_if_asked(set, source.entry, &audio_masking);
}

static void stream(cleat_context *ctx, const encoding *input, const cleat_source *sources, int count,
                   const example_stream *to) {
  stream_files(ctx, format_of(input), sources, count, to);
}

static bool check_output(error_state *err, const encoding *input, shape output) {
  return (input->alphabet ? check_alphabet_outputs : check_named_outputs)(err, input, output);
}

static bool review_training(const encoding *input, const selection *train, const listener *notices) {
  return !input->alphabet || report_untrained_characters(input, train, notices);
}

static char *describe(error_state *err, const encoding *input, const double *classes, int count) {
  return (input->alphabet ? describe_transcript : describe_classes)(err, input, classes, count);
}

static bool plan_carry(error_state *err, const encoding *before, const encoding *now, const char *path,
                       const listener *notices, carry_plan *plan) {
  if (!makes_same_frames(format_of(before).settings, format_of(now).settings))
    notify(notices, "%s was trained on frames of another `sample_rate`, `mels` or `window_ms`", path);
  if (before->alphabet && now->alphabet) return plan_alphabet_carry(err, before, now, path, notices, plan);
  return plan_named_classes(err, before, now, plan);
}

const input_type audio_input = {
    .key = "audio",
    .noun = "recordings",
    .learnt_key = "audio",
    .has_lengths = true,
    .pads_short = true,
    .takes_several = true,
    .fit = fit,
    .read = read_learnt,
    .destroy = destroy,
    .load = load,
    .stream = stream,
    .check_output = check_output,
    .review_training = review_training,
    .describe = describe,
    .symbol_of = character_of_label,
    .describe_symbol = describe_character,
    .continue_entry = continue_with_augmentation,
    .plan_carry = plan_carry,
};
