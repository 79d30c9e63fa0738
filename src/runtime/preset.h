/* How kernels are fitted to a device. GPUs want many narrow work-items, CPUs a few that stream wide vectors. */
#pragma once

#include "runtime/device.h"

typedef enum { PRESET_CPU, PRESET_GPU } preset_kind;

/* The last gives CLBlast the products that it serves well, and our own kernel the rest. */
typedef enum { ENGINE_NATIVE, ENGINE_CLBLAST, ENGINE_AUTO } matmul_engine;

/* The ways to convolve, and to run a recurrence through time. "Auto" takes the first that suits the case. */
typedef enum {
  CONV_AUTO,
  CONV_POINTWISE,
  CONV_WINOGRAD,
  CONV_DIRECT,
  CONV_PHASES,
  CONV_INTERLEAVED,
  CONV_INDIRECT,
  CONV_SHALLOW,
  CONV_IMPLICIT,
  CONV_UNFOLDED,
  CONV_DEPTHWISE,
  CONV_ALGORITHMS
} conv_choice;
typedef enum {
  RECURRENCE_AUTO,
  RECURRENCE_SWEEP,
  RECURRENCE_RESIDENT,
  RECURRENCE_TILED,
  RECURRENCE_STEPWISE,
  RECURRENCE_ALGORITHMS
} recurrence_choice;

/* Kernels that have one geometry, and are tuned together. */
typedef enum {
  FAMILY_ELEMENTWISE,
  FAMILY_MATMUL,
  FAMILY_CONV,
  FAMILY_POOL,
  FAMILY_BATCHNORM,
  FAMILY_RECURRENCE,
  FAMILY_LOSS,
  FAMILY_CTC,
  FAMILY_OPTIMIZER,
  FAMILY_ATTENTION,
  FAMILIES
} kernel_family;

typedef enum {
  PRODUCT_SMALL, /* bound by the cost of a launch, as an LSTM's time step is */
  PRODUCT_DEEP,  /* a few long sums, as in a convolution's weight gradient */
  PRODUCT_THIN,  /* with one short side */
  PRODUCT_LARGE,
  PRODUCT_CLASSES
} product_class;

extern const char *const preset_names[], *const engine_names[];
extern const char *const conv_algorithm_names[], *const recurrence_algorithm_names[];

typedef struct {
  int width;        /* floats in a kernel's vector */
  int group;        /* work-items in a group, a power of two; a kernel that allows fewer gets fewer */
  int share;        /* elements that make a group worth starting */
  int tile_rows;    /* of the register tile under the cpu preset */
  int tile_vectors; /* across that tile */
} kernel_geometry;

typedef struct {
  int engine; /* a matmul_engine */
  int square; /* the side of the part of a product that a gpu-preset group makes; 0 chooses by its size */
} product_plan;

/* CLBlast's parameters, under its own names. A set that is all zeros leaves CLBlast's choice alone. */
typedef struct {
  struct {
    int WGD, MDIMCD, NDIMCD, KWID, VWMD, VWND, PADA, PADB;
  } direct;
  struct {
    int MWG, NWG, KWG, MDIMC, NDIMC, KWI, VWM, VWN, SA, SB, STRM, STRN, GEMMK, KREG;
  } padded;
  int padded_from; /* the side of the smallest cube that takes the padded path */
} clblast_parameters;

typedef struct {
  preset_kind kind;
  matmul_engine engine; /* the default, from which a class of product may differ */
  int scratch;          /* floats of local memory that a cpu-preset kernel may pack operands into */
  kernel_geometry geometries[FAMILIES];
  product_plan products[PRODUCT_CLASSES];
  clblast_parameters clblast;
  int conv_algorithm, recurrence_algorithm; /* a conv_choice and a recurrence_choice, each taken wherever it serves */
  int resident_units;     /* the most for which "auto" takes the resident recurrence; 0 for the default */
  int resident_sequences; /* that one of its groups carries; 0 chooses by the batch */
} preset;

/* The device's defaults, unless $CLEAT_PRESET or $CLEAT_MATMUL says otherwise. */
bool preset_choose(error_state *err, const device_info *device, preset *chosen);

/* Whether those variables are set. */
bool preset_is_forced(void);
bool engine_is_forced(void);

void preset_use_engine(preset *chosen, matmul_engine engine);

static inline bool uses_register_tiles(const preset *settings) {
  return settings->kind == PRESET_CPU && settings->engine == ENGINE_NATIVE;
}

/* Whether any class of product may. */
bool uses_engine(const preset *settings, matmul_engine engine);

kernel_family family_of(const char *kernel_file);

/* The columns that a group takes when it sums down a matrix. */
int columns_of(const kernel_geometry *geometry);
