/* Moving elements without arithmetic. */
#include "common.cl"

/* Copies `rows` runs of `length` elements. Long runs are cut into pieces, so that a few of them still fill a device. */
KERNEL copy_runs(IN(float, from), int from_stride, SINK(to), int to_stride, int rows, int length, int piece_length) {
  SEEK(from), SEEK(to);
  const int pieces = divide_up(length, piece_length);
  FOR_ROWS(piece, rows * pieces, min(length, piece_length)) {
    const int row = piece / pieces;
    const int begin = piece % pieces * piece_length;
    const int count = min(piece_length, length - begin);
    FOR_ROW(i, piece, count)
      SINK_STORE(load(from + row * from_stride + begin + i, count - i), to, row * to_stride + begin + i, count - i);
  }
}

/* Each run holds `step` elements for every position along the axis that has lengths. */
KERNEL zero_padding(IN(float, x), SINK(y), IN(int, lengths), int runs, int runs_per_example, int run_length, int step) {
  SEEK(x), SEEK(y), SEEK(lengths);
  FOR_ROWS(run, runs, run_length) {
    const int start = run * run_length;
    const int filled = lengths[run / runs_per_example] * step;
    FOR_ROW(i, run, run_length) SINK_STORE(load(x + start + i, filled - i), y, start + i, run_length - i);
  }
}

/* How many windows fit in each length, as windows_within works it out on the host. */
KERNEL count_windows(IN(int, lengths), OUT(int, counts), int examples, int padding, int reach, int stride) {
  SEEK(lengths), SEEK(counts);
  FOR_LANES(example, examples) {
    const int length = lengths[example];
    const int room = length - reach + 2 * padding - 1;
    counts[example] = length == 0 || room < 0 ? 0 : room / stride + 1;
  }
}

/* The positions that each count of windows covers, as covered_by works it out. */
KERNEL count_covered(IN(int, counts), OUT(int, lengths), int examples, int padding, int reach, int stride) {
  SEEK(counts), SEEK(lengths);
  FOR_LANES(example, examples) {
    const int windows = counts[example];
    lengths[example] = windows == 0 ? 0 : max((windows - 1) * stride + reach + 1 - 2 * padding, 0);
  }
}
