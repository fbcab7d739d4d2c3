/* Keeps the plan of a later round within the one that was confirmed, for nobody is asked a second time. A
 * write that goes beyond it ends the run before the round's first change. What the confirmed plan did not
 * remove stays, and a warning leaves it to the next run. */
#include "core/model/diff/shown.h"
#include "core/plan/guards.h"
#include "core/plan/passes.h"
#include "core/plan/shown.h"
#include "core/support/text.h"

static bool has_same_record(const struct az_write_step *shown, const struct az_write_step *step) {
  return shown->record && step->record && az_text_same(shown->record->id, step->record->id);
}

/* The plan has shown what becomes of the safeguards of one record, which may have been another. */
static bool lifts_unshown(const struct az_write_step *shown, const struct az_write_step *step) {
  if (!step->record || has_same_record(shown, step)) return false;
  struct az_safeguards had = az_safeguards_before(step), has = az_safeguards_after(step);
  return (had.protect && !has.protect) || (had.retain && !has.retain) || (!had.purge && has.purge);
}

/* A create may come down to an update of what the plan would have deleted, which is less than it showed. */
static bool updates_another(const struct az_plan *confirmed, const struct az_write_step *shown,
                            const struct az_write_step *step) {
  if (!step->facts.read.exists) return false;
  bool leaves_parent = step->imports && !step->vertex->resource->import;
  if (!step->record) return shown->record && leaves_parent;
  if (shown->record) return !has_same_record(shown, step);
  const struct az_removal_step *removal = az_map_get(&confirmed->removals, step->id);
  return !removal || removal->how.kind >= AZ_LEFT;
}

/* A deployment stack that was to be deleted may turn out to stay, and to let go of what was to go with it. */
static bool detaches_unshown(const struct az_plan *confirmed, const struct az_write_step *step) {
  AZ_EACH_ITEM (step->comparison.inside, entry) {
    const char *id = az_json_text(entry, "id");
    bool is_left = az_text_same(az_json_text(entry, "op"), "detach") && !az_plan_write_of(confirmed, id);
    if (is_left && az_map_get(&confirmed->taken, id)) return true;
  }
  return false;
}

static bool confine_write(const struct az_plan *confirmed, const struct az_write_step *step,
                          struct az_error *err) {
  const struct az_write_step *shown = &confirmed->writes[step->vertex->position];
  if (step->role != AZ_MANAGED || step->progress != AZ_STEP_UNDECIDED) return true;
  if (lifts_unshown(shown, step)) return az_refuse_unshown(err, "turns out to lose a safeguard");
  if (step->verb == AZ_SAME || !step->id) return true;

  if (step->facts.remade && !shown->facts.remade) return az_refuse_replacement(step->comparison.reason, err);
  if (updates_another(confirmed, shown, step))
    return az_refuse_unshown(err, "turns out to be an update of another resource of the stack");
  if (detaches_unshown(confirmed, step)) return az_refuse_unshown(err, "turns out to detach a resource");
  if (az_verb_makes(step->verb) && shown->verb == AZ_SAME)
    return az_refuse_unshown(err, "turns out to need creating");
  return az_check_body(shown, step->facts.body, err) &&
         az_check_reach(&shown->comparison, &step->comparison, err) &&
         az_check_losses(&shown->comparison, step->comparison.losses, err) &&
         az_check_evictions(&shown->comparison, step->comparison.evictions, err);
}

/* What it holds is taken from the confirmed step, as only that may go with it. The gate looks again. */
static bool confine_removal(const struct az_plan *confirmed, struct az_removal_step *step,
                            struct az_error *err) {
  const struct az_removal_step *shown = az_map_get(&confirmed->removals, step->subject.id);
  if (step->how.kind != shown->how.kind && step->how.kind < AZ_LEFT)
    return az_refuse_unshown(err, step->how.kind == AZ_RESET ? "turns out to need a reset"
                                                             : "turns out to need deleting");

  step->foreign_children = json_incref(shown->foreign_children);
  step->along = json_incref(shown->along);
  step->contents_known = shown->contents_known;
  az_comparison_share(&step->comparison, &shown->comparison);
  return true;
}

static bool confine_action(const struct az_plan *confirmed, const struct az_action_step *step,
                           struct az_error *err) {
  struct az_vector steps =
      az_map_items(&confirmed->actions_by_subject, step->subject->vertex->resource->name);
  AZ_EACH (steps, const struct az_action_step, shown) {
    bool is_same =
        shown->subject->vertex == step->subject->vertex && az_text_same(shown->action, step->action);
    if (is_same && az_fulfils(shown->body, step->body)) return true;
  }
  return az_refuse_unshown(err, "turns out to need an action");
}

bool az_plan_confine(struct az_planner *planner, struct az_error *err) {
  const struct az_plan *plan = planner->plan, *confirmed = plan->confirmed;
  struct az_graph *graph = plan->run->graph;
  AZ_EACH_WRITE (plan, step)
    if (!confine_write(confirmed, step, err)) az_fail_vertex(graph, step->vertex, err);
  AZ_EACH (plan->actions, const struct az_action_step, step)
    if (!confine_action(confirmed, step, err)) az_fail_vertex(graph, step->subject->vertex, err);
  if (az_has_failed(graph->notes)) return true;

  AZ_EACH (plan->removals.values, struct az_removal_step, step) {
    struct az_error_source source = az_removal_source(step);
    if (!confine_removal(confirmed, step, err)) az_note_failure(graph->notes, &source, err, NULL);
  }

  AZ_EACH_WRITE (plan, step) {
    AZ_EACH_ITEM (step->comparison.held, id)
      if (!az_warn_of_undeclared(plan, json_string_value(id), err)) return false;
  }
  return true;
}
