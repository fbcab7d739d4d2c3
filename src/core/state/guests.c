#include "core/state/guests.h"
#include "core/support/text.h"

/* A child with a record is ours anyway. All those go at once, which spares a rewrite at each one's drop. */
static json_t *members_without_records(const struct az_state *state, const json_t *members) {
  json_auto_t *others = json_array();
  AZ_EACH_ITEM (members, member) {
    if (az_state_record(state, json_string_value(member))) continue;
    if (json_array_append(others, member) != 0) return NULL;
  }
  return json_incref(others);
}

/* The host answers for the guests of whatever stays in it without a record. */
static bool add_guests(json_t *guests, const struct az_record *record, enum az_fate fate) {
  AZ_EACH_MEMBER (fate == AZ_GONE ? NULL : record->owners.guests, id, version)
    if (json_object_set(guests, id, version) != 0) return false;
  return fate != AZ_RELEASED ||
         json_object_set_new(guests, record->id, json_string(record->api_version)) == 0;
}

static bool has_all(const json_t *guests, const json_t *newcomers) {
  AZ_EACH_MEMBER (newcomers, id, version)
    if (!json_equal(json_object_get(guests, id), version)) return false;
  return true;
}

static bool tell_host(struct az_state *state, const struct az_record *host, const struct az_record *record,
                      enum az_fate fate, struct az_error *err) {
  json_auto_t *newcomers = json_object();
  if (!newcomers || !add_guests(newcomers, record, fate)) return az_fail_memory(err);

  const char *as_guest = az_json_key(host->owners.guests, record->id);
  bool leaves = as_guest && !json_object_get(newcomers, as_guest);
  if (!leaves && has_all(host->owners.guests, newcomers) && !az_json_lists(host->owners.members, record->id))
    return true;

  json_auto_t *members = members_without_records(state, host->owners.members);
  json_auto_t *guests = az_json_copy(host->owners.guests);
  if (!members || !guests || json_object_update(guests, newcomers) != 0) return az_fail_memory(err);
  if (leaves) json_object_del(guests, as_guest);

  struct az_record edited = *host;
  edited.owners.members = members;
  edited.owners.guests = guests;
  return az_state_put(state, &edited, err);
}

bool az_state_drop(struct az_state *state, const char *id, enum az_fate fate, struct az_error *err) {
  const struct az_record *record = az_state_record(state, id), *host = az_state_container(state, id);
  if (!record) return true;
  if (host && !tell_host(state, host, record, fate, err)) return false;
  return az_state_remove(state, record->id, err);
}

/* `by_host` gets each host's guests to be. A host that is let go itself passes its guests on. */
static bool note_with_hosts(const struct az_state *state, const struct az_map *leaving,
                            const struct az_record *record, json_t *by_host) {
  const struct az_record *host = record;
  while (az_map_get(leaving, host->id) && (host = az_state_container(state, host->id))) {
    json_t *guests = json_object_get(by_host, host->id);
    if (!guests) {
      guests = az_json_copy(host->owners.guests);
      if (json_object_set_new(by_host, host->id, guests) != 0) return false;
    }
    if (!add_guests(guests, record, AZ_RELEASED)) return false;
  }
  return true;
}

bool az_state_announce_guests(struct az_state *state, const struct az_map *leaving, struct az_error *err) {
  json_auto_t *by_host = json_object();
  AZ_EACH (leaving->values, const struct az_record, record)
    if (!note_with_hosts(state, leaving, record, by_host)) return az_fail_memory(err);

  AZ_EACH_MEMBER (by_host, id, guests) {
    struct az_record host = *az_state_record(state, id);
    host.owners.guests = guests;
    if (!az_state_put(state, &host, err)) return false;
  }
  return true;
}

bool az_state_has_guest(const struct az_state *state, const char *id) {
  const struct az_record *host = az_state_container(state, id);
  return host && az_json_member(host->owners.guests, id);
}
