/* What the curated rules say of values that cannot change in place, or only one way. A replacement loses
 * data, so it takes a declared value that is edited in a way that Azure is known to refuse. Whatever is less
 * certain is an update, which Azure may refuse and which then loses nothing. */
#ifndef AZ_FIXED_H
#define AZ_FIXED_H

#include "core/model/diff/diff.h"
#include "core/model/diff/path.h"

/* Why this edit needs a new resource, or NULL. `had_value` tells that there is a value to go from: one that
 * was declared, or that an import finds. */
const char *az_fixed_refusal(const struct az_rules *rules, const struct az_trail *trail,
                             const struct az_sides *sides, bool had_value);

/* Whether the place is a map whose keys may be added but not removed. */
bool az_fixed_keys(const struct az_rules *rules, const struct az_trail *trail);

/* Whether Azure shows nothing here, and the declarations at most spell out what that stands for. */
bool az_only_implied(const struct az_rules *rules, const struct az_trail *trail,
                     const struct az_sides *sides);

/* Whether Azure adds this item by itself to the list at `trail`. */
bool az_is_appended(const struct az_rules *rules, const struct az_trail *trail, const json_t *item);

/* A new reference to the body of an update, less the implied values that `answer` lacks: Azure may refuse
 * even to be told them. NULL when out of memory. */
json_t *az_without_implied(const struct az_rules *rules, const json_t *body, const json_t *answer);

/* Whether Azure may well refuse this entry of az_diff, although it is planned as an update. */
bool az_change_is_doubtful(const struct az_rules *rules, const json_t *change);

/* Whether Azure's refusal says that a value can never change, and not that it cannot for now. */
bool az_says_fixed(const struct az_error *refusal);

#endif
