/* The best of a run's epochs, and metrics.jsonl, which has a JSON object a line for each. */
#include "train/history.h"

#include "base/file.h"
#include "base/text.h"

#include <math.h>

enum { LINE_CAPACITY = 512 };

int history_best(const history *h, bool by_metric) {
  int best = 0;
  double lowest = INFINITY;
  for (const epoch_record *record = h->epochs.items; h->metric && record < h->epochs.items + h->epochs.count;
       record++) {
    const double score = !by_metric                         ? record->valid_loss
                         : same_text(h->metric, "accuracy") ? -record->valid_metric
                                                            : record->valid_metric;
    if (score < lowest) lowest = score, best = record->epoch;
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
