/* A web page that shows the worst-read lines of an evaluation, with their differences marked. */
#pragma once

#include "model/model.h"

#include <cleat/model.h>

typedef struct {
  int example;
  int errors, length;
  edit_list steps; /* every symbol of the two texts, aligned */
} reported_line;

typedef LIST(reported_line) line_report;

/* Whether the path and the model allow one. */
bool report_check(error_state *err, const model *m, const char *path);

/* Keeps an example's alignment for as long as it is among the worst. */
bool report_add(error_state *err, line_report *report, int example, const edit_list *steps);

bool report_write(error_state *err, line_report *report, const cleat_dataset *lines, const cleat_evaluation *result,
                  const char *path);
void report_clear(line_report *report);
