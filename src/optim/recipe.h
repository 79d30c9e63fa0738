/* The optimizer's options, and the rules and named variants that give them their defaults. */
#pragma once

#include "base/options.h"

#include <cleat/optimizer.h>

extern const option_table optimizer_option_table;
extern const char *const eps_mode_names[];

/* The options that each parameter may have its own value of. */
extern const char *const per_parameter_options[];

typedef struct {
  const char *name;
  int rule;             /* from step.h */
  const char *settings; /* "name=value ...", on top of the rule's */
  bool needs_max_norm;
} recipe;

/* The rules come first, each at its own number. */
extern const recipe recipes[];
extern const int recipe_count;

/* An unknown name is an error. */
const recipe *recipe_find(error_state *err, const char *name);

/* Checks a caller's options and fills a whole struct from them. */
const recipe *recipe_adopt(error_state *err, cleat_optimizer_options *options, const cleat_optimizer_options *given);

/* Reads a mapping of `rule` or `variant` and options. Keys in the word list `others` are left for the caller. */
bool recipe_read(error_state *err, cleat_optimizer_options *options, const tree *mapping, const char *const *others);
