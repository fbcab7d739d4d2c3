/* The beginning and the end of an operation. */
#include "core/arm/internal.h"
#include "core/arm/url.h"
#include "core/model/id.h"
#include "core/support/limits.h"
#include "core/support/value.h"
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_TIMEOUT_SECONDS = 2 * 3600 };

static const char *const VERBS[] = {"GET", "PUT", "PATCH", "POST", "DELETE", NULL};

const char *az_verb_name(enum az_verb verb) { return VERBS[verb]; }

bool az_verb_parse(const char *name, enum az_verb *out) {
  for (*out = 0; VERBS[*out]; ++*out)
    if (az_text_same(name, VERBS[*out])) return true;
  return false;
}

bool az_action_only_reads(const char *action) {
  static const char *const verbs[] = {"list",       "get",   "check",          "validate",
                                      "whatIf",     "query", "exportTemplate", "retrieve",
                                      "sharedKeys", NULL};
  for (size_t i = 0; action && verbs[i]; i++)
    if (az_text_starts(az_id_name(action), verbs[i])) return true;
  return false;
}

/* An action is one segment, but for App Service's lists, which have names like "config/appsettings/list". */
static bool add_action(struct az_buf *url, const char *action, struct az_error *err) {
  bool nested = az_text_starts(az_id_name(action), "list") && !strpbrk(action, ".?#%");
  for (size_t size; nested && action[size = strcspn(action, "/")]; action += size + 1)
    if (!az_url_add_segment(url, action, size, err)) return false;
  return az_url_add_segment(url, action, strlen(action), err);
}

static bool build_url(struct az_op *op, const struct az_request *request, struct az_error *err) {
  const char *endpoint = az_client_endpoint(op->client), *action = request->action;
  if (request->link) return (op->url = az_url_resolve(endpoint, request->link, err));
  AZ_AUTO_BUF url = {0};
  az_buf_puts(&url, endpoint);
  if (!az_url_add_path(&url, request->id, err)) return false;
  if (action && !add_action(&url, action, err)) return false;
  if (!az_json_member(request->query, "api-version"))
    az_url_add_query(&url, "api-version", request->api_version);
  AZ_EACH_MEMBER (request->query, name, value) az_url_add_query(&url, name, json_string_value(value));
  return (op->url = az_buf_take(&url)) || az_fail_memory(err);
}

static bool check_headers(const json_t *headers, struct az_error *err) {
  static const char *const ours[] = {"Authorization", "Host", "Content-Length", "Transfer-Encoding", NULL};
  static const char name_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
  AZ_EACH_MEMBER (headers, name, value) {
    const char *text = json_string_value(value);
    if (!*name || name[strspn(name, name_characters)])
      return az_fail(err, AZ_USAGE, "the name of a header is made of letters, digits and '-'");
    if (az_text_among(name, ours)) return az_fail(err, AZ_USAGE, "the header %s is set by the client", name);
    if (!text || strlen(text) != json_string_length(value) || !az_header_safe(text))
      return az_fail(err, AZ_USAGE, "the header %s must be text with no line break or control character",
                     name);
  }
  return true;
}

static bool encode_body(struct az_op *op, struct az_error *err) {
  if (!op->body) return true;
  json_auto_t *plain = az_value_reveal(op->body);
  az_buf_truncate(&op->body_text, 0);
  if (!plain) return az_fail_memory(err);
  return az_json_encode(plain, 0, &op->body_text, err) &&
         (op->body_text.size <= AZ_MAX_REQUEST_BYTES ||
          az_fail(err, AZ_LIMIT, "the body has %zu bytes, and Azure accepts at most %d (4 MiB)",
                  op->body_text.size, AZ_MAX_REQUEST_BYTES));
}

bool az_op_locate(struct az_op *op, json_t *location, struct az_error *err) {
  json_auto_t *before = op->body;
  op->body = az_json_copy(before);
  return json_object_set(op->body, "location", location) == 0 ? encode_body(op, err) : az_fail_memory(err);
}

static bool copy_text(char **out, const char *text, struct az_error *err) {
  return !text || (*out = strdup(text)) || az_fail_memory(err);
}

struct az_op *az_op_new(struct az_client *client, const struct az_request *request, struct az_error *err) {
  struct az_op *op = malloc(sizeof *op);
  if (!op) return az_fail_memory(err), NULL;
  *op = (struct az_op){.client = client,
                       .follow = AZ_REQUESTING,
                       .body = az_json_share(request->body),
                       .headers = az_json_share(request->headers),
                       .retry_on = az_json_share(request->retry_on),
                       .redactor = request->redactor,
                       .timeout = request->timeout,
                       .outwait_use = request->outwait_use,
                       .all_pages = request->all_pages,
                       .read_back = request->read_back,
                       .await_state = request->await_state,
                       .on_done = request->on_done,
                       .context = request->context};
  az_list_append(&client->running, &op->link);
  client->pending++;
  if ((az_verb_parse(request->method, &op->verb) || az_fail(err, AZ_USAGE, "unknown method")) &&
      copy_text(&op->id, request->id, err) && copy_text(&op->action, request->action, err) &&
      copy_text(&op->location_source, request->location_source, err) && check_headers(op->headers, err) &&
      build_url(op, request, err) && encode_body(op, err)) {
    op->repeatable = op->verb != AZ_POST || request->repeatable || az_action_only_reads(op->action);
    return op;
  }
  az_op_free(op);
  return NULL;
}

static double time_limit(const struct az_op *op) {
  return op->timeout > 0 ? op->timeout : DEFAULT_TIMEOUT_SECONDS;
}

static void on_deadline(struct az_timer *timer) {
  struct az_op *op = AZ_OWNER(timer, struct az_op, deadline);
  const struct az_token *token = op->client->tokens;
  double seconds = time_limit(op);
  if (op->error) {
    op->error->kind = AZ_TIMEOUT;
    az_op_note_more(op, " (the last answer before the operation timed out after %g s)", seconds);
    az_op_fail(op);
  } else if (token->renewing && token->attempts > 0) {
    az_op_abort(op, AZ_TIMEOUT, "timed out after %g s while signing in with %s: %s", seconds,
                az_sign_in_name(op->client->settings.sign_in), token->error.message);
  } else if (op->accepted || *op->state) {
    az_op_abort(op, AZ_TIMEOUT, "timed out after %g s with the operation still '%s'; Azure may yet finish it",
                seconds, *op->state ? op->state : "Accepted");
  } else {
    az_op_abort(op, AZ_TIMEOUT, "timed out after %g s with no answer", seconds);
  }
}

void az_op_arm_deadline(struct az_op *op) {
  struct az_timers *timers = &op->client->timers;

  if (!az_timer_is_set(timers, &op->deadline))
    az_timer_set(timers, &op->deadline, az_clock_now() + time_limit(op), on_deadline);
}

void az_op_begin(struct az_op *op) {
  /* The default limit starts with the first request instead: a large stack may queue for longer than that. */
  if (op->timeout > 0) az_op_arm_deadline(op);
  if (op->location_source)
    az_op_read_location(op);
  else
    az_call(op, AZ_REQUESTING, op->url, 0);
}

struct az_op *az_op_start(struct az_client *client, const struct az_request *request, struct az_error *err) {
  struct az_op *op = az_op_new(client, request, err);
  if (!op) return NULL;
  if (request->turn && *request->turn && !az_turn_join(op, request->turn)) {
    az_op_free(op);
    return az_fail_memory(err), NULL;
  }
  if (az_turn_held(op)) az_op_begin(op);
  return op;
}

/* Takes the operation out of every queue. */
static void stop(struct az_op *op) {
  az_call_abandon(op);
  az_timer_cancel(&op->client->timers, &op->deadline);
  az_list_remove(&op->waiting);
  az_turn_leave(op);
}

static void finish(struct az_op *op, bool failed) {
  op->done = true;
  op->failed = failed;
  stop(op);
  az_buf_free(&op->body_text);
  az_list_append(&op->client->finished, &op->link);
}

void az_op_succeed(struct az_op *op, json_t *result) {
  json_incref(result); /* first, as it may be the one that the operation holds */
  json_decref(op->result);
  op->result = result;
  finish(op, false);
}

void az_op_fail(struct az_op *op) {
  az_op_restore_verdict(op);
  finish(op, true);
}

void az_op_cancel(struct az_op *op) {
  if (!op->done) az_op_abort(op, AZ_CANCELLED, "cancelled; Azure may yet carry the request out");
}

static void leave_client(struct az_op *op) {
  az_list_remove(&op->link);
  op->client->pending--;
  op->client = NULL;
}

void az_op_report(struct az_op *op, bool notify) {
  leave_client(op);
  if (op->released)
    az_op_free(op);
  else if (notify && op->on_done)
    op->on_done(op, op->context);
}

void az_op_release(struct az_op *op) {
  if (op && !op->done)
    op->released = true;
  else
    az_op_free(op);
}

void az_op_free(struct az_op *op) {
  if (!op) return;
  if (!op->done) stop(op);
  if (op->client) leave_client(op);
  char *texts[] = {op->id,           op->action,    op->url,  op->status_url,
                   op->location_url, op->other_url, op->etag, op->location_source};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) free(texts[i]);
  json_t *values[] = {op->body, op->headers, op->retry_on, op->result, op->details};
  for (size_t i = 0; i < sizeof values / sizeof *values; i++) json_decref(values[i]);
  az_buf_free(&op->body_text);
  free(op->verdict);
  json_decref(op->verdict_details);
  free(op->error);
  free(op);
}

bool az_op_done(const struct az_op *op) { return op->done; }
bool az_op_sent(const struct az_op *op) { return op->sent; }
bool az_op_accepted(const struct az_op *op) { return op->accepted; }
json_t *az_op_result(const struct az_op *op) { return op->done && !op->failed ? op->result : NULL; }
const char *az_op_etag(const struct az_op *op) { return op->etag; }
