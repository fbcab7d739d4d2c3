/* Registering a resource provider with a subscription, once for all the requests that found it missing. */
#include "core/arm/failure.h"
#include "core/arm/internal.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_ROUNDS = 3, REGISTER_SECONDS = 300 };

static const char *const UNREGISTERED[] = {"MissingSubscriptionRegistration",
                                           "MissingRegistrationForResourceProvider",
                                           "SubscriptionNotRegistered", "Subscription Not Registered", NULL};

struct registration {
  struct az_link link, waiters;
  struct az_op *op;
};

static void registration_free(struct registration *registration) {
  az_list_remove(&registration->link);
  az_op_free(registration->op);
  free(registration);
}

void az_registrations_free(struct az_client *client) {
  for (struct az_link *link; (link = az_list_pop(&client->registrations));)
    registration_free(AZ_OWNER(link, struct registration, link));
}

static void on_registered(struct az_op *op, void *context) {
  struct registration *registration = context;
  const struct az_error *err = az_op_error(op);
  for (struct az_link *link; (link = az_list_pop(&registration->waiters));) {
    struct az_op *waiter = AZ_OWNER(link, struct az_op, waiting);
    if (err) {
      az_op_note_more(waiter, " Registering the provider failed too: %s", err->message);
      az_op_fail(waiter);
    } else {
      az_call_repeat(waiter, 0);
    }
  }
  registration_free(registration);
}

/* The message names the namespace that is missing, which need not be the resource's own. */
static const char *namespace_of(const struct az_op *op, const struct az_reply *reply) {
  static const char quoted[] = "namespace '", providers[] = "/providers/";
  const char *message = az_json_text(az_failure_unwrap(reply->body), "message");
  const char *found = message ? strstr(message, quoted) : NULL;
  if (found) return found + strlen(quoted);
  for (const char *at = op->id; (at = strcasestr(at, providers));) found = at += strlen(providers);
  return found;
}

/* "/subscriptions/x/providers/Microsoft.Network", or NULL. */
static char *provider_id(const struct az_op *op, const struct az_reply *reply) {
  static const char prefix[] = "/subscriptions/";
  const char *name = namespace_of(op, reply);
  if (!name || !az_text_starts(op->id, prefix)) return NULL;
  size_t size = strlen(prefix) + strcspn(op->id + strlen(prefix), "/");
  return az_text_format("%.*s/providers/%.*s", (int)size, op->id, (int)strcspn(name, "/'"), name);
}

static struct registration *find_or_start(struct az_client *client, const char *id) {
  const struct az_link *all = &client->registrations;
  for (struct az_link *link = az_list_first(all); link; link = az_list_after(all, link))
    if (az_text_same(AZ_OWNER(link, struct registration, link)->op->id, id))
      return AZ_OWNER(link, struct registration, link);
  struct registration *registration = calloc(1, sizeof *registration);
  struct az_request request = {.method = "POST",
                               .id = id,
                               .action = "register",
                               .api_version = "2019-05-01",
                               .timeout = REGISTER_SECONDS,
                               .repeatable = true,
                               .on_done = on_registered,
                               .context = registration};
  struct az_error ignored; /* the request then fails with Azure's own complaint */
  if (!registration || !(registration->op = az_op_start(client, &request, &ignored))) {
    free(registration);
    return NULL;
  }
  registration->op->registers = true;
  az_list_append(&client->registrations, &registration->link);
  return registration;
}

bool az_registration_join(struct az_op *op, const struct az_reply *reply) {
  if (reply->status != 409 || op->phase != AZ_REQUESTING || op->registers ||
      op->registrations == MAX_ROUNDS || az_settings_flag(&op->client->settings, AZ_SKIP_REGISTRATION))
    return false;
  AZ_AUTO_BUF code = {0};
  az_failure_code(reply->body, &code);
  AZ_AUTO_TEXT *id = az_text_among(code.data, UNREGISTERED) ? provider_id(op, reply) : NULL;
  struct registration *registration = id ? find_or_start(op->client, id) : NULL;
  if (!registration) return false;
  op->registrations++;
  az_op_note_reply(op, AZ_HTTP, reply);
  az_list_append(&registration->waiters, &op->waiting);
  return true;
}

void az_op_on_registration(struct az_op *op, const struct az_reply *reply) {
  const char *state = az_json_text(reply->body, "registrationState");
  if (!az_reply_ok(reply)) {
    az_op_refuse(op, reply);
  } else if (az_text_same(state, "Registered")) {
    az_op_succeed(op, NULL);
  } else {
    char *action = strstr(op->url, "/register?"); /* without it, the URL is the provider's */
    if (action) memmove(action, strchr(action, '?'), strlen(strchr(action, '?')) + 1);
    if (!op->accepted) op->accepted_at = az_clock_now();
    op->accepted = true;
    az_op_note_state(op, state);
    az_call(op, AZ_POLL_RESOURCE, op->url, az_op_poll_delay(op, reply));
  }
}
