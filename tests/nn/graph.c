#include "nn/graph.h"
#include "io/description.h"
#include "support/device.h"

SUITE(graph);

typedef struct {
  cleat_params *params;
  tree *entries;
  graph net;
} built_graph;

static built_graph build(cleat_context *ctx, const char *layers, shape input) {
  built_graph built = {cleat_params_create(ctx), tree_from_json(&ctx->error, layers, "layers"), {0}};
  cr_assert(built.entries && graph_read(built.params, built.entries, input, NULL, &built.net), "%s", cleat_error(ctx));
  return built;
}

static void clear(built_graph *built) {
  graph_clear(&built->net);
  tree_destroy(built->entries);
}

static void expect_steps(const graph *net, const char *sizes) {
  char found[32] = "";
  for (int i = 0; i < net->steps.count; i++) append_text(found, sizeof found, "%d", net->steps.items[i].count);
  cr_assert_str_eq(found, sizes);
}

static const char fusible[] =
    "[{\"type\": \"conv2d\", \"filters\": \"3\", \"kernel\": \"3\"}, \"batchnorm\", \"relu\", \"maxpool\","
    " {\"type\": \"batchnorm\", \"activation\": \"relu\"}, \"maxpool\", \"flatten\", \"batchnorm\", \"tanh\","
    " {\"type\": \"dense\", \"units\": \"4\"}, \"tanh\", \"relu\","
    " {\"type\": \"dense\", \"units\": \"2\", \"activation\": \"tanh\"}, \"sigmoid\"]";

Test(graph, fused_steps_equal_their_layers_one_by_one) {
  for (configuration which = CPU_PRESET; which <= GPU_PRESET; which++) {
    cleat_context *ctx = test_context(which);
    built_graph built = build(ctx, fusible, SHAPE(1, 10, 10));
    expect_steps(&built.net, "132122111");
    cleat_tensor *x = random_tensor(ctx, SHAPE(5, 1, 10, 10));

    cleat_tape *fused_tape = cleat_tape_create(ctx);
    cleat_tensor *fused_x = cleat_watch(fused_tape, x);
    cleat_tensor *fused = graph_apply(fused_tape, &built.net, fused_x);
    cleat_backward(fused_tape, cleat_sum(fused_tape, fused));

    cleat_tape *tape = cleat_tape_create(ctx);
    cleat_tensor *plain_x = cleat_watch(tape, x);
    cleat_tensor *plain = plain_x;
    for (int i = 0; i < built.net.nodes.count; i++) plain = cleat_apply(tape, built.net.nodes.items[i].layer, plain);
    cleat_backward(tape, cleat_sum(tape, plain));

    expect_alike(fused, plain, 1e-5, "the output");
    expect_alike(gradient_of(fused_x), gradient_of(plain_x), 1e-4, "the gradient");
    clear(&built);
  }
}

Test(graph, a_value_with_two_readers_is_not_fused_away) {
  cleat_context *ctx = test_context(CPU_PRESET);
  built_graph built = build(ctx, "[{\"type\": \"dense\", \"units\": \"8\"}, \"relu\", \"dropout\"]", SHAPE(3));
  graph *net = &built.net;
  expect_steps(net, "21");
  net->nodes.items[2].inputs[0] = 1;
  net->values.items[1].readers++;
  cr_assert(graph_fuse(&ctx->error, net));
  expect_steps(net, "111");
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tape_set_mode(tape, CLEAT_INFERENCE);
  cleat_tensor *x = random_tensor(ctx, SHAPE(2, 3));
  expect_alike(graph_apply(tape, net, x), cleat_apply(tape, net->nodes.items[0].layer, x), 0, "the second reader's");
  clear(&built);
}

Test(graph, mapped_lengths_are_those_that_the_ops_give) {
  enum { WIDTH = 23 };
  cleat_context *ctx = test_context(CPU_PRESET);
  built_graph built = build(ctx,
                            "[{\"type\": \"conv2d\", \"filters\": \"2\", \"kernel\": \"3\", \"stride\": \"2\"},"
                            " \"maxpool\", \"columns\", {\"type\": \"lstm\", \"units\": \"2\"}]",
                            SHAPE(1, 7, WIDTH));
  int32_t widths[WIDTH + 1];
  for (int i = 0; i <= WIDTH; i++) widths[i] = i;
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *images = random_tensor(ctx, SHAPE(WIDTH + 1, 1, 7, WIDTH));
  const cleat_tensor *y =
      graph_apply(tape, &built.net, cleat_with_lengths(tape, images, integers(ctx, SHAPE(WIDTH + 1), widths), 3));
  EXPECT_OK(ctx);
  for (int i = 0; i <= WIDTH; i++) cr_assert_eq(graph_map_length(&built.net, i), tensor_integers(y->lengths)[i]);
  cr_assert_eq(graph_map_length(&built.net, WIDTH), 5);
  clear(&built);

  built = build(ctx, "[{\"type\": \"lstm\", \"units\": \"2\", \"output\": \"last\"}, \"relu\"]", SHAPE(4, 1));
  cr_assert_eq(graph_map_length(&built.net, 3), NO_LENGTH);
  clear(&built);
}
