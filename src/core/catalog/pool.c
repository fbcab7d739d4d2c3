#include "core/catalog/pool.h"
#include <stdlib.h>
#include <string.h>

struct az_pool_block {
  struct az_pool_block *previous;
  json_t *kept;
  max_align_t room[];
};

void *az_pool_alloc(struct az_pool *pool, size_t count, size_t size, struct az_error *err) {
  struct az_pool_block *block = calloc(1, sizeof(*block) + count * size);
  if (!block) return az_fail_memory(err), NULL;
  block->previous = pool->last;
  pool->last = block;
  return block->room;
}

json_t *az_pool_keep(struct az_pool *pool, json_t *value, struct az_error *err) {
  if (value && az_pool_alloc(pool, 0, 0, err)) return pool->last->kept = value;
  json_decref(value);
  return az_fail_memory(err), NULL;
}

const char *az_pool_text(struct az_pool *pool, const char *text, struct az_error *err) {
  size_t size = strlen(text) + 1;
  char *copy = az_pool_alloc(pool, size, 1, err);
  return copy ? memcpy(copy, text, size) : NULL;
}

void az_pool_free(struct az_pool *pool) {
  while (pool->last) {
    struct az_pool_block *block = pool->last;
    pool->last = block->previous;
    json_decref(block->kept);
    free(block);
  }
}
