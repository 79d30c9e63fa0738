/* The workloads that are whole networks, each built from a description as a user's would be. */
#pragma once

#include "tune/workloads.h"

void prepare_resnet(bench *b, const int *sizes, bool variant);
void prepare_mobilenet(bench *b, const int *sizes, bool variant);
void prepare_text_cnn(bench *b, const int *sizes, bool variant);
void prepare_transformer(bench *b, const int *sizes, bool variant);
