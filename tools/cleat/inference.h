/* What eval, predict and generate share. They use the library as any program does. */
#pragma once

#include "command.h"

#include <cleat/model.h>

/* A table to include, for --beam, --lengths, --batch-size and --encoding. */
extern struct poptOption inference_option_table[];

/* Leaves `*count` alone if its option was not given. */
bool parse_count(const char *text, int least, int *count);

/* What those have set. This reports wrong usage. */
bool read_inference_options(const command *used, cleat_predict_options *options);

cleat_model *open_model(cleat_context *ctx, const char *path);
