/* Writing a page back, and knowing such a file again. */
#include "pages/format.h"

#include "base/hash.h"

#include <inttypes.h>
#include <libxml/hash.h>

enum { MARK_CAPACITY = 80 };
static const char mark_start[] = " The text was recognised by cleat. ";

uint64_t page_text_hash(const page *read) {
  uint64_t hash = HASH_START;
  for (int i = 0; i < read->lines.count; i++) hash = hash_text(hash, read->lines.items[i].text);
  return hash;
}

static uint64_t layout_hash(const page *read) {
  uint64_t hash = hash_text(HASH_START, read->image_name);
  for (int i = 0; i < read->lines.count; i++) {
    const page_line *line = &read->lines.items[i];
    hash = hash_bytes(hash, line->outline.items, (size_t)line->outline.count * sizeof(point));
    hash = hash_bytes(hash, line->baseline.items, (size_t)line->baseline.count * sizeof(point));
  }
  return hash;
}

static void spell_mark(const page *read, char mark[MARK_CAPACITY]) {
  format_text(mark, MARK_CAPACITY, "%sIts checksum is %016" PRIx64 ". ", mark_start, page_text_hash(read));
}

static xmlNode *find_mark(const xmlDoc *document) {
  for (xmlNode *node = document->children; node; node = node->next)
    if (node->type == XML_COMMENT_NODE && node->content && starts_with((const char *)node->content, mark_start))
      return node;
  return NULL;
}

bool has_current_mark(const page *read) {
  const xmlNode *found = find_mark(read->document);
  if (!found) return false;
  char mark[MARK_CAPACITY];
  spell_mark(read, mark);
  return same_text((const char *)found->content, mark);
}

bool is_recognised_page(const char *path) {
  page read;
  const bool is_recognised = page_read(&(error_state){0}, path, &read) && read.is_recognised;
  page_clear(&read);
  return is_recognised;
}

bool is_earlier_result(const char *path, const char *source) {
  error_state problem = {0};
  page result = {0};
  page input = {0};
  const bool are_read = page_read(&problem, path, &result) && page_read(&problem, source, &input);
  const bool is_result = are_read && result.is_recognised && layout_hash(&result) == layout_hash(&input);
  page_clear(&result);
  page_clear(&input);
  return is_result;
}

/* The identifier of its line, for that of each word and glyph. */
static xmlHashTable *list_parts_of_lines(const page *read) {
  xmlHashTable *lines = xmlHashCreate(0);
  for (int i = 0; lines && i < read->lines.count; i++) {
    xmlNode *line = read->lines.items[i].element;
    const char *own = xml_attribute(line, read->format->identifier);
    for (xmlNode *part = xml_next_within(line, line); own && part; part = xml_next_within(line, part)) {
      const char *identifier = xml_attribute(part, read->format->identifier);
      if (identifier) xmlHashAddEntry(lines, BAD_CAST identifier, (void *)own);
    }
  }
  return lines;
}

static void refer_to_lines(error_state *err, xmlNode *element, const char *attribute, xmlHashTable *lines) {
  const char *given = xml_attribute(element, attribute);
  char *identifiers = given ? new_text(err, "%s", given) : NULL;
  if (!identifiers) return;
  growing_text changed = {0};
  char *rest;
  for (char *one = strtok_r(identifiers, " ", &rest); one; one = strtok_r(NULL, " ", &rest)) {
    const char *line = xmlHashLookup(lines, BAD_CAST one);
    if (changed.count) text_add(err, &changed, " ");
    text_add(err, &changed, line ? line : one);
  }
  if (changed.items) xml_set(err, element, attribute, "%s", changed.items);
  free(changed.items);
  free(identifiers);
}

/* The old words go, and a reference to one would be left invalid. */
static void move_references(error_state *err, const page *read) {
  xmlHashTable *lines = list_parts_of_lines(read);
  if (!lines) error_set(err, "out of host memory");
  xmlNode *root = xmlDocGetRootElement(read->document);
  for (xmlNode *element = root; element && !err->failed; element = xml_next_within(root, element))
    refer_to_lines(err, element, read->format->reference, lines);
  xmlHashFree(lines, NULL);
}

static void take_texts(error_state *err, page *read, const line_reading *readings) {
  for (int i = 0; i < read->lines.count; i++) {
    growing_text text = {0};
    text_add_reading(err, &text, &readings[i]);
    free(read->lines.items[i].text);
    read->lines.items[i].text = text.items;
  }
}

/* It comes last, where a program that takes the first node for the root will not meet it. */
static bool set_mark(error_state *err, const page *read) {
  xmlDoc *document = read->document;
  xmlNode *old = find_mark(document);
  if (old) xml_remove(old);
  char mark[MARK_CAPACITY];
  spell_mark(read, mark);
  return xmlAddSibling(document->last, xmlNewDocComment(document, BAD_CAST mark)) || FAIL(err, "out of host memory");
}

bool page_write(error_state *err, page *read, const line_reading *readings, const char *path) {
  move_references(err, read);
  read->format->write_lines(err, read, readings);
  take_texts(err, read, readings);
  return !err->failed && set_mark(err, read) && xml_write(err, read->document, path);
}
