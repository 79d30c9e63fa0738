/* The parts of a preset that can be tuned, by name: "batchnorm.group=128". One table serves the tuning file,
 * $CLEAT_SETTINGS and the tuner's search. */
#pragma once

#include "runtime/preset.h"

/* Settings are searched a topic at a time. The first topics are the kernel families. */
enum {
  TOPIC_PRODUCTS = FAMILIES, /* plus a product_class */
  TOPIC_CLBLAST_PADDED = TOPIC_PRODUCTS + PRODUCT_CLASSES,
  TOPIC_CLBLAST_DIRECT,

  TOPICS
};

extern const char *const topic_names[];

enum { MAX_SETTINGS = 80, MAX_CHOICES = 8, SETTINGS_TEXT_CAPACITY = 2048 };

typedef struct {
  int values[MAX_CHOICES], count;
} choice_list;

typedef struct {
  char name[40];
  int topic;
  size_t offset; /* of an int in the preset */
  choice_list choices;
  const char *const *words; /* the names of the values, or NULL */
  bool held;                /* the search does not vary it */
} setting;

typedef struct {
  setting items[MAX_SETTINGS];
  int count;
} setting_list;

/* Those that a kind of preset has. */
void settings_list(preset_kind kind, setting_list *list);

static inline int *setting_in(const preset *settings, const setting *which) {
  return (int *)((char *)settings + which->offset);
}

bool setting_parse(error_state *err, preset *settings, const char *name, const char *value);

/* Applies NAME=VALUE pairs, separated by spaces. */
bool settings_parse(error_state *err, preset *settings, const char *text);

/* Writes such pairs for the settings in which `shapes` differs from `base`. */
void settings_describe(const preset *settings, const preset *base, char text[SETTINGS_TEXT_CAPACITY]);

/* Checks that the values fit one another and the device. CLBlast checks none of its own. */
bool settings_check(error_state *err, const preset *settings, const device_info *device);
