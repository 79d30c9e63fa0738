/* PAGE, in its schemas from 2009 on. */
#include "pages/format.h"

#include "base/text.h"

#include <libxml/hash.h>

static xmlNode *read_head(error_state *err, xmlNode *root, page *read) {
  xmlNode *body = xml_child(root, "Page");
  const char *image_name = xml_attribute(body, "imageFilename");
  read->image_name = new_text(err, "%s", image_name ? image_name : "");
  xml_number(body, "imageWidth", &read->width);
  xml_number(body, "imageHeight", &read->height);
  return body;
}

/* The one with the lowest index. One that has none counts only if no other has. */
static const xmlNode *main_text_of(xmlNode *element) {
  const xmlNode *best = NULL;
  double lowest = INFINITY;
  FOR_CHILDREN(child, element) {
    double index = INFINITY;
    xml_number(child, "index", &index);
    if (!xml_is(child, "TextEquiv") || (best && index >= lowest)) continue;
    best = child;
    lowest = index;
  }
  return xml_child(best, "Unicode");
}

static void add_text_of(error_state *err, growing_text *text, xmlNode *element) {
  char *own = xml_text(err, main_text_of(element));
  text_add(err, text, own);
  free(own);
}

static char *read_text(error_state *err, xmlNode *line) {
  growing_text text = {0};
  add_text_of(err, &text, line);
  if (text.count > 0) return text.items;
  FOR_CHILDREN(child, line) {
    if (!xml_is(child, "Word")) continue;
    if (text.count > 0) text_add(err, &text, " ");
    add_text_of(err, &text, child);
  }
  return text.items;
}

static void read_points(error_state *problem, xmlNode *element, polyline *points) {
  add_points_of_text(problem, points, xml_attribute(element, "points"));
  FOR_CHILDREN(child, element) {
    point found = {NAN, NAN};
    xml_number(child, "x", &found.x);
    xml_number(child, "y", &found.y);
    if (xml_is(child, "Point")) add_point(problem, points, found);
  }
}

static void read_line(error_state *err, page_line *line, error_state *problem) {
  line->text = read_text(err, line->element);
  read_points(problem, xml_child(line->element, "Coords"), &line->outline);
  read_points(problem, xml_child(line->element, "Baseline"), &line->baseline);
}

typedef struct {
  error_state *err;
  bool is_early;             /* before 2013, points were elements and a text had no confidence */
  xmlHashTable *identifiers; /* all that are taken */
  int words;
} writer;

static void insert_coords(const writer *w, xmlNode *word, const point corners[4]) {
  xmlNode *coords = xml_insert(w->err, word, NULL, "Coords", NULL);
  xmlNode *last = NULL;
  char points[256] = "";
  for (int i = 0; i < 4; i++) {
    append_text(points, sizeof points, "%s%.0f,%.0f", i ? " " : "", corners[i].x, corners[i].y);
    if (!w->is_early) continue;
    last = xml_insert(w->err, coords, last, "Point", NULL);
    xml_set(w->err, last, "x", "%.0f", corners[i].x);
    xml_set(w->err, last, "y", "%.0f", corners[i].y);
  }
  if (!w->is_early) xml_set(w->err, coords, "points", "%s", points);
}

/* A confidence of NaN is left out. */
static void insert_text(const writer *w, xmlNode *parent, xmlNode *after, const char *text, double confidence) {
  xmlNode *equivalent = xml_insert(w->err, parent, after, "TextEquiv", NULL);
  xmlNode *plain = w->is_early ? xml_insert(w->err, equivalent, NULL, "PlainText", NULL) : NULL;
  xml_insert(w->err, equivalent, plain, "Unicode", text);
  if (!w->is_early && !isnan(confidence)) xml_set(w->err, equivalent, "conf", "%.4f", confidence);
}

static xmlNode *insert_word(writer *w, xmlNode *line, xmlNode *after, const page_word *word) {
  char identifier[32];
  do format_text(identifier, sizeof identifier, "word_%d", ++w->words);
  while (xmlHashLookup(w->identifiers, BAD_CAST identifier));
  xmlNode *element = xml_insert(w->err, line, after, "Word", NULL);
  xml_set(w->err, element, "id", "%s", identifier);
  insert_coords(w, element, word->corners);
  insert_text(w, element, xml_child(element, "Coords"), word->text, word->confidence);
  return element;
}

static void remove_children(xmlNode *parent, const char *name) {
  for (xmlNode *child = xmlFirstElementChild(parent), *next; child; child = next) {
    next = xmlNextElementSibling(child);
    if (xml_is(child, name)) xml_remove(child);
  }
}

static void write_line(writer *w, xmlNode *line, const line_reading *reading) {
  xmlNode *last = NULL;
  FOR_CHILDREN(child, line)
  if (xml_is(child, "AlternativeImage") || xml_is(child, "Coords") || xml_is(child, "Baseline")) last = child;
  for (int i = 0; i < reading->words.count; i++) last = insert_word(w, line, last, &reading->words.items[i]);
  growing_text text = {0};
  text_add_reading(w->err, &text, reading);
  insert_text(w, line, last, text.items, reading->confidence);
  free(text.items);
}

/* A region's own text repeats its lines', and would otherwise be the old one. */
static void rewrite_region(const writer *w, xmlNode *region) {
  xmlNode *old = xml_child(region, "TextEquiv");
  if (!old || !xml_child(region, "TextLine")) return;
  xmlNode *before = xmlPreviousElementSibling(old);
  growing_text text = {0};
  FOR_CHILDREN(child, region) {
    if (!xml_is(child, "TextLine")) continue;
    if (text.items) text_add(w->err, &text, "\n");
    add_text_of(w->err, &text, child);
  }
  remove_children(region, "TextEquiv");
  insert_text(w, region, before, text.items, NAN);
  free(text.items);
}

static void write_lines(error_state *err, const page *read, const line_reading *readings) {
  xmlNode *root = xmlDocGetRootElement(read->document);
  const char *schema = root->ns ? (const char *)root->ns->href : "";
  writer w = {err, strstr(schema, "/2009-") || strstr(schema, "/2010-"), xmlHashCreate(0), 0};
  if (!w.identifiers) error_set(err, "out of host memory");
  for (int i = 0; i < read->lines.count; i++) {
    remove_children(read->lines.items[i].element, "Word");
    remove_children(read->lines.items[i].element, "TextEquiv");
  }
  for (xmlNode *element = root; element; element = xml_next_within(root, element))
    if (xml_attribute(element, "id")) xmlHashAddEntry(w.identifiers, BAD_CAST xml_attribute(element, "id"), element);
  for (int i = 0; i < read->lines.count && !err->failed; i++)
    write_line(&w, read->lines.items[i].element, &readings[i]);
  for (xmlNode *element = root; element && !err->failed; element = xml_next_within(root, element))
    rewrite_region(&w, element);
  xmlHashFree(w.identifiers, NULL);
}

const page_format pagexml_format = {"PcGts", "id", "regionRef", read_head, read_line, write_lines};
