/* Guests: resources that a stack has let go of, but that lie inside one that it keeps. The container's record
 * names them, so that no later run deletes them with it, whether or not a listing shows them. */
#ifndef AZ_GUESTS_H
#define AZ_GUESTS_H

#include "core/state/state.h"

enum az_fate {
  AZ_GONE,
  AZ_MERGED,   /* it stays as a part of its container */
  AZ_RELEASED, /* it stays, and becomes a guest */
};

/* Takes the record of that id, if there is one, out of the state. */
bool az_state_drop(struct az_state *state, const char *id, enum az_fate fate, struct az_error *err);
/* Names these records, a map by id, as guests ahead of their release. Each host is then rewritten once, and
 * not for every one of them. Being named means nothing for as long as a resource keeps its record. */
bool az_state_announce_guests(struct az_state *state, const struct az_map *leaving, struct az_error *err);

bool az_state_has_guest(const struct az_state *state, const char *id);

#endif
