/* curves.svg: the losses, and beside them the validation metric, against the epoch. */
#include "train/history.h"

#include "base/file.h"
#include "base/numeric.h"
#include "base/text.h"

#include <math.h>

enum { PANEL_WIDTH = 460, HEIGHT = 320, LEFT = 64, RIGHT = PANEL_WIDTH - 24, TOP = 40, BOTTOM = HEIGHT - 48 };

typedef struct {
  const char *label, *colour;
  size_t field; /* in epoch_record */
} series;

typedef struct {
  double low, high, step;
} scale;

PRINTF_LIKE(2) static void emit(FILE *svg, const char *format, ...) {
  char text[512];
  va_list arguments;
  va_start(arguments, format);
  format_list(text, sizeof text, format, arguments);
  va_end(arguments);
  fputs(text, svg);
}

static double value_of(const history *h, int epoch, const series *line) {
  double value;
  memcpy(&value, (const char *)&h->epochs.items[epoch] + line->field, sizeof value);
  return value;
}

/* About five ticks, at multiples of 1, 2 or 5 times a power of ten. */
static scale round_scale(double low, double high, double least_step) {
  if (!(low <= high)) low = high = 0;
  const double span = fmax(high - low, fmax(1e-3 * fabs(high), 1e-12));
  const double power = pow(10, floor(log10(span / 5)));
  const double step = fmax(least_step, power * (span > 25 * power ? 10 : span > 10 * power ? 5 : 2));
  const double first = floor(low / step) * step;
  return (scale){first, fmax(ceil(high / step) * step, first + step), step};
}

static double place(scale s, double value, int from, int to) {
  return from + (to - from) * (value - s.low) / (s.high - s.low);
}

static void draw_axes(FILE *svg, scale x, scale y) {
  for (int tick = 0; tick <= lround((y.high - y.low) / y.step); tick++) {
    const double value = y.low + tick * y.step;
    const double at = place(y, value, BOTTOM, TOP);
    emit(svg, "<path d='M%d %.1fH%d' stroke='#ddd'/><text x='%d' y='%.1f' text-anchor='end'>%.5g</text>\n", LEFT, at,
         RIGHT, LEFT - 6, at + 4, value);
  }
  for (int tick = 0; tick <= lround((x.high - x.low) / x.step); tick++)
    emit(svg, "<text x='%.1f' y='%d' text-anchor='middle'>%.0f</text>\n", place(x, x.low + tick * x.step, LEFT, RIGHT),
         BOTTOM + 18, x.low + tick * x.step);
  emit(svg, "<text x='%d' y='%d' text-anchor='middle'>epoch</text>\n", (LEFT + RIGHT) / 2, BOTTOM + 36);
}

static void draw_series(FILE *svg, const history *h, const series *line, scale x, scale y) {
  /* Each point is a round-capped segment of no length, so that a single epoch shows too. */
  for (int dots = 0; dots < 2; dots++) {
    emit(svg, "<path fill='none' stroke='%s' stroke-width='%d' stroke-linecap='round' d='", line->colour, dots ? 5 : 2);
    bool joined = false;
    for (int i = 0; i < h->epochs.count; i++) {
      const double value = value_of(h, i, line);
      if (isfinite(value))
        emit(svg, "%c%.1f %.1fh0", joined ? 'L' : 'M', place(x, h->epochs.items[i].epoch, LEFT, RIGHT),
             place(y, value, BOTTOM, TOP));
      joined = isfinite(value) && !dots;
    }
    emit(svg, "'/>\n");
  }
}

static void draw_panel(FILE *svg, const history *h, int panel, const series *lines, int count) {
  double low = INFINITY;
  double high = -INFINITY;
  for (int s = 0; s < count; s++)
    for (int i = 0; i < h->epochs.count; i++) {
      const double value = value_of(h, i, &lines[s]);
      if (isfinite(value)) {
        low = fmin(low, value);
        high = fmax(high, value);
      }
    }
  const scale x = round_scale(1, h->epochs.count, 1);
  const scale y = round_scale(low, high, 0);
  emit(svg, "<g transform='translate(%d)'>\n", panel * PANEL_WIDTH);
  draw_axes(svg, x, y);
  for (int s = 0; s < count; s++) {
    draw_series(svg, h, &lines[s], x, y);
    emit(svg, "<text x='%d' y='%d' fill='%s'>%s</text>\n", LEFT + 120 * s, TOP - 16, lines[s].colour, lines[s].label);
  }
  emit(svg, "</g>\n");
}

bool history_write_curves(error_state *err, const history *h, const char *path) {
  char metric[64];
  format_text(metric, sizeof metric, "validation %s", h->metric ? h->metric : "");
  const series lines[] = {{"training loss", "#0072b2", offsetof(epoch_record, loss)},
                          {"validation loss", "#d55e00", offsetof(epoch_record, valid_loss)},
                          {metric, "#d55e00", offsetof(epoch_record, valid_metric)}};
  const int panels = h->metric ? 2 : 1;
  file_writer writer;
  if (!file_begin(err, &writer, path)) return false;
  emit(writer.stream,
       "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>\n"
       "<rect width='100%%' height='100%%' fill='white'/>\n",
       panels * PANEL_WIDTH, HEIGHT);
  draw_panel(writer.stream, h, 0, lines, panels);
  if (h->metric) draw_panel(writer.stream, h, 1, &lines[2], 1);
  emit(writer.stream, "</svg>\n");
  return file_commit(err, &writer);
}
