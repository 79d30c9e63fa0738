/* The losses' options. */
#pragma once

#include "base/options.h"

#include <cleat/loss.h>

extern const option_table loss_option_table, cross_entropy_option_table;
