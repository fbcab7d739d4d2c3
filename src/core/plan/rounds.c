/* Planning in rounds. Only a step that has an id is applied. One whose id rests on the outcome of a write is
 * deferred, with all that waits for it, and holds back the removals, since it may turn out to be one of
 * those. When the rest has been applied the run plans again, and the new plan starts from what that round has
 * done.
 *
 * Each round applies the last need of at least one deferred step, so the rounds come to an end. */
#include "core/model/diff/members.h"
#include "core/model/id/id.h"
#include "core/plan/guards.h"
#include "core/plan/handovers.h"
#include "core/plan/passes.h"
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

static bool lacks_id(const struct az_write_step *step) {
  return !step->id && step->progress != AZ_STEP_APPLIED && step->role != AZ_HELD;
}

/* Such as the write of a deployment stack whose template has lost a resource. */
static bool deletes_others(const struct az_write_step *step) {
  return step->id && step->role == AZ_MANAGED && step->progress != AZ_STEP_APPLIED &&
         json_array_size(step->comparison.also_deletes) > 0;
}

static bool refuse_early_delete(const json_t *id, const struct az_vertex *late, struct az_error *err) {
  return az_fail(err, AZ_CONFLICT,
                 "would delete %s, which '%s' may turn out to declare once its id is known. Add that in a "
                 "run of its own",
                 json_string_value(id), late->resource->name);
}

/* What lies in a container that is replaced goes whoever declares it. */
static bool guard_deleted_early(const struct az_plan *plan, const json_t *ids, struct az_error *err) {
  AZ_EACH_ITEM (ids, id) {
    if (az_is_in_replaced(plan, json_string_value(id))) continue;
    AZ_AUTO_TEXT *type = az_id_type(json_string_value(id));
    if (!type) return az_fail_memory(err);
    AZ_EACH_VERTEX (plan->run->graph->late, vertex) {
      const struct az_write_step *late = &plan->writes[vertex->position];
      bool may_be = vertex->type->rules->carries_template || az_text_same(vertex->type->name, type);
      if (may_be && lacks_id(late) && !vertex->id_presumed) return refuse_early_delete(id, vertex, err);
    }
  }
  return true;
}

/* A template's id that is not known yet belongs to no step, so no later round could spare what it turns out
 * to be. */
static bool guard_deleted_for_templates(const struct az_plan *plan, const struct az_write_step *step,
                                        struct az_error *err) {
  AZ_EACH_ITEM (step->comparison.also_deletes, id) {
    AZ_AUTO_TEXT *type = az_id_type(json_string_value(id));
    if (!type) return az_fail_memory(err);
    AZ_EACH (plan->deployers, const struct az_write_step, other) {
      bool is_written = other != step && other->id && other->role == AZ_MANAGED;
      AZ_EACH_ITEM (is_written ? other->comparison.inside : NULL, entry)
        if (!json_object_get(entry, "id") && az_text_same(az_json_text(entry, "op"), "create") &&
            az_text_same(az_json_text(entry, "type"), type))
          return refuse_early_delete(id, other->vertex, err);
    }
  }
  return true;
}

/* A write that deletes other resources is held back as the removals are, unless a late id waits for it. */
static void defer_deleting_writes(const struct az_planner *planner, struct az_error *err) {
  struct az_plan *plan = planner->plan;
  bool any_deletes = false, any_lacks_id = false, is_awaited = false;
  AZ_EACH_WRITE (plan, step) {
    if (deletes_others(step) && !guard_deleted_for_templates(plan, step, err))
      az_fail_vertex(plan->run->graph, step->vertex, err);
    any_deletes |= deletes_others(step);
    any_lacks_id |= lacks_id(step) && !is_beyond_placing(planner, step);
  }
  if (!any_deletes || !any_lacks_id) return;

  AZ_EACH_WRITE (plan, step) step->deferred = deletes_others(step);
  defer_dependents(plan);
  AZ_EACH_WRITE (plan, step) is_awaited |= step->deferred && lacks_id(step);
  if (!is_awaited) return;

  AZ_EACH_WRITE (plan, step) {
    step->deferred = false;
    if (deletes_others(step) && !guard_deleted_early(plan, step->comparison.also_deletes, err))
      az_fail_vertex(plan->run->graph, step->vertex, err);
  }
}

bool az_plan_deferrals(struct az_planner *planner, struct az_error *err) {
  struct az_plan *plan = planner->plan;
  defer_deleting_writes(planner, err);
  AZ_EACH_WRITE (plan, step) {
    if (!lacks_id(step)) continue;
    step->deferred = !is_beyond_placing(planner, step);
    plan->defers |= step->deferred;
    if (step->deferred || (step->verb == AZ_SAME && step->vertex->id_presumed)) continue;

    az_error_set(err, AZ_CONFLICT, "its id depends on a resource that this run does not write");
    az_fail_vertex(plan->run->graph, step->vertex, err);
  }
  AZ_EACH_REMOVAL (plan->removals.values, step) {
    plan->defers |= may_be_listed(plan, step);
    if (!step->early || guard_deleted_early(plan, step->how.also_deletes, err)) continue;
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
