/* Kraken's description of a network, such as "[1,120,0,1 Cr3,13,32 Mp2,2 S1(1x0)1,3 Lbx200 O1c80]", as layers. */
#pragma once

#include "base/tree.h"

typedef struct {
  int height;
  tree *layers; /* which the caller destroys, even after a failure. Each has Kraken's name for it. */
} vgsl_network;

bool vgsl_read(error_state *err, const char *specification, const char *origin, vgsl_network *network);
