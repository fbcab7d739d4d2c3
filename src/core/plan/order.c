/* Decides when each removal happens. Most come after all the writes; one that makes room for its successor is
 * early, and so is what it holds. A removal waits for whatever used its resource, and is skipped if a step
 * that it waits for does not succeed, so nothing is deleted while something may still need it. */
#include "core/model/diff/members.h"
#include "core/model/id/id.h"
#include "core/plan/handovers.h"
#include "core/plan/passes.h"
#include "core/plan/unplaced.h"
#include "core/state/holders.h"

static struct az_removal_step *removal_of(const struct az_plan *plan, const char *id) {
  return az_map_get(&plan->removals, id);
}

static bool blocks_an_early_one(const struct az_plan *plan, const struct az_removal_step *step) {
  if (step->successor || step->how.kind == AZ_TAKEN_ALONG) return false;
  /* Its holders learn that it stays only after the writes. */
  if (step->how.kind == AZ_LET_GO && step->subject.record->held_by) return false;
  AZ_EACH_ITEM (step->subject.record->dependencies, id) {
    const struct az_removal_step *used = removal_of(plan, json_string_value(id));
    if (used && used->early) return !az_may_be_declared(plan, step);
  }
  return false;
}

static bool spread_early(struct az_plan *plan) {
  bool grew = false;
  AZ_EACH (plan->removals.values, struct az_removal_step, step) {
    if (step->early) continue;
    step->early = (step->container && step->container->early) || blocks_an_early_one(plan, step);
    grew |= step->early;
  }
  return grew;
}

/* A removal waits for whatever used its resource: for that to be deleted, or to be written without it. */
static bool follow_removed_user(const struct az_plan *plan, const struct az_removal_step *user,
                                struct az_error *err) {
  AZ_EACH_ITEM (user->subject.record->dependencies, id) {
    struct az_removal_step *used = removal_of(plan, json_string_value(id));
    if (!used || used == user || (used->early && !user->early) || used->how.kind == AZ_TAKEN_ALONG) continue;
    if (!az_vector_add(&used->after_removals, user, err)) return false;
  }
  return true;
}

static bool follow_write(struct az_removal_step *step, const struct az_write_step *write,
                         struct az_error *err) {
  return !step || !write || step->early || az_vector_add(&step->after_writes, write, err);
}

/* What is taken along is done when its container is; anything else goes before its container. */
static bool follow_contents(struct az_plan *plan, struct az_removal_step *step, struct az_error *err) {
  if (step->how.kind == AZ_TAKEN_ALONG) return az_vector_add(&step->after_removals, step->container, err);

  struct az_removal_step *container = az_id_find_container(&plan->removals, step->subject.id);
  if (container && container->how.kind == AZ_TAKEN_ALONG)
    container = removal_of(plan, container->container->subject.id);
  if (!container || (container->early && !step->early)) return true;
  return az_vector_add(&container->after_removals, step, err);
}

static bool precede_holders(const struct az_plan *plan, const struct az_map *holders,
                            const struct az_removal_step *step, struct az_error *err) {
  AZ_EACH_ITEM (step->subject.record->held_by, handle) {
    const struct az_record *record = az_map_get(holders, json_string_value(handle));
    struct az_removal_step *holder = record ? removal_of(plan, record->id) : NULL;
    if (!holder || (holder->early && !step->early)) continue;
    if (!az_vector_add(&holder->after_removals, step, err)) return false;
  }
  return true;
}

/* A deployment stack lets go of its resources only once their new declarations have taken them over. */
static bool follow_heirs(const struct az_plan *plan, struct az_removal_step *step, struct az_error *err) {
  AZ_EACH_MEMBER (step->subject.detaches ? step->subject.record->owners : NULL, id, entry) {
    const struct az_write_step *heir = az_plan_write_of(plan, id);
    if (!heir) heir = az_plan_deployer_of(plan, id);
    if (heir && heir->role == AZ_MANAGED && !follow_write(step, heir, err)) return false;
  }
  return true;
}

/* A parent's write sends back the members that it has read, and not every service notices that one is gone.
 */
static bool precede_parent(struct az_plan *plan, const struct az_removal_step *step,
                           const struct az_write_step *parent, struct az_error *err) {
  if (!step->early || step->container || step->how.kind != AZ_DELETED || !parent) return true;
  if (!az_write_may_send(parent) || !az_members_may_list(parent->vertex->type, parent->id, step->subject.id))
    return true;
  return az_vector_add(&plan->writes[parent->vertex->position].after_removals, step, err);
}

static bool order_removal(struct az_plan *plan, struct az_removal_step *step, struct az_error *err) {
  if (!follow_removed_user(plan, step, err) || !follow_contents(plan, step, err)) return false;
  if (!follow_heirs(plan, step, err)) return false;

  /* What stays in its parent waits for that. */
  const struct az_write_step *parent = az_plan_parent_of(plan, step->subject.id);
  if (step->how.kind != AZ_DELETED && !follow_write(step, parent, err)) return false;
  if (!precede_parent(plan, step, parent, err)) return false;

  AZ_EACH (plan->deployers, const struct az_write_step, deployer)
    if (deployer->role == AZ_MANAGED && az_may_deploy(deployer, &step->subject) &&
        !follow_write(step, deployer, err))
      return false;

  if (!step->successor) return true;
  if (!step->early) return follow_write(step, step->successor, err);
  return az_vector_add(&plan->writes[step->successor->vertex->position].after_removals, step, err);
}

static bool order_write(const struct az_plan *plan, const struct az_write_step *step, struct az_error *err) {
  AZ_EACH_ITEM (step->record ? step->record->dependencies : NULL, id)
    if (!follow_write(removal_of(plan, json_string_value(id)), step, err)) return false;

  /* After a run that was cut short, both halves of a replacement have a record. */
  const struct az_vertex *vertex = step->vertex;
  struct az_vector namesakes = az_history_named(&plan->run->graph->history, vertex->type->name,
                                                vertex->resource->name, vertex->resource->aliases);
  if (namesakes.count > 2) return true;
  AZ_EACH (namesakes, const struct az_record, record)
    if (!follow_write(removal_of(plan, record->id), step, err)) return false;
  return true;
}

bool az_plan_order(struct az_planner *planner, struct az_error *err) {
  struct az_plan *plan = planner->plan;
  if (plan->removals.values.count == 0) return true;

  /* What lies in an early removal is early too, and so is what is dropped anyway and might block one. */
  while (spread_early(plan)) continue;

  AZ_AUTO_MAP holders = {0};
  if (!az_holders_index(plan->run->graph->state, &holders, err)) return false;
  AZ_EACH (plan->removals.values, struct az_removal_step, step)
    if (!order_removal(plan, step, err) || !precede_holders(plan, &holders, step, err)) return false;
  AZ_EACH_WRITE (plan, step)
    if (!order_write(plan, step, err)) return false;
  return true;
}
