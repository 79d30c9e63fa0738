/* Text lines as a kind of input. What is learnt of them is their alphabet. */
#include "inputs/lines/lines.h"

#include "base/text.h"
#include "inputs/lines/alphabet.h"

static int height_of(const encoding *input) { return input->example.dims[1]; }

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
  const encoding *before = request->before;
  line_settings settings = settings_for(request->entry);
  settings.saved_as.fallback = before ? before->text_encoding : NULL;
  cleat_dataset *lines = lines_read_entry(ctx, request->entry, &settings, notices);
  if (!lines) return NULL;
  copy_kept_settings(err, request->entry, tree_add_branch(err, request->kept, "lines", TREE_MAPPING));
  const tree *given = tree_get(request->entry, "encoding");
  if (given) tree_add_text(err, request->kept, "encoding", given->text);
  const bool is_dark = lines_are_mostly_dark(lines);
  if (is_dark) {
    tree_add_text(err, request->kept, "dark", "true");
    notify(notices, "%s: most of its lines look like light text on a dark ground", lines->inputs.source);
  }
  report_unusual_lines(lines, &settings, is_dark, notices);
  const alphabet *kept = before && settings.alphabet == ALPHABET_KEPT ? before->learnt : &(alphabet){0};
  alphabet known = {.first_class = request->needs.blank_first};
  if (remove_inkless(kept, lines, notices) && alphabet_collect(lines, kept, &known.characters) &&
      encode_texts(&known, lines, notices)) {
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
  if (!settings_of_model(err, input, &(line_settings){0})) return false;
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

static cleat_dataset *read_sources(cleat_context *ctx, input_source source, line_settings *settings,
                                   const listener *notices) {
  error_state *err = &ctx->error;
  path_list paths = {0};
  for (const cleat_source *one = source.inputs; one <= source.inputs + source.more_inputs && !err->failed; one++) {
    if (one->form == CLEAT_FILE)
      path_list_add(err, &paths, new_text(err, "%s", one->name));
    else
      error_set(err, "%s: lines are measured from a folder that holds their transcriptions too", source_name(one));
  }
  settings->saved_as.given = source.encoding;
  cleat_dataset *lines = err->failed ? NULL : lines_gather(ctx, &paths, settings, notices);
  path_list_clear(&paths);
  return lines;
}

static cleat_dataset *load(cleat_context *ctx, const encoding *input, input_source source, const listener *notices) {
  line_settings settings;
  if (!settings_of_model(&ctx->error, input, &settings)) return NULL;
  /* A description without this key is from a release that passed over other formats. */
  settings.only_png = source.resumes && !tree_get(input->kept, "lines");
  cleat_dataset *lines = source.entry ? lines_read_entry(ctx, source.entry, &settings, notices)
                                      : read_sources(ctx, source, &settings, notices);
  if (!lines) return NULL;
  report_unusual_lines(lines, &settings, input->is_dark, notices);
  if (remove_inkless(input->learnt, lines, notices)) encode_texts(input->learnt, lines, notices);
  return dataset_if_healthy(lines);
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

static char *describe_symbol(error_state *err, int32_t symbol) {
  return is_invisible(symbol) ? new_text(err, "U+%04X", (unsigned)symbol) : encode_utf8(err, &symbol, 1);
}

static void continue_entry(error_state *err, const encoding *input, tree *entry) {
  copy_kept_settings(err, tree_get(input->kept, "lines"), entry);
  tree_add_int(err, entry, "height", height_of(input));
  tree_add_text(err, entry, "alphabet", "keep");
  tree_add_text(err, entry, "augment", "true");
}

static int class_before(const encoding *before, const encoding *now, int label) {
  if (label == alphabet_blank(now->learnt)) return alphabet_blank(before->learnt);
  return alphabet_class(before->learnt, alphabet_character(now->learnt, label));
}

static bool plan_carry(error_state *err, const encoding *before, const encoding *now, const char *path,
                       const listener *notices, carry_plan *plan) {
  plan->classes = NEW(err, int, now->classes);
  if (!plan->classes) return false;
  int kept = 0;
  for (int label = 0; label < now->classes; label++) {
    plan->classes[label] = class_before(before, now, label);
    kept += plan->classes[label] >= 0;
  }
  const int added = now->classes - kept;
  const int dropped = before->classes - kept;
  const int kept_characters = kept - 1; /* without the blank */
  if (added || dropped)
    notify(notices, "%s: keeping %d shared characters, adding %d, and dropping %d that the training text lacks", path,
           kept_characters, added, dropped);
  if (height_of(before) != height_of(now))
    notify(notices, "%s was trained on lines %d pixels high, and these are %d", path, height_of(before),
           height_of(now));
  if (before->is_dark != now->is_dark)
    notify(notices, "%s was trained on lines with a %s ground, unlike these", path, before->is_dark ? "dark" : "light");
  return true;
}

const input_type lines_input = {
    .key = "lines",
    .other_key = "pages",
    .noun = "text lines",
    .learnt_key = "alphabet",
    .memory_forms = FORM_BIT(CLEAT_GREY_IMAGE),
    .has_lengths = true,
    .takes_several = true,
    .stand_in = &arrays_input,
    .fit = fit,
    .read = read_learnt,
    .destroy = destroy,
    .load = load,
    .stream = lines_stream,
    .check_output = check_output,
    .review_training = review_training,
    .describe = describe,
    .symbol_of = symbol_of,
    .describe_symbol = describe_symbol,
    .continue_entry = continue_entry,
    .plan_carry = plan_carry,
};
