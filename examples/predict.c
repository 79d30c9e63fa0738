/* Prints a trained model's answers for a table, an array or a text line: predict MODEL.safetensors FILE */
#include <cleat/cleat.h>
#include <stdio.h>

int main(int argc, char **argv) {
  if (argc != 3) {
    fputs("usage: predict MODEL.safetensors FILE\n", stderr);
    return 2;
  }
  cleat_context *ctx = cleat_open(NULL);
  cleat_model *model = cleat_model_load(ctx, argv[1]);
  const int count = cleat_predict_file(model, argv[2]);
  for (int i = 0; i < count; i++) {
    const cleat_prediction *answer = cleat_prediction_at(model, i);
    printf("%s\t%.2f\n", answer->text, answer->confidence);
  }
  if (!cleat_ok(ctx)) fprintf(stderr, "%s\n", cleat_error(ctx));
  cleat_close(ctx);
  return count > 0 ? 0 : 1;
}
