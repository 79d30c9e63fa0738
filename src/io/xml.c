#include "io/xml.h"

#include "base/memory.h"
#include "base/text.h"

#include <fcntl.h>
#include <libxml/chvalid.h>
#include <libxml/parser.h>
#include <libxml/xmlreader.h>
#include <unistd.h>
#include <utf8proc.h>

enum { PARSING = XML_PARSE_NONET | XML_PARSE_BIG_LINES };

static void on_error(void *err, const xmlError *error) {
  if (error->level != XML_ERR_FATAL) return;
  const char *message = error->message ? error->message : "out of host memory";
  if (starts_with(message, "Excessive depth"))
    error_set(err, "line %d: its elements are nested over 256 deep", error->line);
  else
    error_set(err, "the XML is broken at line %d: %.*s", error->line, (int)strcspn(message, "\n"), message);
}

/* libxml2 prints some errors unless the thread has a handler, which may be the application's. */
typedef struct {
  xmlStructuredErrorFunc function;
  void *user;
} error_handler;

static error_handler catch_errors(error_state *err) {
  xmlInitParser();
  const error_handler before = {xmlStructuredError, xmlStructuredErrorContext};
  xmlSetStructuredErrorFunc(err, (xmlStructuredErrorFunc)on_error);
  return before;
}

static void restore_handler(error_handler before) { xmlSetStructuredErrorFunc(before.user, before.function); }

xmlDoc *xml_read(error_state *err, const char *path) {
  bytes contents;
  if (!file_read(err, path, LARGEST_XML, &contents)) return NULL;
  const error_handler before = catch_errors(err);
  xmlDoc *document = xmlReadMemory((const char *)contents.data, (int)contents.size, NULL, NULL, PARSING);
  restore_handler(before);
  if (!document) error_set(err, "%s", contents.size ? "out of host memory" : "it is empty");
  bytes_release(&contents);
  /* With an external DTD, the parser passes over entities that it does not know. */
  const xmlDtd *type = document ? document->intSubset : NULL;
  if (type && (type->entities || type->pentities || type->SystemID))
    error_set(err, "its DOCTYPE has entities or an external part, which are not read");
  if (!err->failed) return document;
  xmlFreeDoc(document);
  error_prefix(err, "%s", path);
  return NULL;
}

bool xml_write(error_state *err, xmlDoc *document, const char *path) {
  xmlChar *text = NULL;
  int size = 0;
  xmlDocDumpMemoryEnc(document, &text, &size, "UTF-8");
  if (!text) return FAIL(err, "%s: out of host memory", path);
  file_write(err, path, text, (size_t)size);
  xmlFree(text);
  return !err->failed;
}

bool xml_peek_root(const char *path, char name[XML_NAME_CAPACITY]) {
  const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return false;
  const error_handler before = catch_errors(&(error_state){0});
  xmlTextReader *reader = xmlReaderForFd(file, NULL, NULL, PARSING);
  bool is_found = false;
  while (!is_found && xmlTextReaderRead(reader) == 1)
    is_found = xmlTextReaderNodeType(reader) == XML_READER_TYPE_ELEMENT;
  if (is_found) format_text(name, XML_NAME_CAPACITY, "%s", (const char *)xmlTextReaderConstLocalName(reader));
  xmlFreeTextReader(reader);
  restore_handler(before);
  close(file);
  return is_found;
}

bool xml_is(const xmlNode *node, const char *name) {
  return node && node->type == XML_ELEMENT_NODE && same_text((const char *)node->name, name);
}

xmlNode *xml_child(const xmlNode *parent, const char *name) {
  xmlNode *child = parent ? parent->children : NULL;
  while (child && !xml_is(child, name)) child = child->next;
  return child;
}

xmlNode *xml_next_within(const xmlNode *root, xmlNode *node) {
  xmlNode *next = xmlFirstElementChild(node);
  for (; !next && node != root; node = node->parent) next = xmlNextElementSibling(node);
  return next;
}

/* With no entities, a value is a single piece of text. */
const char *xml_attribute(const xmlNode *node, const char *name) {
  for (const xmlAttr *attribute = node ? node->properties : NULL; attribute; attribute = attribute->next) {
    if (attribute->ns || !same_text((const char *)attribute->name, name)) continue;
    return attribute->children && attribute->children->content ? (const char *)attribute->children->content : "";
  }
  return NULL;
}

bool xml_number(const xmlNode *node, const char *name, double *value) {
  const char *text = xml_attribute(node, name);
  char trimmed[64];
  double number;
  if (!text || sscanf(text, "%63s", trimmed) != 1 || !parse_number(trimmed, &number)) return false;
  *value = number;
  return true;
}

char *xml_text(error_state *err, const xmlNode *node) {
  xmlChar *content = node ? xmlNodeGetContent(node) : NULL;
  if (node && !content) error_set(err, "out of host memory");
  char *text = new_text(err, "%s", content ? (const char *)content : "");
  xmlFree(content);
  return text;
}

xmlNode *xml_insert(error_state *err, xmlNode *parent, xmlNode *after, const char *name, const char *text) {
  xmlNode *node = parent ? xmlNewDocRawNode(parent->doc, parent->ns, BAD_CAST name, BAD_CAST text) : NULL;
  if (!node) {
    error_set(err, "out of host memory");
    return NULL;
  }
  if (after) return xmlAddNextSibling(after, node);
  return parent->children ? xmlAddPrevSibling(parent->children, node) : xmlAddChild(parent, node);
}

void xml_set(error_state *err, xmlNode *node, const char *name, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t size = format_list(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *value = NEW(err, char, size);
  if (!value) return;
  va_start(arguments, format);
  format_list(value, size, format, arguments);
  va_end(arguments);
  if (!xmlSetProp(node, BAD_CAST name, BAD_CAST value)) error_set(err, "out of host memory");
  free(value);
}

void xml_remove(xmlNode *node) {
  if (xmlIsBlankNode(node->prev)) {
    xmlNode *indentation = node->prev;
    xmlUnlinkNode(indentation);
    xmlFreeNode(indentation);
  }
  xmlUnlinkNode(node);
  xmlFreeNode(node);
}

bool xml_can_hold(int32_t character) { return xmlIsCharQ(character); }

char *xml_legal_text(error_state *err, const char *text) {
  growing_text legal = {0};
  text_add(err, &legal, "");
  while (*text) {
    int32_t character;
    char copy[8] = "\uFFFD";
    const utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, -1, &character);
    if (size > 0 && xml_can_hold(character)) format_text(copy, sizeof copy, "%.*s", (int)size, text);
    text_add(err, &legal, copy);
    text += size > 0 ? size : 1;
  }
  return legal.items;
}
