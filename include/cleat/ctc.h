/* Connectionist temporal classification (Graves 2006), on logits [B, T, C] that include the blank.
 * Input and label lengths come with the tensors: see cleat_with_lengths. */
#ifndef CLEAT_CTC_H
#define CLEAT_CTC_H

#include <cleat/tape.h>

CLEAT_BEGIN_DECLARATIONS

typedef enum { CLEAT_BLANK_FIRST, CLEAT_BLANK_LAST } cleat_blank;

typedef struct {
  size_t size;
  cleat_blank blank;
  bool zero_infinity; /* a sequence too short for its labels has the loss 0, and not infinity */
  int beam_width;     /* for decoding: 0 is greedy, and anything more a prefix beam search */
} cleat_ctc_options;

CLEAT_API void cleat_ctc_options_init_sized(cleat_ctc_options *options, size_t size);
#define cleat_ctc_options_init(options) cleat_ctc_options_init_sized(options, sizeof *(options))

/* Each sequence's loss, [B], for int32 labels [B, L]. The usual objective is its cleat_mean. */
CLEAT_API cleat_tensor *cleat_ctc(cleat_tape *tape, cleat_tensor *logits, cleat_tensor *labels,
                                  const cleat_ctc_options *options);

/* Only the library makes these, so later releases may add fields. */
typedef struct {
  int length;
  int32_t *labels;
  int32_t *frames;    /* where each label is likeliest, on the best path that spells them */
  float *confidences; /* its probability there */
  double log_prob;    /* of the best path if greedy, and of all the paths that the beam kept otherwise */
} cleat_transcript;

typedef struct cleat_decoding cleat_decoding;

/* Waits for the device, and decodes on the host. */
CLEAT_API cleat_decoding *cleat_ctc_decode(const cleat_tensor *logits, const cleat_ctc_options *options);
CLEAT_API void cleat_decoding_destroy(cleat_decoding *decoding);

/* It belongs to the decoding. NULL after an error. */
CLEAT_API const cleat_transcript *cleat_decoding_at(const cleat_decoding *decoding, int sequence);

CLEAT_END_DECLARATIONS

#endif
