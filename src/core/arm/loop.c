/* The turn of the loop. Its cost depends on the transfers in flight and the timers that are due, never on how
 * many operations are waiting. */
#include "core/arm/internal.h"
#include <math.h>
#include <string.h>

static void flush_log(struct az_client *client) {
  struct az_buf lines = client->log;
  client->log = (struct az_buf){0};
  client->calling_out = true;
  for (size_t at = 0; !lines.failed && at < lines.size; at += strlen(lines.data + at) + 1)
    client->options.log(client->options.context, lines.data + at);
  client->calling_out = false;
  az_buf_free(&lines);
}

static void start_due_work(struct az_client *client) {
  az_timers_fire(&client->timers);
  az_calls_dispatch(client);
}

/* Sleeps until one of the clients has something to do. */
static void await_work(struct az_client *const clients[], size_t count, double seconds) {
  struct az_client *watched = NULL;
  double now = az_clock_now();
  for (size_t i = 0; i < count; i++) {
    struct az_client *client = clients[i];
    if (client->timers.earliest) seconds = fmin(seconds, client->timers.earliest->at - now);
    if (!client->transport.active) continue;
    if (watched) seconds = fmin(seconds, AZ_SHARED_WAIT_SECONDS);
    watched = client;
  }
  az_transport_wait(&(watched ? watched : clients[0])->transport, seconds);
}

static void report_finished(struct az_client *client) {
  for (struct az_link *link; (link = az_list_first(&client->finished));)
    az_op_report(AZ_OWNER(link, struct az_op, link), true);
}

void az_clients_step(struct az_client *const clients[], size_t count, double seconds) {
  double deadline = az_clock_now() + seconds;
  for (size_t i = 0; i < count; i++)
    if (clients[i]->calling_out) return;
  for (size_t i = 0; i < count; i++) clients[i]->step_depth++;
  for (size_t i = 0; i < count; i++) {
    start_due_work(clients[i]);
    if (az_list_first(&clients[i]->finished)) deadline = 0;
  }
  if (count) await_work(clients, count, deadline - az_clock_now());
  for (size_t i = 0; i < count; i++) {
    az_transport_run(&clients[i]->transport);
    start_due_work(clients[i]);
    flush_log(clients[i]);
    report_finished(clients[i]);
  }
  for (size_t i = 0; i < count; i++) clients[i]->step_depth--;
}

bool az_client_storage_token(struct az_client *client, const char *refused, struct az_buf *out,
                             struct az_error *err) {
  struct az_token *token = &client->storage_token;
  if (client->calling_out) return az_fail(err, AZ_USAGE, "a client cannot be used from its own callback");
  if (refused && token->value && strcmp(refused, token->value) == 0)
    az_token_refused(token, token->generation, NULL);
  enum az_token_state state;
  client->step_depth++;
  while ((state = az_token_check(token)) == AZ_TOKEN_PENDING) {
    await_work(&client, 1, 1);
    az_transport_run(&client->transport);
    az_timers_fire(&client->timers);
  }
  client->step_depth--;
  if (state == AZ_TOKEN_FAILED) return *err = token->error, false;
  return az_buf_puts(out, token->value) || az_fail_memory(err);
}
