/* The cleat command. */
#include "command.h"

int main(int argc, const char **argv) {
  const command *const commands[] = {&train_command,   &eval_command,     &predict_command, &generate_command,
                                     &summary_command, &lines_command,    &import_command,  &export_command,
                                     &devices_command, &selftest_command, &bench_command,   &tune_command};
  return run_program(commands, COUNT_OF(commands), argc, argv);
}
