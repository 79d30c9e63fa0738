/* ALTO, versions 1 to 4. */
#include "pages/format.h"

#include "base/numeric.h"
#include "base/text.h"

static xmlNode *read_head(error_state *err, xmlNode *root, page *read) {
  const xmlNode *description = xml_child(root, "Description");
  xmlNode *body = xml_child(xml_child(root, "Layout"), "Page");
  read->image_name = xml_text(err, xml_child(xml_child(description, "sourceImageInformation"), "fileName"));
  xml_number(body, "WIDTH", &read->width);
  xml_number(body, "HEIGHT", &read->height);
  char *unit = xml_text(err, xml_child(description, "MeasurementUnit"));
  read->needs_size = unit && (strstr(unit, "mm10") || strstr(unit, "inch1200"));
  free(unit);
  return body;
}

/* Where a line has no SP at all, its words are taken to be apart. */
static char *read_text(error_state *err, xmlNode *line) {
  const bool marks_spaces = xml_child(line, "SP") != NULL;
  growing_text text = {0};
  text_add(err, &text, "");
  FOR_CHILDREN(child, line) {
    const bool is_string = xml_is(child, "String");
    if (xml_is(child, "SP") || (is_string && !marks_spaces && text.count > 0)) text_add(err, &text, " ");
    if (is_string || xml_is(child, "HYP")) text_add(err, &text, xml_attribute(child, "CONTENT"));
  }
  return text.items;
}

static bool read_box(const xmlNode *element, box *read) {
  double width;
  double height;
  if (!xml_number(element, "HPOS", &read->left) || !xml_number(element, "VPOS", &read->top) ||
      !xml_number(element, "WIDTH", &width) || !xml_number(element, "HEIGHT", &height))
    return false;
  read->right = read->left + width;
  read->bottom = read->top + height;
  return true;
}

/* Up to version 4.1 a baseline is only a height, which says nothing that straightening needs. */
static bool lists_points(const char *baseline) {
  char second[2];
  return baseline && (strchr(baseline, ',') || sscanf(baseline, "%*s %1s", second) == 1);
}

static void read_line(error_state *err, page_line *line, error_state *problem) {
  line->text = read_text(err, line->element);
  const xmlNode *polygon = xml_child(xml_child(line->element, "Shape"), "Polygon");
  add_points_of_text(problem, &line->outline, xml_attribute(polygon, "POINTS"));
  const char *baseline = xml_attribute(line->element, "BASELINE");
  if (lists_points(baseline)) add_points_of_text(problem, &line->baseline, baseline);
  box around;
  if (is_polygon(&line->outline) || !read_box(line->element, &around)) return;
  line->outline.count = 0;
  line->is_boxed = add_corners(problem, &line->outline, around);
}

static bool is_text(const xmlNode *node) { return xml_is(node, "String") || xml_is(node, "SP") || xml_is(node, "HYP"); }

static void set_box(error_state *err, xmlNode *element, box around) {
  xml_set(err, element, "HPOS", "%.0f", round(around.left));
  xml_set(err, element, "VPOS", "%.0f", round(around.top));
  xml_set(err, element, "WIDTH", "%.0f", round(around.right) - round(around.left));
  if (xml_is(element, "String")) xml_set(err, element, "HEIGHT", "%.0f", round(around.bottom) - round(around.top));
}

/* A digit for each character, from 0 for sure to 9 for unsure. */
static void set_character_confidences(error_state *err, xmlNode *string, const page_word *word) {
  char *digits = NEW(err, char, word->length + 1);
  if (!digits) return;
  for (int i = 0; i < word->length; i++) digits[i] = (char)('0' + lround(9 * (1 - word->confidences[i])));
  xml_set(err, string, "CC", "%s", digits);
  free(digits);
}

static box box_of(const page_word *word) { return box_around(word->corners, COUNT_OF(word->corners)); }

static box gap_between(box a, box b) {
  const double left = fmin(a.right, b.right);
  return (box){left, fmin(a.top, b.top), fmax(fmax(a.left, b.left), left), 0};
}

/* What a line's only String says of its style or language holds for each new word. Only the first can have its ID. */
static void inherit_attributes(error_state *err, xmlNode *string, const xmlNode *old, bool is_first) {
  static const char *const of_the_old_text[] = {"CONTENT", "HPOS", "VPOS",      "WIDTH",        "HEIGHT", "WC",
                                                "CC",      "CS",   "SUBS_TYPE", "SUBS_CONTENT", NULL};
  for (const xmlAttr *attribute = old && string ? old->properties : NULL; attribute; attribute = attribute->next) {
    const char *name = (const char *)attribute->name;
    if (!attribute->ns && (find_word(of_the_old_text, name) >= 0 || (!is_first && same_text(name, "ID")))) continue;
    xmlChar *value = xmlNodeGetContent((const xmlNode *)attribute);
    xmlNs *space = attribute->ns ? xmlSearchNsByHref(string->doc, string, attribute->ns->href) : NULL;
    if (attribute->ns && !space) space = xmlNewNs(string, attribute->ns->href, attribute->ns->prefix);
    if (!value || !xmlSetNsProp(string, space, attribute->name, value)) error_set(err, "out of host memory");
    xmlFree(value);
  }
}

static xmlNode *insert_string(error_state *err, xmlNode *line, xmlNode *after, const page_word *word) {
  xmlNode *string = xml_insert(err, line, after, "String", NULL);
  xml_set(err, string, "CONTENT", "%s", word ? word->text : "");
  if (!word) return string;
  set_box(err, string, box_of(word));
  xml_set(err, string, "WC", "%.4f", word->confidence);
  set_character_confidences(err, string, word);
  return string;
}

/* The schema asks for a String even in a line with no text. */
static void write_line(error_state *err, xmlNode *line, const line_reading *reading) {
  LIST(xmlNode *) old = {0};
  FOR_CHILDREN(child, line)
  if (is_text(child) && !APPEND(err, old, child)) break;
  const xmlNode *only_string = old.count == 1 && xml_is(old.items[0], "String") ? old.items[0] : NULL;
  const page_word *words = reading->words.items;
  xmlNode *last = old.count ? old.items[old.count - 1] : xml_child(line, "Shape");
  for (int i = 0; i < max_int(reading->words.count, 1) && !err->failed; i++) {
    if (i > 0) {
      last = xml_insert(err, line, last, "SP", NULL);
      set_box(err, last, gap_between(box_of(&words[i - 1]), box_of(&words[i])));
    }
    last = insert_string(err, line, last, reading->words.count ? &words[i] : NULL);
    inherit_attributes(err, last, only_string, i == 0);
  }
  for (int i = 0; i < old.count; i++) xml_remove(old.items[i]);
  free(old.items);
}

static void write_lines(error_state *err, const page *read, const line_reading *readings) {
  for (int i = 0; i < read->lines.count; i++) write_line(err, read->lines.items[i].element, &readings[i]);
}

const page_format alto_format = {"alto", "ID", "REF", read_head, read_line, write_lines};
