/* Which records leave the state, what takes the place of each, and how it goes. A record goes when no
 * declaration has its id. A step with no id keeps the record of its name meanwhile, and a later round removes
 * nothing that the confirmed plan did not. */
#include "core/model/diff/members.h"
#include "core/model/id/id.h"
#include "core/plan/handovers.h"
#include "core/plan/held.h"
#include "core/plan/passes.h"
#include "core/plan/shown.h"
#include "core/plan/unplaced.h"
#include "core/support/text.h"
#include <stdlib.h>
#include <string.h>

struct sorter {
  struct az_plan *plan;
  const struct az_endpoints *endpoints;
  struct az_map excluded;     /* records, by id */
  struct az_map holders;      /* see az_holders_index */
  const struct az_plan *last; /* of the round before, or NULL */
  struct az_map presumed;     /* by id, the steps that take a record for theirs until their own id is known */
  struct az_map
      by_name; /* vectors of the removals that have no successor yet, by their first namesake's id */
  struct az_listing *listings; /* by position of the parent */
};

static struct az_graph *graph_of(const struct sorter *sorter) { return sorter->plan->run->graph; }

static struct az_write_step *editable(struct az_plan *plan, const struct az_write_step *step) {
  return step ? &plan->writes[step->vertex->position] : NULL;
}

struct going {
  const struct sorter *sorter;
  bool or_targeted; /* a target stands for its contents */
};

/* Whether the resource whose id is the first `size` bytes of `id` is done away with. */
static bool is_going(const struct going *going, const char *id, size_t size) {
  const struct sorter *sorter = going->sorter;
  const struct az_graph *graph = graph_of(sorter);
  const struct az_vertex *declared = az_map_find(&graph->by_id, id, size);
  if (declared) return sorter->plan->writes[declared->position].facts.remade;

  const struct az_record *record = az_map_find(&graph->state->records, id, size);
  if (!record || az_map_find(&sorter->presumed, id, size) || az_map_find(&graph->read_ids, id, size))
    return false;
  return going->or_targeted && az_is_targeted(&sorter->plan->intent, record->name, record->id);
}

static bool holder_is_going(const void *going, const struct az_record *holder) {
  return is_going(going, holder->id, strlen(holder->id));
}

/* Whether a container or a holder of the record is done away with. */
static bool lies_in_what_goes(const struct sorter *sorter, const struct az_record *record, bool or_targeted) {
  struct going going = {sorter, or_targeted};
  for (size_t size = strlen(record->id); (size = az_id_container_size(record->id, size));)
    if (is_going(&going, record->id, size)) return true;
  return az_holders_find(&sorter->holders, record->held_by, holder_is_going, &going);
}

/* A step with no id yet cannot keep a record whose container goes, so it replaces that. If its id turns out
 * to be the old one after all, the next round finds that out. */
static bool note_presumed(struct sorter *sorter, struct az_error *err) {
  AZ_EACH_WRITE (sorter->plan, step)
    if (!step->id && step->record && !az_map_put(&sorter->presumed, step->record->id, step, err))
      return false;

  for (bool moved = true; moved;) {
    moved = false;
    AZ_EACH (sorter->presumed.values, struct az_write_step, step) {
      if (step->role != AZ_MANAGED || !lies_in_what_goes(sorter, step->record, !step->vertex->id_presumed))
        continue;
      if (!az_map_put(&sorter->presumed, step->record->id, NULL, err)) return false;
      az_comparison_clear(&step->comparison);
      az_read_result_clear(&step->facts.read);
      step->record = NULL;
      step->verb = AZ_CREATE;
      step->facts.changes = NULL;
      step->facts.unmade = moved = true;
    }
  }
  return true;
}

/* The step that deletes a container of the record's resource to make that again; or NULL. */
static const struct az_write_step *remade_around(const struct sorter *sorter,
                                                 const struct az_record *record) {
  for (size_t size = strlen(record->id); (size = az_id_container_size(record->id, size));) {
    const struct az_vertex *outer = az_map_find(&graph_of(sorter)->by_id, record->id, size);
    if (outer && sorter->plan->writes[outer->position].facts.remade)
      return &sorter->plan->writes[outer->position];
  }
  return NULL;
}

static bool goes(const struct sorter *sorter, const struct az_record *record) {
  const struct az_write_step *step = az_plan_write_of(sorter->plan, record->id);
  if (step) return step->facts.remade;
  if (az_map_get(&sorter->presumed, record->id) || az_map_get(&sorter->excluded, record->id)) return false;
  return az_is_targeted(&sorter->plan->intent, record->name, record->id) ||
         lies_in_what_goes(sorter, record, true);
}

static void pair(struct az_write_step *step, struct az_removal_step *removal) {
  step->verb = AZ_REPLACE;
  step->replaces = removal;
  removal->successor = step;
}

static const char *name_key(const struct sorter *sorter, const char *type_name, const char *name,
                            const json_t *aliases) {
  struct az_vector namesakes = az_history_named(&graph_of(sorter)->history, type_name, name, aliases);
  return namesakes.count > 0 ? ((const struct az_record *)namesakes.items[0])->id : NULL;
}

/* A replacement that an earlier round has decided stays one. */
static bool keep_successor(const struct sorter *sorter, struct az_removal_step *removal) {
  const struct az_removal_step *before =
      sorter->last ? az_map_get(&sorter->last->removals, removal->subject.id) : NULL;
  struct az_write_step *step = before ? editable(sorter->plan, before->successor) : NULL;
  if (!step || step->progress == AZ_STEP_UNDECIDED) return false;

  removal->successor = step;
  removal->subject.client = before->subject.client;
  if (step->progress == AZ_STEP_APPLIED) return true;
  pair(step, removal);
  removal->early = before->early;
  return true;
}

static bool add_removal(struct sorter *sorter, const struct az_record *record, struct az_error *err) {
  struct az_plan *plan = sorter->plan;
  struct az_removal_step *removal = calloc(1, sizeof *removal);
  if (!removal || !az_map_put(&plan->removals, record->id, removal, err)) {
    free(removal);
    return az_fail_memory(err);
  }

  removal->position = plan->removals.values.count - 1;
  if (!az_endpoints_subject(sorter->endpoints, record, &removal->subject, err)) return false;
  removal->provider = az_provider_for(plan->run, removal->subject.type);
  if (keep_successor(sorter, removal)) return true;

  struct az_write_step *successor = editable(plan, az_plan_write_of(plan, record->id));
  if (!successor)
    return az_map_append(&sorter->by_name, name_key(sorter, record->type, record->name, NULL), removal, err);

  pair(successor, removal);
  removal->early = true;
  removal->subject.client = successor->vertex->client;
  return true;
}

static bool is_new(const struct az_write_step *step) {
  return step->role == AZ_MANAGED && step->verb == AZ_CREATE && !step->record;
}

/* Azure would refuse the new one while the old one exists, also if an earlier run has tried and left a
 * record. */
static bool pair_by_values(struct sorter *sorter, struct az_write_step *step, struct az_error *err) {
  struct az_vector twins;
  bool is_absent = step->role == AZ_MANAGED && step->verb == AZ_CREATE && !step->facts.read.exists;
  if (!(is_new(step) || is_absent) || !step->id) return true;
  if (!az_history_twins(&graph_of(sorter)->history, step->vertex->type, step->id, step->facts.body, &twins,
                        err))
    return false;

  AZ_EACH (twins, const struct az_record, twin) {
    struct az_removal_step *removal = az_map_get(&sorter->plan->removals, twin->id);
    if (!removal || removal->successor) continue;
    pair(step, removal);
    removal->early = true;
    return az_text_set(&step->comparison.reason, err,
                       "its id changes, and Azure allows only one with these values");
  }
  return true;
}

/* A successor's options would give a delete that was shown on its own another fate. */
static bool may_pair(const struct az_plan *plan, const struct az_removal_step *removal) {
  const struct az_removal_step *shown =
      plan->confirmed ? az_map_get(&plan->confirmed->removals, removal->subject.id) : NULL;
  return !shown || shown->successor;
}

/* A new id under a logical name whose old id goes is a replacement. */
static bool pair_by_name(struct sorter *sorter, struct az_write_step *step, struct az_error *err) {
  if (!is_new(step)) return true;
  const struct az_resource *resource = step->vertex->resource;
  struct az_vector *namesakes = az_map_get(
      &sorter->by_name, name_key(sorter, step->vertex->type->name, resource->name, resource->aliases));

  while (namesakes && namesakes->count > 0) {
    struct az_removal_step *removal = namesakes->items[--namesakes->count];
    if (removal->successor || !may_pair(sorter->plan, removal)) continue;
    pair(step, removal);
    removal->early = resource->delete_first && step->id;
    return az_text_set(&step->comparison.reason, err, step->id ? "its id changes" : "what it lies in goes");
  }
  return true;
}

static bool choose(struct az_removal_step *removal, enum az_removal_kind kind, const char *note,
                   const char *name, struct az_error *err) {
  removal->how.kind = kind;
  return az_text_set(&removal->how.note, err, "%s%s", note, name);
}

/* A container that is replaced by recovering it brings back what it held. While one of its type has no id,
 * that may be so if it is deleted first, alone or with a container of its own. */
static bool would_be_recovered(const struct az_plan *plan, const struct az_removal_step *removal) {
  const struct az_removal_step *container = az_id_find_container(&plan->removals, removal->subject.id);
  if (container->how.kind != AZ_TAKEN_ALONG || !container->subject.type->rules->soft_delete.given)
    container = removal->container;
  if (az_removal_comes_back(removal) || !container->subject.type->rules->soft_delete.given) return false;

  bool is_late = az_may_be_made_again(plan, container);
  bool is_purged = container->how.kind == AZ_DELETED && container->subject.record->purge;
  return !is_purged && (az_removal_comes_back(container) || (is_late && az_removal_goes_first(container)));
}

static bool goes_with_container(const struct az_plan *plan, const struct az_removal_step *removal) {
  return removal->container && !would_be_recovered(plan, removal);
}

/* A deployment stack cannot delete only some of what it manages, so it spares all if any is still wanted. */
static bool dispose(const struct az_plan *plan, struct az_removal_step *removal, struct az_error *err) {
  struct az_provider *provider = removal->provider;
  bool container_goes = goes_with_container(plan, removal);
  if (!provider->methods->dispose(provider, &removal->subject, container_goes, &removal->how, err))
    return false;
  const struct az_removal_step *shown =
      plan->confirmed ? az_map_get(&plan->confirmed->removals, removal->subject.id) : NULL;
  if (!removal->subject.type->rules->carries_template) return true;
  if (!(shown && shown->subject.detaches) && !az_plan_wants_any(plan, removal->how.also_deletes)) return true;

  json_auto_t *managed = json_incref(removal->how.also_deletes);
  az_removal_clear(&removal->how);
  removal->subject.detaches = true;
  return provider->methods->dispose(provider, &removal->subject, container_goes, &removal->how, err) &&
         az_warn_of_detached(plan, removal, managed, err);
}

static bool choose_kind(struct sorter *sorter, struct az_removal_step *removal, struct az_error *err) {
  const struct az_plan *plan = sorter->plan;
  const struct az_record *record = removal->subject.record;
  const struct az_write_step *parent = az_plan_parent_of(plan, record->id);
  bool comes_back = az_removal_comes_back(removal);

  const json_t *member = NULL;
  if (parent && !az_listing_find(&sorter->listings[parent->vertex->position], parent->vertex->type,
                                 parent->facts.body, record->id, &member, err))
    return false;
  if (member && !(record->retain && removal->container && !comes_back))
    return choose(removal, AZ_INLINED, "it is now declared inline, in ", parent->vertex->resource->name, err);
  const struct az_write_step *deployer = comes_back ? NULL : az_plan_deployer_of(plan, record->id);
  if (deployer)
    return choose(removal, AZ_INLINED, "it is now deployed by ", deployer->vertex->resource->name, err);
  if (!comes_back && az_map_get(&graph_of(sorter)->read_ids, record->id))
    return choose(removal, AZ_LET_GO, "it is now read with .get", "", err);

  bool retained =
      !comes_back && (record->retain || (removal->successor && removal->successor->vertex->resource->retain));
  if (retained && goes_with_container(plan, removal) && plan->intent.force)
    return choose(removal, AZ_TAKEN_ALONG, "it has retainOnDelete, but goes with ",
                  removal->container->subject.record->name, err);
  if (retained) return choose(removal, AZ_LET_GO, "it has retainOnDelete", "", err);

  return dispose(plan, removal, err);
}

static int by_depth(const void *a, const void *b) {
  const struct az_removal_step *first = *(void *const *)a, *second = *(void *const *)b;
  size_t first_size = strlen(first->subject.id), second_size = strlen(second->subject.id);
  if (first_size != second_size) return first_size < second_size ? -1 : 1;
  return first->position < second->position ? -1 : 1;
}

/* Containers first, since the removal kind of each depends on what becomes of its container. */
static bool choose_kinds(struct sorter *sorter, struct az_error *err) {
  struct az_plan *plan = sorter->plan;
  AZ_AUTO_VECTOR sorted = {0};
  AZ_EACH_REMOVAL (plan->removals.values, removal)
    if (!az_vector_add(&sorted, removal, err)) return false;
  if (sorted.count > 1) qsort(sorted.items, sorted.count, sizeof *sorted.items, by_depth);

  AZ_EACH (sorted, struct az_removal_step, removal) {
    removal->container = az_plan_deleted_container(plan, removal->subject.id);
    if (!choose_kind(sorter, removal, err)) return false;
    AZ_EACH_ITEM (removal->how.also_deletes, id)
      if (!az_map_put(&plan->taken, json_string_value(id), removal, err)) return false;

    /* A deployment stack that went before its heirs would leave their resources to nobody meanwhile. */
    bool has_own_time = removal->how.kind < AZ_TAKEN_ALONG &&
                        !(removal->early && az_has_heirs(plan, removal->subject.record));
    if (!has_own_time && !az_removal_comes_back(removal)) removal->early = false;
    if (!removal->container) continue;

    struct az_removal_step *container = plan->removals.values.items[removal->container->position];
    if (!az_vector_add(&container->inner, removal, err)) return false;
  }
  return true;
}

static bool sort(struct sorter *sorter, struct az_error *err) {
  struct az_plan *plan = sorter->plan;
  if (!sorter->listings) return az_fail_memory(err);
  if (!az_find_excluded_records(plan, &sorter->excluded, err)) return false;
  if (!az_holders_index(graph_of(sorter)->state, &sorter->holders, err)) return false;
  if (!az_plan_find_deployers(plan, err) || !note_presumed(sorter, err)) return false;
  AZ_EACH_RECORD (graph_of(sorter)->state, record) {
    const struct az_write_step *taker =
        az_map_get(&sorter->excluded, record->id) ? remade_around(sorter, record) : NULL;
    if (taker)
      return az_fail(err, AZ_CONFLICT,
                     "%s has to stay for what is excluded, but '%s' is replaced; exclude that too",
                     record->id, taker->vertex->resource->name);
    if (!goes(sorter, record)) continue;
    bool was_shown = !plan->confirmed || az_map_get(&plan->confirmed->removals, record->id);
    if (!(was_shown ? add_removal(sorter, record, err) : az_warn_of_undeclared(plan, record->id, err)))
      return false;
  }
  if (plan->removals.values.count == 0) return true;

  AZ_EACH_WRITE (plan, step)
    if (!pair_by_values(sorter, step, err)) return false;
  AZ_EACH_WRITE (plan, step)
    if (!pair_by_name(sorter, step, err)) return false;
  return choose_kinds(sorter, err) && az_plan_held(plan, &sorter->holders, err);
}

bool az_plan_removals(struct az_planner *planner, struct az_error *err) {
  struct az_plan *plan = planner->plan;
  struct sorter sorter = {.plan = plan,
                          .endpoints = &planner->endpoints,
                          .last = planner->last ? planner->last->plan : NULL,
                          .listings = calloc(plan->write_count + 1, sizeof *sorter.listings)};
  bool ok = sort(&sorter, err);

  for (size_t i = 0; sorter.listings && i < plan->write_count; i++) az_listing_clear(&sorter.listings[i]);
  free(sorter.listings);
  az_map_free(&sorter.presumed);
  az_map_free(&sorter.excluded);
  az_map_free(&sorter.holders);
  az_map_free_vectors(&sorter.by_name);
  return ok;
}
