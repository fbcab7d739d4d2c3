/* Resources that a declared template names. A deployment stack or a deployment declares them as surely as a
 * constructor does, so no step may delete one, and a record of one is handed over instead. */
#ifndef AZ_HANDOVERS_H
#define AZ_HANDOVERS_H

#include "core/plan/plan.h"

/* Fills in the plan's `deployers`. */
bool az_plan_find_deployers(struct az_plan *plan, struct az_error *err);
/* What lies in a container that is replaced goes with it, whoever declares it. */
bool az_is_in_replaced(const struct az_plan *plan, const char *id);
/* The step whose template names this id, as far as is known by now; or NULL. */
const struct az_write_step *az_plan_deployer_of(const struct az_plan *plan, const char *id);
/* Whether the template that the step writes names the resource, or may do so under an id that is not known
 * yet. */
bool az_may_deploy(const struct az_write_step *step, const struct az_subject *resource);
/* Whether the resource goes with a container that is replaced, and a template that this run writes
 * makes it again. */
bool az_is_deployed_again(const struct az_plan *plan, const char *id);
/* Whether a template or a constructor names any of these ids. */
bool az_plan_wants_any(const struct az_plan *plan, const json_t *ids);
/* The same for what the record's own template manages. */
bool az_has_heirs(const struct az_plan *plan, const struct az_record *record);
/* Names those of a detaching stack's resources, `managed`, that nothing else takes over. A later round is
 * refused for one that the confirmed plan has shown as deleted. */
bool az_warn_of_detached(const struct az_plan *plan, const struct az_removal_step *step,
                         const json_t *managed, struct az_error *err);

/* Refuses to delete any of `ids`, which may be NULL, if a template names it. `after_writes` says that the
 * records of the templates are final, also where a write has turned out to be none. */
bool az_guard_deployed(const struct az_plan *plan, const json_t *ids, bool after_writes,
                       struct az_error *err);
/* Refuses a delete of what a template has turned out to name since the plan was made. */
bool az_guard_undeployed(const struct az_plan *plan, const struct az_removal_step *step,
                         struct az_error *err);
/* Refuses a plan in which something that the step's template names would go with its container, or be taken
 * out of its parent's list. */
bool az_guard_deployer(const struct az_plan *plan, const struct az_write_step *step, struct az_error *err);

#endif
