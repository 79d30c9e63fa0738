/* Counter-based random numbers (Philox4x32-10, Salmon 2011). A seed and a stream number fix the whole sequence. */
#pragma once

#include <stdint.h>
#include <stream_id.h>

/* Streams are numbered within a purpose, so that drawing more for one never shifts another. */
typedef enum {
  FOR_WEIGHTS,
  FOR_DROPOUT,
  FOR_NOISE,
  FOR_SHUFFLING,
  FOR_SPLITTING,
  FOR_AUGMENTING,
  FOR_SAMPLING,
  PURPOSES
} purpose;

typedef struct {
  stream_id id;
  uint64_t position;
  uint32_t block[4];
  int unused;
} random_stream;

void philox(const uint32_t key[2], const uint32_t counter[4], uint32_t block[4]);

random_stream random_open(uint64_t seed, purpose use, uint32_t number);
uint32_t random_bits(random_stream *stream);

/* In the open interval (low, high). */
double random_uniform(random_stream *stream, double low, double high);
double random_normal(random_stream *stream);

/* From 0 to `count - 1`. */
int random_below(random_stream *stream, int count);
void random_shuffle(random_stream *stream, int *items, int count);
