/* The job of fashion-mnist.yaml as a C program: fashion-mnist [DATA_FOLDER [EPOCHS]] */
#include <cleat/cleat.h>

#include <stdio.h>
#include <stdlib.h>

enum { BATCH_SIZE = 128, PIXELS = 784, HIDDEN = 512, CLASSES = 10, LAYERS = 3 };

static cleat_dataset *load(cleat_context *ctx, const char *folder, const char *part) {
  char images[1024];
  char labels[1024];
  snprintf(images, sizeof images, "%s/%s-images-idx3-ubyte.gz", folder, part);
  snprintf(labels, sizeof labels, "%s/%s-labels-idx1-ubyte.gz", folder, part);
  return cleat_dataset_from_arrays(ctx, images, labels, CLEAT_INT32);
}

static cleat_tensor *classify(cleat_tape *tape, cleat_layer *const *layers, cleat_tensor *images) {
  cleat_tensor *x = cleat_reshape(tape, images, 2, (int[]){-1, PIXELS});
  for (int i = 0; i < LAYERS; i++) x = cleat_apply(tape, layers[i], x);
  return x;
}

static int count_correct(const cleat_tensor *logits, const cleat_tensor *labels) {
  float scores[BATCH_SIZE][CLASSES];
  int32_t wanted[BATCH_SIZE];
  const size_t rows = cleat_elements(labels);
  if (!cleat_read(logits, scores, rows * CLASSES) || !cleat_read(labels, wanted, rows)) return 0;
  int correct = 0;
  for (size_t row = 0; row < rows; row++) {
    int best = 0;
    for (int k = 1; k < CLASSES; k++)
      if (scores[row][k] > scores[row][best]) best = k;
    correct += best == wanted[row];
  }
  return correct;
}

int main(int argc, char **argv) {
  const char *folder = argc > 1 ? argv[1] : "/usr/share/datasets/fashion-mnist";
  const int epochs = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 15;

  /* The first error sticks to the context and later calls do nothing, so a check at the end is enough. */
  cleat_context *ctx = cleat_open(NULL);
  cleat_dataset *train = load(ctx, folder, "train");
  cleat_dataset *test = load(ctx, folder, "t10k");
  cleat_batches *train_batches = cleat_batches_create(train, BATCH_SIZE, true);
  cleat_batches *test_batches = cleat_batches_create(test, BATCH_SIZE, false);

  cleat_params *params = cleat_params_create(ctx);
  cleat_dense_options rectified;
  cleat_dense_options_init(&rectified);
  rectified.activation = CLEAT_RELU;
  cleat_layer *layers[LAYERS];
  layers[0] = cleat_dense_create(params, "fc1", PIXELS, HIDDEN, &rectified);
  layers[1] = cleat_dense_create(params, "fc2", HIDDEN, HIDDEN, &rectified);
  layers[2] = cleat_dense_create(params, "out", HIDDEN, CLASSES, NULL);

  cleat_optimizer_options options;
  cleat_optimizer_options_init(&options, "adam");
  options.lr = 0.002;
  options.cosine_steps = epochs * ((cleat_dataset_count(train) + BATCH_SIZE - 1) / BATCH_SIZE);
  cleat_optimizer *optimizer = cleat_optimizer_create(params, &options);

  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *images;
  cleat_tensor *labels;
  for (int epoch = 1; epoch <= epochs && cleat_ok(ctx); epoch++) {
    cleat_tape_set_mode(tape, CLEAT_TRAINING);
    while (cleat_batches_next(train_batches, &images, &labels)) {
      cleat_backward(tape, cleat_cross_entropy(tape, classify(tape, layers, images), labels, NULL));
      cleat_optimizer_step(optimizer);
      cleat_tape_reset(tape);
    }

    cleat_tape_set_mode(tape, CLEAT_INFERENCE);
    int correct = 0;
    while (cleat_batches_next(test_batches, &images, &labels)) {
      correct += count_correct(classify(tape, layers, images), labels);
      cleat_tape_reset(tape);
    }
    if (cleat_ok(ctx)) printf("epoch %d: test accuracy %.4f\n", epoch, (double)correct / cleat_dataset_count(test));
  }

  const bool saved = cleat_save(params, "fashion-mnist.safetensors");
  if (!saved) fprintf(stderr, "%s\n", cleat_error(ctx));
  cleat_close(ctx); /* frees everything else too */
  return saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
