/* A run goes through the phases build, plan, confirm, apply and finish. A plan that defers steps is followed
 * by another round of planning and applying, for which nobody is asked again. Once anything has been applied,
 * the run always ends by saving the state. */
#include "core/run/run.h"
#include "core/apply/apply.h"
#include "core/graph/build.h"
#include "core/model/schema/lua_type.h"
#include "core/plan/planner.h"
#include "core/plan/saved.h"
#include "core/plan/saved_versions.h"
#include "core/providers/arm/arm.h"
#include "core/run/advice.h"
#include "core/support/refusal.h"
#include "core/support/text.h"
#include <stdlib.h>

struct az_run {
  struct az_run_settings settings;
  struct az_state *state;
  struct az_notes notes;
  struct az_graph graph;
  struct az_run_context context;

  struct az_order order;
  json_t *saved; /* the contents of the order's plan file, or NULL */
  json_t *saved_versions;
  enum az_outcome (*phase)(struct az_run *run); /* NULL before the start, and once it is over */
  struct az_build build;
  struct az_planner *planner;
  struct az_plan *plan;             /* the first, which is the one that is shown and confirmed */
  struct az_applier *applier;       /* of the latest round */
  struct az_vector plans, appliers; /* of all the rounds */
  size_t advised;                   /* how many of the failures have had their advice */
};

bool az_run_add_provider(struct az_run *run, struct az_provider *provider, struct az_error *err) {
  if (!provider) return false;
  if (az_vector_add(&run->context.providers, provider, err)) return true;
  provider->methods->close(provider);
  return false;
}

static bool open_parts(struct az_run *run, struct az_error *err) {
  if (!az_notes_open(&run->notes, err)) return false;
  if (!az_graph_open(&run->graph, &run->settings, run->state, &run->notes, err)) return false;
  if (run->settings.client && !az_run_add_client(run, run->settings.client, err)) return false;
  return az_run_add_provider(run, az_arm_new(&run->context.view, err), err);
}

struct az_run *az_run_new(const struct az_run_settings *settings, struct az_state *state,
                          struct az_error *err) {
  struct az_run *run = malloc(sizeof *run);
  if (!run) {
    az_fail_memory(err);
    return NULL;
  }

  *run = (struct az_run){.settings = *settings, .state = state, .context.graph = &run->graph};
  run->context.view = (struct az_run_view){&run->settings, state, &run->notes, &run->graph};
  run->settings.time = (json_int_t)az_clock_wall();
  if (open_parts(run, err)) return run;
  az_run_free(run);
  return NULL;
}

void az_run_free(struct az_run *run) {
  if (!run) return;
  az_planner_free(run->planner);
  AZ_EACH (run->appliers, struct az_applier, applier) az_applier_free(applier);
  AZ_EACH (run->plans, struct az_plan, plan) az_plan_free(plan);
  az_vector_free(&run->appliers);
  az_vector_free(&run->plans);
  AZ_EACH (run->context.providers, struct az_provider, provider) provider->methods->close(provider);
  az_vector_free(&run->context.providers);
  az_vector_free(&run->context.clients);
  az_graph_close(&run->graph);
  az_notes_close(&run->notes);
  json_decref(run->saved);
  json_decref(run->saved_versions);
  free(run);
}

static bool takes_declarations(const struct az_intent *intent) {
  return intent->goal == AZ_DEPLOY || intent->goal == AZ_EVALUATE || intent->seeks_drift;
}

static enum az_program_use program_use(const struct az_run *run) {
  if (takes_declarations(&run->order.intent)) return AZ_PROGRAM_NEEDED;
  AZ_EACH_RECORD (run->state, record)
    if (record->client || az_is_lua_key(record->id)) return AZ_PROGRAM_HELPS;
  return AZ_PROGRAM_UNUSED;
}

static bool take_order(struct az_run *run, struct az_error *err) {
  struct az_order *order = &run->order;
  if (!az_state_check_key(run->state, err)) return false;
  order->intent.reviewed = order->confirm || order->plan_file || order->saved;
  if (!order->plan_file && !order->saved) return true;

  run->saved = order->saved ? json_incref(order->saved) : az_saved_load(order->plan_file, err);
  if (!run->saved || !az_saved_check_origin(run->saved, &run->graph, err)) return false;
  az_saved_intent(run->saved, &order->intent, &order->upgrades_api);
  if (!az_json_set(&run->saved_versions, az_saved_versions(run->saved), err)) return false;

  const json_t *time = json_object_get(run->saved, "time");
  if (json_is_integer(time)) run->settings.time = json_integer_value(time);
  return true;
}

/* Storage's documentation gives a new role up to 30 minutes to take effect. */
static void recall_grants(struct az_run *run) {
  enum { NEW_FOR_SECONDS = 30 * 60 };
  double now = az_wall(run->settings.clock);
  AZ_EACH_RECORD (run->state, record)
    if (record->status != AZ_FAILED && now - record->granted < NEW_FOR_SECONDS)
      run->notes.causes_removed |= AZ_GRANTED_BEFORE;
}

bool az_run_begin(struct az_run *run, const struct az_order *order, enum az_program_use *out_use) {
  struct az_error err;
  run->order = *order;
  if (!take_order(run, &err)) return az_fail_run(&run->notes, &err);

  run->settings.upgrades_api = run->order.upgrades_api;
  recall_grants(run);
  *out_use = program_use(run);
  return true;
}

struct az_redactor *az_run_redactor(const struct az_run *run) {
  return run->notes.redactor;
}

const char *az_run_pinned_version(const struct az_run *run, const char *type_name, const char *name,
                                  const json_t *aliases) {
  struct az_vector namesakes = az_history_named(&run->graph.history, type_name, name, aliases);
  if (namesakes.count > 0) return ((const struct az_record *)namesakes.items[0])->api_version;
  return az_saved_version(run->saved_versions, type_name, name);
}

bool az_run_upgrades_api(const struct az_run *run) { return run->settings.upgrades_api; }

json_int_t az_run_time(const struct az_run *run) { return run->settings.time; }

bool az_run_add_client(struct az_run *run, struct az_client *client, struct az_error *err) {
  AZ_EACH (run->context.clients, const struct az_client, known)
    if (known == client) return true;
  return az_vector_add(&run->context.clients, client, err);
}

bool az_run_add(struct az_run *run, const struct az_resource *resource, struct az_error *err) {
  if (resource->client && !az_run_add_client(run, resource->client, err)) return false;
  return !takes_declarations(&run->order.intent) || az_graph_add(&run->graph, resource, err);
}

/* It could be planned when it was saved, so a refusal now means that something has changed. */
static void note_staleness(struct az_run *run) {
  json_t *failures = run->notes.failures;
  const char *kind = az_json_text(json_array_get(failures, 0), "kind");
  if (!az_text_same(kind, az_kind_name(AZ_CONFLICT)) && !az_text_same(kind, az_kind_name(AZ_PROTECTED)))
    return;

  struct az_error err;
  az_error_set(&err, AZ_PLAN, "the saved plan is stale, for it cannot be planned again; nothing was changed");
  az_fail_run(&run->notes, &err);
  size_t last = json_array_size(failures) - 1;
  if (json_array_insert(failures, 0, json_array_get(failures, last)) == 0)
    json_array_remove(failures, last + 1);
}

/* The phases of a run, the last one first. One that waits is run again from its top. */

static enum az_outcome go(struct az_run *run, enum az_outcome (*phase)(struct az_run *run)) {
  run->phase = phase;
  return phase(run);
}

static enum az_outcome fail(struct az_run *run, const struct az_error *err) {
  return az_done_if(az_fail_run(&run->notes, err));
}

static enum az_outcome phase_save_safeguards(struct az_run *run) {
  struct az_error err;
  enum az_outcome outcome = az_state_write_snapshot(run->state, &err);
  if (outcome == AZ_FAIL) return fail(run, &err);
  return outcome == AZ_WAIT ? AZ_WAIT : AZ_FAIL;
}

static enum az_outcome phase_keep_safeguards(struct az_run *run) {
  struct az_error err;
  if (!run->order.intent.applies || run->saved) return AZ_FAIL;
  if (!az_apply_safeguards(&run->graph, run->state, &err)) return fail(run, &err);
  return az_state_has_news(run->state) ? go(run, phase_save_safeguards) : AZ_FAIL;
}

/* Gives the finished plan, which the run owns, also if it is refused. */
static enum az_outcome advance_planner(struct az_run *run, struct az_plan **out) {
  enum az_outcome outcome = az_planner_advance(run->planner, out);
  if (outcome == AZ_WAIT) return AZ_WAIT;
  az_planner_free(run->planner);
  run->planner = NULL;

  struct az_error err;
  if (!*out || az_vector_add(&run->plans, *out, &err)) return outcome;
  az_plan_free(*out);
  *out = NULL;
  return fail(run, &err);
}

static bool begin_round(struct az_run *run, const struct az_plan *plan) {
  struct az_error err;
  struct az_applier *applier = az_applier_new(plan, run->state, &err);
  if (!applier || !az_vector_add(&run->appliers, applier, &err)) {
    az_applier_free(applier);
    return az_fail_run(&run->notes, &err);
  }

  if (run->applier) az_applier_results(run->applier)->next = az_applier_results(applier);
  run->applier = applier;
  return true;
}

static enum az_outcome phase_finish(struct az_run *run) { return az_applier_finish(run->applier); }
static enum az_outcome phase_apply(struct az_run *run);

static enum az_outcome phase_plan_again(struct az_run *run) {
  struct az_plan *plan = NULL;
  enum az_outcome outcome = advance_planner(run, &plan);
  if (outcome == AZ_WAIT) return AZ_WAIT;
  return go(run, outcome == AZ_DONE && begin_round(run, plan) ? phase_apply : phase_finish);
}

static enum az_outcome phase_apply(struct az_run *run) {
  AZ_TRY(az_applier_advance(run->applier));
  const struct az_results *results = az_applier_results(run->applier);
  if (!results->plan->defers || az_has_failed(&run->notes)) return go(run, phase_finish);

  struct az_error err;
  run->planner = az_planner_new(&run->context, &run->order.intent, results, &err);
  if (!run->planner) az_fail_run(&run->notes, &err);
  run->phase = run->planner ? phase_plan_again : phase_finish;
  return AZ_WAIT; /* a round may not wait at all, and many must not pile up on the stack */
}

static enum az_outcome phase_announce(struct az_run *run) {
  const struct az_order *order = &run->order;
  bool has_work =
      (order->intent.goal == AZ_REFRESH && !order->intent.seeks_drift) || az_plan_has_work(run->plan);
  if (order->announce && has_work) AZ_TRY(order->announce(order->context));
  return begin_round(run, run->plan) ? go(run, phase_apply) : AZ_FAIL;
}

static enum az_outcome phase_confirm(struct az_run *run) {
  const struct az_order *order = &run->order;
  struct az_error err;
  /* Whoever reviewed a saved plan has been asked. */
  bool asks = !run->saved && order->confirm && az_plan_has_work(run->plan);
  enum az_outcome answer = asks ? order->confirm(order->context, &err) : AZ_DONE;
  if (answer == AZ_WAIT) return AZ_WAIT;
  if (answer != AZ_DONE) return fail(run, &err);
  return go(run, phase_announce);
}

static enum az_outcome phase_review(struct az_run *run) {
  const struct az_order *order = &run->order;
  if (order->review) AZ_TRY(order->review(order->context));
  if (az_has_failed(&run->notes)) return AZ_FAIL;
  return order->intent.applies ? go(run, phase_confirm) : AZ_DONE;
}

static enum az_outcome fail_to_plan(struct az_run *run) {
  if (run->saved) note_staleness(run);
  return go(run, phase_keep_safeguards);
}

static enum az_outcome phase_plan(struct az_run *run) {
  enum az_outcome outcome = advance_planner(run, &run->plan);
  if (outcome == AZ_WAIT) return AZ_WAIT;
  if (outcome == AZ_FAIL) return fail_to_plan(run);
  if (!run->order.intent.applies) return go(run, phase_review);

  struct az_error err;
  if (run->saved && !az_saved_check_steps(run->saved, run->plan, &err)) return fail(run, &err);
  return go(run, az_plan_check_consent(run->plan) ? phase_review : phase_keep_safeguards);
}

static enum az_outcome phase_build(struct az_run *run) {
  enum az_outcome built = az_graph_build(&run->graph, &run->build);
  if (built != AZ_DONE) return built == AZ_WAIT ? AZ_WAIT : fail_to_plan(run);

  struct az_error err;
  run->planner = az_planner_new(&run->context, &run->order.intent, NULL, &err);
  return run->planner ? go(run, phase_plan) : fail(run, &err);
}

void az_run_start(struct az_run *run, const json_t *outputs) {
  run->graph.outputs = az_json_share(outputs);
  run->build.purpose = AZ_TO_LINK;
  run->phase = phase_build;
}

enum az_outcome az_run_advance(struct az_run *run) {
  if (run->phase && run->phase(run) == AZ_WAIT) return AZ_WAIT;
  run->phase = NULL;
  if (!az_run_advise(&run->context, &run->advised)) return AZ_WAIT;
  return az_done_if(!az_has_failed(&run->notes));
}

bool az_run_is_waiting(const struct az_run *run) {
  if (!run->phase) return true; /* for advice */
  if (run->planner) return az_planner_is_waiting(run->planner);
  return run->applier ? az_applier_is_waiting(run->applier) : run->build.has_begun;
}

const struct az_vector *az_run_clients(const struct az_run *run) { return &run->context.clients; }

enum az_goal az_run_goal(const struct az_run *run) { return run->order.intent.goal; }

const struct az_plan *az_run_plan(const struct az_run *run) { return run->plan; }

bool az_run_has_applied(const struct az_run *run) { return run->applier != NULL; }

bool az_run_is_refused(const struct az_run *run) {
  return run->plan && !run->applier && az_has_failed(&run->notes) && !run->notes.halted;
}

bool az_run_has_failed(const struct az_run *run) { return az_has_failed(&run->notes); }

json_t *az_run_report(const struct az_run *run, struct az_step_reader reader) {
  const struct az_results *first = run->applier ? az_applier_results(run->appliers.items[0]) : NULL;
  return az_plan_report(run->plan, first, run->order.bodies, reader);
}

const json_t *az_run_failures(const struct az_run *run) { return run->notes.failures; }

const json_t *az_run_outputs(const struct az_run *run) { return run->plan->outputs; }

const struct az_run_view *az_run_view(const struct az_run *run) { return &run->context.view; }

struct az_graph *az_run_graph(struct az_run *run) {
  return &run->graph;
}
