/* What must not be deleted or taken over. The planner asks in each round, so a delete has been held against
 * every id that the run knows. What a resource holds may change at any time, so the gate asks that again just
 * before it deletes. Each guard gives false for a refusal. */
#ifndef AZ_GUARDS_H
#define AZ_GUARDS_H

#include "core/plan/plan.h"

/* Sets `out` to the ids of what the resource holds that is not ours. `out_along` is as in az_inquiry; the
 * gate, whose look is the last, gives none. */
enum az_outcome az_find_foreign_children(struct az_job *job, const struct az_plan *plan,
                                         const struct az_removal_step *step, json_t **out, json_t **out_along,
                                         struct az_error *err);
/* Only `force` consents to deleting them, and then only those that the plan shows. */
bool az_guard_foreign_children(const struct az_plan *plan, const struct az_removal_step *step,
                               const json_t *foreign_children, struct az_error *err);

struct az_error_source az_removal_source(const struct az_removal_step *step);

/* These two set the error, and give false. */
bool az_refuse_takeover(const char *id, struct az_error *err);
bool az_refuse_missing(const char *id, struct az_error *err);

#endif
