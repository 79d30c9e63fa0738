/* Sums and maxima over a group, or over each of its crews, in a fixed order. Every work-item must call them, and each
 * gets the result. `shared` is GROUP floats of local memory. */

#define ADD(a, b) ((a) + (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

#define FOLD_4(combine, v) combine(combine((v).s0, (v).s2), combine((v).s1, (v).s3))
#define FOLD_8(combine, v) FOLD_4(combine, combine((v).lo, (v).hi))
#define FOLD_16(combine, v) FOLD_8(combine, combine((v).lo, (v).hi))
#define FOLD_1(combine, v) (v)

#define DEFINE_REDUCTION(name, combine)                                                                                \
  INLINE float JOIN(vector_, name)(floatv value) { return JOIN(FOLD_, WIDTH)(combine, value); }                        \
                                                                                                                       \
  INLINE float JOIN(lanes_, name)(float value, local float *shared) {                                                  \
    if (GROUP == 1) return value;                                                                                      \
    shared += LANE - CREW_LANE;                                                                                        \
    shared[CREW_LANE] = value;                                                                                         \
    group_barrier();                                                                                                   \
    if (CREW > FOLDERS) {                                                                                              \
      if (CREW_LANE < FOLDERS) {                                                                                       \
        for (int i = CREW_LANE + FOLDERS; i < CREW; i += FOLDERS) value = combine(value, shared[i]);                   \
        shared[CREW_LANE] = value;                                                                                     \
      }                                                                                                                \
      group_barrier();                                                                                                 \
    }                                                                                                                  \
    value = shared[0];                                                                                                 \
    for (int i = 1; i < FOLDERS; i++) value = combine(value, shared[i]);                                               \
    group_barrier();                                                                                                   \
    return value;                                                                                                      \
  }                                                                                                                    \
                                                                                                                       \
  INLINE float JOIN(group_, name)(floatv value, local float *shared) {                                                 \
    return JOIN(lanes_, name)(JOIN(vector_, name)(value), shared);                                                     \
  }

/* Two rounds with this many partial results take fewer barriers than halving does. */
#define FOLDERS (CREW < 16 ? CREW : 16)

DEFINE_REDUCTION(sum, ADD)
DEFINE_REDUCTION(largest, LARGER)
