#include "base/random.h"
#include "ops/batchnorm.h"
#include "support/device.h"

SUITE(options);
SUITE(random);

Test(options, a_struct_from_an_older_release_gets_defaults_for_the_rest) {
  cleat_batchnorm_options older;
  cleat_batchnorm_options whole;
  memset(&older, 0xff, sizeof older);
  cleat_batchnorm_options_init_sized(&older, offsetof(cleat_batchnorm_options, eps));
  older.momentum = 0.5;
  error_state err = {0};
  cr_assert(options_adopt(&err, &batchnorm_option_table, &whole, &older), "%s", err.message);
  cr_assert(whole.momentum == 0.5 && whole.eps == 1e-5 && whole.activation == CLEAT_IDENTITY);
  cr_assert_eq(older.channel_axis, -1, "the init call wrote past the struct's size");
}

Test(options, bad_values_are_named) {
  cleat_batchnorm_options given = {0};
  cleat_batchnorm_options whole;
  error_state err = {0};
  options_adopt(&err, &batchnorm_option_table, &whole, &given);
  expect_failure(&err, "did not come from their init call");
  cleat_batchnorm_options_init(&given);
  given.eps = NAN;
  options_adopt(&err, &batchnorm_option_table, &whole, &given);
  expect_failure(&err, "batchnorm: eps must be above 0");
  const char *const cases[][3] = {{"eps", "1e-50", "too small for float32"},
                                  {"eps", "0x1p3", "must be a number"},
                                  {"momentum", "0,5", "must be a number"},
                                  {"channel_axis", "1.5", "whole number"},
                                  {"scale", "expo", "did you mean \"exp\""}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    option_parse(&err, option_find(&batchnorm_option_table, cases[i][0]), &whole, cases[i][1]);
    expect_failure(&err, cases[i][2]);
  }
}

Test(random, philox_gives_its_published_answer) {
  uint32_t block[4];
  philox((uint32_t[]){0xa4093822, 0x299f31d0}, (uint32_t[]){0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, block);
  cr_assert_arr_eq(block, ((uint32_t[]){0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}), sizeof block);
}
