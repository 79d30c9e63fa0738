/* Where a batch norm's channels lie. A group takes one channel if they lie in PLANES, or a block if they are the last
 * axis, and of those one slice. */
#include "batchnorm_layout.h"

#define LAID_OUT(x) IN(float, x), IN(int, lengths), channel_layout layout
#define PASS_LAID_OUT(x) x, x##_offset, lengths, lengths_offset, layout

#define BLOCK (SLICED ? GROUP_INDEX / layout.slices : GROUP_INDEX)
#define SLICE (SLICED ? GROUP_INDEX % layout.slices : 0)
#define SLICE_EDGE(which) min((SLICE + which) * divide_up(layout.runs, layout.slices), layout.runs)

#define LENGTH_OF(run) min(layout.run_length, layout.positions - run * layout.run_length)
#define FILLED_IN(run) (HAS(lengths) ? lengths[run / layout.runs_per_example] * layout.step : LENGTH_OF(run))

/* In FOR_POSITIONS(j, run, end), a vector starts at POSITION(start, j), and WITHIN(j, end) of its elements precede
 * `end`. */
#if PLANES
#define FOR_RUNS(run) FOR_SHORT_ROWS(run, SLICE_EDGE(0), SLICE_EDGE(1), layout.run_length)
#define FOR_POSITIONS(j, run, end) FOR_ROW(j, run, end)
#define FOR_SLICES(s) FOR_VECTORS(s, 0, layout.slices)
#define RUN_START(run)                                                                                                 \
  (((run / layout.runs_per_example * layout.channels + BLOCK) * layout.runs_per_example +                              \
    run % layout.runs_per_example) *                                                                                   \
   layout.run_length)
#define SLICES_START(row) ((row * layout.channels + BLOCK) * layout.slices)
#define POSITION(start, j) (start + j)
#define WITHIN(j, end) (end - j)
#define SHARED_TYPE local float
#define channel_sum(value, shared) ((floatv)group_sum(value, shared))
#define channel_load(p) ((floatv)(*((p) + BLOCK)))
#define look_to_next_run(p)                                                                                            \
  look_ahead((p) + (layout.runs_per_example == 1 ? (long)layout.channels : 2L) * layout.run_length)
#define CHANNEL_START BLOCK
#define CHANNELS_TO_STORE (LANE == 0)
#else
#define FOR_RUNS(run) for (int run = SLICE_EDGE(0); run < SLICE_EDGE(1); run++)
#define FOR_POSITIONS(j, run, end) FOR_COLUMN_ROWS(j, 0, end)
#define FOR_SLICES(s) FOR_COLUMN_ROWS(s, 0, layout.slices)
#define RUN_START(run) (run * layout.run_length * layout.channels + CHANNEL_START)
#define SLICES_START(row) (row * layout.slices * layout.channels + CHANNEL_START)
#define POSITION(start, j) (start + j * layout.channels)
#define WITHIN(j, end) (j < end ? layout.channels - CHANNEL_START : 0)
#define SHARED_TYPE local floatv
#define channel_sum(value, shared) column_sum(value, shared)
#define channel_load(p) load((p) + CHANNEL_START, layout.channels - CHANNEL_START)
#define look_to_next_run(p) ((void)0)
#define CHANNEL_START FIRST_COLUMN_OF(BLOCK)
#define CHANNELS_TO_STORE WITHIN(ROW_LANE, 1)
#endif

#define channel_store(value, p, add) store_or_add(value, (p) + CHANNEL_START, SLICE == 0 ? CHANNELS_TO_STORE : 0, add)

/* The slices' sums are laid out as an input with a run for each `row` and a position for each slice. */
#define slice_load(p, row, s) load((p) + POSITION(SLICES_START(row), s), WITHIN(s, layout.slices))
#define slice_store(value, p, row) store(value, (p) + POSITION(SLICES_START(row), SLICE), CHANNELS_TO_STORE)
