#include "pages/format.h"

#include "base/text.h"

static const page_format *format_with_root(const char *name) {
  if (same_text(name, alto_format.root)) return &alto_format;
  return same_text(name, pagexml_format.root) ? &pagexml_format : NULL;
}

xml_kind page_peek(const char *path) {
  char root[XML_NAME_CAPACITY];
  if (!xml_peek_root(path, root)) return IS_BROKEN_XML;
  return format_with_root(root) ? IS_A_PAGE : IS_OTHER_XML;
}

void text_add_reading(error_state *err, growing_text *text, const line_reading *reading) {
  text_add(err, text, "");
  for (int i = 0; i < reading->words.count; i++) {
    if (i > 0) text_add(err, text, " ");
    text_add(err, text, reading->words.items[i].text);
  }
}

static bool add_line(error_state *err, page *read, xmlNode *element) {
  if (read->lines.count == MOST_LINES_A_PAGE) return FAIL(err, "it has over %d lines", MOST_LINES_A_PAGE);
  if (!APPEND(err, read->lines, (page_line){.element = element})) return false;
  page_line *line = &read->lines.items[read->lines.count - 1];
  const char *identifier = xml_attribute(element, read->format->identifier);
  line->name = identifier && *identifier ? new_text(err, "%s#%s", read->path, identifier)
                                         : new_text(err, "%s#%d", read->path, read->lines.count);
  error_state problem = {0};
  read->format->read_line(err, line, &problem);
  if (problem.failed) line->problem = new_text(err, "%s", problem.message);
  return !err->failed;
}

static bool is_within_a_line(const xmlNode *element) {
  const xmlNode *above = element->parent;
  while (above && !xml_is(above, "TextLine")) above = above->parent;
  return above != NULL;
}

static bool read_document(error_state *err, page *read) {
  xmlNode *root = xmlDocGetRootElement(read->document);
  read->format = format_with_root((const char *)root->name);
  if (!read->format) return FAIL(err, "it is neither ALTO nor PAGE: its root is <%s>", (const char *)root->name);
  xmlNode *body = read->format->read_head(err, root, read);
  if (!body) return FAIL(err, "it has no <Page>");
  for (xmlNode *sibling = body->next; sibling; sibling = sibling->next)
    if (xml_is(sibling, "Page")) return FAIL(err, "it holds several pages; each needs a file of its own");
  for (xmlNode *element = body; element && !err->failed; element = xml_next_within(body, element)) {
    if (!xml_is(element, "TextLine")) continue;
    if (is_within_a_line(element))
      return FAIL(err, "line %ld: a <TextLine> lies within another", xmlGetLineNo(element));
    add_line(err, read, element);
  }
  return !err->failed;
}

bool page_read(error_state *err, const char *path, page *read) {
  *read = (page){.path = new_text(err, "%s", path)};
  read->document = read->path ? xml_read(err, path) : NULL;
  if (!read->document) return false;
  if (!read_document(err, read)) return FAIL_WITHIN(err, "%s", path);
  read->is_recognised = has_current_mark(read);
  return true;
}

void page_forget_document(page *read) {
  xmlFreeDoc(read->document);
  read->document = NULL;
  for (int i = 0; i < read->lines.count; i++) read->lines.items[i].element = NULL;
}

void page_clear(page *read) {
  page_forget_document(read);
  for (int i = 0; i < read->lines.count; i++) {
    page_line *line = &read->lines.items[i];
    free(line->name);
    free(line->text);
    free(line->outline.items);
    free(line->baseline.items);
    free(line->problem);
  }
  free(read->lines.items);
  free(read->image_name);
  free(read->path);
  *read = (page){0};
}

void line_reading_clear(line_reading *reading) {
  for (int i = 0; i < reading->words.count; i++) {
    free(reading->words.items[i].text);
    free(reading->words.items[i].confidences);
  }
  free(reading->words.items);
}
