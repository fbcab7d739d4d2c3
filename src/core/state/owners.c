/* The map of owners: its stored form, the questions that it answers, and how it outlives a record. An entry
 * is its owner's word; that of a released resource is an object with its `id` and `apiVersion` too. What
 * stays in Azure without a record is always named by the record of its nearest container, if the stack has
 * one. */
#include "core/state/owners.h"
#include "core/model/diff/members.h"
#include "core/model/diff/path.h"
#include "core/model/id/id.h"
#include "core/state/holders.h"
#include "core/support/text.h"
#include "core/support/value.h"
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static const char *const WORDS[] = {[AZ_OWNER_US] = "ours",
                                    [AZ_OWNER_AZURE] = "azure",
                                    [AZ_OWNER_OTHER] = "other",
                                    [AZ_OWNER_RELEASED] = "released"};

enum az_owner az_owner_of_entry(const json_t *entry) {
  const char *word = json_string_value(json_is_object(entry) ? json_object_get(entry, "owner") : entry);
  enum az_owner owner = word ? AZ_OWNER_RELEASED : AZ_OWNER_NONE;
  while (owner != AZ_OWNER_NONE && strcmp(word, WORDS[owner]) != 0) owner--;
  return owner;
}

enum az_owner az_owner_in(const json_t *owners, const char *identity) {
  return az_owner_of_entry(owners && identity ? az_json_folded(owners, identity, strlen(identity)) : NULL);
}

enum az_owner az_owner_matching(const json_t *owners, const char *id) {
  enum az_owner owner = az_owner_in(owners, id);
  AZ_EACH_MEMBER (owner == AZ_OWNER_NONE ? owners : NULL, key, entry) {
    size_t last = *key == '/' ? strlen(key) - 1 : 0;
    if (last && key[last] == '*' && az_text_same_start(key, id, last)) return az_owner_of_entry(entry);
  }
  return owner;
}

bool az_owners_await(const json_t *owners, const char *name) {
  AZ_EACH_MEMBER (name ? NULL : owners, key, entry)
    if (*key == *AZ_LATE_CHILD) return true;

  char identity[1024];
  snprintf(identity, sizeof identity, AZ_LATE_CHILD "%s", name ? name : "");
  return az_owner_in(owners, identity) == AZ_OWNER_US;
}

/* Takes the reference to `entry`. */
static bool put(json_t *owners, const char *identity, json_t *entry) {
  AZ_AUTO_TEXT *key = identity ? az_text_lower(identity) : NULL;
  return json_object_set_new(owners, key, entry) == 0;
}

bool az_owners_set(json_t *owners, const char *identity, enum az_owner owner) {
  if (owner != AZ_OWNER_NONE) return put(owners, identity, json_string(WORDS[owner]));

  AZ_AUTO_TEXT *key = az_text_lower(identity);
  if (key) json_object_del(owners, key);
  return key != NULL;
}

static bool release(json_t *owners, const char *id, const char *api_version) {
  return put(owners, id,
             json_pack("{ss ss ss}", "owner", WORDS[AZ_OWNER_RELEASED], "id", id, "apiVersion", api_version));
}

json_t *az_owners_list(const json_t *owners, enum az_owner owner) {
  json_auto_t *identities = json_array();
  AZ_EACH_MEMBER (owners, key, entry)
    if (az_owner_of_entry(entry) == owner && json_array_append_new(identities, json_string(key)) != 0)
      return NULL;
  return json_incref(identities);
}

bool az_record_manages(const struct az_record *record, const char *identity, const json_t *entry) {
  return *identity == '/' && az_owner_of_entry(entry) == AZ_OWNER_US && !az_id_within(identity, record->id);
}

bool az_owners_valid(const json_t *owners) {
  AZ_EACH_MEMBER (owners, key, entry) {
    enum az_owner owner = az_owner_of_entry(entry);
    if (owner == AZ_OWNER_NONE) return false;
    if (owner == AZ_OWNER_RELEASED && !(az_id_valid(az_released_id(entry)) && az_released_version(entry)))
      return false;
  }
  return json_is_object(owners);
}

static bool damaged(struct az_error *err) {
  return az_fail(err, AZ_STATE, "is damaged: a resource's record is incomplete");
}

/* `list` holds identities, or the patterns of paths. */
static bool migrate_list(json_t *owners, const json_t *list, enum az_owner owner, struct az_error *err) {
  if (list && !json_is_array(list)) return damaged(err);
  AZ_EACH_ITEM (list, item) {
    bool is_text = json_is_string(item), is_pattern = json_is_array(item);
    AZ_EACH_ITEM (item, step) is_pattern &= json_is_string(step);
    if (!is_text && !is_pattern) return damaged(err);

    AZ_AUTO_TEXT *path = is_text ? NULL : az_pattern_text(item);
    if (!az_owners_set(owners, is_text ? json_string_value(item) : path, owner)) return az_fail_memory(err);
  }
  return true;
}

bool az_owners_migrate(json_t *stored, struct az_error *err) {
  static const struct {
    const char *field;
    enum az_owner owner;
  } LISTS[] = {{"members", AZ_OWNER_US},
               {"innate", AZ_OWNER_AZURE},
               {"leftovers", AZ_OWNER_AZURE},
               {"carried", AZ_OWNER_OTHER}};
  const json_t *guests = json_object_get(stored, "guests");
  if (!json_is_object(stored) || (guests && !json_is_object(guests))) return damaged(err);

  json_t *owners = json_object();
  if (json_object_set_new(stored, "owners", owners) != 0) return az_fail_memory(err);
  for (size_t i = 0; i < sizeof LISTS / sizeof *LISTS; i++)
    if (!migrate_list(owners, json_object_get(stored, LISTS[i].field), LISTS[i].owner, err)) return false;

  AZ_EACH_MEMBER (guests, id, version) {
    if (!json_is_string(version)) return damaged(err);
    if (!release(owners, id, json_string_value(version))) return az_fail_memory(err);
  }
  return true;
}

json_t *az_members_ever_listed(const struct az_type *type, const struct az_record *record) {
  json_auto_t *all = az_members_by_id(type, record->id, record->declared);
  AZ_EACH_ITEM (record->attempted, body) {
    json_auto_t *listed = az_members_by_id(type, record->id, body);
    if (json_object_update_missing(all, listed) != 0) return NULL;
  }
  return json_incref(all);
}

/* The state has only the digest of a name that is secret. */
static bool add_secret_names(const struct az_type *type, const json_t *body, json_t *digests) {
  AZ_EACH_COLLECTION (type->rules, collection) {
    AZ_EACH_ITEM (collection->child ? az_json_at(body, collection->path) : NULL, item)
      if (!az_seal_collect(az_json_member(item, collection->key), digests)) return false;
  }
  return true;
}

/* A new set of the ids of the children that the record's bodies list, in lower case. The digests of secret
 * names are a set in it, under "digests". */
static json_t *index_listed(const struct az_type *type, const struct az_record *record) {
  json_auto_t *digests = json_object(), *index = az_members_ever_listed(type, record);
  if (!index || !digests || !add_secret_names(type, record->declared, digests)) return NULL;
  AZ_EACH_ITEM (record->attempted, body)
    if (!add_secret_names(type, body, digests)) return NULL;

  for (void *at = json_object_iter(index); at; at = json_object_iter_next(index, at))
    json_object_iter_set_new(index, at, json_true());
  if (json_object_size(digests) > 0 && json_object_set(index, "digests", digests) != 0) return NULL;
  return json_incref(index);
}

/* A parent is asked once for each child, and a record never changes, so the state keeps its index. */
static bool check_listed(const struct az_state *state, const struct az_type *type,
                         const struct az_record *record, const char *id, bool *out) {
  uintptr_t address = (uintptr_t)record;
  json_t *index = json_object_getn(state->listed, (const char *)&address, sizeof address);
  if (!index && json_object_setn_new_nocheck(state->listed, (const char *)&address, sizeof address,
                                             index = index_listed(type, record)) != 0)
    return false;

  const json_t *digests = json_object_get(index, "digests");
  *out = az_json_folded(index, id, strlen(id));
  if (*out || json_object_size(digests) == 0) return true;

  const char *name = az_id_name(id);
  char digest[AZ_DIGEST_SIZE + 1];
  if (!az_seal_digest_text(az_state_seal(state, record), name, strlen(name), digest)) return false;
  *out = json_object_get(digests, digest);
  return true;
}

bool az_record_owner(const struct az_state *state, struct az_catalog *catalog, const struct az_record *record,
                     const char *id, enum az_owner *out, struct az_error *err) {
  *out = record ? az_owner_in(record->owners, id) : AZ_OWNER_NONE;
  if (!record || *out != AZ_OWNER_NONE || az_id_is_group(record->id)) return true;

  /* A type that the catalog cannot give, such as one written in Lua, has no lists of children. */
  struct az_error unknown;
  const struct az_type *type = az_catalog_type(catalog, record->type, record->api_version, &unknown);
  if (!type) return unknown.kind != AZ_MEMORY || az_fail_memory(err);

  bool is_listed = false;
  if (az_type_lists_children(type) && !check_listed(state, type, record, id, &is_listed))
    return az_fail_memory(err);
  if (is_listed) *out = AZ_OWNER_US;
  return true;
}

bool az_state_owner(const struct az_state *state, struct az_catalog *catalog, const char *id,
                    const char *name, enum az_owner *out, struct az_error *err) {
  *out = AZ_OWNER_NONE;
  const struct az_record *container = az_state_container(state, id);
  for (; container && *out == AZ_OWNER_NONE; container = az_state_container(state, container->id)) {
    if (!az_record_owner(state, catalog, container, id, out, err)) return false;
    if (*out == AZ_OWNER_NONE && name && az_owners_await(container->owners, name)) *out = AZ_OWNER_US;
  }
  return true;
}

bool az_came_back_in(const struct az_type *type, const struct az_record *record, const char *id) {
  return az_owner_in(record->owners, id) == AZ_OWNER_US && az_id_within(id, record->id) &&
         !az_members_may_list(type, record->id, id);
}

bool az_state_has_released(const struct az_state *state, const char *id) {
  const struct az_record *container = az_state_container(state, id);
  return container && az_owner_in(container->owners, id) == AZ_OWNER_RELEASED;
}

/* A resource that stays still holds what was released in it. One that goes leaves what Azure made beside it.
 */
bool az_owners_inherit(json_t *owners, const struct az_record *record, enum az_fate fate) {
  AZ_EACH_MEMBER (record->owners, key, entry) {
    enum az_owner owner = az_owner_of_entry(entry);
    bool is_beside = owner == AZ_OWNER_AZURE && *key == '/' && !az_id_within(key, record->id);
    bool stays = fate == AZ_GONE ? is_beside && !json_object_get(owners, key) : owner == AZ_OWNER_RELEASED;
    if (stays && json_object_set(owners, key, entry) != 0) return false;
  }
  return fate != AZ_RELEASED || release(owners, record->id, record->api_version);
}

static bool put_owners(struct az_state *state, const struct az_record *record, const json_t *owners,
                       struct az_error *err) {
  struct az_record edited = *record;
  edited.owners = owners;
  return az_state_put(state, &edited, err);
}

static bool has_inherited(const struct az_record *container, const struct az_record *record,
                          const json_t *legacy) {
  AZ_EACH_MEMBER (legacy, key, entry)
    if (!json_equal(json_object_get(container->owners, key), entry)) return false;
  return az_owner_in(container->owners, record->id) == az_owner_in(legacy, record->id);
}

/* A child with a record is ours anyway. All those entries go at once, which spares a rewrite at each drop. */
static json_t *without_recorded(const struct az_state *state, const json_t *owners) {
  json_auto_t *others = json_object();
  AZ_EACH_MEMBER (owners, key, entry) {
    if (az_owner_of_entry(entry) == AZ_OWNER_US && az_state_record(state, key)) continue;
    if (json_object_set(others, key, entry) != 0) return NULL;
  }
  return json_incref(others);
}

bool az_state_drop(struct az_state *state, const char *id, enum az_fate fate, struct az_error *err) {
  const struct az_record *record = az_state_record(state, id), *nearest = az_state_container(state, id);
  if (!record) return true;
  json_auto_t *legacy = json_object();
  if (!legacy || !az_owners_inherit(legacy, record, fate)) return az_fail_memory(err);

  /* Only the nearest container inherits, but none may go on saying what the resource was. */
  for (const struct az_record *outer = nearest; outer; outer = az_state_container(state, outer->id)) {
    if (has_inherited(outer, record, outer == nearest ? legacy : NULL)) continue;
    json_auto_t *owners = without_recorded(state, outer->owners);
    if (!owners || !az_owners_set(owners, id, AZ_OWNER_NONE) ||
        (outer == nearest && !az_owners_inherit(owners, record, fate)))
      return az_fail_memory(err);
    if (!put_owners(state, outer, owners, err)) return false;
  }
  return az_state_remove(state, record->id, err);
}

/* `maps` has each container's map to be, by its id. */
static bool pass_to(const struct az_record *outer, const struct az_record *record, enum az_fate fate,
                    json_t *maps) {
  json_t *owners = json_object_get(maps, outer->id);
  if (!owners && json_object_set_new(maps, outer->id, owners = az_json_copy(outer->owners)) != 0)
    return false;
  return az_owners_inherit(owners, record, fate);
}

static bool pass_to_holders(const struct az_map *holders, const struct az_record *record, json_t *maps) {
  AZ_EACH_ITEM (record->held_by, handle) {
    const struct az_record *holder = az_map_get(holders, json_string_value(handle));
    if (holder && !pass_to(holder, record, AZ_RELEASED, maps)) return false;
  }
  return true;
}

/* A container that is released itself passes its legacy on. */
static bool pass_outwards(const struct az_state *state, const struct az_map *released,
                          const struct az_record *record, enum az_fate fate, json_t *maps) {
  const struct az_record *outer = record;
  while ((outer = az_state_container(state, outer->id))) {
    if (!pass_to(outer, record, fate, maps)) return false;
    if (!az_map_get(released, outer->id)) break;
  }
  return true;
}

bool az_state_prepare_drops(struct az_state *state, const struct az_map *released,
                            const struct az_map *deleted, struct az_error *err) {
  json_auto_t *maps = json_object();
  AZ_AUTO_MAP holders = {0};
  if (released->values.count > 0 && !az_holders_index(state, &holders, err)) return false;
  AZ_EACH (released->values, const struct az_record, record)
    if (!pass_outwards(state, released, record, AZ_RELEASED, maps) ||
        !pass_to_holders(&holders, record, maps))
      return az_fail_memory(err);
  AZ_EACH (deleted->values, const struct az_record, record)
    if (record->owners && !pass_outwards(state, released, record, AZ_GONE, maps)) return az_fail_memory(err);

  AZ_EACH_MEMBER (maps, id, owners)
    if (!put_owners(state, az_state_record(state, id), owners, err)) return false;
  return true;
}
