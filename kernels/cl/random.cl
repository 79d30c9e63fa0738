/* Philox4x32-10, as in base/random.c. A value depends only on the stream and the position, never on the launch. */
#include "stream_id.h"

INLINE void philox(stream_id stream, uintv position, uint round_of_draws, uintv block[4]) {
  block[0] = position;
  block[1] = round_of_draws;
  block[2] = stream.number;
  block[3] = stream.purpose;
  UNROLLED(round, 10) {
    const uintv first = block[0];
    const uintv second = block[2];
    block[0] = mul_hi(second, (uintv)0xCD9E8D57u) ^ block[1] ^ (stream.key[0] + round * 0x9E3779B9u);
    block[1] = second * 0xCD9E8D57u;
    block[2] = mul_hi(first, (uintv)0xD2511F53u) ^ block[3] ^ (stream.key[1] + round * 0xBB67AE85u);
    block[3] = first * 0xD2511F53u;
  }
}

/* In the open interval (0, 1). */
INLINE floatv uniform_from(uintv bits) { return (convert_floatv(bits >> 9) + 0.5f) * 0x1p-23f; }

INLINE floatv standard_normal(stream_id stream, uintv position, uint round_of_draws) {
  uintv block[4];
  philox(stream, position, round_of_draws, block);
  return sqrt(-2.0f * log(uniform_from(block[0]))) * cospi(2.0f * uniform_from(block[1]));
}
