#include "core/providers/arm/moved.h"
#include "core/model/diff/ignored.h"
#include "core/model/id/id.h"
#include "core/providers/arm/conditional.h"
#include "core/providers/arm/requests.h"
#include "core/providers/arm/via_child.h"
#include "core/support/text.h"
#include <string.h>

static const json_t *value_at(const json_t *places, const json_t *pattern) {
  AZ_EACH_ITEM (places, place)
    if (json_equal(json_object_get(place, "pattern"), pattern)) return json_object_get(place, "value");
  return NULL;
}

static bool add_patterns(const struct az_conditional *rule, const struct az_sides *sides, json_t *patterns) {
  json_auto_t *declared = json_array(), *applied = json_array(), *live = json_array();
  if (!az_conditional_find(rule, sides->declared, declared)) return false;
  if (!az_conditional_find(&(struct az_conditional){.path = rule->path}, sides->applied, applied))
    return false;
  if (!az_conditional_find(rule, sides->live, live)) return false;

  AZ_EACH_ITEM (declared, place) {
    json_t *pattern = json_object_get(place, "pattern");
    bool edited =
        sides->applied && !az_json_equal(value_at(applied, pattern), json_object_get(place, "value"));
    if (!edited && value_at(live, pattern) && json_array_append(patterns, pattern) != 0) return false;
  }
  return true;
}

/* Whether `body` is that of a mover that is at work on `id`. */
static bool moves(const struct az_mover *rule, const char *type, const json_t *body, const char *id) {
  return az_text_same(type, rule->type) && az_conditional_holds(&rule->target, body) &&
         az_text_same(json_string_value(az_json_at(body, rule->target.path)), id);
}

static bool is_outside(const struct az_run_view *view, const char *id) {
  return id && az_json_folded(view->notes->outside_movers, id, strlen(id));
}

static bool is_at_work(const struct az_mover *rule, const struct az_sharing *sharing) {
  if (is_outside(sharing->view, sharing->subject->id)) return true;
  for (size_t i = 0; i < az_view_count(sharing->view); i++) {
    struct az_declared other = az_view_at(sharing->view, i);
    if (moves(rule, other.type->name, other.body, sharing->subject->id)) return true;
  }
  return false;
}

static bool had_outside_mover(const struct az_mover *rule, const struct az_record *record) {
  return record && az_owner_in(record->owners, rule->path) == AZ_OWNER_AZURE;
}

static bool is_recorded(const struct az_mover *rule, const struct az_sharing *sharing) {
  if (had_outside_mover(rule, sharing->subject->record)) return true;
  AZ_EACH_RECORD (sharing->view->state, record)
    if (moves(rule, record->type, record->declared, sharing->subject->id)) return true;
  return false;
}

/* Spares the search for a mover where nothing has moved. */
static bool differ_at(const char *path, const json_t *a, const json_t *b) {
  return !az_json_equal(az_json_at(a, path), az_json_at(b, path));
}

/* The stack's own movers are judged by the program, which may be about to change them. */
static enum az_outcome list_movers(struct az_job *job, const struct az_subject *subject,
                                   const struct az_mover *rule, bool *out, struct az_error *err) {
  const struct az_run_view *view = az_arm_view(job->provider);
  const struct az_type *type = az_catalog_type(view->settings->catalog, rule->type, NULL, err);
  if (!type) return AZ_FAIL;
  AZ_AUTO_TEXT *path =
      az_text_format("%.*s/providers/%s", (int)az_id_subscription_size(subject->id), subject->id, rule->type);
  if (!path) return az_no_memory(err);

  struct az_query query = {
      .request = {.method = "GET", .id = path, .api_version = type->api_version, .all_pages = true},
      .occasion = "movers"};
  const json_t *movers = NULL;
  enum az_outcome outcome = az_arm_query(job->provider, &job->task, subject, query, &movers, err);
  /* Without the list, the plan shows the value as drift. */
  if (outcome == AZ_FAIL && err->kind != AZ_MEMORY && err->kind != AZ_CANCELLED) return AZ_DONE;
  AZ_TRY(outcome);

  AZ_EACH_ITEM (movers, mover) {
    const char *id = az_json_text(mover, "id");
    if (id && moves(rule, rule->type, mover, subject->id))
      *out |= !az_state_record(view->state, id) && !az_view_written(view, id).id;
  }
  return AZ_DONE;
}

enum az_outcome az_moved_seek(struct az_job *job, const struct az_subject *subject,
                              const struct az_read_result *read, const json_t *changes, bool *out,
                              struct az_error *err) {
  const struct az_rules *rules = subject->type->rules;
  const struct az_record *record = subject->record;
  *out = false;
  AZ_EACH_RULE (rules->movers, rules->mover_count, rule) {
    bool is_sent = json_array_size(changes) > 0 && az_json_at(subject->body, rule->path);
    if (read->source == AZ_RECORDED)
      *out |= had_outside_mover(rule, record);
    else if (read->answer && (is_sent || (record && differ_at(rule->path, record->baseline, read->answer))))
      AZ_TRY(list_movers(job, subject, rule, out, err));
  }
  if (!*out) return AZ_DONE;

  json_t **found = &az_arm_view(job->provider)->notes->outside_movers;
  AZ_AUTO_TEXT *key = az_text_lower(subject->id);
  if (!*found) *found = json_object();
  return key && json_object_set(*found, key, json_true()) == 0 ? AZ_DONE : az_no_memory(err);
}

bool az_moved_enter(const struct az_sharing *sharing, const json_t *answer, json_t *owners) {
  const struct az_subject *subject = sharing->subject;
  AZ_EACH_RULE (subject->type->rules->movers, subject->type->rules->mover_count, rule) {
    bool has_moved = is_outside(sharing->view, subject->id) && differ_at(rule->path, subject->body, answer);
    if (has_moved && !az_owners_set(owners, rule->path, AZ_OWNER_AZURE)) return false;
  }
  return true;
}

/* A declared child has the last word on its value, or the two would undo each other in every run. */
static bool add_if_child_declared(const struct az_sharing *sharing, const struct az_sides *sides,
                                  json_t *patterns) {
  AZ_AUTO_TEXT *id = az_via_child_id(sharing->subject);
  struct az_conditional place = {.path = sharing->subject->type->rules->via_child.path};
  return id && (!az_view_written(sharing->view, id).id || add_patterns(&place, sides, patterns));
}

bool az_may_move(const struct az_type *type) {
  return type->rules->moved_by_azure_count > 0 || type->rules->mover_count > 0 || type->rules->via_child.path;
}

json_t *az_moved_patterns(const struct az_sharing *sharing, const struct az_sides *sides,
                          const json_t *ignored) {
  const struct az_rules *rules = sharing->subject->type->rules;
  json_auto_t *patterns = ignored ? az_json_copy(ignored) : json_array();
  if (!patterns) return NULL;

  AZ_EACH_RULE (rules->moved_by_azure, rules->moved_by_azure_count, rule)
    if (!add_patterns(rule, sides, patterns)) return NULL;

  AZ_EACH_RULE (rules->movers, rules->mover_count, rule) {
    if (!sides->live || !differ_at(rule->path, sides->declared, sides->live) || !is_at_work(rule, sharing))
      continue;
    if (!add_patterns(&(struct az_conditional){.path = rule->path}, sides, patterns)) return NULL;
  }
  return !rules->via_child.path || add_if_child_declared(sharing, sides, patterns) ? json_incref(patterns)
                                                                                   : NULL;
}

json_t *az_moved_back(const struct az_sharing *sharing, const struct az_sides *sides) {
  const struct az_rules *rules = sharing->subject->type->rules;
  if (!sides->baseline) return json_null();

  json_auto_t *places = json_array(), *patterns = json_array();
  AZ_EACH_RULE (rules->moved_by_azure, rules->moved_by_azure_count, rule)
    if (!az_conditional_find(rule, sides->applied, places)) return NULL;

  AZ_EACH_RULE (rules->movers, rules->mover_count, rule) {
    if (!differ_at(rule->path, sides->applied, sides->baseline) || !is_recorded(rule, sharing)) continue;
    if (!az_conditional_find(&(struct az_conditional){.path = rule->path}, sides->applied, places))
      return NULL;
  }

  AZ_EACH_ITEM (places, place)
    if (json_array_append(patterns, json_object_get(place, "pattern")) != 0) return NULL;
  return patterns ? az_ignored_for_record(sharing->share.seal, sides->baseline, sides->applied, patterns)
                  : NULL;
}
