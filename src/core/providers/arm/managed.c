#include "core/providers/arm/managed.h"
#include "core/language/language.h"
#include "core/model/id/id.h"
#include "core/providers/arm/answers.h"
#include "core/providers/arm/methods.h"
#include "core/providers/arm/requests.h"
#include "core/state/owners.h"
#include "core/support/text.h"

#include <string.h>

bool az_is_stack(const struct az_subject *subject) {
  return subject->type->rules->carries_template && subject->type->rules->delete_query;
}

bool az_may_say(const json_t *value, const char *word) {
  return az_is_pending(value) || az_text_same(json_string_value(az_value_open(value)), word);
}

struct az_unmanage az_unmanage_of_body(const json_t *body) {
  const json_t *action = az_json_at(body, "properties.actionOnUnmanage");
  if (az_is_pending(action)) return (struct az_unmanage){true, true, true};
  return (struct az_unmanage){az_may_say(az_json_member(action, "resources"), "delete"),
                              az_may_say(az_json_member(action, "resourceGroups"), "delete"),
                              az_may_say(az_json_member(action, "managementGroups"), "delete")};
}

static struct az_unmanage unmanage_of_delete(const struct az_subject *subject) {
  const json_t *query = subject->detaches ? NULL : subject->record->delete_query;
  return (struct az_unmanage){az_may_say(az_json_member(query, "unmanageAction.Resources"), "delete"),
                              az_may_say(az_json_member(query, "unmanageAction.ResourceGroups"), "delete"),
                              az_may_say(az_json_member(query, "unmanageAction.ManagementGroups"), "delete")};
}

bool az_unmanage_deletes(struct az_unmanage unmanage, const struct az_subject *subject, const char *id) {
  if (az_id_within(subject->id, id)) return false;
  if (az_id_is_group(id)) return unmanage.groups && unmanage.resources;

  bool is_management_group =
      az_text_starts(id, "/providers/Microsoft.Management/") && !az_id_container_size(id, strlen(id));
  return is_management_group ? unmanage.management_groups : unmanage.resources;
}

bool az_held_put(json_t *map, const char *id, json_t *value) {
  AZ_AUTO_TEXT *key = az_text_lower(id);
  return key && json_object_set_nocheck(map, key, value) == 0;
}

bool az_held_add(json_t *held, const json_t *references) {
  AZ_EACH_ITEM (references, reference) {
    json_t *id = az_value_open(az_json_member(reference, "id"));
    if (az_id_valid(json_string_value(id)) && !az_held_put(held, json_string_value(id), id)) return false;
  }
  return true;
}

bool az_held_has(const json_t *map, const char *id) { return az_json_folded(map, id, strlen(id)); }

enum az_outcome az_insight_list_group(const struct az_insight *insight, const char *group, const json_t **out,
                                      struct az_error *err) {
  *out = NULL;
  if (!insight->occasion) return AZ_DONE;

  AZ_AUTO_TEXT *path = az_text_format("%s/resources", group);
  AZ_AUTO_TEXT *occasion = az_text_format("%s whole", insight->occasion);
  if (!path || !occasion) return az_no_memory(err);

  struct az_query query = {
      .request = {.method = "GET", .id = path, .api_version = AZ_RESOURCES_VERSION, .all_pages = true},
      .occasion = occasion};
  struct az_job *job = insight->job;
  enum az_outcome outcome = az_arm_query(job->provider, &job->task, insight->subject, query, out, err);
  if (outcome != AZ_FAIL || !az_arm_says_gone(err)) return outcome;

  *out = NULL;
  return AZ_DONE;
}

static bool is_held(const void *held, const char *id) { return az_held_has(held, id); }

/* Appends the children of one of the stack's resources that are not the stack's, as the guard on any delete
 * finds them. */
static enum az_outcome add_children_of(const struct az_insight *insight, const char *id, const json_t *held,
                                       json_t *found, struct az_error *err) {
  struct az_catalog *catalog = az_arm_view(insight->job->provider)->settings->catalog;
  AZ_AUTO_TEXT *type_name = az_id_type(id);
  json_auto_t *entries = json_object();
  if (!type_name || !entries) return az_no_memory(err);

  struct az_subject taken = {
      .id = id, .type = az_catalog_type(catalog, type_name, NULL, err), .client = insight->subject->client};
  if (!taken.type) return az_done_if(err->kind != AZ_MEMORY);

  struct az_inquiry inquiry = {.is_ours = is_held, .context = held, .occasion = insight->occasion};
  AZ_TRY(az_arm_find_children(insight->job, &taken, &inquiry, entries, err));
  AZ_EACH_MEMBER (entries, child, entry)
    if (json_array_append_new(found, json_string(child)) != 0) return az_no_memory(err);
  return AZ_DONE;
}

enum az_outcome az_held_find_foreign(const struct az_insight *insight, const json_t *also_deletes,
                                     const json_t *held, json_t **out, struct az_error *err) {
  json_auto_t *found = json_array();
  AZ_EACH_ITEM (also_deletes, taken) {
    const json_t *listing = NULL;
    if (az_id_is_group(json_string_value(taken)))
      AZ_TRY(az_insight_list_group(insight, json_string_value(taken), &listing, err));
    else if (insight->occasion)
      AZ_TRY(add_children_of(insight, json_string_value(taken), held, found, err));

    AZ_EACH_ITEM (listing, item) {
      const char *id = az_json_text(item, "id"), *manager = az_json_text(item, "managedBy");
      if (!az_id_valid(id) || az_held_has(held, id) || (manager && az_held_has(held, manager))) continue;

      size_t container = az_id_container_size(id, strlen(id));
      if (container > az_id_group_size(id) && az_json_folded(held, id, container)) continue;
      if (json_array_append(found, az_json_member(item, "id")) != 0) return az_no_memory(err);
    }
  }

  AZ_EACH_ITEM (found, id)
    if (!az_json_append(out, json_incref(id), err)) return AZ_FAIL;
  return AZ_DONE;
}

const json_t *az_deployed_in(const struct az_subject *subject, const json_t *answer) {
  return az_json_at(answer, az_is_stack(subject) ? "properties.resources" : "properties.outputResources");
}

bool az_arm_enter_deployed(const struct az_subject *subject, const json_t *answer, json_t *owners) {
  if (!subject->type->rules->carries_template) return true;
  json_auto_t *former = az_owners_list(owners, AZ_OWNER_US);
  AZ_EACH_ITEM (former, key) json_object_del(owners, json_string_value(key));

  /* An id that is secret reads as no text here, and so stays out of the state. */
  AZ_EACH_ITEM (az_deployed_in(subject, answer), reference) {
    const char *id = az_json_text(reference, "id");
    if (az_id_valid(id) && !az_owners_set(owners, id, AZ_OWNER_US)) return false;
  }
  return former != NULL;
}

/* Whatever else Azure answers about the resource is for the steps of its contents to meet. */
static enum az_outcome add_if_gone(struct az_job *job, const struct az_subject *subject, json_t *id,
                                   bool ahead, json_t **out, struct az_error *err) {
  AZ_AUTO_TEXT *type_name = az_id_type(json_string_value(id));
  if (!type_name) return az_no_memory(err);
  const struct az_type *type =
      az_catalog_type(az_arm_view(job->provider)->settings->catalog, type_name, NULL, err);
  if (!type) return az_done_if(err->kind != AZ_MEMORY);

  struct az_query query = {
      .request = {.method = "GET", .id = json_string_value(id), .api_version = type->api_version},
      .occasion = "what a stack manages",
      .ahead = ahead};
  const json_t *answer;
  enum az_outcome outcome = az_arm_query(job->provider, &job->task, subject, query, &answer, err);
  if (outcome != AZ_FAIL || err->kind != AZ_HTTP) return outcome;
  return az_done_if(!az_arm_says_gone(err) || az_json_append(out, json_incref(id), err));
}

enum az_outcome az_arm_find_missing(struct az_job *job, const struct az_subject *subject,
                                    const struct az_read_result *read, json_t **out, struct az_error *err) {
  if (!az_is_stack(subject) || !subject->record || !az_was_looked_at(read)) return AZ_DONE;

  json_t *last_open = NULL;
  AZ_EACH_ITEM (az_deployed_in(subject, read->answer), reference) {
    json_t *id = az_json_member(reference, "id");
    const char *text = json_string_value(id);
    if (!az_id_valid(text) || !az_view_declares_inside(az_arm_view(job->provider), text)) continue;

    enum az_outcome outcome = add_if_gone(job, subject, id, true, out, err);
    if (outcome == AZ_FAIL) return AZ_FAIL;
    if (outcome == AZ_WAIT) last_open = id;
  }
  return last_open ? add_if_gone(job, subject, last_open, false, out, err) : AZ_DONE;
}

static bool add_taken(const struct az_subject *subject, const json_t *held, json_t **out,
                      struct az_error *err) {
  AZ_EACH_MEMBER (held, key, id)
    if (az_unmanage_deletes(unmanage_of_delete(subject), subject, key) &&
        !az_json_append(out, json_incref(id), err))
      return false;
  return true;
}

bool az_arm_stack_takes(const struct az_subject *subject, json_t **out, struct az_error *err) {
  if (!az_is_stack(subject)) return true;

  /* After a write that was cut short, only the map of owners has what that may have deployed. */
  const struct az_record *record = subject->record;
  json_auto_t *held = json_object(), *owned = az_owners_list(record->owners, AZ_OWNER_US);
  if (!held || !owned) return az_fail_memory(err);
  AZ_EACH_ITEM (owned, id)
    if (!az_held_put(held, json_string_value(id), id)) return az_fail_memory(err);
  if (!az_held_add(held, az_json_at(record->baseline, "properties.resources"))) return az_fail_memory(err);
  return add_taken(subject, held, out, err);
}

enum az_outcome az_arm_stack_contents(struct az_job *job, const struct az_subject *subject,
                                      const struct az_inquiry *inquiry, json_t **out, struct az_error *err) {
  if (!az_is_stack(subject) || subject->detaches) return AZ_DONE;

  struct az_insight insight = {job, subject,
                               inquiry->is_last ? "before the stack's delete" : "the stack's contents",
                               .must_see = true};
  const json_t *answer, *recorded = subject->record->baseline;
  AZ_TRY(az_insight_read(&insight, subject->id, subject->type->api_version, &answer, err));
  if (answer && json_object_size(answer) == 0)
    return az_refuse(err, AZ_TRANSPORT, "Azure's answer about %s is empty", subject->id);

  json_auto_t *held = json_object(), *known = json_object(), *also_deletes = NULL, *found = NULL;
  if (!held || !known || !az_held_add(held, az_json_at(answer, "properties.resources")))
    return az_no_memory(err);
  if (!az_held_add(known, az_json_at(recorded, "properties.resources"))) return az_no_memory(err);
  if (!add_taken(subject, held, &also_deletes, err)) return AZ_FAIL;
  AZ_TRY(az_held_find_foreign(&insight, also_deletes, held, &found, err));

  /* What the record does not know of is someone else's, unless a write of ours was cut short. */
  AZ_EACH_ITEM (also_deletes, id) {
    if (az_held_has(known, json_string_value(id))) continue;
    bool is_ours = !recorded || inquiry->is_ours(inquiry->context, json_string_value(id));
    json_t **list = is_ours ? inquiry->along : &found;
    if (list && !az_json_append(list, json_incref(id), err)) return AZ_FAIL;
  }

  AZ_EACH_ITEM (found, id)
    if (!inquiry->is_ours(inquiry->context, json_string_value(id)) &&
        !az_json_append(out, json_incref(id), err))
      return AZ_FAIL;
  return AZ_DONE;
}
