/* Continuing a text, a token at a time. */
#include "base/numeric.h"
#include "inputs/vocabulary.h"
#include "model/draw.h"
#include "model/handle.h"

static const option generate_options[] = {
    INT_OPTION(cleat_generate_options, count, 200, AT_LEAST(0)),
    INT_OPTION(cleat_generate_options, top_k, 0, AT_LEAST(0)),
    INT_OPTION(cleat_generate_options, seed, 0, AT_LEAST(0)),
    REAL_OPTION(cleat_generate_options, temperature, 1, AT_LEAST(0)),
};
static const option_table generate_option_table = OPTION_TABLE("generate", cleat_generate_options, generate_options);

void cleat_generate_options_init_sized(cleat_generate_options *options, size_t size) {
  options_init(&generate_option_table, options, size);
}

typedef struct {
  error_state *err;
  const model *model;
  const vocabulary *known;
  cleat_tape *tape;
  bool carries_state; /* and otherwise reads the last window again for each token */
  graph_state state;
  LIST(int32_t) context; /* the tokens that the model has yet to read */
  char *last_token;      /* as it was written, or NULL */
  float *logits;
  candidate *candidates;
} generator;

/* Without a prompt, a text begins as a line does, or else after the commonest token. */
static int opening_token(const vocabulary *known) {
  const int line_end = vocabulary_find(known, "\n");
  return line_end == UNKNOWN_TOKEN ? UNKNOWN_TOKEN + 1 : line_end;
}

static void take_prompt_tokens(generator *g, token_reader *reader, const listener *notices) {
  int32_t *numbers = reader->numbers.items;
  const int count = reader->numbers.count;
  if (count > 0) g->last_token = new_text(g->err, "%s", reader->seen.tokens.items[numbers[count - 1]]);
  const size_t unknown = vocabulary_translate(g->known, reader, numbers, (size_t)count);
  if (unknown) notify(notices, "%zu of the prompt's %d tokens are not in the vocabulary", unknown, count);
  for (int i = 0; i < count && !g->err->failed; i++) (void)APPEND(g->err, g->context, numbers[i]);
  if (count == 0) (void)APPEND(g->err, g->context, opening_token(g->known));
}

static bool read_prompt(generator *g, const char *prompt, const listener *notices) {
  text_file text;
  if (!text_file_copy(g->err, prompt, LARGEST_DESCRIPTION, &text)) return FAIL_WITHIN(g->err, "the prompt");
  token_reader reader;
  if (token_reader_open(g->err, &g->known->settings, &reader) && read_tokens(&reader, text.utf8, INT_MAX))
    take_prompt_tokens(g, &reader, notices);
  token_reader_close(&reader);
  free(text.utf8);
  if (ends_with(prompt, " ")) {
    free(g->last_token);
    g->last_token = NULL;
  }
  return !g->err->failed || FAIL_WITHIN(g->err, "the prompt");
}

/* Leaves the logits of the token after these. */
static bool run_model(generator *g, const int32_t *tokens, int count) {
  const int classes = vocabulary_size(g->known);
  cleat_tensor *x = tape_keep(g->tape, tensor_from_host(g->model->ctx, CLEAT_INT32, SHAPE(1, count), tokens));
  const cleat_tensor *y = graph_continue(g->tape, &g->model->net, x, g->carries_state ? &g->state : NULL);
  if (y && !same_shape(y->shape, SHAPE(1, count, classes)))
    FAIL_AT(g->err, g->model->description, "its outputs do not match its %d tokens", classes);
  if (y && !g->err->failed)
    cleat_read(tape_keep(g->tape, tensor_view(y, (count - 1) * classes, SHAPE(classes))), g->logits, (size_t)classes);
  cleat_tape_reset(g->tape);
  return !g->err->failed;
}

static bool read_context(generator *g) {
  const int window = min_int(g->known->settings.window, g->model->input.example.dims[0]);
  int32_t *tokens = g->context.items;
  const int count = g->context.count;
  if (g->carries_state) {
    for (int first = 0; first < count && !g->err->failed; first += window)
      run_model(g, tokens + first, min_int(window, count - first));
    g->context.count = 0;
    return !g->err->failed;
  }
  g->context.count = min_int(count, window);
  memmove(tokens, tokens + count - g->context.count, size_of_elements(g->context.count));
  return run_model(g, tokens, g->context.count);
}

/* Never the unknown one, which has no text; -1 after an error. */
static int choose_token(generator *g, const cleat_generate_options *options, random_stream *random) {
  const int classes = vocabulary_size(g->known);
  if (read_context(g) && !all_finite(g->logits, classes)) error_set(g->err, "the model's output is not finite");
  if (g->err->failed) return -1;
  int count = 0;
  for (int token = UNKNOWN_TOKEN + 1; token < classes; token++)
    g->candidates[count++] = (candidate){g->logits[token], token};
  return draw_token(g->candidates, count, options, random);
}

static void generate(generator *g, const cleat_generate_options *options, cleat_token_function *take, void *user) {
  random_stream random = random_open((uint64_t)options->seed, FOR_SAMPLING, 0);
  growing_text text = {0};
  const char *before = g->last_token;
  for (int i = 0; i < options->count && !g->err->failed; i++) {
    const int token = choose_token(g, options, &random);
    if (token < 0 || !APPEND(g->err, g->context, token)) break;
    text.count = 0;
    vocabulary_spell(g->err, g->known, before, vocabulary_token(g->known, token), &text);
    before = vocabulary_token(g->known, token);
    if (g->err->failed || !take(user, text.items)) break;
  }
  free(text.items);
}

bool cleat_generate(cleat_model *m, const char *prompt, const cleat_generate_options *given, cleat_token_function *take,
                    void *user) {
  if (!m || !check_given(m->ctx, __func__, take ? prompt : NULL) || !take) return false;
  error_state *err = &m->ctx->error;
  const encoding *input = &m->model->input;
  if (!input->type->is_running_text)
    return FAIL_AT(err, m->model->description, "only a model of a corpus generates, and this one reads %s",
                   input->type->noun);
  cleat_generate_options options;
  if (!options_adopt(err, &generate_option_table, &options, given)) return false;
  const graph *net = &m->model->net;
  generator g = {.err = err,
                 .model = m->model,
                 .known = input->vocabulary,
                 .tape = cleat_tape_create(m->ctx),
                 .carries_state = graph_view(net, &(const graph_node *){NULL}) <= SEES_OWN_STATE,
                 .logits = NEW(err, float, input->classes),
                 .candidates = NEW(err, candidate, input->classes)};
  cleat_tape_set_mode(g.tape, CLEAT_INFERENCE);
  if (graph_state_open(err, net, &g.state) && read_prompt(&g, prompt, &m->notices)) generate(&g, &options, take, user);
  graph_state_close(net, &g.state);
  cleat_tape_destroy(g.tape);
  free(g.context.items);
  free(g.last_token);
  free(g.logits);
  free(g.candidates);
  return !err->failed;
}
