/* Copies of a value with some places changed. Each gives a new reference, or NULL when out of memory. What
 * does not change is shared, and a secret stays one. */
#ifndef AZ_REWRITE_H
#define AZ_REWRITE_H

#include "core/model/schema/lookup.h"

typedef json_t *az_rewrite(const json_t *value, const void *context);

/* Changes what lies at a dotted path, in which `*` is any item or key. Nothing changes if nothing is there.
 */
json_t *az_rewrite_at(const json_t *value, const char *path, az_rewrite *change, const void *context);
/* Takes out the member at a dotted path, if it is there. */
json_t *az_rewrite_without(const json_t *value, const char *path);
/* Puts `fallback` at a dotted path, unless something is there, or an Output on the way may yet supply it. */
json_t *az_rewrite_default(const json_t *value, const char *path, const json_t *fallback);

/* Changes each member or item of `value`, given its schema and its key (NULL in an array). */
typedef json_t *az_rewrite_child(const struct az_schema *schema, const char *key, const json_t *child);
json_t *az_rewrite_children(const struct az_schema *schema, const json_t *value, az_rewrite_child *change);

/* A shallow copy of an object; an empty object for anything else. */
json_t *az_object_copy(const json_t *object);

#endif
