/* Holds what a step comes to, once more is known, against what the confirmed plan showed of it. The gate asks
 * before each change, and the planner asks of a later round. What gives false has set the error. */
#ifndef AZ_PLAN_SHOWN_H
#define AZ_PLAN_SHOWN_H

#include "core/plan/plan.h"

/* Puts back into a body that has been worked out again the values that `shown` has, and warns if any of them
 * has moved since. */
bool az_keep_to_shown(const struct az_plan *plan, const struct az_write_step *shown, struct az_facts *facts,
                      struct az_error *err);

/* For a step that is to be written with this body. */
bool az_check_body(const struct az_write_step *shown, const json_t *body, struct az_error *err);
/* For the other resources that a write is found to delete. */
bool az_check_reach(const struct az_comparison *shown, const struct az_comparison *found,
                    struct az_error *err);
/* For the paths at which a write loses, or removes, what someone else has set. */
bool az_check_losses(const struct az_comparison *shown, const json_t *losses, struct az_error *err);
bool az_check_evictions(const struct az_comparison *shown, const json_t *evictions, struct az_error *err);

bool az_refuse_unshown(struct az_error *err, const char *what);
bool az_refuse_replacement(const char *reason, struct az_error *err);

/* For what a run leaves alone, because the confirmed plan did not remove it. */
bool az_warn_of_undeclared(const struct az_plan *plan, const char *id, struct az_error *err);

#endif
