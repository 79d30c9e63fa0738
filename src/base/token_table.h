/* Distinct tokens, numbered from 0 in the order of their coming. */
#pragma once

#include "base/memory.h"

/* Zeroed, it is empty. */
typedef struct {
  LIST(char *) tokens;
  int *slots;        /* a hash table of their numbers plus 1 */
  size_t slot_count; /* a power of 2 */
} token_table;

/* -1 if it is absent. */
int token_find(const token_table *table, const char *token, size_t size);

/* Its number, whether it is new or not; -1 after an error. */
int token_add(error_state *err, token_table *table, const char *token, size_t size);

void token_table_clear(token_table *table);
