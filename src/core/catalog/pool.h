/* Memory that lives as long as its catalog. Start from {0}. */
#ifndef AZ_POOL_H
#define AZ_POOL_H

#include "core/support/json.h"

struct az_pool {
  struct az_pool_block *last;
};

/* Zeroed room for `count` items. */
void *az_pool_alloc(struct az_pool *pool, size_t count, size_t size, struct az_error *err);
/* Takes the reference, also on failure, and gives `value` back. */
json_t *az_pool_keep(struct az_pool *pool, json_t *value, struct az_error *err);
const char *az_pool_text(struct az_pool *pool, const char *text, struct az_error *err);
void az_pool_free(struct az_pool *pool);

#endif
