/* The stages of a removal: wait for what used the resource, then delete it, reset it or only take its record
 * out of the state. A record goes only on its provider's word that the resource is gone, or as the plan
 * showed. */
#include "core/apply/gate.h"
#include "core/state/owners.h"
#include "core/support/text.h"

static struct az_removal_attempt *attempt_of(struct az_task *task) {
  return (struct az_removal_attempt *)task;
}

static bool prepare_drops(struct az_applier *applier, struct az_error *err) {
  applier->drops_prepared = true;
  AZ_AUTO_MAP released = {0};
  AZ_AUTO_MAP deleted = {0};
  AZ_EACH_REMOVAL (applier->plan->removals.values, step) {
    const struct az_record *record = az_state_record(applier->state, step->subject.id);
    if (!record || step->deferred || (step->how.kind != AZ_LET_GO && step->how.kind != AZ_DELETED)) continue;
    if (!az_map_put(step->how.kind == AZ_LET_GO ? &released : &deleted, record->id, record, err))
      return false;
  }
  return az_state_prepare_drops(applier->state, &released, &deleted, err);
}

static enum az_outcome drop(struct az_removal_attempt *attempt, enum az_fate fate, struct az_error *err) {
  struct az_applier *applier = attempt->base.applier;
  bool is_first_after_writes = applier->writes_left == 0 && !applier->drops_prepared;
  if (is_first_after_writes && !prepare_drops(applier, err)) return AZ_FAIL;
  return az_done_if(az_state_drop(applier->state, attempt->step->subject.id, fate, err));
}

/* What could not be deleted on its own has gone with its container. */
static bool drop_contents(struct az_state *state, const struct az_removal_step *step, struct az_error *err) {
  AZ_EACH_REMOVAL (step->inner, inner)
    if (!drop_contents(state, inner, err) || !az_state_drop(state, inner->subject.id, AZ_GONE, err))
      return false;
  return true;
}

/* Only the provider's own word that the resource is gone takes it out of the state. */
static enum az_outcome after_change(struct az_attempt *base, enum az_outcome outcome, struct az_error *err) {
  struct az_removal_attempt *attempt = (struct az_removal_attempt *)base;
  const struct az_removal_step *step = attempt->step;
  if (outcome == AZ_DONE && step->how.kind == AZ_RESET) return drop(attempt, AZ_MERGED, err);
  if (outcome == AZ_DONE)
    return drop_contents(base->applier->state, step, err) ? drop(attempt, AZ_GONE, err) : AZ_FAIL;

  if (base->receipt.effect >= AZ_NO_EFFECT && !az_gate_take_back(base, err)) return AZ_FAIL;
  return base->receipt.effect == AZ_UNSUPPORTED && step->container ? AZ_DONE : AZ_FAIL;
}

static enum az_outcome stage_pass(struct az_task *task, struct az_error *err) {
  return az_gate_remove(attempt_of(task), after_change, err);
}

static enum az_outcome look(struct az_removal_attempt *attempt, enum az_look how, struct az_error *err) {
  const struct az_removal_step *step = attempt->step;
  return step->provider->methods->read(&attempt->base.job, &step->subject, how, &attempt->read, err);
}

/* The work that an earlier run asked for may still be going on. Whatever this finds, the delete is sent. */
static enum az_outcome stage_let_settle(struct az_task *task, struct az_error *err) {
  if (look(attempt_of(task), AZ_LOOK_ONCE_SETTLED, err) == AZ_WAIT) return AZ_WAIT;
  return az_task_go(task, stage_pass, err);
}

/* The plan's step never changes, so the policies get a copy with the body as it is now. */
static bool review_reset(const struct az_removal_attempt *attempt, struct az_error *err) {
  struct az_removal_step step = *attempt->step;
  struct az_attempt copy = {.applier = attempt->base.applier, .view.removal = &step};
  json_incref(step.comparison.body);
  bool passes = az_attempt_review(&copy, &step.comparison, &attempt->composition, &attempt->read, err);
  json_decref(step.comparison.body);
  return passes;
}

static enum az_outcome stage_reset(struct az_task *task, struct az_error *err) {
  struct az_removal_attempt *attempt = attempt_of(task);
  const struct az_removal_step *step = attempt->step;
  AZ_TRY(look(attempt, AZ_LOOK_ONCE_SETTLED, err));
  if (!attempt->read.exists) return drop(attempt, AZ_GONE, err);

  struct az_subject subject = step->subject;
  subject.body = step->how.body;
  if (!step->provider->methods->compose(step->provider, &subject, &attempt->read, &step->comparison,
                                        &attempt->composition, err))
    return AZ_FAIL;
  return review_reset(attempt, err) ? az_task_go(task, stage_pass, err) : AZ_FAIL;
}

static enum az_outcome await_others(struct az_removal_attempt *attempt) {
  struct az_applier *applier = attempt->base.applier;
  const struct az_removal_step *step = attempt->step;
  struct az_task *task = &attempt->base.job.task;
  if (!step->early && applier->writes_left > 0) return az_task_park(task, &applier->after_writes);

  AZ_TRY(az_await_writes(&attempt->base, &step->after_writes, &attempt->writes_met));
  return az_await_removals(&attempt->base, &step->after_removals, &attempt->removals_met);
}

/* A create of the same type that has no predecessor of its own may have been meant to take this one's place.
 */
static bool lacks_stand_in(const struct az_removal_attempt *attempt) {
  const struct az_removal_step *step = attempt->step;
  if (step->early || step->successor || step->how.kind >= AZ_TAKEN_ALONG) return false;
  AZ_EACH (attempt->base.applier->shortfalls, const struct az_write_attempt, write)
    if (!write->step->replaces && az_text_same(write->step->vertex->type->name, step->subject.type->name))
      return true;
  return false;
}

enum az_outcome az_removal_start(struct az_task *task, struct az_error *err) {
  struct az_removal_attempt *attempt = attempt_of(task);
  const struct az_removal_step *step = attempt->step;
  if (step->deferred) return AZ_SKIP;
  AZ_TRY(await_others(attempt));
  if (lacks_stand_in(attempt)) return AZ_SKIP;
  az_attempt_tell(&attempt->base, "start", NULL);

  enum az_status status = step->subject.record->status;
  switch (step->how.kind) {
  case AZ_DELETED:
    return az_task_go(task, status == AZ_READY || status == AZ_FAILED ? stage_pass : stage_let_settle, err);
  case AZ_RESET: return az_task_go(task, stage_reset, err);
  case AZ_TAKEN_ALONG: return AZ_DONE;
  /* A parent that is replaced has not taken it in yet, and its delete may be refused. */
  case AZ_INLINED: return step->container ? AZ_DONE : drop(attempt, AZ_MERGED, err);
  case AZ_LET_GO: return drop(attempt, AZ_RELEASED, err);
  default: return drop(attempt, AZ_MERGED, err);
  }
}
