/* The sizes of self-attention, shared by the host and the kernels. */

/* Frames are padded with zeros to a multiple of this, which no vector or block exceeds. */
enum { FRAME_MULTIPLE = 16 };

/* For the cpu preset: a whole number of tiles of 4 or 6 rows, whose scores fit the first-level cache. */
enum { KEYS_A_BLOCK = 72 };

/* A head has `features` channels of queries, and as many of keys and of values. Rows that run along time are `pitch`
 * apart. */
typedef struct {
  int examples, heads, features;
  int frames, pitch;
  int causal;
  float scale, dropout;
} attention_layout;

/* The rows that a head keeps of each query's softmax. The last is for the backward pass. */
enum { PEAK_ROW, INVERSE_TOTAL_ROW, EXPECTATION_ROW, SOFTMAX_ROWS };
