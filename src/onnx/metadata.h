/* What a program needs besides the graph: how to prepare its inputs, and what its outputs stand for. */
#pragma once

#include "model/model.h"
#include "onnx/writer.h"

void describe_model(onnx_writer *w, const model *m);
