/* A declaration whose id is not known may turn out to be what the run deletes. Most deletes wait for every
 * id (rounds.c). The guards here refuse the ones that cannot, and give false for that. */
#ifndef AZ_UNPLACED_H
#define AZ_UNPLACED_H

#include "core/plan/plan.h"

/* Whether the run has yet to learn the step's id. */
bool az_lacks_id(const struct az_write_step *step);

/* Whether a declaration with no id could be the resource that is removed, hold it or lie in it. */
bool az_may_be_declared(const struct az_plan *plan, const struct az_removal_step *step);
/* Whether a write with no id could make that very resource again. */
bool az_may_be_made_again(const struct az_plan *plan, const struct az_removal_step *step);
/* A write with neither id nor past that could make it again, or anything in it; or NULL. */
const struct az_write_step *az_newcomer_for(const struct az_plan *plan, const struct az_removal_step *step);

/* `goes_first` says that the delete comes before the late ids. In any case it comes before those that a run
 * with targets never learns. */
bool az_guard_unplaced(const struct az_plan *plan, const char *id, const char *type_name, bool goes_first,
                       struct az_error *err);
/* The same for each of a list of ids, which may be NULL. */
bool az_guard_all_unplaced(const struct az_plan *plan, const json_t *ids, bool goes_first,
                           struct az_error *err);
/* For what a write deletes. A template's id that is not known yet belongs to no step, so no later round could
 * spare what it turns out to be. */
bool az_guard_unplaced_in_templates(const struct az_plan *plan, const struct az_write_step *step,
                                    struct az_error *err);

#endif
