/* Writing users' text so that it stays text. */
#pragma once

#include <stdio.h>

/* What a terminal would obey, and bytes that are not UTF-8, become escapes such as \x1b. Tabs and line ends stay. */
void print_as_plain_text(FILE *stream, const char *text);

/* JSON values on standard output. A number that is not finite is null, and bytes that are not UTF-8 become U+FFFD. */
void print_json_number(double value);
void print_json_text(const char *text);
