/* A description as nested scalars, lists and mappings, each of which remembers where it was written. */
#pragma once

#include "base/folder.h"

typedef enum { TREE_SCALAR, TREE_LIST, TREE_MAPPING } tree_kind;

typedef struct tree {
  tree_kind kind;
  char *key;    /* within a mapping */
  char *text;   /* of a scalar */
  char *origin; /* such as "model.yaml:12" */
  char *folder; /* that a relative path here starts from; NULL for the working directory */
  LIST(struct tree *) children;
} tree;

/* `text` is NULL unless the kind is a scalar. */
tree *tree_create(error_state *err, tree_kind kind, const char *text, const char *origin);
tree *tree_copy(error_state *err, const tree *node);
void tree_destroy(tree *node);

/* Takes `child`, even on failure. `key` is NULL in a list; in a mapping it replaces any earlier entry. */
bool tree_add(error_state *err, tree *parent, const char *key, tree *child);
bool tree_add_int(error_state *err, tree *parent, const char *key, int value);
bool tree_add_text(error_state *err, tree *parent, const char *key, const char *text);

/* Every digit, so that it reads back the same. */
bool tree_add_real(error_state *err, tree *parent, const char *key, double value);

/* A list of exactly `count` of those, which here may be NaN or infinite. */
bool tree_add_reals(error_state *err, tree *parent, const char *key, const double *values, int count);
bool tree_read_reals(error_state *err, const tree *parent, const char *key, double *values, int count);

/* Adds an empty list or mapping, and returns it. */
tree *tree_add_branch(error_state *err, tree *parent, const char *key, tree_kind kind);

/* Turns the shorthand `relu` into `{type: relu}`, and a number into `{}`. Leaves a list or a mapping as it is. */
bool tree_expand_shorthand(error_state *err, tree *node);

/* Takes `value` and puts it at a dotted path. A step into a list is a position or an item's `name`. */
bool tree_set_path(error_state *err, tree *root, const char *path, tree *value);

/* NULL if the key is absent, or `mapping` is NULL or not a mapping. */
tree *tree_get(const tree *mapping, const char *key);

void tree_remove(tree *mapping, const char *key);

bool tree_expect(error_state *err, const tree *node, tree_kind kind);

/* An entry that must be present and of the given kind. */
tree *tree_require(error_state *err, const tree *mapping, const char *key, tree_kind kind);

/* A scalar as a file's path, which the caller frees. */
char *tree_path(error_state *err, const tree *scalar);

/* The same for one path or a list of them, which are appended. */
bool tree_paths(error_state *err, const tree *node, path_list *paths);

#define FAIL_AT(err, node, ...) (error_set(err, __VA_ARGS__), FAIL_WITHIN(err, "%s", (node)->origin))
