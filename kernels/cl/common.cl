/* What every kernel shares: arguments, vectors of WIDTH floats, and groups of GROUP work-items.
 *
 * A kernel is written once. Under the cpu preset a group is one work-item that streams wide vectors; under the gpu
 * preset it is many work-items with one float each, so that neighbours touch neighbouring addresses. */

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

/* A tensor arrives as a buffer and an offset, which is negative if the tensor is absent. SEEK applies the offset. */
#define IN(type, x) global const type *x, int x##_offset
#define OUT(type, x) global type *x, int x##_offset
#define HAS(x) (x##_offset >= 0)
#define SEEK(x) (x += max(x##_offset, 0))

/* An output that is either overwritten or added to. */
#define SINK(x) OUT(float, x), int x##_adds
#define SINK_STORE(value, x, i, available) store_or_add(value, x + (i), available, x##_adds)

#if WIDTH == 1
typedef float floatv;
typedef int intv;
typedef uint uintv;
#define VECTOR_OF(name) name
#else
typedef JOIN(float, WIDTH) floatv;
typedef JOIN(int, WIDTH) intv;
typedef JOIN(uint, WIDTH) uintv;
#define VECTOR_OF(name) JOIN(name, WIDTH)
#endif
#define as_floatv VECTOR_OF(as_float)
#define as_intv VECTOR_OF(as_int)
#define as_uintv VECTOR_OF(as_uint)
#define convert_floatv VECTOR_OF(convert_float)

typedef union {
  floatv whole;
  float elements[WIDTH];
} vector_parts;

/* Each element's position within a vector, as a list of f(position) and as a vector. */
#define EACH_OF_1(f) f(0)
#define EACH_OF_4(f) f(0), f(1), f(2), f(3)
#define EACH_OF_8(f) EACH_OF_4(f), f(4), f(5), f(6), f(7)
#define EACH_OF_16(f) EACH_OF_8(f), f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)
#define EACH_PLACE(f) JOIN(EACH_OF_, WIDTH)(f)
#define ITSELF(i) i
#define PLACES ((intv)(EACH_PLACE(ITSELF)))

/* A vector whose element i is element place(i) of `a` followed by `b`. */
#ifdef __clang__
#define PICK(a, b, place) __builtin_shufflevector(a, b, EACH_PLACE(place))
#else
#define PICK(a, b, place) shuffle2(a, b, (uintv)(EACH_PLACE(place)))
#endif
#define EVENS(i) 2 * i
#define ODDS(i) 2 * i + 1

#if WIDTH == 1 || defined(__clang__)
/* PoCL's vload and vstore come out as several narrow moves. */
typedef floatv __attribute__((aligned(4))) unaligned_floatv;
#define load_whole(space, p) (*(space const unaligned_floatv *)(p))
#define store_whole(space, value, p) (*(space unaligned_floatv *)(p) = (value))
#else
#define load_whole(space, p) JOIN(vload, WIDTH)(0, p)
#define store_whole(space, value, p) JOIN(vstore, WIDTH)(value, 0, p)
#endif

/* Asks a CPU for a cache line ahead of its use. PoCL's own prefetch does nothing. */
#if WIDTH > 1 && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define look_ahead(p) __builtin_prefetch((const void *)(uintptr_t)(p))
#else
#define look_ahead(p) ((void)0)
#endif

/* load and store touch only the first `available` elements, which may be any number. Missing ones read as 0. */
#if WIDTH == 16 && defined(__clang__) && defined(__AVX512F__)
/* OpenCL C has no masked access, and on short rows the loop below takes longer than the arithmetic. */
INLINE ushort first_places(int count) { return (ushort)((1 << (count > 0 ? count : 0)) - 1); }

INLINE floatv load_part(global const float *p, int available) {
  return __builtin_ia32_loadups512_mask((const float *)(uintptr_t)p, (floatv)0.0f, first_places(available));
}

INLINE void store_part(floatv value, global float *p, int available) {
  __builtin_ia32_storeups512_mask((float *)(uintptr_t)p, value, first_places(available));
}
#elif WIDTH == 8 && defined(__clang__) && defined(__AVX2__)
INLINE floatv load_part(global const float *p, int available) {
  return __builtin_ia32_maskloadps256((const floatv *)(uintptr_t)p, PLACES < available);
}

/* AMD's masked store is slower than these three. */
INLINE void store_part(floatv value, global float *p, int available) {
  typedef float4 __attribute__((aligned(4))) unaligned_float4;
  typedef float2 __attribute__((aligned(4))) unaligned_float2;
  if (available <= 0) return;
  if (available & 4) *(global unaligned_float4 *)p = value.lo, value.lo = value.hi, p += 4;
  if (available & 2) *(global unaligned_float2 *)p = value.s01, value.s01 = value.s23, p += 2;
  if (available & 1) *p = value.s0;
}
#else
INLINE floatv load_part(global const float *p, int available) {
  vector_parts part = {(floatv)0.0f};
  _Pragma("unroll 1") for (int i = 0; i < available && WIDTH > 1; i++) part.elements[i] = p[i];
  return part.whole;
}

INLINE void store_part(floatv value, global float *p, int available) {
  const vector_parts part = {value};
  _Pragma("unroll 1") for (int i = 0; i < available && WIDTH > 1; i++) p[i] = part.elements[i];
}
#endif

INLINE floatv load(global const float *p, int available) {
  return available >= WIDTH ? load_whole(global, p) : load_part(p, available);
}

INLINE void store(floatv value, global float *p, int available) {
  if (available >= WIDTH)
    store_whole(global, value, p);
  else
    store_part(value, p, available);
}

INLINE void store_or_add(floatv value, global float *p, int available, bool add) {
  store(add ? value + load(p, available) : value, p, available);
}

/* Selects rather than multiplies, so that NaN in the other elements is dropped. */
INLINE floatv keep_first(floatv value, int count, float otherwise) {
  return PLACES < count ? value : (floatv)otherwise;
}

/* Unlike fmax and clamp, these let NaN in `x` through, so that divergence shows. */
INLINE floatv at_least(floatv x, floatv low) { return x < low ? low : x; }
INLINE floatv at_most(floatv x, floatv high) { return x > high ? high : x; }
INLINE floatv within(floatv x, float limit) { return at_most(at_least(x, -limit), limit); }

INLINE float quad_element(float4 four, int i) {
  return i == 0 ? four.s0 : i == 1 ? four.s1 : i == 2 ? four.s2 : four.s3;
}

INLINE int divide_up(int count, int divisor) { return (count + divisor - 1) / divisor; }

#if GROUP == 1
#define LANE 0
#define group_barrier()
#define local_barrier()
#else
#define LANE ((int)get_local_id(0))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define local_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#endif
#define GROUP_INDEX ((int)get_group_id(0))

/* Where this group's equal share of `count` things starts (which = 0) and ends (which = 1). */
INLINE int share_edge(int count, int which) {
  return (int)min((uint)(GROUP_INDEX + which) * (uint)divide_up(count, (int)get_num_groups(0)), (uint)count);
}

/* The whole group takes each `i` of its share together, so the body may hold barriers. */
#define FOR_SHARE(i, count) for (int i = share_edge(count, 0), i##_end = share_edge(count, 1); i < i##_end; i++)

/* If the host defines CREW_SIZE, the group splits into crews of that many, which take a short row each and keep in
 * step. Otherwise the whole group is one crew. */
#if defined(CREW_SIZE) && CREW_SIZE < GROUP
#define CREW CREW_SIZE
#define CREW_LANE (LANE & (CREW - 1))
#define CREW_INDEX (LANE / CREW)
#else
#define CREW GROUP
#define CREW_LANE LANE
#define CREW_INDEX 0
#endif

/* As FOR_SHARE, with a row for each crew. A crew that is left over repeats the last row with `spare` set, and must then
 * write nothing. The inner loop runs once, to declare the two. */
#define FOR_CREWS(row, spare, count)                                                                                   \
  for (int first_row = share_edge(count, 0), end_row = share_edge(count, 1); first_row < end_row;                      \
       first_row += GROUP / CREW)                                                                                      \
    for (int wanted = first_row + CREW_INDEX, row = min(wanted, end_row - 1), spare = wanted >= end_row, once = 1;     \
         once; once = 0)

/* A crew's work-items divide a range between them, an element or a vector at a time. */
#define FOR_LANES(i, count) for (int i = CREW_LANE; i < (count); i += CREW)
#define FOR_VECTORS(i, begin, end) for (int i = (begin) + CREW_LANE * WIDTH; i < (end); i += CREW * WIDTH)

/* A power of two that is enough work-items for a row, or else the whole group. */
INLINE int lanes_for_row(int length) {
  return GROUP == 1 ? 1 : 1 << (32 - clz(clamp(divide_up(length, WIDTH), 1, GROUP) - 1));
}

/* A crew divides lines of `length` elements between its work-items, and takes several at a time if they are short. */
#define FOR_SHORT_LINES(line, i, count, length)                                                                        \
  for (int line##_lanes = min(lanes_for_row(length), CREW), line = CREW_LANE / line##_lanes; line < (count);           \
       line += CREW / line##_lanes)                                                                                    \
    for (int i = (CREW_LANE & (line##_lanes - 1)) * WIDTH; i < (length); i += line##_lanes * WIDTH)

/* The group takes several rows at a time if they are short. `row##_lanes` work-items have each row, and this one is
 * number `row##_lane` among them. Rows go their own ways, so the body may hold no barrier. */
#define FOR_SHORT_ROWS(row, begin, end, length)                                                                        \
  for (int row##_lanes = lanes_for_row(length), row##_lane = LANE & (row##_lanes - 1),                                 \
           row = (begin) + LANE / row##_lanes, row##_end = (end);                                                      \
       row < row##_end; row += GROUP / row##_lanes)

/* The same over all the groups. If they outnumber the rows, as they do for long ones, several groups have each row. */
#if GROUP == 1
#define FOR_ROWS(row, count, length) FOR_SHORT_ROWS(row, share_edge(count, 0), share_edge(count, 1), length)
#else
#define FOR_ROWS(row, count, length)                                                                                   \
  for (int row##_groups = (int)get_num_groups(0) / (count),                                                            \
           row##_lanes = row##_groups > 1 ? row##_groups * GROUP : lanes_for_row(length),                              \
           row##_lane = row##_groups > 1 ? GROUP_INDEX % row##_groups * GROUP + LANE : LANE & (row##_lanes - 1),       \
           row = row##_groups > 1 ? GROUP_INDEX / row##_groups : share_edge(count, 0) + LANE / row##_lanes,            \
           row##_end = row##_groups > 1 ? min(row + 1, count) : share_edge(count, 1);                                  \
       row < row##_end; row += max(GROUP / row##_lanes, 1))
#endif

/* Within either of those, the work-items that have `row` divide a range between them, a vector at a time. */
#define FOR_ROW(i, row, end) for (int i = row##_lane * WIDTH; i < (end); i += row##_lanes * WIDTH)

/* All the groups divide `count` elements between them, a vector at a time. */
#define FOR_ELEMENTS(i, count)                                                                                         \
  for (int i = (share_edge(divide_up(count, WIDTH), 0) + LANE) * WIDTH,                                                \
           i##_end = share_edge(divide_up(count, WIDTH), 1) * WIDTH;                                                   \
       i < i##_end; i += GROUP * WIDTH)
