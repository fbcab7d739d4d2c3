/* The stages of a create or an update: fill in what was unknown, read, pass the gate, record the outcome. A
 * value that the plan showed is sent as it was shown. Whatever becomes of the write, the state ends up with a
 * record from which a rerun can finish. */
#include "core/apply/gate.h"
#include "core/apply/records.h"
#include "core/model/diff/diff.h"
#include "core/model/diff/ignored.h"
#include "core/model/schema/lua_type.h"
#include "core/plan/guards.h"
#include "core/plan/shown.h"
#include "core/state/owners.h"
#include "core/support/text.h"
#include <stdlib.h>

enum { MOST_TRIES = 10 }; /* when someone else keeps writing between our read and our write */

static enum az_outcome stage_read(struct az_task *task, struct az_error *err);

static struct az_write_attempt *attempt_of(struct az_task *task) { return (struct az_write_attempt *)task; }

static struct az_subject subject_of(const struct az_write_attempt *attempt) {
  return az_attempt_subject(attempt->base.applier, attempt->settled);
}

static enum az_outcome look(struct az_write_attempt *attempt, enum az_look how, struct az_read_result *out,
                            struct az_error *err) {
  struct az_subject subject = subject_of(attempt);
  return attempt->step->provider->methods->read(&attempt->base.job, &subject, how, out, err);
}

static enum az_outcome compare(struct az_write_attempt *attempt, struct az_error *err) {
  struct az_write_step *settled = attempt->settled;
  struct az_subject subject = subject_of(attempt);
  return settled->provider->methods->compare(&attempt->base.job, &subject, &settled->facts.read,
                                             &settled->comparison, err);
}

/* Azure accepts much that it then ignores. The baseline takes that in, so say it now or never. */
static bool warn_of_ignored(const struct az_write_attempt *attempt, struct az_error *err) {
  const struct az_applier *applier = attempt->base.applier;
  const struct az_seal *seal = az_state_seal(applier->state, attempt->base.subject.record);
  json_auto_t *ignored =
      az_diff_ineffective(seal, attempt->settled->comparison.changes, attempt->base.receipt.read.answer);
  if (!ignored) return az_fail_memory(err);

  AZ_EACH_ITEM (ignored, change) {
    const char *advice = json_object_get(change, "after") ? "the change did not take effect"
                                                          : "to change it, declare an explicit value";
    if (!az_warn(applier->graph->notes, err, "%s: Azure kept the value at %s; %s",
                 attempt->step->vertex->resource->name, az_json_text(change, "path"), advice))
      return false;
  }
  return true;
}

static bool mark_failed(const struct az_write_attempt *attempt, struct az_error *err) {
  struct az_record record = *subject_of(attempt).record;
  record.status = AZ_FAILED;
  return az_state_put(attempt->base.applier->state, &record, err);
}

/* Only this read, never the error itself, tells what a failed write has left behind. */
static enum az_outcome stage_survey(struct az_task *task, struct az_error *err) {
  struct az_write_attempt *attempt = attempt_of(task);
  struct az_attempt *base = &attempt->base;
  const struct az_read_result *before = &attempt->settled->facts.read, *now = &base->receipt.read;
  json_auto_t *details = json_incref(base->job.details);
  enum az_outcome outcome =
      base->job.provider->methods->read(&base->job, &base->subject, AZ_LOOK, &base->receipt.read, err);
  if (outcome == AZ_WAIT) return AZ_WAIT;

  if (outcome == AZ_DONE) {
    bool untouched = now->exists == before->exists && az_json_equal(now->answer, before->answer);
    bool is_over = base->receipt.effect >= (before->exists ? AZ_NO_EFFECT : AZ_OVER);
    bool ok = untouched && is_over ? az_gate_take_back(base, err) : !now->exists || mark_failed(attempt, err);
    if (!ok) az_fail_run(base->applier->graph->notes, err);
  }

  json_decref(base->job.details);
  base->job.details = json_incref(details);
  *err = *attempt->failure;
  return AZ_FAIL;
}

/* The record lets the next run finish the resource, instead of making a second one. */
static enum az_outcome keep_what_was_made(const struct az_write_attempt *attempt) {
  struct az_error err;
  bool recorded = az_record_outcome(attempt, attempt->composition.own, &attempt->base.receipt.read, &err);
  if (!recorded || !mark_failed(attempt, &err)) az_fail_run(attempt->base.applier->graph->notes, &err);
  return AZ_FAIL;
}

/* Reads again, for another write. The intent stays, since a write may have arrived. */
static enum az_outcome start_over(struct az_write_attempt *attempt, struct az_error *err) {
  attempt->tries++;
  attempt->base.job.insists = attempt->base.committed = false;
  return az_task_go(&attempt->base.job.task, stage_read, err);
}

static enum az_outcome after_failure(struct az_write_attempt *attempt, struct az_error *err) {
  struct az_attempt *base = &attempt->base;
  if (base->receipt.effect == AZ_MADE) return keep_what_was_made(attempt);

  bool may_retry = attempt->tries + 1 < MOST_TRIES && !base->applier->graph->notes->halted;
  if (base->receipt.effect == AZ_OUTDATED && may_retry) return start_over(attempt, err);

  /* While the work goes on there is nothing to see yet, and the next run waits for it. */
  attempt->failure = base->receipt.effect == AZ_UNDER_WAY ? NULL : malloc(sizeof *attempt->failure);
  if (!attempt->failure) return AZ_FAIL;
  *attempt->failure = *err;
  return az_task_go(&base->job.task, stage_survey, err);
}

static enum az_outcome after_write(struct az_attempt *base, enum az_outcome outcome, struct az_error *err) {
  struct az_write_attempt *attempt = (struct az_write_attempt *)base;
  if (outcome == AZ_FAIL) return after_failure(attempt, err);
  if (base->receipt.only_recovered)
    return attempt->tries < MOST_TRIES
               ? start_over(attempt, err)
               : az_refuse(err, AZ_CONFLICT, "is recovered, but Azure does not show it yet");

  if (!warn_of_ignored(attempt, err)) return AZ_FAIL;
  if (!az_record_outcome(attempt, attempt->composition.own, &base->receipt.read, err)) return AZ_FAIL;
  attempt->settled->made = base->change.creates && !base->change.recovers;
  az_read_result_copy(&attempt->settled->facts.read, &base->receipt.read);
  return AZ_DONE;
}

/* What the write would delete may have changed since the plan. That and what it deploys may only be known
 * now. */
static enum az_outcome check_reach(struct az_write_attempt *attempt, struct az_error *err) {
  const struct az_provider_methods *methods = attempt->step->provider->methods;
  if (!methods->foresee) return AZ_DONE;

  struct az_subject subject = subject_of(attempt);
  subject.shown = &attempt->step->comparison;
  __attribute__((cleanup(az_comparison_clear))) struct az_comparison found = {0};
  AZ_TRY(
      methods->foresee(&attempt->base.job, &subject, &attempt->settled->facts.read, "writing", &found, err));
  if (found.deploys && !az_json_set(&attempt->settled->comparison.deploys, json_incref(found.deploys), err))
    return AZ_FAIL;
  return az_done_if(az_check_reach(&attempt->step->comparison, &found, err));
}

static enum az_outcome stage_compose(struct az_task *task, struct az_error *err) {
  struct az_write_attempt *attempt = attempt_of(task);
  AZ_TRY(check_reach(attempt, err));

  struct az_provider *provider = attempt->step->provider;
  struct az_subject subject = subject_of(attempt);
  struct az_comparison shown = az_shown_comparison(attempt);
  if (!provider->methods->compose(provider, &subject, &attempt->settled->facts.read, &shown,
                                  &attempt->composition, err))
    return AZ_FAIL;
  if (!az_attempt_review(&attempt->base, &attempt->settled->comparison, &attempt->composition,
                         &attempt->settled->facts.read, err))
    return AZ_FAIL;
  return az_gate_write(attempt, after_write, err);
}

static bool warn_that_came_back(const struct az_write_attempt *attempt, const json_t *paths, const char *fate,
                                struct az_error *err) {
  AZ_EACH_ITEM (paths, path)
    if (!az_warn(attempt->base.applier->graph->notes, err,
                 "%s: came back with %s, which is not declared and %s", attempt->step->vertex->resource->name,
                 json_string_value(path), fate))
      return false;
  return true;
}

/* Azure does not show what a deleted resource holds, so the plan could not name it. A member that we had
 * listed, or that `exclusive` covers, is only kept while a late id may turn out to be its own. */
static bool warn_of_recovered(const struct az_write_attempt *attempt, struct az_error *err) {
  const struct az_comparison *found = &attempt->settled->comparison;
  const struct az_plan *plan = attempt->base.applier->plan;
  if (!attempt->recovers) return true;
  AZ_EACH_ITEM (plan->defers ? NULL : found->held, id)
    if (!az_warn_of_undeclared(plan, json_string_value(id), err)) return false;

  const char *fate = attempt->step->vertex->resource->exclusive ? "is left to the next up" : "stays";
  return warn_that_came_back(attempt, found->foreign, fate, err) &&
         warn_that_came_back(attempt, found->evictions, "is removed, for the option exclusive", err);
}

static enum az_outcome stage_compare_found(struct az_task *task, struct az_error *err) {
  AZ_TRY(compare(attempt_of(task), err));
  if (!warn_of_recovered(attempt_of(task), err)) return AZ_FAIL;
  return az_task_go(task, stage_compose, err);
}

/* What we have just deleted may linger, and is then brought back, unless the plan has promised a purge. */
static enum az_outcome stage_compare_deleted(struct az_task *task, struct az_error *err) {
  struct az_write_attempt *attempt = attempt_of(task);
  struct az_subject subject = subject_of(attempt);
  __attribute__((cleanup(az_comparison_clear))) struct az_comparison comparison = {0};
  subject.record = attempt->step->record;
  AZ_TRY(attempt->step->provider->methods->compare(&attempt->base.job, &subject,
                                                   &attempt->settled->facts.read, &comparison, err));
  if (comparison.recovers && subject.record && subject.record->purge &&
      subject.type->rules->soft_delete.purge)
    return az_done_if(az_refuse_unshown(err, "has not been purged, so it would be recovered"));
  attempt->recovers = comparison.recovers;
  return az_task_go(task, stage_compose, err);
}

static bool is_what_we_asked_for(const struct az_write_attempt *attempt, const struct az_record *record) {
  const struct az_facts *facts = &attempt->settled->facts;
  if (record->status != AZ_CREATING || facts->read.broken) return false;

  /* Someone may have edited it since, which only a plan that has read it can tell. */
  const struct az_write_step *step = attempt->step;
  if (step->facts.read.source != AZ_READ || !step->facts.read.exists) return false;
  if (az_comparison_needs_write(&step->comparison)) return false;

  json_auto_t *sealed = az_seal_value(az_state_seal(attempt->base.applier->state, record), facts->body);
  return az_json_equal(sealed, record->declared);
}

/* What is ignored may have been edited. It is recorded as found, so that it is a change once it is no longer
 * ignored. */
static bool record_as_made(const struct az_write_attempt *attempt, const struct az_record *record,
                           struct az_error *err) {
  const struct az_facts *facts = &attempt->settled->facts;
  const struct az_seal *seal = az_state_seal(attempt->base.applier->state, record);
  const json_t *ignored = attempt->step->vertex->resource->ignored;
  struct az_sides sides = {.applied = record->declared, .declared = facts->body, .live = facts->read.answer};
  json_auto_t *applied =
      ignored ? az_ignored_for_update(seal, &sides, ignored, err) : az_json_share(facts->body);
  return applied && az_record_outcome(attempt, applied, &facts->read, err);
}

static enum az_outcome stage_read(struct az_task *task, struct az_error *err) {
  struct az_write_attempt *attempt = attempt_of(task);
  struct az_facts *facts = &attempt->settled->facts;
  const struct az_record *record = subject_of(attempt).record;
  bool may_be_busy = record && record->status != AZ_READY && record->status != AZ_FAILED;
  AZ_TRY(look(attempt, may_be_busy ? AZ_LOOK_ONCE_SETTLED : AZ_LOOK, &facts->read, err));

  bool was_to_be_made = record && facts->read.exists && az_verb_makes(attempt->settled->verb);
  if (was_to_be_made && is_what_we_asked_for(attempt, record))
    return az_done_if(record_as_made(attempt, record, err));
  return az_task_go(task, was_to_be_made ? stage_compare_found : stage_compose, err);
}

/* Nothing is in a container that this run has made, but for what came with it. And a read may lag behind our
 * own delete. */
static bool check_surely_absent(const struct az_write_attempt *attempt, bool *out, struct az_error *err) {
  const struct az_applier *applier = attempt->base.applier;
  struct az_subject subject = subject_of(attempt);
  *out = (subject.newborn || attempt->step->facts.remade) && !subject.record && !attempt->settled->imports &&
         !az_write_is_built_in(applier->plan, attempt->settled);
  if (!*out) return true;

  enum az_owner owner;
  if (!az_state_owner(applier->state, applier->graph->settings->catalog, subject.id, subject.resource->name,
                      &owner, err))
    return false;
  *out = owner != AZ_OWNER_US;
  return true;
}

static enum az_outcome stage_act_on_verb(struct az_task *task, struct az_error *err) {
  struct az_write_attempt *attempt = attempt_of(task);
  struct az_write_step *settled = attempt->settled;
  bool stays_as_recorded =
      settled->verb == AZ_SAME && settled->record && az_unknowns_presumed(settled->facts.body);
  if (az_body_holds(&settled->facts, AZ_UNKNOWN) && !stays_as_recorded)
    return az_refuse(
        err, AZ_CONFLICT,
        "needs a resource that this run does not write, or an action that its plan did not show; add "
        "that to the targets, or run again");

  /* Its provider may give it the id of one that is being replaced, whose delete would then take it. */
  if (az_verb_makes(settled->verb) && az_is_lua_key(settled->id)) AZ_TRY(az_await_freed_keys(&attempt->base));

  if (settled->verb != AZ_SAME || settled->imports) az_attempt_tell(&attempt->base, "start", NULL);
  if (settled->verb == AZ_SAME) return az_done_if(az_record_unchanged(attempt, err));
  bool is_absent;
  if (!check_surely_absent(attempt, &is_absent, err)) return AZ_FAIL;
  if (!is_absent) return az_task_go(task, stage_read, err);
  az_read_result_clear(&settled->facts.read);
  return az_task_go(task, attempt->step->facts.remade ? stage_compare_deleted : stage_compose, err);
}

static enum az_outcome stage_review(struct az_task *task, struct az_error *err) {
  const struct az_attempt *attempt = &attempt_of(task)->base;
  if (!az_step_review(attempt->applier->plan, attempt->view, err)) return AZ_FAIL;
  return az_task_go(task, stage_act_on_verb, err);
}

/* Now that the inputs are final, an update may turn out to be none, and the other way round. */
static enum az_outcome stage_compare(struct az_task *task, struct az_error *err) {
  struct az_write_attempt *attempt = attempt_of(task);
  struct az_write_step *settled = attempt->settled;
  bool is_ready = !settled->record || settled->record->status == AZ_READY;
  if (!az_verb_makes(settled->verb)) {
    AZ_TRY(compare(attempt, err));
    if (is_ready) settled->verb = az_comparison_needs_write(&settled->comparison) ? AZ_UPDATE : AZ_SAME;
  }
  return az_task_go(task, stage_review, err);
}

static enum az_outcome stage_settle(struct az_task *task, struct az_error *err) {
  struct az_write_attempt *attempt = attempt_of(task);
  const struct az_write_step *step = attempt->step;
  struct az_facts *facts = &attempt->settled->facts;
  if (!step->recheck && !az_body_holds(&step->facts, AZ_UNKNOWN))
    return az_task_go(task, stage_act_on_verb, err);

  struct az_attempt_evaluation view = az_attempt_evaluation(&attempt->base);
  AZ_TRY(az_evaluation_prepare(&view.eval, step->record, facts, err));
  if (!az_keep_to_shown(attempt->base.applier->plan, step, facts, err)) return AZ_FAIL;
  return az_task_go(task, az_json_equal(step->facts.body, facts->body) ? stage_act_on_verb : stage_compare,
                    err);
}

static enum az_outcome stage_only_read(struct az_task *task, struct az_error *err) {
  struct az_write_attempt *attempt = attempt_of(task);
  struct az_read_result *read = &attempt->settled->facts.read;
  if (!read->exists || attempt->step->recheck) AZ_TRY(look(attempt, AZ_LOOK, read, err));
  return az_done_if(read->exists || az_refuse_missing(attempt->settled->id, err));
}

/* An id may rest on the answer of an action, which this round then has to call for the next one. */
static enum az_outcome stage_prepare_placing(struct az_task *task, struct az_error *err) {
  struct az_write_attempt *attempt = attempt_of(task);
  struct az_attempt_evaluation view = az_attempt_evaluation(&attempt->base);
  json_auto_t *placement = NULL;
  AZ_TRY(az_evaluation_evaluate(&view.eval, attempt->step->vertex->resource->declaration.placement,
                                &placement, err));
  attempt->settled->placeable = true;
  return AZ_SKIP;
}

enum az_outcome az_write_start(struct az_task *task, struct az_error *err) {
  struct az_write_attempt *attempt = attempt_of(task);
  const struct az_write_step *step = attempt->step;
  if (step->role == AZ_HELD || step->progress == AZ_STEP_APPLIED) return AZ_DONE;
  if (!step->id) return step->deferred ? az_task_go(task, stage_prepare_placing, err) : AZ_DONE;
  if (step->deferred) return AZ_SKIP;

  AZ_TRY(az_await_removals(&attempt->base, &step->after_removals, &attempt->removals_met));
  AZ_TRY(az_await_writes(&attempt->base, &step->after_writes, &attempt->writes_met));
  AZ_TRY(az_await_actions(&attempt->base, &step->after_actions, err));
  if (step->timing == AZ_FIRST) return az_task_go(task, stage_act_on_verb, err);

  struct az_attempt_evaluation view = az_attempt_evaluation(&attempt->base);
  AZ_TRY(az_evaluation_await_needs(&view.eval, &attempt->needs_met));
  return az_task_go(task, step->role == AZ_ONLY_READ ? stage_only_read : stage_settle, err);
}
