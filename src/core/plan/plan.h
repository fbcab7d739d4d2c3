/* A plan: all that a run will do. It is made once (planner.h), and nothing changes it afterwards.
 *
 * A plan in which some id is not known defers those steps. The run applies the others and makes another plan,
 * which has to stay within the first: see rounds.c and confine.c. */
#ifndef AZ_PLAN_H
#define AZ_PLAN_H

#include "core/provider/provider.h"
#include "core/schedule/loop.h"

enum az_goal {
  AZ_DEPLOY,
  AZ_DESTROY,
  AZ_REFRESH,
  AZ_EVALUATE, /* the outputs alone, from what Azure holds now; there is nothing to apply */
};

struct az_intent {
  enum az_goal goal;
  bool read;       /* false trusts the state */
  bool applies;    /* as opposed to a preview */
  bool reviewed;   /* somebody is asked to confirm the plan, or it is a saved one */
  bool unattended; /* a destroy whose plan nobody reads before it is applied */
  bool allow_replace, force;
  bool skips_preflight;
  bool seeks_drift;      /* a refresh also tells of what is not declared, and applying it only accepts that */
  const json_t *targets; /* logical names, ids, components and globs; NULL for all */
  const json_t *excluded; /* in the same forms, what is left as it is; only beside `targets`. Or NULL */
  const json_t *replaced; /* and what is deleted and made again, although nothing has changed. Or NULL */
};

enum az_verb { AZ_SAME, AZ_CREATE, AZ_UPDATE, AZ_REPLACE, AZ_DELETE, AZ_ACTION };

enum az_role {
  AZ_MANAGED,
  AZ_HELD,      /* outside the run's targets, or applied in an earlier round */
  AZ_ONLY_READ, /* from Class.get */
};

enum az_timing {
  AZ_IN_TURN,
  AZ_FIRST, /* an update whose body is known, and that does not wait for what its vertex needs */
  AZ_LAST,  /* the removals do not wait for it, so it may wait for them */
};

/* How far the earlier rounds have taken a step. */
enum az_progress { AZ_STEP_UNDECIDED, AZ_STEP_DECIDED, AZ_STEP_APPLIED };

struct az_removal_step;

/* One for each vertex, at its position. */
struct az_write_step {
  struct az_vertex *vertex;
  struct az_provider *provider;
  enum az_role role;
  enum az_verb verb;

  const char *id;                 /* NULL if only a later round will know it */
  const struct az_record *record; /* of that id; while that is not known, of that logical name; or NULL */
  struct az_facts facts;          /* the body has an unknown wherever a value is only known while applying */
  struct az_comparison comparison;
  const char *read_id; /* of the record that `facts` was read as, while the step had no id */
  char *note;
  bool imports;
  bool takes_over; /* it exists and is not ours, so the plan is refused */
  bool recheck;    /* a value that it uses may yet change, so its body is worked out again */

  const struct az_removal_step *replaces;
  struct az_vector after_removals, after_writes, after_actions; /* besides what its vertex needs */
  enum az_timing timing;

  enum az_progress progress;
  bool deferred;      /* a later round applies it */
  bool placeable;     /* it has no id, but this round has applied all that its id rests on */
  bool written, made; /* this run has sent a write for it; and that write has made it */
};

/* One for each record that leaves the state. */
struct az_removal_step {
  size_t position;
  struct az_subject subject;
  struct az_provider *provider;
  struct az_removal how;
  struct az_read_result read;      /* for a reset */
  struct az_comparison comparison; /* of a reset */
  bool early;                      /* it comes before the writes; the others wait for them all */
  bool deferred;                   /* a later round applies it, unless it turns out to stay */

  json_t *foreign_children; /* ids of what it holds that is not ours, or NULL */
  json_t *along;            /* ids of what goes with it and needs no force, or NULL */
  bool contents_known;      /* otherwise they are only looked at while applying */

  const struct az_write_step *successor;
  const struct az_removal_step *container; /* the nearest that is deleted, or NULL */
  struct az_vector inner;                  /* the removals whose `container` this is */
  struct az_vector after_removals, after_writes;
};

enum az_call_status { AZ_NEVER_CALLED, AZ_CALL_STARTED, AZ_CALL_DONE };

/* An action that changes something. It is called at most once: when its answer is first needed, or else after
 * the writes and removals. */
struct az_action_step {
  size_t position;
  const struct az_write_step *subject;
  char *action;
  json_t *body;   /* or NULL */
  json_t *source; /* see az_invocation */
  enum az_call_status past;
  struct az_vector after_removals, after_writes; /* besides its subject */
};

/* An action that only reads, such as listKeys. It is no step, but every run needs its answer. */
struct az_question {
  const struct az_write_step *subject;
  struct az_write_step *asker; /* NULL for the outputs */
  char action[];
};

/* What a refresh has found of one record. */
struct az_refresh_step {
  struct az_subject subject;
  enum az_verb verb;
  struct az_read_result read;
  struct az_comparison comparison;
  json_t *drift; /* as the provider's method gives it, less the comparison's changes; or NULL */
};

struct az_plan {
  const struct az_run_context *run;
  struct az_intent intent;
  const struct az_plan *confirmed; /* the plan of the first round; NULL if this is that one */
  bool defers;                     /* another round has to follow */
  json_t *answers;                 /* of the actions that earlier rounds have called (actions.h), or NULL */

  struct az_write_step *writes;
  size_t write_count;
  struct az_map removals;     /* by id */
  struct az_map taken;        /* by id, the removal that deletes it besides its own resource */
  struct az_vector deployers; /* the write steps that have a template (handovers.h) */
  struct az_vector actions, refreshes;
  struct az_map actions_by_subject; /* vectors, by its logical name */

  struct az_map questions;
  json_t *calls_met; /* the expressions of all the actions that planning has come to, as a set */

  json_t *output_changes; /* see az_outputs_diff; NULL in a refresh */
  json_t *outputs;        /* with secrets and unknowns marked; NULL if there is no program */
  json_t *calls;          /* the past calls of actions that the program still names (actions.h) */
  bool calls_complete;    /* no unknown hides further ones */
  bool unrelated;         /* the program shares no resource with a state that has some */
};

/* What became of a plan's steps, each by its position. */
struct az_results {
  const struct az_plan *plan;
  struct az_write_step *writes; /* with their unknowns settled */
  enum az_outcome *write_outcomes, *removal_outcomes, *action_outcomes;
  json_t *calls, *answers;          /* as in the plan, with the actions of this round */
  json_t *outputs, *output_changes; /* NULL until the outputs are stored */
  const struct az_results *next;    /* of the following round, or NULL */
};

static inline const struct az_plan *az_confirmed_plan(const struct az_plan *plan) {
  return plan->confirmed ? plan->confirmed : plan;
}

#define AZ_EACH_WRITE(plan, step)                                                                            \
  for (__typeof__(*(plan)->writes) *step = (plan)->writes; step != (plan)->writes + (plan)->write_count;     \
       step++)
#define AZ_EACH_REMOVAL(vector, step) AZ_EACH (vector, const struct az_removal_step, step)

void az_plan_free(struct az_plan *plan);
void az_write_step_clear(struct az_write_step *step);
void az_plan_clear_actions(struct az_plan *plan);

/* Whether applying it would change anything in Azure or an output, take over or let go of a resource, lift a
 * safeguard, or change whether a delete purges.
 */
bool az_plan_has_work(const struct az_plan *plan);

static inline bool az_verb_makes(enum az_verb verb) { return verb == AZ_CREATE || verb == AZ_REPLACE; }

/* A step that is the same as far as is known may yet be an update, once its unknowns have values. */
static inline bool az_write_may_send(const struct az_write_step *step) {
  return step->role == AZ_MANAGED && (step->verb != AZ_SAME || az_body_holds(&step->facts, AZ_UNKNOWN));
}

/* The step of the written vertex that has this id, or that `id` lies directly in. NULL if there is none. */
const struct az_write_step *az_plan_write_of(const struct az_plan *plan, const char *id);
const struct az_write_step *az_plan_parent_of(const struct az_plan *plan, const char *id);
/* The nearest container of `id` that the plan deletes, or NULL. */
const struct az_removal_step *az_plan_deleted_container(const struct az_plan *plan, const char *id);
/* Whether the resource is made again under the same id. */
bool az_removal_comes_back(const struct az_removal_step *step);
/* Whether it, or a container of it, makes room for a successor. `step` may be NULL. */
bool az_removal_goes_first(const struct az_removal_step *step);

/* Sets `out` to whether the plan reads the record's resource. Fails if it has to, and `client` is NULL. */
bool az_plan_reads_record(const struct az_plan *plan, const struct az_record *record,
                          const struct az_client *client, bool *out, struct az_error *err);

struct az_subject az_write_subject(const struct az_plan *plan, const struct az_write_step *step);
/* Whether the step's resource comes with its parent, and so is configured without an import. */
bool az_write_is_built_in(const struct az_plan *plan, const struct az_write_step *step);
/* Whether the step uses another API version than its record, although the program names none. */
bool az_write_upgrades(const struct az_write_step *step);

/* The options that decide what a later delete does, before and after a step. */
struct az_safeguards {
  bool protect, retain, purge;
};
struct az_safeguards az_safeguards_before(const struct az_write_step *step);
struct az_safeguards az_safeguards_after(const struct az_write_step *step);

#endif
