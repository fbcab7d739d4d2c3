/* Finds the lists in a body whose members are also resources of their own, such as a network's subnets. */
#ifndef AZ_COLLECTIONS_H
#define AZ_COLLECTIONS_H

#include "core/catalog/family.h"

/* A new reference to `curated` (which may be NULL), with those lists of `type` added to `collections`. */
json_t *az_rules_with_collections(struct az_catalog *catalog, const struct az_type *type,
                                  const json_t *curated, struct az_error *err);

#endif
