#include "io/tokens.h"

#include "base/text.h"
#include "io/unicode.h"

#include <unicode/ubrk.h>
#include <unicode/uchar.h>

struct splitter {
  error_state *err;
  token_rules rules;
  UBreakIterator *boundaries;
};

/* Editors curl them as they are typed, and a word is the same either way. */
static void straighten_apostrophes(char *text) {
  static const char curly[] = "\u2019";
  char *to = text;
  for (const char *from = text; *from;) {
    const bool is_curly = starts_with(from, curly);
    *to++ = (char)(is_curly ? '\'' : *from);
    from += is_curly ? strlen(curly) : 1;
  }
  *to = '\0';
}

char *spell_as_tokens(error_state *err, token_rules rules, const char *utf8) {
  char *lower = rules.lowercase ? lowercase_utf8(err, utf8) : NULL;
  char *spelt = err->failed ? NULL : normalize_utf8(err, lower ? lower : utf8, COMPOSED);
  if (spelt && rules.kind == WORDS) straighten_apostrophes(spelt);
  free(lower);
  return spelt;
}

static bool check_status(error_state *err, UErrorCode status) {
  return U_SUCCESS(status) || FAIL(err, "the text cannot be split: %s", u_errorName(status));
}

splitter *splitter_open(error_state *err, token_rules rules) {
  splitter *s = NEW(err, splitter, 1);
  if (!s) return NULL;
  UErrorCode status = U_ZERO_ERROR;
  *s = (splitter){err, rules, ubrk_open(rules.kind == WORDS ? UBRK_WORD : UBRK_CHARACTER, "", NULL, 0, &status)};
  if (check_status(err, status)) return s;
  splitter_close(s);
  return NULL;
}

void splitter_close(splitter *s) {
  if (s) ubrk_close(s->boundaries);
  free(s);
}

static UChar32 first_character(const char *token) {
  int at = 0;
  UChar32 character;
  U8_NEXT_UNSAFE(token, at, character);
  return character;
}

static bool is_word(const char *segment) {
  const UChar32 first = first_character(segment);
  return first == '\n' || !(u_isUWhiteSpace(first) || u_iscntrl(first));
}

static void take_tokens(const splitter *s, const char *text, token_function *take, void *user) {
  int start = 0;
  for (int end = ubrk_next(s->boundaries); end != UBRK_DONE; end = ubrk_next(s->boundaries)) {
    const bool is_token = s->rules.kind == CHARACTERS || is_word(text + start);
    if (is_token && !take(user, text + start, end - start)) return;
    start = end;
  }
}

bool split_text(splitter *s, const char *utf8, token_function *take, void *user) {
  char *text = spell_as_tokens(s->err, s->rules, utf8);
  if (!text) return false;
  UErrorCode status = U_ZERO_ERROR;
  UText view = UTEXT_INITIALIZER;
  utext_openUTF8(&view, text, (int64_t)strlen(text), &status);
  ubrk_setUText(s->boundaries, &view, &status);
  if (check_status(s->err, status)) take_tokens(s, text, take, user);
  utext_close(&view);
  free(text);
  return !s->err->failed;
}

typedef enum { SPACED, JOINS_PREVIOUS, JOINS_NEXT, JOINS_BOTH, UNSPACED_SCRIPT } spacing;

/* Where a line may not break, there is no space either. */
static spacing spacing_of(const char *token) {
  const UChar32 first = first_character(token);
  if (u_charType(first) == U_INITIAL_PUNCTUATION) return JOINS_NEXT;
  if (u_charType(first) == U_FINAL_PUNCTUATION) return JOINS_PREVIOUS;
  const int width = u_getIntPropertyValue(first, UCHAR_EAST_ASIAN_WIDTH);
  if (u_ispunct(first) && (width == U_EA_WIDE || width == U_EA_FULLWIDTH)) return JOINS_BOTH;
  switch (u_getIntPropertyValue(first, UCHAR_LINE_BREAK)) {
  case U_LB_LINE_FEED:
  case U_LB_HYPHEN: return JOINS_BOTH;
  case U_LB_OPEN_PUNCTUATION: return JOINS_NEXT;
  case U_LB_CLOSE_PUNCTUATION:
  case U_LB_CLOSE_PARENTHESIS:
  case U_LB_EXCLAMATION:
  case U_LB_INFIX_NUMERIC: return JOINS_PREVIOUS;
  case U_LB_IDEOGRAPHIC:
  case U_LB_CONDITIONAL_JAPANESE_STARTER:
  case U_LB_COMPLEX_CONTEXT: return UNSPACED_SCRIPT;
  default: return SPACED;
  }
}

bool needs_space_between(const char *before, const char *after) {
  const spacing first = spacing_of(before);
  const spacing second = spacing_of(after);
  if (first == JOINS_NEXT || first == JOINS_BOTH || second == JOINS_PREVIOUS || second == JOINS_BOTH) return false;
  return first != UNSPACED_SCRIPT || second != UNSPACED_SCRIPT;
}
