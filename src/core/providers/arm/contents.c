/* Azure deletes a container with all that it holds, so we first look for what is not ours: in its group's
 * listing, in its own body, in a list for each child type, and at whatever the stack has released in it. A
 * place that cannot be read is an error, never an empty one. The search starts again from its top after each
 * wait, and finds the answers that it has been given so far. */
#include "core/catalog/children.h"
#include "core/catalog/version.h"
#include "core/model/id/id.h"
#include "core/providers/arm/answers.h"
#include "core/providers/arm/listing.h"
#include "core/providers/arm/managed.h"
#include "core/providers/arm/methods.h"
#include "core/providers/arm/sharing.h"
#include "core/support/text.h"
#include <stdio.h>
#include <string.h>

struct search {
  struct az_job *job;
  const struct az_subject *subject;
  const struct az_inquiry *inquiry;
  json_t *found;       /* from ids in lower case to ids */
  const char *list;    /* the path of the children that are being asked about */
  const json_t *child; /* their entry in az_catalog_children */
  json_t *entries;     /* see az_arm_find_children; NULL if only ids are wanted */
};

static bool is_ours(const struct search *search, const char *id) {
  return id && search->inquiry->is_ours(search->inquiry->context, id);
}

/* NULL if the id is of no known type. */
static const struct az_rules *rules_of(const struct search *search, const char *id) {
  struct az_catalog *catalog = az_arm_view(search->job->provider)->settings->catalog;
  struct az_error ignored;
  AZ_AUTO_TEXT *name = az_id_valid(id) ? az_id_type(id) : NULL;
  const struct az_type *type = name ? az_catalog_type(catalog, name, NULL, &ignored) : NULL;
  return type ? type->rules : NULL;
}

static bool is_azures(const struct search *search, const char *id, const json_t *entry) {
  const struct az_rules *rules = rules_of(search, id);
  return rules && (rules->built_in.given || az_made_by_azure(rules, az_id_name(id), entry));
}

/* Such as the container `$web`, which comes with an account's static website. */
static bool has_our_maker(const struct search *search, const char *id) {
  const struct az_rules *rules = rules_of(search, id);
  const json_t *path = rules ? az_json_member(rules->made_by_azure.makers, az_id_name(id)) : NULL;
  if (!path) return false;

  size_t top = strlen(id);
  while (az_id_container_size(id, top) > az_id_group_size(id)) top = az_id_container_size(id, top);
  AZ_AUTO_TEXT *maker = az_text_format("%.*s/%s", (int)top, id, json_string_value(path));
  return is_ours(search, maker);
}

/* Such a child has no record that would name it in the plan. */
static bool came_back(const struct search *search, const char *id) {
  return az_came_back_in(search->subject->type, search->subject->record, id);
}

static bool is_leftover(const struct search *search, const char *id) {
  return az_owner_matching(search->inquiry->owners, id) == AZ_OWNER_AZURE || has_our_maker(search, id);
}

/* Cuts a listing down to {id, managedBy} of what may be foreign. Several searches share the result. */
static json_t *foreign_children_in(const json_t *listing, const void *context) {
  const struct search *search = context;
  json_auto_t *children = json_array();
  AZ_EACH_ITEM (listing, item) {
    const char *id = az_json_text(item, "id");
    if (!id || is_ours(search, id) || is_azures(search, id, item)) continue;
    json_t *child = json_pack("{ss ss* sO*}", "id", id, "managedBy", az_json_text(item, "managedBy"),
                              "answer", search->entries ? item : NULL);
    if (json_array_append_new(children, child) != 0) return NULL;
  }
  return json_incref(children);
}

static bool check_foreign(const struct search *search, const char *id, bool *out, struct az_error *err) {
  const struct az_subject *subject = search->subject;
  *out = az_id_within(id, subject->id) && !is_ours(search, id);
  if (!*out) return true;

  const struct az_run_view *view = az_arm_view(search->job->provider);
  enum az_owner owner;
  if (!az_record_owner(view->state, view->settings->catalog, subject->record, id, &owner, err)) return false;
  *out = owner != AZ_OWNER_US;
  return true;
}

/* The same for the children that a resource's own answer lists. Null if the answer is empty, and so tells
 * nothing. */
static json_t *members_in(const json_t *answer, const void *context) {
  const struct search *search = context;
  const struct az_subject *subject = search->subject;
  if (json_object_size(answer) == 0) return json_null();

  json_auto_t *members = az_members_by_id(subject->type, subject->id, answer), *children = json_array();
  AZ_EACH_MEMBER (members, key, member) {
    if (json_object_get(member, "virtual")) continue;
    const char *id = az_json_text(member, "id");
    struct az_error no_memory;
    bool is_foreign;
    if (!check_foreign(search, id, &is_foreign, &no_memory)) return NULL;
    if (is_foreign && json_array_append_new(children, json_pack("{ss}", "id", id)) != 0) return NULL;
  }
  return members ? json_incref(children) : NULL;
}

/* Some services give a child no id, or one that does not lie in its parent's. */
static json_t *with_id(const struct search *search, const json_t *item) {
  const char *id = az_json_text(item, "id"), *name = az_json_text(item, "name");
  if (!name || (id && az_id_within(id, search->subject->id))) return az_json_share(item);
  json_auto_t *copy = az_json_copy(item);
  bool ok = copy && az_json_put(copy, "id", json_sprintf("%s/%s", search->list, az_id_name(name)));
  return ok ? json_incref(copy) : NULL;
}

/* The same for what a child type's path answers: a page, a bare array or one child. True if more pages
 * follow. */
static json_t *children_in(const json_t *answer, const void *context) {
  if (json_string_length(az_json_member(answer, "nextLink")) > 0) return json_true();
  const json_t *page = json_is_array(answer) ? answer : az_json_member(answer, "value");
  if (!page && json_object_size(answer) == 0) return json_null();

  json_auto_t *items = page ? json_array() : json_pack("[O]", answer);
  AZ_EACH_ITEM (page, item)
    if (json_array_append_new(items, with_id(context, item)) != 0) return NULL;
  return items ? foreign_children_in(items, context) : NULL;
}

static bool note(struct search *search, const char *id, struct az_error *err) {
  AZ_AUTO_TEXT *key = az_text_lower(id);
  if (!key || json_object_set_new(search->found, key, json_string(id)) != 0) return az_fail_memory(err);
  return true;
}

static bool note_entry(struct search *search, const json_t *item, struct az_error *err) {
  const char *id = az_json_text(item, "id");
  if (is_leftover(search, id)) return true;
  json_t *entry = json_pack("{sO sO}", "child", search->child, "answer", json_object_get(item, "answer"));
  return json_object_set_new(search->entries, id, entry) == 0 || az_fail_memory(err);
}

/* `occasion` is that of a query which the search shares with others, or NULL. */
static enum az_outcome ask(struct search *search, struct az_query query, const json_t **out,
                           struct az_error *err) {
  const struct az_inquiry *inquiry = search->inquiry;
  char own[96];
  snprintf(own, sizeof own, "%d %d %p %s", inquiry->is_last, query.request.all_pages,
           (const void *)search->subject->record, inquiry->occasion ? inquiry->occasion : "");
  if (!query.occasion) query.occasion = own;
  query.request.method = "GET";
  query.context = search;
  return az_arm_query(search->job->provider, &search->job->task, search->subject, query, out, err);
}

/* Notes the foreign children among those that a digest has given. Azure makes some resources for another one,
 * such as a machine's disk, and says so in `managedBy`. If that is a leftover it is noted, for the plan to
 * name. */
static enum az_outcome note_foreign(struct search *search, const json_t *ids, struct az_error *err) {
  if (!json_is_array(ids))
    return az_refuse(err, AZ_TRANSPORT, "Azure's answer about %s is empty", search->subject->id);
  AZ_EACH_ITEM (ids, item) {
    const char *id = az_json_text(item, "id");
    if (is_ours(search, az_json_text(item, "managedBy")) && !is_leftover(search, id)) continue;
    bool is_foreign;
    if (!check_foreign(search, id, &is_foreign, err)) return AZ_FAIL;
    if (search->entries && is_foreign && !note_entry(search, item, err)) return AZ_FAIL;
    if (!search->entries && (is_foreign || came_back(search, id)) && !note(search, id, err)) return AZ_FAIL;
  }
  return AZ_DONE;
}

static enum az_outcome look(struct search *search, struct az_query query, struct az_error *err) {
  const json_t *ids = NULL;
  AZ_TRY(ask(search, query, &ids, err));
  return note_foreign(search, ids, err);
}

/* A group's listing also shows the children that are billed on their own, even those of a type that the
 * catalog lacks. A group gets a listing that starts just before its delete; all that lies in it shares one.
 */
static enum az_outcome look_in_group(struct search *search, struct az_error *err) {
  const char *id = search->subject->id;
  if (!az_id_group_size(id)) return AZ_DONE;
  AZ_AUTO_TEXT *path = az_text_format("%.*s/resources", (int)az_id_group_size(id), id);
  if (!path) return az_no_memory(err);

  bool is_group = az_id_is_group(id), is_last = search->inquiry->is_last;
  struct az_query query = {.request = {.id = path, .api_version = AZ_RESOURCES_VERSION, .all_pages = true},
                           .digest = foreign_children_in};
  if (!is_last || !is_group) query.occasion = is_last ? "last" : "planned";
  enum az_outcome outcome = look(search, query, err);
  bool is_none = outcome == AZ_FAIL && (az_arm_says_gone(err) || (!is_group && az_is_refusal(err, 403)));
  return is_none ? AZ_DONE : outcome;
}

/* A listing will do for the plan of a destroy, since a GET still precedes each delete. A replacement must
 * know before it deletes the contents. */
static enum az_outcome glance_at_members(const struct search *search, bool *out_all_ours,
                                         struct az_error *err) {
  *out_all_ours = false;
  if (search->inquiry->is_last || az_view_count(az_arm_view(search->job->provider)) > 0) return AZ_DONE;

  json_auto_t *entry = NULL;
  AZ_TRY(az_arm_glance(search->job, search->subject, &entry, err));
  if (!entry) return AZ_DONE;

  json_auto_t *ids = members_in(entry, search);
  if (!ids) return az_no_memory(err);
  *out_all_ours = json_array_size(ids) == 0;
  return AZ_DONE;
}

/* If its creation was cut short, the children that Azure made with it cannot be told from other people's. */
static enum az_outcome look_at_members(struct search *search, struct az_error *err) {
  bool lists_resources = false;
  AZ_EACH_COLLECTION (search->subject->type->rules, collection)
    lists_resources |= collection->child && !collection->virtual_type;
  if (!lists_resources) return AZ_DONE;

  bool all_ours;
  AZ_TRY(glance_at_members(search, &all_ours, err));
  if (all_ours) return AZ_DONE;

  enum az_outcome outcome = look(search, (struct az_query){.digest = members_in}, err);
  return outcome == AZ_FAIL && az_arm_says_gone(err) ? AZ_DONE : outcome;
}

/* This kind of parent, this region or this subscription has no such children. A preview may be refused in any
 * way. */
static bool is_not_served(const struct az_error *err, const char *api_version) {
  if (err->kind != AZ_HTTP || (err->status == 404 && az_arm_says_unseen(err))) return false;
  if (err->status == 403 || err->status == 409) return !az_version_stable(api_version);
  return err->status == 400 || err->status == 404 || err->status == 405 || err->status == 501;
}

static bool add_to(json_t **set, const char *key, struct az_error *err) {
  if (!*set) *set = json_object();
  return json_object_set(*set, key, json_true()) == 0 || az_fail_memory(err);
}

static enum az_outcome look_at_child_type(struct search *search, const json_t *child, bool ahead,
                                          struct az_error *err) {
  AZ_AUTO_TEXT *path = az_text_format("%s/%s", search->subject->id, az_json_text(child, "path"));
  if (!path) return az_no_memory(err);

  const char *version = az_json_text(child, "apiVersion");
  struct az_query query = {
      .request = {.id = path, .api_version = version, .query = json_object_get(child, "query")},
      .ahead = ahead,
      .digest = children_in};
  const json_t *ids = NULL;
  search->list = path;
  search->child = child;
  enum az_outcome outcome = ask(search, query, &ids, err);
  /* A list that has answered the plan is served, whatever Azure says later. */
  json_t **served = &az_arm_of(search->job->provider)->served_lists;
  if (outcome == AZ_FAIL && is_not_served(err, version))
    return az_done_if(err->status == 404 || !json_object_get(*served, path));
  AZ_TRY(outcome);
  if (!search->inquiry->is_last && !add_to(served, path, err)) return AZ_FAIL;
  if (json_is_null(ids) && json_object_get(child, "single")) return AZ_DONE;
  if (!json_is_true(ids)) return note_foreign(search, ids, err);

  query.request.all_pages = true;
  return look(search, query, err);
}

/* All the lists are asked for at once, and the search waits for the last one. */
static enum az_outcome look_at_children(struct search *search, struct az_error *err) {
  struct az_catalog *catalog = az_arm_view(search->job->provider)->settings->catalog;
  const json_t *children = az_catalog_children(catalog, search->subject->type, err), *last_open = NULL;
  if (!children) return AZ_FAIL;

  AZ_EACH_ITEM (children, child) {
    /* Without a record, nothing tells the children that its own body has made from other people's. */
    const char *source = az_json_text(child, "from");
    const struct az_record *record = search->subject->record;
    if (source && (!record || az_json_at(record->declared, source))) continue;

    enum az_outcome outcome = look_at_child_type(search, child, true, err);
    if (outcome == AZ_FAIL) return AZ_FAIL;
    if (outcome == AZ_WAIT) last_open = child;
  }
  return last_open ? look_at_child_type(search, last_open, false, err) : AZ_DONE;
}

static enum az_outcome look_at_unlisted(struct search *search, struct az_error *err) {
  struct az_catalog *catalog = az_arm_view(search->job->provider)->settings->catalog;
  const struct az_rules *rules = search->subject->type->rules;
  AZ_EACH_ITEM (rules->unlisted, name) {
    const struct az_type *type = az_catalog_type(catalog, json_string_value(name), NULL, err);
    if (!type) return AZ_FAIL;
    json_auto_t *child = json_pack("{ss+ ss sO*}", "path", "providers/", type->name, "apiVersion",
                                   type->api_version, "query", rules->unlisted_query);
    AZ_TRY(child ? look_at_child_type(search, child, false, err) : az_no_memory(err));
  }
  return AZ_DONE;
}

/* What was released counts as there until its own endpoint says otherwise. If that has not answered the plan,
 * the plan has said that the delete is refused, and so it stays. */
static enum az_outcome look_for_released(struct search *search, const json_t *entry, bool ahead,
                                         struct az_error *err) {
  const char *id = az_released_id(entry);
  json_t **unanswered = &az_arm_of(search->job->provider)->unanswered;
  if (json_object_get(*unanswered, id)) return az_done_if(note(search, id, err));

  struct az_query query = {.request = {.id = id, .api_version = az_released_version(entry)}, .ahead = ahead};
  const json_t *answer = NULL;
  enum az_outcome outcome = ask(search, query, &answer, err);
  if (outcome == AZ_FAIL && az_arm_says_gone(err)) return AZ_DONE;
  if (outcome != AZ_FAIL || err->kind != AZ_HTTP) AZ_TRY(outcome);
  return az_done_if((outcome == AZ_DONE || add_to(unanswered, id, err)) && note(search, id, err));
}

/* All are asked at once. The search starts again from its top after a wait, so it waits for the last one. */
static enum az_outcome look_for_all_released(struct search *search, struct az_error *err) {
  const json_t *last_open = NULL;
  AZ_EACH_MEMBER (search->inquiry->owners, key, entry) {
    if (az_owner_of_entry(entry) != AZ_OWNER_RELEASED) continue;
    if (is_ours(search, key) || json_object_get(search->found, key)) continue;

    enum az_outcome outcome = look_for_released(search, entry, true, err);
    if (outcome == AZ_FAIL) return AZ_FAIL;
    if (outcome == AZ_WAIT) last_open = entry;
  }
  return last_open ? look_for_released(search, last_open, false, err) : AZ_DONE;
}

enum az_outcome az_arm_contents(struct az_job *job, const struct az_subject *subject,
                                const struct az_inquiry *inquiry, json_t **out, struct az_error *err) {
  json_auto_t *found = json_object();
  if (!found) return az_no_memory(err);

  struct search search = {.job = job, .subject = subject, .inquiry = inquiry, .found = found};
  AZ_TRY(look_at_unlisted(&search, err));
  AZ_TRY(look_at_children(&search, err));
  AZ_TRY(look_in_group(&search, err));
  AZ_TRY(look_at_members(&search, err));
  AZ_TRY(look_for_all_released(&search, err));
  AZ_TRY(az_arm_stack_contents(job, subject, inquiry, out, err));

  AZ_EACH_MEMBER (found, key, id) {
    json_t **list = is_leftover(&search, key) || came_back(&search, key) ? inquiry->along : out;
    if (list && !az_json_append(list, json_incref(id), err)) return AZ_FAIL;
  }
  return AZ_DONE;
}

enum az_outcome az_arm_find_children(struct az_job *job, const struct az_subject *subject,
                                     const struct az_inquiry *inquiry, json_t *entries,
                                     struct az_error *err) {
  return look_at_children(
      &(struct search){.job = job, .subject = subject, .inquiry = inquiry, .entries = entries}, err);
}
