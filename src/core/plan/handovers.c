/* What a template names is known from its expansion while it is yet to be written, and otherwise from the map
 * of owners in its record, which has Azure's own list. So an id that only Azure could work out is known to
 * the gate, which asks again after the writes. */
#include "core/plan/handovers.h"
#include "core/model/diff/members.h"
#include "core/model/id/id.h"
#include "core/state/owners.h"
#include "core/support/text.h"

bool az_plan_find_deployers(struct az_plan *plan, struct az_error *err) {
  AZ_EACH_WRITE (plan, step)
    if (step->vertex->type->rules->carries_template && step->role != AZ_ONLY_READ &&
        !az_vector_add(&plan->deployers, step, err))
      return false;
  return true;
}

/* The record's map, unless the plan has foreseen a write that is still to outdate it. */
static const json_t *recorded_owners(const struct az_plan *plan, const struct az_write_step *step,
                                     bool after_writes) {
  const struct az_record *record =
      step->id ? az_state_record(plan->run->graph->state, step->id) : step->record;
  bool is_outdated =
      !after_writes && step->comparison.deploys && step->role == AZ_MANAGED && record == step->record;
  return record && !is_outdated ? record->owners : NULL;
}

bool az_is_in_replaced(const struct az_plan *plan, const char *id) {
  for (const struct az_removal_step *outer = az_plan_deleted_container(plan, id); outer;
       outer = outer->container)
    if (az_removal_comes_back(outer)) return true;
  return false;
}

static const struct az_write_step *deployer_of(const struct az_plan *plan, const char *id,
                                               bool after_writes) {
  AZ_EACH (plan->deployers, const struct az_write_step, step) {
    bool names_it = az_json_folded(step->comparison.deploys, id, strlen(id)) ||
                    az_owner_in(recorded_owners(plan, step, after_writes), id) == AZ_OWNER_US;
    if (names_it) return az_is_in_replaced(plan, id) ? NULL : step;
  }
  return NULL;
}

const struct az_write_step *az_plan_deployer_of(const struct az_plan *plan, const char *id) {
  return deployer_of(plan, id, false);
}

bool az_may_deploy(const struct az_write_step *step, const struct az_subject *resource) {
  if (az_json_folded(step->comparison.deploys, resource->id, strlen(resource->id))) return true;
  AZ_EACH_ITEM (step->comparison.inside, entry) {
    const char *type = az_json_text(entry, "type");
    if (!json_object_get(entry, "id") && (!type || az_text_same(type, resource->type->name))) return true;
  }
  return false;
}

bool az_is_deployed_again(const struct az_plan *plan, const char *id) {
  AZ_EACH (plan->deployers, const struct az_write_step, deployer) {
    bool is_written = deployer->role == AZ_MANAGED && deployer->verb != AZ_SAME;
    if (is_written && az_json_folded(deployer->comparison.deploys, id, strlen(id)))
      return az_is_in_replaced(plan, id);
  }
  return false;
}

/* A record that stays is that of a declaration whose id is late, or outside the targets. */
static bool is_wanted(const struct az_plan *plan, const char *id) {
  const struct az_graph *graph = plan->run->graph;
  bool stays = az_state_record(graph->state, id) && !az_map_get(&plan->removals, id);
  bool is_declared = stays || az_map_get(&graph->by_id, id) || az_map_get(&graph->read_ids, id);
  return is_declared ? !az_is_in_replaced(plan, id) : az_plan_deployer_of(plan, id) != NULL;
}

bool az_plan_wants_any(const struct az_plan *plan, const json_t *ids) {
  AZ_EACH_ITEM (ids, id)
    if (is_wanted(plan, json_string_value(id))) return true;
  return false;
}

bool az_has_heirs(const struct az_plan *plan, const struct az_record *record) {
  AZ_EACH_MEMBER (record->owners, id, entry)
    if (az_record_manages(record, id, entry) && is_wanted(plan, id)) return true;
  return false;
}

bool az_warn_of_detached(const struct az_plan *plan, const struct az_removal_step *step,
                         const json_t *managed, struct az_error *err) {
  const struct az_removal_step *shown = az_map_get(&az_confirmed_plan(plan)->removals, step->subject.id);
  const char *name = step->subject.record->name;
  AZ_EACH_ITEM (managed, item) {
    const char *id = json_string_value(item);
    if (is_wanted(plan, id)) continue;
    if (!shown->subject.detaches)
      return az_fail(err, AZ_CONFLICT,
                     "'%s' turns out to have to detach %s, which the plan did not show. Run again to plan it",
                     name, id);
    if (!az_warn(plan->run->graph->notes, err,
                 "%s: %s is detached and stays in Azure, because others of that deployment stack's resources "
                 "are still declared",
                 name, id))
      return false;
  }
  return true;
}

bool az_guard_deployed(const struct az_plan *plan, const json_t *ids, bool after_writes,
                       struct az_error *err) {
  AZ_EACH_ITEM (plan->deployers.count > 0 ? ids : NULL, id) {
    const struct az_write_step *deployer = deployer_of(plan, json_string_value(id), after_writes);
    if (deployer)
      return az_fail(err, AZ_CONFLICT, "would take %s along, which the template of '%s' names",
                     json_string_value(id), deployer->vertex->resource->name);
  }
  return true;
}

bool az_guard_undeployed(const struct az_plan *plan, const struct az_removal_step *step,
                         struct az_error *err) {
  const struct az_write_step *deployer = deployer_of(plan, step->subject.id, !step->early);
  if (!deployer || az_removal_comes_back(step))
    return az_guard_deployed(plan, step->how.also_deletes, !step->early, err);
  return az_fail(err, AZ_CONFLICT,
                 "%s stays, as it has turned out to be deployed by '%s'. Run again to plan that",
                 step->subject.id, deployer->vertex->resource->name);
}

/* A new set of the ids of the children that the update takes out of its lists. */
static json_t *ids_dropped_by(const struct az_plan *plan, const struct az_write_step *step) {
  const struct az_type *type = step->vertex->type;
  json_auto_t *former = step->record ? az_members_ever_listed(type, step->record) : json_object();
  json_auto_t *present = az_members_by_id(type, step->id, step->facts.read.answer);
  json_auto_t *listed = az_members_by_id(type, step->id, step->facts.body), *dropped = json_object();
  if (!former || !present || !listed) return NULL;

  AZ_EACH_MEMBER (present, key, member) {
    const struct az_graph *graph = plan->run->graph;
    if (json_object_get(listed, key) || az_view_stands_alone(&plan->run->view, key) ||
        az_map_get(&graph->read_ids, key))
      continue;
    AZ_AUTO_TEXT *path = az_text_format("%s[%s]", az_json_text(member, "within"), az_id_name(key));
    bool goes = json_object_get(former, key) || (path && az_json_lists(step->comparison.evictions, path));
    if (!path || (goes && json_object_set(dropped, key, json_true()) != 0)) return NULL;
  }
  return json_incref(dropped);
}

/* `dropped` remembers ids_dropped_by for each parent. */
static bool guard_named(const struct az_plan *plan, const char *id, json_t *dropped, struct az_error *err) {
  const struct az_removal_step *container = az_plan_deleted_container(plan, id);
  if (container && !az_is_in_replaced(plan, id))
    return az_fail(err, AZ_CONFLICT, "its template names %s, which would be deleted along with %s (%s)", id,
                   container->subject.record->name, container->subject.id);

  const struct az_write_step *parent = az_plan_parent_of(plan, id);
  if (!parent || parent->role != AZ_MANAGED || parent->verb != AZ_UPDATE) return true;
  if (!json_object_get(dropped, parent->id) &&
      json_object_set_new(dropped, parent->id, ids_dropped_by(plan, parent)) != 0)
    return az_fail_memory(err);
  if (!json_object_get(json_object_get(dropped, parent->id), id)) return true;
  return az_fail(
      err, AZ_CONFLICT,
      "its template names %s, which the update of '%s' would delete. Read it with .get as well, which "
      "keeps it",
      id, parent->vertex->resource->name);
}

bool az_guard_deployer(const struct az_plan *plan, const struct az_write_step *step, struct az_error *err) {
  if (!step->vertex->type->rules->carries_template || step->role == AZ_ONLY_READ) return true;
  json_auto_t *dropped = json_object();
  if (!dropped) return az_fail_memory(err);

  AZ_EACH_MEMBER (step->comparison.deploys, id, named)
    if (!guard_named(plan, id, dropped, err)) return false;
  AZ_EACH_MEMBER (recorded_owners(plan, step, false), id, entry)
    if (az_owner_of_entry(entry) == AZ_OWNER_US && !guard_named(plan, id, dropped, err)) return false;
  return true;
}
