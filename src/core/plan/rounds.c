/* Planning in rounds. Only a step that has an id is applied. One whose id rests on the outcome of a write is
 * deferred, with all that waits for it, and holds back the removals, since it may turn out to be one of
 * those. When the rest has been applied the run plans again, and the new plan starts from what that round has
 * done.
 *
 * Each round applies the last need of at least one deferred step, so the rounds come to an end. */
#include "core/model/diff/members.h"
#include "core/plan/guards.h"
#include "core/plan/passes.h"
#include "core/plan/unplaced.h"
#include "core/support/text.h"

/* Later steps only use the outputs of one that has been applied. The members that it held back are
 * warned of once every id is known. */
static void carry_applied(struct az_write_step *step, const struct az_write_step *before) {
  az_facts_copy(&step->facts, &before->facts);
  step->facts.remade = false;
  step->record = step->id ? step->vertex->record : before->record;
  step->progress = AZ_STEP_APPLIED;
  step->written = before->written;
  step->made = before->made;
  step->comparison.held = json_incref(before->comparison.held);
  if (step->role == AZ_MANAGED) step->role = AZ_HELD;
}

/* A step that had an id, and only had to wait, is applied as it was confirmed. */
static bool carry_decided(struct az_write_step *step, const struct az_write_step *before,
                          struct az_error *err) {
  az_facts_copy(&step->facts, &before->facts);
  az_comparison_share(&step->comparison, &before->comparison);
  step->record = before->record;
  step->verb = before->verb;
  step->imports = before->imports;
  step->recheck = before->recheck;
  step->progress = AZ_STEP_DECIDED;

  const char *reason = before->comparison.reason;
  return (!reason || az_text_set(&step->comparison.reason, err, "%s", reason)) &&
         (!before->note || az_text_set(&step->note, err, "%s", before->note));
}

bool az_plan_carry(struct az_planner *planner, struct az_error *err) {
  struct az_plan *plan = planner->plan;
  const struct az_results *last = planner->last;
  if (!az_json_set(&plan->calls, az_json_copy(last->calls), err)) return false;
  plan->calls_complete = last->plan->calls_complete;
  plan->answers = json_incref(last->answers);

  AZ_EACH_WRITE (plan, step) {
    struct az_vertex *vertex = step->vertex;
    const struct az_write_step *before = &last->plan->writes[vertex->position];
    vertex->record = step->id ? az_state_record(plan->run->graph->state, step->id) : NULL;
    step->role = before->role;

    bool is_done = before->role != AZ_HELD && last->write_outcomes[vertex->position] == AZ_DONE;
    if (is_done || before->progress == AZ_STEP_APPLIED) {
      carry_applied(step, &last->writes[vertex->position]);
    } else if (step->id) {
      if (!carry_decided(step, before, err)) return false;
    } else if (az_was_looked_at(&before->facts.read)) {
      step->read_id = before->read_id;
      az_read_result_copy(&step->facts.read, &before->facts.read);
    }
  }
  return true;
}

static bool any_write_deferred(const struct az_vector *steps) {
  AZ_EACH (*steps, const struct az_write_step, step)
    if (step->deferred) return true;
  return false;
}

static bool waits_for_deferred(const struct az_plan *plan, const struct az_write_step *step) {
  AZ_EACH_VERTEX (step->vertex->needs, need)
    if (step->timing != AZ_FIRST && plan->writes[need->position].deferred) return true;
  AZ_EACH_REMOVAL (step->after_removals, removal)
    if (!removal->early || any_write_deferred(&removal->after_writes)) return true;
  /* An action's body may rest on any step, so a lock that waits for one goes on in the last round. */
  return step->after_actions.count > 0 || any_write_deferred(&step->after_writes);
}

static void defer_dependents(struct az_plan *plan) {
  for (bool grew = true; grew;) {
    grew = false;
    AZ_EACH_WRITE (plan, step) {
      if (step->deferred || step->progress == AZ_STEP_APPLIED || step->role == AZ_HELD) continue;
      step->deferred = waits_for_deferred(plan, step);
      grew |= step->deferred;
    }
  }
}

/* Of the removals, a round that defers applies only those that one of its writes has to wait for. */
static void admit(const struct az_vector *removals) {
  AZ_EACH (*removals, struct az_removal_step, step) {
    if (!step->deferred) continue;
    step->deferred = false;
    admit(&step->after_removals);
    admit(&step->inner);
  }
}

/* Whether the step still has no id, although a round has applied all that its id rests on. */
static bool is_beyond_placing(const struct az_planner *planner, const struct az_write_step *step) {
  return planner->last && planner->last->writes[step->vertex->position].placeable;
}

/* A member of a parent's list has no id either while its name is unknown. */
static bool may_be_listed(const struct az_plan *plan, const struct az_removal_step *step) {
  const struct az_write_step *parent = az_plan_parent_of(plan, step->subject.id);
  return parent && parent->role == AZ_MANAGED && az_body_holds(&parent->facts, AZ_UNKNOWN) && !step->early &&
         az_type_lists_children(parent->vertex->type);
}

/* Such as the write of a deployment stack whose template has lost a resource. */
static bool deletes_others(const struct az_write_step *step) {
  return step->id && step->role == AZ_MANAGED && step->progress != AZ_STEP_APPLIED &&
         json_array_size(step->comparison.also_deletes) > 0;
}

/* A write that deletes other resources is held back as the removals are, unless a late id waits for it. */
static void defer_deleting_writes(const struct az_planner *planner, struct az_error *err) {
  struct az_plan *plan = planner->plan;
  bool any_deletes = false, any_lacks_id = false, is_awaited = false;
  AZ_EACH_WRITE (plan, step) {
    if (deletes_others(step) && !az_guard_unplaced_in_templates(plan, step, err))
      az_fail_vertex(plan->run->graph, step->vertex, err);
    any_deletes |= deletes_others(step);
    any_lacks_id |= az_lacks_id(step) && !is_beyond_placing(planner, step);
  }
  if (!any_deletes || !any_lacks_id) return;

  AZ_EACH_WRITE (plan, step) step->deferred = deletes_others(step);
  defer_dependents(plan);
  AZ_EACH_WRITE (plan, step) is_awaited |= step->deferred && az_lacks_id(step);
  if (!is_awaited) return;

  AZ_EACH_WRITE (plan, step) {
    step->deferred = false;
    if (deletes_others(step) && !az_guard_all_unplaced(plan, step->comparison.also_deletes, true, err))
      az_fail_vertex(plan->run->graph, step->vertex, err);
  }
}

bool az_plan_deferrals(struct az_planner *planner, struct az_error *err) {
  struct az_plan *plan = planner->plan;
  defer_deleting_writes(planner, err);
  AZ_EACH_WRITE (plan, step) {
    if (!az_lacks_id(step)) continue;
    step->deferred = !is_beyond_placing(planner, step);
    plan->defers |= step->deferred;
    if (step->deferred || (step->verb == AZ_SAME && step->vertex->id_presumed)) continue;

    az_error_set(err, AZ_CONFLICT, "its id depends on a resource that this run does not write");
    az_fail_vertex(plan->run->graph, step->vertex, err);
  }
  AZ_EACH_REMOVAL (plan->removals.values, step) {
    plan->defers |= may_be_listed(plan, step);
    if (!step->early || az_guard_all_unplaced(plan, step->how.also_deletes, true, err)) continue;
    struct az_error_source source = az_removal_source(step);
    az_note_failure(plan->run->graph->notes, &source, err, NULL);
  }
  if (!plan->defers) return true;

  defer_dependents(plan);
  AZ_EACH (plan->removals.values, struct az_removal_step, step) step->deferred = true;
  AZ_EACH_WRITE (plan, step)
    if (!step->deferred) admit(&step->after_removals);
  AZ_EACH (plan->actions, const struct az_action_step, step)
    if (!step->subject->deferred) admit(&step->after_removals);
  return true;
}
