#include "prediction.h"

#include "command.h"

#include <math.h>

static void open_object(const char *source, int index) {
  fputs("{\"source\": ", stdout);
  print_json_text(source);
  if (index >= 0) printf(", \"index\": %d", index);
}

void print_missing_prediction(const char *source, int index, const char *reason, bool as_json) {
  if (as_json) {
    open_object(source, index);
    fputs(", \"prediction\": null, \"error\": ", stdout);
    print_json_text(reason);
  }
  puts(as_json ? "}" : "");
}

/* One class or value of an output, and how sure the model is of it. */
static double answer(loss_kind kind, const example_output *output, size_t item, double *confidence) {
  const int classes = last_dim(output->shape);
  if (kind == CROSS_ENTROPY) return likeliest(output->values + item * (size_t)classes, classes, confidence);
  const double value = output->values[item];
  *confidence = 1 / (1 + exp(-fabs(value)));
  return kind == SQUARED_ERROR ? value : value > 0;
}

static void print_answers(loss_kind kind, const example_output *output, bool confidences, bool as_json) {
  const shape s = output->shape;
  const size_t count = (size_t)shape_product(s, 0, s.rank - (kind == CROSS_ENTROPY));
  const bool listed = as_json && (s.rank > 1 || count != 1);
  if (listed) putchar('[');
  for (size_t i = 0; i < count; i++) {
    double confidence;
    const double value = answer(kind, output, i, &confidence);
    printf("%s%.8g", i == 0 ? "" : as_json ? ", " : " ", confidences ? confidence : value);
  }
  if (listed) putchar(']');
}

bool print_prediction(const model *m, const char *source, int index, const example_output *output, bool as_json) {
  if (as_json) {
    open_object(source, index);
    fputs(", \"prediction\": ", stdout);
  }
  print_answers(m->goal.kind, output, false, as_json);
  if (as_json && m->goal.kind != SQUARED_ERROR) {
    fputs(", \"confidence\": ", stdout);
    print_answers(m->goal.kind, output, true, as_json);
  }
  puts(as_json ? "}" : "");
  return true;
}
