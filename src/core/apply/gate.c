/* The gate. A change goes out only if it is a step of the plan, is no more than that step showed, and the
 * state durably holds its intent. Nothing else in the engine calls a provider's write, remove or act. */
#include "core/apply/gate.h"
#include "core/apply/records.h"
#include "core/model/id/id.h"
#include "core/plan/actions.h"
#include "core/plan/guards.h"
#include "core/plan/handovers.h"
#include "core/plan/shown.h"
#include "core/state/owners.h"
#include "core/support/text.h"
#include <assert.h>

/* Whether this run has just deleted or changed something that used the resource, or lay in it. */
static bool was_just_vacated(const struct az_plan *plan, const struct az_removal_step *step) {
  if (!step || az_id_is_group(step->subject.id)) return false;
  step = az_map_get(&az_confirmed_plan(plan)->removals, step->subject.id);
  AZ_EACH_REMOVAL (step->after_removals, user)
    if (user->how.kind == AZ_DELETED && !user->subject.type->rules->lock.level) return true;
  AZ_EACH (step->after_writes, const struct az_write_step, user)
    if (user->verb == AZ_UPDATE) return true;
  return false;
}

static enum az_outcome stage_send(struct az_task *task, struct az_error *err) {
  struct az_attempt *attempt = (struct az_attempt *)task;
  const struct az_provider_methods *methods = attempt->job.provider->methods;
  __typeof__(methods->write) send = attempt->view.write     ? methods->write
                                    : attempt->view.removal ? methods->remove
                                                            : methods->act;
  attempt->job.insists = true;
  struct az_notes *notes = attempt->applier->graph->notes;
  attempt->change.causes_removed = notes->causes_removed;
  if (was_just_vacated(attempt->applier->plan, attempt->view.removal))
    attempt->change.causes_removed |= AZ_USER_REMOVED;

  enum az_outcome outcome = send(&attempt->job, &attempt->subject, &attempt->change, &attempt->receipt, err);
  if (outcome == AZ_WAIT) return AZ_WAIT;
  attempt->job.sent = true;
  notes->causes_removed |= attempt->receipt.causes_removed;
  return attempt->sequel(attempt, outcome, err);
}

/* The state holds the intent. The change is sent once that is durable. */
static enum az_outcome pass(struct az_attempt *attempt, az_sequel *sequel) {
  az_read_result_clear(&attempt->receipt.read);
  attempt->receipt.effect = AZ_UNCLEAR;
  attempt->sequel = sequel;
  attempt->job.task.stage = stage_send;
  return az_task_park(&attempt->job.task, &attempt->applier->unsynced);
}

static void commit(struct az_attempt *attempt) {
  if (!attempt->committed) attempt->record_before = attempt->subject.record;
  attempt->committed = true;
}

bool az_gate_note_call(struct az_action_attempt *attempt, enum az_call_status status, struct az_error *err) {
  struct az_applier *applier = attempt->base.applier;
  if (!az_call_log_note(&applier->state->actions, applier->state, &attempt->invocation, status, err))
    return false;

  az_state_note_edit(applier->state);
  applier->call_log_changed = true;
  return true;
}

bool az_gate_take_back(struct az_attempt *attempt, struct az_error *err) {
  struct az_state *state = attempt->applier->state;
  assert(attempt->committed);
  attempt->committed = false;
  if (attempt->view.action)
    return az_gate_note_call((struct az_action_attempt *)attempt, attempt->view.action->past, err);
  if (attempt->record_before) return az_state_put(state, attempt->record_before, err);
  return az_state_remove(state, attempt->subject.id, err);
}

static bool guard_shown(const struct az_write_attempt *attempt, struct az_error *err) {
  const struct az_write_step *step = attempt->step, *settled = attempt->settled;
  assert(step->role == AZ_MANAGED && step->id && !step->deferred);
  if (settled->comparison.reason) return az_refuse_replacement(settled->comparison.reason, err);
  return az_check_body(step, settled->facts.body, err);
}

/* An update must not make a resource, and a create must not take one over. */
static bool guard_existence(const struct az_write_attempt *attempt, struct az_error *err) {
  const struct az_applier *applier = attempt->base.applier;
  const struct az_write_step *settled = attempt->settled;
  const struct az_record *record = attempt->base.subject.record;
  if (!settled->facts.read.exists) {
    bool was_there =
        settled->verb == AZ_UPDATE && (!record || record->status == AZ_READY || attempt->tries > 0);
    return !was_there || az_refuse_unshown(err, "is gone from Azure");
  }
  if (record || settled->imports || az_write_is_built_in(applier->plan, settled)) return true;

  enum az_owner owner;
  if (!az_state_owner(applier->state, applier->graph->settings->catalog, settled->id,
                      settled->vertex->resource->name, &owner, err))
    return false;
  bool is_ours = owner == AZ_OWNER_US;
  return is_ours || az_refuse_takeover(settled->id, err);
}

enum az_outcome az_gate_write(struct az_write_attempt *attempt, az_sequel *sequel, struct az_error *err) {
  struct az_attempt *base = &attempt->base;
  const struct az_write_step *settled = attempt->settled;
  const struct az_read_result *read = &settled->facts.read;
  base->subject = az_attempt_subject(base->applier, settled);
  if (!guard_shown(attempt, err)) return AZ_FAIL;
  if (!guard_existence(attempt, err)) return AZ_FAIL;
  if (!az_check_losses(&attempt->step->comparison, attempt->composition.losses, err)) return AZ_FAIL;

  base->change = (struct az_change){.body = attempt->composition.whole,
                                    .version = read->version,
                                    .answer = read->exists ? read->answer : NULL,
                                    .creates = !read->exists,
                                    .recovers = attempt->recovers};
  commit(base);
  return az_record_intent(attempt, err) ? pass(base, sequel) : AZ_FAIL;
}

static enum az_outcome guard_contents(struct az_removal_attempt *attempt, struct az_error *err) {
  const struct az_plan *plan = attempt->base.applier->plan;
  const struct az_removal_step *step = attempt->step;
  if (!az_guard_undeployed(plan, step, err)) return AZ_FAIL;
  if (plan->intent.force && !step->contents_known) return AZ_DONE; /* the plan has said that it cannot tell */

  json_auto_t *foreign_children = NULL;
  AZ_TRY(az_find_foreign_children(&attempt->base.job, plan, step, &foreign_children, NULL, err));
  return az_done_if(az_guard_foreign_children(plan, step, foreign_children, err));
}

enum az_outcome az_gate_remove(struct az_removal_attempt *attempt, az_sequel *sequel, struct az_error *err) {
  struct az_attempt *base = &attempt->base;
  const struct az_removal_step *step = attempt->step;
  bool resets = step->how.kind == AZ_RESET;
  assert(!step->deferred && (resets || step->how.kind == AZ_DELETED));
  if (resets && !az_check_losses(&step->comparison, attempt->composition.losses, err)) return AZ_FAIL;
  if (!resets) AZ_TRY(guard_contents(attempt, err));

  base->subject = step->subject;
  base->subject.record = az_state_record(base->applier->state, step->subject.id);
  base->change = (struct az_change){.body = attempt->composition.whole,
                                    .version = resets ? attempt->read.version : NULL};
  commit(base);
  struct az_record intent = *base->subject.record;
  intent.status = AZ_DELETING;
  return az_state_put(base->applier->state, &intent, err) ? pass(base, sequel) : AZ_FAIL;
}

enum az_outcome az_gate_retire(struct az_retire_attempt *retirement, az_sequel *sequel) {
  assert(retirement->write->settled->written);
  retirement->base.change = (struct az_change){.action = "retire"};
  return pass(&retirement->base, sequel);
}

enum az_outcome az_gate_act(struct az_action_attempt *attempt, az_sequel *sequel, struct az_error *err) {
  struct az_attempt *base = &attempt->base;
  struct az_applier *applier = base->applier;
  const struct az_action_step *step = attempt->step;
  assert(!base->job.sent);

  base->subject = az_attempt_subject(applier, applier->writes[step->subject->vertex->position].settled);
  base->change = (struct az_change){.action = step->action, .body = attempt->invocation.body};
  commit(base);
  if (!az_gate_note_call(attempt, AZ_CALL_STARTED, err)) return AZ_FAIL;
  return pass(base, sequel);
}
