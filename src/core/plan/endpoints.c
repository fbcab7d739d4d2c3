#include "core/plan/endpoints.h"
#include "core/client/client.h"
#include "core/model/schema/lua_type.h"
#include "core/plan/passes.h"
#include "core/state/endpoint.h"
#include "core/support/text.h"

static const char *own_endpoint(const struct az_record *record) {
  return az_json_text(record->client, "endpoint");
}

static const char *endpoint_of(const struct az_endpoints *endpoints, const struct az_record *record) {
  const char *own = own_endpoint(record);
  return own ? own : json_string_value(endpoints->run->graph->state->endpoint);
}

static bool is_in_use(const struct az_endpoints *endpoints, const char *endpoint) {
  AZ_EACH (endpoints->run->clients, const struct az_client, client)
    if (az_text_same(endpoint, az_client_endpoint(client))) return true;
  return false;
}

/* A place has not moved while some client is still there, nor to where other resources have been all along.
 */
static enum az_sameness compare(const struct az_endpoints *endpoints, const struct az_record *record,
                                const struct az_client *client) {
  const char *then = endpoint_of(endpoints, record), *now = az_client_endpoint(client);
  enum az_sameness sameness = az_endpoints_compare(then, now);
  if (sameness != AZ_MAYBE_MOVED) return sameness;
  return is_in_use(endpoints, then) || az_map_get(&endpoints->recorded, now) ? AZ_OTHER_PLACE
                                                                             : AZ_MAYBE_MOVED;
}

bool az_endpoints_open(struct az_endpoints *endpoints, const struct az_run_context *run,
                       struct az_error *err) {
  const struct az_state *state = run->graph->state;
  const struct az_client *own = run->graph->settings->client;
  const struct az_record *at_home = NULL;
  *endpoints = (struct az_endpoints){.run = run};
  AZ_EACH_RECORD (state, record) {
    const char *endpoint = endpoint_of(endpoints, record);
    if (!own_endpoint(record) && at_home) continue;
    if (!own_endpoint(record)) at_home = record;
    if (endpoint && !az_map_put(&endpoints->recorded, endpoint, record, err)) return false;
  }

  if (!own || !at_home || compare(endpoints, at_home, own) != AZ_OTHER_PLACE) return true;
  return az_fail(
      err, AZ_STATE,
      "the state in %s is for %s, but the client is for %s; use another stack name for another endpoint",
      state->store->description, endpoint_of(endpoints, at_home), az_client_endpoint(own));
}

void az_endpoints_close(struct az_endpoints *endpoints) { az_map_free(&endpoints->recorded); }

static bool reaches(const struct az_endpoints *endpoints, const struct az_record *record,
                    const struct az_client *client) {
  const struct az_client *own = endpoints->run->graph->settings->client;
  if (own_endpoint(record)) return compare(endpoints, record, client) != AZ_OTHER_PLACE;
  return !own || az_text_same(az_client_endpoint(client), az_client_endpoint(own));
}

bool az_endpoints_check(const struct az_endpoints *endpoints, const struct az_record *record,
                        const struct az_client *client, struct az_error *err) {
  if (!record || !client || reaches(endpoints, record, client)) return true;
  const char *endpoint = endpoint_of(endpoints, record);
  return az_fail(
      err, AZ_STATE,
      "%s was made at %s, but is now declared through a client for %s; give it its old client again, "
      "or delete or forget it first",
      record->id, endpoint ? endpoint : "the stack's own endpoint", az_client_endpoint(client));
}

/* The stack's own client may stand in for another of the same endpoint. */
static struct az_client *client_for(const struct az_endpoints *endpoints, const struct az_record *record) {
  struct az_client *own = endpoints->run->graph->settings->client;
  if (!record->client || !own) return own;

  const char *subscription = az_json_text(record->client, "subscription");
  AZ_EACH (endpoints->run->clients, struct az_client, client) {
    const char *its = az_client_subscription(client);
    if (client != own && az_text_same(subscription, its ? its : "") && reaches(endpoints, record, client))
      return client;
  }
  return !own_endpoint(record) || compare(endpoints, record, own) == AZ_SAME_PLACE ? own : NULL;
}

static const struct az_type *type_of(const struct az_endpoints *endpoints, const struct az_record *record,
                                     struct az_error *err) {
  struct az_provider *provider = az_provider_named(endpoints->run, record->provider);
  const struct az_type *type = provider ? provider->methods->find_type(provider, record, err) : NULL;
  if (!provider)
    az_error_set(err, AZ_STATE, "its provider, %s, is not one of this release", record->provider);
  if (!type) az_error_set(err, err->kind, "%s: %s", record->name, err->message);
  return type;
}

bool az_endpoints_subject(const struct az_endpoints *endpoints, const struct az_record *record,
                          struct az_subject *out, struct az_error *err) {
  const struct az_run_settings *settings = endpoints->run->graph->settings;
  *out = (struct az_subject){.id = record->id,
                             .type = type_of(endpoints, record, err),
                             .client = client_for(endpoints, record),
                             .record = record};
  if (!out->type) return false;
  if (out->client || !settings->client) return true;
  return az_fail(err, AZ_STATE,
                 "%s was made through a client for %s; pass that client in the stack's option `clients`",
                 record->id, own_endpoint(record));
}

json_t *az_endpoint_of(const struct az_run_settings *settings, const struct az_client *client) {
  if (client == settings->client) return json_null();
  const char *subscription = az_client_subscription(client), *endpoint = az_client_endpoint(client);
  bool at_home = az_text_same(endpoint, az_client_endpoint(settings->client));
  return json_pack("{s:s, s:s*}", "subscription", subscription ? subscription : "", "endpoint",
                   at_home ? NULL : endpoint);
}

/* Reads the records of one place, one after the other, until it finds a resource. One of a program's
 * own providers lies at no endpoint, and proves nothing. */
struct witness {
  struct az_job job;
  const struct az_endpoints *endpoints;
  const char *endpoint;
  size_t next;
  const struct az_client *asked; /* NULL until one is missed */
};

static enum az_outcome stage_seek(struct az_task *task, struct az_error *err) {
  struct witness *witness = (struct witness *)task;
  const struct az_run_context *run = witness->endpoints->run;
  for (const struct az_vector *records = &run->graph->state->records.values; witness->next < records->count;
       witness->next++) {
    const struct az_record *record = records->items[witness->next];
    if (!record || record->status != AZ_READY || az_is_lua_key(record->id) ||
        !az_text_same(endpoint_of(witness->endpoints, record), witness->endpoint))
      continue;

    struct az_subject subject;
    if (!az_endpoints_subject(witness->endpoints, record, &subject, err)) return AZ_FAIL;
    __attribute__((cleanup(az_read_result_clear))) struct az_read_result read = {0};
    witness->job.provider = az_provider_for(run, subject.type);
    AZ_TRY(witness->job.provider->methods->read(&witness->job, &subject, AZ_LOOK, &read, err));
    if (read.exists) return AZ_DONE;
    witness->asked = subject.client;
  }

  if (!witness->asked) return AZ_DONE;
  return az_refuse(
      err, AZ_STATE,
      "the resources of this stack were made at %s, and none of them is at %s, so that is taken for "
      "another place; nothing was changed. If it is the same one, `up` creates them again, and `destroy` "
      "with force forgets them",
      witness->endpoint, az_client_endpoint(witness->asked));
}

/* An endpoint on another loopback port is only believed to be the same if one of our resources is there. */
bool az_plan_endpoints(struct az_planner *planner, struct az_error *err) {
  const struct az_plan *plan = planner->plan;
  const struct az_endpoints *endpoints = &planner->endpoints;
  bool may_forget = plan->intent.goal == AZ_REFRESH || plan->removals.values.count > 0;
  if (!may_forget || plan->intent.force || !(plan->intent.read || plan->intent.applies)) return true;

  AZ_EACH (endpoints->recorded.values, const struct az_record, record) {
    const struct az_client *client = client_for(endpoints, record);
    if (!client || compare(endpoints, record, client) != AZ_MAYBE_MOVED) continue;

    struct witness *witness = az_loop_allocate(&planner->loop, 1, sizeof *witness, err);
    if (!witness) return false;
    *witness = (struct witness){.endpoints = endpoints, .endpoint = endpoint_of(endpoints, record)};
    if (!az_loop_add(&planner->loop, &witness->job, stage_seek, err)) return false;
  }
  return true;
}
