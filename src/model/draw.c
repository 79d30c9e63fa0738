#include "model/draw.h"

#include <math.h>
#include <stdlib.h>

static int likeliest_first(const void *a, const void *b) {
  const candidate *first = a;
  const candidate *second = b;
  if (first->logit != second->logit) return first->logit > second->logit ? -1 : 1;
  return first->token - second->token;
}

static double weight_of(candidate one, candidate best, double temperature) {
  return exp(((double)one.logit - best.logit) / temperature);
}

int draw_token(candidate *all, int count, const cleat_generate_options *options, random_stream *random) {
  candidate best = all[0];
  for (int i = 1; i < count; i++)
    if (all[i].logit > best.logit) best = all[i];
  if (options->temperature == 0) return best.token;
  if (options->top_k > 0 && options->top_k < count) {
    qsort(all, (size_t)count, sizeof *all, likeliest_first);
    count = options->top_k;
  }
  double total = 0;
  for (int i = 0; i < count; i++) total += weight_of(all[i], best, options->temperature);
  double left = random_uniform(random, 0, total);
  for (int i = 0; i < count; i++) {
    left -= weight_of(all[i], best, options->temperature);
    if (left < 0) return all[i].token;
  }
  return best.token;
}
