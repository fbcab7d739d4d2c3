/* A plan as its host sees it: azure.Plan and azure.Step. Everything passes the redactor here. */
#ifndef AZ_PLAN_REPORT_H
#define AZ_PLAN_REPORT_H

#include "core/plan/plan.h"
#include "core/support/builder.h"

/* Is given the steps of a report in turn, so that a large plan need never be held whole. */
struct az_step_reader {
  bool (*read)(void *context, const json_t *step); /* false when out of memory */
  void *context;
};

/* Gives the rest: a new {stack, summary, warnings, outputs, outputChanges, unrelated?}. `results` is NULL
 * before the plan is applied; it leads to those of the later rounds. */
json_t *az_plan_report(const struct az_plan *plan, const struct az_results *results, bool with_bodies,
                       struct az_step_reader reader);

/* The steps of a report, one by one. */
struct az_step_view {
  const struct az_write_step *write;
  const struct az_removal_step *removal;
  const struct az_action_step *action;
  const struct az_refresh_step *refresh;
};
/* Stops, and gives false, when `visit` does. */
bool az_plan_each_step(const struct az_plan *plan, const struct az_write_step *writes,
                       bool (*visit)(void *context, struct az_step_view step), void *context);

/* All that the step sends; if it sends nothing, what is declared. May be NULL. */
const json_t *az_step_body(struct az_step_view step);
/* Fills in `op`, `name`, `type` and `id`. */
void az_step_identify(struct az_builder *builder, struct az_step_view step);

/* Lets the host's policies see the step. The error is AZ_PENDING while one of them waits. */
bool az_step_review(const struct az_plan *plan, struct az_step_view step, struct az_error *err);

#endif
