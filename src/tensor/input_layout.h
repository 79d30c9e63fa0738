/* What a layer, and so a model that begins with it, expects of the data in front of it. */
#pragma once

typedef enum { TAKES_ANYTHING, TAKES_FEATURES, TAKES_SEQUENCES, TAKES_IMAGES, TAKES_INDICES } input_layout;
