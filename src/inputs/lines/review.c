/* Images that may not be what a model can read. */
#include "inputs/lines/lines.h"

double dark_fraction(const cleat_dataset *lines, int line) {
  const size_t begin = lines->inputs.starts[line];
  const size_t end = lines->inputs.starts[line + 1];
  double dark = 0;
  for (size_t i = begin; i < end; i++) dark += ((const uint8_t *)lines->inputs.values)[i] > 127;
  return dark / (double)(end - begin);
}

static bool is_dark(const cleat_dataset *lines, int line) { return dark_fraction(lines, line) > 0.6; }
static bool is_light(const cleat_dataset *lines, int line) { return dark_fraction(lines, line) < 0.4; }

bool lines_are_mostly_dark(const cleat_dataset *lines) {
  int dark = 0;
  for (int line = 0; line < lines->count; line++) dark += is_dark(lines, line);
  return 2 * dark > lines->count;
}

static void report_other_ground(const cleat_dataset *lines, bool expects_dark, const listener *notices) {
  int count = 0;
  const char *first = NULL;
  for (int line = 0; line < lines->count; line++)
    if ((expects_dark ? is_light(lines, line) : is_dark(lines, line)) && count++ == 0) first = lines->files.items[line];
  if (count)
    notify(notices,
           "%s is the first of %d lines that look like %s, unlike those that the model is trained on; invert them",
           first, count, expects_dark ? "dark text on a light ground" : "light text on a dark ground");
}

void report_unusual_lines(const cleat_dataset *lines, const line_settings *settings, bool expects_dark,
                          const listener *notices) {
  /* Kraken's black beyond a line's outline would pass for a dark ground. */
  if (settings->scaling != SCALED_AS_KRAKEN) report_other_ground(lines, expects_dark, notices);
  if (lines->oversized.count)
    notify(notices, "%s is the first of %d images that look like pages; cut them into lines first",
           lines->files.items[lines->oversized.first], lines->oversized.count);
}
