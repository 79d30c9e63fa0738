/* From a line's text as it was written to the characters that a model learns. */
#pragma once

#include "inputs/lines/settings.h"

/* Normalises, replaces and trims one line, in place of what `text` held. The caller frees its items. */
bool transcription_clean(error_state *err, const char *utf8, const line_settings *settings, code_points *text);

/* The same from a file. `guessed` is as for a text_file. */
bool transcription_read(error_state *err, const char *path, const line_settings *settings, code_points *text,
                        bool *guessed);
