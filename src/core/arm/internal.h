/* What the files of the client share.
 *
 * An operation is a series of calls, one at a time. call.c takes each through the token, the throttle and the
 * retries; polling.c reads its answer and chooses the next; operation.c begins and ends the whole. */
#ifndef AZ_ARM_INTERNAL_H
#define AZ_ARM_INTERNAL_H

#include "core/arm/client.h"
#include "core/arm/throttle.h"
#include "core/arm/token.h"
#include "core/support/clock.h"
#include "core/support/text.h"

enum { AZ_MAX_AUXILIARY_TENANTS = 3 };

struct az_client {
  struct az_settings settings;
  struct az_client_options options; /* with defaults filled in, but for `retry.attempts`; no `settings` */
  struct az_transport transport;
  struct az_timers timers;
  struct az_throttle throttle;
  struct az_timer throttle_timer;
  struct az_token tokens[1 + AZ_MAX_AUXILIARY_TENANTS], storage_token;
  size_t token_count;
  struct az_redactor *credentials;
  struct az_link running, finished; /* operations; the finished ones have yet to be reported */
  size_t pending, in_flight;
  void *turns; /* a search tree of az_turn */
  struct az_link registrations;
  struct az_buf log; /* lines that have yet to be handed over */
  int step_depth;
  bool calling_out, reached; /* `reached`: ARM has answered at least once */
};

enum az_verb { AZ_GET, AZ_PUT, AZ_PATCH, AZ_POST, AZ_DELETE };

enum az_phase {
  AZ_LOCATING,      /* reading the resource that lends its location */
  AZ_REQUESTING,    /* the request itself, or a further page of it */
  AZ_POLL_STATUS,   /* Azure-AsyncOperation or Operation-Location */
  AZ_POLL_LOCATION, /* Location */
  AZ_POLL_RESOURCE, /* the resource's provisioningState, or its disappearance */
  AZ_READ_RESULT,   /* the work is done, and what it made is being fetched */
  AZ_READ_FAILURE,  /* the work has failed, and the resource says more about that */
};

/* The request that an operation is making now. */
struct az_call {
  const char *url; /* one of the operation's */
  struct az_ticket ticket;
  struct az_transfer *transfer;
  unsigned token_generation;
  int failures, refusals; /* passing faults, and passing refusals such as throttling */
  double refused_since;
  bool token_renewed;
};

struct az_op {
  struct az_client *client; /* NULL once the operation has been reported, or the client freed */
  struct az_link link;      /* in the client's `running` or `finished` */
  struct az_link waiting;   /* in a turn or a registration */
  struct az_timer wake, deadline;
  struct az_call call;
  struct az_turn *turn;
  enum az_verb verb;
  enum az_phase phase;
  enum az_phase follow; /* how an accepted request is followed; AZ_REQUESTING if it needed no following */

  char *id, *action, *url;
  char *status_url, *location_url; /* from Azure, and known to be of our origin */
  char *other_url;                 /* a page, a result, or the source of the location */
  char *location_source;
  struct az_buf body_text;
  json_t *body, *headers, *retry_on;
  const struct az_redactor *redactor;
  double timeout, accepted_at;
  int polls, pages, resends, registrations;
  int sightings; /* of a resource that should be on its way out, with no sign of that */
  bool repeatable, outwait_use, all_pages, read_back, await_state;
  bool registers; /* it registers a provider, and ends when that says Registered */
  bool uncertain; /* an earlier attempt may have been carried out */
  bool promised;  /* the first answer was 202 */
  bool sent, accepted, done, failed, released;

  json_t *result, *details;
  struct az_error *error;   /* while it runs, the last thing that went wrong */
  struct az_error *verdict; /* with its details, the failure that AZ_READ_FAILURE is to explain */
  json_t *verdict_details;
  char *etag;
  char state[48]; /* the last word that Azure used for its progress */
  void (*on_done)(struct az_op *op, void *context);
  void *context;
};

/* A whole answer. `body` is JSON, a string for other text, or NULL. */
struct az_reply {
  const struct az_http *http;
  long status;
  json_t *body;
  bool is_json;
};

static inline bool az_reply_ok(const struct az_reply *reply) { return reply->status / 100 == 2; }
static inline bool az_op_writes(const struct az_op *op) { return op->verb == AZ_PUT || op->verb == AZ_PATCH; }

/* client.c */

/* Keeps a credential out of errors and the log. False when out of memory. */
bool az_client_conceal(struct az_client *client, const char *credential);
/* `op` may be NULL, and so may `fault`. */
void az_client_log(struct az_client *client, const struct az_op *op, const struct az_http *http,
                   const struct az_error *fault);
/* Fills in what all of a client's requests have in common, and starts the transfer. */
struct az_transfer *az_client_transfer(struct az_client *client, struct az_http_request *request,
                                       az_transfer_end *on_end, void *owner, struct az_error *err);

/* operation.c */

const char *az_verb_name(enum az_verb verb);
bool az_verb_parse(const char *name, enum az_verb *out);
/* A running operation that has made no call yet. */
struct az_op *az_op_new(struct az_client *client, const struct az_request *request, struct az_error *err);
/* Starts the clock, unless it is running. */
void az_op_arm_deadline(struct az_op *op);
void az_op_begin(struct az_op *op);
/* Puts the location in the body. */
bool az_op_locate(struct az_op *op, json_t *location, struct az_error *err);
/* Shares `result`, which may be NULL. */
void az_op_succeed(struct az_op *op, json_t *result);
/* Ends it with the error that was noted last. */
void az_op_fail(struct az_op *op);
/* Takes an operation that is done off its client, and tells its owner if `notify`. It may be freed. */
void az_op_report(struct az_op *op, bool notify);

/* report.c */

/* A new reference to `value` without credentials, the caller's secrets or those of the request's body. */
json_t *az_op_redact(const struct az_op *op, const json_t *value);
/* Each notes an error, redacted and naming the request, in place of the one before. */
void az_op_note(struct az_op *op, const struct az_error *err);
void az_op_note_reply(struct az_op *op, enum az_kind kind, const struct az_reply *reply);
void az_op_forget_error(struct az_op *op);
/* Adds to the message of the error that was noted. */
void az_op_note_more(struct az_op *op, const char *format, ...) AZ_PRINTF(2);
/* Notes an error and ends the operation with it. */
void az_op_abort(struct az_op *op, enum az_kind kind, const char *format, ...) AZ_PRINTF(3);
/* The kind of error that a refusal is. */
enum az_kind az_reply_kind(const struct az_reply *reply);
/* False when out of memory. The caller releases `out->body`. */
bool az_reply_read(const struct az_http *http, struct az_reply *out);

/* call.c */

/* Makes the next call after `delay`. */
void az_call(struct az_op *op, enum az_phase phase, const char *url, double delay);
/* Makes the same call again. */
void az_call_repeat(struct az_op *op, double delay);
void az_call_abandon(struct az_op *op);
/* Sends as many waiting calls as may go now. */
void az_calls_dispatch(struct az_client *client);

/* retry.c: each schedules another attempt and gives true, or gives false if none is called for. */

/* After no answer, or one that cannot be read. */
bool az_retry_fault(struct az_op *op, const struct az_http *http);
bool az_retry_refusal(struct az_op *op, const struct az_reply *reply);
/* After a 404 or 403 for something that has only just been made. */
bool az_retry_unseen(struct az_op *op, const struct az_reply *reply);
/* After an accepted write has failed. */
bool az_retry_write(struct az_op *op, const struct az_reply *reply);
/* The wait after that many failures, with jitter. */
double az_retry_delay(const struct az_client *client, int failures);
/* Whether a request that has failed that often has attempts left; `limit` applies if the user set none. */
bool az_retry_allowed(const struct az_client *client, int failures, int limit);

/* reading.c and polling.c: each takes the answer to the operation's call, once retries are over. */

void az_op_on_location(struct az_op *op, const struct az_reply *reply);
void az_op_on_read(struct az_op *op, const struct az_reply *reply);
void az_op_on_reply(struct az_op *op, const struct az_reply *reply);
void az_op_read_location(struct az_op *op);
/* Starts polling in the way that `op->follow` says. */
void az_op_follow(struct az_op *op, double delay);
/* Ends the operation with this answer's body and ETag. */
void az_op_conclude(struct az_op *op, const struct az_reply *reply);
/* Ends it with this answer as the error. */
void az_op_refuse(struct az_op *op, const struct az_reply *reply);
/* Whether a resource's provisioningState says that Azure is still working on it; notes the word. */
bool az_op_provisioning(struct az_op *op, const json_t *resource);
void az_op_note_state(struct az_op *op, const char *state);
double az_op_poll_delay(struct az_op *op, const struct az_reply *reply);

/* stack_failure.c */

/* az_op_fail for an operation that Azure has ended as failed. */
void az_op_fail_explained(struct az_op *op);
void az_op_on_failed_stack(struct az_op *op, const struct az_reply *reply);
/* Puts that failure back, in place of whatever went wrong while explaining it. */
void az_op_restore_verdict(struct az_op *op);

/* turn.c */

/* Gives the operation the turn of that key, or a place in its queue. False when out of memory. */
bool az_turn_join(struct az_op *op, const char *key);
bool az_turn_held(const struct az_op *op);
/* Passes the turn on, or leaves the queue. */
void az_turn_leave(struct az_op *op);

/* registration.c */

/* If the answer says that a provider is not registered, registers it and then repeats the call. */
bool az_registration_join(struct az_op *op, const struct az_reply *reply);
void az_op_on_registration(struct az_op *op, const struct az_reply *reply);
void az_registrations_free(struct az_client *client);

#endif
