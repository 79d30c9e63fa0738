#include "inference.h"

#include <limits.h>
#include <string.h>

/* popt would read 010 as eight, so these come as text. */
static const char *beam_width, *batch_size, *encoding;
static cleat_source lengths;

struct poptOption inference_option_table[] = {
    {"beam", 0, POPT_ARG_STRING, &beam_width, 0, "decode CTC by a beam search of this width", "N"},
    {"lengths", 0, POPT_ARG_STRING, &lengths.name, 0, "an array of the input sequences' lengths", "FILE"},
    {"batch-size", 0, POPT_ARG_STRING, &batch_size, 0, "examples at a time; 32 by default", "N"},
    {"encoding", 0, POPT_ARG_STRING, &encoding, 0, "of text files, as iconv names it", "NAME"},
    POPT_TABLEEND};

bool parse_count(const char *text, int least, int *count) {
  if (!text) return true;
  char *end;
  const long long value = strtoll(text, &end, strpbrk(text, "xX") ? 16 : 10);
  if (end == text || *end || value < least || value > INT_MAX) return false;
  *count = (int)value;
  return true;
}

bool read_inference_options(const command *used, cleat_predict_options *options) {
  cleat_predict_options_init(options);
  options->lengths = lengths.name ? &lengths : NULL;
  options->encoding = encoding;
  if (parse_count(batch_size, 1, &options->batch_size) && parse_count(beam_width, 0, &options->beam_width)) return true;
  wrong_usage(used, "--batch-size and --beam must be whole numbers, and at least 1");
  return false;
}

cleat_model *open_model(cleat_context *ctx, const char *path) {
  cleat_model *model = cleat_model_load(ctx, path);
  cleat_model_listen(model, console.hear, console.user);
  return model;
}
