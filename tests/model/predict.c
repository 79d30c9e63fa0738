/* cleat_predict and cleat_evaluate, as a program uses them. */
#include "support/models.h"
#include "support/pages.h"

SUITE_WITH_FILES(predict);

typedef struct {
  char lines[512];
  int left; /* before it stops */
} transcript;

static bool write_down(void *user, const cleat_prediction *p) {
  transcript *t = user;
  append_text(t->lines, sizeof t->lines, "%d %s %d %s\n", p->input, p->source, p->index,
              p->problem ? "!"
              : p->text  ? p->text
                         : "-");
  return --t->left != 0;
}

static cleat_model *train_blobs(cleat_context *ctx) {
  write_blobs();
  succeeds("cleat train blobs.yaml --out run");
  return cleat_model_load(ctx, "run/model.safetensors");
}

static const float rows[] = {0, 0, 3, 0, NAN, 0, 0, 0, 0, 3, 0, 0};

Test(predict, problems_keep_their_place_and_are_no_error) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_model *trained = train_blobs(ctx);
  cleat_tape *tape = cleat_tape_create(ctx);
  const cleat_tensor *own_work = cleat_relu(tape, floats(ctx, SHAPE(1), (float[]){5}));
  const cleat_source inputs[] = {{"a", CLEAT_FLOATS, rows, 2, (int[]){3, 4}},
                                 {.name = "absent.npy"},
                                 {"narrow", CLEAT_FLOATS, rows, 2, (int[]){1, 3}},
                                 {"b", CLEAT_INTEGERS, (int32_t[]){3, 0, 0, 0}, 2, (int[]){1, 4}}};
  transcript t = {0};
  cr_assert(cleat_predict(trained, inputs, COUNT_OF(inputs), NULL, write_down, &t), "%s", cleat_error(ctx));
  cr_assert_str_eq(t.lines, "0 a 0 2\n0 a 1 !\n0 a 2 1\n1 absent.npy -1 !\n2 narrow -1 !\n3 b 0 0\n");
  EXPECT_VALUES(own_work, 0, 5);

  cleat_predict_options options;
  cleat_predict_options_init(&options);
  options.outputs_only = true;
  t = (transcript){.left = 1};
  cr_assert(cleat_predict(trained, inputs, COUNT_OF(inputs), &options, write_down, &t));
  cr_assert_str_eq(t.lines, "0 a 0 -\n");
}

typedef struct {
  cleat_context *ctx;
  int answers;
} clearer;

static bool clear_and_count(void *user, const cleat_prediction *p) {
  clearer *c = user;
  c->answers += p->output_count == 3;
  return cleat_clear_error(c->ctx);
}

Test(predict, a_callback_may_reset_the_tapes) {
  clearer c = {.ctx = test_context(CPU_PRESET)};
  cr_assert(cleat_predict(train_blobs(c.ctx), &(cleat_source){.name = "x.npy"}, 1, NULL, clear_and_count, &c));
  cr_assert_eq(c.answers, BLOBS);
}

Test(predict, a_program_measures_what_the_command_does) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_model *trained = train_blobs(ctx);
  const char *printed = succeeds("cleat eval run/model.safetensors x.npy y.npy --json")->out;
  const cleat_evaluation *result =
      cleat_evaluate(trained, &(cleat_source){.name = "x.npy"}, &(cleat_source){.name = "y.npy"}, NULL);
  cr_assert(result && result->examples == BLOBS && result->class_count == 3, "%s", cleat_error(ctx));
  cr_assert_float_eq(result->loss, json_field(printed, "loss"), 1e-8);

  const cleat_source labels = {NULL, CLEAT_BYTES, (uint8_t[]){2}, 1, (int[]){1}};
  result = cleat_evaluate(trained, &FLOAT_SOURCE(rows, 1, 4), &labels, NULL);
  cr_assert(result && result->metric == 1 && same_text(result->metric_name, "accuracy"), "%s", cleat_error(ctx));
  cr_assert_null(cleat_evaluate(trained, &FLOAT_SOURCE(rows, 3, 4), &labels, NULL));
  expect_error(ctx, "has 1 examples, but the data in memory has 3");
}

Test(predict, wrong_calls_are_named) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_model *trained = train_blobs(ctx);
  const struct {
    cleat_source source;
    const char *error;
  } cases[] = {
      {{0}, "neither a path nor data"},
      {{.name = "x", .data = rows}, "x: a source with data needs a form"},
      {{.form = CLEAT_FLOATS}, "its data is NULL"},
      {{.form = (cleat_source_form)99, .data = rows}, "unknown form 99"},
      {{.form = CLEAT_FLOATS, .data = rows, .rank = 2}, "dims is NULL"},
      {FLOAT_SOURCE(rows, -1, 4), "negative"},
      {{NULL, CLEAT_GREY_IMAGE, rows, 1, (int[]){4}}, "a grey image is [height, width]"},
      {{NULL, CLEAT_GREY_IMAGE, rows, 2, (int[]){1, 4}}, "not trained on text lines"},
  };
  transcript t = {0};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    cr_assert_not(cleat_predict(trained, &cases[i].source, 1, NULL, write_down, &t));
    expect_error(ctx, cases[i].error);
  }
  cleat_predict_options options;
  cleat_predict_options_init(&options);
  options.beam_width = 2;
  cr_assert_not(cleat_predict(trained, &FLOAT_SOURCE(rows, 1, 4), 1, &options, write_down, &t));
  expect_error(ctx, "its loss, cross_entropy, has no beam search");
  cr_assert_str_empty(t.lines);
}

Test(predict, lines_in_memory_and_in_files_read_alike) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_model *trained = cleat_model_load(ctx, SOURCE_FOLDER "/tests/released/format-1.safetensors");
  succeeds("mkdir lines && cp '%s/tests/released/line.png' lines/1.png", SOURCE_FOLDER);
  cr_assert_eq(cleat_predict_file(trained, "lines"), 1, "%s", cleat_error(ctx));
  const cleat_prediction *first = cleat_prediction_at(trained, 0);
  cr_assert(first->count > 0 && first->transcript->length == first->count &&
            starts_with(first->text, first->symbols[0]));
  const grey_image scan = read_upright("lines/1.png");
  const cleat_source inputs[] = {{"scan", CLEAT_GREY_IMAGE, scan.pixels, 2, (int[]){scan.height, scan.width}},
                                 {.name = "absent.png"},
                                 {.name = "lines"},
                                 {.name = "lines/1.png"}};
  transcript t = {0};
  cr_assert(cleat_predict(trained, inputs, COUNT_OF(inputs), NULL, write_down, &t), "%s", cleat_error(ctx));
  char expected[sizeof t.lines];
  format_text(expected, sizeof expected, "0 scan -1 %s\n1 absent.png -1 !\n2 lines/1.png -1 %s\n3 lines/1.png -1 %s\n",
              first->text, first->text, first->text);
  cr_assert_str_eq(t.lines, expected);
  free(scan.pixels);
}
