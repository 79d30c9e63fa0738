/* Cutting pages into lines on several threads, a few pages at a time. */
#include "inputs/lines/truth_pages.h"

#include "base/numeric.h"
#include "base/text.h"
#include "inputs/lines/scale.h"
#include "inputs/lines/transcription.h"

/* A line with no text has neither an image nor a problem. */
typedef struct {
  grey_image image;
  code_points text;
  char *problem;
} finished_line;

typedef struct {
  const truth_page *source;
  const line_settings *settings;
  finished_line *lines;
  error_state problem; /* of the whole page */
} page_task;

bool cut_and_scale(error_state *err, page_scan *scan, const page_line *line, const line_settings *settings,
                   cut_line *cut, grey_image *scaled) {
  const cut_ground ground = settings->scaling == SCALED_AS_KRAKEN ? ON_BLACK : ON_PAPER;
  *scaled = (grey_image){0};
  return (line_cut(err, scan, line, ground, cut) && scale_line(err, &cut->image, settings, scaled)) ||
         FAIL_WITHIN(err, "%s", line->name);
}

/* A line's end within it comes of how the XML was laid out. */
static bool read_text(error_state *err, const page_line *line, const line_settings *settings, code_points *text) {
  char *joined = new_text(err, "%s", line->text);
  for (char *end = joined; end && (end = strpbrk(end, "\r\n"));) *end = ' ';
  if (joined) transcription_clean(err, joined, settings, text);
  free(joined);
  return !err->failed || FAIL_WITHIN(err, "%s", line->name);
}

static void finish_line(page_task *task, page_scan *scan, int index) {
  const page_line *line = &task->source->described.lines.items[index];
  finished_line *finished = &task->lines[index];
  error_state problem = {0};
  cut_line cut = {0};
  if (read_text(&problem, line, task->settings, &finished->text) && finished->text.count > 0)
    cut_and_scale(&problem, scan, line, task->settings, &cut, &finished->image);
  cut_line_clear(&cut);
  if (problem.failed) finished->problem = new_text(&task->problem, "%s", problem.message);
}

static void cut_pages(void *tasks, int first, int end) {
  for (page_task *task = (page_task *)tasks + first; task < (page_task *)tasks + end; task++) {
    const page *described = &task->source->described;
    page_scan scan = {0};
    task->lines = NEW(&task->problem, finished_line, described->lines.count);
    if (task->lines && page_scan_read(&task->problem, described, task->source->image, &scan))
      for (int i = 0; i < described->lines.count; i++) finish_line(task, &scan, i);
    free(scan.image.pixels);
  }
}

static void add_finished(cleat_dataset *lines, const page_task *task, const listener *notices) {
  const page *described = &task->source->described;
  const int first = lines->count;
  int untranscribed = 0;
  for (int i = 0; i < described->lines.count && !task->problem.failed; i++) {
    const finished_line *line = &task->lines[i];
    if (line->problem) {
      notify(notices, "skipped %s", line->problem);
    } else if (line->text.count == 0) {
      untranscribed++;
    } else if (lines_add_scaled(lines, described->lines.items[i].name, &line->image)) {
      lines_add_text(lines, &line->text, notices);
      lines->groups[lines->count - 1] = first;
    }
  }
  if (task->problem.failed) notify(notices, "skipped %s", task->problem.message);
  if (untranscribed) notify(notices, "%s: skipped %d lines that have no text", described->path, untranscribed);
  if (described->lines.count == 0) notify(notices, "%s: it has no lines", described->path);
  lines->unreadable += described->lines.count - (lines->count - first);
}

static void task_clear(page_task *task) {
  for (int i = 0; task->lines && i < task->source->described.lines.count; i++) {
    free(task->lines[i].image.pixels);
    free(task->lines[i].text.items);
    free(task->lines[i].problem);
  }
  free(task->lines);
}

void lines_add_pages(cleat_dataset *lines, const truth_pages *read, const line_settings *settings,
                     const listener *notices) {
  enum { PAGES_A_THREAD = 4 };
  error_state *err = &lines->ctx->error;
  const int threads = min_int(count_loading_threads(err, true), read->pages.count - 1);
  const int capacity = PAGES_A_THREAD * (threads + 1);
  workers *pool = err->failed ? NULL : workers_create(err, threads);
  page_task *tasks = pool ? NEW(err, page_task, capacity) : NULL;
  for (int next = 0; tasks && next < read->pages.count && !err->failed;) {
    int count = 0;
    for (; count < capacity && next < read->pages.count; next++)
      if (!read->pages.items[next].is_twin)
        tasks[count++] = (page_task){.source = &read->pages.items[next], .settings = settings};
    workers_begin(pool, cut_pages, tasks, count);
    workers_wait(pool);
    for (int i = 0; i < count; i++) {
      if (!err->failed) add_finished(lines, &tasks[i], notices);
      task_clear(&tasks[i]);
    }
  }
  free(tasks);
  workers_destroy(pool);
}
