/* How a cpu-preset product is divided, shared by the host and the kernel. */

/* The deepest slab of a transposed a. */
enum { STRIDED_SLAB = 256 };

typedef struct {
  int down, across; /* blocks of c */
  int slab;         /* steps of k at a time, a multiple of the vector width */
} product_blocks;
