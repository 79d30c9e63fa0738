/* Text lines as a kind of input. What is learnt of them is their alphabet. */
#include "inputs/lines/lines.h"

#include "base/options.h"
#include "inputs/lines/alphabet.h"
#include "inputs/lines/augment.h"

typedef struct {
  size_t size;
  int height;
  bool augment;
} line_settings;

static const option line_options[] = {
    INT_OPTION(line_settings, height, 0, BETWEEN(1, TALLEST_LINE)),
    FLAG_OPTION(line_settings, augment, false),
};
static const option_table line_option_table = OPTION_TABLE("lines", line_settings, line_options);

static int height_of(const encoding *input) { return input->example.dims[1]; }

/* `height` is for an entry that gives none. */
static cleat_dataset *read_entry(cleat_context *ctx, const tree *entry, int height, const listener *notices) {
  line_settings settings = {.height = height};
  if (!options_read(&ctx->error, &line_option_table, &settings, entry, (const char *[]){"lines", NULL})) return NULL;
  char *folder = tree_path(&ctx->error, tree_get(entry, "lines"));
  cleat_dataset *lines = folder ? lines_from_folder(ctx, folder, settings.height, notices) : NULL;
  if (lines && settings.augment) lines->augmentation = &line_augmentation;
  free(folder);
  return lines;
}

static bool check_loss(error_state *err, input_needs needs, const tree *place) {
  return needs.targets == TARGET_LABEL_SEQUENCES || FAIL_AT(err, place, "text lines need the loss ctc");
}

static bool check_layers(error_state *err, const fit_request *request) {
  return request->needs.layout == TAKES_IMAGES ||
         FAIL_AT(err, request->layers,
                 "text lines are images, so the model must begin with conv2d, maxpool or columns");
}

static cleat_dataset *fit(cleat_context *ctx, const fit_request *request, tree **learnt, const listener *notices) {
  error_state *err = &ctx->error;
  if (!check_layers(err, request) || !check_loss(err, request->needs, request->loss)) return NULL;
  cleat_dataset *lines = read_entry(ctx, request->entry, DEFAULT_LINE_HEIGHT, notices);
  if (!lines) return NULL;
  alphabet known = {.first_class = request->needs.blank_first};
  if (alphabet_collect(lines, &known.characters) && encode_texts(&known, lines, notices)) {
    char *characters = encode_utf8(err, known.characters.items, known.characters.count);
    if (characters) *learnt = tree_create(err, TREE_SCALAR, characters, request->entry->origin);
    free(characters);
  }
  free(known.characters.items);
  return dataset_if_healthy(lines);
}

static bool read_learnt(error_state *err, const tree *learnt, encoding *input) {
  if (!check_loss(err, input->needs, learnt)) return false;
  if (input->example.rank != 3)
    return FAIL_AT(err, learnt, "a text line is [1, height, width], not %s", SHAPE_TEXT(input->example));
  alphabet *known = input->learnt = NEW(err, alphabet, 1);
  if (!known || !alphabet_read(err, learnt, &known->characters)) return false;
  known->first_class = input->needs.blank_first;
  input->names_classes = true;
  input->classes = known->characters.count + 1;
  return true;
}

static void destroy(void *learnt) {
  alphabet *known = learnt;
  free(known->characters.items);
  free(known);
}

static cleat_dataset *load(cleat_context *ctx, const encoding *input, input_source source, const listener *notices) {
  cleat_dataset *lines = NULL;
  if (source.entry)
    lines = read_entry(ctx, source.entry, height_of(input), notices);
  else if (source.inputs->form == CLEAT_FILE)
    lines = lines_from_folder(ctx, source.inputs->name, height_of(input), notices);
  else
    error_set(&ctx->error, "%s: lines are measured from a folder that holds their transcriptions too",
              source_name(source.inputs));
  if (lines) encode_texts(input->learnt, lines, notices);
  return dataset_if_healthy(lines);
}

static void stream(cleat_context *ctx, const encoding *input, const cleat_source *sources, int count,
                   const example_stream *to) {
  lines_stream(ctx, height_of(input), sources, count, to);
}

static bool check_output(error_state *err, const encoding *input, shape output) {
  return last_dim(output) == input->classes ||
         FAIL(err,
              "the model has %d outputs, but ctc needs %d for the alphabet and the blank; end it with a dense layer "
              "without units",
              last_dim(output), input->classes);
}

static bool review_training(const encoding *input, const selection *train, const listener *notices) {
  return report_untrained_characters(input->learnt, train, notices);
}

static char *describe(error_state *err, const encoding *input, const double *classes, int count) {
  return labels_to_text(err, input->learnt, classes, count);
}

static int32_t symbol_of(const encoding *input, int32_t label) { return alphabet_character(input->learnt, label); }

static char *describe_symbol(error_state *err, int32_t symbol) { return encode_utf8(err, &symbol, 1); }

static int class_before(const encoding *before, const encoding *now, int label) {
  if (label == alphabet_blank(now->learnt)) return alphabet_blank(before->learnt);
  return alphabet_class(before->learnt, alphabet_character(now->learnt, label));
}

static void report_changes(const encoding *before, const encoding *now, bool classes_were_carried, const char *path,
                           const listener *notices) {
  int kept = 0;
  for (int label = 0; label < now->classes; label++) kept += class_before(before, now, label) >= 0;
  const int added = now->classes - kept;
  const int dropped = before->classes - kept;
  const int kept_characters = kept - 1; /* without the blank */
  if (classes_were_carried && (added || dropped))
    notify(notices, "%s: keeping %d shared characters, adding %d, and dropping %d that the training text lacks", path,
           kept_characters, added, dropped);
  if (height_of(before) != height_of(now))
    notify(notices, "%s was trained on lines %d pixels high, and these are %d", path, height_of(before),
           height_of(now));
}

const input_type lines_input = {
    .key = "lines",
    .noun = "text lines",
    .learnt_key = "alphabet",
    .memory_forms = FORM_BIT(CLEAT_GREY_IMAGE),
    .stand_in = &arrays_input,
    .fit = fit,
    .read = read_learnt,
    .destroy = destroy,
    .load = load,
    .stream = stream,
    .check_output = check_output,
    .review_training = review_training,
    .describe = describe,
    .symbol_of = symbol_of,
    .describe_symbol = describe_symbol,
    .class_before = class_before,
    .report_changes = report_changes,
};
