#include "inference.h"

static int beam_width, batch_size = 32;
static cleat_source lengths;

struct poptOption inference_option_table[] = {
    {"beam", 0, POPT_ARG_INT, &beam_width, 0, "decode CTC by a beam search of this width", "N"},
    {"lengths", 0, POPT_ARG_STRING, &lengths.name, 0, "an array of the input sequences' lengths", "FILE"},
    {"batch-size", 0, POPT_ARG_INT | POPT_ARGFLAG_SHOW_DEFAULT, &batch_size, 0, "examples at a time", "N"},
    POPT_TABLEEND};

bool read_inference_options(const command *used, cleat_predict_options *options) {
  cleat_predict_options_init(options);
  options->batch_size = batch_size;
  options->beam_width = beam_width;
  options->lengths = lengths.name ? &lengths : NULL;
  if (batch_size >= 1 && beam_width >= 0) return true;
  wrong_usage(used, "--batch-size and --beam must be at least 1");
  return false;
}

cleat_model *open_model(cleat_context *ctx, const char *path) {
  cleat_model *model = cleat_model_load(ctx, path);
  cleat_model_listen(model, console.hear, console.user);
  return model;
}
