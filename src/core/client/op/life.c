/* The life of an operation: it makes calls, has each answer judged, and does what the judgement says. */
#include "core/client/op/life.h"
#include "core/client/auth/azure_cli.h"
#include "core/client/op/registration.h"
#include "core/client/op/trace.h"
#include "core/support/text.h"
#include <assert.h>

enum { DEFAULT_TIMEOUT_SECONDS = 2 * 3600, MAX_REGISTRATIONS = 3 };

static struct az_wire *wire_of(const struct az_op *op) {
  assert(op->ops);
  return op->ops->dispatcher->wire;
}

static struct az_op *op_of(struct az_call *call) { return AZ_OWNER(call, struct az_op, call); }
static bool is_data_plane(const struct az_op *op) { return op->prepared.until == AZ_COMPLETION_RESPONSE; }

bool az_op_done(const struct az_op *op) { return op->state == AZ_OP_SUCCEEDED || op->state == AZ_OP_FAILED; }

static void set_state(struct az_op *op, enum az_op_state state) {
  assert(!az_op_done(op));
  assert(op->state != AZ_OP_EXPLAINING || state == AZ_OP_FAILED);
  op->state = state;
}

/* Ending */

static void on_turn_come(struct az_timer *timer);

void az_op_stop(struct az_op *op) {
  struct az_wire *wire = wire_of(op);
  az_call_abandon(&op->call);
  az_poll_share_give_back(&op->share);
  az_timer_cancel(&wire->timers, &op->timer);
  az_timer_cancel(&wire->timers, &op->recourse.timer);
  az_involvement_leave(&op->recourse.involvement, op->prepared.activity);
  az_list_remove(&op->registration.place);
  az_list_remove(&op->admission);
  az_wire_stir(wire);

  /* By way of a timer, so that a queue in which each fails at once is not unwound by recursion. */
  struct az_turn_place *next = az_turn_leave(&op->ops->turns, &op->turn);
  if (next) az_wire_after(wire, &AZ_OWNER(next, struct az_op, turn)->timer, 0, on_turn_come);
}

void az_op_finish(struct az_op *op, enum az_op_state state) {
  const struct az_prepared *prepared = &op->prepared;
  if (state == AZ_OP_SUCCEEDED && op->recourse.involvement.entered)
    az_activity_note_written(prepared->activity, prepared->id, op->outcome.result, az_wire_now(wire_of(op)));

  set_state(op, state);
  az_op_stop(op);
  az_buf_free(&op->prepared.payload);
  az_list_append(&op->ops->finished, &op->link);
}

void az_op_fail(struct az_op *op, const struct az_error *err) {
  if (op->state != AZ_OP_EXPLAINING) az_last_error_note(&op->last_error, err);
  az_op_finish(op, AZ_OP_FAILED);
}

static void fail_for_memory(struct az_op *op) {
  az_last_error_clear(&op->last_error);
  az_op_finish(op, AZ_OP_FAILED);
}

void az_op_call_off(struct az_op *op, const char *why) {
  struct az_error err;
  az_error_set(&err, AZ_CANCELLED, "%s", why);
  az_op_fail(op, &err);
}

static double time_limit(const struct az_op *op) {
  return op->prepared.timeout > 0 ? op->prepared.timeout : DEFAULT_TIMEOUT_SECONDS;
}

static void describe_timeout(const struct az_op *op, struct az_error *err) {
  const struct az_token *token = op->bearer ? &op->bearer->tokens[0] : NULL;
  const char *word = op->poller.word;
  double seconds = time_limit(op);

  if (token && az_token_struggling(token))
    az_error_set(err, AZ_TIMEOUT, "timed out after %g s while signing in with %s: %s", seconds,
                 az_sign_in_name(op->ops->settings->sign_in), az_token_error(token)->message);
  else if (op->poller.accepted || *word)
    az_error_set(err, AZ_TIMEOUT,
                 "timed out after %g s with the operation still '%s'; Azure may yet finish it", seconds,
                 *word ? word : "Accepted");
  else
    az_error_set(err, AZ_TIMEOUT, "timed out after %g s with no answer", seconds);
}

static void on_deadline(struct az_timer *timer) {
  struct az_op *op = AZ_OWNER(timer, struct az_op, timer);
  if (op->state != AZ_OP_EXPLAINING && op->last_error.error) {
    op->last_error.error->kind = AZ_TIMEOUT;
    az_last_error_add(&op->last_error, " (the last answer before the operation timed out after %g s)",
                      time_limit(op));
    az_op_finish(op, AZ_OP_FAILED);
    return;
  }

  struct az_error err;
  describe_timeout(op, &err);
  az_op_fail(op, &err);
}

static void arm_deadline(struct az_op *op) {
  if (!az_timer_is_set(&wire_of(op)->timers, &op->timer))
    az_wire_after(wire_of(op), &op->timer, time_limit(op), on_deadline);
}

/* Calling */

static void add_request(const struct az_prepared *prepared, struct az_message *message) {
  message->method = az_prepared_method(prepared);
  message->headers = prepared->headers;
  message->permit = prepared->permit;
  message->at_most_once = !prepared->repeatable;
  message->body = prepared->payload.data;
  message->body_size = prepared->payload.size;
  if (prepared->file.path) message->file = &prepared->file;

  if (prepared->body)
    message->content_type = "application/json";
  else if (message->body || message->file)
    message->content_type = "application/octet-stream";
}

void az_op_start_leg(struct az_op *op, struct az_leg leg, double delay) {
  const struct az_prepared *prepared = &op->prepared;
  struct az_message message = {.method = "GET",
                               .url = leg.url,
                               .quota = prepared->origin ? prepared->origin : prepared->id,
                               .bearer = op->bearer,
                               .shared_key = prepared->shared_key,
                               .timeout = prepared->attempt_timeout,
                               .is_state = prepared->for_state,
                               .secrets = prepared->redactor,
                               .url_is_secret = prepared->url_is_secret,
                               .data_plane = is_data_plane(op)};
  /* A header such as If-Match is about the request, not about the polls that follow it. */
  if (leg.kind == AZ_LEG_REQUEST) add_request(prepared, &message);

  set_state(op, leg.kind == AZ_LEG_REASON ? AZ_OP_EXPLAINING : AZ_OP_CALLING);
  unsigned *causes = &op->prepared.retry_rules.causes_removed;
  bool reads_back = leg.kind == AZ_LEG_RESOURCE || leg.kind == AZ_LEG_RESULT;
  if (reads_back && (*causes & AZ_MAKES_SCOPE)) *causes |= AZ_SCOPE_IS_NEW;

  op->leg = leg;
  op->leg_tally = (struct az_tally){0};
  az_call_start(&op->call, &message, delay);
}

static struct az_retry_case retry_case(struct az_op *op, struct az_tally *tally) {
  enum az_call_role role = AZ_ROLE_POLL;
  if (op->leg.kind == AZ_LEG_REQUEST) role = AZ_ROLE_REQUEST;
  if (op->leg.kind == AZ_LEG_RESULT || op->leg.kind == AZ_LEG_REASON || op->leg.kind == AZ_LEG_TARGET)
    role = AZ_ROLE_READ;

  return (struct az_retry_case){.policy = &wire_of(op)->retry,
                                .retry_rules = &op->prepared.retry_rules,
                                .tally = tally,
                                .role = role,
                                .now = az_wire_now(wire_of(op)),
                                .repeatable = op->prepared.repeatable,
                                .outwait_use = op->prepared.outwait_use,
                                .reached = op->ops->dispatcher->reached};
}

/* Does what the decision says, and tells whether there is another attempt. */
static bool obey(struct az_op *op, struct az_retry retry) {
  if (op->prepared.dispensable && !retry.pause_all) return false;
  if (retry.uncertain) op->delivery = AZ_OP_MAYBE_CARRIED_OUT;
  if (retry.pause_all) az_throttle_pause(&op->ops->dispatcher->throttle, &op->call.ticket, retry.delay);
  if (retry.again) az_call_repeat(&op->call, retry.delay);
  return retry.again;
}

/* What is retried is noted too, for a timeout to quote. */
static void note_reply(struct az_op *op, enum az_kind kind, const struct az_reply *reply) {
  if (op->state != AZ_OP_EXPLAINING) az_last_error_note_reply(&op->last_error, kind, reply, op->poller.word);
}

/* Acting on a judgement */

/* The Azure CLI cannot meet a demand for claims, such as for a second factor, without a new sign-in. */
static void advise_on_claims(struct az_op *op, const struct az_reply *reply) {
  const struct az_settings *settings = op->ops->settings;
  const char *challenge = az_http_header(reply->http, "WWW-Authenticate");
  AZ_AUTO_BUF command = {0};
  if (op->bearer && az_cli_login_for(settings, op->bearer->tokens[0].login.audience, challenge, &command))
    az_last_error_add(
        &op->last_error,
        "\nAzure asks for more than this sign-in has, such as a second factor. Sign in again with:\n  %s",
        command.data);
}

static void end_as_refused(struct az_op *op, const struct az_reply *reply) {
  /* A 404 from a poll is not about the resource, and must not be taken to mean that it is gone. */
  bool misleading = op->poller.accepted && reply->status == 404;
  note_reply(op, misleading ? AZ_OPERATION : az_reply_kind(reply), reply);

  if (op->leg.kind == AZ_LEG_REQUEST && az_op_seek_recourse(op, reply)) return;
  advise_on_claims(op, reply);

  struct az_last_error *last_error = &op->last_error;
  if (op->leg.kind == AZ_LEG_RESULT)
    az_last_error_add(last_error, " (while reading the result of the finished operation)");
  else if (op->poller.accepted)
    az_last_error_add(last_error, " (while following the operation, which Azure may yet finish)");
  else if (op->delivery == AZ_OP_MAYBE_CARRIED_OUT && !op->prepared.repeatable)
    az_last_error_add(last_error, " (the action may have been carried out, so it was not sent again)");

  if (is_data_plane(op) && !az_op_outcome_keep_response(&op->outcome, reply)) {
    az_op_outcome_free(&op->outcome);
    az_last_error_clear(last_error);
  }
  az_op_finish(op, AZ_OP_FAILED);
}

static void await_visibility(struct az_op *op, const struct az_reply *reply) {
  struct az_retry_case situation = retry_case(op, &op->leg_tally);
  if (obey(op, az_retry_unseen(&situation, reply)))
    note_reply(op, az_reply_kind(reply), reply);
  else
    end_as_refused(op, reply);
}

static void handle_failure(struct az_op *op, const struct az_reply *reply) {
  note_reply(op, AZ_OPERATION, reply);

  struct az_retry_case situation = retry_case(op, &op->resend_tally);
  const char *recent = az_op_recent_cause(op, reply);
  situation.names_recent = recent != NULL;
  struct az_retry retry = az_retry_failure(&situation, reply);
  if (!retry.again && az_op_seek_recourse(op, reply)) return;

  if (retry.again) {
    az_op_announce(op, recent ? AZ_FOR_RECENT_WRITE : AZ_FOR_REFUSAL, recent);
    op->poller.accepted = false;
    az_op_start_leg(op, (struct az_leg){AZ_LEG_REQUEST, op->prepared.url}, retry.delay);
  } else if (az_last_error_wants_resource(&op->last_error)) {
    az_op_start_leg(op, (struct az_leg){AZ_LEG_REASON, op->prepared.url}, 0);
  } else {
    az_op_finish(op, AZ_OP_FAILED);
  }
}

static void conclude(struct az_op *op, const struct az_reply *reply) {
  if (az_op_outcome_conclude(&op->outcome, reply, is_data_plane(op))) {
    az_op_finish(op, AZ_OP_SUCCEEDED);
    return;
  }
  az_op_outcome_free(&op->outcome);
  fail_for_memory(op);
}

/* For the three kinds of az_next that need no answer. */
static void proceed(struct az_op *op, struct az_next next, const struct az_error *err) {
  if (next.kind == AZ_NEXT_CALL) {
    az_op_start_leg(op, next.leg, next.delay);
  } else if (next.kind == AZ_NEXT_SUCCEED) {
    op->outcome.result = json_incref(next.result);
    az_op_finish(op, AZ_OP_SUCCEEDED);
  } else {
    assert(next.kind == AZ_NEXT_ABORT);
    az_op_fail(op, err);
  }
}

static struct az_next judge_request(struct az_op *op, const struct az_reply *reply, struct az_error *err) {
  const struct az_prepared *prepared = &op->prepared;
  /* An attempt whose answer was lost may well have done the deleting. */
  if (prepared->method == AZ_DELETE && op->delivery == AZ_OP_MAYBE_CARRIED_OUT && az_reply_says_absent(reply))
    return az_next_succeed(NULL);

  if (!az_reply_ok(reply)) return AZ_NEXT(REFUSED);
  if (is_data_plane(op)) return AZ_NEXT(CONCLUDE);
  if (prepared->method != AZ_GET) return az_poller_next(&op->poller, &op->leg, reply, err);
  if (prepared->until == AZ_COMPLETION_ALL_PAGES)
    return az_pages_next(&op->pages, &op->leg, reply->body, err);

  const char *word = prepared->until == AZ_COMPLETION_SETTLED ? az_progress_of(reply->body) : NULL;
  if (!az_progress_running(word)) return AZ_NEXT(CONCLUDE);
  return az_next_call(AZ_LEG_REQUEST, prepared->url, az_poller_wait(&op->poller, word, reply));
}

static struct az_next judge(struct az_op *op, const struct az_reply *reply, struct az_error *err) {
  if (op->prepared.until == AZ_COMPLETION_REGISTRATION) return az_registration_next(&op->poller, reply, err);
  if (op->leg.kind == AZ_LEG_REQUEST) return judge_request(op, reply, err);
  return az_poller_next(&op->poller, &op->leg, reply, err);
}

/* Takes the answer to a leg, once its retries are over. */
static void take_answer(struct az_op *op, const struct az_reply *reply) {
  op->poller.affordable = az_throttle_poll_wait(&op->ops->dispatcher->throttle, &op->call.ticket, &op->share);
  if (op->state == AZ_OP_EXPLAINING) {
    az_last_error_add_resource(&op->last_error, reply->body);
    az_op_finish(op, AZ_OP_FAILED);
    return;
  }

  az_last_error_clear(&op->last_error);
  struct az_error err;
  struct az_next next = judge(op, reply, &err);
  switch (next.kind) {
  case AZ_NEXT_CONCLUDE: conclude(op, reply); break;
  case AZ_NEXT_REFUSED: end_as_refused(op, reply); break;
  case AZ_NEXT_UNSEEN: await_visibility(op, reply); break;
  case AZ_NEXT_FAILED: handle_failure(op, reply); break;
  case AZ_NEXT_OUTWAIT:
    note_reply(op, AZ_OPERATION, reply);
    az_op_start_leg(op, next.leg, next.delay);
    break;
  default: proceed(op, next, &err);
  }
}

/* Registering a provider, once for all the requests that found it missing */

static void on_registered(struct az_op *registration, void *unused) {
  (void)unused;
  const struct az_error *err = az_op_error(registration);
  for (struct az_link *link; (link = az_list_pop(&registration->registration.waiters));) {
    struct az_op *op = AZ_OWNER(link, struct az_op, registration.place);
    if (err) {
      az_last_error_add(&op->last_error, " Registering the provider failed too: %s", err->message);
      az_op_finish(op, AZ_OP_FAILED);
    } else {
      set_state(op, AZ_OP_CALLING);
      az_call_repeat(&op->call, 0);
    }
  }
}

static struct az_op *registration_of(struct az_ops *ops, const char *provider) {
  for (struct az_link *link = az_list_first(&ops->registering); link;
       link = az_list_after(&ops->registering, link)) {
    struct az_op *op = AZ_OWNER(link, struct az_op, link);
    if (az_text_same(op->prepared.id, provider)) return op;
  }

  struct az_request request = az_registration_request(provider);
  request.on_done = on_registered;
  struct az_error ignored; /* the request then fails with Azure's own last error */
  struct az_op *op = az_ops_start(ops, NULL, &request, &ignored);
  if (!op) return NULL;

  op->prepared.until = AZ_COMPLETION_REGISTRATION;
  op->owner.gone = true;
  az_list_append(&ops->registering, &op->link);
  return op;
}

static bool await_registration(struct az_op *op, const struct az_reply *reply) {
  if (op->leg.kind != AZ_LEG_REQUEST || op->prepared.until == AZ_COMPLETION_REGISTRATION) return false;
  if (!op->may_register || op->registration.rounds == MAX_REGISTRATIONS) return false;
  if (az_settings_flag(op->ops->settings, AZ_SKIP_REGISTRATION)) return false;

  AZ_AUTO_TEXT *provider = az_registration_missing(&op->prepared, reply);
  if (!provider || (op->restriction && !az_restriction_covers(op->restriction, provider))) return false;
  struct az_op *registration = registration_of(op->ops, provider);
  if (!registration) return false;

  set_state(op, AZ_OP_AWAITING_REGISTRATION);
  op->registration.rounds++;
  az_list_append(&registration->registration.waiters, &op->registration.place);
  return true;
}

/* Listening to the call */

static void on_sent(struct az_call *call) {
  struct az_op *op = op_of(call);
  if (op->leg.kind == AZ_LEG_REQUEST && op->delivery == AZ_OP_UNSENT) op->delivery = AZ_OP_SENT;
  if (op->leg.kind == AZ_LEG_REQUEST) az_op_enter_activity(op);
  arm_deadline(op);
}

static void handle_fault(struct az_op *op, const struct az_http *http, double retry_after,
                         const struct az_error *fault) {
  if (op->state != AZ_OP_EXPLAINING) az_last_error_note(&op->last_error, fault);

  struct az_retry_case situation = retry_case(op, &op->leg_tally);
  struct az_retry retry = az_retry_fault(&situation, http, retry_after);
  if (obey(op, retry)) return;

  if (retry.uncertain && !op->prepared.repeatable)
    az_last_error_add(&op->last_error, ". The action may have been carried out, so it was not sent again");
  az_op_finish(op, AZ_OP_FAILED);
}

static void on_fault(struct az_call *call, const struct az_http *http, const struct az_error *fault) {
  if (http)
    handle_fault(op_of(call), http, -1, fault);
  else
    az_op_fail(op_of(call), fault);
}

/* Whether a success came with a body that should be JSON and is not: cut off, or a proxy's page. */
static bool is_garbled(const struct az_op *op, const struct az_reply *reply) {
  if (!az_reply_ok(reply) || !reply->body || reply->is_json || is_data_plane(op)) return false;
  if (az_http_content_is(reply->http, "html")) return true;
  if (reply->status == 202 || (op->prepared.method == AZ_DELETE && op->leg.kind == AZ_LEG_REQUEST))
    return false;

  /* A few actions answer with XML or plain text. */
  return op->prepared.method != AZ_POST || op->leg.kind == AZ_LEG_STATUS ||
         az_http_content_is(reply->http, "json");
}

static bool wait_out(struct az_op *op, const struct az_reply *reply) {
  if (await_registration(op, reply)) {
    note_reply(op, az_reply_kind(reply), reply);
    return true;
  }

  struct az_retry_case situation = retry_case(op, &op->leg_tally);
  const char *recent = op->leg.kind == AZ_LEG_REQUEST ? az_op_recent_cause(op, reply) : NULL;
  situation.names_recent = recent != NULL;
  if (!obey(op, az_retry_refusal(&situation, reply))) return false;

  if (op->leg.kind != AZ_LEG_TARGET) note_reply(op, az_reply_kind(reply), reply);
  if (op->leg.kind == AZ_LEG_REQUEST && op->prepared.retry_rules.writes && reply->status < 500)
    az_op_announce(op, recent ? AZ_FOR_RECENT_WRITE : AZ_FOR_REFUSAL, recent);
  return true;
}

static void on_reply(struct az_call *call, const struct az_reply *reply) {
  struct az_op *op = op_of(call);
  az_trace_bodies(wire_of(op), &op->last_error, op->leg.kind == AZ_LEG_REQUEST, reply);
  if (is_garbled(op, reply)) {
    struct az_error fault;
    az_error_set(&fault, AZ_TRANSPORT, "the answer (HTTP %ld) is not valid JSON", reply->status);
    handle_fault(op, reply->http, reply->retry_after, &fault);
  } else if (az_reply_ok(reply) || !wait_out(op, reply)) {
    (op->leg.kind == AZ_LEG_TARGET ? az_op_take_target : take_answer)(op, reply);
  }
}

const struct az_call_listener AZ_OP_LISTENER = {
    .on_sent = on_sent, .on_reply = on_reply, .on_fault = on_fault};

/* Beginning */

void az_op_begin(struct az_op *op) {
  /* The default limit starts with the first request instead: a large stack may queue for longer than that. */
  if (op->prepared.timeout > 0) arm_deadline(op);

  az_op_start_leg(op, az_next_call(AZ_LEG_REQUEST, op->prepared.url, 0).leg, op->prepared.delay);
}

static void on_turn_come(struct az_timer *timer) { az_op_begin(AZ_OWNER(timer, struct az_op, timer)); }

void az_op_pick_up(struct az_op *op, struct az_next next, const struct az_error *err) {
  arm_deadline(op);
  proceed(op, next, err);
}
