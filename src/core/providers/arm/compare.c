/* What a PUT would change, and the body that changes that and no more. A PUT replaces the whole resource, so
 * the body holds all that others have set in it, unless the plan has shown that the option `exclusive`
 * removes it. */
#include "core/providers/arm/compare.h"
#include "core/model/diff/fixed.h"
#include "core/model/diff/ignored.h"
#include "core/model/diff/likeness.h"
#include "core/model/diff/path.h"
#include "core/model/id/id.h"
#include "core/model/schema/answer.h"
#include "core/model/secrets/withheld.h"
#include "core/providers/arm/forecast.h"
#include "core/providers/arm/managed.h"
#include "core/providers/arm/methods.h"
#include "core/providers/arm/moved.h"
#include "core/providers/arm/requests.h"
#include "core/providers/arm/sharing.h"
#include "core/support/text.h"
#include <string.h>

static const struct az_resource NO_OPTIONS;

static const struct az_resource *options_of(const struct az_subject *subject) {
  return subject->resource ? subject->resource : &NO_OPTIONS;
}

/* Notes a member or a property of someone else's, which an update sends back. */
static bool keep(const json_t *entry, json_t **paths, struct az_comparison *out, struct az_error *err) {
  if (!out->kept) out->kept = json_object();
  if (json_object_set(out->kept, az_json_text(entry, "path"), json_object_get(entry, "value")) != 0)
    return az_fail_memory(err);
  return az_json_append(paths, json_incref(json_object_get(entry, "path")), err);
}

static bool add_paths(json_t **paths, const json_t *entries, struct az_error *err) {
  AZ_EACH_ITEM (entries, entry)
    if (!az_json_append(paths, json_incref(json_object_get(entry, "path")), err)) return false;
  return true;
}

/* A new object with these texts as its keys. */
static json_t *set_of(const json_t *texts) {
  json_auto_t *set = json_object();
  AZ_EACH_ITEM (texts, text)
    if (json_object_set(set, json_string_value(text), json_true()) != 0) return NULL;
  return json_incref(set);
}

/* A child that is declared on its own, under a name that is not known yet, may be a member that is there now.
 */
static bool may_be_awaited(const struct az_run_view *view, const struct az_type *parent, const char *id,
                           bool *out, struct az_error *err) {
  AZ_AUTO_TEXT *type_name = az_id_type(id);
  if (!type_name) return az_fail_memory(err);
  *out = az_view_expects(view, type_name);
  AZ_EACH_COLLECTION (parent->rules, collection)
    if (collection->virtual_type && az_text_same(az_id_name(type_name), collection->child))
      *out |= az_view_expects(view, collection->virtual_type);
  return true;
}

/* What we have listed stays for now if it is read with .get, or may be a child whose id is not known yet. So
 * does a child that is declared on its own, until it has a record: the run may stop short of that, or leave
 * it out. */
static bool hold_wanted(const struct az_run_view *view, const struct az_subject *subject,
                        struct az_comparison *out, struct az_error *err) {
  if (!subject->record || !az_type_lists_children(subject->type)) return true;
  if (!az_view_expects(view, NULL) && !az_view_declares_inside(view, subject->id)) return true;
  json_auto_t *before = az_members_ever_listed(subject->type, subject->record);
  json_auto_t *now = az_members_by_id(subject->type, subject->id, subject->body);
  if (!before || !now) return az_fail_memory(err);

  AZ_EACH_MEMBER (before, key, member) {
    if (json_object_get(now, key)) continue;
    if (az_state_record(view->state, key) || az_state_has_released(view->state, key)) continue;

    bool wanted = az_view_reads(view, key) || az_view_written(view, key).id;
    if (!wanted && !may_be_awaited(view, subject->type, key, &wanted, err)) return false;
    if (wanted && !az_json_append(&out->held, json_incref(json_object_get(member, "id")), err)) return false;
  }
  return true;
}

static bool is_exclusive(const void *resource, const json_t *entry) {
  const json_t *exclusive = ((const struct az_resource *)resource)->exclusive;
  AZ_EACH_ITEM (exclusive, pattern)
    if (az_pattern_covers(pattern, json_object_get(entry, "pattern"))) return true;
  return json_is_true(exclusive);
}

static bool is_ignored(const struct az_resource *resource, const json_t *entry) {
  AZ_EACH_ITEM (resource->ignored, pattern)
    if (az_pattern_covers(pattern, json_object_get(entry, "pattern"))) return true;
  return false;
}

static bool evicts(const void *resource, const json_t *entry) {
  return is_exclusive(resource, entry) && !is_ignored(resource, entry);
}

static bool evict(const json_t *entry, struct az_comparison *out, struct az_error *err) {
  json_t *path = json_object_get(entry, "path");
  json_t *change =
      json_pack("{s:O, s:O, s:O, s:b}", "path", path, "pattern", json_object_get(entry, "pattern"), "before",
                json_object_get(entry, "value"), "drift", true);
  return az_json_append(&out->changes, change, err) &&
         az_json_append(&out->evictions, json_incref(path), err);
}

/* Sorts the members that we have not declared into those that are someone else's, and those that must go. */
static bool sort_members(const struct az_sharing *sharing, const json_t *answer, struct az_comparison *out,
                         struct az_error *err) {
  const struct az_subject *subject = sharing->subject;
  const struct az_run_view *view = sharing->view;
  json_auto_t *members = az_members_of_others(&sharing->share, answer);
  if (!members) return az_fail_memory(err);

  AZ_EACH_ITEM (members, member) {
    const char *id = az_json_text(member, "id");
    enum az_owner owner;
    if (!az_sharing_owner(sharing, member, &owner, err)) return false;
    if (owner == AZ_OWNER_US || owner == AZ_OWNER_AZURE) continue;
    if (id && (az_view_written(view, id).id || az_state_record(view->state, id))) continue;
    if (id && az_json_folded(sharing->delegated, id, strlen(id))) continue;

    bool immune = owner == AZ_OWNER_RELEASED || az_view_reads(view, id);
    bool is_unwanted = !immune && evicts(options_of(subject), member), awaited = false;
    if (id && is_unwanted && !may_be_awaited(view, subject->type, id, &awaited, err)) return false;
    if (awaited && !az_json_append(&out->held, json_string(id), err)) return false;

    bool goes = is_unwanted && !awaited;
    if (goes && !evict(member, out, err)) return false;
    if (!goes && !keep(member, &out->foreign, out, err)) return false;
  }
  return true;
}

/* Two removals at one path may differ in what they say goes. */
static bool covers(const json_t *change, const json_t *removal) {
  return json_object_get(change, "after") ||
         az_json_equal(json_object_get(change, "before"), json_object_get(removal, "before"));
}

/* An update that did not end well may have set values that are no longer declared, and that the next write
 * takes out again. It may also have set a secret, which Azure does not show and the next write sets back. */
static bool add_remains_of_attempts(const struct az_sharing *sharing, const struct az_diff_options *options,
                                    const json_t *answer, json_t *changes) {
  if (!answer || json_array_size(sharing->former) < 2) return true;
  json_auto_t *shown = json_object();
  AZ_EACH_ITEM (changes, change)
    if (json_object_set(shown, az_json_text(change, "path"), change) != 0) return false;

  for (size_t i = 1; i < json_array_size(sharing->former); i++) {
    struct az_sides sides = {json_array_get(sharing->former, i), sharing->subject->body, answer, answer};
    json_auto_t *more = az_diff(options, &sides);
    if (!more) return false;
    AZ_EACH_ITEM (more, change) {
      const char *path = az_json_text(change, "path");
      const json_t *after = json_object_get(change, "after");
      if ((after && !az_value_holds(after, AZ_SECRET)) || json_object_get(change, "replaces")) continue;
      const json_t *same_path = json_object_get(shown, path);
      if (same_path && (after || covers(same_path, change))) continue;
      if (json_object_set(shown, path, change) != 0 || json_array_append(changes, change) != 0) return false;
    }
  }
  return true;
}

/* Azure does not show the template that it has deployed, so an import cannot take ours to be that one. */
static bool add_unverified_template(const struct az_subject *subject, json_t *changes) {
  static const char *const KEYS[] = {"template", "templateLink"};
  if (subject->record || !subject->type->rules->carries_template || json_array_size(changes) > 0) return true;

  for (size_t i = 0; i < sizeof KEYS / sizeof *KEYS; i++) {
    json_t *value = az_json_member(az_json_member(subject->body, "properties"), KEYS[i]);
    if (az_is_absent(value) || az_mark_of(az_value_open(value)) == AZ_WITHHELD) continue;
    json_t *change = json_pack("{ss+ s[ss] sO sb}", "path", "properties.", KEYS[i], "pattern", "properties",
                               KEYS[i], "after", value, "drift", false);
    if (json_array_append_new(changes, change) != 0) return false;
  }
  return true;
}

static bool diff(const struct az_sharing *sharing, const json_t *answer, struct az_comparison *out,
                 struct az_error *err) {
  const struct az_subject *subject = sharing->subject;
  const struct az_resource *resource = options_of(subject);
  const json_t *baseline = subject->record ? subject->record->baseline : NULL;
  struct az_diff_options options = {.type = subject->type,
                                    .seal = sharing->share.seal,
                                    .ignored = resource->ignored,
                                    .ordered = resource->ordered,
                                    .replace_on = resource->replace_on,
                                    .importing = !subject->record,
                                    .unconfirmed = subject->record && !baseline && answer,
                                    .other_version = az_sharing_other_version(sharing)};
  struct az_sides sides = {sharing->applied, subject->body, baseline ? baseline : answer, answer};
  json_auto_t *ignored = NULL, *unmoved = NULL;
  if (az_may_move(subject->type)) {
    options.ignored = ignored = az_moved_patterns(sharing, &sides, resource->ignored);
    sides.baseline = unmoved = az_moved_back(sharing, &sides);
    if (!ignored || !unmoved) return az_fail_memory(err);
  }
  if (!az_json_set(&out->changes, az_diff(&options, &sides), err)) return false;
  if (!add_remains_of_attempts(sharing, &options, answer, out->changes) ||
      !add_unverified_template(subject, out->changes))
    return az_fail_memory(err);

  AZ_EACH_ITEM (out->changes, change) {
    const char *why = az_json_text(change, "replaces");
    if (why) return az_text_set(&out->reason, err, "%s %s", az_json_text(change, "path"), why);
  }
  return true;
}

bool az_arm_find_drift(const struct az_run_view *view, const struct az_subject *subject, const json_t *answer,
                       bool *out, struct az_error *err) {
  struct az_subject as_recorded = *subject;
  as_recorded.body = subject->record->declared;
  AZ_AUTO_SHARING sharing = {0};
  if (!az_sharing_open(&sharing, view, &as_recorded, NULL)) return az_fail_memory(err);

  __attribute__((cleanup(az_comparison_clear))) struct az_comparison comparison = {0};
  if (!diff(&sharing, answer, &comparison, err)) return false;
  *out = json_array_size(comparison.changes) > 0;
  return true;
}

/* Our part of an update's body. */
static json_t *own_body(struct az_sharing *sharing, const json_t *answer, struct az_error *err) {
  const struct az_subject *subject = sharing->subject;
  if (!az_sharing_see(sharing, answer)) {
    az_fail_memory(err);
    return NULL;
  }
  const json_t *baseline = subject->record ? subject->record->baseline : NULL;
  struct az_sides sides = {sharing->applied, subject->body, baseline, sharing->theirs};
  return az_ignored_for_update(sharing->share.seal, &sides, options_of(subject)->ignored, err);
}

static bool foresee_update(struct az_sharing *sharing, const json_t *answer, struct az_comparison *out,
                           struct az_error *err) {
  const struct az_subject *subject = sharing->subject;
  const struct az_resource *resource = options_of(subject);
  bool is_settled = !subject->record || subject->record->status == AZ_READY;
  if (out->reason || (!az_comparison_needs_write(out) && is_settled && !resource->exclusive)) return true;

  AZ_AUTO_CARRIED carried = {0};
  if (!az_sharing_carry(sharing, answer, evicts, resource, &carried)) return az_fail_memory(err);
  AZ_EACH_ITEM (carried.evicted, entry)
    if (!evict(entry, out, err)) return false;
  if (!az_comparison_needs_write(out) && is_settled) return true;

  AZ_EACH_ITEM (carried.kept, entry)
    if (!keep(entry, &out->carried, out, err)) return false;
  json_auto_t *own = own_body(sharing, answer, err);
  return own && add_paths(&out->losses, carried.lost, err);
}

enum az_outcome az_arm_compare(struct az_job *job, const struct az_subject *subject,
                               const struct az_read_result *read, struct az_comparison *out,
                               struct az_error *err) {
  const struct az_run_view *view = az_arm_view(job->provider);
  az_comparison_clear(out);
  if (!read->exists) return az_arm_forecast_create(job, subject, out, err);
  if (!hold_wanted(view, subject, out, err)) return AZ_FAIL;

  AZ_AUTO_SHARING sharing = {0};
  if (!az_sharing_open(&sharing, view, subject, out->held)) return az_no_memory(err);
  if (!diff(&sharing, read->answer, out, err)) return AZ_FAIL;
  bool has_mover;
  AZ_TRY(az_moved_seek(job, subject, read, out->changes, &has_mover, err));
  if (has_mover && !diff(&sharing, read->answer, out, err)) return AZ_FAIL;
  if (!az_arm_forecast_changes(view, subject, out, err)) return AZ_FAIL;
  if (!read->answer) return AZ_DONE;
  AZ_TRY(az_arm_find_missing(job, subject, read, &out->missing, err));
  if (!az_arm_warn_of_unshown(view, subject, read->answer, err)) return AZ_FAIL;
  if (!sort_members(&sharing, read->answer, out, err)) return AZ_FAIL;
  return az_done_if(foresee_update(&sharing, read->answer, out, err));
}

static bool is_in_set(const void *set, const json_t *entry) {
  return json_object_get(set, az_json_text(entry, "path"));
}

/* A member that has come to be declared since the plan stays after all. */
static json_t *members_that_stay(const struct az_sharing *sharing, const json_t *evictions) {
  json_auto_t *members = az_members_of_others(&sharing->share, sharing->theirs), *staying = json_array();
  AZ_EACH_ITEM (members, member) {
    const char *id = az_json_text(member, "id");
    bool goes = is_in_set(evictions, member) && !(id && az_view_stands_alone(sharing->view, id));
    if (!goes && json_array_append(staying, member) != 0) return NULL;
  }
  return members ? json_incref(staying) : NULL;
}

/* What Azure has moved is sent as Azure has it, while the record keeps what was declared. */
static json_t *with_moved_values(const struct az_sharing *sharing, const json_t *own, struct az_error *err) {
  if (!az_may_move(sharing->subject->type)) return az_json_share(own);

  struct az_sides sides = {.applied = sharing->applied, .declared = own, .live = sharing->theirs};
  json_auto_t *patterns = az_moved_patterns(sharing, &sides, NULL);
  if (patterns) return az_ignored_for_update(sharing->share.seal, &sides, patterns, err);
  az_fail_memory(err);
  return NULL;
}

bool az_arm_compose(struct az_provider *provider, const struct az_subject *subject,
                    const struct az_read_result *read, const struct az_comparison *shown,
                    struct az_composition *out, struct az_error *err) {
  az_composition_clear(out);
  if (!read->exists) {
    out->own = az_json_share(subject->body);
    out->whole = az_json_share(subject->body);
    return true;
  }

  AZ_AUTO_SHARING sharing = {0};
  if (!az_sharing_open(&sharing, az_arm_view(provider), subject, shown->held)) return az_fail_memory(err);
  out->own = own_body(&sharing, read->answer, err);
  json_auto_t *sent = out->own ? with_moved_values(&sharing, out->own, err) : NULL;
  if (!sent || !az_json_set(&sent, az_without_implied(subject->type->rules, sent, read->answer), err))
    return false;
  if (!az_json_set(&sent, az_withheld_fill(sent, read->answer), err)) return false;
  sharing.share.body = sent;

  AZ_AUTO_CARRIED carried = {0};
  json_auto_t *evictions = set_of(shown->evictions);
  if (!evictions || !az_sharing_carry(&sharing, read->answer, is_in_set, evictions, &carried))
    return az_fail_memory(err);

  /* Merging goes by plain values; the secrets are marked again afterwards. */
  json_auto_t *members = members_that_stay(&sharing, evictions), *plain = az_value_reveal(carried.body);
  json_auto_t *merged =
      members && plain ? az_members_merge(subject->type, plain, members, sharing.theirs) : NULL;
  return az_json_set(&out->whole, az_secrets_mirror(merged, carried.body), err) &&
         add_paths(&out->losses, carried.lost, err);
}
