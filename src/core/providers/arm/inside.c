/* A stack deletes or detaches what it manages and its template no longer has. A deployment with the mode
 * Complete deletes all else in its group. A stack also takes over whatever its template names. Azure does all
 * that unasked, so the plan has to foresee it, and refuses a takeover of what is not ours. */
#include "core/providers/arm/inside.h"
#include "core/language/language.h"
#include "core/model/diff/members.h"
#include "core/model/id/id.h"
#include "core/providers/arm/answers.h"
#include "core/providers/arm/managed.h"
#include "core/providers/arm/methods.h"
#include "core/state/owners.h"
#include "core/support/text.h"

#include <string.h>

struct survey {
  struct az_insight insight;
  struct az_unmanage unmanage;
  json_t *wanted, *former;        /* the resources of the new and the old template, by key */
  json_t *held;                   /* the ids that are at stake, by key */
  json_t *existing;               /* as keys, those of the new template that exist and are not held */
  json_t *vague, *formerly_vague; /* lists of those whose ids are not known beforehand */
  bool is_partial;                /* the new template may have further resources */
};

static void survey_clear(struct survey *survey) {
  json_decref(survey->wanted);
  json_decref(survey->former);
  json_decref(survey->held);
  json_decref(survey->existing);
  json_decref(survey->vague);
  json_decref(survey->formerly_vague);
}

/* Whether the id, or one that it lies in, is in the map. */
static bool covers(const json_t *map, const char *id) {
  for (size_t size = strlen(id); size; size = az_id_container_size(id, size))
    if (az_json_folded(map, id, size)) return true;
  return false;
}

static bool index_resources(json_t *map, json_t *vague, const json_t *expansion) {
  AZ_EACH_ITEM (json_object_get(expansion, "resources"), resource) {
    const char *id = json_string_value(az_value_open(json_object_get(resource, "id")));
    if (id && !az_held_put(map, id, resource)) return false;
    if (!id && json_array_append(vague, resource) != 0) return false;
  }
  return true;
}

static bool add_entry(struct az_comparison *out, const char *op, const json_t *id, const char *type,
                      bool perhaps, const json_t *changes, struct az_error *err) {
  json_t *entry = json_pack("{ss sO* ss sO* sO*}", "op", op, "id", az_is_pending(id) ? NULL : id, "type",
                            type, "perhaps", perhaps ? json_true() : NULL, "changes", changes);
  return az_json_append(&out->inside, entry, err);
}

/* The one of `others` whose id is worked out in the same way. */
static const json_t *counterpart(const json_t *resource, const json_t *others) {
  const json_t *id = json_object_get(resource, "id");
  json_auto_t *leaves = az_pending_leaves(id);
  if (!leaves || az_value_holds(leaves, AZ_UNKNOWN)) return NULL;

  AZ_EACH_ITEM (others, other)
    if (json_equal(json_object_get(other, "id"), id)) return other;
  return NULL;
}

/* Whether the list has a resource of that type, with a counterpart among `others` or without. */
static bool has_vague(const json_t *list, const char *type, const json_t *others, bool matched) {
  AZ_EACH_ITEM (list, resource)
    if (az_text_same(az_json_text(resource, "type"), type) &&
        (counterpart(resource, others) != NULL) == matched)
      return true;
  return false;
}

static bool is_missing(const struct az_comparison *comparison, const char *id) {
  AZ_EACH_ITEM (comparison->missing, gone)
    if (az_text_same(id, json_string_value(gone)) || az_id_within(id, json_string_value(gone))) return true;
  return false;
}

static bool add_wanted(const struct survey *survey, const json_t *resource, struct az_comparison *out,
                       struct az_error *err) {
  const json_t *id = json_object_get(resource, "id");
  const char *text = json_string_value(az_value_open(id)), *type = az_json_text(resource, "type");
  bool perhaps = json_is_true(json_object_get(resource, "undecided"));
  if (text && az_json_folded(survey->wanted, text, strlen(text)) != resource)
    return true; /* a later one counts */
  if (text && (!az_held_has(survey->held, text) || is_missing(out, text)))
    return add_entry(out, az_held_has(survey->existing, text) ? "import" : "create", id, type, perhaps, NULL,
                     err);

  const json_t *former = text ? az_json_folded(survey->former, text, strlen(text))
                              : counterpart(resource, survey->formerly_vague);
  if (!former && !text)
    return add_entry(out, "create", id, type, perhaps || json_object_size(survey->held) > 0, NULL, err);
  if (!former) return add_entry(out, "update", id, type, true, NULL, err);

  json_auto_t *changes =
      az_insight_changes(json_object_get(former, "body"), json_object_get(resource, "body"));
  if (!changes) return az_fail_memory(err);
  return json_array_size(changes) == 0 || add_entry(out, "update", id, type, perhaps, changes, err);
}

static bool holds_wanted(const struct survey *survey, const char *id) {
  AZ_EACH_MEMBER (survey->wanted, key, resource)
    if (az_id_within(key, id)) return true;
  return false;
}

enum prospect { STAYS, MAY_LEAVE, LEAVES };

static enum prospect prospect_of(const struct survey *survey, const char *key, const char *type) {
  const json_t *wanted = json_object_get(survey->wanted, key);
  if (wanted) return json_is_true(json_object_get(wanted, "undecided")) ? MAY_LEAVE : STAYS;

  /* An id that the old template did not show either is that of one of its vague resources. */
  bool kept =
      !json_object_get(survey->former, key) && has_vague(survey->formerly_vague, type, survey->vague, true);
  if (kept) return has_vague(survey->formerly_vague, type, survey->vague, false) ? MAY_LEAVE : STAYS;
  return survey->is_partial || has_vague(survey->vague, type, survey->formerly_vague, false) ? MAY_LEAVE
                                                                                             : LEAVES;
}

/* Enters in `going` what is sure to be deleted by itself, and in `leaving` whether each that leaves only may.
 */
static bool sort_leaving(const struct survey *survey, json_t *going, json_t *leaving) {
  AZ_EACH_MEMBER (survey->held, key, id) {
    AZ_AUTO_TEXT *type = az_id_type(key);
    if (!type) return false;

    enum prospect prospect = prospect_of(survey, key, type);
    if (prospect == STAYS) continue;
    if (json_object_set(leaving, key, json_boolean(prospect == MAY_LEAVE)) != 0) return false;

    bool goes = prospect == LEAVES && az_unmanage_deletes(survey->unmanage, survey->insight.subject, key);
    if (goes && !holds_wanted(survey, key) && json_object_set(going, key, id) != 0) return false;
  }
  return true;
}

static bool add_leaving(const struct survey *survey, struct az_comparison *out, struct az_error *err) {
  const struct az_subject *subject = survey->insight.subject;
  json_auto_t *going = json_object(), *leaving = json_object();
  if (!going || !leaving || !sort_leaving(survey, going, leaving)) return az_fail_memory(err);

  AZ_EACH_MEMBER (leaving, key, doubt) {
    json_t *id = json_object_get(survey->held, key);
    bool surely = covers(going, key), perhaps = !surely && json_is_true(doubt);
    bool deleted = surely || (perhaps && az_unmanage_deletes(survey->unmanage, subject, key));
    if (!deleted && !az_is_stack(subject)) continue;

    AZ_AUTO_TEXT *type = az_id_type(json_string_value(id));
    if (!type) return az_fail_memory(err);
    if (!add_entry(out, deleted ? "delete" : "detach", id, type, perhaps, NULL, err)) return false;
    if (surely && !az_json_append(&out->also_deletes, json_incref(id), err)) return false;
  }
  return true;
}

/* With the mode Complete, a deployment's whole group is at stake. */
static enum az_outcome find_held(struct survey *survey, const json_t *answer, struct az_error *err) {
  const struct az_subject *subject = survey->insight.subject;
  const json_t *deployed = az_deployed_in(subject, answer);
  bool completes = az_may_say(az_json_at(subject->body, "properties.mode"), "Complete");
  if (az_is_stack(subject)) survey->unmanage = az_unmanage_of_body(subject->body);
  if (az_is_stack(subject) || !completes)
    return az_held_add(survey->held, deployed) ? AZ_DONE : az_no_memory(err);

  AZ_AUTO_TEXT *group = strndup(subject->id, az_id_group_size(subject->id));
  const json_t *listing = NULL;
  if (!group) return az_no_memory(err);
  if (*group) AZ_TRY(az_insight_list_group(&survey->insight, group, &listing, err));

  survey->unmanage.resources = true;
  if (!az_held_add(survey->held, listing ? listing : deployed)) return az_no_memory(err);

  /* A child stays while its parent does. */
  const char *key;
  json_t *id;
  void *next;
  json_object_foreach_safe (survey->held, next, key, id)
    if (az_id_container_size(key, strlen(key)) > strlen(group) && !json_object_get(survey->wanted, key))
      json_object_del(survey->held, key);
  return AZ_DONE;
}

static bool note_gaps(struct survey *survey, const json_t *expansion, struct az_comparison *out,
                      struct az_error *err) {
  AZ_EACH_ITEM (json_object_get(expansion, "gaps"), gap) {
    if (json_object_get(gap, "listed")) continue;

    survey->is_partial = true;
    return az_json_append(&out->inside,
                          json_pack("{sssO}", "op", "unknown", "note", json_object_get(gap, "message")), err);
  }
  return true;
}

/* The type of one of a template's resources. `*out` is NULL if the catalog cannot give it. */
static bool find_type(const struct survey *survey, const json_t *resource, const struct az_type **out) {
  struct az_catalog *catalog = az_arm_view(survey->insight.job->provider)->settings->catalog;
  const char *name = az_json_text(resource, "type");
  struct az_error unknown = {0};
  *out = name ? az_catalog_type(catalog, name, az_json_text(resource, "version"), &unknown) : NULL;
  return *out || unknown.kind != AZ_MEMORY;
}

/* A new set of the ids of these resources, and of the children that their bodies list. An id that may be
 * stored, being no secret, has the value true. */
static json_t *ids_named(const struct survey *survey, const json_t *resources) {
  json_auto_t *ids = json_object();
  AZ_EACH_MEMBER (resources, key, resource) {
    const struct az_type *type;
    json_t *is_public = json_boolean(json_is_string(json_object_get(resource, "id")));
    if (json_object_set_nocheck(ids, key, is_public) != 0 || !find_type(survey, resource, &type)) return NULL;
    json_auto_t *members =
        type ? az_members_by_id(type, key, json_object_get(resource, "body")) : json_object();
    if (json_object_update(ids, members) != 0) return NULL;
  }
  return json_incref(ids);
}

/* A new set of what the stack's former template named, and of what any stack in the state manages. */
static json_t *ids_of_our_stacks(const struct survey *survey) {
  const struct az_subject *subject = survey->insight.subject;
  json_auto_t *ids = ids_named(survey, survey->former);
  AZ_EACH_RECORD (az_arm_view(survey->insight.job->provider)->state, record)
    if (az_text_same(record->type, subject->type->name) &&
        !az_held_add(ids, az_deployed_in(subject, record->baseline)))
      return NULL;
  return json_incref(ids);
}

/* The plan has found it to be ours, perhaps by the record of a stack that this one has replaced since. */
static bool was_shown_as_existing(const struct az_comparison *shown, const char *id) {
  if (!shown || !az_held_has(shown->deploys, id)) return false;
  AZ_EACH_ITEM (shown->inside, entry) {
    const char *named = json_string_value(az_value_open(json_object_get(entry, "id")));
    if (az_text_same(named, id)) return !az_text_same(az_json_text(entry, "op"), "create");
  }
  return true;
}

static bool check_ours(const struct survey *survey, const json_t *stacked, const char *id, bool *out,
                       struct az_error *err) {
  const struct az_run_view *view = az_arm_view(survey->insight.job->provider);
  enum az_owner owner;
  if (!az_state_owner(view->state, view->settings->catalog, id, NULL, &owner, err)) return false;
  *out = owner == AZ_OWNER_US || az_state_record(view->state, id) || az_held_has(stacked, id) ||
         was_shown_as_existing(survey->insight.subject->shown, id);
  return true;
}

/* Whether the resource cannot be someone else's: its container is yet to be made, or brings it along. */
static bool check_unclaimed(const struct survey *survey, const json_t *resource, const char *id, bool *out,
                            struct az_error *err) {
  const struct az_subject *subject = survey->insight.subject;
  size_t outer = az_id_container_size(id, strlen(id));
  size_t home = az_id_container_size(subject->id, strlen(subject->id));
  *out = subject->newborn && home == az_id_group_size(id) && az_text_same_start(id, subject->id, home);
  if (*out) return true;

  const json_t *container = az_json_folded(survey->wanted, id, outer);
  *out =
      container && !az_json_folded(survey->held, id, outer) && !az_json_folded(survey->existing, id, outer);
  if (*out) return true;

  AZ_AUTO_TEXT *parent_id = strndup(id, outer);
  struct az_subject child = {.id = id}, parent = {.id = parent_id};
  if (!parent_id || !find_type(survey, resource, &child.type) || !find_type(survey, container, &parent.type))
    return az_fail_memory(err);
  *out = child.type && az_arm_is_built_in(&child, parent.type ? &parent : NULL);
  return true;
}

/* Fills in `existing`, and refuses what is not ours. The resources are asked about side by side, but for
 * those whose container has yet to answer. */
static enum az_outcome find_existing(struct survey *survey, struct az_error *err) {
  const struct az_subject *subject = survey->insight.subject;
  json_auto_t *stacked = ids_of_our_stacks(survey);
  if (!stacked) return az_no_memory(err);

  const json_t *last_open = NULL;
  AZ_EACH_MEMBER (survey->wanted, key, resource) {
    const char *id = json_string_value(az_value_open(json_object_get(resource, "id")));
    bool is_ours, is_unclaimed = false;
    if (az_held_has(survey->held, key) || !az_id_valid(id)) continue;
    if (!check_ours(survey, stacked, id, &is_ours, err)) return AZ_FAIL;
    if (!is_ours && !check_unclaimed(survey, resource, id, &is_unclaimed, err)) return AZ_FAIL;
    if (is_unclaimed) continue;

    struct az_insight ahead = survey->insight;
    const json_t *answer = NULL;
    const struct az_type *type;
    if (!find_type(survey, resource, &type)) return az_no_memory(err);
    ahead.ahead = true;
    ahead.must_see = !is_ours && !(type && type->rules->hidden_if_absent);
    enum az_outcome outcome = az_insight_read(&ahead, id, az_json_text(resource, "version"), &answer, err);
    if (outcome == AZ_FAIL) return AZ_FAIL;
    if (outcome == AZ_WAIT) last_open = resource;
    if (json_object_size(answer) == 0) continue;

    if (!is_ours && !subject->resource->import)
      return az_refuse(
          err, AZ_CONFLICT,
          "its template names %s, which already exists and is not in this stack's state. To take it "
          "over, give the deployment stack the option { import = true }; to leave it alone, choose "
          "another name",
          id);
    if (json_object_set_nocheck(survey->existing, key, json_true()) != 0) return az_no_memory(err);
  }
  if (!last_open) return AZ_DONE;

  const json_t *answer;
  return az_insight_read(&survey->insight, json_string_value(az_value_open(json_object_get(last_open, "id"))),
                         az_json_text(last_open, "version"), &answer, err);
}

/* What the template names, and what it holds and is not sure to let go of. */
static json_t *ids_deployed(const struct survey *survey) {
  json_auto_t *ids = ids_named(survey, survey->wanted);
  AZ_EACH_MEMBER (az_is_stack(survey->insight.subject) ? survey->held : NULL, key, id) {
    AZ_AUTO_TEXT *type = az_id_type(key);
    if (!type || (prospect_of(survey, key, type) == STAYS && json_object_set_nocheck(ids, key, id) != 0))
      return NULL;
  }
  return json_incref(ids);
}

enum az_outcome az_arm_foresee(struct az_job *job, const struct az_subject *subject,
                               const struct az_read_result *read, const char *occasion,
                               struct az_comparison *out, struct az_error *err) {
  if (!subject->type->rules->carries_template || !subject->id || !subject->body) return AZ_DONE;

  __attribute__((cleanup(survey_clear))) struct survey survey = {
      .insight = {job, subject, .occasion = subject->client ? occasion : NULL},
      .wanted = json_object(),
      .former = json_object(),
      .held = json_object(),
      .existing = json_object(),
      .vague = json_array(),
      .formerly_vague = json_array()};
  if (!survey.wanted || !survey.former || !survey.held || !survey.existing || !survey.vague ||
      !survey.formerly_vague)
    return az_no_memory(err);

  json_auto_t *after = NULL, *before = NULL;
  AZ_TRY(az_insight_expand(&survey.insight, subject->body, &after, err));
  if (read->exists && subject->record && subject->record->declared) {
    json_auto_t *declared = az_insight_unseal(&survey.insight, subject->record->declared, subject->body);
    if (!declared) return az_no_memory(err);
    AZ_TRY(az_insight_expand(&survey.insight, declared, &before, err));
  }
  if (!index_resources(survey.wanted, survey.vague, after) ||
      !index_resources(survey.former, survey.formerly_vague, before))
    return az_no_memory(err);
  AZ_TRY(find_held(&survey, read->exists ? read->answer : NULL, err));
  if (az_is_stack(subject)) AZ_TRY(find_existing(&survey, err));

  /* A request may have made an earlier call wait, half done. */
  json_t **lists[] = {&out->inside, &out->also_deletes, &out->foreign_children};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
    json_decref(*lists[i]);
    *lists[i] = NULL;
  }

  if (!note_gaps(&survey, after, out, err)) return AZ_FAIL;
  AZ_EACH_ITEM (json_object_get(after, "resources"), resource)
    if (!add_wanted(&survey, resource, out, err)) return AZ_FAIL;
  if (!add_leaving(&survey, out, err) || !az_json_set(&out->deploys, ids_deployed(&survey), err))
    return AZ_FAIL;
  return az_held_find_foreign(&survey.insight, out->also_deletes, survey.held, &out->foreign_children, err);
}
