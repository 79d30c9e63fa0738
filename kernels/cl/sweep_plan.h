/* How the cpu preset divides a recurrence, shared by the host and the kernels. */

/* A work-item takes one direction, one part of the batch and one part of the units. Parts of the units need each
 * other's results, so with several a launch takes only one step. */
typedef struct {
  int batch_parts, unit_parts;
  int steps;
  int packed_vectors; /* of each direction's weights */
} sweep_plan;
