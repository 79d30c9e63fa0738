#include "io/description.h"

#include "base/text.h"
#include "io/text_file.h"

#include <yaml.h>

/* Aliases can make a short file endlessly deep or wide. */
enum { MAX_NODES = 2 * MOST_KEYS };

typedef struct {
  error_state *err;
  const char *place, *folder;
  bool has_lines;
  yaml_document_t document;
  int nodes;
} yaml_reader;

static tree *convert(yaml_reader *reader, int index, int depth);

static void origin_of(const yaml_reader *reader, yaml_mark_t mark, char *origin) {
  format_text(origin, ERROR_CAPACITY, "%s", reader->place);
  if (reader->has_lines) append_text(origin, ERROR_CAPACITY, ":%zu", mark.line + 1);
}

static bool convert_entry(yaml_reader *reader, tree *mapping, yaml_node_pair_t pair, int depth) {
  error_state *err = reader->err;
  tree *key = convert(reader, pair.key, depth);
  tree *value = key ? convert(reader, pair.value, depth) : NULL;
  if (value && tree_expect(err, key, TREE_SCALAR) && tree_get(mapping, key->text))
    FAIL_AT(err, key, "the key \"%s\" appears twice", key->text);
  if (!value || err->failed) {
    tree_destroy(value);
  } else {
    /* An entry is where its key is, even if its value starts on a later line. */
    char *key_origin = key->origin;
    key->origin = value->origin;
    value->origin = key_origin;
    tree_add(err, mapping, key->text, value);
  }
  tree_destroy(key);
  return !err->failed;
}

/* YAML's merge key: the entries of a mapping, or of a list of them, serve as defaults. */
static bool inherit(error_state *err, tree *mapping, const tree *defaults) {
  if (defaults->kind != TREE_LIST && !tree_expect(err, defaults, TREE_MAPPING)) return false;
  for (int i = 0; i < defaults->children.count && !err->failed; i++) {
    const tree *entry = defaults->children.items[i];
    if (!entry->key)
      inherit(err, mapping, entry);
    else if (!tree_get(mapping, entry->key))
      tree_add(err, mapping, entry->key, tree_copy(err, entry));
  }
  return !err->failed;
}

static bool fill(yaml_reader *reader, tree *node, const yaml_node_t *source, int depth) {
  error_state *err = reader->err;
  if (depth > DEEPEST_NESTING || ++reader->nodes > MAX_NODES)
    return FAIL_AT(err, node, "the file is nested or repeated too much");
  if (reader->folder) node->folder = new_text(err, "%s", reader->folder);
  if (node->kind == TREE_SCALAR && strlen(node->text) != source->data.scalar.length)
    return FAIL_AT(err, node, "a value holds a NUL character");
  if (node->kind == TREE_LIST)
    for (const yaml_node_item_t *item = source->data.sequence.items.start; item < source->data.sequence.items.top;
         item++)
      if (!tree_add(err, node, NULL, convert(reader, *item, depth + 1))) return false;
  if (node->kind == TREE_MAPPING)
    for (const yaml_node_pair_t *pair = source->data.mapping.pairs.start; pair < source->data.mapping.pairs.top; pair++)
      if (!convert_entry(reader, node, *pair, depth + 1)) return false;
  const tree *merged = tree_get(node, "<<");
  if (merged && inherit(err, node, merged)) tree_remove(node, "<<");
  return !err->failed;
}

static tree *convert(yaml_reader *reader, int index, int depth) {
  const yaml_node_t *source = yaml_document_get_node(&reader->document, index);
  const tree_kind kind = source->type == YAML_SCALAR_NODE     ? TREE_SCALAR
                         : source->type == YAML_SEQUENCE_NODE ? TREE_LIST
                                                              : TREE_MAPPING;
  char origin[ERROR_CAPACITY];
  origin_of(reader, source->start_mark, origin);
  tree *node =
      tree_create(reader->err, kind, kind == TREE_SCALAR ? (const char *)source->data.scalar.value : NULL, origin);
  if (node && fill(reader, node, source, depth)) return node;
  tree_destroy(node);
  return NULL;
}

static bool load_document(yaml_reader *reader, yaml_parser_t *parser) {
  if (yaml_parser_load(parser, &reader->document)) return true;
  const char *problem = parser->problem ? parser->problem : "out of host memory";
  if (parser->error == YAML_READER_ERROR)
    return FAIL(reader->err, "%s: not YAML text at byte %zu: %s", reader->place, parser->problem_offset, problem);
  char origin[ERROR_CAPACITY];
  origin_of(reader, parser->problem_mark, origin);
  const bool at_tab = parser->buffer.pointer < parser->buffer.last && *parser->buffer.pointer == '\t';
  return FAIL(reader->err, "%s: not valid YAML: %s%s%s%s", origin, problem, parser->context ? " " : "",
              parser->context ? parser->context : "", at_tab ? "; indent with spaces, not tabs" : "");
}

/* libyaml takes quadratic time to load deep nesting, so that is refused first. Loading reports any other fault. */
static void check_depth(yaml_reader *reader, const uint8_t *text, size_t size) {
  yaml_parser_t parser;
  if (!yaml_parser_initialize(&parser)) return;
  yaml_parser_set_input_string(&parser, text, size);
  int depth = 0;
  for (yaml_event_t event; !reader->err->failed && yaml_parser_parse(&parser, &event) && event.type != YAML_NO_EVENT;
       yaml_event_delete(&event)) {
    depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
    depth -= event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
    if (depth <= DEEPEST_NESTING) continue;
    char origin[ERROR_CAPACITY];
    origin_of(reader, event.start_mark, origin);
    error_set(reader->err, "%s: it is nested more than %d deep", origin, DEEPEST_NESTING);
  }
  yaml_parser_delete(&parser);
}

static tree *parse(yaml_reader *reader, const uint8_t *text, size_t size) {
  check_depth(reader, text, size);
  if (reader->err->failed) return NULL;
  yaml_parser_t parser;
  tree *root = NULL;
  if (!yaml_parser_initialize(&parser)) error_set(reader->err, "out of host memory");
  if (reader->err->failed) return NULL;
  yaml_parser_set_input_string(&parser, text, size);
  for (bool more = true; more && !reader->err->failed && load_document(reader, &parser);) {
    more = yaml_document_get_root_node(&reader->document) != NULL;
    if (more && root) error_set(reader->err, "%s: it holds more than one YAML document", reader->place);
    if (more && !root) root = convert(reader, 1, 0);
    yaml_document_delete(&reader->document);
  }
  yaml_parser_delete(&parser);
  if (!root) error_set(reader->err, "%s: it is empty", reader->place);
  if (!reader->err->failed) return root;
  tree_destroy(root);
  return NULL;
}

tree *yaml_read(error_state *err, const char *path) {
  text_file text;
  if (!text_file_read(err, path, LARGEST_DESCRIPTION, (text_encoding){0}, &text)) return NULL;
  const char *slash = strrchr(path, '/');
  char *folder = slash ? new_text(err, "%.*s", (int)(slash - path), path) : NULL;
  tree *root = parse(&(yaml_reader){.err = err, .place = path, .folder = folder, .has_lines = true},
                     (const uint8_t *)text.utf8, text.size);
  free(folder);
  free(text.utf8);
  return root;
}

tree *yaml_parse(error_state *err, const char *place, const char *text) {
  const size_t size = strlen(text);
  if (size <= LARGEST_DESCRIPTION)
    return parse(&(yaml_reader){.err = err, .place = place, .has_lines = true}, (const uint8_t *)text, size);
  error_set(err, "%s: it is longer than the limit, %d bytes", place, (int)LARGEST_DESCRIPTION);
  return NULL;
}

static bool override(error_state *err, tree *root, const char *assignment) {
  const char *equals = strchr(assignment, '=');
  if (!equals || equals == assignment) return FAIL(err, "--set %s: expected KEY=VALUE", assignment);
  char *place = new_text(err, "--set %s", assignment);
  char *path = new_text(err, "%.*s", (int)(equals - assignment), assignment);
  const char *text = equals + 1;
  /* Only brackets and quotes call for YAML, so that a path may hold any character. */
  tree *value = !place || !path ? NULL
                : *text && strchr("[{\"'", *text)
                    ? parse(&(yaml_reader){.err = err, .place = place}, (const uint8_t *)text, strlen(text))
                    : tree_create(err, TREE_SCALAR, text, place);
  const bool applied = value && tree_set_path(err, root, path, value);
  free(place);
  free(path);
  return applied;
}

bool tree_override(error_state *err, tree *root, const char *const *assignments) {
  for (; !err->failed && assignments && *assignments; assignments++) override(err, root, *assignments);
  return !err->failed;
}

tree *yaml_read_overridden(error_state *err, const char *path, const char *const *assignments) {
  tree *root = yaml_read(err, path);
  if (tree_override(err, root, assignments)) return root;
  tree_destroy(root);
  return NULL;
}
