/* Classifies Fashion-MNIST from 1,000 labels, with and without an agreement penalty on all 60,000 images.
 *
 *   pseudo-ensemble [STEPS [SEEDS]] */
#include "example.h"

enum {
  PIXELS = 784,
  HIDDEN = 256,
  CLASSES = 10,
  LAYERS = 3,
  LABELS = 1000,
  LABELED_BATCH = 100,
  UNLABELED_BATCH = 200
};

static const double final_penalty = 10;

typedef struct {
  cleat_context *ctx;
  cleat_dataset *train, *test;
  cleat_tape *tape;
  cleat_layer *layers[LAYERS];
} experiment;

static cleat_tensor *classify(const experiment *e, cleat_tensor *images, bool perturbed) {
  cleat_tensor *x = cleat_reshape(e->tape, images, 2, (int[]){-1, PIXELS});
  for (int i = 0; i < LAYERS; i++)
    x = cleat_apply(e->tape, e->layers[i], cleat_dropout(e->tape, x, perturbed ? (i == 0 ? 0.2 : 0.5) : 0));
  return x;
}

static double test_accuracy(const experiment *e) {
  cleat_tape_set_mode(e->tape, CLEAT_INFERENCE);
  cleat_batches *batches = cleat_batches_create(e->test, LABELED_BATCH, false);
  float scores[LABELED_BATCH][CLASSES];
  int32_t wanted[LABELED_BATCH];
  int correct = 0;
  for (cleat_tensor *images, *labels; cleat_batches_next(batches, &images, &labels); cleat_tape_reset(e->tape)) {
    if (!cleat_read(classify(e, images, false), scores, LABELED_BATCH * CLASSES) ||
        !cleat_read(labels, wanted, LABELED_BATCH))
      break;
    for (int row = 0; row < LABELED_BATCH; row++) {
      int beaten = 0;
      for (int k = 0; k < CLASSES; k++) beaten += scores[row][wanted[row]] > scores[row][k];
      correct += beaten == CLASSES - 1;
    }
  }
  cleat_batches_destroy(batches);
  cleat_tape_set_mode(e->tape, CLEAT_TRAINING);
  return (double)correct / cleat_dataset_count(e->test);
}

/* How far the perturbed network strays from the clean one, on images whose labels are never looked at. */
static cleat_tensor *disagreement(const experiment *e, cleat_batches *unlabeled) {
  cleat_tensor *images = NULL;
  if (!cleat_batches_next(unlabeled, &images, NULL)) cleat_batches_next(unlabeled, &images, NULL);
  cleat_agreement_options options;
  cleat_agreement_options_init(&options);
  options.kind = CLEAT_AGREE_UNIT;
  return cleat_agreement(e->tape, classify(e, images, false), classify(e, images, true), NULL, &options);
}

typedef struct {
  double accuracy, disagreement;
} result;

static result test(const experiment *e) {
  cleat_batches *all = cleat_batches_create(e->test, cleat_dataset_count(e->test), false);
  const double strays = cleat_item(disagreement(e, all));
  cleat_tape_reset(e->tape);
  cleat_batches_destroy(all);
  return (result){test_accuracy(e), strays};
}

static result train_and_test(experiment *e, int seed, int steps, double penalty) {
  cleat_context *ctx = e->ctx;
  cleat_seed(ctx, (uint64_t)seed);
  cleat_params *params = cleat_params_create(ctx);
  e->layers[0] = rectified_dense(params, "fc1", PIXELS, HIDDEN);
  e->layers[1] = rectified_dense(params, "fc2", HIDDEN, HIDDEN);
  e->layers[2] = cleat_dense_create(params, "out", HIDDEN, CLASSES, NULL);
  const cleat_optimizer_options adam = annealed_adam(0.002, steps);
  cleat_optimizer *optimizer = cleat_optimizer_create(params, &adam);

  /* The first shuffled batch is this seed's labeled set. */
  cleat_batches *chooser = cleat_batches_create(e->train, LABELS, true);
  cleat_batches *unlabeled = cleat_batches_create(e->train, UNLABELED_BATCH, true);
  cleat_tensor *images = NULL;
  cleat_tensor *all_labels = NULL;
  cleat_tensor *labels = cleat_tensor_create(ctx, CLEAT_INT32, 1, (int[]){LABELED_BATCH}, NULL);
  int32_t known[LABELS];
  if (cleat_batches_next(chooser, &images, &all_labels)) cleat_read(all_labels, known, LABELS);

  for (int step = 0; step < steps && cleat_ok(ctx); step++, cleat_tape_reset(e->tape)) {
    const int first = step % (LABELS / LABELED_BATCH) * LABELED_BATCH;
    cleat_write(labels, known + first, LABELED_BATCH);
    cleat_tensor *logits = classify(e, cleat_slice(e->tape, images, 0, first, LABELED_BATCH), true);
    cleat_tensor *loss = cleat_cross_entropy(e->tape, logits, labels, NULL);
    /* The penalty grows as the network's answers come to mean something. */
    if (penalty > 0)
      loss = cleat_add(e->tape, loss, cleat_scale(e->tape, disagreement(e, unlabeled), penalty * step / steps));
    cleat_backward(e->tape, loss);
    cleat_optimizer_step(optimizer);
  }
  const result tested = test(e);
  cleat_tensor_destroy(labels);
  cleat_batches_destroy(chooser);
  cleat_batches_destroy(unlabeled);
  cleat_optimizer_destroy(optimizer);
  cleat_params_destroy(params);
  return tested;
}

int main(int argc, char **argv) {
  const int steps = count_argument(argc, argv, 1, 3000);
  const int seeds = count_argument(argc, argv, 2, 3);
  cleat_context *ctx = cleat_open(NULL);
  experiment e = {.ctx = ctx, .tape = cleat_tape_create(ctx)};
  e.train = cleat_dataset_from_arrays(ctx, FASHION_MNIST("train-images-idx3"), FASHION_MNIST("train-labels-idx1"),
                                      CLEAT_INT32);
  e.test =
      cleat_dataset_from_arrays(ctx, FASHION_MNIST("t10k-images-idx3"), FASHION_MNIST("t10k-labels-idx1"), CLEAT_INT32);

  const char *const labels[] = {"dropout alone", "with the penalty"};
  result means[2] = {0};
  for (int run = 0; run < 2 * seeds; run++) {
    const int seed = run / 2;
    const int penalised = run % 2;
    const result tested = train_and_test(&e, seed, steps, penalised ? final_penalty : 0);
    if (!cleat_ok(ctx)) return conclude(ctx);
    printf("seed %d, %s: %.4f\n", seed, labels[penalised], tested.accuracy);
    means[penalised].accuracy += tested.accuracy / seeds;
    means[penalised].disagreement += tested.disagreement / seeds;
  }
  for (int i = 0; i < 2; i++) printf("mean test accuracy, %s: %.4f\n", labels[i], means[i].accuracy);
  for (int i = 0; i < 2; i++) printf("mean test disagreement, %s: %.4f\n", labels[i], means[i].disagreement);
  return conclude(ctx);
}
