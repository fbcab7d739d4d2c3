#include "core/state/edit.h"
#include "core/model/id.h"
#include "core/support/text.h"
#include <string.h>

json_t *az_state_list(const struct az_state *state) {
  json_auto_t *list = json_array();
  AZ_EACH_MEMBER (state->records, key, record) {
    json_t *copy = az_json_copy(record);
    if (json_array_append_new(list, copy) != 0) return NULL;
    if (!json_object_get(copy, "dependencies") &&
        json_object_set_new(copy, "dependencies", json_array()) != 0)
      return NULL;
  }
  return json_incref(list);
}

json_t *az_state_find(const struct az_state *state, const char *target, struct az_error *err) {
  json_t *found = az_state_record(state, target);
  struct az_suggestion suggestion = {.word = target};
  if (found) return found;
  AZ_EACH_MEMBER (state->records, key, record) {
    az_suggestion_offer(&suggestion, az_json_text(record, "name"));
    if (strcmp(az_json_text(record, "name"), target) != 0) continue;
    if (found) {
      az_error_set(err, AZ_STATE, "several resources are called '%s'; give an id, such as %s", target,
                   az_json_text(found, "id"));
      return NULL;
    }
    found = record;
  }
  if (!found) az_error_set(err, AZ_STATE, "the state holds no resource '%s'", target);
  if (!found && suggestion.best)
    az_error_set(err, AZ_STATE, "%s; did you mean '%s'?", err->message, suggestion.best);
  return found;
}

bool az_state_rename(struct az_state *state, const json_t *record, const char *name, struct az_error *err) {
  AZ_EACH_MEMBER (state->records, key, other)
    if (other != record && strcmp(az_json_text(other, "name"), name) == 0 &&
        az_text_same(az_json_text(other, "type"), az_json_text(record, "type")))
      return az_fail(err, AZ_STATE, "%s is already called '%s'", az_json_text(other, "id"), name);
  json_auto_t *renamed = az_json_copy(record);
  if (json_object_set_new(renamed, "name", json_string(name)) != 0) return az_fail_memory(err);
  return az_state_put(state, renamed, err) && az_state_save(state, err);
}

/* An empty state can take over the other's key, so that digests keep their meaning. Otherwise each secret
 * is written once more, at the next up. */
static bool share_origin(const struct az_state *from, struct az_state *to, struct az_error *err) {
  if (json_object_size(to->records) == 0) {
    to->seal = from->seal;
    to->changed = true;
  }
  return az_state_claim(to, json_string_value(from->subscription), err);
}

bool az_state_hand_over(struct az_state *from, const json_t *record, struct az_state *to,
                        struct az_error *err) {
  const char *id = az_json_text(record, "id");
  json_auto_t *moving = json_array();
  AZ_EACH_MEMBER (from->records, key, other) {
    if (other != record && !az_id_within(key, id)) continue;
    const json_t *there = az_state_record(to, key);
    if (there && !az_json_equal(there, other))
      return az_fail(err, AZ_STATE, "the state in %s already holds %s", to->store->description,
                     az_json_text(other, "id"));
    if (json_array_append(moving, other) != 0) return az_fail_memory(err);
  }
  if (!share_origin(from, to, err)) return false;
  AZ_EACH_ITEM (moving, item)
    if (!az_state_put(to, item, err)) return false;
  /* In this order a crash leaves the records in both states, never in neither, and moving again mends it. */
  if (!az_state_save(to, err)) return false;
  AZ_EACH_ITEM (moving, item)
    if (!az_state_remove(from, az_json_text(item, "id"), err)) return false;
  return az_state_save(from, err);
}

bool az_state_copy(const struct az_state *from, struct az_state *to, struct az_error *err) {
  if (from->serial == 0) return az_fail(err, AZ_STATE, "there is no state in %s", from->store->description);
  if (json_object_size(to->records) > 0)
    return az_fail(err, AZ_STATE, "the state in %s is not empty", to->store->description);
  if (!share_origin(from, to, err)) return false;
  AZ_EACH_MEMBER (from->records, key, record)
    if (!az_state_put(to, record, err)) return false;
  az_state_set_outputs(to, from->outputs);
  return az_state_save(to, err);
}
