/* Attention's mask and dropout, which its algorithms share. The host defines DROPOUT. */
#include "attention.h"
#include "functions.cl"
#include "random.cl"

enum { QUERIES, KEYS, VALUES, PARTS };

typedef struct {
  int example, head, first; /* the last is a frame */
  int length;               /* of the example */
  bool present;
} assignment;

INLINE int softmax_start(attention_layout s, assignment own, int row) {
  return ((own.example * s.heads + own.head) * SOFTMAX_ROWS + row) * s.pitch;
}

/* A key that the query may not see gets minus infinity. */
INLINE floatv score_of(attention_layout s, assignment own, floatv product, intv query, intv key) {
  const intv last_frame = own.length - 1; /* Oclgrind gets the minimum of a vector and a scalar wrong */
  const intv last_seen = s.causal ? min(query, last_frame) : last_frame;
  return key <= last_seen ? product * s.scale : -INFINITY;
}

INLINE floatv dropout_factor(attention_layout s, assignment own, stream_id stream, intv query, intv key) {
  if (!DROPOUT) return 1.0f;
  uintv bits[4];
  philox(stream, as_uintv(query) * (uint)s.frames + as_uintv(key), own.example * s.heads + own.head, bits);
  return uniform_from(bits[0]) < s.dropout ? 0.0f : (floatv)(1.0f / (1.0f - s.dropout));
}
