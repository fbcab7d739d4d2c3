/* Which failures pass, and how long each kind is given to do so. A number of attempts set by the user
 * replaces every limit here. */
#include "core/arm/failure.h"
#include "core/arm/internal.h"
#include "core/support/digest.h"
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum {
  FAULT_ATTEMPTS = 10,    /* with one request in five failing, one in ten million fails for good */
  UNREACHED_ATTEMPTS = 4, /* an endpoint that has never answered is more likely wrong than down */
  WRITE_ATTEMPTS = 5,
  LINGERING_SECONDS = 300,
  IMMEDIATE_RETRIES = 3,
  UNTIL_DEADLINE = INT_MAX,
};

/* Someone else is writing the resource or a neighbour, for however long that takes. */
static const char *const BUSY[] = {"AnotherOperationInProgress",
                                   "StorageAccountOperationInProgress",
                                   "ConflictingConcurrentWriteNotAllowed",
                                   "ConcurrentFederatedIdentityCredentialsWritesForSingleManagedIdentity",
                                   "TransientError",
                                   "RetryableError",
                                   "RetryableErrorDueToAnotherOperation",
                                   "ReferencedResourceNotProvisioned",
                                   NULL};
/* These pass within minutes, or never. */
static const char *const LINGERING[] = {"PrincipalNotFound",
                                        "InUseSubnetCannotBeDeleted",
                                        "InUseNetworkSecurityGroupCannotBeDeleted",
                                        "InUseRouteTableCannotBeDeleted",
                                        "NicReservedForAnotherVm",
                                        NULL};

static bool is_among(const char *code, const void *words) { return az_text_among(code, words); }
static bool is_listed(const char *code, const void *array) { return az_json_lists(array, code); }

/* Each provider has its own words for a conflict with work that is under way. */
static bool names_unfinished_work(const char *code, const void *unused) {
  (void)unused;
  return strcasestr(code, "InProgress") || strcasestr(code, "NotProvisioned");
}

static bool names_use(const char *code, const void *unused) {
  (void)unused;
  return strcasestr(code, "InUse");
}

static bool has_code(const struct az_reply *reply, bool (*test)(const char *, const void *),
                     const void *context) {
  const char *header = az_http_header(reply->http, "x-ms-error-code");
  return (header && test(header, context)) || az_failure_any_code(reply->body, test, context);
}

bool az_retry_allowed(const struct az_client *client, int failures, int limit) {
  return failures < (client->options.retry.attempts > 0 ? client->options.retry.attempts : limit);
}

double az_retry_delay(const struct az_client *client, int failures) {
  const struct az_retry_policy *policy = &client->options.retry;
  uint8_t random = 0;
  az_random(&random, sizeof random);
  double jitter = 0.8 + 0.4 * random / UINT8_MAX;
  return fmin(ldexp(policy->delay, failures < 32 ? failures - 1 : 32), policy->max_delay / 1.2) * jitter;
}

/* The server's wait, unless it keeps saying "at once". */
static double delay_for(const struct az_op *op, const struct az_http *http, int failures) {
  double asked = az_http_retry_after(http);
  if (asked > 0 || (asked == 0 && failures <= IMMEDIATE_RETRIES)) return asked;
  return az_retry_delay(op->client, asked == 0 ? failures - IMMEDIATE_RETRIES : failures);
}

static bool retry(struct az_op *op, const struct az_http *http, int *count, int limit) {
  const struct az_call *call = &op->call;
  ++*count;
  bool counted_together = op->client->options.retry.attempts > 0;
  if (!az_retry_allowed(op->client, counted_together ? call->failures + call->refusals : *count, limit))
    return false;
  az_call_repeat(op, delay_for(op, http, *count));
  return true;
}

/* After a failure that leaves it open whether Azure carried the request out. */
static bool retry_uncertain(struct az_op *op, const struct az_http *http) {
  if (op->phase == AZ_REQUESTING) {
    op->uncertain = true;
    if (!op->repeatable) return false;
  }
  /* Azure works on while we cannot see it, so a poll outlasts any outage. */
  bool polling = op->accepted && op->phase != AZ_READ_RESULT;
  return retry(op, http, &op->call.failures, polling ? UNTIL_DEADLINE : FAULT_ATTEMPTS);
}

bool az_retry_fault(struct az_op *op, const struct az_http *http) {
  if (http->result != CURLE_OK && !az_http_transient(http)) return false;
  if (az_http_unsent(http) && !op->client->reached)
    return retry(op, http, &op->call.failures, UNREACHED_ATTEMPTS);
  if (az_http_unsent(http) && !op->accepted) return retry(op, http, &op->call.failures, FAULT_ATTEMPTS);
  if (op->phase == AZ_REQUESTING && !op->repeatable)
    az_op_note_more(op, ". The action may have been carried out, so it was not sent again");
  return retry_uncertain(op, http);
}

static bool retry_throttled(struct az_op *op, const struct az_reply *reply) {
  struct az_call *call = &op->call;
  az_throttle_pause(&call->ticket, delay_for(op, reply->http, call->refusals + 1));
  return retry(op, reply->http, &call->refusals, UNTIL_DEADLINE);
}

static bool is_lingering(const struct az_op *op, const struct az_reply *reply) {
  if (op->retry_on && has_code(reply, is_listed, op->retry_on)) return true;
  if (op->verb == AZ_GET) return false;
  return has_code(reply, is_among, LINGERING) ||
         (reply->status == 409 &&
          (has_code(reply, names_unfinished_work, NULL) || az_http_retry_after(reply->http) >= 0));
}

static bool retry_lingering(struct az_op *op, const struct az_reply *reply) {
  struct az_call *call = &op->call;
  if (call->refused_since == 0) call->refused_since = az_clock_now();
  bool patient = az_clock_now() - call->refused_since < LINGERING_SECONDS;
  return retry(op, reply->http, &call->refusals, patient ? UNTIL_DEADLINE : 0);
}

static bool retry_refusal(struct az_op *op, const struct az_reply *reply) {
  bool requesting = op->phase == AZ_REQUESTING, refused = reply->status / 100 == 4;
  /* A 429 with one of these codes is about one resource, and must not slow the others. */
  if ((reply->status == 429 || (requesting && refused)) && has_code(reply, is_among, BUSY))
    return retry(op, reply->http, &op->call.refusals, UNTIL_DEADLINE);
  if (reply->status == 429) return retry_throttled(op, reply);
  if (requesting && is_lingering(op, reply)) return retry_lingering(op, reply);
  if (requesting && op->outwait_use && has_code(reply, names_use, NULL))
    return retry(op, reply->http, &op->call.refusals, FAULT_ATTEMPTS);
  if (!az_http_transient(reply->http)) return false;
  /* A 503 that names a time to come back is a refusal, so even an action may be sent again. */
  if (reply->status == 503 && !op->accepted && az_http_retry_after(reply->http) >= 0)
    return retry(op, reply->http, &op->call.failures, FAULT_ATTEMPTS);
  return retry_uncertain(op, reply->http);
}

/* What has been retried is noted, for a timeout to quote. */
static bool noted(struct az_op *op, enum az_kind kind, const struct az_reply *reply, bool retried) {
  if (retried && !op->done) az_op_note_reply(op, kind, reply);
  return retried;
}

bool az_retry_refusal(struct az_op *op, const struct az_reply *reply) {
  return noted(op, az_reply_kind(reply), reply, retry_refusal(op, reply));
}

bool az_retry_unseen(struct az_op *op, const struct az_reply *reply) {
  return (reply->status == 404 || reply->status == 403) &&
         noted(op, az_reply_kind(reply), reply, retry(op, reply->http, &op->call.refusals, FAULT_ATTEMPTS));
}

bool az_retry_write(struct az_op *op, const struct az_reply *reply) {
  bool passing = has_code(reply, is_among, BUSY) || has_code(reply, is_listed, op->retry_on);
  if (!passing || !op->repeatable || !az_retry_allowed(op->client, ++op->resends, WRITE_ATTEMPTS))
    return false;
  op->accepted = false;
  az_call(op, AZ_REQUESTING, op->url, az_retry_delay(op->client, op->resends));
  return noted(op, AZ_OPERATION, reply, true);
}
