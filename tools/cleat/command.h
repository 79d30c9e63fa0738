/* What the subcommands share. Results go to standard output, and everything else to standard error. */
#pragma once

#include "printing.h"

#include "base/notice.h"
#include "runtime/context.h"

#include <popt.h>
#include <stdio.h>

enum { EXIT_USAGE = 2 };

typedef struct {
  const char *name, *operands, *summary;
  int least_operands, most_operands;
  const struct poptOption *options; /* besides --device and --help */
  int (*run)(const char *device, const char *const *operands, int count);
} command;

extern const command train_command, eval_command, predict_command, generate_command, summary_command, lines_command,
    import_command, export_command, devices_command, selftest_command, bench_command, tune_command;

extern const char *program_name;

/* Runs the subcommand that the arguments name, and gives the exit status. */
int run_program(const command *const *commands, int count, int argc, const char **argv);

/* Prints a notice on standard error. */
extern const listener console;

/* Opens the device and says which it is. */
cleat_context *open_device(const char *device);

void announce_device(cleat_context *ctx);

/* As open_device, but leaves CLBlast untouched, since the first parameters that it is given last for the whole process.
 */
cleat_context *open_device_to_tune(const char *device);

/* clang-format off */
#define SET_OPTION(overrides) \
  {"set", 0, POPT_ARG_ARGV, &(overrides), 0, "override the model file, as in optimizer.lr=0.01; repeatable", "KEY=VALUE"}
/* clang-format on */

/* `overrides` is what that option gathers: NULL, or a list that ends with NULL. This reports wrong usage. */
bool overrides_are_pairs(const command *used, const char *const *overrides);

/* The time that each kernel has taken, on standard error, divided by `steps`. */
void print_profile(cleat_context *ctx, int steps);

/* Prints the context's error, if it has one, closes it, and gives the exit status. */
int conclude(cleat_context *ctx);

PRINTF_LIKE(2) int wrong_usage(const command *used, const char *format, ...);
