/* Values that Azure changes by itself (the rules `movedByAzure` and `movedBy`), such as the size of a pool
 * that scales. They are no drift, and an update sends Azure's value unless the program has changed its own.
 */
#ifndef AZ_ARM_MOVED_H
#define AZ_ARM_MOVED_H

#include "core/model/diff/diff.h"
#include "core/providers/arm/sharing.h"

bool az_may_move(const struct az_type *type);

/* Looks for a mover that is not the stack's, if one could explain a difference in `read` or if an update (of
 * which `changes` tells) would undo its work. One listing serves the run. Sets `out` if it finds one. */
enum az_outcome az_moved_seek(struct az_job *job, const struct az_subject *subject,
                              const struct az_read_result *read, const json_t *changes, bool *out,
                              struct az_error *err);
/* Gives Azure, in a map of owners, the values that such a mover has moved. False when out of memory. */
bool az_moved_enter(const struct az_sharing *sharing, const json_t *answer, json_t *owners);

/* A new array of `ignored` (patterns, or NULL) and of the places that are Azure's for now: the rule's
 * condition holds in the declaration and in Azure, or it has a mover, and the value has not been
 * edited. NULL when out of memory. */
json_t *az_moved_patterns(const struct az_sharing *sharing, const struct az_sides *sides,
                          const json_t *ignored);

/* A new reference to the baseline, with the applied value wherever Azure was free to move it. Once it no
 * longer is, the difference shows as drift. */
json_t *az_moved_back(const struct az_sharing *sharing, const struct az_sides *sides);

#endif
