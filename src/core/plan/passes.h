/* The passes of the planner. Each fills in a part of the plan, at once or by jobs that it adds to the
 * planner's loop; the next pass starts when those have finished. A pass gives false for a failure of the
 * whole run, and notes the failures of single resources itself. */
#ifndef AZ_PASSES_H
#define AZ_PASSES_H

#include "core/plan/endpoints.h"

struct az_draft;

struct az_planner {
  struct az_plan *plan;
  struct az_loop loop;
  struct az_endpoints endpoints;
  size_t passes_begun;
  bool is_whole;                 /* the passes that are left only judge the plan */
  const struct az_results *last; /* of the round before; NULL in the first */

  struct az_draft *drafts; /* by position, and one more for the outputs */
  struct az_map claimed;   /* the records that steps with no id have taken for theirs */
  bool has_learnt;         /* the drafts have found out something about an id */
  struct az_map read_only; /* see az_plan_is_read_only */
  bool knows_read_only;
};

typedef bool az_pass(struct az_planner *planner, struct az_error *err);

az_pass az_plan_targets; /* targets.c: sets the role of each write step */
az_pass az_plan_carry;   /* rounds.c: takes over what the round before has decided or done */
az_pass az_plan_writes;  /* writes.c: decides the write steps, and the actions that they need */
az_pass az_plan_writes_again;
az_pass az_plan_existence; /* guards.c: refuses to take over what exists, or to read what does not */
az_pass az_plan_outputs;   /* outputs.c: also the actions that nothing uses */
az_pass az_plan_removals;  /* removals.c: decides which records leave the state, and how */
az_pass az_plan_guards;    /* guards.c: refuses the deletes that must not happen */
az_pass az_plan_endpoints; /* endpoints.c: makes sure that "not found" will come from the right server */
az_pass az_plan_order;     /* order.c: decides when each removal happens */
az_pass az_plan_locks;     /* locks.c: orders the steps around the stack's locks, and refuses what they bar */
az_pass az_plan_deferrals; /* rounds.c: marks the steps that have to wait for another round */
az_pass az_plan_confine;   /* confine.c: keeps a later round within the confirmed plan */
az_pass az_plan_contents;  /* contents.c: looks at what each delete takes along, and each reset changes */
az_pass az_plan_bodies;    /* bodies.c: composes all that each update and reset sends */
az_pass az_plan_output_changes; /* outputs.c */
az_pass az_plan_hints;          /* hints.c: warns of what looks like a slip */
az_pass az_plan_policies;       /* policies.c: lets the host's policies refuse steps */
az_pass az_plan_preflight;      /* preflight.c: asks the providers whether the changes would be accepted */
az_pass az_plan_refresh;        /* refresh.c: reads every record */

bool az_is_targeted(const struct az_intent *intent, const char *name, const char *id);
/* Whether one of `names`, a list like the targets, stands for the step's resource. */
bool az_names_step(const json_t *names, const struct az_write_step *step);
/* Fills `out` with the records, by id, that no removal may touch for the sake of what is excluded. */
bool az_find_excluded_records(const struct az_plan *plan, struct az_map *out, struct az_error *err);
/* locks.c: sets `out` to whether the state has a lock on that id which bars more than deletes. */
bool az_plan_is_read_only(struct az_planner *planner, const char *id, bool *out, struct az_error *err);
/* hints.c: where a refusal may only come from a new logical name, puts the alias before its advice. */
void az_plan_name_aliases(const struct az_plan *plan);

void az_drafts_close(struct az_planner *planner);

#endif
