/* What a deployment stack manages now, and what goes when it lets go of that. inside.c foresees a write with
 * it. */
#ifndef AZ_ARM_MANAGED_H
#define AZ_ARM_MANAGED_H

#include "core/providers/arm/inside.h"

/* Which kinds are deleted, as opposed to detached. */
struct az_unmanage {
  bool resources, groups, management_groups;
};

bool az_is_stack(const struct az_subject *subject);
/* What is not known yet may say so. */
bool az_may_say(const json_t *value, const char *word);
struct az_unmanage az_unmanage_of_body(const json_t *body);
bool az_unmanage_deletes(struct az_unmanage unmanage, const struct az_subject *subject, const char *id);

/* What is held is an object of ids, by their lower case. */
bool az_held_put(json_t *map, const char *id, json_t *value);
/* Enters the ids of a list of {id}. */
bool az_held_add(json_t *held, const json_t *references);
bool az_held_has(const json_t *map, const char *id);
/* Sets `out` to the group's resources; NULL if they cannot be listed, or if the group is gone. */
enum az_outcome az_insight_list_group(const struct az_insight *insight, const char *group, const json_t **out,
                                      struct az_error *err);
/* Appends what lies in the resources that go and is not the stack's. */
enum az_outcome az_held_find_foreign(const struct az_insight *insight, const json_t *also_deletes,
                                     const json_t *held, json_t **out, struct az_error *err);
/* Azure's list of what it has deployed. */
const json_t *az_deployed_in(const struct az_subject *subject, const json_t *answer);

/* These do nothing for a resource of another type. */

/* Makes what Azure's `answer` says it has deployed ours in its map of owners. False when out of memory. */
bool az_arm_enter_deployed(const struct az_subject *subject, const json_t *answer, json_t *owners);
/* Appends what the stack still lists though someone has deleted it. Each costs a read, so this asks only
 * about those that the program declares something in, which cannot be written until the stack has made them
 * again. */
enum az_outcome az_arm_find_missing(struct az_job *job, const struct az_subject *subject,
                                    const struct az_read_result *read, json_t **out, struct az_error *err);
/* Appends the ids that the stack's own delete takes along, going by its record. */
bool az_arm_stack_takes(const struct az_subject *subject, json_t **out, struct az_error *err);
/* The same by a look at Azure, and what is foreign in the groups among them. */
enum az_outcome az_arm_stack_contents(struct az_job *job, const struct az_subject *subject,
                                      const struct az_inquiry *inquiry, json_t **out, struct az_error *err);

#endif
