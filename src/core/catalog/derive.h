/* API versions that a curated rule describes as differences from another (azure.VersionRule). */
#ifndef AZ_DERIVE_H
#define AZ_DERIVE_H

#include "core/catalog/catalog.h"
#include "core/catalog/pool.h"

/* `body` with the rule's `set` and `remove` applied. Only the schemas along their paths are copied. */
const struct az_schema *az_derive(const struct az_schema *body, const json_t *rule, struct az_pool *pool,
                                  struct az_error *err);

#endif
