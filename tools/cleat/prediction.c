#include "prediction.h"

#include "command.h"

/* One number alone is no list, unless it is a sequence's. */
static void print_numbers(const cleat_prediction *p, const double *values) {
  const bool is_list = p->output_rank > 1 || p->count != 1;
  if (is_list) putchar('[');
  for (int i = 0; i < p->count; i++) printf("%s%.8g", i ? ", " : "", values[i]);
  if (is_list) putchar(']');
}

static void print_transcript(const cleat_prediction *p) {
  const cleat_transcript *transcript = p->transcript;
  printf(", \"confidence\": %.6g, \"log_prob\": %.6g, \"frames\": %d, \"symbols\": [", p->confidence,
         transcript->log_prob, p->output_dims[0]);
  for (int i = 0; i < transcript->length; i++) {
    printf("%s{\"label\": %d", i ? ", " : "", transcript->labels[i]);
    if (p->symbols) {
      fputs(", \"text\": ", stdout);
      print_json_text(p->symbols[i]);
    }
    printf(", \"frame\": %d, \"confidence\": %.6g}", transcript->frames[i], transcript->confidences[i]);
  }
  putchar(']');
}

static void print_answer(const cleat_prediction *p) {
  if (p->is_named)
    print_json_text(p->text);
  else
    print_numbers(p, p->values);
  if (p->transcript) {
    print_transcript(p);
  } else if (p->confidences) {
    fputs(", \"confidence\": ", stdout);
    print_numbers(p, p->confidences);
  }
}

static void print_as_json(const cleat_prediction *p) {
  fputs("{\"source\": ", stdout);
  print_json_text(p->source);
  if (p->index >= 0) printf(", \"index\": %d", p->index);
  fputs(", \"prediction\": ", stdout);
  if (p->problem) {
    fputs("null, \"error\": ", stdout);
    print_json_text(p->problem);
  } else {
    print_answer(p);
  }
  puts("}");
}

void print_prediction(const cleat_prediction *prediction, bool as_json) {
  if (as_json) {
    print_as_json(prediction);
    return;
  }
  if (!prediction->problem) print_as_plain_text(stdout, prediction->text);
  putchar('\n');
}
