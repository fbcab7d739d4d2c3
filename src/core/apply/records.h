/* What an attempt puts in the state. */
#ifndef AZ_APPLY_RECORDS_H
#define AZ_APPLY_RECORDS_H

#include "core/apply/attempt.h"

/* Before a write. Until that is known to have succeeded, the resource may be as either declaration says. */
bool az_record_intent(const struct az_write_attempt *attempt, struct az_error *err);
/* After it. The step's facts still have the read result from before. */
bool az_record_outcome(const struct az_write_attempt *attempt, const json_t *applied,
                       const struct az_read_result *after, struct az_error *err);
/* For a new name, option or spelling, which needs no write. */
bool az_record_unchanged(const struct az_write_attempt *attempt, struct az_error *err);

/* The plan's comparison, borrowed. If the plan saw no resource, the run's own tells which members stay. */
struct az_comparison az_shown_comparison(const struct az_write_attempt *attempt);

/* Takes the children that the round has deleted out of the recorded answers of their parents. A plan that
 * trusts the state would take them for someone else's. */
bool az_forget_deleted_members(const struct az_applier *applier, struct az_error *err);
/* Narrows what is ours in a resource that an earlier round has recovered to the children whose ids are known
 * now. */
bool az_name_recovered_children(const struct az_applier *applier, struct az_error *err);

/* Sets the resource's safeguards in the record of that id, if there is one, and lifts none. */
bool az_record_tighten(struct az_state *state, const char *id, const struct az_resource *resource,
                       struct az_error *err);

/* Seals what has turned out to be secret since the records were made. `plan` may be NULL. */
bool az_records_reseal(struct az_state *state, const struct az_redactor *redactor, const struct az_plan *plan,
                       struct az_error *err);

#endif
