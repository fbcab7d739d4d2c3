/* Reading many resources with one listing. docs/reading.md has the rules. */
#ifndef AZ_ARM_LISTING_H
#define AZ_ARM_LISTING_H

#include "core/providers/arm/requests.h"

/* Sets `out` to a new reference to the resource's entry, with its secrets marked, if a listing is worth
 * reading and the entry confirms the record or the import. Otherwise `out` is NULL, and only a GET can tell.
 * An entry is given out once. */
enum az_outcome az_arm_glance(struct az_job *job, const struct az_subject *subject, json_t **out,
                              struct az_error *err);

/* Gives up the listings under way, and wakes those who wait for them. */
void az_arm_abandon_listings(struct az_arm *arm);

#endif
