/* Who owns what in a recorded resource. Each record has one map, `owners`, from an identity in lower case to
 * an owner. The identity of a resource is its id, however it is declared; that of a tag, a property or
 * another part of a body is its path. What the record's own declaration says is ours, and is not repeated
 * there. */
#ifndef AZ_OWNERS_H
#define AZ_OWNERS_H

#include "core/catalog/catalog.h"
#include "core/state/state.h"

enum az_owner {
  AZ_OWNER_NONE,     /* the map does not have it, so it is someone else's if it exists */
  AZ_OWNER_US,       /* a child with no record, which a declaration may take with no import */
  AZ_OWNER_AZURE,    /* Azure adds it by itself, so it is neither drift nor a reason to refuse a delete */
  AZ_OWNER_OTHER,    /* a property that someone else has set, which every update sends back */
  AZ_OWNER_RELEASED, /* a resource that the stack has let go of, which no delete may take along unasked */
};

/* The identity of a child whose id is not known yet is this, and then its logical name. */
#define AZ_LATE_CHILD "*"

/* One map, which may be NULL. What returns a bool or a json_t gives false or NULL when out of memory. */

enum az_owner az_owner_of_entry(const json_t *entry);
enum az_owner az_owner_in(const json_t *owners, const char *identity);
/* The same, but an id in the map that ends in "*" also stands for every id that starts as it does. */
enum az_owner az_owner_matching(const json_t *owners, const char *id);
/* Whether the map has a late child of that logical name, or (NULL) of any. */
bool az_owners_await(const json_t *owners, const char *name);
/* Changes the map in place. AZ_OWNER_NONE takes the identity out. A release is made by az_owners_inherit. */
bool az_owners_set(json_t *owners, const char *identity, enum az_owner owner);
/* A new array of the identities that have this owner. */
json_t *az_owners_list(const json_t *owners, enum az_owner owner);
/* Whether an entry of the record's map is a resource beside it that it manages, as a deployment stack does.
 */
bool az_record_manages(const struct az_record *record, const char *identity, const json_t *entry);
/* What a GET of a released resource needs. */
static inline const char *az_released_id(const json_t *entry) { return az_json_text(entry, "id"); }
static inline const char *az_released_version(const json_t *entry) {
  return az_json_text(entry, "apiVersion");
}

/* Whether the stored map is well formed. */
bool az_owners_valid(const json_t *owners);
/* Makes the map of a stored record of format 1 or 2, in place, from the five fields that it replaces. */
bool az_owners_migrate(json_t *stored, struct az_error *err);

/* The owner of a child, by the map and by the lists in the record's declaration. A NULL record tells none. */
bool az_record_owner(const struct az_state *state, struct az_catalog *catalog, const struct az_record *record,
                     const char *id, enum az_owner *out, struct az_error *err);
/* The same, by the nearest container's record that tells. `name` is the logical one, or NULL. */
bool az_state_owner(const struct az_state *state, struct az_catalog *catalog, const char *id,
                    const char *name, enum az_owner *out, struct az_error *err);
bool az_state_has_released(const struct az_state *state, const char *id);
/* Whether the child is ours for having come back with the record's resource, when that was recovered. */
bool az_came_back_in(const struct az_type *type, const struct az_record *record, const char *id);
/* az_members_by_id of the body last applied, and of those attempted since. */
json_t *az_members_ever_listed(const struct az_type *type, const struct az_record *record);

/* What becomes of a resource whose record leaves the state. */
enum az_fate {
  AZ_GONE,
  AZ_MERGED,   /* it stays as a part of its container */
  AZ_RELEASED, /* it stays, and is no longer ours */
};

/* Adds to a container's map what the record leaves behind in it. */
bool az_owners_inherit(json_t *owners, const struct az_record *record, enum az_fate fate);
/* Takes the record of that id, if there is one, out of the state. Its container inherits from it. */
bool az_state_drop(struct az_state *state, const char *id, enum az_fate fate, struct az_error *err);
/* Lets the containers inherit ahead of many drops, so that each is rewritten once and not for every drop.
 * Holders (holders.h) learn of a release only here.
 * Both maps hold records by id. An entry means nothing for as long as its resource keeps a record. */
bool az_state_prepare_drops(struct az_state *state, const struct az_map *released,
                            const struct az_map *deleted, struct az_error *err);

#endif
