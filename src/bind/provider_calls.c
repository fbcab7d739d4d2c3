/* The core's az_host, by way of the functions of azure.provider.calls. */
#include "bind/client.h"
#include "bind/provider.h"
#include "bind/running.h"
#include "core/providers/lua/lua_provider.h"
#include <stdio.h>
#include <string.h>

/* One visit to Lua: `given` goes in, and `result` comes back. */
struct visit {
  struct bind_session *session;
  const void *given;
  void *result;
};

static bool protect(void *context, lua_CFunction function, const void *given, void *result,
                    struct az_error *err) {
  return bind_session_protect(context, function, &(struct visit){context, given, result}, err);
}

/* Pushes the function and its first argument. */
static const struct visit *prepare(lua_State *L, const char *function) {
  const struct visit *visit = lua_touserdata(L, 1);
  bind_push_callback(L, function);
  bind_push_running(L, visit->session);
  return visit;
}

static int find_protected(lua_State *L) {
  const struct visit *visit = prepare(L, "findForProvider");
  lua_pushstring(L, visit->given);
  lua_call(L, 2, 1);
  if (!lua_isnil(L, -1)) *(const struct az_lua_type **)visit->result = bind_check_lua_defined_type(L, -1);
  return 0;
}

static const struct az_lua_type *find(void *context, const char *type_name, struct az_error *err) {
  const struct az_lua_type *type = NULL;
  if (!protect(context, find_protected, type_name, &type, err)) return NULL;
  if (!type)
    az_error_set(err, AZ_STATE,
                 "its provider, %s, is missing. Define that in the program, or pass it in the stack's option "
                 "`providers`",
                 type_name);
  return type;
}

/* The session has pinned every client that its run knows. */
static void push_client(lua_State *L, const struct bind_session *session, const struct az_client *client) {
  bind_session_push(L, session, SESSION_CLIENTS);
  for (lua_pushnil(L); lua_next(L, -2);) {
    lua_pop(L, 1);
    if (bind_check_client(L, -1) != client) continue;
    lua_remove(L, -2);
    return;
  }
  lua_pop(L, 1);
  lua_pushnil(L);
}

static int start_protected(lua_State *L) {
  const struct visit *visit = prepare(L, "startForProvider");
  const struct az_host_call *call = visit->given;
  static const char *const READS[] = {"read", "contents", "foreign", "recoverable", NULL};
  if (!az_text_among(call->function, READS)) visit->session->host->context.read_only_clients = NULL;
  lua_pushinteger(L, call->number);

  lua_createtable(L, 0, 16);
  bind_set_text(L, "verb", call->function);
  bind_set_text(L, "type", call->type_name);
  bind_set_text(L, "name", call->name);
  bind_set_text(L, "id", call->id);
  bind_set_json(L, "inputs", call->inputs);
  bind_set_json(L, "outputs", call->outputs);
  bind_set_json(L, "applied", call->applied);
  bind_set_json(L, "attempted", call->attempted);
  bind_set_text(L, "importId", call->import_id);
  bind_set_json(L, "recovers", json_boolean(call->recovers));
  lua_pushnumber(L, call->since);
  lua_setfield(L, -2, "since");
  bind_set_json(L, "accessGranted", json_boolean(call->access_granted));
  bind_set_json(L, "importing", json_boolean(call->importing));
  bind_set_json(L, "mayList", json_boolean(call->may_list));
  lua_pushnumber(L, call->timeout);
  lua_setfield(L, -2, "timeout");
  push_client(L, visit->session, call->client);
  lua_setfield(L, -2, "client");
  lua_call(L, 3, 0);
  return 0;
}

static bool start(void *context, const struct az_host_call *call, struct az_error *err) {
  return protect(context, start_protected, call, NULL, err);
}

/* A provider's mistake is not the caller's, so AZ_USAGE is no kind that it can give. */
static enum az_kind kind_named(const char *name) {
  for (enum az_kind kind = AZ_VALIDATION; name && kind <= AZ_CONFLICT; kind++)
    if (strcmp(name, az_kind_name(kind)) == 0) return kind;
  return AZ_PROGRAM;
}

static const char *field_text(lua_State *L, int index, const char *name) {
  return lua_getfield(L, index, name) == LUA_TSTRING ? lua_tostring(L, -1) : "";
}

static void read_failure(lua_State *L, int index, struct az_error *err) {
  enum az_kind kind = kind_named(field_text(L, index, "kind"));
  az_error_set(err, kind, "%s", field_text(L, index, "message"));
  snprintf(err->code, sizeof err->code, "%s", field_text(L, index, "code"));
  snprintf(err->request_id, sizeof err->request_id, "%s", field_text(L, index, "requestId"));
  lua_getfield(L, index, "status");
  err->status = (long)lua_tointeger(L, -1);
}

/* calls.take gives the call's number, its failure, and a slot from core.holdAnswer or true. */
static int take_protected(lua_State *L) {
  struct az_host_result *result = prepare(L, "takeForProvider")->result;
  lua_call(L, 1, 3);
  int failure = lua_gettop(L) - 1, answer = failure + 1;

  result->number = lua_tointeger(L, failure - 1);
  if (lua_istable(L, failure)) read_failure(L, failure, &result->error);
  if (lua_isboolean(L, answer))
    result->answer = json_true();
  else if (!lua_isnil(L, answer))
    result->answer = json_incref(*(json_t **)luaL_checkudata(L, answer, "azure.Slot"));
  return 0;
}

static bool take(void *context, struct az_host_result *out, struct az_error *err) {
  return protect(context, take_protected, NULL, out, err);
}

static int cancel_protected(lua_State *L) {
  lua_pushinteger(L, *(const json_int_t *)prepare(L, "cancelForProvider")->given);
  lua_call(L, 2, 0);
  return 0;
}

static void cancel(void *context, json_int_t number) {
  struct az_error ignored; /* the call is never resumed, which is what matters */
  protect(context, cancel_protected, &number, NULL, &ignored);
}

bool bind_session_add_providers(struct bind_session *session, struct az_error *err) {
  struct az_host host = {session, find, start, take, cancel};
  return az_run_add_provider(session->run, az_lua_provider_new(az_run_view(session->run), host, err), err);
}
