#include "base/token_table.h"

#include "base/hash.h"
#include "base/text.h"

/* The token's own, or else the empty one that it would take. */
static int *find_slot(const token_table *table, const char *token, size_t size) {
  for (uint64_t place = hash_bytes(HASH_START, token, size);; place++) {
    int *slot = &table->slots[place & (table->slot_count - 1)];
    if (*slot == 0) return slot;
    const char *held = table->tokens.items[*slot - 1];
    if (strncmp(held, token, size) == 0 && held[size] == '\0') return slot;
  }
}

int token_find(const token_table *table, const char *token, size_t size) {
  return table->slots ? *find_slot(table, token, size) - 1 : -1;
}

static bool grow(error_state *err, token_table *table) {
  enum { FEWEST_SLOTS = 256 };
  const size_t count = table->slots ? 2 * table->slot_count : FEWEST_SLOTS;
  int *slots = NEW(err, int, count);
  if (!slots) return false;
  free(table->slots);
  table->slots = slots;
  table->slot_count = count;
  for (int i = 0; i < table->tokens.count; i++) {
    const char *token = table->tokens.items[i];
    *find_slot(table, token, strlen(token)) = i + 1;
  }
  return true;
}

int token_add(error_state *err, token_table *table, const char *token, size_t size) {
  const bool is_crowded = 2 * (size_t)table->tokens.count >= table->slot_count;
  if (is_crowded && !grow(err, table)) return -1;
  int *slot = find_slot(table, token, size);
  if (*slot) return *slot - 1;
  char *copy = RESERVE(err, table->tokens, 1) ? NEW(err, char, size + 1) : NULL;
  if (!copy) return -1;
  table->tokens.items[table->tokens.count++] = memcpy(copy, token, size);
  *slot = table->tokens.count;
  return *slot - 1;
}

void token_table_clear(token_table *table) {
  for (int i = 0; i < table->tokens.count; i++) free(table->tokens.items[i]);
  free(table->tokens.items);
  free(table->slots);
  *table = (token_table){0};
}
