/* The provider for resources of Lua types: it turns each of the engine's questions and changes into a call of
 * the host's functions. A record whose own id is lost is refused, never made again or dropped. */
#include "core/providers/lua/lua_provider.h"
#include "core/providers/lua/methods.h"
#include <stdlib.h>

static const struct az_type *find_type(struct az_provider *provider, const struct az_record *record,
                                       struct az_error *err) {
  const struct az_host *host = &az_lua_provider_of(provider)->calls.host;
  const struct az_lua_type *self = host->find(host->context, record->type, err);
  return self ? &self->type : NULL;
}

static bool is_built_in(const struct az_subject *subject, const struct az_subject *parent) {
  (void)parent;
  return az_lua_own_type(subject)->comes_with_container;
}

static bool action_changes(const char *action) {
  (void)action;
  return false;
}

static bool dispose(struct az_provider *provider, const struct az_subject *subject, bool container_goes,
                    struct az_removal *out, struct az_error *err) {
  (void)provider, (void)err;
  bool goes_along = container_goes && az_lua_own_type(subject)->goes_with_container;
  out->kind = goes_along ? AZ_TAKEN_ALONG : AZ_DELETED;
  return true;
}

static bool keep_texts(const json_t **field, const json_t *object, const json_t *names, json_t *holder) {
  if (!object || !names) return true;
  json_t *texts = az_lua_texts(object, names);
  *field = texts;
  return json_array_append_new(holder, texts) == 0;
}

static bool remember(struct az_provider *provider, const struct az_subject *subject,
                     const struct az_write_result *result, struct az_record *record, json_t *holder,
                     struct az_error *err) {
  (void)provider;
  const struct az_lua_type *type = az_lua_own_type(subject);
  return (keep_texts(&record->handles, result ? result->after : NULL, type->handles, holder) &&
          keep_texts(&record->held_by, record->declared, type->held_by, holder)) ||
         az_fail_memory(err);
}

static void cancel(struct az_job *job) {
  az_host_calls_cancel(&az_lua_provider_of(job->provider)->calls, job);
}
static void abandon(struct az_provider *provider) { (void)provider; /* no call is shared */ }

static bool poll_calls(struct az_provider *provider) {
  return az_host_calls_poll(&az_lua_provider_of(provider)->calls);
}

static void close_provider(struct az_provider *provider) {
  az_map_free_vectors(&az_lua_provider_of(provider)->holders);
  free(provider);
}

struct az_provider *az_lua_provider_new(const struct az_run_view *view, struct az_host host,
                                        struct az_error *err) {
  static const struct az_provider_methods methods = {
      .name = AZ_LUA_PROVIDER,
      .find_type = find_type,
      .is_built_in = is_built_in,
      .action_changes = action_changes,
      .read = az_lua_read,
      .ask = az_lua_ask,
      .contents = az_lua_contents,
      .conceal = az_lua_conceal,
      .compare = az_lua_compare,
      .drift = az_lua_drift,
      .new_children = az_lua_new_children,
      .compose = az_lua_compose,
      .dispose = dispose,
      .remember = remember,
      .write = az_lua_write,
      .remove = az_lua_remove,
      .act = az_lua_act,
      .close = close_provider,
  };
  struct az_lua_provider *self = malloc(sizeof *self);
  if (!self) {
    az_fail_memory(err);
    return NULL;
  }

  *self =
      (struct az_lua_provider){.provider = {{az_host_calls_flight, cancel, abandon, poll_calls}, &methods},
                               .view = view,
                               .calls.host = host};
  return &self->provider;
}
