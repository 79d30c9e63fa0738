#include "losses/quantities.h"

#include <math.h>

static void add_errors(const cleat_dataset *dataset, const example_output *output, double (*term)(double error),
                       score *so_far) {
  const scored_outputs scored = find_scored_outputs(dataset, output);
  for (int i = 0; i < scored.count; i++) {
    const double target = field_get(&dataset->targets, scored.first_target + (size_t)i);
    const double error = output->values[i] - target;
    so_far->sum += term(error);
    so_far->quantities.targets += target;
    so_far->quantities.target_squares += target * target;
    so_far->quantities.error_squares += error * error;
  }
  so_far->count += scored.count;
}

bool decode_quantities(const decoder *d, const example_output *output, answer *decoded) {
  if (!answer_begin(d->err, (int)shape_count(output->shape), false, decoded)) return false;
  for (int i = 0; i < decoded->count; i++)
    decoded->values[i] = d->input->target_mean + d->input->target_deviation * output->values[i];
  return true;
}

static double square(double error) { return error * error; }

bool add_squared_errors(const decoder *d, const cleat_dataset *dataset, const example_output *output, score *so_far) {
  (void)d;
  add_errors(dataset, output, square, so_far);
  return true;
}

bool add_absolute_errors(const decoder *d, const cleat_dataset *dataset, const example_output *output, score *so_far) {
  (void)d;
  add_errors(dataset, output, fabs, so_far);
  return true;
}

double in_target_units(double mean, const encoding *input) { return mean * input->target_deviation; }

double root_in_target_units(double mean, const encoding *input) { return in_target_units(sqrt(mean), input); }

const char *mean_if_as_good(const score *whole) {
  const double mean = whole->quantities.targets / whole->count;
  const double spread = whole->quantities.target_squares - whole->count * mean * mean;
  const bool targets_vary = spread > 1e-9 * whole->quantities.target_squares;
  return targets_vary && whole->quantities.error_squares >= spread ? "the targets' mean" : NULL;
}
