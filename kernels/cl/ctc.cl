/* The CTC loss and its gradient. */
#include "common.cl"
#include "functions.cl"
#include "reduce.cl"
#include "softmax_row.cl"
#include "ctc_lattice.cl"

/* A small integer is a denormal float, which only a CPU's vector moves are known to leave alone. */
#if WIDTH == 1
INLINE intv load_integers(global const int *p, int available) { return available > 0 ? *p : 0; }
INLINE void store_integers(intv values, global int *p, int available) {
  if (available > 0) *p = values;
}
#else
INLINE intv load_integers(global const int *p, int available) {
  return as_intv(load((global const float *)p, available));
}
INLINE void store_integers(intv values, global int *p, int available) {
  store(as_floatv(values), (global float *)p, available);
}
#endif

/* Fills the slots of a vector of labels, from the `first` of `count`. */
INLINE void build_label_table(global const int *labels, int first, int count, global int *symbols, int slots) {
  const intv own = load_integers(labels + first, count - first);
  const intv place = first + PLACES;
  intv next_same = 0;
  intv is_first = 1;
  for (int other = count - 1; other >= 0; other--) {
    const intv same = own == labels[other];
    next_same = same && other > place ? other + 1 : next_same;
    is_first = same && other < place ? 0 : is_first;
  }
  global int *own_slots = symbols + first + 1;
  store_integers(own, own_slots + SYMBOLS * slots, count - first);
  store_integers(next_same, own_slots + NEXT_SAME * slots, count - first);
  store_integers(is_first, own_slots + IS_FIRST * slots, count - first);
}

/* Builds the tables of labels, which the host has checked, and finds each frame's softmax. */
KERNEL prepare_sequences(IN(float, logits), IN(int, frame_counts), IN(int, labels), IN(int, label_counts),
                         int label_stride, ctc_layout layout, OUT(int, label_tables), OUT(softmax_terms, terms)) {
  local float shared[GROUP];
  SEEK(logits), SEEK(frame_counts), SEEK(labels), SEEK(label_counts);
  FOR_ROWS(example, layout.batch, layout.slots) {
    const int count = HAS(label_counts) ? label_counts[example] : label_stride;
    global int *symbols = LABEL_TABLE_OF(example) + HEADER;
    FOR_ROW(first, example, count)
      build_label_table(labels + example * label_stride, first, count, symbols, layout.slots);
    FOR_ROW(only_one, example, 1) {
      LABEL_TABLE_OF(example)[FRAME_COUNT] = HAS(frame_counts) ? frame_counts[example] : layout.frames;
      LABEL_TABLE_OF(example)[LABEL_COUNT] = count;
      symbols[0] = symbols[count + 1] = layout.blank;
      symbols[IS_FIRST * layout.slots] = true;
    }
  }
  FOR_CREWS(row, spare, layout.batch * layout.frames) {
    const softmax_terms found = softmax_of(logits + row * layout.classes, layout.classes, shared);
    if (CREW_LANE == 0 && !spare) terms[row] = found;
  }
}

INLINE floatv logits_of_slots(global const float *frame, global const int *symbols, int first, int last) {
  vector_parts found;
  UNROLLED(i, WIDTH) found.elements[i] = frame[symbols[min(first + i, last)]];
  return found.whole;
}

/* Whether a path may jump over each blank from `first` on. */
INLINE intv may_skip(global const int *symbols, int first, int last) {
  return load_integers(symbols + first, last - first) != load_integers(symbols + first + 1, last - first);
}

/* One group for each sequence going forward, then one for each going backward, which is its mirror image. */
KERNEL sum_paths(IN(float, logits), IN(int, label_tables), ctc_layout layout, IN(softmax_terms, terms),
                 OUT(float, lattice), float impossible, OUT(float, losses), OUT(int, possible)) {
  local float shared[GROUP];
  SEEK(logits), SEEK(losses);
  const int example = GROUP_INDEX % layout.batch;
  const int backward = GROUP_INDEX / layout.batch;
  const int frames = LABEL_TABLE_OF(example)[FRAME_COUNT];
  const int labels = LABEL_TABLE_OF(example)[LABEL_COUNT];
  global const int *symbols = LABEL_TABLE_OF(example) + HEADER;
  const int entry = backward ? labels : 0, exit = labels - entry; /* the blanks at either end of a path */
  const int own = 1 - backward, behind = backward;                /* the slots that follow and precede a blank */

  float peak = 0.0f;
  float offset = 0.0f;
  for (int step = 0; step < frames; step++) {
    const int t = backward ? frames - 1 - step : step;
    global const float *frame = logits + (example * layout.frames + t) * layout.classes;
    global float *row = LATTICE_ROW(backward, example, t);
    global const float *previous = row + (backward ? 2 : -2) * layout.slots;
    const softmax_terms softmax = terms[example * layout.frames + t];
    const float log_total = log(softmax.total);
    const floatv blank_emission = log_probability(frame[layout.blank], softmax.peak, log_total);
    floatv highest = LOG_ZERO;
    FOR_VECTORS(v, 0, labels + 1) {
      const int available = labels + 1 - v;
      floatv blank = v + PLACES == entry ? 0.0f : (floatv)LOG_ZERO;
      floatv label = LOG_ZERO;
      floatv earlier = LOG_ZERO;
      if (step > 0) {
        blank = load(previous + v, available) - peak;
        label = load(previous + layout.slots + v + own, available) - peak;
        earlier = v + PLACES == entry ? LOG_ZERO : load(previous + layout.slots + v + behind, available) - peak;
      }
      const floatv into_blank = log_add(blank, earlier);
      label = log_add(label, may_skip(symbols, v, labels + 1) ? into_blank : blank) +
              log_probability(logits_of_slots(frame, symbols, v + own, labels + 1), softmax.peak, log_total);
      label = v + PLACES == exit ? LOG_ZERO : at_least(label, LOG_ZERO);
      blank = at_least(into_blank + blank_emission, LOG_ZERO);
      store(blank, row + v, available);
      store(label, row + layout.slots + v + own, available);
      highest = at_least(keep_first(at_least(blank, label), available, LOG_ZERO), highest);
    }
    if (LANE == 0) row[layout.slots + entry + behind] = LOG_ZERO;
    offset += peak;
    peak = group_largest(highest, shared);
  }

  if (!backward && LANE == 0)
    finish_sequence(layout, lattice, example, frames, labels, offset, impossible, losses, possible);
}

/* The gradient of each sequence's loss. It uses up the forward half of the lattice. */
KERNEL find_gradients(IN(float, logits), IN(int, label_tables), ctc_layout layout, IN(softmax_terms, terms),
                      OUT(float, lattice), IN(int, possible), OUT(float, gradient)) {
  local float shared[GROUP];
  SEEK(logits);
  FOR_CREWS(at, spare, layout.batch * layout.frames) {
    const int example = at / layout.frames;
    const int t = at % layout.frames;
    const bool counts = !spare && possible[example] && t < LABEL_TABLE_OF(example)[FRAME_COUNT];
    const int labels = counts ? LABEL_TABLE_OF(example)[LABEL_COUNT] : -1;
    global const int *symbols = LABEL_TABLE_OF(example) + HEADER;
    global const float *frame = logits + at * layout.classes, *after = LATTICE_ROW(1, example, t);
    global float *blanks = LATTICE_ROW(0, example, t), *slots = blanks + layout.slots,
                 *out = gradient + at * layout.classes;
    const softmax_terms softmax = terms[at];
    const float log_total = log(softmax.total);

    /* Both halves of the lattice include this frame's emission, so one is taken out. */
    floatv highest = LOG_ZERO;
    floatv blank_sum = 0.0f;
    floatv label_sum = 0.0f;
    FOR_VECTORS(v, 0, labels + 1) {
      const int n = labels + 1 - v;
      const floatv blank =
          load(blanks + v, n) + (load(after + v, n) - log_probability(frame[layout.blank], softmax.peak, log_total));
      const floatv label =
          load(slots + v, n) + (load(after + layout.slots + v, n) -
                                log_probability(logits_of_slots(frame, symbols, v, labels), softmax.peak, log_total));
      const floatv real_label = v + PLACES == 0 ? LOG_ZERO : label;
      store(blank, blanks + v, n);
      store(real_label, slots + v, n);
      highest = at_least(keep_first(at_least(blank, real_label), n, LOG_ZERO), highest);
    }
    const float peak = group_largest(highest, shared);
    FOR_VECTORS(v, 0, labels + 1) {
      const int n = labels + 1 - v;
      const floatv label = keep_first(exp_negative(load(slots + v, n) - peak), n, 0.0f);
      store(label, slots + v, n);
      label_sum += label;
      blank_sum += keep_first(exp_negative(load(blanks + v, n) - peak), n, 0.0f);
    }
    FOR_VECTORS(k, 0, spare ? 0 : layout.classes)
      store(counts ? probability(load(frame + k, layout.classes - k), softmax) : 0.0f, out + k, layout.classes - k);
    const float blank_total = group_sum(blank_sum, shared);
    const float scale = 1.0f / (blank_total + group_sum(label_sum, shared));

    /* A label's first slot adds up its repeats, which fixes the order. Slot 0 stands for the blank. */
    FOR_LANES(first, labels + 1) {
      if (!symbols[IS_FIRST * layout.slots + first]) continue;
      float occupancy = first == 0 ? blank_total : 0.0f;
      for (int slot = first; slot > 0; slot = symbols[NEXT_SAME * layout.slots + slot]) occupancy += slots[slot];
      out[symbols[first]] -= occupancy * scale;
    }
  }
}

KERNEL scale_sequences(IN(float, gradient), IN(float, dloss), SINK(dlogits), int batch, int length) {
  SEEK(dloss), SEEK(dlogits);
  FOR_ROWS(example, batch, length)
    FOR_ROW(i, example, length)
      SINK_STORE(dloss[example] * load(gradient + example * length + i, length - i), dlogits, example * length + i,
                 length - i);
}
