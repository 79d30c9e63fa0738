#include "losses/edits.h"
#include "support/device.h"

Test(edits, are_fewest_and_ranked) {
  error_state err = {0};
  edit_list edits = {0};
  edit_list steps = {0};
  cr_assert(align_symbols(&err, (int32_t[]){1, 2, 3, 4, 2}, 5, (int32_t[]){2, 3, 4, 7}, 4, &steps));
  cr_assert(steps.count == 5 && steps.items[0].got == NO_SYMBOL && add_edits(&err, &steps, &edits));
  cr_assert(align_symbols(&err, (int32_t[]){2}, 1, (int32_t[]){7}, 1, &steps) && add_edits(&err, &steps, &edits));
  cr_assert(align_symbols(&err, NULL, 0, (int32_t[]){9}, 1, &steps) && add_edits(&err, &steps, &edits));
  free(steps.items);
  rank_edits(&edits);
  const edit expected[] = {{2, 7, 2}, {NO_SYMBOL, 9, 1}, {1, NO_SYMBOL, 1}};
  cr_assert_eq(edits.count, COUNT_OF(expected));
  cr_assert_arr_eq(edits.items, expected, sizeof expected);
  free(edits.items);
}
