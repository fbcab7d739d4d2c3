#include "core/plan/unplaced.h"
#include "core/model/id/id.h"
#include "core/plan/handovers.h"
#include "core/support/text.h"

bool az_lacks_id(const struct az_write_step *step) {
  return !step->id && step->progress != AZ_STEP_APPLIED && step->role != AZ_HELD;
}

static bool may_hold_or_be(const struct az_type *late, const struct az_subject *removed) {
  const char *own = late->name, *other = removed->type->name;
  bool attaches_anywhere = (late->writable_scopes & AZ_SCOPE_EXTENSION) || !late->writable_scopes;
  if (attaches_anywhere || late->rules->carries_template || az_id_is_group(removed->id)) return true;
  return az_text_same(own, other) || az_id_within(own, other) || az_id_within(other, own);
}

bool az_may_be_declared(const struct az_plan *plan, const struct az_removal_step *step) {
  AZ_EACH_VERTEX (plan->run->graph->late, vertex)
    if (!vertex->id && may_hold_or_be(vertex->type, &step->subject)) return true;
  return false;
}

static bool may_make(const struct az_write_step *late, const struct az_type *type) {
  return !late->id && late->role == AZ_MANAGED && az_text_same(late->vertex->type->name, type->name);
}

bool az_may_be_made_again(const struct az_plan *plan, const struct az_removal_step *step) {
  AZ_EACH_VERTEX (plan->run->graph->late, vertex)
    if (may_make(&plan->writes[vertex->position], step->subject.type)) return true;
  return false;
}

const struct az_write_step *az_newcomer_for(const struct az_plan *plan, const struct az_removal_step *step) {
  AZ_EACH_VERTEX (plan->run->graph->late, vertex) {
    const struct az_write_step *late = &plan->writes[vertex->position];
    if (may_make(late, step->subject.type) && !late->record && !late->replaces) return late;
  }
  AZ_EACH_REMOVAL (step->inner, inner) {
    const struct az_write_step *late = az_newcomer_for(plan, inner);
    if (late) return late;
  }
  return NULL;
}

/* A replacement deletes these whoever declares them, and a declaration then makes its resource again. */
static bool is_replaced_first(const struct az_plan *plan, const char *id) {
  return az_removal_goes_first(az_map_get(&plan->removals, id)) || az_is_in_replaced(plan, id);
}

/* To be made again is no help to a resource which is protected, or only read. */
static bool would_miss(const struct az_plan *plan, const struct az_write_step *late, const char *id,
                       bool goes_first) {
  bool is_open = !late->vertex->id_presumed;
  if (!az_lacks_id(late)) return !late->id && is_open && plan->intent.targets;
  if (!goes_first || !is_replaced_first(plan, id)) return goes_first && is_open;
  if (late->role == AZ_ONLY_READ) return is_open;
  return late->vertex->resource->protect && !late->record && !late->replaces;
}

static bool refuse(const char *id, const struct az_write_step *late, struct az_error *err) {
  const struct az_resource *resource = late->vertex->resource;
  return az_fail(err, resource->protect ? AZ_PROTECTED : AZ_CONFLICT,
                 "%s would be deleted while '%s'%s may turn out to have its id; add that %s", id,
                 resource->name, resource->protect ? ", which is protected," : "",
                 late->role == AZ_HELD ? "to the targets" : "in a run of its own");
}

/* Whether the step's template would make a resource of that type under an id that is not known. */
static bool creates_unplaced(const struct az_write_step *deployer, const char *type_name) {
  AZ_EACH_ITEM (deployer->comparison.inside, entry)
    if (!json_object_get(entry, "id") && az_text_same(az_json_text(entry, "op"), "create") &&
        az_text_same(az_json_text(entry, "type"), type_name))
      return true;
  return false;
}

bool az_guard_unplaced(const struct az_plan *plan, const char *id, const char *type_name, bool goes_first,
                       struct az_error *err) {
  AZ_EACH_VERTEX (plan->run->graph->late, vertex) {
    const struct az_type *type = vertex->type;
    const struct az_write_step *late = &plan->writes[vertex->position];
    bool may_be = type->rules->carries_template || az_text_same(type->name, type_name) ||
                  az_id_within(type->name, type_name);
    if (may_be && would_miss(plan, late, id, goes_first)) return refuse(id, late, err);
  }

  AZ_EACH (plan->deployers, const struct az_write_step, deployer) {
    bool comes_too_late = deployer->role == AZ_HELD || (goes_first && !is_replaced_first(plan, id));
    if (comes_too_late && creates_unplaced(deployer, type_name)) return refuse(id, deployer, err);
  }
  return true;
}

bool az_guard_all_unplaced(const struct az_plan *plan, const json_t *ids, bool goes_first,
                           struct az_error *err) {
  AZ_EACH_ITEM (ids, id) {
    AZ_AUTO_TEXT *type_name = az_id_type(json_string_value(id));
    if (!type_name) return az_fail_memory(err);
    if (!az_guard_unplaced(plan, json_string_value(id), type_name, goes_first, err)) return false;
  }
  return true;
}

bool az_guard_unplaced_in_templates(const struct az_plan *plan, const struct az_write_step *step,
                                    struct az_error *err) {
  AZ_EACH_ITEM (step->comparison.also_deletes, id) {
    AZ_AUTO_TEXT *type = az_id_type(json_string_value(id));
    if (!type) return az_fail_memory(err);
    AZ_EACH (plan->deployers, const struct az_write_step, other)
      if (other != step && creates_unplaced(other, type)) return refuse(json_string_value(id), other, err);
  }
  return true;
}
