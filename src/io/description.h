/* Descriptions as text: YAML from users, and JSON inside saved models. */
#pragma once

#include "base/tree.h"

/* Each node's origin is "PATH:LINE", and relative paths in it start from the file's folder. */
tree *yaml_read(error_state *err, const char *path);

/* From UTF-8 in memory, which `place` names. */
tree *yaml_parse(error_state *err, const char *place, const char *text);

/* Applies each "dotted.key=value", whose value is YAML. The list ends with NULL, or is NULL. */
bool tree_override(error_state *err, tree *root, const char *const *assignments);

/* yaml_read, and then that. */
tree *yaml_read_overridden(error_state *err, const char *path, const char *const *assignments);

/* The caller frees the text. Every scalar is written as a string, which loses nothing. */
char *tree_to_json(error_state *err, const tree *root);
tree *tree_from_json(error_state *err, const char *text, const char *origin);

struct json_t;
char *json_as_text(error_state *err, const struct json_t *value);
