/* The constraints on their own. */
#include "common.cl"
#include "reduce.cl"
#include "step.h"
#include "norm.cl"
#include "constrain.cl"

KERNEL constrain(OUT(float, p), constraint_set limits, int units, int unit_length) {
  local float shared[GROUP];
  SEEK(p);
  FOR_SHARE(unit, units) {
    const int begin = unit * unit_length;
    const int end = begin + unit_length;
    running_squares sums = {0.0f, 0.0f, 0.0f, 0.0f};
    FOR_VECTORS(i, begin, end) add_squares(&sums, load(p + i, end - i));
    constrain_unit(p, begin, end, group_squares(sums, shared), limits);
  }
}
