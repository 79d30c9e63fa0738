#include "prediction.h"

#include "command.h"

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

static void print_numbers(const double *values, int count, bool listed) {
  if (listed) putchar('[');
  for (int i = 0; i < count; i++) printf("%s%.8g", i ? ", " : "", values[i]);
  if (listed) putchar(']');
}

static void print_symbols(const decoder *d, const answer *a, int frames) {
  const cleat_transcript *transcript = &a->transcript;
  printf(", \"confidence\": %.6g, \"log_prob\": %.6g, \"frames\": %d, \"symbols\": [", a->confidence,
         transcript->log_prob, frames);
  for (int i = 0; i < transcript->length; i++) {
    printf("%s{\"label\": %d", i ? ", " : "", transcript->labels[i]);
    char *text = a->is_name ? spell_labels(d, &transcript->labels[i], 1) : NULL;
    if (text) fputs(", \"text\": ", stdout), print_json_text(text);
    free(text);
    printf(", \"frame\": %d, \"confidence\": %.6g}", transcript->frames[i], transcript->confidences[i]);
  }
  putchar(']');
}

static void print_as_json(const decoder *d, const answer *a, shape output) {
  const bool listed = output.rank > 1 || a->count != 1;
  fputs(", \"prediction\": ", stdout);
  if (a->is_name)
    print_json_text(a->text);
  else
    print_numbers(a->values, a->count, listed);
  if (d->model->goal.kind == CTC)
    print_symbols(d, a, output.dims[0]);
  else if (a->confidences)
    fputs(", \"confidence\": ", stdout), print_numbers(a->confidences, a->count, listed);
  puts("}");
}

bool print_prediction(const decoder *d, const char *source, int index, const example_output *output, bool as_json) {
  answer a;
  const bool decoded = answer_decode(d, output, &a);
  if (decoded && as_json) open_object(source, index), print_as_json(d, &a, output->shape);
  if (decoded && !as_json) puts(a.text);
  answer_clear(&a);
  return cleat_ok(d->model->ctx);
}
