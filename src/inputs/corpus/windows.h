/* Running text, cut into windows whose targets are their next tokens. */
#pragma once

#include "inputs/vocabulary.h"

/* From files, folders of .txt files and memory. No window spans two of them. The tokens have the reader's numbers. */
cleat_dataset *read_windows(cleat_context *ctx, input_source source, text_encoding saved_as, int window,
                            token_reader *reader, const listener *notices);
