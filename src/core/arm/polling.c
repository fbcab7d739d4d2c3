/* Following a request to its end. One tolerant poller serves every verb: it prefers Azure-AsyncOperation,
 * then Operation-Location, then Location, then the resource's own provisioningState, and it judges each
 * answer by its body as well as its status. */
#include "core/arm/internal.h"
#include "core/arm/url.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_POLL_SECONDS = 30, IMMEDIATE_POLLS = 3, UNSEEN_CREATE_SECONDS = 600, MAX_SIGHTINGS = 30 };
#define FIRST_POLL_SECONDS 0.05

static const char *const SUCCESSES[] = {"Succeeded", "Completed", NULL};
static const char *const FAILURES[] = {"Failed", "Canceled", "Cancelled", NULL};
/* Where a `status` may also be part of a result, only these words mean that the operation is running. */
static const char *const PLAINLY_RUNNING[] = {"InProgress", "Accepted", NULL};

bool az_progress_failed(const char *word) { return az_text_among(word, FAILURES); }

static bool is_running(const char *state) {
  return state && *state && !az_text_among(state, SUCCESSES) && !az_text_among(state, FAILURES);
}

static const char *provisioning_state(const json_t *resource) {
  return az_json_text(resource, "properties.provisioningState");
}

void az_op_note_state(struct az_op *op, const char *state) {
  if (state && az_header_safe(state)) snprintf(op->state, sizeof op->state, "%s", state);
}

bool az_op_provisioning(struct az_op *op, const json_t *resource) {
  az_op_note_state(op, provisioning_state(resource));
  return is_running(provisioning_state(resource));
}

/* Waiting a fraction of the time spent so far notices the end about that fraction late, at any length. */
double az_op_poll_delay(struct az_op *op, const struct az_reply *reply) {
  double asked = az_http_retry_after(reply->http), interval = op->client->options.poll_interval;
  double spent = az_clock_now() - op->accepted_at;
  op->polls++;
  if (asked > 0 || (asked == 0 && op->polls <= IMMEDIATE_POLLS)) return asked;
  if (asked == 0)
    return fmin(spent / 20, interval >= 0 ? interval : 1); /* "at once" must not become a spin */
  return interval >= 0 ? interval : fmin(fmax(spent / 10, FIRST_POLL_SECONDS), MAX_POLL_SECONDS);
}

void az_op_conclude(struct az_op *op, const struct az_reply *reply) {
  const char *etag = az_http_header(reply->http, "ETag");
  if (!etag) etag = az_json_text(reply->body, "etag");
  if (etag && !(op->etag = strdup(etag)))
    az_op_abort(op, AZ_MEMORY, "out of memory");
  else
    az_op_succeed(op, reply->body);
}

void az_op_refuse(struct az_op *op, const struct az_reply *reply) {
  /* A 404 from a poll is not about the resource, and must not be taken to mean that it is gone. */
  bool misleading = op->accepted && reply->status == 404;
  az_op_note_reply(op, misleading ? AZ_OPERATION : az_reply_kind(reply), reply);
  if (op->phase == AZ_READ_RESULT)
    az_op_note_more(op, " (while reading the result of the finished operation)");
  if (op->uncertain && !op->repeatable && reply->status >= 500)
    az_op_note_more(op, " (the action may have been carried out, so it was not sent again)");
  az_op_fail(op);
}

static void refuse_unless_unseen(struct az_op *op, const struct az_reply *reply) {
  if (!az_retry_unseen(op, reply)) az_op_refuse(op, reply);
}

static void report_failure(struct az_op *op, const struct az_reply *reply, const char *state) {
  az_op_note_state(op, state);
  if (az_retry_write(op, reply)) return;
  az_op_note_reply(op, AZ_OPERATION, reply);
  az_op_fail_explained(op);
}

void az_op_follow(struct az_op *op, double delay) {
  const char *url = op->follow == AZ_POLL_STATUS     ? op->status_url
                    : op->follow == AZ_POLL_LOCATION ? op->location_url
                                                     : op->url;
  az_call(op, op->follow, url, delay);
}

/* For when Azure's own account of the operation is not to be had. */
static void follow_resource(struct az_op *op, double delay) {
  op->follow = AZ_POLL_RESOURCE;
  az_op_follow(op, delay);
}

/* Replaces `*url` by where the link leads, with the API version that some services forget. False if it is
 * not to be followed, which `err` explains; no link at all changes nothing. */
static bool take_link(struct az_op *op, const char *link, char **url, struct az_error *err) {
  if (!link) return true;
  AZ_AUTO_TEXT *resolved = az_url_resolve(op->url, link, err);
  if (!resolved) return false;
  AZ_AUTO_BUF whole = {0};
  const char *query = strchr(op->url, '?');
  az_buf_append(&whole, resolved, strcspn(resolved, "#"));
  if (query && !az_url_has_query(resolved, "api-version"))
    az_buf_printf(&whole, "%c%.*s", strchr(resolved, '?') ? '&' : '?', (int)strcspn(query + 1, "&"),
                  query + 1);
  if (whole.failed) return az_fail_memory(err);
  free(*url);
  *url = az_buf_take(&whole);
  return true;
}

static bool same_path(const char *a, const char *b) {
  size_t size = strcspn(a, "?");
  return size == strcspn(b, "?") && strncasecmp(a, b, size) == 0;
}

/* The write has ended well, and this answer is the resource. */
static void conclude_write(struct az_op *op, const struct az_reply *reply) {
  if (op->read_back && !(op->phase != AZ_REQUESTING && same_path(op->call.url, op->url)))
    az_call(op, AZ_READ_RESULT, op->url, 0);
  else
    az_op_conclude(op, reply);
}

/* The first answer, when it gives no URL worth polling. `link_error` says why one was turned down. */
static void on_unlinked_answer(struct az_op *op, const struct az_reply *reply,
                               const struct az_error *link_error) {
  const char *state = provisioning_state(reply->body);
  bool unfinished = reply->status == 202 || link_error->kind;
  if (az_op_writes(op)) unfinished |= az_op_provisioning(op, reply->body) || (reply->status == 201 && !state);
  if (unfinished && op->verb != AZ_POST)
    follow_resource(op, az_op_poll_delay(op, reply));
  else if (unfinished)
    az_op_abort(op, link_error->kind ? link_error->kind : AZ_OPERATION,
                "Azure accepted the action, but its outcome cannot be followed: %s",
                link_error->kind ? link_error->message : "the answer names no URL to poll");
  else if (!az_op_writes(op))
    az_op_conclude(op, reply);
  else if (az_text_among(state, FAILURES))
    report_failure(op, reply, state);
  else
    conclude_write(op, reply);
}

/* Outside a 202, a Location may only be saying where a finished resource is. */
static bool location_is_poll(const struct az_op *op, const struct az_reply *reply) {
  const char *state = provisioning_state(reply->body);
  return reply->status == 202 || !az_op_writes(op) || !state || is_running(state);
}

static void on_first_answer(struct az_op *op, const struct az_reply *reply) {
  const char *status = az_http_header(reply->http, "Azure-AsyncOperation");
  if (!status) status = az_http_header(reply->http, "Operation-Location");
  struct az_error err = {0}, location_err = {0};
  free(op->status_url);
  free(op->location_url);
  op->status_url = op->location_url = NULL;
  take_link(op, status, &op->status_url, &err);
  if (location_is_poll(op, reply))
    take_link(op, az_http_header(reply->http, "Location"), &op->location_url, &location_err);
  if (!err.kind || location_err.kind == AZ_MEMORY) err = location_err;
  op->accepted = true;
  op->promised = reply->status == 202;
  op->accepted_at = az_clock_now();
  op->follow = op->status_url ? AZ_POLL_STATUS : op->location_url ? AZ_POLL_LOCATION : AZ_REQUESTING;
  if (is_running(provisioning_state(reply->body))) az_op_note_state(op, provisioning_state(reply->body));

  bool plainly_created = op->location_url && !op->status_url && reply->status == 201 && reply->body &&
                         !*op->state && same_path(op->location_url, op->url);
  if (err.kind == AZ_MEMORY)
    az_op_abort(op, AZ_MEMORY, "out of memory");
  else if (plainly_created)
    conclude_write(op, reply);
  else if (op->follow != AZ_REQUESTING)
    az_op_follow(op, az_op_poll_delay(op, reply));
  else
    on_unlinked_answer(op, reply, &err);
}

static void on_status_success(struct az_op *op, const struct az_reply *reply) {
  struct az_error err;
  const char *made = op->read_back ? NULL : az_json_text(reply->body, "resourceLocation");
  if (op->verb == AZ_DELETE) {
    az_op_succeed(op, NULL);
  } else if (made && take_link(op, made, &op->other_url, &err)) {
    az_call(op, AZ_READ_RESULT, op->other_url, 0);
  } else if (made && err.kind == AZ_MEMORY) {
    az_op_abort(op, AZ_MEMORY, "out of memory");
  } else if (az_op_writes(op)) {
    az_call(op, AZ_READ_RESULT, op->url, 0);
  } else if (op->location_url && strcmp(op->location_url, op->call.url) != 0) {
    if (!op->result) op->result = json_incref(reply->body);
    az_call(op, AZ_READ_RESULT, op->location_url, 0);
  } else {
    az_op_conclude(op, reply);
  }
}

static void on_status(struct az_op *op, const struct az_reply *reply) {
  const char *state = az_json_text(reply->body, "status");
  if (!state) state = provisioning_state(reply->body);
  az_op_note_state(op, state);
  bool unreadable = reply->status == 403 || reply->status == 404 || reply->status == 405;
  if (az_text_among(state, FAILURES))
    report_failure(op, reply, state);
  else if (unreadable && op->verb != AZ_POST)
    follow_resource(op, 0);
  else if (!az_reply_ok(reply))
    refuse_unless_unseen(op, reply);
  else if (az_text_among(state, SUCCESSES))
    on_status_success(op, reply);
  else if (state || reply->status == 202)
    az_op_follow(op, az_op_poll_delay(op, reply));
  else
    az_op_abort(op, AZ_OPERATION, "the operation's status has no `status`, so its outcome is unknown");
}

static void on_location_success(struct az_op *op, const struct az_reply *reply) {
  if (op->verb == AZ_DELETE)
    az_op_succeed(op, NULL);
  else if (op->verb == AZ_POST)
    az_op_conclude(op, reply);
  else if (json_object_size(reply->body) == 0 || az_json_text(reply->body, "status"))
    az_call(op, AZ_READ_RESULT, op->url, 0);
  else
    conclude_write(op, reply);
}

static void on_location(struct az_op *op, const struct az_reply *reply) {
  const char *status = az_json_text(reply->body, "status"), *state = provisioning_state(reply->body);
  /* The result of an action may have a `status` of its own. */
  bool about_operation = op->verb != AZ_POST || json_is_object(az_json_member(reply->body, "error"));
  if (az_text_among(status, PLAINLY_RUNNING) || (about_operation && az_text_among(status, FAILURES)))
    state = status;
  az_op_note_state(op, state);
  struct az_error err;
  bool own_path = same_path(op->location_url, op->url);
  if (op->verb != AZ_POST &&
      (reply->status == 405 || (reply->status == 404 && (op->verb == AZ_DELETE || own_path)) ||
       (op->verb == AZ_DELETE && own_path && reply->status == 200)))
    follow_resource(op, 0);
  else if (reply->status == 401)
    az_op_refuse(op, reply);
  else if (!az_reply_ok(reply) || az_text_among(state, FAILURES))
    report_failure(op, reply, state);
  else if (reply->status != 202 && !is_running(state))
    on_location_success(op, reply);
  else if (take_link(op, az_http_header(reply->http, "Location"), &op->location_url, &err))
    az_op_follow(op, az_op_poll_delay(op, reply));
  else if (op->verb != AZ_POST && err.kind != AZ_MEMORY)
    follow_resource(op, az_op_poll_delay(op, reply));
  else
    az_op_abort(op, err.kind, "%s", err.message);
}

static void on_deleted_resource(struct az_op *op, const struct az_reply *reply) {
  const char *state = provisioning_state(reply->body);
  az_op_note_state(op, state ? state : "present");
  bool absent = az_reply_ok(reply) ? reply->status != 202 && !reply->body
                                   : reply->status == 404 && az_reply_kind(reply) == AZ_HTTP;
  if (absent)
    az_op_succeed(op, NULL);
  else if (!az_reply_ok(reply))
    az_op_refuse(op, reply);
  else if (az_text_among(state, FAILURES))
    report_failure(op, reply, state);
  else if (az_text_among(state, SUCCESSES) && ++op->sightings == MAX_SIGHTINGS)
    az_op_abort(op, AZ_OPERATION, "the deletion can no longer be followed, and the resource still exists");
  else
    az_op_follow(op, az_op_poll_delay(op, reply));
}

static void on_written_resource(struct az_op *op, const struct az_reply *reply) {
  const char *state = provisioning_state(reply->body);
  /* What was answered with 202 may stay invisible until it is finished. */
  if (reply->status == 404 && op->promised && az_clock_now() - op->accepted_at < UNSEEN_CREATE_SECONDS) {
    az_op_note_reply(op, AZ_OPERATION, reply);
    az_op_follow(op, az_op_poll_delay(op, reply));
  } else if (!az_reply_ok(reply)) {
    refuse_unless_unseen(op, reply);
  } else if (az_op_provisioning(op, reply->body) || reply->status == 202) {
    az_op_follow(op, az_op_poll_delay(op, reply));
  } else if (az_text_among(state, FAILURES)) {
    report_failure(op, reply, state);
  } else {
    az_op_conclude(op, reply);
  }
}

static void on_result(struct az_op *op, const struct az_reply *reply) {
  const char *state = provisioning_state(reply->body);
  if (op->result && (reply->status == 404 || reply->status == 405)) {
    az_op_succeed(op, op->result); /* an action with no result of its own has its last status for one */
  } else if (!az_reply_ok(reply)) {
    refuse_unless_unseen(op, reply);
  } else if (reply->status == 202) {
    az_call(op, AZ_READ_RESULT, op->call.url, az_op_poll_delay(op, reply));
  } else if (op->verb == AZ_PUT && az_text_among(state, FAILURES)) {
    report_failure(op, reply, state);
  } else {
    az_op_conclude(op, reply);
  }
}

static void on_answer(struct az_op *op, const struct az_reply *reply) {
  /* An attempt whose answer was lost may well have done the deleting. */
  if (op->verb == AZ_DELETE && op->uncertain && reply->status == 404 && az_reply_kind(reply) == AZ_HTTP)
    az_op_succeed(op, NULL);
  else if (!az_reply_ok(reply))
    az_op_refuse(op, reply);
  else if (op->verb == AZ_GET)
    az_op_on_read(op, reply);
  else
    on_first_answer(op, reply);
}

void az_op_on_reply(struct az_op *op, const struct az_reply *reply) {
  az_op_forget_error(op);
  if (op->registers) {
    az_op_on_registration(op, reply);
    return;
  }
  switch (op->phase) {
  case AZ_LOCATING: az_op_on_location(op, reply); break;
  case AZ_REQUESTING: on_answer(op, reply); break;
  case AZ_POLL_STATUS: on_status(op, reply); break;
  case AZ_POLL_LOCATION: on_location(op, reply); break;
  case AZ_POLL_RESOURCE:
    (op->verb == AZ_DELETE ? on_deleted_resource : on_written_resource)(op, reply);
    break;
  case AZ_READ_RESULT: on_result(op, reply); break;
  case AZ_READ_FAILURE: az_op_on_failed_stack(op, reply); break;
  }
}
