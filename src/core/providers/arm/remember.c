/* The parts of a record that only ARM's side can fill in: the map of owners, and what its DELETE must carry.
 * A new baseline takes in all that Azure holds, so the map is renewed with it and says whose each part is. */
#include "core/model/diff/path.h"
#include "core/providers/arm/leftovers.h"
#include "core/providers/arm/managed.h"
#include "core/providers/arm/methods.h"
#include "core/providers/arm/moved.h"
#include "core/providers/arm/requests.h"
#include "core/providers/arm/sharing.h"
#include "core/support/finder.h"
#include "core/support/text.h"
#include <string.h>

/* Takes the reference to `value`, for `holder` to keep. */
static bool hold(const json_t **field, json_t *value, json_t *holder) {
  *field = value;
  return json_array_append_new(holder, value) == 0;
}

static json_t *delete_query_of(const struct az_subject *subject) {
  const struct az_rules *rules = subject->type->rules;
  json_auto_t *query = json_object();
  AZ_EACH_RULE (rules->delete_query, rules->delete_query_count, rule) {
    const json_t *value = rule->from ? az_json_at(subject->body, rule->from) : NULL;
    const char *text = json_is_string(value) ? json_string_value(value) : rule->fallback;
    if (json_is_boolean(value)) text = json_is_true(value) ? "true" : "false";
    if (text && json_object_set_new(query, rule->name, json_string(text)) != 0) return NULL;
  }
  return json_incref(query);
}

/* Members that are held back stay in the record, so that the next plan can tell what to do with them. One of
 * them may have turned out to be declared, under a name that the plan did not know. */
static json_t *with_held(const struct az_subject *subject, const json_t *declared, const json_t *held) {
  json_auto_t *before = az_members_ever_listed(subject->type, subject->record);
  json_auto_t *now = az_members_by_id(subject->type, subject->id, declared), *members = json_array();
  AZ_EACH_ITEM (held, id) {
    if (az_json_folded(now, json_string_value(id), json_string_length(id))) continue;
    const json_t *member = az_json_folded(before, json_string_value(id), json_string_length(id));
    if (member && json_array_append(members, (json_t *)member) != 0) return NULL;
  }
  return before && now ? az_members_merge(subject->type, declared, members, NULL) : NULL;
}

static bool is_newborn(const struct az_write_result *result) { return !result->before; }

/* The making of a record's map of owners. */
struct mapping {
  const struct az_run_view *view;
  const struct az_subject *subject;
  const struct az_write_result *result;
  const struct az_record *record;
  json_t *owners;
};

/* What the declaration lists needs no entry. A child of ours that it does not list has come with the
 * resource, or has left the list for a declaration of its own. */
static bool map_children(const struct mapping *mapping, struct az_error *err) {
  const struct az_subject *subject = mapping->subject;
  const json_t *answer = mapping->result->after;
  json_auto_t *listed = az_members_by_id(subject->type, subject->id, mapping->record->declared);
  json_auto_t *present = az_members_by_id(subject->type, subject->id, answer);
  if (!listed || !present) return false;

  AZ_EACH_MEMBER (mapping->record->owners, key, entry) {
    bool is_gone = answer && az_owner_of_entry(entry) != AZ_OWNER_RELEASED &&
                   !json_object_get(present, key) && az_members_may_list(subject->type, subject->id, key);
    if (is_gone || json_object_get(listed, key)) json_object_del(mapping->owners, key);
  }

  const struct az_run_view *view = mapping->view;
  AZ_EACH_MEMBER (present, key, member) {
    enum az_owner owner = AZ_OWNER_US;
    if (json_object_get(listed, key)) continue;
    if (!is_newborn(mapping->result) &&
        !az_record_owner(view->state, view->settings->catalog, subject->record, key, &owner, err))
      return false;
    if (owner == AZ_OWNER_US && !az_owners_set(mapping->owners, key, owner)) return false;
  }
  return true;
}

static void forget_paths(const struct mapping *mapping, enum az_owner owner) {
  AZ_EACH_MEMBER (mapping->record->owners, key, entry)
    if (az_owner_of_entry(entry) == owner && (owner == AZ_OWNER_OTHER || *key != '/'))
      json_object_del(mapping->owners, key);
}

/* What is there from the resource's birth, or comes back when it is removed, is Azure's doing. */
static bool map_members(const struct mapping *mapping, const struct az_sharing *sharing,
                        struct az_error *err) {
  const struct az_write_result *result = mapping->result;
  json_auto_t *members = az_members_of_others(&sharing->share, result->after);
  AZ_AUTO_FINDER evicted = {.within = result->shown->evictions};
  forget_paths(mapping, AZ_OWNER_AZURE);

  AZ_EACH_ITEM (members, member) {
    const char *id = az_json_text(member, "id"), *path = az_json_text(member, "path");
    enum az_owner owner;
    if (az_owner_in(mapping->owners, id) != AZ_OWNER_NONE) continue;
    if (!az_sharing_owner(sharing, member, &owner, err)) return false;
    bool is_azures = owner == AZ_OWNER_AZURE || is_newborn(result) || az_finder_lists(&evicted, path);
    if (is_azures && !az_owners_set(mapping->owners, id ? id : path, AZ_OWNER_AZURE)) return false;
  }
  return members && az_moved_enter(sharing, result->after, mapping->owners);
}

static bool map_properties(const struct mapping *mapping, struct az_sharing *sharing) {
  const struct az_write_result *result = mapping->result;
  AZ_AUTO_CARRIED carried = {0};
  if (result->before && !az_sharing_carry(sharing, result->before, NULL, NULL, &carried)) return false;
  forget_paths(mapping, AZ_OWNER_OTHER);

  AZ_AUTO_FINDER evicted = {.within = result->shown->evictions};
  const json_t *lists[] = {carried.kept, result->before == result->after ? carried.lost : NULL};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
    AZ_EACH_ITEM (lists[i], entry) {
      if (az_finder_lists(&evicted, az_json_text(entry, "path"))) continue;
      AZ_AUTO_TEXT *path = az_pattern_text(json_object_get(entry, "pattern"));
      if (!az_owners_set(mapping->owners, path, AZ_OWNER_OTHER)) return false;
    }
  }
  return true;
}

/* A child that joins the list with no write brings along what others have set in it. */
static bool check_joined(const struct mapping *mapping, bool *out) {
  const struct az_subject *subject = mapping->subject;
  if (!subject->record) return true;
  json_auto_t *before = az_members_by_id(subject->type, subject->id, subject->record->declared);
  json_auto_t *now = az_members_by_id(subject->type, subject->id, mapping->record->declared);
  AZ_EACH_MEMBER (now, key, member) *out |= !json_object_get(before, key);
  return before && now;
}

static bool map_answer(const struct mapping *mapping, struct az_error *err) {
  const struct az_write_result *result = mapping->result;
  bool has_joined = false;
  if (result->after && !az_arm_enter_deployed(mapping->subject, result->after, mapping->owners)) return false;
  if (az_type_lists_children(mapping->subject->type) &&
      !(map_children(mapping, err) && check_joined(mapping, &has_joined)))
    return false;
  if (!result->after || !(result->fresh || has_joined)) return true;

  /* The members that are held back count as declared, since the baseline takes them in too. */
  struct az_subject as_recorded = *mapping->subject;
  as_recorded.body = mapping->record->declared;
  AZ_AUTO_SHARING sharing = {0};
  return az_sharing_open(&sharing, mapping->view, &as_recorded, NULL) &&
         (!result->fresh || map_members(mapping, &sharing, err)) && map_properties(mapping, &sharing);
}

static bool remember(const struct az_run_view *view, const struct az_subject *subject,
                     const struct az_write_result *result, struct az_record *record, json_t *holder,
                     struct az_error *err) {
  if (subject->type->rules->delete_query && !hold(&record->delete_query, delete_query_of(subject), holder))
    return false;
  const json_t *held = result && subject->record ? result->shown->held : NULL;
  if (held && !hold(&record->declared, with_held(subject, record->declared, held), holder)) return false;

  json_auto_t *owners = az_json_copy(record->owners);
  if (!owners || !az_leftovers_enter(subject->type, subject->id, record->declared, owners)) return false;
  if (result && !map_answer(&(struct mapping){view, subject, result, record, owners}, err)) return false;
  return hold(&record->owners, json_incref(owners), holder);
}

bool az_arm_remember(struct az_provider *provider, const struct az_subject *subject,
                     const struct az_write_result *result, struct az_record *record, json_t *holder,
                     struct az_error *err) {
  return remember(az_arm_view(provider), subject, result, record, holder, err) || az_fail_memory(err);
}
