/* The body of an update. A PUT replaces tags and collections as a whole, so it must carry what others have
 * put there. Each function gives a new reference, or NULL when out of memory. */
#ifndef AZ_MERGE_H
#define AZ_MERGE_H

#include "core/catalog/catalog.h"
#include "core/model/seal.h"

/* `body` with the tags, members and create-only fields of `live` that it does not have. A tag or member
 * that stands in one of the `former` declarations is ours, and goes. `live` has no read-only fields. */
json_t *az_merge_foreign(const struct az_type *type, const struct az_seal *seal, const json_t *body,
                         const json_t *former, const json_t *live);

/* `body` with the values that `source` has at these patterns (model/path.h). */
json_t *az_merge_ignored(const json_t *body, const json_t *source, const json_t *patterns);

/* `body` with those of `tags` that it does not set itself. */
json_t *az_merge_tags(const json_t *body, const json_t *tags);

#endif
