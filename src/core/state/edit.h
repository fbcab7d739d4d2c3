/* Mending a state by hand. Each change is saved before the function returns. */
#ifndef AZ_STATE_EDIT_H
#define AZ_STATE_EDIT_H

#include "core/state/state.h"

/* A new array of the records. */
json_t *az_state_list(const struct az_state *state);
/* The one record with this id or logical name. Borrowed. */
json_t *az_state_find(const struct az_state *state, const char *target, struct az_error *err);

bool az_state_rename(struct az_state *state, const json_t *record, const char *name, struct az_error *err);
/* Moves the record, and those of the resources that lie in it. */
bool az_state_hand_over(struct az_state *from, const json_t *record, struct az_state *to,
                        struct az_error *err);
/* `to` must hold nothing. */
bool az_state_copy(const struct az_state *from, struct az_state *to, struct az_error *err);

#endif
