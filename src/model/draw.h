/* Drawing a token from its logits. */
#pragma once

#include "base/random.h"

#include <cleat/model.h>

typedef struct {
  float logit;
  int token;
} candidate;

/* Reorders the candidates, whose logits are finite. */
int draw_token(candidate *all, int count, const cleat_generate_options *options, random_stream *random);
