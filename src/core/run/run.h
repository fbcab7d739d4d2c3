/* One run of a stack: its program declares a graph, the graph is planned, and with consent the plan is
 * applied. */
#ifndef AZ_RUN_H
#define AZ_RUN_H

#include "core/plan/report.h"

struct az_run;

struct az_run *az_run_new(const struct az_run_settings *settings, struct az_state *state,
                          struct az_error *err);
void az_run_free(struct az_run *run);
struct az_provider;
const struct az_run_view *az_run_view(const struct az_run *run);
/* Takes the provider over. False for NULL too. */
bool az_run_add_provider(struct az_run *run, struct az_provider *provider, struct az_error *err);

/* What the run is asked to do. All that it points to must outlive the run. */
struct az_order {
  struct az_intent intent;
  bool upgrades_api;
  bool bodies;           /* reports have the body of each step; policies see it regardless */
  const char *plan_file; /* a saved plan, which then sets the goal and the options; or NULL */
  json_t *saved;         /* in place of `plan_file`, one of az_saved_plans; or NULL */
  /* Called with every plan that nothing has refused, and again after AZ_WAIT. A failure that is noted
   * meanwhile refuses the plan. May be NULL. */
  enum az_outcome (*review)(void *context);
  /* Asked before a plan that has work is applied, unless it is a saved one; AZ_FAIL refuses it, and after
   * AZ_WAIT it is asked again. May be NULL. */
  enum az_outcome (*confirm)(void *context, struct az_error *err);
  /* Called before the first change of a plan that has work, and again after AZ_WAIT. May be NULL. */
  enum az_outcome (*announce)(void *context);
  void *context;
};

enum az_program_use {
  AZ_PROGRAM_UNUSED,
  AZ_PROGRAM_NEEDED,
  AZ_PROGRAM_HELPS, /* it may make the clients and providers that some records need; it need not succeed */
};

/* The first step. When this or az_run_advance fails, az_run_failures says why, unless memory ran out. */
bool az_run_begin(struct az_run *run, const struct az_order *order, enum az_program_use *out_use);

/* The second step: the program. */

struct az_redactor *az_run_redactor(const struct az_run *run);
/* The API version that the state holds for a resource of this type and name, or NULL. */
const char *az_run_pinned_version(const struct az_run *run, const char *type_name, const char *name,
                                  const json_t *aliases);
bool az_run_upgrades_api(const struct az_run *run);
/* The time that the program is to take for the present, so that it declares what a saved plan showed. */
json_int_t az_run_time(const struct az_run *run);
/* The resource, and the client, must outlive the run. */
bool az_run_add(struct az_run *run, const struct az_resource *resource, struct az_error *err);
bool az_run_add_client(struct az_run *run, struct az_client *client, struct az_error *err);

/* The third step: plans, and if the intent says so asks for consent and applies. `outputs` is what the
 * program returned, or NULL. */
void az_run_start(struct az_run *run, const json_t *outputs);
/* Does what can be done now, and never waits. AZ_WAIT until the run is over. */
enum az_outcome az_run_advance(struct az_run *run);
/* Whether it has nothing to do until a request of one of its clients ends. Otherwise advance it again soon.
 */
bool az_run_is_waiting(const struct az_run *run);
const struct az_vector *az_run_clients(const struct az_run *run);

/* What has come of it. */

enum az_goal az_run_goal(const struct az_run *run);
/* The one that is shown and confirmed; NULL until it has been made. */
const struct az_plan *az_run_plan(const struct az_run *run);
bool az_run_has_applied(const struct az_run *run);
bool az_run_has_failed(const struct az_run *run);
/* Whether it has failed with a whole plan, of which nothing was applied. */
bool az_run_is_refused(const struct az_run *run);
/* As az_plan_report, once there is a plan. The view's notes have the findings. */
json_t *az_run_report(const struct az_run *run, struct az_step_reader reader);
/* An array of errors with the fields of azure.Error, redacted. Borrowed. */
const json_t *az_run_failures(const struct az_run *run);
/* The planned outputs, with their secrets and unknowns marked. Borrowed. */
const json_t *az_run_outputs(const struct az_run *run);

/* For work that makes no request, such as an export, in place of the third step. */
struct az_graph *az_run_graph(struct az_run *run);

#endif
