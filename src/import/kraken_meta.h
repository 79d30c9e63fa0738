/* What a Kraken file's metadata says of its recogniser. */
#pragma once

#include "import/vgsl.h"
#include "io/safetensors.h"

typedef struct {
  int32_t character;
  int label;
} codec_entry;

typedef struct {
  char *prefix; /* of its tensors' names */
  vgsl_network network;
  LIST(codec_entry) codec; /* in rising order of character */
  bool reads_boxes;        /* and not lines with baselines */
  bool is_bilevel;
} kraken_meta;

/* Clear it even after a failure. An error does not name the file. */
bool kraken_meta_read(error_state *err, const safetensors *file, kraken_meta *meta);
void kraken_meta_clear(kraken_meta *meta);
