/* cleat: neural network training on any OpenCL device. docs/library.md is the guide. */
#ifndef CLEAT_CLEAT_H
#define CLEAT_CLEAT_H

#include <cleat/agreement.h>
#include <cleat/axes.h>
#include <cleat/batchnorm.h>
#include <cleat/context.h>
#include <cleat/ctc.h>
#include <cleat/data.h>
#include <cleat/diffusion.h>
#include <cleat/extend.h>
#include <cleat/files.h>
#include <cleat/gru.h>
#include <cleat/image.h>
#include <cleat/layers.h>
#include <cleat/loss.h>
#include <cleat/lstm.h>
#include <cleat/model.h>
#include <cleat/norm.h>
#include <cleat/ops.h>
#include <cleat/optimizer.h>
#include <cleat/params.h>
#include <cleat/sampling.h>
#include <cleat/sequence.h>
#include <cleat/sparse.h>
#include <cleat/tape.h>
#include <cleat/tensor.h>
#include <cleat/train.h>

#endif
