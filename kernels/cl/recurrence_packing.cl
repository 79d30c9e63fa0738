/* Laying out a recurrent weight for recurrence_resident.cl, whatever the cell. */
#include "common.cl"
#include "recurrence.h"

/* A block is TERMS_IN_A_BLOCK terms of every lane, and this gives the lane (x) and term (y) of its n-th quad. Quads go
 * in runs of 2^run_shift lanes, and each run goes through all the terms before the next begins. */
INLINE int2 place_in_block(int n, int run_shift) {
  const int run = n >> run_shift;
  const int within_run = n - (run << run_shift);
  const int first_lane = run / TERMS_IN_A_BLOCK << run_shift;
  return (int2)(first_lane + within_run, run % TERMS_IN_A_BLOCK);
}

/* The weights become [directions, terms, lanes] quads, with zeros beyond the product's edges. A work-item moves half a
 * quad. Transposed weights have their terms side by side, so short runs let reads and writes both fill whole sectors.
 */
KERNEL pack_weights(IN(float, first_weights), IN(float, second_weights), resident_plan plan, int transposed,
                    int lane_shift, int directions, OUT(ulong, packed)) {
  SEEK(first_weights), SEEK(second_weights);
  const int quads_a_direction = plan.terms << lane_shift;
  const int quads_a_block = TERMS_IN_A_BLOCK << lane_shift;
  const int run_shift = transposed ? min(lane_shift, 1) : lane_shift;
  FOR_ELEMENTS(i, 2 * directions * quads_a_direction) {
    const int half_of_quad = i % 2;
    const int direction = i / 2 >= quads_a_direction;
    const int number = i / 2 - direction * quads_a_direction;
    const int within_block = number & (quads_a_block - 1);
    const int2 place = place_in_block(within_block, run_shift);
    const int lane = place.x;
    const int term = ((number - within_block) >> lane_shift) + place.y;
    const int slice = lane / plan.quads;
    const int first_column = lane - slice * plan.quads;
    const int row = slice * plan.terms + term;
    global const float *weights = direction ? second_weights : first_weights;
    float values[2];
    UNROLLED(j, 2) {
      const int column = first_column + (2 * half_of_quad + j) * plan.quads;
      const int at = transposed ? column * plan.depth + row : row * plan.columns + column;
      values[j] = row < plan.depth && column < plan.columns ? weights[at] : 0.0f;
    }
    const int to = direction * quads_a_direction + (term << lane_shift) + lane;
    packed[2 * to + half_of_quad] = (ulong)as_uint(values[1]) << 32 | as_uint(values[0]);
  }
}
