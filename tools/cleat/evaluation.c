#include "evaluation.h"

#include "printing.h"

#include "base/numeric.h"
#include "base/text.h"
#include "io/unicode.h"

#include <inttypes.h>

enum { COMMONEST_SHOWN = 10, MOST_CLASSES_IN_A_SQUARE = 12 };

static void print_classes_as_json(const cleat_evaluation *result) {
  fputs(", \"classes\": {", stdout);
  for (int i = 0; i < result->class_count; i++) {
    const cleat_class_figures *figures = &result->classes[i];
    if (i > 0) fputs(", ", stdout);
    print_json_text(figures->name);
    printf(": {\"precision\": %.9g, \"recall\": %.9g, \"count\": %" PRId64 "}", figures->precision, figures->recall,
           figures->count);
  }
  putchar('}');
}

static void print_confusions_as_json(const cleat_evaluation *result) {
  const int shown = result->classes ? result->confusion_count : min_int(result->confusion_count, COMMONEST_SHOWN);
  fputs(", \"confusions\": [", stdout);
  for (int i = 0; i < shown; i++) {
    const cleat_confusion *confusion = &result->confusions[i];
    printf("%s{\"count\": %d, \"wanted\": ", i ? ", " : "", confusion->count);
    print_json_text(confusion->wanted);
    fputs(", \"got\": ", stdout);
    print_json_text(confusion->got);
    putchar('}');
  }
  putchar(']');
}

static void print_as_json(const cleat_evaluation *result) {
  printf("{\"examples\": %d, \"skipped\": %d, \"loss\": ", result->examples, result->skipped);
  print_json_number(result->loss);
  printf(", \"%s\": ", result->metric_name);
  print_json_number(result->metric);
  if (!isnan(result->word_error_rate)) printf(", \"wer\": %.9g", result->word_error_rate);
  if (result->classes) print_classes_as_json(result);
  if (result->confusions) print_confusions_as_json(result);
  puts("}");
}

static void print_padded(const char *text, int width) {
  print_as_plain_text(stdout, text);
  printf("%*s", max_int(width - display_width(text), 0), "");
}

static int widest_name(const cleat_evaluation *result) {
  int widest = (int)strlen("wanted \\ got");
  for (int i = 0; i < result->class_count; i++) widest = max_int(widest, display_width(result->classes[i].name));
  return widest;
}

static void print_classes(const cleat_evaluation *result) {
  const int width = widest_name(result);
  printf("\n%-*s  precision  recall    count\n", width, "class");
  for (int i = 0; i < result->class_count; i++) {
    const cleat_class_figures *figures = &result->classes[i];
    print_padded(figures->name, width);
    printf("  %9.4f  %6.4f  %7" PRId64 "\n", figures->precision, figures->recall, figures->count);
  }
}

static int64_t count_answers(const cleat_evaluation *result, const cleat_class_figures *wanted,
                             const cleat_class_figures *got) {
  if (wanted == got) return llround(wanted->recall * (double)wanted->count);
  for (int i = 0; i < result->confusion_count; i++) {
    const cleat_confusion *confusion = &result->confusions[i];
    if (same_text(confusion->wanted, wanted->name) && same_text(confusion->got, got->name)) return confusion->count;
  }
  return 0;
}

static int column_width(const cleat_class_figures *figures) { return max_int(display_width(figures->name), 7); }

static void print_confusion_square(const cleat_evaluation *result) {
  const cleat_class_figures *end = result->classes + result->class_count;
  const int width = widest_name(result);
  printf("\n%-*s", width, "wanted \\ got");
  for (const cleat_class_figures *got = result->classes; got < end; got++) {
    printf("  %*s", column_width(got) - display_width(got->name), "");
    print_as_plain_text(stdout, got->name);
  }
  for (const cleat_class_figures *wanted = result->classes; wanted < end; wanted++) {
    putchar('\n');
    print_padded(wanted->name, width);
    for (const cleat_class_figures *got = result->classes; got < end; got++)
      printf("  %*" PRId64, column_width(got), count_answers(result, wanted, got));
  }
  putchar('\n');
}

static void print_commonest_confusions(const cleat_evaluation *result) {
  puts("\ncommonest confusions (count, wanted -> got)");
  for (int i = 0; i < min_int(result->confusion_count, COMMONEST_SHOWN); i++) {
    const cleat_confusion *confusion = &result->confusions[i];
    printf("%8d  \"", confusion->count);
    print_as_plain_text(stdout, confusion->wanted);
    fputs("\" -> \"", stdout);
    print_as_plain_text(stdout, confusion->got);
    puts("\"");
  }
}

static void print_as_text(const cleat_evaluation *result) {
  const int width = max_int((int)strlen("examples"), (int)strlen(result->metric_name));
  printf("%-*s  %d\n", width, "examples", result->examples);
  printf("%-*s  %.6g\n", width, "loss", result->loss);
  printf("%-*s  %.6g\n", width, result->metric_name, result->metric);
  if (!isnan(result->word_error_rate)) printf("%-*s  %.6g\n", width, "wer", result->word_error_rate);
  if (result->skipped) printf("%-*s  %d\n", width, "skipped", result->skipped);
  if (result->classes) print_classes(result);
  if (!result->confusions) return;
  if (result->classes && result->class_count <= MOST_CLASSES_IN_A_SQUARE)
    print_confusion_square(result);
  else if (result->confusion_count > 0)
    print_commonest_confusions(result);
}

void print_evaluation(const cleat_evaluation *result, bool as_json) {
  if (as_json)
    print_as_json(result);
  else
    print_as_text(result);
}
