/* Starting from another model's weights, whose classes and features may differ. */
#pragma once

#include "io/safetensors.h"
#include "model/model.h"

typedef struct {
  safetensors file;
  tree *description;  /* NULL for a file of weights alone */
  encoding input;     /* without a type in that case */
  bool replaces_head; /* the model's last layer with weights starts afresh */
  const tree *layers; /* the new model's as they were written, with any `vectors` */
} starting_point;

/* `layout` is the new model's. Close it even after a failure. */
bool starting_point_open(error_state *err, const char *path, input_layout layout, starting_point *start);
void starting_point_close(starting_point *start);

/* Loads whichever of the model's tensors the file has. The model then answers as the old one on all that they share. */
bool model_start_from(model *m, starting_point *start, const listener *notices);
