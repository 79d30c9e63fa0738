/* cleat generate */
#include "inference.h"

#include "base/text.h"

static const char *prompt = "";
static const char *count_text, *temperature_text, *top_k_text, *seed_text;

static bool read_options(cleat_generate_options *options) {
  cleat_generate_options_init(options);
  if (!parse_count(count_text, 0, &options->count) || !parse_count(top_k_text, 0, &options->top_k) ||
      !parse_count(seed_text, 0, &options->seed)) {
    wrong_usage(&generate_command, "--count, --top-k and --seed must be whole numbers, and at least 0");
    return false;
  }
  if (!temperature_text || (parse_number(temperature_text, &options->temperature) && options->temperature >= 0))
    return true;
  wrong_usage(&generate_command, "--temperature must be a number, and at least 0");
  return false;
}

/* The prompt waits for the first token, so that a failure prints nothing. */
static bool print_token(void *user, const char *text) {
  bool *has_begun = user;
  if (!*has_begun) print_as_plain_text(stdout, prompt);
  *has_begun = true;
  print_as_plain_text(stdout, text);
  return fflush(stdout) == 0;
}

static int run(const char *device, const char *const *operands, int count) {
  (void)count;
  cleat_generate_options options;
  if (!read_options(&options)) return EXIT_USAGE;
  cleat_context *ctx = open_device(device);
  bool has_begun = false;
  if (cleat_generate(open_model(ctx, operands[0]), prompt, &options, print_token, &has_begun) || has_begun)
    print_token(&has_begun, "\n");
  return conclude(ctx);
}

static const struct poptOption options[] = {
    {"prompt", 0, POPT_ARG_STRING, &prompt, 0, "the text to go on from", "TEXT"},
    {"count", 0, POPT_ARG_STRING, &count_text, 0, "tokens to add; 200 by default", "N"},
    {"temperature", 0, POPT_ARG_STRING, &temperature_text, 0, "1 by default; less is safer, and 0 takes the likeliest",
     "T"},
    {"top-k", 0, POPT_ARG_STRING, &top_k_text, 0, "draw among only the K likeliest tokens", "K"},
    {"seed", 0, POPT_ARG_STRING, &seed_text, 0, "of the draws; 0 by default", "S"},
    POPT_TABLEEND};

const command generate_command = {
    "generate", "MODEL.safetensors [OPTION...]", "Continue a text with a model of a corpus", 1, 1, options, run};
