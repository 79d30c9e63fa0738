#include "pages/cut.h"
#include "support/device.h"

enum { SIDE = 200, PAPER = 220 };

static uint8_t pixels[SIDE * SIDE];
static page_scan scan = {.image = {pixels, SIDE, SIDE}, .scale = {1, 1}, .line_spacing = 20, .pixels_left = 1e9};

static void draw(bool (*is_ink)(int x, int y)) {
  for (int i = 0; i < SIDE * SIDE; i++) pixels[i] = is_ink(i % SIDE, i / SIDE) ? BLACK : PAPER;
}

static bool try_cut(error_state *err, const char *outline, const char *baseline, bool is_boxed, cut_line *cut) {
  page_line line = {.is_boxed = is_boxed};
  add_points_of_text(err, &line.outline, outline);
  add_points_of_text(err, &line.baseline, baseline);
  line_cut(err, &scan, &line, ON_PAPER, cut);
  free(line.outline.items);
  free(line.baseline.items);
  return !err->failed;
}

/* The ink must be one level stroke through all of the line but its margins. */
static void expect_stroke(const char *outline, const char *baseline, bool is_boxed, int height, int row) {
  error_state err = {0};
  cut_line cut;
  cr_assert(try_cut(&err, outline, baseline, is_boxed, &cut), "%s", err.message);
  const grey_image *image = &cut.image;
  cr_assert_leq(abs(image->height - height), 1, "%s: %d high", outline, image->height);
  for (int y = 0; y < image->height; y++) {
    cr_assert_eq(image->pixels[y * image->width], PAPER);
    for (int x = height; x < image->width - height; x++) {
      const int grey = image->pixels[y * image->width + x];
      if (y == row) cr_assert_lt(grey, PAPER / 2, "%s: no ink at %d, %d", outline, x, y);
      if (abs(y - row) > 3) cr_assert_eq(grey, PAPER, "%s: ink at %d, %d", outline, x, y);
    }
  }
  cut_line_clear(&cut);
}

static bool in_sloping_strokes(int x, int y) { return (10 * y - x + 215) % 200 < 30; }
static bool in_a_roof(int x, int y) { return abs(y - 50 - abs(x - 100) / 5) < 2; }
static bool in_a_column(int x, int y) { return y >= 0 && x >= 103 && x < 107; }
static bool in_a_row(int x, int y) { return x >= 0 && y >= 103 && y < 107; }

Test(cut, a_sloping_line_comes_out_level_and_without_its_neighbours) {
  draw(in_sloping_strokes);
  expect_stroke("0,90 200,110 200,130 0,110", "0,104 200,124", false, 20, 10);
  expect_stroke("0,90 200,110 200,130 0,110", NULL, false, 20, 10);
  expect_stroke("0,90 200,90 200,130 0,130", "0,104 200,124", true, 20, 10);
  expect_stroke(NULL, "0,104 200,124", false, 20, 10);
  expect_stroke(NULL, "200,124 0,104", false, 20, 10);
  expect_stroke("0,90 200,110 0,110 200,130", "0,104 200,124", false, 20, 10);
}

Test(cut, a_bent_baseline_is_straightened) {
  draw(in_a_roof);
  expect_stroke("0,60 100,40 200,60 200,80 100,60 0,80", "0,75 100,55 200,75", false, 20, 10);
}

Test(cut, a_line_may_run_down_or_upside_down) {
  draw(in_a_column);
  expect_stroke("100,0 120,0 120,200 100,200", "104,0 104,200", false, 20, 15);
  draw(in_a_row);
  expect_stroke("0,100 200,100 200,120 0,120", "200,104 0,104", false, 20, 15);
  expect_stroke("0,100 200,100 200,120 0,120", "0,116 20,113", false, 20, 5);
  expect_stroke("-5,100 205,100 205,120 -5,120", "200,116 0,116", false, 20, 5);
}

Test(cut, a_part_of_a_line_is_found_on_the_page_again) {
  error_state err = {0};
  cut_line cut;
  scan.scale = (point){2, 2};
  cr_assert(try_cut(&err, "50,5 60,5 60,100 50,100", "52,5 52,100", false, &cut));
  point corners[4];
  cut_line_locate(&scan, &cut, 0.5, 1, corners);
  const box found = box_around(corners, 4);
  cr_assert(found.left == 50 && found.right == 60 && found.top == 52.5 && found.bottom == 100);
  cut_line_clear(&cut);
}

Test(cut, lines_that_cannot_be_cut_say_why) {
  scan.pixels_left = 100;
  const char *const cases[][2] = {{"300,0 400,0 400,9", "outside the page"},
                                  {"1,1 9,9", "no outline"},
                                  {"0,0 99,0 99,99", "cover the page"},
                                  {"0,0 5,0 5,5 0,5 0,0 5,0 5,5 0,5", "goes round twice"},
                                  {"1,1 1e30,1", "far off any page"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    error_state err = {0};
    cut_line cut;
    cr_assert_not(try_cut(&err, cases[i][0], NULL, false, &cut));
    expect_failure(&err, cases[i][1]);
    cut_line_clear(&cut);
  }
}
