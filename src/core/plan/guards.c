#include "core/plan/guards.h"
#include "core/model/id/id.h"
#include "core/plan/handovers.h"
#include "core/plan/passes.h"
#include "core/plan/unplaced.h"
#include "core/state/owners.h"
#include "core/support/text.h"
#include <string.h>

enum { MOST_SHOWN = 10 };

static const struct az_graph *graph_of(const struct az_plan *plan) { return plan->run->graph; }

static bool guard_protected(const struct az_removal_step *step, struct az_error *err) {
  bool declared = step->successor && step->successor->vertex->resource->protect;
  /* To lift the protection and move the resource in one edit would be indistinguishable from a slip. */
  bool recorded = step->subject.record->protect && !az_removal_comes_back(step);
  if (!declared && !recorded) return true;

  const struct az_removal_step *container = step->container;
  return az_fail(err, AZ_PROTECTED,
                 "is protected, so %s%s cannot be %s; set protect = false and run up first",
                 container ? container->subject.id : step->subject.id, container ? ", which holds it," : "",
                 step->successor ? "replaced" : "deleted");
}

static bool guard_retained(const struct az_plan *plan, const struct az_removal_step *step,
                           struct az_error *err) {
  bool retained =
      step->subject.record->retain || (step->successor && step->successor->vertex->resource->retain);
  if (retained && az_removal_comes_back(step))
    return az_fail(err, AZ_CONFLICT,
                   "has retainOnDelete, so it cannot be deleted to be created again under the same id");

  /* A group stays behind with what it holds, so that refusal can wait until the rest is gone. */
  const struct az_removal_step *container = step->container;
  if (!retained || step->how.kind != AZ_LET_GO || !container || plan->intent.force) return true;
  if (az_id_is_group(container->subject.id)) return true;
  return az_fail(err, AZ_CONFLICT,
                 "has retainOnDelete, but would go with %s; retain that too, or use force (azlua: --force)",
                 container->subject.id);
}

/* What we let go of to read it would not come back, and `protect` holds also before there is a record. If the
 * plan has not looked for it, `force` would take it unseen. */
static bool must_stay(const struct az_plan *plan, const struct az_write_step *step, const char *id) {
  const struct az_read_result *read = &step->facts.read;
  bool may_exist = read->exists || (plan->intent.force && !az_was_looked_at(read));
  if (step->role != AZ_ONLY_READ) return step->vertex->resource->protect && !step->record && may_exist;
  const struct az_removal_step *removal = az_map_get(&plan->removals, id);
  return removal && removal->how.kind == AZ_LET_GO;
}

static bool guard_occupant(const struct az_plan *plan, const struct az_write_step *step, const char *id,
                           const struct az_removal_step *taker, struct az_error *err) {
  bool taker_comes_back = az_removal_comes_back(taker) || az_is_deployed_again(plan, taker->subject.id);
  if (taker_comes_back && az_verb_makes(step->verb) && !must_stay(plan, step, id)) return true;
  bool protect = step->vertex->resource->protect;
  return az_fail(err, protect ? AZ_PROTECTED : AZ_CONFLICT,
                 "%s is still declared%s, but would be deleted along with %s (%s)", id,
                 protect ? " and protected" : "", taker->subject.record->name, taker->subject.id);
}

/* What a deployment stack still lists may be gone. If it lay in a container that is replaced, its create
 * waits for that, and so for the stack's delete. */
static bool is_gone_and_made_again(const struct az_plan *plan, const char *id) {
  const struct az_write_step *step = az_plan_write_of(plan, id);
  if (!step || step->role != AZ_MANAGED || step->record) return false;
  return az_was_looked_at(&step->facts.read) && !step->facts.read.exists && az_is_in_replaced(plan, id);
}

/* Nothing orders a write after the making of what it deletes, so it might take the new resource. */
static bool guard_remade(const struct az_plan *plan, const json_t *also_deletes, struct az_error *err) {
  AZ_EACH_ITEM (also_deletes, item) {
    const struct az_write_step *step = az_plan_write_of(plan, json_string_value(item));
    if (step && step->role == AZ_MANAGED && az_verb_makes(step->verb))
      return az_fail(err, AZ_CONFLICT, "would take %s along, which this run creates", step->id);
  }
  return true;
}

static bool guard_removed_unplaced(const struct az_plan *plan, const struct az_removal_step *step,
                                   struct az_error *err) {
  const struct az_subject *subject = &step->subject;
  bool goes_first = az_removal_goes_first(step);
  if (az_removal_comes_back(step) || (step->how.kind >= AZ_LEFT && !goes_first)) return true;
  return az_guard_unplaced(plan, subject->id, subject->type->name, goes_first, err);
}

/* A change may delete resources outside its own, such as a machine's disk. Those must be going anyway. */
static bool guard_reach(const struct az_plan *plan, const json_t *also_deletes, struct az_error *err) {
  const struct az_graph *graph = graph_of(plan);
  AZ_EACH_ITEM (also_deletes, item) {
    const char *id = json_string_value(item);
    const struct az_removal_step *removal = az_map_get(&plan->removals, id);
    if ((removal && removal->how.kind == AZ_DELETED) || is_gone_and_made_again(plan, id)) continue;

    const struct az_record *record = az_state_record(graph->state, id);
    bool is_wanted = record || az_map_get(&graph->by_id, id) || az_map_get(&graph->read_ids, id);
    bool leaves_orphans = az_graph_inside(graph, id).count > 0 && !az_is_deployed_again(plan, id);
    if (is_wanted || leaves_orphans)
      return az_fail(err, record && record->protect ? AZ_PROTECTED : AZ_CONFLICT,
                     "would take %s along, which this stack still has or uses", id);
  }
  return az_guard_all_unplaced(plan, also_deletes, false, err) &&
         az_guard_deployed(plan, also_deletes, false, err);
}

/* Fills `out` with the logical name of the step that deletes each such resource, by that resource's id. */
static bool index_reach(const struct az_plan *plan, struct az_map *out, struct az_error *err) {
  AZ_EACH_REMOVAL (plan->removals.values, step)
    AZ_EACH_ITEM (step->how.also_deletes, id)
      if (!az_map_put(out, json_string_value(id), step->subject.record->name, err)) return false;
  AZ_EACH_WRITE (plan, step)
    AZ_EACH_ITEM (step->role == AZ_MANAGED ? step->comparison.also_deletes : NULL, id)
      if (!az_map_put(out, json_string_value(id), step->vertex->resource->name, err)) return false;
  return true;
}

/* What lies in such a resource goes with it. guard_reach speaks for the declarations there, and this for the
 * records that are to stay without one. */
static bool guard_record_in_reach(const struct az_plan *plan, const struct az_map *reach,
                                  const struct az_record *record, struct az_error *err) {
  const char *taker = az_id_find_container(reach, record->id);
  if (!taker || az_plan_write_of(plan, record->id)) return true;

  const struct az_removal_step *removal = az_map_get(&plan->removals, record->id);
  if (!removal && plan->intent.targets)
    return az_fail(err, record->protect ? AZ_PROTECTED : AZ_CONFLICT,
                   "%s would be deleted along with what '%s' manages; add '%s' to the targets", record->id,
                   taker, record->name);
  if (!removal || removal->how.kind != AZ_LET_GO || !record->retain || plan->intent.force) return true;
  return az_fail(err, AZ_CONFLICT,
                 "%s has retainOnDelete, but would go with what '%s' manages; detach that, or use force "
                 "(azlua: --force)",
                 record->id, taker);
}

static bool guard_use(const struct az_plan *plan, const struct az_record *user, const char *id,
                      struct az_error *err) {
  const struct az_removal_step *used = az_map_get(&plan->removals, id);
  bool goes = used && (used->how.kind == AZ_DELETED || used->how.kind == AZ_TAKEN_ALONG);
  if (!goes || az_removal_comes_back(used)) return true;
  return az_fail(err, AZ_CONFLICT, "%s would be deleted while '%s' still uses it; add that to the targets",
                 used->subject.id, user->name);
}

/* With targets, a resource that uses or manages a deleted one may be left as it is. */
static bool guard_used(const struct az_plan *plan, const struct az_record *record, struct az_error *err) {
  const struct az_write_step *declared = az_plan_write_of(plan, record->id);
  if (az_map_get(&plan->removals, record->id) || (declared && declared->role == AZ_MANAGED)) return true;

  AZ_EACH_ITEM (record->dependencies, id)
    if (!guard_use(plan, record, json_string_value(id), err)) return false;
  AZ_EACH_MEMBER (record->owners, id, entry)
    if (az_record_manages(record, id, entry) && !guard_use(plan, record, id, err)) return false;
  return true;
}

struct az_error_source az_removal_source(const struct az_removal_step *step) {
  return (struct az_error_source){
      .name = step->subject.record->name, .id = step->subject.id, .is_resource = true};
}

/* The container may only have changed its logical name, which its id would tell if that were known. Gives
 * false.
 */
static bool suggest_alias(const struct az_plan *plan, const struct az_removal_step *container,
                          struct az_error *err) {
  const struct az_record *record = container->subject.record;
  AZ_EACH_VERTEX (graph_of(plan)->late, vertex) {
    if (vertex->id || vertex->resource->external || plan->writes[vertex->position].record) continue;
    if (container->successor || !az_text_same(vertex->type->name, record->type)) continue;
    return az_fail(err, err->kind, "%s. If '%s' is that one under a new name, give it aliases = { \"%s\" }",
                   err->message, vertex->resource->name, record->name);
  }
  return false;
}

/* Each occupant is blamed once, by its nearest container. */
static bool guard_write(const struct az_plan *plan, const struct az_write_step *step, struct az_error *err) {
  const char *id = az_write_subject(plan, step).id;
  const struct az_removal_step *container = id ? az_plan_deleted_container(plan, id) : NULL;
  if (container && !guard_occupant(plan, step, id, container, err))
    return suggest_alias(plan, container, err);
  if (!az_guard_deployer(plan, step, err) || !guard_reach(plan, step->comparison.also_deletes, err) ||
      !guard_reach(plan, step->comparison.foreign_children, err) ||
      !guard_remade(plan, step->comparison.also_deletes, err))
    return false;

  const char *foreign = json_string_value(json_array_get(step->comparison.foreign_children, 0));
  if (!foreign || plan->intent.force) return true;
  return az_fail(err, AZ_CONFLICT,
                 "would take along %zu resources that are not its own, such as %s; move them, or "
                 "use force (azlua: --force) to delete them too",
                 json_array_size(step->comparison.foreign_children), foreign);
}

bool az_plan_existence(struct az_planner *planner, struct az_error *err) {
  AZ_EACH_WRITE (planner->plan, step) {
    const struct az_read_result *read = &step->facts.read;
    bool is_missing =
        step->role == AZ_ONLY_READ && !step->facts.unmade && az_was_looked_at(read) && !read->exists;
    if (is_missing) az_refuse_missing(step->id, err);
    if (step->takes_over) az_refuse_takeover(step->id, err);
    if (is_missing || step->takes_over) az_fail_vertex(planner->plan->run->graph, step->vertex, err);
  }
  return true;
}

bool az_plan_guards(struct az_planner *planner, struct az_error *err) {
  const struct az_plan *plan = planner->plan;
  struct az_graph *graph = plan->run->graph;
  AZ_EACH_REMOVAL (plan->removals.values, step) {
    if (guard_protected(step, err) && guard_retained(plan, step, err) &&
        guard_removed_unplaced(plan, step, err) && guard_reach(plan, step->how.also_deletes, err))
      continue;
    struct az_error_source source =
        step->successor ? az_vertex_source(step->successor->vertex) : az_removal_source(step);
    az_note_failure(graph->notes, &source, err, NULL);
  }

  AZ_EACH_WRITE (plan, step)
    if (!guard_write(plan, step, err)) az_fail_vertex(graph, step->vertex, err);

  AZ_AUTO_MAP reach = {0};
  if (!index_reach(plan, &reach, err)) return false;
  AZ_EACH_RECORD (graph->state, record) {
    bool is_spared = reach.values.count == 0 || guard_record_in_reach(plan, &reach, record, err);
    if (!is_spared || (plan->intent.targets && !guard_used(plan, record, err)))
      az_fail_run(graph->notes, err);
  }
  return true;
}

/* A listing may lag behind, so what this run has deleted still counts as ours. */
static bool is_ours(const void *context, const char *id) {
  const struct az_plan *plan = context;
  const struct az_removal_step *removal = az_map_get(&plan->removals, id);
  if (removal) return removal->how.kind != AZ_LET_GO;
  return az_state_record(graph_of(plan)->state, id) || az_map_get(&plan->taken, id);
}

/* What was released is for the first delete that would take it to answer for. */
static bool answers_for(const struct az_plan *plan, const struct az_removal_step *step, const char *id) {
  return az_plan_deleted_container(plan, id) == step && !az_id_find_container(&plan->taken, id);
}

/* A container that was released and is in the stack again has left the note of its contents further out. */
static bool reclaim_released(const struct az_plan *plan, const struct az_removal_step *step, json_t *owners,
                             struct az_error *err) {
  const struct az_graph *graph = graph_of(plan);
  for (const struct az_record *outer = step->subject.record;
       (outer = az_state_container(graph->state, outer->id));)
    AZ_EACH_MEMBER (outer->owners, id, entry) {
      enum az_owner owner = az_owner_of_entry(entry);
      if (owner != AZ_OWNER_RELEASED || !az_id_within(id, step->subject.id)) continue;
      if (!az_state_owner(graph->state, graph->settings->catalog, id, NULL, &owner, err)) return false;
      if (owner == AZ_OWNER_RELEASED && json_object_set(owners, id, entry) != 0) return az_fail_memory(err);
    }
  return true;
}

/* Sets `out` to the container's map of owners, as it will be once the removals in it are done. */
static bool find_owners(const struct az_plan *plan, const struct az_removal_step *step, json_t **out,
                        struct az_error *err) {
  if (!az_json_set(out, az_json_copy(step->subject.record->owners), err)) return false;
  AZ_EACH_REMOVAL (step->inner, inner) {
    enum az_removal_kind kind = inner->how.kind;
    enum az_fate fate = kind == AZ_DELETED ? AZ_GONE : kind == AZ_LET_GO ? AZ_RELEASED : AZ_MERGED;
    if (!az_owners_inherit(*out, inner->subject.record, fate)) return az_fail_memory(err);
  }
  if (!reclaim_released(plan, step, *out, err)) return false;

  const char *id;
  json_t *entry;
  void *next;
  json_object_foreach_safe (*out, next, id, entry) {
    bool is_inside = az_owner_of_entry(entry) == AZ_OWNER_RELEASED && az_id_within(id, step->subject.id);
    if (is_inside && !answers_for(plan, step, id)) json_object_del(*out, id);
  }
  return true;
}

/* Asks about each resource that goes with the step's and has contents of its own, such as a website's pages.
 * The job belongs to that resource's provider meanwhile. */
static enum az_outcome search_inner(struct az_job *job, const struct az_removal_step *step,
                                    const struct az_inquiry *inquiry, struct az_error *err) {
  for (; job->searched < step->inner.count; job->searched++) {
    const struct az_removal_step *inner = step->inner.items[job->searched];
    if (inner->how.kind != AZ_TAKEN_ALONG || !inner->subject.type->traits.has_contents) continue;

    job->provider = inner->provider;
    enum az_outcome outcome =
        inner->provider->methods->contents(job, &inner->subject, inquiry, &job->findings, err);
    if (outcome == AZ_WAIT) return AZ_WAIT;
    job->provider = step->provider;

    /* The run may by now have deleted the role that let it look while planning. */
    bool is_shut_out = outcome == AZ_FAIL && err->status == 403 && inquiry->is_last && step->contents_known;
    if (outcome != AZ_DONE && !is_shut_out) return outcome;
    AZ_EACH_ITEM (is_shut_out ? step->foreign_children : NULL, id)
      if (!az_json_append(&job->findings, json_incref(id), err)) return AZ_FAIL;
  }
  return AZ_DONE;
}

/* What is declared in the resource itself has been before guard_occupant, which could not see that it exists.
 */
static bool guard_along(const struct az_plan *plan, const struct az_removal_step *step, const json_t *along,
                        struct az_error *err) {
  json_auto_t *unguarded = NULL;
  AZ_EACH_ITEM (along, item) {
    const struct az_write_step *occupant = az_plan_write_of(plan, json_string_value(item));
    const struct az_resource *resource = occupant ? occupant->vertex->resource : NULL;
    if (resource && !resource->protect && !resource->retain && az_id_within(occupant->id, step->subject.id))
      continue;
    if (!az_json_append(&unguarded, json_incref(item), err)) return false;
  }
  return guard_reach(plan, unguarded, err);
}

enum az_outcome az_find_foreign_children(struct az_job *job, const struct az_plan *plan,
                                         const struct az_removal_step *step, json_t **out, json_t **out_along,
                                         struct az_error *err) {
  json_auto_t *owners = NULL, *unshown = NULL;
  if (!find_owners(plan, step, &owners, err)) return AZ_FAIL;
  struct az_inquiry inquiry = {.is_last = !out_along,
                               .is_ours = is_ours,
                               .context = plan,
                               .owners = owners,
                               .along = out_along ? out_along : &unshown};
  AZ_TRY(search_inner(job, step, &inquiry, err));
  if (!step->subject.type->traits.has_contents)
    AZ_TRY(step->provider->methods->contents(job, &step->subject, &inquiry, out, err));

  if (job->findings && *out && !az_json_unshare(out, err)) return AZ_FAIL;
  AZ_EACH_ITEM (job->findings, id)
    if (!az_json_append(out, json_incref(id), err)) return AZ_FAIL;
  return az_done_if(az_guard_deployed(plan, *out, inquiry.is_last && !step->early, err) &&
                    guard_along(plan, step, *inquiry.along, err));
}

bool az_guard_foreign_children(const struct az_plan *plan, const struct az_removal_step *step,
                               const json_t *foreign_children, struct az_error *err) {
  AZ_AUTO_MAP consented = {0};
  AZ_EACH_ITEM (plan->intent.force ? step->foreign_children : NULL, id)
    if (!az_map_put(&consented, json_string_value(id), id, err)) return false;

  AZ_AUTO_BUF list = {0};
  size_t count = 0;
  AZ_EACH_ITEM (foreign_children, id) {
    if (az_map_get(&consented, json_string_value(id))) continue;
    if (count++ < MOST_SHOWN) az_buf_printf(&list, "\n  %s", json_string_value(id));
  }
  if (count == 0) return true;

  if (count > MOST_SHOWN) az_buf_printf(&list, "\n  and %zu more", count - MOST_SHOWN);
  const char *why =
      plan->intent.force
          ? "the plan did not show; run again to plan their deletion"
          : "are not in this stack; move or import them, or use force (azlua: --force) to delete them too";
  return az_fail(err, AZ_CONFLICT, "%s is not deleted, because it holds resources that %s:%s",
                 step->subject.id, why, az_buf_text(&list));
}

bool az_refuse_takeover(const char *id, struct az_error *err) {
  return az_fail(err, AZ_CONFLICT,
                 "%s already exists, and is not in this stack's state. To take it over, give it the "
                 "option { import = true }; to leave it alone, choose another name",
                 id);
}

bool az_refuse_missing(const char *id, struct az_error *err) {
  enum { NOT_FOUND = 404 }; /* what callers of Class.get test for */
  az_error_set(err, AZ_HTTP, "%s was not found", id);
  err->status = NOT_FOUND;
  strcpy(err->code, "ResourceNotFound");
  return false;
}
