/* How kernels are shaped for a device. GPUs want many narrow work-items, CPUs a few that stream wide vectors. */
#pragma once

#include "runtime/device.h"

typedef enum { PRESET_CPU, PRESET_GPU } preset_kind;
typedef enum { ENGINE_NATIVE, ENGINE_CLBLAST } matmul_engine;

extern const char *const preset_names[], *const engine_names[];

typedef struct {
  preset_kind kind;
  matmul_engine engine;
  int width;        /* floats in a kernel's vector */
  int group;        /* work-items in a group, a power of two; a kernel that allows fewer gets fewer */
  int share;        /* elements that make a group worth starting */
  int columns;      /* that a group takes when it sums down a matrix */
  int tile_rows;    /* of the register tile under the cpu preset */
  int tile_vectors; /* across that tile */
  int scratch;      /* floats of local memory that a cpu-preset kernel may pack operands into */
} preset;

/* The device's defaults, unless $CLEAT_PRESET or $CLEAT_MATMUL says otherwise. */
bool preset_choose(error_state *err, const device_info *device, preset *chosen);
