/* Mending a state by hand. The changes are in memory. Where there are two states the caller saves `to`
 * first: a crash then leaves the records in both, never in neither, and moving again mends it. */
#ifndef AZ_STATE_EDIT_H
#define AZ_STATE_EDIT_H

#include "core/state/state.h"

/* A new object with the fields of azure.Record. */
json_t *az_record_describe(const struct az_record *record);
/* A new array of those, for what `target` stands for in an edit, or for all the records if it is NULL. */
json_t *az_state_list(const struct az_state *state, const char *target, struct az_error *err);

enum az_edit_kind { AZ_EDIT_FORGET, AZ_EDIT_RENAME, AZ_EDIT_HAND_OVER };

struct az_edit {
  enum az_edit_kind kind;
  const char *target;          /* an id, a logical name, or a component, which stands for its contents */
  const char *name;            /* the new one */
  struct az_state *to;         /* takes the target, and the resources that lie in it */
  const char *project, *stack; /* that hand it over */
};

/* Gives the description of the record as it is afterwards, or for a component an array of them. */
json_t *az_state_edit(struct az_state *state, const struct az_edit *edit, struct az_error *err);

/* `to` must hold nothing. */
bool az_state_copy(const struct az_state *from, struct az_state *to, struct az_error *err);

#endif
