/* The methods of provider/provider.h, by the file that has them. */
#ifndef AZ_ARM_METHODS_H
#define AZ_ARM_METHODS_H

#include "core/provider/provider.h"

#define AZ_ARM_METHOD(name) __typeof__(*((struct az_provider_methods *)0)->name) az_arm_##name

/* reading.c */
AZ_ARM_METHOD(read);

/* read.c */
AZ_ARM_METHOD(ask);
AZ_ARM_METHOD(conceal);

/* contents.c */
AZ_ARM_METHOD(contents);
/* Enters the foreign children that only their own lists show in the object `entries`, by id: each is its
 * unmarked `answer` and, as `child`, its kind in az_catalog_children. */
enum az_outcome az_arm_find_children(struct az_job *job, const struct az_subject *subject,
                                     const struct az_inquiry *inquiry, json_t *entries, struct az_error *err);

/* preflight/preflight.c */
AZ_ARM_METHOD(preflight);
void az_arm_abandon_preflight(struct az_provider *provider);
void az_arm_close_preflight(struct az_provider *provider);

/* roles.c */
AZ_ARM_METHOD(advise);

/* compare.c */
AZ_ARM_METHOD(compare);
AZ_ARM_METHOD(compose);

/* drift.c */
AZ_ARM_METHOD(drift);

/* new_children.c */
AZ_ARM_METHOD(new_children);

/* inside.c */
AZ_ARM_METHOD(foresee);

/* lifetime.c */
AZ_ARM_METHOD(is_built_in);
AZ_ARM_METHOD(dispose);

/* remember.c */
AZ_ARM_METHOD(remember);

/* change.c */
AZ_ARM_METHOD(write);
AZ_ARM_METHOD(remove);
AZ_ARM_METHOD(act);

/* requests.c */
enum az_flight az_arm_flight(const struct az_job *job);
void az_arm_cancel(struct az_job *job);
bool az_arm_poll(struct az_provider *provider);

#endif
