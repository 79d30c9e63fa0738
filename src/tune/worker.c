#include "tune/worker.h"

#include "base/clock.h"
#include "base/text.h"
#include "tune/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool give_verdict(worker *w, const char *verdict) {
  format_text(w->verdict, sizeof w->verdict, "%s", verdict);
  return false;
}

/* Returns its status, as waitpid gives it. */
static int end_process(worker *w) {
  int status = 0;
  if (w->process > 0) {
    kill(-w->process, SIGKILL);
    while (waitpid(w->process, &status, 0) < 0 && errno == EINTR) continue;
  }
  w->process = 0;
  return status;
}

void worker_stop(worker *w) {
  end_process(w);
  if (w->channel >= 0) close(w->channel);
  w->channel = -1;
}

static bool report_death(worker *w) {
  const int status = end_process(w);
  const bool crashed = WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL;
  format_text(w->verdict, sizeof w->verdict, "it crashed%s%s", crashed ? ": " : "",
              crashed ? strsignal(WTERMSIG(status)) : "");
  return false;
}

/* Keeps as much of the line as fits, in ASCII, since it may go into the tuning file. */
static bool hear(worker *w, double deadline, char *line, size_t capacity) {
  for (size_t length = 0;;) {
    const double left = deadline - seconds_now();
    w->timed_out = left <= 0;
    if (w->timed_out) return give_verdict(w, "it ran out of time");
    if (poll(&(struct pollfd){w->channel, POLLIN, 0}, 1, left < 1 ? 1 + (int)(1e3 * left) : 1000) <= 0) continue;
    char next;
    if (read(w->channel, &next, 1) != 1) return report_death(w);
    line[length] = '\0';
    if (next == '\n') return true;
    if (length + 1 < capacity) line[length++] = (char)(next >= ' ' && next <= '~' ? next : '?');
  }
}

/* The channel is the child's standard input, since drivers and CLBlast print to the other two. A process group of its
 * own lets it be killed along with any compiler that it has started. */
static int spawn(worker *w, char *const *arguments, int child_channel) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, child_channel, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int problem = posix_spawnp(&w->process, arguments[0], &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (problem) w->process = 0;
  return problem;
}

bool worker_start(worker *w, const char *const *command, int topic, const char *settings, double deadline) {
  enum { MOST_WORDS = 256 };
  *w = (worker){.channel = -1};
  const char *arguments[MOST_WORDS + 3] = {0};
  int count = 0;
  int ends[2];
  for (; command[count]; count++) {
    if (count == MOST_WORDS) return give_verdict(w, "its command has too many arguments");
    arguments[count] = command[count];
  }
  arguments[count] = topic_names[topic];
  arguments[count + 1] = settings;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return give_verdict(w, strerror(errno));
  w->channel = ends[0];
  const int problem = spawn(w, (char *const *)arguments, ends[1]);
  close(ends[1]);
  if (problem) return give_verdict(w, strerror(problem));
  char line[sizeof w->verdict];
  return hear(w, deadline, line, sizeof line) && (same_text(line, TRIAL_READY) || give_verdict(w, line));
}

int worker_time(worker *w, double deadline, double seconds[MAX_PROBES]) {
  char line[sizeof w->verdict];
  char *rest = NULL;
  if (send(w->channel, "\n", 1, MSG_NOSIGNAL) != 1) return report_death(w);
  if (!hear(w, deadline, line, sizeof line)) return 0;
  give_verdict(w, line);
  int count = 0;
  for (const char *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest), count++)
    if (count == MAX_PROBES || !parse_number(word, &seconds[count]) || seconds[count] <= 0) return 0;
  return count;
}
