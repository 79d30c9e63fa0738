#include "io/text_file.h"

#include "base/memory.h"
#include "base/text.h"

#include <iconv.h>
#include <utf8proc.h>

static const char utf8_mark[] = "\xef\xbb\xbf";

static bool begins_with(bytes raw, const char *start, size_t size) {
  return raw.size >= size && memcmp(raw.data, start, size) == 0;
}

/* By its mark, or else by the zero halves of its ASCII characters. NULL if it is neither UTF-16 nor UTF-32. */
static const char *wide_encoding(bytes raw) {
  if (begins_with(raw, "\xff\xfe\0\0", 4)) return "UTF-32LE";
  if (begins_with(raw, "\0\0\xfe\xff", 4)) return "UTF-32BE";
  if (begins_with(raw, "\xff\xfe", 2)) return "UTF-16LE";
  if (begins_with(raw, "\xfe\xff", 2)) return "UTF-16BE";
  size_t zeros[2] = {0};
  for (size_t i = 0; i < raw.size; i++) zeros[i % 2] += raw.data[i] == 0;
  for (int half = 0; half < 2 && raw.size % 2 == 0; half++)
    if (zeros[half] > raw.size / 4 && zeros[!half] <= zeros[half] / 16) return half ? "UTF-16LE" : "UTF-16BE";
  return NULL;
}

static int line_at(const char *text, size_t position) {
  int line = 1;
  for (size_t i = 0; i < position; i++) line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
  return line;
}

/* Windows-1252 spells a valid UTF-8 sequence only by rare chance, so a file with mostly those is damaged UTF-8. */
static bool is_utf8(error_state *err, bytes raw) {
  size_t first_bad = 0;
  size_t bad = 0;
  size_t sequences = 0;
  for (size_t at = 0; at < raw.size;) {
    int32_t code;
    const utf8proc_ssize_t used = utf8proc_iterate(raw.data + at, (utf8proc_ssize_t)(raw.size - at), &code);
    if (used <= 0 && bad++ == 0) first_bad = at;
    sequences += used > 1;
    at += used > 0 ? (size_t)used : 1;
  }
  if (bad && (sequences * 8 >= bad || begins_with(raw, utf8_mark, strlen(utf8_mark))))
    error_set(
        err,
        "it is UTF-8 in part, but not on line %d (byte %zu); save all of it in one encoding, or name its `encoding`",
        line_at((const char *)raw.data, first_bad), first_bad);
  return bad == 0;
}

bool check_encoding(error_state *err, const char *name) {
  iconv_t converter = iconv_open("UTF-8", name);
  if ((intptr_t)converter == -1) return FAIL(err, "this system knows no encoding \"%s\"; iconv -l lists them", name);
  iconv_close(converter);
  return true;
}

static bool convert(error_state *err, const char *encoding, bytes *contents) {
  enum { GREATEST_GROWTH = 4 };
  iconv_t converter = iconv_open("UTF-8", encoding);
  if ((intptr_t)converter == -1) return FAIL(err, "this system cannot convert from %s; save it as UTF-8", encoding);
  size_t unread = contents->size;
  size_t room = GREATEST_GROWTH * unread;
  char *from = (char *)contents->data;
  char *converted = NEW(err, char, room + 1);
  char *to = converted;
  if (!converted) {
    iconv_close(converter);
    return false;
  }
  /* The second call gives a last letter that was held back in case an accent followed. */
  if (iconv(converter, &from, &unread, &to, &room) == (size_t)-1 ||
      iconv(converter, NULL, NULL, &to, &room) == (size_t)-1)
    error_set(err, "line %d (byte %zu) is not %s; save it as UTF-8, or name its `encoding`",
              line_at(converted, (size_t)(to - converted)), contents->size - unread, encoding);
  iconv_close(converter);
  free(contents->data);
  *contents = (bytes){.data = (uint8_t *)converted, .size = (size_t)(to - converted)};
  return !err->failed;
}

static bool check_is_text(error_state *err, bytes contents) {
  const uint8_t *nul = memchr(contents.data, 0, contents.size);
  if (!nul) return true;
  if (begins_with(contents, "PK\3\4", 4) || begins_with(contents, "\xd0\xcf\x11\xe0", 4))
    return FAIL(err, "it is an office document or a zip archive, not text; export it as CSV or plain text");
  if (begins_with(contents, "\x1f\x8b", 2)) return FAIL(err, "it is gzipped; unpack it first");
  return FAIL(err, "it is not text: line %d holds a NUL",
              line_at((const char *)contents.data, (size_t)(nul - contents.data)));
}

/* A file joined from others has their marks at the starts of lines, and an old DOS file ends in Ctrl-Z. */
static size_t tidy(char *text, size_t size) {
  char *to = text;
  for (const char *from = text, *end = text + size - (size && text[size - 1] == '\x1a'); from < end; from++) {
    if ((to == text || to[-1] == '\n') && starts_with(from, utf8_mark))
      from += strlen(utf8_mark) - 1;
    else if (*from != '\r' || from[1] != '\n')
      *to++ = (char)(*from == '\r' ? '\n' : *from);
  }
  *to = '\0';
  return (size_t)(to - text);
}

/* Returns whether it had to guess. */
static bool decode(error_state *err, text_encoding encoding, bytes *contents) {
  const char *known = encoding.given ? encoding.given : wide_encoding(*contents);
  if (known && !convert(err, known, contents)) return false;
  if (!check_is_text(err, *contents) || known) return false;
  error_state partly_utf8 = {0};
  if (is_utf8(encoding.fallback ? &partly_utf8 : err, *contents) || err->failed) return false;
  convert(err, encoding.fallback ? encoding.fallback : "WINDOWS-1252", contents);
  return !encoding.fallback;
}

bool text_file_read(error_state *err, const char *path, uint64_t limit, text_encoding encoding, text_file *text) {
  *text = (text_file){0};
  bytes contents;
  if (!file_read(err, path, limit, &contents)) return false;
  text->guessed = decode(err, encoding, &contents);
  if (err->failed) {
    free(contents.data);
    return FAIL_WITHIN(err, "%s", path);
  }
  text->utf8 = (char *)contents.data;
  text->size = tidy(text->utf8, contents.size);
  return true;
}

bool text_file_copy(error_state *err, const char *utf8, uint64_t limit, text_file *text) {
  const size_t size = strlen(utf8);
  if (size > limit) return FAIL(err, "it is larger than the limit for such a text, %.0f MiB", (double)limit / MIB(1));
  *text = (text_file){.utf8 = new_text(err, "%s", utf8)};
  if (text->utf8) text->size = tidy(text->utf8, size);
  return text->utf8 != NULL;
}
