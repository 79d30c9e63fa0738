/* XML documents, read with no network and no entities. Elements are matched by their local names. */
#pragma once

#include "base/file.h"

#include <libxml/tree.h>

/* The caller frees it with xmlFreeDoc. */
xmlDoc *xml_read(error_state *err, const char *path);
bool xml_write(error_state *err, xmlDoc *document, const char *path);

/* Reads only as far as the root element. False if the file is broken before that. */
enum { XML_NAME_CAPACITY = 64 };
bool xml_peek_root(const char *path, char name[XML_NAME_CAPACITY]);

/* All of these take NULL for a node. */
bool xml_is(const xmlNode *node, const char *name);
xmlNode *xml_child(const xmlNode *parent, const char *name);

/* The next element under `root`, in the document's order and at any depth. */
xmlNode *xml_next_within(const xmlNode *root, xmlNode *node);

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `child` */
#define FOR_CHILDREN(child, parent)                                                                                    \
  for (xmlNode *child = xmlFirstElementChild(parent); child; child = xmlNextElementSibling(child))
/* NOLINTEND(bugprone-macro-parentheses) */

/* It belongs to the document, and is NULL if absent. */
const char *xml_attribute(const xmlNode *node, const char *name);

/* False, with `value` unchanged, unless it is a number. */
bool xml_number(const xmlNode *node, const char *name, double *value);

/* An element's text, which the caller frees. It is empty if there is no element. */
char *xml_text(error_state *err, const xmlNode *node);

/* A new element in its parent's namespace, after the sibling `after`, or first if that is NULL. `text` may be NULL. */
xmlNode *xml_insert(error_state *err, xmlNode *parent, xmlNode *after, const char *name, const char *text);

PRINTF_LIKE(4) void xml_set(error_state *err, xmlNode *node, const char *name, const char *format, ...);

/* Frees a node, with the indentation before it. */
void xml_remove(xmlNode *node);

bool xml_can_hold(int32_t character);

/* With U+FFFD for each byte or character that it cannot. The caller frees it. */
char *xml_legal_text(error_state *err, const char *text);
