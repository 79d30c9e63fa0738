/* The transforms of F(2x2, 3x3), from Lavin and Gray, Fast Algorithms for Convolutional Neural Networks, 2016. In their
 * terms a tile of outputs is A' [(G g G') * (B' d B)] A. Each transform is one of a line, down and then across. */

#define DEFINE_TRANSFORM(name, line, from_side, to_side)                                                               \
  INLINE void name(floatv to[to_side * to_side], const floatv from[from_side * from_side]) {                           \
    floatv down[to_side * from_side];                                                                                  \
    UNROLLED(column, from_side) line(down + column, from + column, from_side);                                         \
    UNROLLED(row, to_side) line(to + row * to_side, down + row * from_side, 1);                                        \
  }

/* B' */
INLINE void input_line(floatv *to, const floatv *from, int step) {
  to[0] = from[0] - from[2 * step];
  to[step] = from[step] + from[2 * step];
  to[2 * step] = from[2 * step] - from[step];
  to[3 * step] = from[step] - from[3 * step];
}
DEFINE_TRANSFORM(transform_input, input_line, 4, 4)

/* G */
INLINE void filter_line(floatv *to, const floatv *from, int step) {
  const floatv ends = from[0] + from[2 * step];
  to[0] = from[0];
  to[step] = 0.5f * (ends + from[step]);
  to[2 * step] = 0.5f * (ends - from[step]);
  to[3 * step] = from[2 * step];
}
DEFINE_TRANSFORM(transform_filter, filter_line, 3, 4)

/* A' */
INLINE void output_line(floatv *to, const floatv *from, int step) {
  to[0] = from[0] + from[step] + from[2 * step];
  to[step] = from[step] - from[2 * step] - from[3 * step];
}
DEFINE_TRANSFORM(restore_output, output_line, 4, 2)

/* A */
INLINE void output_gradient_line(floatv *to, const floatv *from, int step) {
  to[0] = from[0];
  to[step] = from[0] + from[step];
  to[2 * step] = from[0] - from[step];
  to[3 * step] = -from[step];
}
DEFINE_TRANSFORM(transform_output_gradient, output_gradient_line, 2, 4)

/* G' */
INLINE void filter_gradient_line(floatv *to, const floatv *from, int step) {
  const floatv middle = 0.5f * (from[step] + from[2 * step]);
  to[0] = from[0] + middle;
  to[step] = 0.5f * (from[step] - from[2 * step]);
  to[2 * step] = middle + from[3 * step];
}
DEFINE_TRANSFORM(restore_filter_gradient, filter_gradient_line, 4, 3)
