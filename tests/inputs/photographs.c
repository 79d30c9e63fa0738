#include "inputs/images/framing.h"
#include "support/files.h"

#include <unistd.h>

static void set_up(void) {
  enter_scratch_folder();
  succeeds("mkdir -p pets/red pets/bleu-cle\u0301 && for i in 1 2 3; do convert -size $((i * 20))x30 xc:#c0${i}010 "
           "pets/red/$i.JPG; "
           "convert -size 25x$((i * 20)) xc:#10${i}0c0 pets/bleu-cle\u0301/$i.png; done");
  /* Red, green and blue squares side by side. */
  succeeds("convert -size 32x32 xc:red xc:lime xc:blue +append PNG24:flag.png");
  write_text("m.yaml", "data: {train: {images: pets, size: 4, mean: 0.5, augment: true}}\nmodel: [flatten, dense]\n"
                       "loss: cross_entropy\noptimizer: {lr: 0.05}\nbatch_size: 2\n");
}

TestSuite(photographs, .init = set_up, .fini = leave_scratch_folder);

static image_settings plain_settings(int height, int width) {
  return (image_settings){.size = {height, width}, .channels = 3, .zoom = 1, .std = {1, 1, 1}};
}

static void frame(const char *path, image_settings settings, const distortion *which, float *values) {
  error_state err = {0};
  cr_assert(read_framed(&err, &settings, path, which, values), "%s", err.message);
}

Test(photographs, every_format_keeps_its_colours) {
  const char *const forms[][2] = {{"-depth 16", "a.png"},
                                  {"-type Palette", "b.png"},
                                  {"-quality 98", "a.jpg"},
                                  {"-colorspace CMYK -quality 98", "b.jpg"},
                                  {"-resize 1000% -interlace Plane", "c.jpg"},
                                  {"-rotate -90 -orient RightTop", "a.tif"},
                                  {"-define webp:lossless=true", "a.webp"}};
  for (int i = 0; i < COUNT_OF(forms); i++) {
    float values[3][3][9];
    succeeds("convert flag.png %s %s", forms[i][0], forms[i][1]);
    frame(forms[i][1], plain_settings(3, 9), NULL, values[0][0]);
    for (int channel = 0; channel < 3; channel++)
      for (int square = 0; square < 3; square++)
        cr_assert_float_eq(values[channel][1][3 * square + 1], channel == square, 0.04, "%s", forms[i][1]);
  }
}

Test(photographs, grey_colour_and_transparency_convert) {
  float values[3];
  succeeds("convert -size 9x9 xc:'#333' -type Grayscale grey.jpg && convert -size 9x9 xc:'#ff000080' PNG32:half.png");
  frame("grey.jpg", plain_settings(1, 1), NULL, values);
  cr_assert(fabs(values[0] - 0.2) < 0.005 && values[2] == values[0]);
  image_settings settings = plain_settings(1, 1);
  settings.mean[1] = 0.25;
  settings.std[1] = 0.5;
  frame("half.png", settings, NULL, values);
  cr_assert(fabsf(values[0] - 1) < 0.01 && fabs(values[1] - 0.5) < 0.01 && fabs(values[2] - 0.5) < 0.01);
  settings.channels = 1;
  frame("half.png", settings, NULL, values);
  cr_assert_float_eq(values[0], 0.5 + 0.299 / 2, 0.01);
}

Test(photographs, the_middle_is_cropped_unless_the_whole_is_stretched) {
  float values[3][16][16];
  image_settings settings = plain_settings(16, 16);
  frame("flag.png", settings, NULL, values[0][0]);
  cr_assert(values[1][0][1] > 0.99 && values[1][15][14] > 0.99 && values[1][0][0] < 0.9);
  settings.zoom = 1.5;
  frame("flag.png", settings, NULL, values[0][0]);
  cr_assert_gt(values[1][0][0], 0.99);
  settings.zoom = 1;
  settings.fit = FIT_BY_STRETCHING;
  frame("flag.png", settings, NULL, values[0][0]);
  cr_assert(values[0][0][0] > 0.99 && values[2][0][15] > 0.99);
}

Test(photographs, augmentation_crops_and_flips) {
  succeeds("convert -size 40x40 gradient: -rotate 90 ramp.png");
  image_settings settings = plain_settings(1, 2);
  settings.channels = 1;
  for (int flips = 0; flips < 2; flips++) {
    settings.flip = flips;
    int mirrored = 0;
    float darkest = 1;
    float lightest = 0;
    for (int example = 0; example < 100; example++) {
      float values[2];
      frame("ramp.png", settings, &(distortion){.example = example}, values);
      mirrored += values[0] > values[1];
      darkest = fminf(darkest, fminf(values[0], values[1]));
      lightest = fmaxf(lightest, fminf(values[0], values[1]));
    }
    cr_assert(flips ? abs(mirrored - 50) < 20 : mirrored == 0, "%d", mirrored);
    cr_assert_gt(lightest - darkest, 0.15);
  }
}

Test(photographs, broken_files_are_named_skipped_and_counted) {
  succeeds(
      "convert -size 99x99 plasma: whole.jpg && head -c 2000 whole.jpg >pets/red/cut.jpg && : >pets/red/empty.png && "
      "cp whole.jpg pets/loose.jpg && echo x | tee pets/red/Thumbs.db pets/red/clip.mov pets/red/phone.HEIC");
  const char *notices = succeeds("cleat train m.yaml --out run")->err;
  const char *const parts[] = {"skipped pets/red/cut.jpg: the JPEG is broken",
                               "skipped pets/red/empty.png: it is empty",
                               "skipped pets/loose.jpg: it is in no class's subfolder",
                               "skipped pets/red/phone.HEIC",
                               "pets/red/clip.mov: files that are not images are passed over, 1 in all",
                               "skipped 4 of 10 images"};
  for (int i = 0; i < COUNT_OF(parts); i++) cr_assert(strstr(notices, parts[i]), "%s", notices);
  const char *figures = succeeds("cleat eval run/model.safetensors pets --json")->out;
  cr_assert(json_field(figures, "accuracy") == 1 && json_field(figures, "skipped") == 4);
  cr_assert_str_eq(
      fails(1, "cut.jpg",
            "cleat predict run/model.safetensors pets/bleu* pets/red/cut.jpg pets/red/1.JPG --batch-size 2")
          ->out,
      "bleu-cl\u00e9\nbleu-cl\u00e9\nbleu-cl\u00e9\n\nred\n");
  fails(1, "not a pipe", "cat whole.jpg | cleat predict run/model.safetensors /dev/stdin");
  fails(1, "the name of its folder: it is not UTF-8 text, from byte 3",
        "cp -r pets/red \"$(printf 'pets/caf\\351')\" && cleat train m.yaml --out none");
}

Test(photographs, a_class_is_told_from_any_level) {
  succeeds("cleat train m.yaml --out run && mkdir -p other/RED/deep other/green && cp pets/red/1.JPG other/RED/deep");
  const char *const paths[] = {"pets/red/", "pets/red/1.JPG pets/bleu*/2.png", "other"};
  for (int i = 0; i < COUNT_OF(paths); i++)
    cr_assert_eq(json_field(succeeds("cleat eval run/model.safetensors %s --json", paths[i])->out, "accuracy"), 1);
  succeeds("cd pets/red && cleat eval ../../run/model.safetensors 1.JPG");
  fails(1, "other/green/flag.png: its folder makes it a \"green\"",
        "cp flag.png other/green && cleat eval run/model.safetensors other");
}

Test(photographs, results_depend_on_neither_threads_nor_resuming) {
  succeeds("CLEAT_LOAD_THREADS=0 cleat train m.yaml --out whole && export CLEAT_LOAD_THREADS=3 && "
           "cleat train m.yaml --out run --set epochs=4 && cleat train m.yaml --out run --resume");
  cr_assert(same_files("run/model.safetensors", "whole/model.safetensors"));
  fails(1, "the training data was",
        "cp flag.png pets/red/1.JPG && cleat train m.yaml --out run --resume --set epochs=11");
}

Test(photographs, fine_tuning_keeps_the_preprocessing_and_matches_classes) {
  succeeds("cleat train m.yaml --out run && mkdir pets/any && cp flag.png pets/any");
  succeeds("cleat train run/model.safetensors --out tuned --set data.train.images=pets --set optimizer.lr=1e-9");
  cr_assert_str_eq(succeeds("cleat predict tuned/model.safetensors pets/red/1.JPG")->out, "red\n");
}

static bool remove_a_file(void *user, const cleat_progress *now) {
  (void)user, (void)now;
  unlink("pets/red/2.JPG");
  return true;
}

Test(photographs, a_file_that_goes_missing_ends_the_run_by_name) {
  cleat_context *ctx = test_context(CPU_PRESET);
  const cleat_train_options options = {sizeof options, .progress = remove_a_file};
  cr_assert_eq(cleat_train(ctx, "m.yaml", "run", &options), CLEAT_RUN_FAILED);
  expect_error(ctx, "pets/red/2.JPG: cannot open it");
}

Test(photographs, mistakes_are_named) {
  const char *const cases[][2] = {
      {"data.train.images=pets/red", "give each class a subfolder"},
      {"data.train.channels=2", "1 for grey or 3 for colour"},
      {"'data.train.mean=[124, 116, 104]'", "mean must be at most 1"},
      {"'data.train.std=[1, 1]'", "std has 2 numbers, and channels is 3"},
      {"data.train.size=9000", "size must be at most 8192"},
      {"loss=mse", "the targets of images are classes"},
      {"'data.valid={images: pets, mean: 0.4}'", "give `mean` only for the training data"},
      {"'data.valid={images: pets, augment: true}'", "augment is only for training data"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) fails(1, cases[i][1], "cleat train m.yaml --out run --set %s", cases[i][0]);
  cr_assert(strstr(succeeds("cleat train m.yaml --out run --set 'data.valid={images: pets/red, size: [4, 4]}'")->err,
                   "the first of 3 validation examples that are also trained on"));
}
