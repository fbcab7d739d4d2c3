/* What others have changed in a resource outside its declaration. It is told by the walks that carry their
 * values over into an update, run in both directions between Azure's answer and the one that we last wrote or
 * accepted. What Azure moves by itself, what `ignoreChanges` covers and a child with a record of its own are
 * no drift. */
#include "core/model/diff/likeness.h"
#include "core/model/diff/path.h"
#include "core/model/id/id.h"
#include "core/model/schema/answer.h"
#include "core/providers/arm/methods.h"
#include "core/providers/arm/moved.h"
#include "core/providers/arm/requests.h"
#include "core/providers/arm/sharing.h"
#include "core/support/text.h"
#include <string.h>

struct survey {
  struct az_sharing sharing;
  struct az_comparer comparer;
  json_t *then, *now; /* the writable parts of the two answers */
  json_t *ignored, *changes;
};

static void survey_clear(struct survey *survey) {
  az_sharing_close(&survey->sharing);
  json_decref(survey->then);
  json_decref(survey->now);
  json_decref(survey->ignored);
  json_decref(survey->changes);
}

static bool is_no_part(const void *context, const char *id) {
  const struct az_sharing *sharing = context;
  const struct az_state *state = sharing->view->state;
  return az_state_record(state, id) || az_state_has_released(state, id) ||
         az_json_folded(sharing->delegated, id, strlen(id));
}

static json_t *own_part(const struct az_sharing *sharing, const json_t *answer) {
  const struct az_subject *subject = sharing->subject;
  json_auto_t *writable = az_answer_writable(subject->type, answer);
  return writable ? az_members_without(subject->type, subject->id, writable, is_no_part, sharing) : NULL;
}

/* Azure leaves empty and default values in or out as it likes, so only one with contents can be missed. */
static bool has_contents(const json_t *value) {
  value = az_value_open(value);
  return json_array_size(value) > 0 || json_object_size(value) > 0;
}

static bool is_blank(const json_t *value) {
  value = az_value_open(value);
  bool is_container = json_is_array(value) || json_is_object(value);
  return az_is_absent(value) || (is_container && !has_contents(value));
}

/* Many types call these writable. Azure keeps a copy of each private endpoint's connection in its target. */
static bool is_bookkeeping(const json_t *pattern) {
  AZ_EACH_ITEM (pattern, step) {
    const char *key = json_string_value(step);
    size_t size = json_string_length(step);
    if (az_text_same(key, "privateEndpointConnections") || (size > 4 && strcmp(key + size - 4, "Etag") == 0))
      return true;
  }
  return false;
}

static bool add(struct survey *survey, const json_t *entry, const json_t *before, const json_t *after) {
  json_t *pattern = json_object_get(entry, "pattern");
  AZ_EACH_ITEM (survey->ignored, ignored)
    if (az_pattern_covers(ignored, pattern)) return true;
  if (is_bookkeeping(pattern) || (!before && is_blank(after))) return true;
  if (az_alike(&survey->comparer, before, after, NULL, false)) return true;

  json_t *change = json_pack("{sO sO* sO* sO* sb}", "path", json_object_get(entry, "path"), "id",
                             json_object_get(entry, "id"), "before", before, "after", after, "drift", true);
  return json_array_append_new(survey->changes, change) == 0;
}

/* A new object of the undeclared values in `answer` that `other` does not have, by path. */
static json_t *properties_in(const struct survey *survey, const json_t *answer, const json_t *other) {
  AZ_AUTO_CARRIED carried = {0};
  struct az_carrying carrying = {.share = survey->sharing.share, .baseline = other, .live = answer};
  json_auto_t *found = json_object();
  if (!az_carry(&carrying, &carried)) return NULL;

  const json_t *lists[] = {carried.kept, carried.lost};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
    AZ_EACH_ITEM (lists[i], entry)
      if (json_object_set(found, az_json_text(entry, "path"), entry) != 0) return NULL;
  return json_incref(found);
}

/* The same for its tags and members, but for those that Azure adds. */
static json_t *members_in(const struct survey *survey, const json_t *answer) {
  json_auto_t *members = az_members_of_others(&survey->sharing.share, answer), *found = json_object();
  AZ_EACH_ITEM (members, member) {
    struct az_error ignored;
    enum az_owner owner;
    if (!az_sharing_owner(&survey->sharing, member, &owner, &ignored)) return NULL;
    if (owner != AZ_OWNER_AZURE && json_object_set(found, az_json_text(member, "path"), member) != 0)
      return NULL;
  }
  return members ? json_incref(found) : NULL;
}

static bool is_reference(const json_t *value) { return az_id_valid(json_string_value(az_value_open(value))); }

/* Takes the references to `then` and `now`. */
static bool add_differences(struct survey *survey, json_t *then, json_t *now, bool are_members) {
  json_auto_t *earlier = then, *later = now;
  AZ_EACH_MEMBER (later, path, entry) {
    const json_t *before = json_object_get(json_object_get(earlier, path), "value");
    if (!add(survey, entry, before, json_object_get(entry, "value"))) return false;
  }
  AZ_EACH_MEMBER (earlier, path, entry) {
    const json_t *before = json_object_get(entry, "value");
    bool is_missed =
        !json_object_get(later, path) && (are_members || has_contents(before) || is_reference(before));
    if (is_missed && !add(survey, entry, before, NULL)) return false;
  }
  return earlier && later;
}

static json_t *ignored_patterns(const struct az_sharing *sharing, const json_t *reference,
                                const json_t *answer) {
  const struct az_resource *resource = sharing->subject->resource;
  struct az_sides moved = {.declared = reference, .live = answer},
                  appeared = {.declared = answer, .live = answer};
  json_auto_t *patterns = az_moved_patterns(sharing, &moved, resource ? resource->ignored : NULL);
  return patterns ? az_moved_patterns(sharing, &appeared, patterns) : NULL;
}

static bool find_changes(struct survey *survey, const json_t *reference, const json_t *answer) {
  survey->then = own_part(&survey->sharing, reference);
  survey->now = own_part(&survey->sharing, answer);
  survey->ignored = ignored_patterns(&survey->sharing, reference, answer);
  survey->changes = json_array();
  if (!survey->then || !survey->now || !survey->ignored || !survey->changes) return false;

  /* With no schema, a setting cannot be told from a status. */
  if (survey->sharing.subject->type->schema_version &&
      !add_differences(survey, properties_in(survey, survey->then, survey->now),
                       properties_in(survey, survey->now, survey->then), false))
    return false;
  return add_differences(survey, members_in(survey, survey->then), members_in(survey, survey->now), true) &&
         !survey->comparer.failed;
}

json_t *az_arm_drift(struct az_provider *provider, const struct az_subject *subject, const json_t *answer) {
  const struct az_record *record = subject->record;
  const json_t *reference = record->accepted   ? record->accepted
                            : record->baseline ? record->baseline
                                               : answer;
  __attribute__((cleanup(survey_clear))) struct survey survey = {0};
  if (!az_sharing_open(&survey.sharing, az_arm_view(provider), subject, NULL)) return NULL;
  survey.comparer.seal = survey.sharing.share.seal;
  if (!find_changes(&survey, reference, answer)) return NULL;

  /* A time that has not moved is that of our own write. */
  const json_t *time = az_json_at(answer, "systemData.lastModifiedAt");
  bool is_theirs =
      !az_alike(&survey.comparer, time, az_json_at(reference, "systemData.lastModifiedAt"), NULL, false);
  return json_pack("{sO sO sO* sO*}", "changes", survey.changes, "writable", survey.now, "time",
                   is_theirs ? az_value_open(time) : NULL, "by",
                   is_theirs ? az_value_open(az_json_at(answer, "systemData.lastModifiedBy")) : NULL);
}
