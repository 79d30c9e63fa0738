#include "io/tokens.h"
#include "io/word_vectors.h"
#include "support/files.h"

SUITE_WITH_FILES(tokens);

static bool add_token(void *user, const char *token, int size) {
  append_text(user, 256, "%.*s|", size, token);
  return true;
}

static void expect_tokens(token_rules rules, const char *text, const char *expected) {
  error_state err = {0};
  char found[256] = "";
  splitter *s = splitter_open(&err, rules);
  cr_assert(split_text(s, text, add_token, found), "%s", err.message);
  cr_assert_str_eq(found, expected);
  splitter_close(s);
}

Test(tokens, words_follow_unicode) {
  const token_rules lower = {WORDS, true};
  expect_tokens(lower, " Don\u2019t  pay\u00a0$3.50, well-known!\n", "don't|pay|$|3.50|,|well|-|known|!|\n|");
  expect_tokens(lower, "CAFE\u0301 \u039f\u0394\u039f\u03a3", "caf\u00e9|\u03bf\u03b4\u03bf\u03c2|");
  expect_tokens(lower, "\u6211\u559c\u6b22\u7535\u5f71", "\u6211|\u559c\u6b22|\u7535\u5f71|");
  expect_tokens((token_rules){WORDS, false}, "Two\tWords", "Two|Words|");
}

Test(tokens, a_character_keeps_its_marks) {
  expect_tokens((token_rules){CHARACTERS, false}, "A q\u0323\u0307\U0001f1e9\U0001f1ea\u2019",
                "A| |q\u0323\u0307|\U0001f1e9\U0001f1ea|\u2019|");
}

Test(tokens, bytes_that_are_not_utf8_are_refused) {
  error_state err = {0};
  splitter *s = splitter_open(&err, (token_rules){WORDS, true});
  cr_assert_not(split_text(s, "caf\xe9", add_token, (char[256]){0}));
  expect_failure(&err, "not UTF-8");
  splitter_close(s);
}

Test(tokens, spaces_go_between_words_and_not_before_stops) {
  cr_assert(needs_space_between("a", "b") && needs_space_between(",", "b") && needs_space_between("a", "("));
  cr_assert_not(needs_space_between("a", ",") || needs_space_between("(", "a") || needs_space_between("\n", "a"));
  cr_assert_not(needs_space_between("\u6211", "\u559c\u6b22") || needs_space_between("\u3002", "\u6211"));
}

/* The last number of the last vector, or NaN after an error. */
static float last_number(error_state *err, const char *path) {
  word_vectors *file = word_vectors_open(err, path);
  float vector[2] = {0};
  while (file && word_vectors_next(file) && word_vectors_width(file) == 2 && word_vectors_read(file, vector)) continue;
  word_vectors_close(file);
  return err->failed ? NAN : vector[1];
}

Test(tokens, vectors_are_read_in_each_of_their_forms) {
  const char *const forms[] = {"a 1 2\nb 3 4\n", "2 2\na 1 2 \nb 3 4 \n", "\ufeffa\t1\t2\r\n\r\nb\t3\t4e0",
                               "a 1 2\nat home 5 6\n  7 8\nb 3 4\n"};
  error_state err = {0};
  for (int i = 0; i < COUNT_OF(forms); i++) {
    write_text("v.txt", "%s", forms[i]);
    succeeds("gzip -kf v.txt");
    cr_assert(last_number(&err, "v.txt") == 4 && last_number(&err, "v.txt.gz") == 4, "%d: %s", i, err.message);
  }
}

Test(tokens, bad_vectors_are_named_by_their_line) {
  const char *const cases[][2] = {{"printf 'a 1 2\\nb 3\\n'", "v.txt:2: the vector has 1 numbers"},
                                  {"printf 'a 1 2\\nb 3 nan\\n'", "v.txt:2: \"nan\" is not a number"},
                                  {"printf 'a,1,2\\n'", "v.txt:1: a line must be a word and its numbers"},
                                  {"printf '2 2\\na \\0\\0\\200?\\0\\0\\0@\\nb '", "binary format"},
                                  {"true", "it holds no vectors"},
                                  {"head -c 2000000 /dev/zero | tr '\\0' a", "longer than the limit"},
                                  {"seq 9999 | sed 's/.*/w& 1 2/' | gzip | head -c 9000", "v.txt"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    error_state err = {0};
    succeeds("%s >v.txt", cases[i][0]);
    cr_assert(isnan(last_number(&err, "v.txt")), "%s", cases[i][0]);
    expect_failure(&err, cases[i][1]);
  }
}
