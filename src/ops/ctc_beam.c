/* Prefix beam search (Hannun 2014). Prefixes are nodes of a tree, so that extending and comparing them is constant
 * time. */
#include "ops/ctc.h"

#include <math.h>

enum { NONE = -1, ROOT };

typedef struct {
  int parent, label, first_child, next_sibling;
  int place; /* in the beam, or NONE */
} prefix;

/* The log-probabilities of a prefix's paths. With a label, it stands for the prefix extended by that. */
typedef struct {
  int prefix, label;
  double ending_in_blank, ending_in_label, total;
} hypothesis;

typedef LIST(hypothesis) hypothesis_list;

typedef struct {
  error_state *err;
  int width;
  LIST(prefix) tree;
  hypothesis_list beam, candidates;
} search;

static double log_add(double a, double b) {
  return isinf(a) || isinf(b) ? fmax(a, b) : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

static int find_child(const search *s, int parent, int label) {
  int child = s->tree.items[parent].first_child;
  while (child != NONE && s->tree.items[child].label != label) child = s->tree.items[child].next_sibling;
  return child;
}

static int obtain_child(search *s, int parent, int label) {
  const int found = find_child(s, parent, label);
  if (found != NONE) return found;
  if (!APPEND(s->err, s->tree, (prefix){parent, label, NONE, s->tree.items[parent].first_child, NONE})) return ROOT;
  return s->tree.items[parent].first_child = s->tree.count - 1;
}

/* Repeating the last label takes a blank in between. */
static double extended(const search *s, const hypothesis *from, int label, const double *frame) {
  return frame[label] + (s->tree.items[from->prefix].label == label ? from->ending_in_blank : from->total);
}

/* Each kept prefix stays itself, and gains from its parent if that is kept too. Returns the worst total. */
static double propose_unchanged(search *s, const double *frame, int blank) {
  double worst = INFINITY;
  for (const hypothesis *kept = s->beam.items; kept < s->beam.items + s->beam.count; kept++) {
    const prefix *node = &s->tree.items[kept->prefix];
    hypothesis next = {kept->prefix, NONE, kept->total + frame[blank], -INFINITY, 0};
    if (kept->prefix != ROOT) {
      const int parent_place = s->tree.items[node->parent].place;
      next.ending_in_label =
          log_add(kept->ending_in_label + frame[node->label],
                  parent_place == NONE ? -INFINITY : extended(s, &s->beam.items[parent_place], node->label, frame));
    }
    next.total = log_add(next.ending_in_blank, next.ending_in_label);
    worst = fmin(worst, next.total);
    if (!APPEND(s->err, s->candidates, next)) break;
  }
  return worst;
}

static void propose_extensions(search *s, const double *frame, const frame_scores *scores, double to_beat) {
  for (const hypothesis *kept = s->beam.items; kept < s->beam.items + s->beam.count; kept++)
    for (int label = 0; label < scores->classes; label++) {
      const double total = extended(s, kept, label, frame);
      if (label == scores->blank || !(total > to_beat)) continue;
      const int child = find_child(s, kept->prefix, label);
      if (child != NONE && s->tree.items[child].place != NONE) continue;
      if (!APPEND(s->err, s->candidates, (hypothesis){kept->prefix, label, -INFINITY, total, total})) return;
    }
}

static int likelier_first(const void *a, const void *b) {
  const hypothesis *first = a;
  const hypothesis *second = b;
  if (first->total != second->total) return first->total > second->total ? -1 : 1;
  return first->prefix != second->prefix ? first->prefix - second->prefix : first->label - second->label;
}

static void keep_best(search *s) {
  for (int i = 0; i < s->beam.count; i++) s->tree.items[s->beam.items[i].prefix].place = NONE;
  qsort(s->candidates.items, (size_t)s->candidates.count, sizeof(hypothesis), likelier_first);
  const hypothesis_list spare = {s->beam.items, 0, s->beam.capacity};
  s->beam = s->candidates;
  s->candidates = spare;
  if (s->beam.count > s->width) s->beam.count = s->width;
  for (int i = 0; i < s->beam.count; i++) {
    hypothesis *kept = &s->beam.items[i];
    if (kept->label != NONE) kept->prefix = obtain_child(s, kept->prefix, kept->label);
    s->tree.items[kept->prefix].place = i;
  }
}

static void write_labels(const search *s, const hypothesis *winner, cleat_transcript *best) {
  best->log_prob = winner->total;
  best->length = 0;
  for (int node = winner->prefix; node != ROOT; node = s->tree.items[node].parent) best->length++;
  for (int node = winner->prefix, i = best->length; node != ROOT; node = s->tree.items[node].parent)
    best->labels[--i] = s->tree.items[node].label;
}

bool beam_search(error_state *err, const frame_scores *scores, int beam_width, cleat_transcript *best) {
  search s = {.err = err, .width = beam_width};
  bool ok = APPEND(err, s.tree, (prefix){NONE, NONE, NONE, NONE, 0}) &&
            APPEND(err, s.beam, (hypothesis){ROOT, NONE, 0, -INFINITY, 0});
  for (int t = 0; ok && t < scores->frames; t++) {
    const double *frame = scores->values + t * scores->classes;
    const double worst = propose_unchanged(&s, frame, scores->blank);
    /* A full beam has that many candidates already, so nothing below its worst can get in. */
    propose_extensions(&s, frame, scores, s.beam.count == beam_width ? worst : -INFINITY);
    if (!err->failed) keep_best(&s);
    ok = !err->failed;
  }
  if (ok) write_labels(&s, &s.beam.items[0], best);
  free(s.tree.items);
  free(s.beam.items);
  free(s.candidates.items);
  return ok;
}
