/* The stages of a create or an update: settle the body, read, journal the intent, PUT, record the outcome. */
#include "core/engine/node.h"
#include "core/model/answer.h"
#include "core/model/diff.h"
#include "core/model/merge.h"
#include "core/support/text.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_ATTEMPTS = 10 }; /* when someone else keeps writing between our GET and our PUT */

static bool stage_read(struct az_node *node, struct az_error *err);

static json_t *current_record(const struct az_node *node) {
  return az_state_record(node->run->state, node->id);
}

static bool record_ready(struct az_node *node, const json_t *applied, struct az_error *err) {
  struct az_run *run = node->run;
  json_auto_t *record = applied ? az_record_ready(node, current_record(node), applied) : NULL;
  return az_state_put(run->state, record, err) && az_index_add(run->owned, node->id, 0, err) &&
         az_node_finish(node, AZ_DONE);
}

static bool has_failed_state(const json_t *answer) {
  return az_progress_failed(
      json_string_value(az_value_open(az_json_at(answer, "properties.provisioningState"))));
}

/* Azure answers 200 to much that it then ignores. The baseline takes that in, so say it now or never. */
static bool warn_of_ignored(struct az_node *node, struct az_error *err) {
  json_auto_t *ignored = az_diff_ineffective(&node->run->state->seal, node->changes, node->live);
  AZ_EACH_ITEM (ignored, change) {
    const char *advice = json_object_get(change, "after") ? "the change did not take effect"
                                                          : "to change it, declare an explicit value";
    if (!az_run_warn(node->run, err, "%s: Azure kept the value at %s; %s", az_node_name(node),
                     az_json_text(change, "path"), advice))
      return false;
  }
  return ignored || az_fail_memory(err);
}

static bool fail_as_noted(struct az_node *node) {
  az_run_note_failure(node->run, node, json_incref(node->failure));
  return az_node_finish(node, AZ_FAILED);
}

/* Only this GET, never the error itself, tells what a failed write has left behind. */
static bool stage_survey(struct az_node *node, struct az_error *err) {
  json_auto_t *before = json_incref(node->live);
  bool existed = node->exists;
  if (!az_node_absorb(node, err)) return fail_as_noted(node);
  bool untouched = node->exists == existed && az_json_equal(before, node->live);
  bool ok = true;
  if (untouched && (node->refused || (!existed && node->answered))) {
    ok = az_node_take_back(node, err);
  } else if (node->exists) {
    json_auto_t *record = az_record_with(current_record(node), "status", json_string("failed"));
    ok = az_state_put(node->run->state, record, err);
  }
  return fail_as_noted(node) && (ok || !az_run_fail(node->run, NULL, err, NULL));
}

static bool handle_failure(struct az_node *node, struct az_error *err) {
  *err = *az_op_error(node->op);
  node->refused = err->kind == AZ_HTTP && err->status < 500 && !az_op_accepted(node->op);
  /* After a gateway's error, the provider may yet be working on the request. */
  node->answered =
      err->kind == AZ_HTTP && !az_op_accepted(node->op) && err->status != 502 && err->status != 504;
  if (node->refused && err->status == 412 && ++node->attempts < MOST_ATTEMPTS && !node->run->stopping) {
    /* The refusal may answer a repeat of a PUT that did arrive, so the intent stays. */
    node->committed = false;
    return az_node_request(node, (struct az_request){.method = "GET", .await_state = true}, stage_read, err);
  }
  if (node->refused && node->step == AZ_UPDATE && (err->status == 400 || err->status == 409)) {
    AZ_AUTO_TEXT *message =
        az_text_format("%s\nIf Azure cannot make this change in place, list its path in the option "
                       "replaceOnChanges.",
                       err->message);
    if (message && strlen(message) < sizeof err->message) strcpy(err->message, message);
  }
  if (!az_value_set(&node->failure, az_failure_new(node->run, node, err, az_op_error_details(node->op)), err))
    return false;
  /* After a timeout Azure is still at work, and the next run waits for it. */
  if (err->kind == AZ_TIMEOUT) return fail_as_noted(node);
  return az_node_request(node, (struct az_request){.method = "GET"}, stage_survey, err) ||
         fail_as_noted(node);
}

static bool stage_written(struct az_node *node, struct az_error *err) {
  node->written = true;
  if (az_op_error(node->op)) return handle_failure(node, err);
  json_auto_t *applied = node->payload;
  node->payload = NULL;
  return az_node_absorb(node, err) && warn_of_ignored(node, err) && record_ready(node, applied, err);
}

/* The declarations whose tags and members are ours to remove. */
static json_t *former_bodies(const struct az_node *node, const json_t *record) {
  json_auto_t *bodies = json_array();
  if (record &&
      json_array_append_new(bodies, az_members_released(node, json_object_get(record, "declared"))) != 0)
    return NULL;
  AZ_EACH_ITEM (json_object_get(record, "attempted"), body)
    if (json_array_append_new(bodies, az_members_released(node, body)) != 0) return NULL;
  return json_incref(bodies);
}

/* Sets `payload` to our part of the body, and gives the whole. */
static json_t *compose(struct az_node *node, struct az_error *err) {
  if (!node->exists)
    return az_value_set(&node->payload, json_incref(node->body), err) ? json_incref(node->body) : NULL;
  json_auto_t *theirs = az_answer_writable(node->type, node->live),
              *former = former_bodies(node, current_record(node));
  if (!theirs || !former ||
      !az_value_set(&node->payload, az_merge_ignored(node->body, theirs, node->resource->ignored), err))
    return NULL;
  return az_merge_foreign(node->type, &node->run->state->seal, node->payload, former, theirs);
}

static bool stage_put(struct az_node *node, struct az_error *err) {
  const struct az_resource *resource = node->resource;
  json_auto_t *body = compose(node, err);
  json_auto_t *headers = node->etag ? json_pack("{s:s}", "If-Match", node->etag) : NULL;
  AZ_AUTO_BUF turn = {0};
  if (!body || (node->etag && !headers) || !az_turn_key(node->type, node->id, body, &turn))
    return az_fail_memory(err);
  struct az_request request = {.method = "PUT",
                               .headers = headers,
                               .body = body,
                               .timeout = node->exists ? resource->update_timeout : resource->create_timeout,
                               .retry_on = resource->retry_on,
                               .turn = turn.size ? turn.data : NULL,
                               .read_back = true};
  return az_node_request(node, request, stage_written, err);
}

static bool refuse_replacement(const struct az_node *node, struct az_error *err) {
  return az_fail(err, AZ_CONFLICT,
                 "turns out to need replacing, which the plan did not show: %s. Run again to plan it",
                 node->reason);
}

static bool is_what_we_asked_for(struct az_node *node, const json_t *record) {
  json_auto_t *sealed = az_seal_value(&node->run->state->seal, node->body);
  return az_record_is(record, "creating") && !has_failed_state(node->live) &&
         az_json_equal(sealed, json_object_get(record, "declared"));
}

static bool stage_read(struct az_node *node, struct az_error *err) {
  if (!az_node_absorb(node, err)) return false;
  const json_t *record = current_record(node);
  /* Reads may lag behind our own DELETE. */
  if (!record && node->record && node->step == AZ_REPLACE && !az_node_is_built_in(node)) node->exists = false;
  if (node->exists && !record && !node->importing && !az_node_check_adoption(node, err)) return false;
  if (node->exists && is_what_we_asked_for(node, record)) return record_ready(node, node->body, err);
  if (node->exists && record && node->step == AZ_CREATE) {
    if (!az_node_compare(node, record, err)) return false;
    if (node->reason) return refuse_replacement(node, err);
  }
  const char *etag = node->exists ? az_op_etag(node->op) : NULL;
  free(node->etag);
  node->etag = NULL;
  if (etag && *etag && !az_text_set(&node->etag, err, "%s", etag)) return false;
  json_auto_t *intent = az_record_intent(node, record);
  return az_node_commit(node, intent, stage_put, err);
}

/* Records a new name, option or spelling, for which Azure needs no write. */
static bool keep(struct az_node *node, struct az_error *err) {
  const json_t *source = node->record ? json_object_get(node->record, "declared") : node->live;
  json_auto_t *applied = az_value_holds(node->body, AZ_UNKNOWN)
                             ? az_json_share(source)
                             : az_merge_ignored(node->body, source, node->resource->ignored);
  if (node->importing) az_node_tell(node, "start", NULL);
  return record_ready(node, applied, err);
}

/* Now that the inputs are final, an update may turn out to be none, and the other way round. */
static bool compare_again(struct az_node *node, struct az_error *err) {
  if ((node->step != AZ_SAME && node->step != AZ_UPDATE) ||
      (node->record && !az_record_is(node->record, "ready")))
    return true;
  if (!az_node_compare(node, node->record, err)) return false;
  if (node->reason) return refuse_replacement(node, err);
  node->step = json_array_size(node->changes) ? AZ_UPDATE : AZ_SAME;
  return true;
}

static bool place_late(struct az_node *node, struct az_error *err) {
  json_auto_t *planned = json_incref(node->record);
  if (!az_node_place(node, err)) return false;
  if (!node->id)
    return az_fail(err, AZ_CONFLICT, "its id depends on a resource that this run does not write");
  if (node->resource->external) return true;
  if (!node->record) node->step = AZ_CREATE;
  node->live = json_incref(json_object_get(node->record, "baseline"));
  node->exists = node->record != NULL;
  return !planned || planned == node->record ||
         az_run_warn(node->run, err, "%s has a new id; the next up deletes %s", az_node_name(node),
                     az_json_text(planned, "id"));
}

static bool settle(struct az_node *node, struct az_error *err) {
  if (!node->placed_late && !az_value_holds(node->resource->declaration.body, AZ_OUTPUT) &&
      !az_value_holds(node->body, AZ_UNKNOWN))
    return true;
  json_auto_t *planned = json_incref(node->body);
  enum az_step step = node->step;
  if (!az_node_prepare(node, err)) return false;
  if ((node->placed_late || !az_json_equal(planned, node->body)) &&
      !(compare_again(node, err) && az_node_review(node, err)))
    return false;
  /* Being written after all, it needs the answers of the actions that were passed over. */
  if (step == AZ_SAME && node->step != AZ_SAME && !az_node_prepare(node, err)) return false;
  if (!az_value_holds(node->body, AZ_UNKNOWN) ||
      (node->step == AZ_SAME && node->record && az_unknowns_presumed(node->body)))
    return true;
  return az_fail(err, AZ_CONFLICT,
                 "depends on a resource that this run does not write; add that to the targets");
}

static bool stage_external(struct az_node *node, struct az_error *err) {
  return az_node_absorb(node, err) && (node->exists || az_node_fail_missing(node, err)) &&
         az_node_finish(node, AZ_DONE);
}

bool az_write_start(struct az_node *node, struct az_error *err) {
  if (node->held) return az_node_finish(node, AZ_DONE);
  node->placed_late |= !node->id;
  if (!az_await_needs(node, err) || (!node->id && !place_late(node, err)) || !az_await_needs(node, err))
    return false;
  if (node->resource->external)
    return node->was_read && node->exists
               ? az_node_finish(node, AZ_DONE)
               : az_node_request(node, (struct az_request){.method = "GET"}, stage_external, err);
  if (!settle(node, err)) return false;
  if (node->step == AZ_SAME) return keep(node, err);
  az_node_tell(node, "start", NULL);
  const json_t *record = current_record(node);
  struct az_request request = {.method = "GET",
                               .await_state = record && !az_record_is(record, "ready") &&
                                              !az_record_is(record, "failed")};
  request.timeout = request.await_state ? node->resource->create_timeout : 0;
  return az_node_request(node, request, stage_read, err);
}
