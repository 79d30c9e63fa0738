/* Learns GloVe word vectors from a plain text file, writes them in GloVe's text format, and shows nearest neighbours.
 *
 *   word-vectors TEXT OUT [EPOCHS [WORD...]] */
#include "../example.h"
#include "corpus.h"

#include <math.h>
#include <string.h>

enum { DIMENSIONS = 100, WINDOW = 10, LEAST_COUNT = 5, BATCH = 4096, NEIGHBOURS = 6 };

/* Pairs that are rarer than this weigh less. */
static const float full_weight_count = 10;

typedef float vector[DIMENSIONS];

static void shuffle(pair *pairs, size_t count) {
  for (size_t i = count; i > 1; i--) {
    const size_t other = (size_t)(drand48() * (double)i);
    const pair held = pairs[i - 1];
    pairs[i - 1] = pairs[other];
    pairs[other] = held;
  }
}

static cleat_tensor *new_table(cleat_context *ctx, int rows) {
  cleat_init_options uniform;
  cleat_init_options_init(&uniform);
  uniform.type = CLEAT_INIT_UNIFORM;
  uniform.high = 1.0 / DIMENSIONS;
  cleat_tensor *table = cleat_tensor_create(ctx, CLEAT_FLOAT32, 2, (int[]){rows, DIMENSIONS}, NULL);
  cleat_initialize(table, &uniform);
  return table;
}

static cleat_tensor *step(cleat_context *ctx, cleat_tape *tape, cleat_sparse_adagrad *const optimizers[2],
                          const pair *pairs, int count) {
  int32_t words[BATCH];
  int32_t contexts[BATCH];
  float targets[BATCH];
  float weights[BATCH];
  for (int k = 0; k < count; k++) {
    words[k] = pairs[k].word;
    contexts[k] = pairs[k].context;
    targets[k] = logf(pairs[k].count);
    weights[k] = powf(fminf(pairs[k].count / full_weight_count, 1), 0.75F);
  }
  cleat_tensor *batch[] = {cleat_tensor_create(ctx, CLEAT_INT32, 1, &count, words),
                           cleat_tensor_create(ctx, CLEAT_INT32, 1, &count, contexts),
                           cleat_tensor_create(ctx, CLEAT_FLOAT32, 1, &count, targets),
                           cleat_tensor_create(ctx, CLEAT_FLOAT32, 1, &count, weights)};
  cleat_tensor *loss = cleat_glove_step(tape, optimizers[0], optimizers[1], batch[0], batch[1], batch[2], batch[3]);
  for (int i = 0; i < 4; i++) cleat_tensor_destroy(batch[i]);
  return loss;
}

/* A word's vector is the sum of its two rows. */
static void train(cleat_context *ctx, int word_count, const pair *pairs, size_t pair_count, int epochs,
                  vector *vectors) {
  enum { STEPS_BETWEEN_READS = 32 };
  cleat_tensor *tables[] = {new_table(ctx, word_count), new_table(ctx, word_count)};
  cleat_sparse_options options;
  cleat_glove_options_init(&options);
  options.lr = 0.05;
  cleat_sparse_adagrad *optimizers[] = {cleat_sparse_adagrad_create(tables[0], &options),
                                        cleat_sparse_adagrad_create(tables[1], &options)};
  cleat_tape *tape = cleat_tape_create(ctx);
  for (int epoch = 1; epoch <= epochs && cleat_ok(ctx); epoch++) {
    double total = 0;
    for (size_t done = 0; done < pair_count; cleat_tape_reset(tape)) {
      cleat_tensor *sum = NULL;
      for (int i = 0; i < STEPS_BETWEEN_READS && done < pair_count; i++, done += BATCH) {
        cleat_tensor *loss =
            step(ctx, tape, optimizers, pairs + done, (int)(pair_count - done < BATCH ? pair_count - done : BATCH));
        sum = sum ? cleat_add(tape, sum, loss) : loss;
      }
      total += cleat_item(sum);
    }
    if (cleat_ok(ctx)) printf("epoch %d, loss a pair: %.5f\n", epoch, total / (double)pair_count);
  }
  cleat_read(cleat_add(tape, tables[0], tables[1]), vectors, (size_t)word_count * DIMENSIONS);
}

static void write_vectors(const char *path, const corpus *c, vector *vectors) {
  FILE *out = open_or_exit(path, "w");
  for (int w = 0; w < c->word_count; w++) {
    fputs(c->words[w], out);
    for (int d = 0; d < DIMENSIONS; d++) fprintf(out, " %.6f", vectors[w][d]);
    fputc('\n', out);
  }
  close_or_exit(out, path);
}

static double dot(const vector a, const vector b) {
  double sum = 0;
  for (int d = 0; d < DIMENSIONS; d++) sum += (double)a[d] * b[d];
  return sum;
}

static void show_neighbours(const corpus *c, vector *vectors, const char *query) {
  int own = 0;
  while (own < c->word_count && strcmp(c->words[own], query) != 0) own++;
  printf("%s:%s", query, own == c->word_count ? " not in the vocabulary" : "");
  double ceiling = INFINITY;
  for (int shown = 0; own < c->word_count && shown < NEIGHBOURS; shown++) {
    int nearest = -1;
    double best = -INFINITY;
    for (int w = 0; w < c->word_count; w++) {
      const double likeness = dot(vectors[own], vectors[w]) / sqrt(dot(vectors[w], vectors[w]));
      if (w != own && likeness > best && likeness < ceiling) {
        best = likeness;
        nearest = w;
      }
    }
    if (nearest >= 0) printf(" %s", c->words[nearest]);
    ceiling = best;
  }
  putchar('\n');
}

int main(int argc, char **argv) {
  if (argc < 3) {
    fputs("usage: word-vectors TEXT OUT [EPOCHS [WORD...]]\n", stderr);
    return 2;
  }
  const int epochs = count_argument(argc, argv, 3, 15);
  corpus c = corpus_read(argv[1], LEAST_COUNT);
  size_t pair_count;
  pair *pairs = count_pairs(&c, WINDOW, &pair_count);
  shuffle(pairs, pair_count);
  printf("%zu tokens, %d words, %zu pairs\n", c.token_count, c.word_count, pair_count);

  cleat_context *ctx = cleat_open(NULL);
  vector *vectors = zeroed_or_exit((size_t)c.word_count, sizeof *vectors);
  train(ctx, c.word_count, pairs, pair_count, epochs, vectors);
  if (cleat_ok(ctx)) write_vectors(argv[2], &c, vectors);
  for (int i = 4; i < argc && cleat_ok(ctx); i++) show_neighbours(&c, vectors, argv[i]);
  free(vectors);
  free(pairs);
  corpus_free(&c);
  return conclude(ctx);
}
