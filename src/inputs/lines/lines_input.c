/* Text lines as a kind of input. What is learnt of them is their alphabet. */
#include "inputs/lines/lines.h"

#include "base/text.h"
#include "inputs/alphabet.h"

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
      encode_texts(&known, lines, notices))
    *learnt = alphabet_to_tree(err, &known, request->entry->origin);
  free(known.characters.items);
  return dataset_if_healthy(lines);
}

static bool read_learnt(error_state *err, const tree *learnt, encoding *input) {
  if (!check_loss(err, input->needs, learnt)) return false;
  if (input->example.rank != 3)
    return FAIL_AT(err, learnt, "a text line is [1, height, width], not %s", SHAPE_TEXT(input->example));
  if (!settings_of_model(err, input, &(line_settings){0})) return false;
  alphabet *known = input->learnt = NEW(err, alphabet, 1);
  if (!known) return false;
  known->is_in_page_order = true;
  return alphabet_read(err, learnt, known, input);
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

static void continue_entry(error_state *err, const encoding *input, tree *entry) {
  copy_kept_settings(err, tree_get(input->kept, "lines"), entry);
  tree_add_int(err, entry, "height", height_of(input));
  tree_add_text(err, entry, "alphabet", "keep");
  tree_add_text(err, entry, "augment", "true");
}

static bool plan_carry(error_state *err, const encoding *before, const encoding *now, const char *path,
                       const listener *notices, carry_plan *plan) {
  if (!plan_alphabet_carry(err, before, now, path, notices, plan)) return false;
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
    .is_of_lines = true,
    .stand_in = &arrays_input,
    .fit = fit,
    .read = read_learnt,
    .destroy = destroy,
    .load = load,
    .stream = lines_stream,
    .check_output = check_alphabet_outputs,
    .review_training = report_untrained_characters,
    .describe = describe_transcript,
    .symbol_of = character_of_label,
    .describe_symbol = describe_character,
    .continue_entry = continue_entry,
    .plan_carry = plan_carry,
};
