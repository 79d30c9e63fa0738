/* AdaGrad on a few rows of a large table, and GloVe (Pennington 2014) on top of it. A step's cost follows the batch and
 * not the table, and repeated rows give the same bits on every run. docs/methods.md has the formulas. */
#ifndef CLEAT_SPARSE_H
#define CLEAT_SPARSE_H

#include <cleat/optimizer.h>
#include <cleat/tape.h>

CLEAT_BEGIN_DECLARATIONS

typedef struct cleat_sparse_adagrad cleat_sparse_adagrad;

typedef struct {
  size_t size;
  double lr, eps; /* 0.01 and 1e-10 */
  cleat_eps_mode eps_mode;
  double initial_accumulator;
  double clip_value;      /* of each entry, before any summing; off at 0 */
  bool coalesce;          /* true: square a row's summed entries, and not each one */
  bool stale_accumulator; /* divide by the accumulator from before the step */
} cleat_sparse_options;

CLEAT_API void cleat_sparse_options_init_sized(cleat_sparse_options *options, size_t size);
#define cleat_sparse_options_init(options) cleat_sparse_options_init_sized(options, sizeof *(options))

/* The same, with the values of the variant `glove`. */
CLEAT_API void cleat_glove_options_init_sized(cleat_sparse_options *options, size_t size);
#define cleat_glove_options_init(options) cleat_glove_options_init_sized(options, sizeof *(options))

/* Updates `table` [rows, dim] in place, and keeps it alive. */
CLEAT_API cleat_sparse_adagrad *cleat_sparse_adagrad_create(cleat_tensor *table, const cleat_sparse_options *options);
CLEAT_API void cleat_sparse_adagrad_destroy(cleat_sparse_adagrad *optimizer);

/* One step from int32 `rows` [K], which may repeat, and their `gradients` [K, dim]. */
CLEAT_API bool cleat_sparse_adagrad_step(cleat_sparse_adagrad *optimizer, const cleat_tensor *rows,
                                         const cleat_tensor *gradients);

/* Steps both tables on the pairs of rows (i, j), each [K]. Returns the loss before the step, which has no gradient:
 * the sum of weight * (<w[i], v[j]> - target)^2. */
CLEAT_API cleat_tensor *cleat_glove_step(cleat_tape *tape, cleat_sparse_adagrad *w, cleat_sparse_adagrad *v,
                                         const cleat_tensor *i, const cleat_tensor *j, const cleat_tensor *target,
                                         const cleat_tensor *weight);

CLEAT_END_DECLARATIONS

#endif
