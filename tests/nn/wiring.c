/* A model file's `from`, its blocks, and what the command makes of them. */
#include "model/handle.h"
#include "support/files.h"

SUITE_WITH_FILES(wiring);

/* The layers start on line 4. */
static cleat_model *create(cleat_context *ctx, const char *input, const char *layers) {
  char text[2048];
  format_text(text, sizeof text, "input: {shape: %s}\nloss: mse\nmodel:\n%s", input, layers);
  return cleat_model_create(ctx, text);
}

Test(wiring, errors_name_the_line_and_the_shapes) {
  const char *const cases[][2] = {
      {"- {type: relu, name: stem}\n- {type: relu, from: stme}", ":5: unknown layer name \"stme\""},
      {"- {type: relu, from: b}\n- {type: relu, name: b}", ":4: \"b\" is not an earlier layer"},
      {"- {type: relu, name: a}\n- {type: tanh, from: input}", ":4: relu \"a\": no layer reads its result [2, 6, 6]"},
      {"- {type: maxpool, name: a}\n- {type: add, from: [input, a]}",
       ":5: add \"1\": the shapes [2, 6, 6] and [2, 3, 3] do not join"},
      {"- {type: maxpool, name: a}\n- {type: concat, from: [a, input]}", "[2, 3, 3] and [2, 6, 6] do not join"},
      {"- {type: flatten, name: a}\n- {type: multiply, from: [a, input]}", "[72] and [2, 6, 6] do not join"},
      {"- add", ":4: add needs `from`, with two or more names"},
      {"- {type: relu, from: [input, input]}", ":4: relu reads one result, not 2"},
      {"- {type: relu, from: {a: b}}", ":4: from must be a layer's name"},
      {"- {type: conv2d, filters: 3, groups: 2}", "2 channels and 3 filters do not both divide into 2 groups"},
      {"- columns\n- {type: attention, heads: 5}", ":5: attention \"1\": 12 channels do not divide among 5 heads"},
      {"- columns\n- {type: positions, kind: learned}", "learned positions need a length"},
      {"- {type: block, layers: [{type: dense, units: $n}]}", ":4: no block around this line gives \"n\""},
      {"- {type: block, with: {wdie: 3}, layers: [relu]}", ":4: no layer of the block uses $wdie"},
      {"- {type: block, with: {t: {type: block, layers: [$t]}}, layers: [$t]}", "nested more than 32 deep"},
      {"- {type: block, layers: [{type: relu, name: down}, {type: tanh, from: dwon}]}", "did you mean \"down\""},
      {"- {type: block, name: b, layers: [relu], up: {bias: false}}", "\"b.up.bias\" is no key of a layer"},
      {"- {type: permute, axes: [1, 0]}", ":4: axes must list all 3 axes of an example [2, 6, 6]"},
      {"- {type: slice, axis: 0, start: 2}", "axis 0 of an example [2, 6, 6] has no part from 2 up to 2"},
      {"- {type: slice, start: -7}", "axis 2 of an example [2, 6, 6] has no part from -1 up to 6"},
      {"- {type: batchnorm, frozen: [running_var]}", ":4: batchnorm \"0\" trains no tensor \"running_var\""},
      {"- {type: embedding, rows: 3, units: 1, padding_index: 3}", "padding_index is 3, and the rows are 0 to 2"},
      {"- {type: block, layers: []}", ":4: the block has no layers"},
      {"- {type: block, repeat: 2000000000, layers: [relu]}", "more than 4096 layers"},
      {"- {type: block, name: a, layers: [relu]}\n- {type: relu, name: a}", ":5: the name \"a\" is taken"},
  };
  cleat_context *ctx = test_context(CPU_PRESET);
  for (int i = 0; i < COUNT_OF(cases); i++) {
    cr_assert_null(create(ctx, "[2, 6, 6]", cases[i][0]), "%s", cases[i][0]);
    expect_error(ctx, cases[i][1]);
  }
}

Test(wiring, from_takes_the_nearest_earlier_layer_of_a_name) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_model *m = create(ctx, "[1]",
                          "- {type: add, name: a, from: [input, input]}\n- {type: add, name: a, from: [a, input]}\n"
                          "- {type: multiply, name: input, from: [a, a]}\n- {type: add, from: [input, a]}");
  EXPECT_VALUES(cleat_model_apply(cleat_tape_create(ctx), m, floats(ctx, SHAPE(1, 1), (float[]){1})), 0, 12);
}

Test(wiring, a_slice_is_scaled_and_offset) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_model *m = create(ctx, "[2, 3]",
                          "- {type: slice, start: -2}\n- {type: slice, axis: 0, stop: -1}\n"
                          "- {type: scale, factor: 2, offset: 0.5}");
  cleat_tensor *x = floats(ctx, SHAPE(1, 2, 3), (float[]){1, 2, 3, 4, 5, 6});
  EXPECT_VALUES(cleat_model_apply(cleat_tape_create(ctx), m, x), 0, 4.5, 6.5);
}

static uint64_t memory_to_predict(cleat_context *ctx, int blocks) {
  char layers[256];
  format_text(layers, sizeof layers,
              "- {type: block, repeat: %d, layers: [tanh, {type: relu, name: a}, {type: add, from: [a, input]}]}",
              blocks);
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tape_set_mode(tape, CLEAT_INFERENCE);
  cleat_tensor *x = tape_tensor(tape, SHAPE(64, 1024));
  ctx->pool.peak_busy_size = 0;
  cr_assert(cleat_model_apply(tape, create(ctx, "[1024]", layers), x), "%s", cleat_error(ctx));
  cleat_tape_destroy(tape);
  return ctx->pool.peak_busy_size;
}

Test(wiring, predicting_takes_no_more_memory_for_more_depth) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cr_assert_eq(memory_to_predict(ctx, 40), memory_to_predict(ctx, 2));
}

static void write_residual_blobs(void) {
  write_blobs();
  write_text("net.yaml",
             "data: {train: {inputs: x.npy, targets: y.npy}}\nloss: cross_entropy\nepochs: 2\nmodel:\n"
             "- {type: dense, name: stem.in, units: 6}\n"
             "- {type: block, name: body, repeat: 2, with: {units: 5}, layers: [{type: dense, name: up, "
             "units: $units}, gelu, {type: dense, name: down, units: 6}, {type: add, from: [down, input]}]}\n"
             "- {type: concat, from: [stem.in, body]}\n- {type: dense, name: head}\n");
}

Test(wiring, the_summary_lists_a_file_and_its_saved_model_alike) {
  write_residual_blobs();
  const char *settings = "--set model.body.with.units=3 --set model.stem.in.bias=false --set model.body.frozen=true";
  succeeds("cleat summary net.yaml %s >written && cleat train net.yaml --out run %s", settings, settings);
  const char *table = succeeds("cleat summary run/model.safetensors | tee saved | tr -s ' '")->out;
  cr_assert_str_eq(table, "layer type shape weights\ninput [4]\nstem.in dense [6] 24\n"
                          "body.0.up dense [3] 21 frozen\nbody.0.1 gelu [3] 0\nbody.0.down dense [6] 24 frozen\n"
                          "body.0.3 add [6] 0 from body.0.down, stem.in\n"
                          "body.1.up dense [3] 21 frozen\nbody.1.1 gelu [3] 0\nbody.1.down dense [6] 24 frozen\n"
                          "body.1.3 add [6] 0 from body.1.down, body.0.3\n"
                          "2 concat [12] 0 from stem.in, body.1.3\nhead dense [3] 39\n"
                          "153 weights, of which 63 are trained; loss cross_entropy\n");
  cr_assert(same_files("written", "saved"));
  cr_assert_eq(json_field(succeeds("cleat summary run/model.safetensors --json")->out, "trained"), 63);
}

Test(wiring, a_graph_resumes_to_the_same_bytes) {
  write_residual_blobs();
  const char *loss = "--set 'loss={type: cross_entropy, label_smoothing: 0.1, class_weights: balanced}'";
  succeeds("cleat train net.yaml --out whole %s", loss);
  succeeds("cleat train net.yaml --out parts %s --set epochs=1 && cleat train net.yaml --out parts %s --resume", loss,
           loss);
  cr_assert(same_files("whole/model.safetensors", "parts/model.safetensors"));
}

Test(wiring, a_head_of_another_size_is_replaced_only_when_asked) {
  write_residual_blobs();
  succeeds("cleat train net.yaml --out wide --set model.head.units=7");
  fails(1, "\"head.weight\": it is [7, 12], but the model's is [3, 12]; --replace-head",
        "cleat train net.yaml --out run --init wide/model.safetensors");
  succeeds("cleat train net.yaml --out run --init wide/model.safetensors --replace-head --set model.body.frozen=true");
  fails(2, "--replace-head needs --init", "cleat train net.yaml --out other --replace-head");
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_params *before = cleat_model_params(cleat_model_load(ctx, "wide/model.safetensors"));
  cleat_params *after = cleat_model_params(cleat_model_load(ctx, "run/model.safetensors"));
  expect_alike(cleat_param(after, "body.1.up.weight"), cleat_param(before, "body.1.up.weight"), 0, "the body");
}

Test(wiring, set_reaches_one_repetition_of_a_block) {
  write_residual_blobs();
  const char *table = succeeds("cleat summary net.yaml --set model.body.1.up.units=2 | tr -s ' '")->out;
  cr_assert(strstr(table, "body.0.up dense [5]") && strstr(table, "body.1.up dense [2]"), "%s", table);
}

Test(wiring, each_branch_of_a_head_follows_its_classes) {
  write_text("old.csv", "x,y\n-1,b\n-2,b\n1,c\n2,c\n");
  write_text("new.csv", "x,y\n-1,b\n-2,b\n1,c\n2,c\n0,a\n");
  write_text("m.yaml",
             "data: {train: {table: old.csv, target: y}}\nloss: cross_entropy\noptimizer: {rule: adam, lr: 0.1}\n"
             "model:\n- {type: dense, name: wide, units: 3}\n- {type: dense, from: input, units: 4}\n- tanh\n"
             "- {type: dense, name: deep, units: 3}\n- {type: add, from: [wide, deep]}\n");
  succeeds("cleat train m.yaml --out old --set model.wide.units=2 --set model.deep.units=2");
  succeeds("cleat train m.yaml --out new --init old/model.safetensors --set data.train.table=new.csv --set "
           "optimizer.lr=1e-9");
  cr_assert_str_eq(succeeds("cleat predict new/model.safetensors old.csv")->out, "b\nb\nc\nc\n");
}

Test(wiring, a_label_for_each_pixel_needs_the_channels_last) {
  write_npy("x.npy", SHAPE(2, 2, 2), (float[]){1, -1, -1, 1, -1, -1, 1, 1});
  write_npy("y.npy", SHAPE(2, 2, 2), (float[]){1, 0, 0, 1, 0, 0, 1, 1});
  const char *start = "data: {train: {inputs: x.npy, targets: y.npy}}\nloss: cross_entropy\nepochs: 30\n"
                      "optimizer: {rule: adam, lr: 0.1}\nmodel:\n- {type: conv2d, filters: 2, kernel: 1}\n";
  write_text("m.yaml", "%s", start);
  cr_assert(strstr(succeeds("cleat train m.yaml --out run")->err, "m.yaml:6: cross_entropy takes the width"));
  write_text("m.yaml", "%s- {type: permute, axes: [1, 2, 0]}\n", start);
  cr_assert_null(strstr(succeeds("cleat train m.yaml --out run --overwrite")->err, "width"));
  cr_assert_eq(json_field(succeeds("cleat eval run/model.safetensors x.npy y.npy --json")->out, "accuracy"), 1);
}

Test(wiring, lengths_that_do_not_join_are_named_with_the_line) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_model *m =
      create(ctx, "[1, 2, 4]", "- maxpool\n- {type: upsample, name: up}\n- {type: add, from: [up, input]}");
  cleat_tape *tape = cleat_tape_create(ctx);
  cleat_tensor *lengths = integers(ctx, SHAPE(2), (int32_t[]){4, 3});
  cleat_model_apply(tape, m, cleat_with_lengths(tape, floats(ctx, SHAPE(2, 1, 2, 4), NULL), lengths, 3));
  expect_error(ctx, ":6: add \"2\": the operands have different lengths: 2 and 3, in example 1");
}

static void expect_class_weights(const char *given, double first, double second) {
  succeeds("cleat train m.yaml --out run --overwrite --set 'loss.class_weights=%s'", given);
  const cleat_model *m = cleat_model_load(test_context(CPU_PRESET), "run/model.safetensors");
  cr_assert(m);
  const cleat_loss_options *options = m->model->goal.options;
  cr_assert(options->class_weights[0] == (float)first && options->class_weights[1] == (float)second, "%s", given);
}

Test(wiring, class_weights_in_each_form_are_kept) {
  write_text("t.csv", "x,kind\n1,cat\n2,cat\n3,cat\n9,dog\n");
  write_text("m.yaml", "data: {train: {table: t.csv, target: kind}}\nmodel: [dense]\nloss: cross_entropy\nepochs: 1\n");
  expect_class_weights("[2, 5]", 2, 5);
  expect_class_weights("{dog: 4}", 1, 4);
  expect_class_weights("balanced", 4.0 / 6, 2);
  fails(1, "unknown class \"dgo\"", "cleat train m.yaml --out bad --set loss.class_weights.dgo=2");
  fails(1, "has 1 numbers, and the model has 2 classes", "cleat train m.yaml --out bad --set 'loss.class_weights=[1]'");
  fails(1, "must be at least 0", "cleat train m.yaml --out bad --set 'loss.class_weights=[1, -1]'");
  fails(1, "unknown key \"label_smoothing\"",
        "cleat train m.yaml --out bad --set 'loss={type: mse, label_smoothing: 0.1}'");
}
