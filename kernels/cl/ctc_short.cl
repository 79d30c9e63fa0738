/* sum_paths for a GPU, where a group has a work-item for each blank of its sequence. A work-item keeps its blank and
 * label in registers, and hears its neighbour's label through local memory, so a frame needs one barrier. */
#include "common.cl"
#include "functions.cl"
#include "reduce.cl"
#include "softmax_row.cl"
#include "ctc_lattice.cl"

/* Emissions are fetched, and the peak is found, once for this many frames. */
#define BLOCK_FRAMES 8

KERNEL sum_short_paths(IN(float, logits), IN(int, label_tables), ctc_layout layout, IN(softmax_terms, terms),
                       OUT(float, lattice), float impossible, OUT(float, losses), OUT(int, possible)) {
  local float shared[GROUP], heard[2][GROUP];
  local float2 emissions[BLOCK_FRAMES][GROUP]; /* of the blank, and of the work-item's label */
  SEEK(logits), SEEK(losses);
  const int backward = GROUP_INDEX >= layout.batch;
  const int example = GROUP_INDEX - backward * layout.batch;
  const int frames = LABEL_TABLE_OF(example)[FRAME_COUNT];
  const int labels = LABEL_TABLE_OF(example)[LABEL_COUNT];
  const int entry = backward ? labels : 0, exit = labels - entry; /* the blanks at either end of a path */
  const int own = 1 - backward, behind = backward;                /* the slots that follow and precede a blank */
  const int v = min(LANE, labels);
  const int neighbour = v == entry ? v : v + behind - own;
  const bool present = LANE <= labels;
  global const int *symbols = LABEL_TABLE_OF(example) + HEADER;
  const int symbol = symbols[v + own];
  const bool may_skip = symbols[v] != symbols[v + 1];

  float blank = LANE == entry ? 0.0f : LOG_ZERO;
  float label = LOG_ZERO;
  float offset = 0.0f;
  for (int first = 0; first < frames; first += BLOCK_FRAMES) {
    if (present)
      UNROLLED(i, BLOCK_FRAMES) {
        const int step = min(first + i, frames - 1);
        const int at = example * layout.frames + (backward ? frames - 1 - step : step);
        const float log_total = log(terms[at].total);
        emissions[i][v] =
            (float2)(log_probability(logits[at * layout.classes + layout.blank], terms[at].peak, log_total),
                     log_probability(logits[at * layout.classes + symbol], terms[at].peak, log_total));
      }
    const float peak = group_largest(at_least(blank, label), shared);
    offset += peak;
    if (present) {
      blank -= peak;
      label -= peak;
    }

    for (int step = first; step < min(first + BLOCK_FRAMES, frames); step++) {
      heard[step & 1][LANE] = label;
      local_barrier();
      if (present) {
        const float2 emission = emissions[step - first][v];
        const float into_blank = log_add(blank, v == entry ? LOG_ZERO : heard[step & 1][neighbour]);
        label = log_add(label, may_skip ? into_blank : blank) + emission.y;
        label = v == exit ? LOG_ZERO : at_least(label, LOG_ZERO);
        blank = at_least(into_blank + emission.x, LOG_ZERO);
        global float *row = LATTICE_ROW(backward, example, backward ? frames - 1 - step : step);
        row[v] = blank;
        row[layout.slots + v + own] = label;
        if (v == entry) row[layout.slots + entry + behind] = LOG_ZERO;
      }
    }
  }
  group_barrier();
  if (!backward && LANE == 0)
    finish_sequence(layout, lattice, example, frames, labels, offset, impossible, losses, possible);
}
