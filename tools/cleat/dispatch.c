/* Finding the subcommand, and parsing its options. */
#include "command.h"

#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum { MOST_COMMANDS = 16 };

static void print_overview(const command *const *commands, int count, FILE *stream) {
  fprintf(stream, "Usage: %s COMMAND [OPTION...]\nTrains neural networks on any OpenCL device.\n\n", program_name);
  for (int i = 0; i < count; i++) fprintf(stream, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
  fprintf(stream, "\n%s COMMAND --help lists a command's options, and --version gives the release.\n", program_name);
}

static int run_parsed(const command *chosen, poptContext parser, char *const *device, const int *wants_help) {
  const int status = poptGetNextOpt(parser);
  if (status < -1)
    return wrong_usage(chosen, "%s: %s", poptBadOption(parser, POPT_BADOPTION_NOALIAS), poptStrerror(status));
  if (*wants_help) {
    printf("%s\n", chosen->summary);
    poptPrintHelp(parser, stdout, 0);
    return EXIT_SUCCESS;
  }
  const char **operands = poptGetArgs(parser);
  int count = 0;
  while (operands && operands[count]) count++;
  if (count < chosen->least_operands) return wrong_usage(chosen, "an argument is missing");
  if (operands && count > chosen->most_operands)
    return wrong_usage(chosen, "unexpected argument %s", operands[chosen->most_operands]);
  return chosen->run(*device, operands, count);
}

static int run(const command *chosen, int argc, const char **argv) {
  char *device = NULL;
  char usage[256];
  int wants_help = false;
  struct poptOption shared[] = {
      {"device", 0, POPT_ARG_STRING, &device, 0, "an index, cpu, gpu or part of a name", "DEVICE"},
      {"help", 'h', POPT_ARG_NONE, &wants_help, 0, "show this help", NULL},
      POPT_TABLEEND};
  const struct poptOption options[] = {{.argInfo = POPT_ARG_INCLUDE_TABLE, .arg = (void *)chosen->options},
                                       {.argInfo = POPT_ARG_INCLUDE_TABLE, .arg = shared},
                                       POPT_TABLEEND};
  argv[0] = program_name;
  /* Under either, popt takes no option after an operand. */
  unsetenv("POSIXLY_CORRECT");
  unsetenv("POSIX_ME_HARDER");
  poptContext parser = poptGetContext(NULL, argc, argv, options, 0);
  format_text(usage, sizeof usage, "%s %s", chosen->name, chosen->operands);
  poptSetOtherOptionHelp(parser, usage);
  const int status = run_parsed(chosen, parser, &device, &wants_help);
  poptFreeContext(parser);
  free(device);
  return status;
}

static int dispatch(const command *const *commands, int count, int argc, const char **argv) {
  const char *names[MOST_COMMANDS + 1] = {0};
  for (int i = 0; i < count; i++) names[i] = commands[i]->name;
  if (argc < 2 || find_word((const char *[]){"--help", "-h", "help", NULL}, argv[1]) >= 0) {
    print_overview(commands, count, argc < 2 ? stderr : stdout);
    return argc < 2 ? EXIT_USAGE : EXIT_SUCCESS;
  }
  if (same_text(argv[1], "--version")) {
    printf("cleat %s\n", cleat_version());
    return EXIT_SUCCESS;
  }
  const int found = find_word(names, argv[1]);
  if (found >= 0) return run(commands[found], argc - 1, argv + 1);
  error_state err = {0};
  fail_unknown(&err, "command", argv[1], names);
  notify(&console, "%s", err.message);
  return EXIT_USAGE;
}

/* Arrays are mapped, and the system signals a read from one that has shrunk. */
static void report_lost_mapping(int signal_number) {
  static const char message[] = "cleat: a file was shortened, or its disk failed, while it was in use\n";
  (void)signal_number;
  (void)!write(STDERR_FILENO, message, sizeof message - 1);
  _exit(EXIT_FAILURE);
}

int run_program(const command *const *commands, int count, int argc, const char **argv) {
  signal(SIGBUS, report_lost_mapping);
  signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is an error that names the file */
  const int status = dispatch(commands, count, argc, argv);
  if (fflush(stdout) == 0 && !ferror(stdout)) return status;
  notify(&console, "cannot write the results: %s", strerror(errno));
  return EXIT_FAILURE;
}
