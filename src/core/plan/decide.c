/* Chooses the verb of a write step, from its record, what has been read and the provider's comparison. Only a
 * difference in the declaration causes a replacement, and nothing that exists becomes ours without `import`,
 * unless it came with its parent or was a member of a list of ours. */
#include "core/model/id/id.h"
#include "core/model/secrets/withheld.h"
#include "core/plan/draft.h"
#include "core/plan/guards.h"
#include "core/state/owners.h"
#include "core/support/text.h"
#include <string.h>

static const struct az_write_step *container_of(const struct az_draft *draft) {
  const struct az_vertex *container = draft->step->vertex->container;
  return container ? &draft->planner->plan->writes[container->position] : NULL;
}

static enum az_outcome note(struct az_write_step *step, const char *text, struct az_error *err) {
  return az_done_if(az_text_set(&step->note, err, "%s", text));
}

static enum az_outcome compare(struct az_draft *draft, struct az_error *err) {
  struct az_write_step *step = draft->step;
  struct az_subject subject = az_write_subject(draft->planner->plan, step);
  return step->provider->methods->compare(&draft->job, &subject, &step->facts.read, &step->comparison, err);
}

static enum az_verb verb_by_changes(const struct az_write_step *step) {
  return az_comparison_needs_write(&step->comparison) ? AZ_UPDATE : AZ_SAME;
}

bool az_draft_leaves_parent(struct az_draft *draft, bool *out, struct az_error *err) {
  const struct az_graph *graph = draft->planner->plan->run->graph;
  const struct az_write_step *step = draft->step;
  enum az_owner owner = AZ_OWNER_NONE;
  if (!step->record && !az_state_owner(graph->state, graph->settings->catalog, step->id,
                                       step->vertex->resource->name, &owner, err))
    return false;
  *out = owner == AZ_OWNER_US;
  return true;
}

static enum az_outcome decide_import(struct az_draft *draft, struct az_error *err) {
  struct az_write_step *step = draft->step;
  AZ_TRY(compare(draft, err));
  if (step->comparison.reason)
    return az_refuse(err, AZ_CONFLICT, "cannot import %s as it is declared: %s", step->id,
                     step->comparison.reason);

  step->imports = true;
  step->verb = verb_by_changes(step);
  return AZ_DONE;
}

static enum az_outcome decide_unrecorded(struct az_draft *draft, struct az_error *err) {
  struct az_write_step *step = draft->step;
  const struct az_read_result *read = &step->facts.read;
  bool wants_import = step->vertex->resource->import != NULL;
  step->verb = AZ_CREATE;
  bool imports_itself = wants_import && !step->vertex->type->rules->carries_template;
  if (!read->exists && imports_itself && az_was_looked_at(read))
    return az_refuse(err, AZ_CONFLICT, "cannot import %s: it does not exist", step->id);
  if (!read->exists) return compare(draft, err);
  if (wants_import) return decide_import(draft, err);

  if (az_write_is_built_in(draft->planner->plan, step)) {
    AZ_TRY(compare(draft, err));
    return note(step, "comes with its parent, and is configured", err);
  }

  bool leaves_parent;
  if (!az_draft_leaves_parent(draft, &leaves_parent, err)) return AZ_FAIL;
  step->takes_over = !leaves_parent;
  if (step->takes_over) return AZ_DONE;
  const struct az_write_step *container = container_of(draft);
  if (container && container->facts.remade) return AZ_DONE;
  if (container ? az_members_may_list(container->vertex->type, container->id, step->id)
                : !az_body_holds(&step->facts, AZ_SECRET))
    return decide_import(draft, err);

  /* An import would take a secret, which Azure does not show, to be as declared. */
  AZ_TRY(compare(draft, err));
  return note(step, "it came back with its parent, and is written", err);
}

static enum az_outcome decide_unsettled(struct az_write_step *step, struct az_error *err) {
  enum az_status status = step->record->status;
  step->verb = status == AZ_CREATING ? AZ_CREATE : AZ_UPDATE;
  if (status == AZ_FAILED) return note(step, "its last write failed", err);
  return az_done_if(
      az_text_set(&step->note, err, "an earlier run was cut short while %s it", az_status_name(status)));
}

static enum az_outcome decide_gone(struct az_write_step *step, struct az_error *err) {
  step->verb = AZ_CREATE;
  if (step->record->status != AZ_READY) return AZ_DONE;
  return note(step, "it is in the state, but gone from Azure", err);
}

static enum az_outcome decide_recorded(struct az_draft *draft, struct az_error *err) {
  struct az_write_step *step = draft->step;
  const struct az_write_step *container = container_of(draft);
  AZ_TRY(compare(draft, err));
  if (!step->facts.read.exists) return decide_gone(step, err);

  char **reason = &step->comparison.reason;
  if (!*reason && az_names_step(draft->planner->plan->intent.replaced, step) &&
      !az_text_set(reason, err, "its replacement was asked for"))
    return AZ_FAIL;
  if (!*reason && container && container->facts.remade &&
      !az_text_set(reason, err, "it lies in %s, which is replaced", container->vertex->resource->name))
    return AZ_FAIL;
  if (*reason && step->vertex->type->traits.keeps_name)
    return az_refuse(
        err, AZ_CONFLICT,
        "cannot be replaced under the same name, which a deleted one keeps (%s); give it another", *reason);
  if (!*reason && step->record->status != AZ_READY) return decide_unsettled(step, err);

  step->facts.remade = *reason != NULL;
  step->verb = *reason ? AZ_REPLACE : verb_by_changes(step);
  return step->comparison.missing ? note(step, "a resource that it manages is gone from Azure", err)
                                  : AZ_DONE;
}

/* The step is compared with the record of its name, in case its id turns out to be that one. */
static enum az_outcome decide_unplaced(struct az_draft *draft, struct az_error *err) {
  struct az_write_step *step = draft->step;
  step->verb = AZ_CREATE;
  if (!step->record)
    return step->vertex->resource->import ? note(step, "it is imported if it exists", err) : AZ_DONE;

  if (az_names_step(draft->planner->plan->intent.replaced, step))
    return az_refuse(err, AZ_CONFLICT,
                     "cannot be replaced while its id is not known; run up without that first");
  AZ_TRY(compare(draft, err));
  step->recheck = true;
  if (!step->facts.read.exists) return decide_gone(step, err);

  bool is_unchanged = step->vertex->id_presumed && step->record->status == AZ_READY;
  step->verb = is_unchanged ? verb_by_changes(step) : AZ_UPDATE;
  return step->vertex->id_presumed ? AZ_DONE
                                   : note(step,
                                          "its id is not known yet; if it is a new one, a resource is "
                                          "created there, and the next up deletes the old",
                                          err);
}

static enum az_outcome decide_only_read(struct az_draft *draft) {
  struct az_write_step *step = draft->step;
  const struct az_write_step *container = container_of(draft);
  bool deferred = step->id ? container && az_verb_makes(container->verb) : !step->vertex->id_presumed;
  bool is_written_earlier =
      step->id && az_map_get(&draft->planner->plan->run->graph->written_earlier, step->id);
  step->facts.unmade = deferred || is_written_earlier;
  step->verb = step->facts.unmade ? AZ_CREATE : AZ_SAME;
  step->recheck = is_written_earlier || (container && (container->verb != AZ_SAME || container->recheck));

  return AZ_DONE;
}

static bool uses_what_may_change(const struct az_draft *draft) {
  const struct az_vertex *vertex = draft->step->vertex;
  if (!az_marks_have(vertex->declared_marks, AZ_OUTPUT)) return false;
  AZ_EACH_VERTEX (vertex->needs, need) {
    const struct az_write_step *other = &draft->planner->plan->writes[need->position];
    if (other->verb == AZ_UPDATE || other->recheck) return true;
  }
  return false;
}

static enum az_outcome foresee(struct az_draft *draft, struct az_error *err) {
  const struct az_plan *plan = draft->planner->plan;
  struct az_write_step *step = draft->step;
  if (!step->provider->methods->foresee) return AZ_DONE;

  struct az_subject subject = az_write_subject(plan, step);
  const struct az_read_result *read = step->facts.remade ? &(struct az_read_result){0} : &step->facts.read;
  bool reads = plan->intent.read || step->vertex->resource->import;
  return step->provider->methods->foresee(&draft->job, &subject, read, reads ? "planned" : NULL,
                                          &step->comparison, err);
}

static enum az_outcome decide_managed(struct az_draft *draft, struct az_error *err) {
  struct az_write_step *step = draft->step;
  step->recheck = step->takes_over = false;
  if (!step->id)
    AZ_TRY(decide_unplaced(draft, err));
  else
    AZ_TRY(step->record ? decide_recorded(draft, err) : decide_unrecorded(draft, err));

  if (step->verb != AZ_SAME && !step->takes_over) AZ_TRY(foresee(draft, err));

  step->recheck |= step->verb == AZ_SAME && az_body_holds(&step->facts, AZ_UNKNOWN);
  step->recheck |= uses_what_may_change(draft);
  if (step->verb == AZ_SAME || !az_body_holds(&step->facts, AZ_WITHHELD)) return AZ_DONE;

  json_auto_t *sent =
      az_withheld_fill(step->facts.body, step->verb == AZ_UPDATE ? step->facts.read.answer : NULL);
  if (!sent) return az_no_memory(err);
  if (!az_value_holds(sent, AZ_WITHHELD)) return AZ_DONE;
  return az_done_if(
      az_warn(draft->planner->plan->run->graph->notes, err,
              "%s is written without the secrets that azure.withheld() stands for, which Azure may "
              "refuse or take for their removal; give their values first",
              step->vertex->resource->name));
}

/* Its template is not deployed in this run, but still names what must not be deleted. */
static enum az_outcome foresee_held(struct az_draft *draft, struct az_error *err) {
  struct az_write_step *step = draft->step;
  if (!step->provider->methods->foresee) return AZ_DONE;

  struct az_subject subject = az_write_subject(draft->planner->plan, step);
  __attribute__((cleanup(az_comparison_clear))) struct az_comparison found = {0};
  AZ_TRY(step->provider->methods->foresee(&draft->job, &subject, &step->facts.read, NULL, &found, err));
  struct az_comparison named = {.inside = found.inside, .deploys = found.deploys};
  az_comparison_share(&step->comparison, &named);
  return AZ_DONE;
}

enum az_outcome az_draft_decide(struct az_draft *draft, struct az_error *err) {
  struct az_write_step *step = draft->step;
  const struct az_write_step *container = container_of(draft);
  if (step->role == AZ_ONLY_READ) return decide_only_read(draft);

  /* What goes with a container that is replaced must come back, whether or not it is a target. */
  if (step->role == AZ_HELD && step->record && container && container->facts.remade) step->role = AZ_MANAGED;
  if (step->role == AZ_HELD) step->verb = step->facts.read.exists ? AZ_SAME : AZ_CREATE;
  AZ_TRY(step->role == AZ_HELD ? foresee_held(draft, err) : decide_managed(draft, err));

  step->facts.unmade = az_verb_makes(step->verb);
  step->facts.changes = step->verb == AZ_UPDATE ? step->comparison.changes : NULL;
  return AZ_DONE;
}
