#include "base/random.h"

#include "base/numeric.h"

#include <math.h>
#include <string.h>

void philox(const uint32_t key[2], const uint32_t counter[4], uint32_t block[4]) {
  memcpy(block, counter, 4 * sizeof *block);
  for (uint32_t round = 0; round < 10; round++) {
    const uint64_t first = (uint64_t)0xD2511F53U * block[0];
    const uint64_t second = (uint64_t)0xCD9E8D57U * block[2];
    block[0] = (uint32_t)(second >> 32) ^ block[1] ^ (key[0] + round * 0x9E3779B9U);
    block[1] = (uint32_t)second;
    block[2] = (uint32_t)(first >> 32) ^ block[3] ^ (key[1] + round * 0xBB67AE85U);
    block[3] = (uint32_t)first;
  }
}

random_stream random_open(uint64_t seed, purpose use, uint32_t number) {
  return (random_stream){.id = {{(uint32_t)seed, (uint32_t)(seed >> 32)}, number, use}};
}

uint32_t random_bits(random_stream *stream) {
  if (stream->unused == 0) {
    const uint64_t position = stream->position++;
    const uint32_t counter[] = {(uint32_t)position, (uint32_t)(position >> 32), stream->id.number, stream->id.purpose};
    philox(stream->id.key, counter, stream->block);
    stream->unused = 4;
  }
  return stream->block[--stream->unused];
}

double random_uniform(random_stream *stream, double low, double high) {
  return low + (high - low) * (random_bits(stream) + 0.5) * 0x1p-32;
}

double random_normal(random_stream *stream) {
  const double radius = sqrt(-2 * log(random_uniform(stream, 0, 1)));
  return radius * cos(random_uniform(stream, 0, 2 * PI));
}

int random_below(random_stream *stream, int count) {
  const uint64_t high = random_bits(stream);
  return (int)((high << 32 | random_bits(stream)) % (uint64_t)count);
}

void random_shuffle(random_stream *stream, int *items, int count) {
  for (int i = count - 1; i > 0; i--) {
    const int other = random_below(stream, i + 1);
    const int held = items[i];
    items[i] = items[other];
    items[other] = held;
  }
}
