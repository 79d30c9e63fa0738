/* Self-attention that never stores the scores (Dao et al., FlashAttention, 2022), under the gpu preset.
 *
 * A work-item owns one vector of a head's frames, and meets the other frames a block at a time. Since vectors run along
 * time, it needs no sum across a vector and nothing from another work-item. It sums in its own part of the result, so
 * a head may be of any size. */
#include "common.cl"
#include "attention_terms.cl"

/* Two blocks and their operands fit a GPU's registers. */
#define BLOCK 8

INLINE assignment assign_frames(attention_layout s, global const int *lengths, bool ragged) {
  const int vectors = divide_up(s.frames, FRAME_MULTIPLE) * (FRAME_MULTIPLE / WIDTH);
  const int index = GROUP_INDEX * GROUP + LANE;
  const int any_head = index / vectors;
  const int example = any_head / s.heads;
  const bool present = example < s.examples;
  const assignment own = {example, any_head - example * s.heads, (index - any_head * vectors) * WIDTH,
                          ragged && present ? lengths[example] : s.frames, present};
  return own;
}

/* Where the head's rows begin: in the input or its gradient, and in the result or its gradient. */
INLINE int part_start(attention_layout s, assignment own, int part) {
  return ((own.example * PARTS + part) * s.heads + own.head) * s.features * s.pitch;
}

INLINE int result_start(attention_layout s, assignment own) {
  return (own.example * s.heads + own.head) * s.features * s.pitch;
}

/* Rows begin on a multiple of FRAME_MULTIPLE in buffers of the op's own, so vectors and blocks are aligned. */
#define VECTOR_AT(p) (*(global floatv *)(p))

typedef union {
  float8 whole;
  float of[BLOCK];
} block_values;

INLINE block_values load_block(global const float *p) {
  block_values found;
  found.whole = *(global const float8 *)p;
  return found;
}

/* products[j] is the sum over the features of `own` times frame j of `others`. */
INLINE void multiply_block(attention_layout s, global const float *own, global const float *others,
                           floatv products[BLOCK]) {
  UNROLLED(j, BLOCK) products[j] = 0.0f;
  for (int feature = 0; feature < s.features; feature++, own += s.pitch, others += s.pitch) {
    const floatv factor = VECTOR_AT(own);
    const block_values block = load_block(others);
    UNROLLED(j, BLOCK) products[j] += factor * block.of[j];
  }
}

/* Each feature of `sums` is multiplied by `kept`, and gains weights[j] times frame j of `others`. */
INLINE void add_block(attention_layout s, global float *sums, floatv kept, const floatv weights[BLOCK],
                      global const float *others) {
  for (int feature = 0; feature < s.features; feature++, sums += s.pitch, others += s.pitch) {
    const block_values block = load_block(others);
    floatv sum = VECTOR_AT(sums) * kept;
    UNROLLED(j, BLOCK) sum += weights[j] * block.of[j];
    VECTOR_AT(sums) = sum;
  }
}

INLINE void clear_sums(attention_layout s, global float *sums) {
  for (int feature = 0; feature < s.features; feature++) VECTOR_AT(sums + feature * s.pitch) = 0.0f;
}

INLINE int end_of_keys(attention_layout s, assignment own) {
  return s.causal ? min(own.length, own.first + WIDTH) : own.length;
}

KERNEL attend(attention_layout s, IN(int, lengths), stream_id stream, IN(float, x), OUT(float, y),
              OUT(float, softmax)) {
  SEEK(lengths), SEEK(x), SEEK(y), SEEK(softmax);
  const assignment own = assign_frames(s, lengths, HAS(lengths));
  if (!own.present) return;
  const intv query = own.first + PLACES;
  global float *sums = y + result_start(s, own) + own.first;
  clear_sums(s, sums);
  floatv peak = -FLT_MAX;
  floatv total = 0.0f;

  for (int key = 0; key < end_of_keys(s, own); key += BLOCK) {
    floatv weights[BLOCK];
    multiply_block(s, x + part_start(s, own, QUERIES) + own.first, x + part_start(s, own, KEYS) + key, weights);
    floatv new_peak = peak;
    UNROLLED(j, BLOCK) {
      weights[j] = score_of(s, own, weights[j], query, key + j);
      new_peak = at_least(new_peak, weights[j]);
    }
    const floatv kept = exp_negative(peak - new_peak);
    peak = new_peak;
    total *= kept;
    UNROLLED(j, BLOCK) {
      weights[j] = exp_negative(weights[j] - peak);
      total += weights[j];
      weights[j] *= dropout_factor(s, own, stream, query, key + j);
    }
    add_block(s, sums, kept, weights, x + part_start(s, own, VALUES) + key);
  }

  const floatv inverse_total = own.length > 0 ? 1.0f / total : 0.0f;
  for (int feature = 0; feature < s.features; feature++) VECTOR_AT(sums + feature * s.pitch) *= inverse_total;
  VECTOR_AT(softmax + softmax_start(s, own, PEAK_ROW) + own.first) = peak;
  VECTOR_AT(softmax + softmax_start(s, own, INVERSE_TOTAL_ROW) + own.first) = inverse_total;
}

/* The work-item owns queries. It also finds each one's expectation: the mean, under its softmax, of the gradient of
 * its probabilities. */
KERNEL attend_back_to_queries(attention_layout s, IN(int, lengths), stream_id stream, IN(float, x), IN(float, y),
                              IN(float, dy), OUT(float, softmax), OUT(float, dx)) {
  SEEK(lengths), SEEK(x), SEEK(y), SEEK(dy), SEEK(softmax), SEEK(dx);
  const assignment own = assign_frames(s, lengths, HAS(lengths));
  if (!own.present) return;
  const intv query = own.first + PLACES;
  const int in_result = result_start(s, own) + own.first;
  const int in_input = part_start(s, own, QUERIES) + own.first;
  const floatv peak = VECTOR_AT(softmax + softmax_start(s, own, PEAK_ROW) + own.first);
  const floatv inverse_total = VECTOR_AT(softmax + softmax_start(s, own, INVERSE_TOTAL_ROW) + own.first);
  floatv expectation = 0.0f;
  for (int feature = 0; feature < s.features; feature++)
    expectation += VECTOR_AT(dy + in_result + feature * s.pitch) * VECTOR_AT(y + in_result + feature * s.pitch);
  VECTOR_AT(softmax + softmax_start(s, own, EXPECTATION_ROW) + own.first) = expectation;
  clear_sums(s, dx + in_input);

  for (int key = 0; key < end_of_keys(s, own); key += BLOCK) {
    global const float *keys = x + part_start(s, own, KEYS) + key;
    floatv products[BLOCK], gradients[BLOCK];
    multiply_block(s, x + in_input, keys, products);
    multiply_block(s, dy + in_result, x + part_start(s, own, VALUES) + key, gradients);
    UNROLLED(j, BLOCK) {
      const floatv probability = exp_negative(score_of(s, own, products[j], query, key + j) - peak) * inverse_total;
      const floatv dprobability = gradients[j] * dropout_factor(s, own, stream, query, key + j);
      gradients[j] = probability * (dprobability - expectation) * s.scale;
    }
    add_block(s, dx + in_input, 1.0f, gradients, keys);
  }
}

/* The work-item owns keys, with their values. */
KERNEL attend_back_to_keys(attention_layout s, IN(int, lengths), stream_id stream, IN(float, x), IN(float, dy),
                           IN(float, softmax), OUT(float, dx)) {
  SEEK(lengths), SEEK(x), SEEK(dy), SEEK(softmax), SEEK(dx);
  const assignment own = assign_frames(s, lengths, HAS(lengths));
  if (!own.present) return;
  const intv key = own.first + PLACES;
  const int own_keys = part_start(s, own, KEYS) + own.first;
  const int own_values = part_start(s, own, VALUES) + own.first;
  clear_sums(s, dx + own_keys);
  clear_sums(s, dx + own_values);

  for (int query = s.causal ? own.first / BLOCK * BLOCK : 0; query < own.length; query += BLOCK) {
    global const float *queries = x + part_start(s, own, QUERIES) + query;
    global const float *dresults = dy + result_start(s, own) + query;
    floatv weights[BLOCK], gradients[BLOCK];
    multiply_block(s, x + own_keys, queries, weights);
    multiply_block(s, x + own_values, dresults, gradients);
    const block_values peaks = load_block(softmax + softmax_start(s, own, PEAK_ROW) + query);
    const block_values inverse_totals = load_block(softmax + softmax_start(s, own, INVERSE_TOTAL_ROW) + query);
    const block_values expectations = load_block(softmax + softmax_start(s, own, EXPECTATION_ROW) + query);
    UNROLLED(i, BLOCK) {
      const floatv score = score_of(s, own, weights[i], query + i, key);
      const floatv probability = exp_negative(score - peaks.of[i]) * inverse_totals.of[i];
      const floatv factor = dropout_factor(s, own, stream, query + i, key);
      weights[i] = probability * factor;
      gradients[i] = probability * (gradients[i] * factor - expectations.of[i]) * s.scale;
    }
    add_block(s, dx + own_values, 1.0f, weights, dresults);
    add_block(s, dx + own_keys, 1.0f, gradients, queries);
  }
}
