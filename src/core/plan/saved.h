/* Saved plans. The file shows a plan's steps. A later run plans afresh, and goes ahead only if it finds the
 * same steps, so the file need hold no secret. docs/saved-plans.md has the format. */
#ifndef AZ_SAVED_H
#define AZ_SAVED_H

#include "core/plan/plan.h"

/* A reader of a report's steps, which appends each to the array `steps` in the form that a capture keeps. */
bool az_capture_step(void *steps, const json_t *step);
/* All that saving needs, as a value that outlives the run. It is cheap to make, and holds secrets. `report`
 * is what az_plan_report gave. NULL when out of memory. */
json_t *az_plan_capture(const struct az_plan *plan, const json_t *report, const json_t *steps);
bool az_capture_save(const json_t *capture, const char *path, struct az_error *err);
/* One file for the plans of several stacks. */
bool az_captures_save(const json_t *captures, const char *path, struct az_error *err);

/* A new reference to the contents of the file. Whatever is wrong with it is AZ_PLAN. */
json_t *az_saved_load(const char *path, struct az_error *err);
/* The plans in a file for several stacks; NULL for a file with one. */
const json_t *az_saved_plans(const json_t *saved);
/* Adds what the plan was made with to `intent`, which then borrows from `saved`. */
void az_saved_intent(const json_t *saved, struct az_intent *intent, bool *out_upgrades_api);
/* Refuses a file that is another stack's. */
bool az_saved_check_origin(const json_t *saved, const struct az_graph *graph, struct az_error *err);
/* Refuses a file whose steps or output changes are not those of `plan`, and says what differs. To an older
 * format it adds what that lacks. */
bool az_saved_check_steps(json_t *saved, const struct az_plan *plan, struct az_error *err);

#endif
