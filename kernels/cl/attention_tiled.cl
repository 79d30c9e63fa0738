/* Self-attention that never stores the scores (Dao et al., FlashAttention, 2022), under the cpu preset.
 *
 * A work-item takes a head's queries a panel at a time, and meets the keys a block at a time. Its scores have a row for
 * each key, so vectors run along the queries and a softmax needs no sum across one. Keys and values are read in place.
 */
#include "common.cl"
#include "attention_terms.cl"
#include "tile.cl"
#include "panel_product.cl"
#include "transposed_copy.cl"

#define FOR_QUERIES(q, count) for (int q = 0; q < (count); q += WIDTH)
#define VECTOR_AT(p) (*(global floatv *)(p)) /* in a buffer of the op's own, which is aligned */

INLINE int channels_of(attention_layout s) { return s.heads * s.features; }
INLINE int frame_step(attention_layout s) { return PARTS * channels_of(s); }
INLINE int padded_features(attention_layout s) { return divide_up(s.features, WIDTH) * WIDTH; }

/* Where a frame of the head begins: in the input or its gradient, and in the result or its gradient. */
INLINE int input_start(attention_layout s, assignment own, int frame, int part) {
  return (own.example * s.frames + frame) * frame_step(s) + part * channels_of(s) + own.head * s.features;
}

INLINE int result_start(attention_layout s, assignment own) {
  return (own.example * s.frames + own.first) * channels_of(s) + own.head * s.features;
}

/* A task is a head, and every `parts`-th panel of its queries. That shares a causal head's work evenly too. */
INLINE assignment assign_head(attention_layout s, int task, int parts, global const int *lengths, bool ragged) {
  const int example = task / parts / s.heads;
  const assignment own = {example, task / parts % s.heads, task % parts * PANEL, ragged ? lengths[example] : s.frames};
  return own;
}

INLINE int end_of_keys(attention_layout s, assignment own, int queries) {
  return s.causal ? min(own.first + queries, own.length) : own.length;
}

/* Some frames' features, as a row for each frame and as a row for each feature. */
INLINE left_factor by_frame(attention_layout s, global const float *start) {
  const left_factor frames = {start, frame_step(s), 1};
  return frames;
}

INLINE left_factor by_feature(attention_layout s, global const float *start) {
  const left_factor features = {start, 1, frame_step(s)};
  return features;
}

/* As [features, PANEL]. */
INLINE void pack_by_feature(attention_layout s, global float *to, global const float *from, int stride, int queries) {
  copy_transposed(0.0f, to, PANEL, divide_up(queries, WIDTH) * WIDTH, false, from, stride, queries, s.features);
}

INLINE void scale_features(attention_layout s, global float *column, floatv factor) {
  for (int feature = 0; feature < s.features; feature++) VECTOR_AT(column + feature * PANEL) *= factor;
}

/* Turns a vector of queries' products with a block of keys into weights, and returns what the earlier weights must be
 * multiplied by, now that the peak has risen. */
INLINE floatv weigh_keys(attention_layout s, assignment own, stream_id stream, global float *scores, intv query,
                         int first_key, int keys, floatv *peak, floatv *total) {
  floatv new_peak = *peak;
  for (int key = 0; key < keys; key++) {
    const floatv score = score_of(s, own, VECTOR_AT(scores + key * PANEL), query, first_key + key);
    VECTOR_AT(scores + key * PANEL) = score;
    new_peak = at_least(new_peak, score);
  }
  floatv sum = 0.0f;
  for (int key = 0; key < keys; key++) {
    const floatv weight = exp_negative(VECTOR_AT(scores + key * PANEL) - new_peak);
    sum += weight;
    VECTOR_AT(scores + key * PANEL) = weight * dropout_factor(s, own, stream, query, first_key + key);
  }
  const floatv kept = exp_negative(*peak - new_peak);
  *peak = new_peak;
  *total = *total * kept + sum;
  return kept;
}

KERNEL attend_in_tiles(attention_layout s, IN(int, lengths), stream_id stream, IN(float, x), int parts,
                       OUT(float, workspace), int room, OUT(float, y), OUT(float, softmax)) {
  SEEK(lengths), SEEK(x), SEEK(workspace), SEEK(y), SEEK(softmax);
  global float *scores = workspace + GROUP_INDEX * room;
  global float *packed_queries = scores + KEYS_A_BLOCK * PANEL;
  global float *results = packed_queries + s.features * PANEL;
  FOR_SHARE(task, s.examples * s.heads * parts) {
    assignment own = assign_head(s, task, parts, lengths, HAS(lengths));
    if (own.first == 0)
      clear_rows(y + result_start(s, own) + own.length * channels_of(s), channels_of(s), s.frames - own.length,
                 s.features);

    for (; own.first < own.length; own.first += parts * PANEL) {
      const int queries = min(own.length - own.first, PANEL);
      const int span = divide_up(queries, WIDTH) * WIDTH;
      floatv peaks[TILE_VECTORS], totals[TILE_VECTORS];
      UNROLLED(j, TILE_VECTORS) peaks[j] = -FLT_MAX, totals[j] = 0.0f;
      pack_by_feature(s, packed_queries, x + input_start(s, own, own.first, QUERIES), frame_step(s), queries);

      for (int key = 0, end = end_of_keys(s, own, queries); key < end; key += KEYS_A_BLOCK) {
        const int keys = min(end - key, (int)KEYS_A_BLOCK);
        multiply_panels(0.0f, scores, PANEL, false, by_frame(s, x + input_start(s, own, key, KEYS)), packed_queries,
                        PANEL, keys, span, s.features);
        FOR_QUERIES(q, queries) {
          const floatv kept = weigh_keys(s, own, stream, scores + q, own.first + q + PLACES, key, keys,
                                         &peaks[q / WIDTH], &totals[q / WIDTH]);
          if (key > 0) scale_features(s, results + q, kept);
        }
        multiply_panels(0.0f, results, PANEL, key > 0, by_feature(s, x + input_start(s, own, key, VALUES)), scores,
                        PANEL, s.features, span, keys);
      }

      FOR_QUERIES(q, queries) {
        const floatv inverse_total = 1.0f / totals[q / WIDTH];
        scale_features(s, results + q, inverse_total);
        VECTOR_AT(softmax + softmax_start(s, own, PEAK_ROW) + own.first + q) = peaks[q / WIDTH];
        VECTOR_AT(softmax + softmax_start(s, own, INVERSE_TOTAL_ROW) + own.first + q) = inverse_total;
      }
      copy_transposed(0.0f, y + result_start(s, own), channels_of(s), s.features, false, results, PANEL, s.features,
                      queries);
    }
  }
}

/* A panel of queries, or of their results' gradients, both ways round. */
typedef struct {
  global float *by_feature, *by_frame;
} packed_panel;

INLINE void pack_both_ways(attention_layout s, packed_panel to, global const float *from, int stride, int queries) {
  pack_by_feature(s, to.by_feature, from, stride, queries);
  for (int q = 0; q < queries; q++)
    FOR_VECTORS(i, 0, s.features)
      VECTOR_AT(to.by_frame + q * padded_features(s) + i) = load(from + q * stride + i, s.features - i);
}

/* For each query, the mean under its softmax of the gradient of its probabilities. */
INLINE floatv expectation_of(attention_layout s, global const float *results, global const float *dresults) {
  floatv sum = 0.0f;
  for (int feature = 0; feature < s.features; feature++)
    sum += VECTOR_AT(results + feature * PANEL) * VECTOR_AT(dresults + feature * PANEL);
  return sum;
}

/* From the products with keys to the weights, and from the weights' gradients to the products'. */
INLINE void go_back_through_softmax(attention_layout s, assignment own, stream_id stream, global const float *softmax,
                                    global float *scores, global float *gradients, int first_query, int first_key,
                                    int keys, floatv expectation) {
  const intv query = first_query + PLACES;
  const floatv peak = VECTOR_AT(softmax + softmax_start(s, own, PEAK_ROW) + first_query);
  const floatv inverse_total = VECTOR_AT(softmax + softmax_start(s, own, INVERSE_TOTAL_ROW) + first_query);
  for (int key = 0; key < keys; key++) {
    const floatv score = score_of(s, own, VECTOR_AT(scores + key * PANEL), query, first_key + key);
    const floatv probability = exp_negative(score - peak) * inverse_total;
    const floatv factor = dropout_factor(s, own, stream, query, first_key + key);
    const floatv dprobability = VECTOR_AT(gradients + key * PANEL) * factor;
    VECTOR_AT(scores + key * PANEL) = probability * factor;
    VECTOR_AT(gradients + key * PANEL) = probability * (dprobability - expectation) * s.scale;
  }
}

/* Every query adds to the keys' and values' gradients, so each part of the queries has a whole `dx` of its own. */
KERNEL attend_back_in_tiles(attention_layout s, IN(int, lengths), stream_id stream, IN(float, x), int parts,
                            OUT(float, workspace), int room, IN(float, y), IN(float, softmax), IN(float, dy),
                            OUT(float, dxs)) {
  SEEK(lengths), SEEK(x), SEEK(workspace), SEEK(y), SEEK(softmax), SEEK(dy), SEEK(dxs);
  const int panel_size = padded_features(s) * PANEL;
  global float *scores = workspace + GROUP_INDEX * room;
  global float *gradients = scores + KEYS_A_BLOCK * PANEL;
  global float *dqueries = gradients + KEYS_A_BLOCK * PANEL;
  const packed_panel packed_queries = {dqueries + panel_size, dqueries + 2 * panel_size};
  const packed_panel dresults = {dqueries + 3 * panel_size, dqueries + 4 * panel_size};
  FOR_SHARE(task, s.examples * s.heads * parts) {
    assignment own = assign_head(s, task, parts, lengths, HAS(lengths));
    global float *dx = dxs + task % parts * s.examples * s.frames * frame_step(s);
    clear_rows(dx + input_start(s, own, 0, QUERIES), channels_of(s), s.frames * PARTS, s.features);

    for (; own.first < own.length; own.first += parts * PANEL) {
      const int queries = min(own.length - own.first, PANEL);
      const int span = divide_up(queries, WIDTH) * WIDTH;
      pack_both_ways(s, packed_queries, x + input_start(s, own, own.first, QUERIES), frame_step(s), queries);
      pack_both_ways(s, dresults, dy + result_start(s, own), channels_of(s), queries);
      global float *results = dqueries; /* until the first keys overwrite them */
      pack_by_feature(s, results, y + result_start(s, own), channels_of(s), queries);
      floatv expectations[TILE_VECTORS];
      FOR_QUERIES(q, queries) expectations[q / WIDTH] = expectation_of(s, results + q, dresults.by_feature + q);

      for (int key = 0, end = end_of_keys(s, own, queries); key < end; key += KEYS_A_BLOCK) {
        const int keys = min(end - key, (int)KEYS_A_BLOCK);
        const int keys_start = input_start(s, own, key, KEYS);
        const int values_start = input_start(s, own, key, VALUES);
        multiply_panels(0.0f, scores, PANEL, false, by_frame(s, x + keys_start), packed_queries.by_feature, PANEL, keys,
                        span, s.features);
        multiply_panels(0.0f, gradients, PANEL, false, by_frame(s, x + values_start), dresults.by_feature, PANEL, keys,
                        span, s.features);
        FOR_QUERIES(q, queries)
          go_back_through_softmax(s, own, stream, softmax, scores + q, gradients + q, own.first + q, key, keys,
                                  expectations[q / WIDTH]);
        multiply_panels(0.0f, dx + values_start, frame_step(s), true, (left_factor){scores, PANEL, 1},
                        dresults.by_frame, padded_features(s), keys, s.features, queries);
        multiply_panels(0.0f, dx + keys_start, frame_step(s), true, (left_factor){gradients, PANEL, 1},
                        packed_queries.by_frame, padded_features(s), keys, s.features, queries);
        multiply_panels(0.0f, dqueries, PANEL, key > 0, by_feature(s, x + keys_start), gradients, PANEL, s.features,
                        span, keys);
      }
      copy_transposed(0.0f, dx + input_start(s, own, own.first, QUERIES), frame_step(s), s.features, false, dqueries,
                      PANEL, s.features, queries);
    }
  }
}
