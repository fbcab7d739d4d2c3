/* What happens to the state before and after the steps of a round. Before them, the safeguards that the
 * program declares are made durable; after the last round, whether or not it has succeeded, a snapshot is
 * written. */
#include "core/apply/apply.h"
#include "core/apply/attempts.h"
#include "core/apply/records.h"
#include "core/client/client.h"
#include "core/state/keys.h"
#include "core/state/owners.h"
#include <stdlib.h>

bool az_apply_safeguards(const struct az_graph *graph, struct az_state *state, struct az_error *err) {
  AZ_EACH_VERTEX (graph->vertices, vertex) {
    const struct az_resource *resource = vertex->resource;
    struct az_vector namesakes =
        az_history_named(&graph->history, vertex->type->name, resource->name, resource->aliases);
    const struct az_record *record = vertex->record;
    if (!record && !vertex->id && namesakes.count == 1) record = namesakes.items[0];
    if (record && !resource->external && !az_record_tighten(state, record->id, resource, err)) return false;
  }
  return true;
}

static bool tighten(const struct az_plan *plan, struct az_state *state, struct az_error *err) {
  AZ_EACH_WRITE (plan, step) {
    const struct az_record *record = step->replaces ? step->replaces->subject.record : step->record;
    if (record && !az_record_tighten(state, record->id, step->vertex->resource, err)) return false;
  }
  return true;
}

static bool hide_secrets(struct az_applier *applier, bool *out_has_hidden, struct az_error *err) {
  struct az_state *state = applier->state;
  const json_t *outputs = state->outputs;
  size_t versions = state->kept.count;
  bool was_open = state->serial > 0 && !az_key_is_wrapped(&state->seal);
  if (!az_state_renew_key(state, err)) return false;
  if (!az_records_reseal(state, applier->graph->notes->redactor, applier->plan, err)) return false;

  *out_has_hidden =
      state->kept.count != versions || state->outputs != outputs || (was_open && state->stack_key);
  return true;
}

/* What was in the clear stands in the snapshot as it is. Two saves take it out of the backup too. */
static enum az_outcome reseal(struct az_applier *applier, struct az_error *err) {
  bool has_hidden = az_state_is_busy(applier->state);
  if (!has_hidden && !hide_secrets(applier, &has_hidden, err)) return AZ_FAIL;
  if (!has_hidden) return AZ_DONE;

  enum az_outcome outcome = az_state_write_snapshot(applier->state, err);
  if (outcome != AZ_WAIT) az_state_touch(applier->state);
  return outcome;
}

/* A state from before endpoints were recorded takes the client's only if that has been seen to be right. A
 * loopback port that is new each time is not worth a save of its own. */
static bool bind_endpoint(const struct az_plan *plan, struct az_state *state, struct az_error *err) {
  const struct az_client *client = plan->run->graph->settings->client;
  bool has_news = az_plan_has_work(plan) || state->changed;
  bool binds = state->endpoint ? has_news : plan->intent.read || state->record_count == 0;
  if (!binds || (state->serial == 0 && !has_news)) return true;

  json_auto_t *endpoint = json_string(az_client_endpoint(client));
  if (!endpoint) return az_fail_memory(err);
  az_state_set(state, &state->endpoint, endpoint);
  return true;
}

static bool prepare(struct az_applier *applier, struct az_error *err) {
  const struct az_plan *plan = applier->plan;
  struct az_state *state = applier->state;

  bool begins_call_log =
      !state->actions && plan->intent.goal == AZ_DEPLOY && (plan->calls_complete || plan->actions.count > 0);
  if (begins_call_log) az_state_set(state, &state->actions, plan->calls);
  return bind_endpoint(plan, state, err);
}

static bool note_refresh(struct az_state *state, const struct az_refresh_step *step, struct az_error *err) {
  if (step->verb == AZ_DELETE) return az_state_drop(state, step->subject.id, AZ_GONE, err);
  if (!step->read.exists) return true;

  /* The baseline stays, so that the next plan still sees the drift. */
  struct az_record record = *az_state_record(state, step->subject.id);
  json_auto_t *seen = az_seal_value(az_state_seal(state, &record), step->read.answer);
  if (!seen) return az_fail_memory(err);
  record.seen = az_json_equal(seen, record.baseline) ? NULL : seen;
  return az_state_put(state, &record, err);
}

/* The baseline stays here too: an update still carries these values over, and still shows what it puts back.
 */
static bool accept_drift(struct az_state *state, const struct az_refresh_step *step, struct az_error *err) {
  if (json_array_size(json_object_get(step->drift, "changes")) == 0) return true;
  struct az_record record = *az_state_record(state, step->subject.id);
  const json_t *children = json_object_get(step->drift, "children"); /* NULL if they could not be listed */
  if (children) record.accepted_children = json_object_size(children) > 0 ? children : NULL;
  record.accepted = step->read.answer;
  return az_state_put(state, &record, err);
}

static bool note_last_run(const struct az_applier *applier, struct az_error *err) {
  static const char *const OPERATIONS[] = {
      [AZ_DEPLOY] = "up", [AZ_DESTROY] = "destroy", [AZ_REFRESH] = "refresh"};
  struct az_state *state = applier->state;
  if (!state->changed && !az_state_has_news(state)) return true;

  char time[AZ_TIMESTAMP_SIZE];
  az_clock_timestamp(time);
  json_auto_t *run = json_pack("{s:s, s:s, s:b}", "operation", OPERATIONS[applier->plan->intent.goal], "time",
                               time, "succeeded", !az_has_failed(applier->graph->notes));
  if (!run) return az_fail_memory(err);
  az_state_set(state, &state->last_run, run);
  return true;
}

/* The phases of the applier, the last one first. Each may wait, and names the next when it is through. */

/* The journal is small, and may still fit on a disk that has no room for a snapshot. */
static enum az_outcome phase_salvage(struct az_applier *applier) {
  struct az_error ignored;
  if (az_state_write_journal(applier->state, &ignored) == AZ_WAIT) return AZ_WAIT;
  applier->phase = NULL;
  return AZ_DONE;
}

static enum az_outcome fail_to_save(struct az_applier *applier, const struct az_error *err) {
  struct az_notes *notes = applier->graph->notes;
  if (notes->halt_kind != err->kind) az_fail_run(notes, err);
  applier->phase = phase_salvage;
  return AZ_DONE;
}

static enum az_outcome phase_last_snapshot(struct az_applier *applier) {
  struct az_error err;
  enum az_outcome outcome = az_state_write_snapshot(applier->state, &err);
  if (outcome == AZ_DONE) applier->phase = NULL;
  return outcome == AZ_FAIL ? fail_to_save(applier, &err) : outcome;
}

static enum az_outcome phase_save(struct az_applier *applier) {
  struct az_error err;
  enum az_outcome outcome = reseal(applier, &err);
  if (outcome == AZ_WAIT) return AZ_WAIT;
  if (outcome == AZ_FAIL || !note_last_run(applier, &err)) return fail_to_save(applier, &err);
  applier->phase = phase_last_snapshot;
  return AZ_DONE;
}

static enum az_outcome phase_finish_write(struct az_applier *applier) {
  if (az_state_is_busy(applier->state)) AZ_TRY(az_attempts_write_state(applier));
  applier->phase = NULL;
  return AZ_DONE;
}

static enum az_outcome phase_outputs(struct az_applier *applier) {
  enum az_outcome outcome = az_loop_turn(&applier->loop);
  if (outcome == AZ_WAIT) return AZ_WAIT;
  if (outcome == AZ_DONE && applier->plan->calls_complete && !applier->plan->defers)
    az_state_set(applier->state, &applier->state->actions, applier->results.calls);
  if (outcome == AZ_FAIL) {
    json_decref(applier->results.outputs);
    applier->results.outputs = NULL;
  }

  struct az_error err;
  if (!az_forget_deleted_members(applier, &err) || !az_name_recovered_children(applier, &err))
    az_fail_run(applier->graph->notes, &err);
  applier->phase = phase_finish_write;
  return AZ_DONE;
}

static enum az_outcome phase_steps(struct az_applier *applier) {
  enum az_outcome outcome = az_loop_turn(&applier->loop);
  if (outcome == AZ_WAIT) return AZ_WAIT;

  struct az_error err;
  if (outcome == AZ_DONE && !applier->plan->defers && !az_attempts_start_outputs(applier, &err))
    az_fail_run(applier->graph->notes, &err);
  applier->phase = phase_outputs;
  return AZ_DONE;
}

static enum az_outcome phase_begin_steps(struct az_applier *applier) {
  const struct az_plan *plan = applier->plan;
  struct az_notes *notes = applier->graph->notes;
  struct az_error err;
  applier->phase = NULL;
  AZ_EACH (plan->refreshes, const struct az_refresh_step, step)
    if (!(plan->intent.seeks_drift ? accept_drift : note_refresh)(applier->state, step, &err))
      az_fail_run(notes, &err);
  if (plan->intent.goal == AZ_REFRESH) return AZ_DONE;

  if (applier->graph->settings->hooks.event) notes->listener = &applier->graph->settings->hooks;
  if (!az_attempts_start_steps(applier, &err)) az_halt(notes, &err);
  applier->phase = phase_steps;
  return AZ_DONE;
}

/* Goes on to `next` once the state has been written, or halts the run. */
static enum az_outcome after_write(struct az_applier *applier, enum az_outcome outcome,
                                   const struct az_error *err,
                                   enum az_outcome (*next)(struct az_applier *applier)) {
  if (outcome == AZ_WAIT) return AZ_WAIT;
  if (outcome == AZ_FAIL) az_halt(applier->graph->notes, err);
  applier->phase = outcome == AZ_FAIL ? NULL : next;
  return AZ_DONE;
}

static enum az_outcome phase_tighten(struct az_applier *applier) {
  struct az_state *state = applier->state;
  struct az_error err;
  bool is_ready = az_state_is_busy(state) || tighten(applier->plan, state, &err);
  return after_write(applier, is_ready ? az_state_write_journal(state, &err) : AZ_FAIL, &err,
                     phase_begin_steps);
}

static enum az_outcome phase_start(struct az_applier *applier) {
  struct az_error err;
  bool is_ready = az_state_is_busy(applier->state) || prepare(applier, &err);
  return after_write(applier, is_ready ? reseal(applier, &err) : AZ_FAIL, &err, phase_tighten);
}

struct az_applier *az_applier_new(const struct az_plan *plan, struct az_state *state, struct az_error *err) {
  struct az_applier *applier = malloc(sizeof *applier);
  if (applier)
    *applier =
        (struct az_applier){.plan = plan, .graph = plan->run->graph, .state = state, .phase = phase_start};
  if (applier ? az_attempts_open(applier, err) : az_fail_memory(err)) return applier;
  az_applier_free(applier);
  return NULL;
}

enum az_outcome az_applier_advance(struct az_applier *applier) {
  while (applier->phase) AZ_TRY(applier->phase(applier));
  return AZ_DONE;
}

enum az_outcome az_applier_finish(struct az_applier *applier) {
  struct az_error err;
  if (!applier->phase && applier->plan->defers) {
    /* The round that could not be planned may have learnt the ids of protected resources. */
    az_attempts_give_up(applier);
    if (!az_apply_safeguards(applier->graph, applier->state, &err)) az_fail_run(applier->graph->notes, &err);
  }
  if (!applier->phase) applier->phase = phase_save;
  return az_applier_advance(applier);
}

bool az_applier_is_waiting(const struct az_applier *applier) {
  return applier->loop.unfinished > 0 ? az_loop_is_waiting(&applier->loop) : az_state_is_busy(applier->state);
}

struct az_results *az_applier_results(struct az_applier *applier) {
  return &applier->results;
}

void az_applier_free(struct az_applier *applier) {
  if (!applier) return;
  az_attempts_close(applier);

  free(applier);
}
