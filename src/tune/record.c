#include "tune/record.h"

#include "base/file.h"
#include "base/text.h"
#include "tune/topics.h"

#include <jansson.h>

static bool save(const tuning_record *record) {
  file_writer writer;
  if (record->err->failed || !file_begin(record->err, &writer, record->path)) return false;
  if (json_dumpf(record->document, writer.stream, JSON_INDENT(2) | JSON_REAL_PRECISION(4)) != 0)
    error_set(record->err, "%s: cannot write it", record->path);
  fputc('\n', writer.stream);
  return file_commit(record->err, &writer);
}

static bool make_parent(error_state *err, char *path) {
  char *slash = strrchr(path, '/');
  *slash = '\0';
  const bool made = !*path || make_folders(err, path);
  *slash = '/';
  return made;
}

bool record_open(error_state *err, const device_info *device, const char *subject, const listener *notices,
                 tuning_record *record) {
  *record = (tuning_record){.err = err, .path = tuning_path(err, device), .subject = subject};
  if (!record->path) return FAIL(err, "there is nowhere to keep the results; set CLEAT_CACHE_DIR");
  if (!preset_choose(err, device, &record->defaults) || !make_parent(err, record->path)) return false;
  record->tuned = record->defaults;
  error_state unusable = {0};
  if (file_exists(record->path)) record->document = tuning_read(&unusable, record->path, device, &record->tuned);
  if (unusable.failed) notify(notices, "starting afresh");
  if (engine_is_forced()) preset_use_engine(&record->tuned, record->defaults.engine);
  if (!record->document) record->document = tuning_create(err, device);
  return save(record);
}

void record_close(tuning_record *record) {
  json_decref(record->document);
  free(record->path);
}

static json_t *trials_of(const tuning_record *record, int topic) {
  return json_object_get(json_object_get(json_object_get(record->document, "trials"), record->subject),
                         topic_names[topic]);
}

static json_t *branch(json_t *parent, const char *key) {
  if (!json_is_object(json_object_get(parent, key))) json_object_set_new(parent, key, json_object());
  return json_object_get(parent, key);
}

static bool put(tuning_record *record, json_t *object, const char *key, json_t *value) {
  return json_object_set_new(object, key, value) == 0 || FAIL(record->err, "out of host memory");
}

bool record_trial(tuning_record *record, int topic, const char *settings, double gain, const char *verdict) {
  json_t *trials = branch(branch(branch(record->document, "trials"), record->subject), topic_names[topic]);
  return put(record, trials, settings, verdict ? json_string(verdict) : json_real(gain)) && save(record);
}

bool record_choice(tuning_record *record, int topic, const preset *chosen) {
  copy_topic(&record->tuned, chosen, topic);
  json_t *settings = json_object_get(record->document, "settings");
  setting_list all;
  settings_list(chosen->kind, &all);
  for (const setting *which = all.items; which < all.items + all.count; which++) {
    if (which->topic != topic || (which->words && engine_is_forced())) continue;
    const int value = *setting_in(chosen, which);
    if (value == *setting_in(&record->defaults, which))
      json_object_del(settings, which->name);
    else
      put(record, settings, which->name, which->words ? json_string(which->words[value]) : json_integer(value));
  }
  return save(record);
}

bool record_has_trial(const tuning_record *record, int topic, const char *settings) {
  return json_object_get(trials_of(record, topic), settings) != NULL;
}

double record_gain(const tuning_record *record, int topic, const char *settings) {
  return json_number_value(json_object_get(trials_of(record, topic), settings));
}

int record_count_trials(const tuning_record *record, int topic) {
  return (int)json_object_size(trials_of(record, topic));
}

const char *record_best_trial(const tuning_record *record, int topic, double least_gain) {
  const char *settings;
  const char *best = "";
  json_t *trials = trials_of(record, topic);
  json_t *result;
  double best_gain = least_gain;
  json_object_foreach(trials, settings, result)
    if (json_number_value(result) > best_gain) {
      best_gain = json_number_value(result);
      best = settings;
    }
  return best;
}
