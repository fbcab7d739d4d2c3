/* Makes the records that a run puts in the state: the intent before a write, and the outcome after it.
 * Between the two a record covers both the old declaration and the new, so that a rerun can finish from
 * either. */
#include "core/apply/records.h"
#include "core/model/diff/ignored.h"
#include "core/model/diff/members.h"
#include "core/model/id/id.h"
#include "core/model/schema/lua_type.h"
#include "core/plan/endpoints.h"
#include "core/state/owners.h"
#include "core/support/finder.h"
#include "core/support/text.h"
#include <string.h>

/* A record in the making. `holder` keeps its new values alive. */
struct making {
  const struct az_write_attempt *attempt;
  struct az_state *state;
  struct az_subject subject;
  struct az_record record;
  json_t *holder;
};

static void making_clear(struct making *making) { json_decref(making->holder); }
#define AUTO_MAKING __attribute__((cleanup(making_clear))) struct making

/* Takes the reference to `value`. */
static bool hold(struct making *making, const json_t **field, json_t *value, struct az_error *err) {
  *field = value;
  return az_json_append(&making->holder, value, err);
}

struct az_comparison az_shown_comparison(const struct az_write_attempt *attempt) {
  struct az_comparison shown = attempt->step->comparison;
  if (!attempt->step->facts.read.exists) shown.held = attempt->settled->comparison.held;
  /* A recovery with the option `exclusive` has shown all the members that the resource is to have. */
  if (attempt->recovers) shown.evictions = attempt->settled->comparison.evictions;
  return shown;
}

/* What lies in a container depends on it anyway, so that is not stored. */
static json_t *dependencies_of(const struct az_vertex *vertex, const json_t *earlier) {
  json_auto_t *ids = earlier ? az_json_copy(earlier) : json_array();
  AZ_AUTO_FINDER in_earlier = {.within = earlier};
  AZ_EACH_VERTEX (vertex->needs, need) {
    if (!need->id || az_id_within(vertex->id, need->id) || az_finder_lists(&in_earlier, need->id)) continue;
    if (json_array_append_new(ids, json_string(need->id)) != 0) return NULL;
  }
  return json_incref(ids);
}

/* Starts from `previous`, with the fields that come from the program's options. A safeguard is lifted only if
 * the plan has shown that. */
static bool begin(struct making *making, const struct az_write_attempt *attempt,
                  const struct az_record *previous, struct az_error *err) {
  const struct az_applier *applier = attempt->base.applier;
  const struct az_vertex *vertex = attempt->step->vertex;
  const struct az_resource *resource = vertex->resource;
  struct az_record *record = &making->record;
  *making = (struct making){
      .attempt = attempt, .state = applier->state, .subject = az_attempt_subject(applier, attempt->settled)};
  making->subject.record = previous;
  if (previous) *record = *previous;

  struct az_safeguards shown = az_safeguards_before(attempt->step);
  record->protect = resource->protect || (record->protect && !shown.protect);
  record->retain = resource->retain || (record->retain && !shown.retain);
  if (!previous) record->id = vertex->id;
  if (!previous)
    record->built_in =
        attempt->settled->facts.read.exists && az_write_is_built_in(applier->plan, attempt->settled);
  record->purge = resource->purge;
  record->name = resource->name;
  record->component = resource->component;
  record->derived = resource->derived;
  record->moves = NULL;
  record->type = vertex->type->name;
  record->provider = vertex->type->provider;
  record->automatic = vertex->automatic;
  record->retry_on = resource->retry_on;
  record->delete_timeout = resource->delete_timeout;
  record->secret_outputs = resource->secret_outputs;
  return hold(making, &record->client, az_endpoint_of(applier->graph->settings, vertex->client), err);
}

static bool may_hold(const struct az_type *type, const char *child_type) {
  AZ_EACH_COLLECTION (type->rules, collection)
    if (az_text_same(collection->virtual_type, child_type)) return true;
  return az_id_within(child_type, type->name);
}

/* A recovery brings back the children that the resource had, so those that the program declares then are
 * ours. One with no id is entered by its name, until a later call knows that. Gives a new map of owners. */
static json_t *owners_after_recovery(const struct az_graph *graph, const struct az_type *type,
                                     const struct az_record *record, bool recovers) {
  json_auto_t *owners = az_json_copy(record->owners);
  AZ_EACH_MEMBER (record->owners, key, entry)
    if (*key == *AZ_LATE_CHILD) json_object_del(owners, key);

  struct az_vector children[] = {az_graph_inside(graph, record->id), graph->late};
  for (size_t is_late = 0; is_late < 2; is_late++) {
    AZ_EACH_VERTEX (children[is_late], child) {
      const struct az_resource *resource = child->resource;
      if (resource->external || (is_late && (child->id || !may_hold(type, child->type->name)))) continue;
      if (!recovers && !az_owners_await(record->owners, resource->name)) continue;

      AZ_AUTO_TEXT *by_name = az_text_format(AZ_LATE_CHILD "%s", resource->name);
      if (!az_owners_set(owners, is_late ? by_name : child->id, AZ_OWNER_US)) return NULL;
    }
  }
  return json_incref(owners);
}

static bool own_recovered_children(struct making *making, struct az_error *err) {
  struct az_record *record = &making->record;
  bool recovers = making->attempt->recovers;
  if (!recovers && !az_owners_await(record->owners, NULL)) return true;
  const struct az_graph *graph = making->attempt->base.applier->graph;
  return hold(making, &record->owners, owners_after_recovery(graph, making->subject.type, record, recovers),
              err);
}

bool az_name_recovered_children(const struct az_applier *applier, struct az_error *err) {
  AZ_EACH_WRITE (applier->plan, step) {
    const struct az_record *stored = step->written ? az_state_record(applier->state, step->id) : NULL;
    if (!stored || !az_owners_await(stored->owners, NULL)) continue;

    json_auto_t *owners = owners_after_recovery(applier->graph, step->vertex->type, stored, false);
    struct az_record record = *stored;
    record.owners = owners;
    if (!(owners ? az_state_put(applier->state, &record, err) : az_fail_memory(err))) return false;
  }
  return true;
}

/* What a template names may exist from the moment that its write is sent. Azure's answer replaces this guess.
 */
static bool own_deployed(struct making *making, struct az_error *err) {
  const json_t *deploys = making->attempt->settled->comparison.deploys;
  if (json_object_size(deploys) == 0) return true;

  json_t *owners = az_json_copy(making->record.owners);
  if (!hold(making, &making->record.owners, owners, err)) return false;
  AZ_EACH_MEMBER (deploys, id, is_public)
    if (json_is_true(is_public) && !az_owners_set(owners, id, AZ_OWNER_US)) return az_fail_memory(err);
  return true;
}

static bool remember(struct making *making, const struct az_write_result *result, struct az_error *err) {
  struct az_provider *provider = making->attempt->step->provider;
  if (!own_recovered_children(making, err)) return false;
  return provider->methods->remember(provider, &making->subject, result, &making->record, making->holder,
                                     err);
}

static json_t *attempts_with(const struct making *making, const json_t *body) {
  const json_t *earlier = making->record.attempted;
  json_auto_t *sealed = az_seal_value(az_state_seal(making->state, &making->record), body);
  AZ_EACH_ITEM (earlier, attempt)
    if (az_json_equal(attempt, sealed)) return az_json_share(earlier);
  json_auto_t *attempts = earlier ? az_json_copy(earlier) : json_array();
  return json_array_append(attempts, sealed) == 0 ? json_incref(attempts) : NULL;
}

/* A new array of all that the record has declared or attempted. */
static json_t *bodies_of(const struct az_record *record) {
  json_auto_t *bodies = json_pack("[O]", record->declared);
  return record->attempted && json_array_extend(bodies, (json_t *)record->attempted) != 0
             ? NULL
             : json_incref(bodies);
}

/* The actions that were called on a former resource of this id have not been called on the new one. */
static bool forget_calls(struct az_state *state, const char *id, struct az_error *err) {
  if (!az_json_folded(state->actions, id, strlen(id))) return true;
  AZ_AUTO_TEXT *key = az_text_lower(id);
  if (!key || !az_json_unshare(&state->actions, err)) return az_fail_memory(err);
  json_object_del(state->actions, key);
  az_state_note_edit(state);
  return true;
}

/* An earlier round may have deleted it, before the step had its id. */
static const struct az_record *record_before_delete(const struct az_write_attempt *attempt) {
  const struct az_plan *confirmed = az_confirmed_plan(attempt->base.applier->plan);
  const struct az_removal_step *removal = az_map_get(&confirmed->removals, attempt->step->id);
  return removal && !attempt->step->record ? removal->subject.record : attempt->step->record;
}

static bool grants_access(const struct az_type *type, bool creates) {
  const struct az_lifting *lifts = &type->rules->lifts;
  return type->traits.grants_access || (creates ? lifts->on_create : lifts->on_update) == AZ_HINDERS_ACCESS;
}

bool az_record_intent(const struct az_write_attempt *attempt, struct az_error *err) {
  const struct az_vertex *vertex = attempt->step->vertex;
  const struct az_facts *facts = &attempt->settled->facts;
  const struct az_record *previous = facts->read.exists ? attempt->base.subject.record : NULL;
  AUTO_MAKING making = {0};
  struct az_record *record = &making.record;
  if (!begin(&making, attempt, previous, err)) return false;
  if (!hold(&making, &record->dependencies, dependencies_of(vertex, record->dependencies), err)) return false;
  record->status = facts->read.exists ? AZ_UPDATING : AZ_CREATING;
  double now = (double)(long long)az_wall(attempt->base.applier->graph->settings->clock);
  if (grants_access(vertex->type, !facts->read.exists)) record->granted = now;
  if (!own_deployed(&making, err)) return false;
  const struct az_lua_type *lua_type = az_lua_type_of(vertex->type);
  if (lua_type && lua_type->sets_back && facts->read.exists) record->seen = facts->read.answer;

  if (previous)
    return hold(&making, &record->attempted, attempts_with(&making, attempt->composition.own), err) &&
           az_state_put(making.state, record, err);

  bool is_new = !facts->read.exists || making.subject.newborn;
  record->since = is_new ? now : 0;
  record->declared = attempt->composition.own;
  record->api_version = vertex->type->api_version;
  /* What we had declared comes back with a recovery, and is still ours to remove. */
  const struct az_record *deleted = attempt->recovers ? record_before_delete(attempt) : NULL;
  if (deleted && !hold(&making, &record->attempted, bodies_of(deleted), err)) return false;
  if (!facts->read.exists && !forget_calls(making.state, vertex->id, err)) return false;
  return remember(&making, NULL, err) && az_state_put(making.state, record, err);
}

static bool make_ready(struct making *making, const json_t *applied, const struct az_write_result *result,
                       struct az_error *err) {
  const struct az_vertex *vertex = making->attempt->step->vertex;
  struct az_record *record = &making->record;
  record->status = AZ_READY;
  record->declared = applied;
  record->api_version = vertex->type->api_version;
  record->attempted = NULL;
  record->since = 0;
  return hold(making, &record->dependencies, dependencies_of(vertex, NULL), err) &&
         remember(making, result, err);
}

/* With every value in the clear again, the record can move to the state's own key. */
static bool put_with_baseline(struct making *making, const json_t *baseline, struct az_error *err) {
  struct az_record *record = &making->record;
  record->baseline = baseline;
  record->seen = NULL;
  if (record->seal && !az_record_has_digests(record)) record->seal = NULL;
  return az_state_put(making->state, record, err);
}

bool az_record_outcome(const struct az_write_attempt *attempt, const json_t *applied,
                       const struct az_read_result *after, struct az_error *err) {
  const struct az_applier *applier = attempt->base.applier;
  const struct az_record *intent = az_state_record(applier->state, attempt->settled->id);
  const struct az_record *earlier = attempt->base.committed ? attempt->base.record_before : intent;
  const struct az_read_result *before = &attempt->settled->facts.read;
  struct az_comparison shown = az_shown_comparison(attempt);
  struct az_write_result result = {before->exists ? before->answer : NULL, after->answer, true, &shown};

  AUTO_MAKING making = {0};
  if (!begin(&making, attempt, intent, err)) return false;
  making.subject.record = before->exists ? earlier : NULL;
  making.subject.body = applied;
  making.record.accepted = NULL;
  if (!make_ready(&making, applied, &result, err)) return false;
  if (making.subject.type->traits.one_time_secret) making.record.status = AZ_UPDATING; /* see retirement.c */
  return put_with_baseline(&making, after->answer, err);
}

static bool is_as_before(const struct making *making, const struct az_record *previous, bool *out,
                         struct az_error *err) {
  struct az_record *sealed = az_record_copy(&making->record, az_state_seal(making->state, previous));
  *out = az_record_equal(sealed, previous);
  bool copied = sealed != NULL;
  az_record_free(sealed);
  return copied || az_fail_memory(err);
}

/* A baseline that is renewed with no write takes in what others have changed, which nobody has accepted. */
static bool keep_drift_in_sight(struct making *making, const struct az_record *previous,
                                const json_t *baseline, struct az_error *err) {
  struct az_provider *provider = making->attempt->step->provider;
  making->record.accepted = NULL;
  if (!previous || !provider->methods->drift) return true;
  if (!az_text_same(previous->api_version, making->record.api_version)) return true;

  json_auto_t *drift = provider->methods->drift(provider, &making->subject, baseline);
  if (json_array_size(json_object_get(drift, "changes")) > 0)
    making->record.accepted = previous->accepted ? previous->accepted : previous->baseline;
  return drift || az_fail_memory(err);
}

bool az_record_unchanged(const struct az_write_attempt *attempt, struct az_error *err) {
  struct az_state *state = attempt->base.applier->state;
  const struct az_facts *facts = &attempt->settled->facts;
  const struct az_record *previous = az_state_record(state, attempt->settled->id);
  const struct az_seal *seal = az_state_seal(state, previous);
  const json_t *ignored = attempt->step->vertex->resource->ignored, *answer = facts->read.answer;
  const json_t *source = previous ? previous->declared : answer;
  json_auto_t *applied = az_body_holds(facts, AZ_UNKNOWN)
                             ? az_json_share(source)
                             : az_ignored_for_record(seal, facts->body, source, ignored);
  if (!applied) return az_fail_memory(err);

  /* A baseline is renewed with what was applied. Otherwise every etag would rewrite the state. */
  AUTO_MAKING making = {0};
  struct az_comparison shown = az_shown_comparison(attempt);
  struct az_write_result result = {answer, answer, false, &shown};
  bool same = false;
  if (!begin(&making, attempt, previous, err) || !make_ready(&making, applied, &result, err)) return false;
  if (!is_as_before(&making, previous, &same, err)) return false;
  bool renews = facts->read.source == AZ_READ && (!previous || !same || previous->seen || previous->seal);
  renews |= facts->read.source == AZ_RECORDED && previous && previous->seen && !same;
  if (!renews) return same || az_state_put(state, &making.record, err);

  /* Drift that is only being ignored must still be there when it no longer is. */
  json_auto_t *baseline = az_ignored_for_record(seal, answer, previous ? previous->baseline : NULL, ignored);
  if (!baseline) return az_fail_memory(err);
  if (!keep_drift_in_sight(&making, previous, baseline, err)) return false;
  result.fresh = true;

  return make_ready(&making, applied, &result, err) && put_with_baseline(&making, baseline, err);
}

static bool was_deleted(const void *context, const char *id) {
  const struct az_applier *applier = context;
  const struct az_removal_step *step = az_map_get(&applier->plan->removals, id);
  if (!step || step->how.kind != AZ_DELETED || az_removal_comes_back(step)) return false;
  const enum az_outcome *outcomes = applier->results.removal_outcomes;

  /* A parent that has been made anew since has it only if its new list does. */
  if (step->container && outcomes[step->container->position] == AZ_DONE) return false;
  return outcomes[step->position] == AZ_DONE;
}

static json_t *without_deleted(const struct az_applier *applier, const struct az_type *type, const char *id,
                               const json_t *answer) {
  return answer ? az_members_without(type, id, answer, was_deleted, applier) : NULL;
}

static bool forget_members(const struct az_applier *applier, const struct az_record *parent,
                           struct az_error *err) {
  struct az_catalog *catalog = applier->graph->settings->catalog;
  const struct az_type *type = az_catalog_type(catalog, parent->type, parent->api_version, err);
  if (!type) return err->kind != AZ_MEMORY;
  if (!az_type_lists_children(type)) return true;

  json_auto_t *declared = without_deleted(applier, type, parent->id, parent->declared);
  json_auto_t *baseline = without_deleted(applier, type, parent->id, parent->baseline);
  json_auto_t *seen = without_deleted(applier, type, parent->id, parent->seen);
  json_auto_t *accepted = without_deleted(applier, type, parent->id, parent->accepted);
  if (!declared || (parent->baseline && !baseline) || (parent->seen && !seen) ||
      (parent->accepted && !accepted))
    return az_fail_memory(err);

  struct az_record record = *parent;
  record.declared = declared;
  record.baseline = baseline;
  record.seen = seen;
  record.accepted = accepted;

  return az_record_equal(&record, parent) || az_state_put(applier->state, &record, err);
}

bool az_forget_deleted_members(const struct az_applier *applier, struct az_error *err) {
  AZ_AUTO_MAP parents = {0};
  AZ_EACH_REMOVAL (applier->plan->removals.values, step) {
    const struct az_record *parent = az_state_container(applier->state, step->subject.id);
    if (!parent || !was_deleted(applier, step->subject.id)) continue;
    if (!az_map_put(&parents, parent->id, parent, err)) return false;
  }

  AZ_EACH (parents.values, const struct az_record, parent)
    if (!forget_members(applier, parent, err)) return false;
  return true;
}

bool az_record_tighten(struct az_state *state, const char *id, const struct az_resource *resource,
                       struct az_error *err) {
  const struct az_record *record = az_state_record(state, id);
  if (!record || (!resource->protect && !resource->retain)) return true;
  struct az_record tightened = *record;
  tightened.protect |= resource->protect;
  tightened.retain |= resource->retain;
  return az_state_put(state, &tightened, err);
}

struct resealing {
  const struct az_redactor *redactor;
  const json_t *body; /* what is declared now, or NULL */
};

static json_t *mark_again(const json_t *value, void *context) {
  const struct resealing *resealing = context;
  json_auto_t *by_path = az_secrets_mirror(value, resealing->body);
  return az_secrets_echoed(by_path, resealing->redactor);
}

bool az_records_reseal(struct az_state *state, const struct az_redactor *redactor, const struct az_plan *plan,
                       struct az_error *err) {
  if (!az_redactor_knows_any(redactor)) return true;
  json_auto_t *outputs = az_redact_json(redactor, state->outputs);
  if (!outputs) return az_fail_memory(err);
  az_state_set(state, &state->outputs, outputs);

  AZ_EACH_RECORD (state, stored) {
    const struct az_write_step *step = plan ? az_plan_write_of(plan, stored->id) : NULL;
    bool is_known = step && !az_body_holds(&step->facts, AZ_UNKNOWN);
    struct resealing resealing = {redactor, is_known ? step->facts.body : NULL};
    struct az_record record = *stored;
    json_auto_t *holder = json_array();
    if (!az_record_map_sealed(&record, mark_again, &resealing, holder)) return az_fail_memory(err);
    if (!az_record_equal(&record, stored) && !az_state_put(state, &record, err)) return false;
  }
  return true;
}
