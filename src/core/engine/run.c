/* The course of a run. */
#include "core/engine/node.h"
#include "core/support/text.h"
#include <stdlib.h>
#include <string.h>

enum { MAP_COUNT = 11 };

static void list_maps(struct az_run *run, json_t **out[MAP_COUNT]) {
  json_t **maps[MAP_COUNT] = {&run->by_handle,      &run->by_id,  &run->removals_by_id, &run->records_by_name,
                              &run->claimed,        &run->owned,  &run->edges,          &run->digests,
                              &run->queries_by_key, &run->warned, &run->read_ids};
  memcpy(out, maps, sizeof maps);
}

struct az_run *az_run_new(const struct az_run_settings *settings, struct az_state *state,
                          struct az_error *err) {
  struct az_run *run = malloc(sizeof *run);
  if (!run) {
    az_fail_memory(err);
    return NULL;
  }
  *run = (struct az_run){.settings = *settings,
                         .state = state,
                         .redactor = az_redactor_new(),
                         .output_node.run = run,
                         .warnings = json_array(),
                         .failures = json_array()};
  az_evaluator_start(run);
  bool ok = run->redactor && run->warnings && run->failures && run->evaluator.calls;
  json_t **maps[MAP_COUNT];
  list_maps(run, maps);
  for (size_t i = 0; i < MAP_COUNT; i++) {
    *maps[i] = json_object();
    ok = ok && *maps[i];
  }
  ok = (ok && az_redactor_learn(run->redactor, settings->tags)) || az_fail_memory(err);
  if (ok && az_records_index(run, err) &&
      (!settings->client || az_run_add_client(run, settings->client, err)))
    return run;
  az_run_free(run);
  return NULL;
}

static void free_nodes(struct az_list *list) {
  AZ_EACH_NODE (*list, node) {
    az_node_clear(node);
    free(node);
  }
  free(list->items);
  *list = (struct az_list){0};
}

void az_run_drop_program(struct az_run *run) {
  free_nodes(&run->declared);
  json_object_clear(run->by_handle);
}

void az_run_free(struct az_run *run) {
  if (!run) return;
  az_queries_free(run);
  free_nodes(&run->declared);
  free_nodes(&run->removals);
  az_node_clear(&run->output_node);
  json_t **maps[MAP_COUNT];
  list_maps(run, maps);
  for (size_t i = 0; i < MAP_COUNT; i++) json_decref(*maps[i]);
  json_t *held[] = {run->output_source, run->outputs, run->warnings, run->failures, run->evaluator.calls};
  for (size_t i = 0; i < sizeof held / sizeof *held; i++) json_decref(held[i]);
  free(run->clients.items);
  az_redactor_free(run->redactor);
  free(run);
}

struct az_redactor *az_run_redactor(const struct az_run *run) {
  return run->redactor;
}
const json_t *az_run_outputs(const struct az_run *run) { return run->outputs; }

bool az_run_add_client(struct az_run *run, struct az_client *client, struct az_error *err) {
  for (size_t i = 0; i < run->clients.count; i++)
    if (run->clients.items[i] == client) return true;
  return az_list_add(&run->clients, client, err);
}

/* A field that Azure left out of its answer is no reason to fail a run whose writes have all succeeded. */
static bool add_output(struct az_run *run, const char *name, const json_t *source, json_t *outputs,
                       struct az_error *err) {
  run->output_node.step = json_object_get(run->state->outputs, name) ? AZ_SAME : AZ_CREATE;
  json_auto_t *value = az_evaluate(&run->evaluator, source, err);
  if (!value)
    return strcmp(err->code, AZ_NO_VALUE) == 0 &&
           az_run_warn(run, err, "the output %s is left out: %s", name, err->message);
  if (json_is_null(value) && !json_is_null(source)) return true;
  return (az_redactor_learn(run->redactor, value) && json_object_set(outputs, name, value) == 0) ||
         az_fail_memory(err);
}

static bool stage_outputs(struct az_node *node, struct az_error *err) {
  struct az_run *run = node->run;
  json_auto_t *outputs = json_object();
  AZ_EACH_MEMBER (run->output_source, name, source)
    if (!add_output(run, name, source, outputs, err)) return false;
  return az_value_set(&run->outputs, json_incref(outputs), err) && az_node_finish(node, AZ_DONE);
}

static bool evaluate_outputs(struct az_run *run) {
  void *node = &run->output_node;
  run->output_node.stage = stage_outputs;
  return !run->output_source || az_schedule(run, &(struct az_list){&node, 1, 1}, NULL);
}

static bool check_targets(struct az_run *run, struct az_error *err) {
  AZ_EACH_ITEM (run->intent.targets, item) {
    const char *target = json_string_value(item);
    struct az_suggestion suggestion = {.word = target};
    bool found = json_object_get(run->records_by_name, target) || az_state_record(run->state, target);
    AZ_EACH_NODE (run->declared, node)
      found = found || strcmp(target, az_node_name(node)) == 0 || az_text_same(target, node->id);
    if (found) continue;
    AZ_EACH_NODE (run->declared, node) az_suggestion_offer(&suggestion, az_node_name(node));
    AZ_EACH_MEMBER (run->records_by_name, name, types) az_suggestion_offer(&suggestion, name);
    return az_fail(err, AZ_VALIDATION, "the target '%s' is neither in the program nor in the state%s%s%s",
                   target, suggestion.best ? "; did you mean '" : "", suggestion.best ? suggestion.best : "",
                   suggestion.best ? "'?" : "");
  }
  return true;
}

static void review_all(struct az_run *run, const struct az_list *list) {
  struct az_error err;
  AZ_EACH_NODE (*list, node)
    if (!az_node_review(node, &err)) az_run_fail(run, node, &err, NULL);
}

static bool plan(struct az_run *run) {
  struct az_error err;
  if (!az_graph_build(run)) return false;
  if (!check_targets(run, &err)) return az_run_fail(run, NULL, &err, NULL);
  if (run->intent.goal == AZ_EVALUATE) return az_plan_declared(run) && evaluate_outputs(run);
  if (!az_plan_declared(run) || !az_plan_removals(run) || !evaluate_outputs(run)) return false;
  review_all(run, &run->declared);
  review_all(run, &run->removals);
  return !az_run_has_failed(run);
}

bool az_run_plan(struct az_run *run, const struct az_intent *intent, const json_t *outputs) {
  run->intent = *intent;
  run->output_source = az_json_share(outputs);
  return intent->goal == AZ_REFRESH ? az_refresh(run) : plan(run);
}

bool az_run_check_consent(struct az_run *run) {
  AZ_EACH_NODE (run->declared, node) {
    if (node->step != AZ_REPLACE || !node->record || run->intent.allow_replace) continue;
    if (node->container && node->container->step == AZ_REPLACE) continue; /* that one speaks for it */
    struct az_error err;
    az_error_set(&err, AZ_CONFLICT,
                 "must be deleted and created again, because %s; nothing was changed. Consent with "
                 "allowReplace (azlua: --allow-replace)",
                 node->reason);
    az_run_fail(run, node, &err, NULL);
  }
  return !az_run_has_failed(run);
}

bool az_run_has_work(const struct az_run *run) {
  AZ_EACH_NODE (run->declared, node)
    if (az_node_is_step(node) &&
        (node->step != AZ_SAME || node->importing || (node->recheck && !run->intent.read)))
      return true;
  return run->removals.count > 0;
}

/* A run with targets leaves some outputs unknown; those keep the value they had. */
static bool store_outputs(struct az_run *run, struct az_error *err) {
  if (run->intent.goal == AZ_DESTROY && !run->intent.targets &&
      !az_value_set(&run->outputs, json_object(), err))
    return false;
  if (!run->outputs) return true;
  json_auto_t *known = json_object();
  AZ_EACH_MEMBER (run->outputs, name, value) {
    json_t *kept = az_value_holds(value, AZ_UNKNOWN) ? json_object_get(run->state->outputs, name) : value;
    if (kept && json_object_set(known, name, kept) != 0) return az_fail_memory(err);
  }
  if (!az_value_set(&run->outputs, known ? az_redact_json(run->redactor, known) : NULL, err)) return false;
  az_state_set_outputs(run->state, run->outputs);
  return true;
}

/* A value that has become secret stands in the snapshot as it is. Two saves take it out of the backup too. */
static bool hide_former_plain_text(struct az_run *run, struct az_error *err) {
  if (!az_records_reseal(run, err)) return false;
  if (run->state->unsaved.size == 0) return true;
  bool saved = az_state_save(run->state, err);
  az_state_touch(run->state);
  return saved;
}

bool az_run_apply(struct az_run *run) {
  struct az_error err;
  if (run->intent.goal != AZ_REFRESH) {
    if (!hide_former_plain_text(run, &err)) return az_run_fail(run, NULL, &err, NULL);
    run->phase = AZ_APPLYING;
    AZ_EACH_NODE (run->declared, node) node->stage = az_write_start;
    AZ_EACH_NODE (run->removals, node) node->stage = az_delete_start;
    bool done = az_schedule(run, &run->declared, &run->removals) && evaluate_outputs(run);
    if (done && !store_outputs(run, &err)) az_run_fail(run, NULL, &err, NULL);
  }
  if (!az_records_reseal(run, &err)) az_run_fail(run, NULL, &err, NULL);
  /* The journal is small, and may still fit on a disk that has no room for a snapshot. */
  if (!az_state_save(run->state, &err)) {
    bool told = az_text_same(az_json_text(json_array_get(run->failures, 0), "message"), err.message);
    if (!told) az_run_fail(run, NULL, &err, NULL);
    az_state_sync(run->state, &err);
  }
  return !az_run_has_failed(run);
}
