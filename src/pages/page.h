/* A page's lines as an ALTO or PAGE file describes them, and writing recognised text back into that file. */
#pragma once

#include "io/xml.h"
#include "pages/outline.h"

typedef struct {
  char *name;       /* the file, a "#" and the line's identifier, or else its number */
  char *text;       /* as written, and perhaps empty */
  polyline outline; /* in the page's units, as is the baseline. Either may be empty. */
  polyline baseline;
  bool is_boxed; /* its outline is only an upright box around it */
  char *problem; /* why it cannot be cut out, or NULL */
  xmlNode *element;
} page_line;

typedef struct page_format page_format;

typedef struct {
  char *path;
  const page_format *format;
  char *image_name;     /* as written, and perhaps empty */
  double width, height; /* 0 if they are not given */
  bool needs_size;      /* since its units are not pixels */
  bool is_recognised;   /* its text is as page_write left it, so no one has corrected it */
  LIST(page_line) lines;
  xmlDoc *document;
} page;

typedef enum { IS_A_PAGE, IS_OTHER_XML, IS_BROKEN_XML } xml_kind;

/* It reads only the file's beginning. */
xml_kind page_peek(const char *path);

/* Clear the page even after a failure. */
bool page_read(error_state *err, const char *path, page *read);
void page_clear(page *read);

/* Frees all that only writing needs. */
void page_forget_document(page *read);

typedef struct {
  char *text;
  double confidence;
  double *confidences; /* of each of its `length` characters */
  int length;
  point corners[4]; /* in the page's units, clockwise from where it begins at the top */
} page_word;

/* Its words are in reading order. */
typedef struct {
  LIST(page_word) words;
  double confidence;
} line_reading;

void line_reading_clear(line_reading *reading);

/* Writes the document with a reading in place of each line's text. */
bool page_write(error_state *err, page *read, const line_reading *readings, const char *path);

/* To tell whether two pages say the same. */
uint64_t page_text_hash(const page *read);

bool is_recognised_page(const char *path);

/* Whether nothing is lost if page_write replaces a file by its result for the page `source`. */
bool is_earlier_result(const char *path, const char *source);
