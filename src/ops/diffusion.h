/* The diffusion ops' options. */
#pragma once

#include "base/options.h"

#include <cleat/diffusion.h>

extern const option_table diffusion_option_table;
