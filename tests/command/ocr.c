#include "support/ocr.h"
#include "data/batches.h"
#include "inputs/lines/lines.h"
#include "io/safetensors.h"

enum { LINES = 48 };

TestSuite(ocr, .init = enter_ocr_folder, .fini = leave_scratch_folder);

Test(ocr, learns_to_read_and_reads_a_line_alike_in_any_batch) {
  render_lines("lines", "aeT5", 1, LINES);
  succeeds("cleat train ocr.yaml --out run --set data.train.augment=true && cp run/model.safetensors m");
  cr_assert_eq(json_field(succeeds("cat run/metrics.jsonl")->out, "valid_cer"), 0);
  succeeds("cleat predict m lines | cmp - text && cleat predict m lines --beam 8 | cmp - text");
  succeeds("cleat predict m lines --out alone.npy --batch-size 1 && cleat predict m lines --out together.npy "
           "--batch-size 17");
  cr_assert(same_files("alone.npy", "together.npy"));
  succeeds("CLEAT_PRESET=gpu cleat predict m lines/000?.png >got && head -9 text | cmp - got");
  const outcome *details = succeeds("cleat predict m lines/0001.png --json");
  cr_assert(strstr(details->out, "\"source\": \"lines/0001.png\"") &&
            json_field(details->out, "frame") < json_field(details->out, "frames"));

  fails(1, "absent.png", "cleat predict m lines/0001.png absent.png lines/0002.png >got");
  succeeds("sed -n '1{p;s/.*//p};2p' text | cmp - got");

  const outcome *scores =
      succeeds("mkdir v && cp lines/0001.png v && (head -c 1 text && echo Z) >v/0001.txt && cleat eval m v --json");
  cr_assert(json_field(scores->out, "cer") == 0.5 && strstr(scores->out, "\"wanted\": \"Z\"") &&
                strstr(scores->err, "\"Z\" (U+005A)"),
            "%s", scores->out);
}

Test(ocr, right_to_left_text_comes_out_in_reading_order) {
  render_lines("lines", "\u05d0\u05dc\u05e9", 2, LINES);
  succeeds(
      "cleat train ocr.yaml --out run --set loss.blank=last && cleat predict run/model.safetensors lines | cmp - text");
}

Test(ocr, bad_lines_are_named_skipped_and_counted) {
  render_lines("lines", "ab", 1, 8);
  succeeds("cd lines && rm 0001.gt.txt && truncate -s 90 0002.png && printf 'caf\\201' >0003.gt.txt && seq -s '' 50 "
           ">0004.gt.txt && "
           "echo BM >scan.bmp && mkdir deep && mv 0005.png deep/x.bin.png && mv 0005.gt.txt deep/x.txt && "
           "cp deep/x.bin.png deep/x.nrm.png && : >0006.gt.txt");
  const outcome *run = succeeds("cleat train ocr.yaml --out run --set epochs=1 --set data.valid=0");
  const char *const notices[] = {"lines/0001.png: it has no transcription",
                                 "lines/0002.png: the PNG is broken: it is truncated",
                                 "lines/0003.gt.txt: line 1 (byte 3) is not WINDOWS-1252",
                                 "frames cannot hold its 91 characters",
                                 "its format is not supported",
                                 "mogrify -format png 'lines/scan.bmp'",
                                 "0006.png: it has ink, but its transcription is empty",
                                 "left out 1 images",
                                 "skipped 6 of 9 examples",
                                 "occur only in lines that are not trained on"};
  for (int i = 0; i < COUNT_OF(notices); i++)
    cr_assert(strstr(run->err, notices[i]), "no \"%s\" in:\n%s", notices[i], run->err);
  fails(1, "skipped, so none is left", "rm -r lines/deep lines/000[6-8]* && cleat train ocr.yaml --out none");
  fails(1, "skipped, so no line is left", "rm lines/0004* && cleat train ocr.yaml --out none");
}

static double output_bias(const char *path, size_t label) {
  error_state err = {0};
  safetensors file;
  cr_assert(safetensors_read(&err, path, &file), "%s", err.message);
  const double value = array_get(safetensors_find(&file, "out.bias"), label);
  safetensors_close(&file);
  return value;
}

Test(ocr, fine_tuning_keeps_the_rows_of_shared_characters) {
  render_lines("lines", "bcd", 1, 6);
  render_lines("other", "abd", 1, 6);
  succeeds("cleat train ocr.yaml --out first --set epochs=1");
  const outcome *run =
      succeeds("cleat train ocr.yaml --out second --set epochs=1 --set optimizer.lr=0 --set data.train.lines=other "
               "--set loss.blank=last --init first/model.safetensors");
  cr_assert(strstr(run->err, "keeping 2 shared characters, adding 1, and dropping 1"), "%s", run->err);
  const size_t moves[][2] = {{0, 3}, {1, 1}, {3, 2}}; /* the blank, b and d */
  for (int i = 0; i < COUNT_OF(moves); i++)
    cr_assert_eq(output_bias("second/model.safetensors", moves[i][1]),
                 output_bias("first/model.safetensors", moves[i][0]));
}

Test(ocr, the_example_trains_to_the_same_bits_with_any_number_of_loading_threads) {
  render_lines("lines", "ab", 1, 20);
  const char *train = "examples/ocr.yaml --set data.train.lines=lines --set epochs=2 --set batch_size=6";
  const int threads[] = {0, 1, 5};
  for (int i = 0; i < COUNT_OF(threads); i++)
    succeeds("CLEAT_LOAD_THREADS=%d cleat train '%s'/%s --out %d", threads[i], SOURCE_FOLDER, train, threads[i]);
  cr_assert(same_files("0/model.safetensors", "1/model.safetensors"));
  cr_assert(same_files("0/model.safetensors", "5/model.safetensors"));
  fails(1, "CLEAT_LOAD_THREADS must be a whole number from 0 to 256, not \"many\"",
        "CLEAT_LOAD_THREADS=many cleat train '%s'/%s --out bad", SOURCE_FOLDER, train);
}

Test(ocr, shuffled_batches_hold_similar_widths_and_every_line) {
  render_lines("lines", "m", 1, 25);
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_dataset *lines =
      lines_gather(ctx, &(path_list){(char *[]){"lines"}, 1, 1}, &(line_settings){.height = 16}, NULL);
  cleat_batches *batches = cleat_batches_create(lines, 4, true);
  int filled = 0;
  int padded = 0;
  unsigned visited = 0;
  for (cleat_tensor *x; cleat_batches_next(batches, &x, NULL);)
    for (int b = 0; b < cleat_dim(x, 0); b++) {
      visited |= 1U << batches->examples[b];
      filled += tensor_integers(x->lengths)[b];
      padded += cleat_dim(x, 3);
    }
  cr_assert(visited == (1U << 25) - 1 && filled > 0.88 * padded, "%d of %d", filled, padded);
}

Test(ocr, arrays_with_lengths_ignore_their_padding) {
  enum { COUNT = 4, FRAMES = 6 };
  const float lengths[COUNT] = {6, 3, 4, 1};
  write_npy("lengths.npy", SHAPE(COUNT), lengths);
  write_npy("labels.npy", SHAPE(COUNT, 2), (float[]){1, 2, 2, -1, 1, 1, 2, 1});
  write_text("arrays.yaml", "data: {train: {inputs: x.npy, targets: labels.npy, lengths: lengths.npy}}\n"
                            "model: [{type: embedding, rows: 3, units: 4}, batchnorm, {type: lstm, units: 5, "
                            "direction: both, learn_init: true, peepholes: true}, dense]\n"
                            "loss: ctc\noptimizer: {lr: 0.1}\nepochs: 60\n");
  for (int garbage = 0; garbage < 2; garbage++) {
    float x[COUNT][FRAMES];
    for (int i = 0; i < COUNT * FRAMES; i++)
      x[i / FRAMES][i % FRAMES] = (float)(i % FRAMES < (int)lengths[i / FRAMES] ? i % 5 % 3 : -99 * garbage);
    write_npy("x.npy", SHAPE(COUNT, FRAMES), &x[0][0]);
    cr_assert(strstr(succeeds("cleat train arrays.yaml --out %d", garbage)->err, "skipped example 3 of labels.npy"));
  }
  cr_assert(same_files("0/model.safetensors", "1/model.safetensors"));
  cr_assert(
      starts_with(succeeds("cleat predict 1/model.safetensors x.npy --lengths lengths.npy")->out, "1 2\n2\n1 1\n"));
  fails(1, "x.npy: example 1 has the index -99", "cleat predict 1/model.safetensors x.npy");
  fails(1, "reshape \"1\": the input has lengths",
        "cleat train arrays.yaml --out bad --set 'model.1={type: reshape, shape: [-1, 8]}'");
}

Test(ocr, a_very_long_line_gets_a_batch_of_its_own) {
  cleat_context *ctx = test_context(CPU_PRESET);
  cleat_dataset *lines = lines_create(ctx, "made up", 1, 4);
  const int widths[] = {100, 100, 8000, 100};
  for (int i = 0; i < COUNT_OF(widths); i++)
    memset(field_append(&ctx->error, &lines->inputs, lines->count++, widths[i]), 0, (size_t)widths[i]);
  cleat_batches *batches = cleat_batches_create(lines, 4, false);
  batches->spares_memory = true;
  cleat_tensor *x;
  for (int i = 0; i < 3; i++) cr_assert(cleat_batches_next(batches, &x, NULL) && cleat_dim(x, 0) == (i ? 1 : 2));
}

Test(ocr, a_line_in_several_formats_is_read_once) {
  render_lines("lines", "ab", 1, 4);
  succeeds("cd lines && echo broken >0001.jpg && convert 0002.png 0002.tif && echo broken >0002.webp && "
           "convert 0003.png jpg:0003.bin.png && echo broken >0003.jpg && rm 000[23].png");
  const outcome *run = succeeds("cleat lines lines --out-dir cut");
  cr_assert(strstr(run->out, "wrote 4 lines, and skipped 0"), "%s", run->err);
}

Test(ocr, a_released_run_resumes_on_its_png_files_alone) {
  succeeds("cp -r '%s'/tests/released/lines-run/* . && chmod -R u+w .", SOURCE_FOLDER);
  const outcome *run = succeeds("cleat train model.yaml --out run --resume --set epochs=2");
  cr_assert(strstr(run->err, "on 1 examples") && strstr(run->err, "resuming after 1 epochs"), "%s", run->err);
  cr_assert_eq(json_field(succeeds("cleat eval run/model.safetensors lines --json")->out, "examples"), 3);
}

Test(ocr, a_model_of_each_released_format_still_reads_its_line) {
  const outcome *line =
      succeeds("cd '%s'/tests/released && cleat predict format-1.safetensors line.png --json", SOURCE_FOLDER);
  cr_assert(strstr(line->out, "\"prediction\": \"cleat\""), "%s", line->out);
  cr_assert_float_eq(json_field(line->out, "log_prob"), -1.36454, 1e-4);
}
