/* The best of a run's epochs, and metrics.jsonl, which has a JSON object a line for each. */
#include "train/history.h"

#include "base/file.h"
#include "base/text.h"

#include <math.h>

enum { LINE_CAPACITY = 512 };

/* Lower is better. */
static double badness(const history *h, const epoch_record *record, bool by_metric) {
  if (!by_metric) return record->valid_loss;
  return h->higher_is_better ? -record->valid_metric : record->valid_metric;
}

int history_best(const history *h, bool by_metric) {
  int best = 0;
  double lowest = INFINITY;
  for (int i = 0; h->metric && i < h->epochs.count; i++) {
    const double own = badness(h, &h->epochs.items[i], by_metric);
    if (!(own < lowest)) continue;
    lowest = own;
    best = h->epochs.items[i].epoch;
  }
  return best;
}

/* JSON has no NaN or infinity. */
static void append_number(char *line, const char *prefix, const char *name, double value) {
  append_text(line, LINE_CAPACITY, ", \"%s%s\": ", prefix, name);
  if (isfinite(value))
    append_text(line, LINE_CAPACITY, "%.8g", value);
  else
    append_text(line, LINE_CAPACITY, "null");
}

bool history_write_metrics(error_state *err, const history *h, const char *path) {
  file_writer writer;
  if (!file_begin(err, &writer, path)) return false;
  for (int i = 0; i < h->epochs.count; i++) {
    const epoch_record *record = &h->epochs.items[i];
    char line[LINE_CAPACITY];
    format_text(line, sizeof line, "{\"epoch\": %d, \"seconds\": %.4f", record->epoch, record->seconds);
    append_number(line, "", "loss", record->loss);
    if (h->metric) append_number(line, "valid_", "loss", record->valid_loss);
    if (h->metric) append_number(line, "valid_", h->metric, record->valid_metric);
    if (h->counts_nonfinite) append_number(line, "", "nonfinite_steps", record->nonfinite_steps);
    fprintf(writer.stream, "%s}\n", line);
  }
  return file_commit(err, &writer);
}
