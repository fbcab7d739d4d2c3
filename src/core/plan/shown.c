#include "core/plan/shown.h"
#include "core/model/diff/shown.h"
#include "core/support/finder.h"

bool az_keep_to_shown(const struct az_plan *plan, const struct az_write_step *shown, struct az_facts *facts,
                      struct az_error *err) {
  json_auto_t *fresh = json_incref(facts->body);
  if (!az_facts_set_body(facts, az_fill_unknowns(shown->facts.body, fresh), err)) return false;
  return facts->body == fresh ||
         az_warn(plan->run->graph->notes, err,
                 "%s uses a value that has changed since the plan was made. It keeps the one that the plan "
                 "showed; the next up plans the new one",
                 shown->vertex->resource->name);
}

bool az_refuse_unshown(struct az_error *err, const char *what) {
  return az_fail(err, AZ_CONFLICT, "%s, which the plan did not show. Run again to plan it", what);
}

bool az_refuse_replacement(const char *reason, struct az_error *err) {
  return az_fail(err, AZ_CONFLICT,
                 "turns out to need replacing, which the plan did not show: %s. Run again to plan it",
                 reason);
}

bool az_check_body(const struct az_write_step *shown, const json_t *body, struct az_error *err) {
  if (!az_write_may_send(shown)) return az_refuse_unshown(err, "turns out to need an update");
  return az_fulfils(shown->facts.body, body) || az_refuse_unshown(err, "turns out to have other values");
}

static bool check_listed(const json_t *shown, const json_t *found, const char *deed, struct az_error *err) {
  AZ_AUTO_FINDER in_shown = {.within = shown};
  AZ_EACH_ITEM (found, item) {
    if (az_finder_lists(&in_shown, json_string_value(item))) continue;
    return az_fail(err, AZ_CONFLICT,
                   "would %s %s, which the plan did not show. Run again, reading Azure, to plan it", deed,
                   json_string_value(item));
  }
  return true;
}

bool az_check_reach(const struct az_comparison *shown, const struct az_comparison *found,
                    struct az_error *err) {
  return check_listed(shown->also_deletes, found->also_deletes, "delete", err) &&
         check_listed(shown->foreign_children, found->foreign_children, "delete", err);
}

bool az_check_losses(const struct az_comparison *shown, const json_t *losses, struct az_error *err) {
  return check_listed(shown->losses, losses, "lose what someone else has set at", err);
}

bool az_check_evictions(const struct az_comparison *shown, const json_t *evictions, struct az_error *err) {
  return check_listed(shown->evictions, evictions, "remove what someone else has set at", err);
}

bool az_warn_of_undeclared(const struct az_plan *plan, const char *id, struct az_error *err) {
  const struct az_graph *graph = plan->run->graph;
  AZ_EACH_VERTEX (graph->late, vertex)
    if (!vertex->id && plan->writes[vertex->position].role != AZ_HELD && !vertex->id_presumed) return true;
  bool is_only_read = az_map_get(&graph->read_ids, id) && !az_state_record(graph->state, id);
  if (az_map_get(&graph->by_id, id) || is_only_read) return true;
  return az_warn(graph->notes, err, "%s is not declared, and is left to the next up", id);
}
