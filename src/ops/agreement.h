/* The agreement losses' options. */
#pragma once

#include "base/options.h"

#include <cleat/agreement.h>

extern const option_table agreement_option_table;
