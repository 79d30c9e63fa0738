/* A weight for each class, from a list, a mapping by class name, or the word `balanced`. */
#pragma once

#include "losses/loss.h"

/* The caller frees them. Balanced weights replace that word in the description, so that the model keeps them. */
float *read_class_weights(const loss_facts *facts, const tree *given, int ignored_label);
