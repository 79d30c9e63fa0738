#include "runtime/tuning.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"

#include <inttypes.h>
#include <jansson.h>

enum { TUNING_FORMAT = 1 };

extern const embedded_file kernel_sources[];

char *tuning_path(error_state *err, const device_info *device) {
  static const char *const homes[][2] = {
      {"CLEAT_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/cleat"}, {"HOME", "/.cache/cleat"}};
  const uint64_t key = hash_text(hash_text(HASH_START, device->platform), device->name);
  for (int i = 0; i < COUNT_OF(homes); i++) {
    const char *home = getenv(homes[i][0]);
    if (home && *home) return new_text(err, "%s%s/tuning-%016" PRIx64 ".json", home, homes[i][1], key);
  }
  return NULL;
}

/* A driver may put any bytes in a name, and JSON holds only UTF-8. */
static json_t *as_ascii(const char *text) {
  char plain[sizeof((device_info){0}).name];
  format_text(plain, sizeof plain, "%s", text);
  for (char *c = plain; *c; c++)
    if (*c & 0x80) *c = '?';
  return json_string(plain);
}

json_t *tuning_create(error_state *err, const device_info *device) {
  uint64_t hash = HASH_START;
  for (const embedded_file *file = kernel_sources; file->name; file++) hash = hash_bytes(hash, file->data, file->size);
  char kernels[24];
  format_text(kernels, sizeof kernels, "%016" PRIx64, hash);
  json_t *document =
      json_pack("{si so so so ss ss s{} s{}}", "format", TUNING_FORMAT, "platform", as_ascii(device->platform),
                "device", as_ascii(device->name), "driver", as_ascii(device->driver), "kernels", kernels, "clblast",
                CLBLAST_VERSION, "settings", "trials");
  if (!document) error_set(err, "out of host memory");
  return document;
}

static bool check_current(error_state *err, json_t *document, const device_info *device) {
  json_t *fresh = tuning_create(err, device);
  json_t *wanted;
  const char *key;
  json_object_foreach(fresh, key, wanted) {
    const json_t *found = json_object_get(document, key);
    if (!found || json_typeof(found) != json_typeof(wanted))
      error_set(err, "\"%s\" is missing or damaged", key);
    else if (!json_is_object(wanted) && !json_equal(found, wanted))
      error_set(err, "it is stale: \"%s\" has changed since it was written", key);
  }
  json_decref(fresh);
  return !err->failed;
}

static bool apply_settings(error_state *err, json_t *stored, const device_info *device, preset *settings) {
  preset tuned = *settings;
  const char *name;
  json_t *value;
  json_object_foreach(stored, name, value) {
    char number[24] = "?";
    if (json_is_integer(value)) format_text(number, sizeof number, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    setting_parse(err, &tuned, name, json_is_string(value) ? json_string_value(value) : number);
  }
  if (err->failed || !settings_check(err, &tuned, device)) return false;
  *settings = tuned;
  return true;
}

json_t *tuning_read(error_state *err, const char *path, const device_info *device, preset *settings) {
  bytes contents;
  if (!file_read(err, path, LARGEST_JSON, &contents)) return NULL;
  json_error_t problem;
  json_t *document = json_loadb((const char *)contents.data, contents.size, JSON_REJECT_DUPLICATES, &problem);
  free(contents.data);
  if (!document) error_set(err, "line %d: %s", problem.line, problem.text);
  if (document && check_current(err, document, device) &&
      apply_settings(err, json_object_get(document, "settings"), device, settings))
    return document;
  json_decref(document);
  error_prefix(err, "%s", path);
  return NULL;
}

bool tuning_apply(error_state *err, const device_info *device, preset *settings) {
  char *path = tuning_path(err, device);
  if (path && file_exists(path)) json_decref(tuning_read(err, path, device, settings));
  free(path);
  if (engine_is_forced()) preset_use_engine(settings, settings->engine);
  return !err->failed;
}
