#include "inputs/lines/words.h"

#include "base/numeric.h"
#include "io/unicode.h"

#include <string.h>

typedef struct {
  const cleat_prediction *prediction;
  placed_line line;
  code_points text; /* in reading order */
  int *symbols;     /* each character's position in the order of the page */
} worded_line;

/* As a share of the width of the line's own image. */
static double place_of(const worded_line *w, int symbol) {
  const double share = (w->prediction->transcript->frames[symbol] + 0.5) / w->prediction->output_dims[0];
  return (share - w->line.padding) / (1 - 2 * w->line.padding);
}

/* A symbol is given somewhere within its letter. So a word ends halfway to the next symbol, or a letter's width on. */
static double edge_beyond(const worded_line *w, int symbol, int heading) {
  const int count = w->text.count;
  const double pitch = count > 1 ? (place_of(w, count - 1) - place_of(w, 0)) / (count - 1) : 1;
  const int next = symbol + heading;
  const double reach = next >= 0 && next < count ? fabs(place_of(w, next) - place_of(w, symbol)) / 2 : pitch;
  return place_of(w, symbol) + heading * fmin(reach, pitch);
}

static bool add_word(error_state *err, const worded_line *w, range characters, line_reading *reading) {
  if (!APPEND(err, reading->words, (page_word){.length = characters.count})) return false;
  page_word *word = &reading->words.items[reading->words.count - 1];
  word->text = encode_utf8(err, w->text.items + characters.first, characters.count);
  word->confidences = NEW(err, double, characters.count);
  if (!word->confidences) return false;
  int leftmost = w->text.count;
  int rightmost = 0;
  for (int i = 0; i < characters.count; i++) {
    const int symbol = w->symbols[characters.first + i];
    leftmost = min_int(leftmost, symbol);
    rightmost = max_int(rightmost, symbol);
    word->confidences[i] = w->prediction->confidences[symbol];
    word->confidence += word->confidences[i] / characters.count;
  }
  cut_line_locate(w->line.scan, w->line.cut, edge_beyond(w, leftmost, -1), edge_beyond(w, rightmost, 1), word->corners);
  return !err->failed;
}

static bool find_reading_order(error_state *err, worded_line *w) {
  enum { REPLACEMENT_CHARACTER = 0xfffd };
  for (int i = 0; i < w->prediction->count; i++)
    if (!decode_utf8(err, w->prediction->symbols[i], strlen(w->prediction->symbols[i]), &w->text)) return false;
  w->symbols = NEW(err, int, w->text.count);
  if (!w->symbols) return false;
  for (int i = 0; i < w->text.count; i++) {
    w->symbols[i] = i;
    if (!xml_can_hold(w->text.items[i])) w->text.items[i] = REPLACEMENT_CHARACTER;
  }
  return swap_visual_order_of(err, w->text.items, w->symbols, w->text.count);
}

bool read_words(error_state *err, const cleat_prediction *prediction, placed_line line, line_reading *reading) {
  *reading = (line_reading){.confidence = prediction->confidence};
  worded_line w = {.prediction = prediction, .line = line};
  find_reading_order(err, &w);
  for (int first = 0, end = 0; !err->failed && first < w.text.count; first = end + 1) {
    for (end = first; end < w.text.count && w.text.items[end] != ' ';) end++;
    if (end > first) add_word(err, &w, (range){first, end - first}, reading);
  }
  free(w.text.items);
  free(w.symbols);
  return !err->failed;
}
