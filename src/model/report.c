#include "model/report.h"

#include "base/numeric.h"
#include "base/text.h"
#include "io/unicode.h"
#include "io/xml.h"

#include <libxml/xmlwriter.h>

enum { LINES_SHOWN = 100 };

static const char style[] = "body{font-family:sans-serif;margin:2em} figure{margin:1.5em 0} img{max-width:100%} "
                            "figcaption{color:#555;font-size:80%} p{margin:.2em 0;white-space:pre-wrap} "
                            "bdo{font-size:130%} del{background:#fbb} ins{background:#9e9} "
                            "del,ins{text-decoration:none} b{display:inline-block;width:4em}";

bool report_check(error_state *err, const model *m, const char *path) {
  if (!has_extension(path, ".html") && !has_extension(path, ".htm"))
    return FAIL(err, "%s: a report's name must end in .html", path);
  char *folder = folder_of(err, path);
  const bool has_folder = folder && is_folder(folder);
  free(folder);
  if (!has_folder) return FAIL(err, "%s: its folder does not exist", path);
  return m->input.type->is_of_lines ||
         FAIL_AT(err, m->description, "a report shows text lines, and this model reads %s", m->input.type->noun);
}

/* By their errors' count, which is their part in the error rate. */
static int worst_first(const void *a, const void *b) {
  const reported_line *first = a;
  const reported_line *second = b;
  return first->errors != second->errors ? second->errors - first->errors : first->example - second->example;
}

static void keep_worst(line_report *report) {
  if (report->count) qsort(report->items, (size_t)report->count, sizeof *report->items, worst_first);
  while (report->count > LINES_SHOWN) free(report->items[--report->count].steps.items);
}

bool report_add(error_state *err, line_report *report, int example, const edit_list *steps) {
  reported_line line = {.example = example};
  for (int i = 0; i < steps->count; i++) {
    const edit *step = &steps->items[i];
    line.errors += step->wanted != step->got;
    line.length += step->wanted != NO_SYMBOL;
  }
  if (line.errors == 0 || !RESERVE(err, *report, 1) || !RESERVE(err, line.steps, steps->count)) return !err->failed;
  memcpy(line.steps.items, steps->items, (size_t)steps->count * sizeof(edit));
  line.steps.count = steps->count;
  report->items[report->count++] = line;
  if (report->count > 2 * LINES_SHOWN) keep_worst(report);
  return true;
}

void report_clear(line_report *report) {
  for (int i = 0; i < report->count; i++) free(report->items[i].steps.items);
  free(report->items);
}

typedef struct {
  error_state *err;
  xmlTextWriter *html;
} page_writer;

static void check(const page_writer *w, int status) {
  if (status < 0) error_set(w->err, "out of host memory");
}

static void begin(const page_writer *w, const char *name) {
  check(w, xmlTextWriterStartElement(w->html, BAD_CAST name));
}
static void end(const page_writer *w) { check(w, xmlTextWriterFullEndElement(w->html)); }

static void set(const page_writer *w, const char *name, const char *value) {
  check(w, xmlTextWriterWriteAttribute(w->html, BAD_CAST name, BAD_CAST value));
}

static void write_element(const page_writer *w, const char *name, const char *text) {
  char *legal = xml_legal_text(w->err, text);
  if (name) begin(w, name);
  if (legal) check(w, xmlTextWriterWriteString(w->html, BAD_CAST legal));
  if (name) end(w);
  free(legal);
}

static void write_image(const page_writer *w, const cleat_dataset *lines, int example) {
  bytes png = {0};
  if (line_as_png(w->err, lines, example, &png)) {
    begin(w, "img");
    set(w, "alt", "");
    check(w, xmlTextWriterStartAttribute(w->html, BAD_CAST "src"));
    check(w, xmlTextWriterWriteString(w->html, BAD_CAST "data:image/png;base64,"));
    check(w, xmlTextWriterWriteBase64(w->html, (const char *)png.data, 0, (int)png.size));
    check(w, xmlTextWriterEndElement(w->html));
  }
  bytes_release(&png);
}

/* The symbols are in the order of the page. Right-to-left ones go out from the right, so that their letters join. */
static void write_text(const page_writer *w, const edit_list *steps, bool is_truth, bool from_the_right) {
  begin(w, "p");
  write_element(w, "b", is_truth ? "truth" : "read");
  begin(w, "bdo");
  set(w, "dir", from_the_right ? "rtl" : "ltr");
  for (int i = 0; i < steps->count; i++) {
    const edit *step = &steps->items[from_the_right ? steps->count - 1 - i : i];
    int32_t symbol = is_truth ? step->wanted : step->got;
    if (symbol == NO_SYMBOL) continue;
    if (from_the_right) symbol = mirror_image_of(symbol);
    char *text = encode_utf8(w->err, &symbol, 1);
    const char *mark = is_truth ? "ins" : "del";
    if (text) write_element(w, step->wanted == step->got ? NULL : mark, text);
    free(text);
  }
  end(w);
  end(w);
}

static void write_line(const page_writer *w, const cleat_dataset *lines, const reported_line *line) {
  char caption[ERROR_CAPACITY];
  format_text(caption, sizeof caption, "%s: %d errors in %d characters", dataset_origin(lines, line->example).source,
              line->errors, line->length);
  const bool from_the_right = reads_from_the_right(field_integers(&lines->texts, line->example), line->length);
  begin(w, "figure");
  write_element(w, "figcaption", caption);
  write_image(w, lines, line->example);
  write_text(w, &line->steps, true, from_the_right);
  write_text(w, &line->steps, false, from_the_right);
  end(w);
  write_element(w, NULL, "\n");
}

static void write_page(const page_writer *w, const line_report *report, const cleat_dataset *lines,
                       const cleat_evaluation *result) {
  check(w, xmlTextWriterWriteRaw(w->html, BAD_CAST "<!DOCTYPE html>\n"));
  begin(w, "html");
  set(w, "lang", "en");
  check(w, xmlTextWriterWriteRaw(w->html, BAD_CAST "<meta charset=\"utf-8\"/>"));
  write_element(w, "title", lines->inputs.source);
  write_element(w, "style", style);
  write_element(w, "h1", lines->inputs.source);
  char summary[256];
  format_text(summary, sizeof summary,
              "%d lines, with %.2f%% character errors and %.2f%% word errors. The worst %d follow.", result->examples,
              100 * result->metric, 100 * result->word_error_rate, report->count);
  write_element(w, "p", summary);
  for (int i = 0; i < report->count && !w->err->failed; i++) write_line(w, lines, &report->items[i]);
  end(w);
  check(w, xmlTextWriterFlush(w->html));
}

bool report_write(error_state *err, line_report *report, const cleat_dataset *lines, const cleat_evaluation *result,
                  const char *path) {
  if (!field_is_present(&lines->texts)) return FAIL(err, "%s: a report shows text lines, not arrays", path);
  keep_worst(report);
  xmlBuffer *text = xmlBufferCreate();
  const page_writer w = {err, text ? xmlNewTextWriterMemory(text, false) : NULL};
  write_page(&w, report, lines, result);
  if (!err->failed) file_write(err, path, xmlBufferContent(text), (size_t)xmlBufferLength(text));
  xmlFreeTextWriter(w.html);
  xmlBufferFree(text);
  return !err->failed;
}
