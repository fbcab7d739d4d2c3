/* What a stack owns: a snapshot, and a journal of the changes since. docs/state.md describes the format. */
#ifndef AZ_STATE_H
#define AZ_STATE_H

#include "core/model/seal.h"
#include "core/state/store.h"

struct az_state {
  json_t *records; /* by id in lower case; a record is never changed in place */
  json_t *outputs;
  json_t *subscription; /* a string, or NULL while the stack is new */
  struct az_seal seal;

  /* The rest is the state's own business. */
  struct az_store *store;
  json_int_t serial; /* of the snapshot; 0 if there is none */
  bool changed;      /* since the snapshot */
  bool locked;
  size_t appends;        /* to the journal that we started; 0 before that */
  struct az_buf unsaved; /* journal lines */
};

/* Reads the state, under the lock if `purpose` ("up") is given. The state takes the store, also when this
 * fails, and must be closed either way. A state that is damaged or newer is refused and left untouched. */
bool az_state_open(struct az_state *state, struct az_store *store, const char *purpose, struct az_error *err);
/* An empty state with no store, for work that keeps nothing. */
bool az_state_blank(struct az_state *state, struct az_error *err);
void az_state_close(struct az_state *state);

/* Ties a new or empty state to the subscription; refuses one that holds another's resources. */
bool az_state_claim(struct az_state *state, const char *subscription, struct az_error *err);

/* The record of that id, in any letter case, or NULL. */
json_t *az_state_record(const struct az_state *state, const char *id);

/* These change the state in memory; az_state_sync or az_state_save makes that durable. */
bool az_state_put(struct az_state *state, const json_t *record, struct az_error *err);
bool az_state_remove(struct az_state *state, const char *id, struct az_error *err);
void az_state_set_outputs(struct az_state *state, const json_t *outputs);

/* Makes the next save write a snapshot, whether or not anything changes. */
static inline void az_state_touch(struct az_state *state) { state->changed = true; }

/* One write to the journal for all that has changed. */
bool az_state_sync(struct az_state *state, struct az_error *err);
/* Writes a new snapshot if anything has changed, and keeps the one before it. */
bool az_state_save(struct az_state *state, struct az_error *err);

#endif
