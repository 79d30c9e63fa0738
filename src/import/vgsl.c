#include "import/vgsl.h"

#include "base/text.h"

#include <ctype.h>

enum { LONGEST_BLOCK = 127, MOST_NUMBERS = 7, MOST_BLOCKS = 1024 };

/* Such as Cr{C_0}3,13,32: its letters, its name, and the rest. */
typedef struct {
  char kind[LONGEST_BLOCK + 1], name[LONGEST_BLOCK + 1];
  const char *rest;
  double numbers[MOST_NUMBERS];
  int count; /* -1 if the rest is not a list of numbers */
} block;

typedef struct {
  error_state *err;
  tree *layers;
  bool is_sequence; /* so far */
} converter;

static int read_numbers(const char *text, double numbers[MOST_NUMBERS]) {
  enum { LARGEST = 1 << 15 };
  int count = 0;
  for (; *text; text += *text == ',') {
    char word[LONGEST_BLOCK + 1];
    const int length = (int)strcspn(text, ",");
    format_text(word, sizeof word, "%.*s", length, text);
    if (count == MOST_NUMBERS || !parse_number(word, &numbers[count]) ||
        !(numbers[count] >= 0 && numbers[count] <= LARGEST))
      return -1;
    count++;
    text += length;
  }
  return count;
}

static block split_block(const char *text) {
  block b = {.rest = text};
  while (isalpha((unsigned char)*b.rest)) b.rest++;
  format_text(b.kind, sizeof b.kind, "%.*s", (int)(b.rest - text), text);
  const char *closing = *b.rest == '{' ? strchr(b.rest, '}') : NULL;
  if (closing) {
    format_text(b.name, sizeof b.name, "%.*s", (int)(closing - b.rest - 1), b.rest + 1);
    b.rest = closing + 1;
  }
  b.count = read_numbers(b.rest, b.numbers);
  return b;
}

/* `b` gives it a name, and is NULL for a layer without tensors. */
static tree *add_layer(const converter *c, const char *type, const block *b) {
  tree *layer = tree_add_branch(c->err, c->layers, NULL, TREE_MAPPING);
  tree_add_text(c->err, layer, "type", type);
  if (b) tree_add_text(c->err, layer, "name", b->name);
  return layer;
}

static void add_pair(const converter *c, tree *layer, const char *key, const double values[2]) {
  tree *pair = tree_add_branch(c->err, layer, key, TREE_LIST);
  for (int axis = 0; axis < 2; axis++) tree_add_int(c->err, pair, NULL, (int)values[axis]);
}

/* Kraken leaves a sigmoid to its loss, and so does not apply it. */
static bool add_convolution(converter *c, const block *b) {
  static const char *const kinds[] = {"Cr", "Ct", "Clr", "Cl", "Cs", NULL};
  static const char *const activations[] = {"relu", "tanh", "leaky_relu", NULL, NULL};
  static const double ones[] = {1, 1};
  const int kind = find_word(kinds, b->kind);
  if (kind < 0 || c->is_sequence || (b->count != 3 && b->count != 5 && b->count != 7)) return false;
  const double *dilation = b->count == 7 ? b->numbers + 5 : ones;
  const double padding[] = {dilation[0] * (b->numbers[0] - 1) / 2, dilation[1] * (b->numbers[1] - 1) / 2};
  tree *layer = add_layer(c, "conv2d", b);
  tree_add_int(c->err, layer, "filters", (int)b->numbers[2]);
  add_pair(c, layer, "kernel", b->numbers);
  add_pair(c, layer, "stride", b->count > 3 ? b->numbers + 3 : ones);
  add_pair(c, layer, "dilation", dilation);
  add_pair(c, layer, "padding", padding);
  if (activations[kind]) add_layer(c, activations[kind], NULL);
  return true;
}

static bool add_pooling(converter *c, const block *b) {
  if (!same_text(b->kind, "Mp") || c->is_sequence || (b->count != 2 && b->count != 4)) return false;
  tree *layer = add_layer(c, "maxpool", NULL);
  add_pair(c, layer, "kernel", b->numbers);
  add_pair(c, layer, "stride", b->count == 4 ? b->numbers + 2 : b->numbers);
  return true;
}

static bool add_group_norm(converter *c, const block *b) {
  if (!same_text(b->kind, "Gn") || c->is_sequence || b->count != 1) return false;
  tree_add_int(c->err, add_layer(c, "groupnorm", b), "groups", (int)b->numbers[0]);
  return true;
}

static bool add_dropout(converter *c, const block *b) {
  if (!same_text(b->kind, "Do") || b->count < 0 || b->count > 2) return false;
  tree *layer = add_layer(c, "dropout", NULL);
  tree_add_real(c->err, layer, "rate", b->count > 0 ? b->numbers[0] : 0.5);
  if (b->count == 2 && b->numbers[1] == 2) tree_add_text(c->err, layer, "channels", "true");
  return true;
}

static bool add_columns(converter *c, const block *b) {
  if (!same_text(b->kind, "S") || !same_text(b->rest, "1(1x0)1,3")) return false;
  if (!c->is_sequence) add_layer(c, "columns", NULL);
  c->is_sequence = true;
  return true;
}

/* Kraken runs a forward LSTM for the first four of these, whatever their letters say. */
static bool add_recurrence(converter *c, const block *b) {
  static const char *const kinds[] = {"Lfx", "Lrx", "Gfx", "Grx", "Lbx", "Gbx", NULL};
  if (find_word(kinds, b->kind) < 0 || !c->is_sequence || b->count != 1) return false;
  tree *layer = add_layer(c, "lstm", b);
  tree_add_int(c->err, layer, "units", (int)b->numbers[0]);
  tree_add_text(c->err, layer, "direction", b->kind[1] == 'b' ? "both" : "forward");
  return true;
}

static bool add_output(converter *c, const block *b) {
  double units[MOST_NUMBERS];
  if (!same_text(b->kind, "O") || !c->is_sequence || !starts_with(b->rest, "1c") ||
      read_numbers(b->rest + 2, units) != 1)
    return false;
  tree_add_int(c->err, add_layer(c, "dense", b), "units", (int)units[0]);
  return true;
}

static bool add_block(converter *c, const char *text) {
  static bool (*const adders[])(converter *, const block *) = {
      add_convolution, add_pooling, add_group_norm, add_dropout, add_columns, add_recurrence, add_output};
  const block b = split_block(text);
  for (int i = 0; i < COUNT_OF(adders); i++)
    if (adders[i](c, &b)) return !c->err->failed;
  return same_text(b.kind, "I") || FAIL(c->err, "its layer %s cannot be converted", text);
}

/* A line of one row and many channels has its columns as those channels. */
static bool read_input(converter *c, const char *text, int *height) {
  enum { BATCH, HEIGHT, WIDTH, CHANNELS, SIZES };
  double sizes[MOST_NUMBERS];
  const bool has_free_width = read_numbers(text, sizes) == SIZES && sizes[WIDTH] == 0;
  c->is_sequence = has_free_width && sizes[HEIGHT] == 1 && sizes[CHANNELS] > 3;
  if (!c->is_sequence && !(has_free_width && sizes[HEIGHT] > 1 && sizes[CHANNELS] == 1))
    return FAIL(c->err, "its input %s cannot be converted: cleat reads grey lines of one height and any width", text);
  *height = (int)sizes[c->is_sequence ? CHANNELS : HEIGHT];
  return !c->is_sequence || add_layer(c, "columns", NULL);
}

bool vgsl_read(error_state *err, const char *specification, const char *origin, vgsl_network *network) {
  *network = (vgsl_network){.layers = tree_create(err, TREE_LIST, NULL, origin)};
  converter c = {.err = err, .layers = network->layers};
  if (*specification != '[' || !ends_with(specification, "]"))
    return FAIL(err, "its network, %.60s, is not in square brackets", specification);
  const char *end = specification + strlen(specification) - 1;
  int blocks = 0;
  for (const char *rest = specification + 1; rest < end && !err->failed; rest += strspn(rest, " ")) {
    char text[LONGEST_BLOCK + 1];
    const char *space = strchr(rest, ' ');
    const int length = (int)((space ? space : end) - rest);
    format_text(text, sizeof text, "%.*s", length, rest);
    rest += length;
    if (blocks == MOST_BLOCKS) return FAIL(err, "it has over %d layers", MOST_BLOCKS);
    if (blocks++ == 0)
      read_input(&c, text, &network->height);
    else
      add_block(&c, text);
  }
  const tree *last = err->failed || blocks == 0 || c.layers->children.count == 0
                         ? NULL
                         : c.layers->children.items[c.layers->children.count - 1];
  return (last && same_text(tree_get(last, "type")->text, "dense")) ||
         FAIL(err, "its network does not end in an output for CTC");
}
