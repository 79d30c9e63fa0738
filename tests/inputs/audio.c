#include "base/numeric.h"
#include "inputs/audio/log_mel.h"
#include "inputs/audio/recordings.h"
#include "support/files.h"

static void set_up(void) {
  enter_scratch_folder();
  succeeds("mkdir -p tones/low tones/\u9ad8 && for i in 1 2 3 4; do "
           "sox -Rn -r 8000 -b 16 tones/low/$i.wav synth 0.$((i + 1)) sine $((300 + 9 * i)) vol 0.5; "
           "sox -Rn -r 8000 -b 16 tones/\u9ad8/$i.wav synth 0.$((i + 1)) sine $((2000 + 9 * i)) vol 0.5; done");
  write_text("m.yaml",
             "data: {train: {audio: tones, augment: true}}\nmodel: [{type: dense, units: 4}, global_avgpool, dense]\n"
             "loss: cross_entropy\noptimizer: {lr: 0.05}\nbatch_size: 4\n");
}

TestSuite(audio, .init = set_up, .fini = leave_scratch_folder);

/* Frames 0, 4 and 10 of log(librosa.feature.melspectrogram(n_fft=400, hop_length=160, n_mels=8) + 1e-7), from 0.11.0.
 */
Test(audio, frames_match_librosa) {
  static const double expected[][8] = {{0.2819, -0.6102, -5.8045, -8.028, -9.657, -11.6797, -11.011, -4.8357},
                                       {-16.0886, -15.7879, -9.7664, -0.5429, 0.3732, -3.4764, -16.0964, -4.1308},
                                       {-7.5536, -7.5054, -7.4168, -7.2491, -6.8723, -5.4299, -0.8691, -3.0955}};
  float chirp[1600];
  for (int i = 0; i < COUNT_OF(chirp); i++) {
    const double t = i / 16000.0;
    chirp[i] = (float)(0.3 * sin(2 * PI * (300 * t + 20000 * t * t)) + 0.05 * sin(2 * PI * 6000 * t));
  }
  float *frames = log_mel_frames(&(error_state){0}, (mel_layout){16000, 400, 160, 8}, &(sample_list){chirp, 1600, 0});
  const int chosen[] = {0, 4, 10};
  for (int i = 0; i < 3; i++)
    for (int mel = 0; mel < 8; mel++) cr_assert_float_eq(frames[chosen[i] * 8 + mel], expected[i][mel], 1e-3);
  free(frames);
}

Test(audio, every_depth_rate_and_format_gives_the_same_samples) {
  const struct {
    const char *options, *name;
    double tolerance;
  } forms[] = {
      {"-c 2", "stereo.WAV", 1e-6}, {"-b 24 -r 44100", "a.flac", 1e-3}, {"-e float -r 48000 -c 6", "b.wav", 1e-3},
      {"-b 8", "c.wav", 0.02},      {"-e mu-law", "d.wav", 0.02},       {"-r 11025", "a.aiff", 1e-3},
      {"-C 9", "a.ogg", 0.03}};
  error_state err = {0};
  sample_list clean;
  cr_assert(audio_file_read(&err, "tones/low/4.wav", 8000, &clean) && clean.count == 4000);
  for (int i = 0; i < COUNT_OF(forms); i++) {
    sample_list read;
    succeeds("sox -R tones/low/4.wav %s %s", forms[i].options, forms[i].name);
    cr_assert(audio_file_read(&err, forms[i].name, 8000, &read), "%s", err.message);
    cr_assert_leq(abs(read.count - clean.count), 1, "%s", forms[i].name);
    for (int k = 200; k < 3800; k++)
      cr_assert_float_eq(read.items[k], clean.items[k], forms[i].tolerance, "%s", forms[i].name);
    free(read.items);
  }
  free(clean.items);
}

Test(audio, a_length_that_a_pipe_left_open_is_no_truncation) {
  const char *const formats[] = {"wav", "aiff"};
  for (int i = 0; i < COUNT_OF(formats); i++) {
    succeeds("sox -n -r 8000 -t %s - synth 0.5 sine | cat >piped", formats[i]);
    sample_list read;
    cr_assert(audio_file_read(&(error_state){0}, "piped", 8000, &read) && read.count == 4000);
    free(read.items);
  }
}

Test(audio, bad_files_are_named) {
  const char *const cases[][3] = {
      {": >a.wav", "a.wav", "it is empty"},
      {"echo words >a.mp3", "a.mp3", "it cannot be read as sound"},
      {"echo words >a.m4a", "a.m4a", "convert it"},
      {"head -c 44 tones/low/4.wav >b.wav", "b.wav", "it holds no samples"},
      {"head -c 4000 tones/low/4.wav >c.wav", "c.wav", "it is truncated"},
      {"sox tones/low/4.wav whole.aiff && head -c 4000 whole.aiff >a.aiff", "a.aiff", "it is truncated"},
      {"sox -n whole.flac synth 2 noise && head -c 90000 whole.flac >a.flac", "a.flac", "a.flac: it is "},
      {"sox -n -r 1000 -b 8 long.wav trim 0 31:00", "long.wav", "longer than the limit of 30 minutes"},
      {"sox -n -r 500 slow.wav trim 0 1", "slow.wav", "its sample rate, 500, is outside"},
      {"sox tones/low/4.wav -e float f.wav && printf '\\0\\0\\300\\177' | dd of=f.wav bs=1 seek=458 conv=notrunc",
       "f.wav", "not a finite number"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    error_state err = {0};
    sample_list read;
    succeeds("%s", cases[i][0]);
    cr_assert_not(audio_file_read(&err, cases[i][1], 8000, &read), "%s", cases[i][1]);
    expect_failure(&err, cases[i][2]);
    free(read.items);
  }
}

Test(audio, classes_are_learnt_and_predicted_from_other_formats) {
  succeeds("mkdir tones/low2 && : >tones/low/empty.wav && echo x >tones/low/Thumbs.db && sox tones/\u9ad8/2.wav -r "
           "44100 -c 2 loud.MP3");
  const outcome *run = succeeds("cleat train m.yaml --out run");
  cr_assert(strstr(run->err, "skipped tones/low/empty.wav") && strstr(run->err, "skipped 1 of 9 recordings") &&
                strstr(run->err, "read at 8000 Hz") && !strstr(run->err, "Thumbs"),
            "%s", run->err);
  cr_assert(strstr(run->err, "2 classes (low, \u9ad8)") && strstr(run->err, "tones/low2: it holds no recordings") &&
                !strstr(run->err, "too narrow") && !strstr(run->err, "\u9ad8: it holds no"),
            "%s", run->err);
  cr_assert(strstr(succeeds("cleat summary m.yaml --set data.train.mels=256")->err, "too narrow"));
  const char *figures = succeeds("cleat eval run/model.safetensors tones --json")->out;
  cr_assert(json_field(figures, "accuracy") == 1 && json_field(figures, "skipped") == 1);
  cr_assert_str_eq(
      fails(1, "gone.wav: cannot open it", "cleat predict run/model.safetensors loud.MP3 gone.wav tones/low")->out,
      "\u9ad8\n\nlow\nlow\nlow\nlow\n\n");
  fails(1, "results go to a folder for lines", "cleat predict run/model.safetensors tones --out-dir out");
}

Test(audio, a_resumed_run_reads_as_it_began_in_any_layout) {
  const char *const layers[] = {"[{type: dense, units: 4}, global_avgpool, dense]",
                                "[{type: conv2d, filters: 2}, columns, global_avgpool, dense]",
                                "[{type: conv2d, filters: 2}, flatten, dense]"};
  for (int i = 0; i < COUNT_OF(layers); i++) {
    succeeds("rm -rf run whole; t() { cleat train m.yaml --set data.valid=0.25 --set 'model=%s' \"$@\"; }; "
             "t --out run --set epochs=5 && t --out run --resume && t --out whole",
             layers[i]);
    cr_assert(same_files("run/model.safetensors", "whole/model.safetensors"));
    cr_assert_eq(json_field(succeeds("cleat eval run/model.safetensors tones --json")->out, "accuracy"), 1);
  }
}

Test(audio, frames_are_normalised_and_masked) {
  cleat_context *ctx = test_context(CPU_PRESET);
  succeeds("mkdir -p noise/a noise/b && sox -Rn -r 8000 noise/a/1.wav synth 1 noise && sox -Rn -r 8000 noise/b/1.wav "
           "synth 1 noise vol 0.01");
  audio_settings settings = {.sample_rate = 8000, .mels = 16, .window_ms = 25, .hop_ms = 10};
  for (int mel = 0; mel < 16; mel++) settings.deviation[mel] = 1;
  tree *kept = tree_create(&ctx->error, TREE_MAPPING, NULL, "");
  file_list list;
  file_list_read(&ctx->error, &audio_files, (input_source){.inputs = &(cleat_source){.name = "noise"}}, true, NULL,
                 &list);
  cleat_dataset *set =
      fit_classes(ctx, (file_format){&audio_files, &settings}, &list, &(fit_request){.kept = kept}, NULL);
  cr_assert(set && fit_statistics(set, 0, &settings));
  const float *frames = set->inputs.values;
  double sum = 0;
  double squares = 0;
  for (int frame = 0; frame < 202; frame++) {
    sum += frames[frame * 16 + 5];
    squares += pow(frames[frame * 16 + 5], 2);
  }
  cr_assert(fabs(sum) < 1e-3 && fabs(squares - 202) < 1e-3);

  int masked = 0;
  for (int epoch = 0; epoch < 20; epoch++) {
    float values[101 * 16];
    audio_masking.write(set, (distortion){.epoch = epoch}, 101, values);
    for (int i = 0; i < COUNT_OF(values); i++) {
      cr_assert(values[i] == frames[i] || values[i] == 0);
      masked += values[i] == 0;
    }
  }
  cr_assert_float_eq(masked / (20.0 * 101 * 16), 0.22, 0.08);
  file_list_clear(&list);
  tree_destroy(kept);
}

/* Each tone is a letter, of which one is written from the right. */
Test(audio, transcriptions_keep_their_spoken_order) {
  succeeds("mkdir said && cd said && tone() { sox -Rn -r 8000 $1.au synth 0.1 sine $2 pad 0.03 0.03; }; tone a 400 && "
           "tone b 1200 && tone _ 2500 && "
           "for text in a_b b_a ab ba a_ab b_b; do sox $(echo $text | sed 's/./&.au /g') $text.wav; "
           "echo $text | sed 's/_/\\r\\n/; s/a/\u05d0/g; s/b/\u05d1/g' >$text.txt; done; rm ?.au; cp ab.wav alone.wav");
  const outcome *run =
      succeeds("cleat train m.yaml --out run --set 'data.train={audio: said}' --set loss=ctc --set epochs=150 --set "
               "optimizer.lr=0.02 "
               "--set 'model=[{type: conv1d, filters: 16, kernel: 5, stride: 3}, {type: gru, units: 16}, dense]'");
  cr_assert(strstr(run->err, "skipped said/alone.wav: it has no transcription said/alone.txt"));
  cr_assert_str_eq(succeeds("cleat predict run/model.safetensors said/a_ab.wav")->out, "\u05d0 \u05d0\u05d1\n");
  write_text("said/a_b.txt", "\u05d0 \u05d0");
  cr_assert_eq(json_field(succeeds("cleat eval run/model.safetensors said/a_b.wav said/b_a.wav --json")->out, "wer"),
               0.25);
  fails(1, "a report shows text lines", "cleat eval run/model.safetensors said --report r.html");
  succeeds("cleat train run/model.safetensors --out tuned --set data.train.audio=said/ab.wav --set data.valid=0 --set "
           "optimizer.lr=1e-9");
  cr_assert_str_eq(succeeds("cleat predict tuned/model.safetensors said/a_ab.wav")->out, "\u05d0 \u05d0\u05d1\n");
}
