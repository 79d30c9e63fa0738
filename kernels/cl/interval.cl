/* Dividing a range evenly. */

typedef struct {
  int begin, end;
} interval;

INLINE interval part_of(int count, int part, int parts) {
  const interval found = {(long)count * part / parts, (long)count * (part + 1) / parts};
  return found;
}
