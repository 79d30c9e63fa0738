#include "support/ocr.h"

#include "base/random.h"

void render_lines(const char *folder, const char *characters, int size, int lines) {
  char text[4096] = "";
  random_stream random = random_open(3, FOR_WEIGHTS, 0);
  for (int line = 0; line < lines; line++) {
    for (int left = 2 + line % 6; left > 0; left--)
      append_text(text, sizeof text, "%.*s", size,
                  characters + size * random_below(&random, (int)strlen(characters) / size));
    append_text(text, sizeof text, "\n");
  }
  write_text("text", "%s", text);
  succeeds("'%s'/examples/make-lines.sh %s text", SOURCE_FOLDER, folder);
}

void enter_ocr_folder(void) {
  enter_scratch_folder();
  write_text("ocr.yaml", "data:\n"
                         "  train: {lines: lines, height: 16}\n"
                         "  valid: {lines: lines}\n"
                         "model:\n"
                         "  - {type: conv2d, filters: 8, kernel: 3, padding: 1}\n"
                         "  - batchnorm\n"
                         "  - relu\n"
                         "  - maxpool\n"
                         "  - columns\n"
                         "  - {type: lstm, units: 24, direction: both}\n"
                         "  - {type: dense, name: out}\n"
                         "loss: ctc\n"
                         "optimizer: {lr: 0.02, cosine_steps: all, clip_global_norm: 5}\n"
                         "epochs: 40\n"
                         "batch_size: 6\n");
}
