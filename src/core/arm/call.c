/* The one path that every request to ARM takes: a valid token, the throttle's leave, a free slot, retries. */
#include "core/arm/internal.h"
#include "core/support/digest.h"
#include "core/support/limits.h"
#include <math.h>
#include <string.h>

static const char *method_of(const struct az_op *op) {
  return az_verb_name(op->phase == AZ_REQUESTING ? op->verb : AZ_GET);
}

static void enqueue(struct az_op *op) {
  if (!az_throttle_enter(&op->client->throttle, &op->call.ticket, op->id, method_of(op)))
    az_op_abort(op, AZ_MEMORY, "out of memory");
}

static void on_wake(struct az_timer *timer) { enqueue(AZ_OWNER(timer, struct az_op, wake)); }

void az_call_repeat(struct az_op *op, double delay) {
  if (delay > 0)
    az_timer_set(&op->client->timers, &op->wake, az_clock_now() + delay, on_wake);
  else
    enqueue(op);
}

void az_call(struct az_op *op, enum az_phase phase, const char *url, double delay) {
  op->phase = phase;
  op->call = (struct az_call){.url = url};
  az_call_repeat(op, delay);
}

static void end_transfer(struct az_op *op, const struct az_http *answer) {
  op->call.transfer = NULL;
  op->client->in_flight--;
  az_throttle_arrive(&op->call.ticket, answer);
}

void az_call_abandon(struct az_op *op) {
  az_timer_cancel(&op->client->timers, &op->wake);
  az_list_remove(&op->call.ticket.link);
  if (!op->call.transfer) return;
  az_transfer_abort(&op->client->transport, op->call.transfer);
  end_transfer(op, NULL);
}

static void handle_fault(struct az_op *op, const struct az_http *http, const struct az_error *fault) {
  az_op_note(op, fault);
  if (!az_retry_fault(op, http)) az_op_fail(op);
}

/* A 401 earns one new token; a second in a row is final. */
static bool renew_token(struct az_op *op, const struct az_reply *reply) {
  struct az_call *call = &op->call;
  call->token_renewed = reply->status == 401 && !call->token_renewed &&
                        az_token_refused(op->client->tokens, call->token_generation,
                                         az_http_header(reply->http, "WWW-Authenticate"));
  if (call->token_renewed) az_call_repeat(op, 0);
  return call->token_renewed;
}

/* Whether a success came with a body that should be JSON and is not: cut off, or a proxy's page. */
static bool is_garbled(const struct az_op *op, const struct az_reply *reply) {
  if (!az_reply_ok(reply) || !reply->body || reply->is_json) return false;
  if (az_http_content_is(reply->http, "html")) return true;
  if (reply->status == 202 || (op->verb == AZ_DELETE && op->phase == AZ_REQUESTING)) return false;
  /* A few actions answer with XML or plain text. */
  return op->verb != AZ_POST || op->phase == AZ_POLL_STATUS || az_http_content_is(reply->http, "json");
}

static void handle_reply(struct az_op *op, const struct az_reply *reply) {
  if (renew_token(op, reply)) return;
  if (is_garbled(op, reply)) {
    struct az_error fault;
    az_error_set(&fault, AZ_TRANSPORT, "the answer (HTTP %ld) is not valid JSON", reply->status);
    handle_fault(op, reply->http, &fault);
  } else if (az_reply_ok(reply) || !(az_registration_join(op, reply) || az_retry_refusal(op, reply))) {
    az_op_on_reply(op, reply);
  }
}

static void on_transfer_end(void *owner, const struct az_http *http, const struct az_error *fault) {
  struct az_op *op = owner;
  struct az_reply reply = {0};
  end_transfer(op, fault ? NULL : http);
  az_client_log(op->client, op, http, fault);
  op->client->reached |= !fault;
  if (fault)
    handle_fault(op, http, fault);
  else if (az_reply_read(http, &reply))
    handle_reply(op, &reply);
  else
    az_op_abort(op, AZ_MEMORY, "out of memory");
  json_decref(reply.body);
}

static void add_tokens(const struct az_client *client, struct az_headers *headers) {
  az_headers_add(headers, "Authorization: Bearer %s", client->tokens[0].value);
  AZ_AUTO_BUF others = {0};
  for (size_t i = 1; i < client->token_count; i++)
    az_buf_printf(&others, "%sBearer %s", i > 1 ? ", " : "", client->tokens[i].value);
  if (others.size) az_headers_add(headers, "x-ms-authorization-auxiliary: %s", others.data);
  headers->failed |= others.failed;
}

/* Adds a header unless the caller has given their own. */
static void add_default(struct az_headers *headers, const json_t *given, const char *name,
                        const char *value) {
  if (!az_json_member(given, name)) az_headers_add(headers, "%s: %s", name, value);
}

static void add_headers(const struct az_op *op, struct az_http_request *request) {
  struct az_headers *headers = &request->headers;
  /* A condition such as If-Match is about the request, not about the polls that follow it. */
  const json_t *given = op->phase == AZ_REQUESTING ? op->headers : NULL;
  char request_id[AZ_GUID_SIZE];
  add_tokens(op->client, headers);
  AZ_EACH_MEMBER (given, name, value) /* "Name;" is how libcurl is told to send an empty header */
    az_headers_add(headers, json_string_length(value) ? "%s: %s" : "%s;%s", name, json_string_value(value));
  add_default(headers, given, "Accept", "application/json");
  /* With no value, this only takes away the form type that libcurl would add. */
  add_default(headers, given, "Content-Type", request->body ? "application/json" : "");
  add_default(headers, given, "x-ms-correlation-request-id", op->client->settings.text[AZ_CORRELATION_ID]);
  if (az_guid_random(request_id)) add_default(headers, given, "x-ms-client-request-id", request_id);
}

static void send_call(struct az_op *op) {
  struct az_client *client = op->client;
  struct az_http_request request = {
      .method = method_of(op), .url = op->call.url, .answer_limit = AZ_MAX_ANSWER_BYTES};
  if (op->phase == AZ_REQUESTING) {
    request.body = op->body_text.data;
    request.body_size = op->body_text.size;
    request.at_most_once = !op->repeatable;
  }
  add_headers(op, &request);
  struct az_error err;
  op->call.transfer = az_client_transfer(client, &request, on_transfer_end, op, &err);
  if (!op->call.transfer) {
    az_op_abort(op, err.kind, "%s", err.message);
    return;
  }
  op->call.token_generation = client->tokens[0].generation;
  op->sent |= op->phase == AZ_REQUESTING;
  client->in_flight++;
  az_throttle_depart(&op->call.ticket);
  az_op_arm_deadline(op);
}

static struct az_op *owner_of(struct az_ticket *ticket) {
  return AZ_OWNER(ticket, struct az_op, call.ticket);
}

/* If a token cannot be had, every call that waits for it fails. */
static bool tokens_ready(struct az_client *client) {
  for (struct az_token *token = client->tokens; token < client->tokens + client->token_count; token++) {
    enum az_token_state state = az_token_check(token);
    for (struct az_ticket *ticket;
         state == AZ_TOKEN_FAILED && (ticket = az_throttle_waiting(&client->throttle));) {
      az_op_note(owner_of(ticket), &token->error);
      az_op_fail(owner_of(ticket));
    }
    if (state != AZ_TOKEN_READY) return false;
  }
  return true;
}

static void on_throttle_wake(struct az_timer *timer) { (void)timer; /* every turn ends with a dispatch */ }

void az_calls_dispatch(struct az_client *client) {
  double wake_at = INFINITY;
  for (struct az_ticket *ticket; client->in_flight < (size_t)client->options.parallel &&
                                 (ticket = az_throttle_next(&client->throttle, &wake_at));) {
    if (!tokens_ready(client)) return;
    send_call(owner_of(ticket));
  }
  if (isfinite(wake_at)) az_timer_set(&client->timers, &client->throttle_timer, wake_at, on_throttle_wake);
}
