/* The userdata of a request, or of a series of them. Its methods leave the waiting to lua/azure/loop. */
#include "bind/operation.h"

#define OPERATION_TYPE "azure.Operation"

enum { UV_CLIENT = 1, UV_ANSWER, UV_LIST, UV_COUNT = UV_LIST };

struct bind_operation *bind_new_operation(lua_State *L, int client) {
  client = lua_absindex(L, client);
  struct bind_operation *box = bind_new_box(L, OPERATION_TYPE, sizeof *box, UV_COUNT);
  lua_pushvalue(L, client);
  lua_setiuservalue(L, -2, UV_CLIENT);
  return box;
}

void bind_expect_answer(lua_State *L) { lua_setiuservalue(L, -2, UV_ANSWER); }

static const struct bind_operation *check_op(lua_State *L, int index) {
  const struct bind_operation *box = luaL_testudata(L, index, OPERATION_TYPE);
  if (!box) bind_raise(L, "expected an operation, got %s", bind_type_name(L, index));
  if (!box->op && !box->series) bind_raise(L, "the operation has been collected");
  return box;
}

static bool is_done(const struct bind_operation *box) {
  return box->op ? az_op_done(box->op) : box->series->done;
}

static bool is_accepted(const struct bind_operation *box) {
  return box->op ? az_op_accepted(box->op) : az_series_accepted(box->series);
}

static const struct az_error *error_of(const struct bind_operation *box) {
  return box->op ? az_op_error(box->op) : box->series->error;
}

static const struct az_response *response_of(const struct bind_operation *box) {
  return box->op ? az_op_response(box->op) : NULL;
}

/* Pushes the client of an operation that is not done. */
static void push_client(lua_State *L, int index) {
  lua_getiuservalue(L, index, UV_CLIENT);
  bind_check_client(L, -1);
}

/* The operation is at index 1. */
static int push_outcome(lua_State *L) {
  const struct bind_operation *box = check_op(L, 1);
  if (error_of(box)) {
    lua_pushnil(L);
    bind_push_error(L, error_of(box), box->op ? az_op_error_details(box->op) : box->series->details);
    return 2;
  }

  if (lua_getiuservalue(L, 1, UV_LIST) != LUA_TNIL) return 1;
  const json_t *result = box->op ? az_op_result(box->op) : box->series->result;
  const struct az_response *response = response_of(box);
  if (response && response->body.size && !result) {
    lua_pushlstring(L, response->body.data, response->body.size);
    return 1;
  }

  /* A result of `false` would pass for a failure. */
  if (!result || json_is_false(result)) result = json_true();
  if (lua_getiuservalue(L, 1, UV_ANSWER) == LUA_TNIL)
    bind_push_json(L, result);
  else
    bind_push_answer(L, result, lua_gettop(L));

  /* A list may be long, so it is not held a second time, as JSON. */
  if (box->series && json_is_array(result)) {
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, 1, UV_LIST);
    json_decref(box->series->result);
    box->series->result = NULL;
  }
  return 1;
}

/* Waits for the operation at index 1. `seconds` is negative for no limit. */
static void await(lua_State *L, double seconds, lua_CFunction again) {
  if (is_done(check_op(L, 1))) return;

  bind_push_callback(L, "awaitRequest");
  lua_pushvalue(L, 1);
  push_client(L, 1);
  if (seconds >= 0) lua_pushnumber(L, seconds);
  bind_call_waiting(L, seconds >= 0 ? 3 : 2, again);
}

static int give_outcome(lua_State *L) {
  if (is_done(check_op(L, 1))) return push_outcome(L);

  struct az_error err;
  az_error_set(&err, AZ_TIMEOUT, "timed out after waiting %g s; the operation goes on",
               bind_check_duration(L, 2, "wait"));
  return bind_failure(L, &err, NULL);
}

static int operation_wait(lua_State *L) {
  await(L, lua_isnoneornil(L, 2) ? -1 : bind_check_duration(L, 2, "wait"), give_outcome);
  return give_outcome(L);
}

static int operation_done(lua_State *L) {
  lua_pushboolean(L, is_done(check_op(L, 1)));
  return 1;
}

static int operation_cancel(lua_State *L) {
  const struct bind_operation *box = check_op(L, 1);
  if (box->op)
    az_op_cancel(box->op);
  else
    az_series_cancel(box->series);
  return 0;
}

static int operation_etag(lua_State *L) {
  await(L, -1, operation_etag);
  const struct bind_operation *box = check_op(L, 1);
  lua_pushstring(L, box->op ? az_op_etag(box->op) : json_string_value(box->series->etag));
  return 1;
}

static int operation_response(lua_State *L) {
  await(L, -1, operation_response);

  const struct az_response *response = response_of(check_op(L, 1));
  if (!response && error_of(check_op(L, 1))) return push_outcome(L);
  if (!response) bind_raise(L, "only an operation from client:request has a response");

  lua_createtable(L, 0, 3);
  lua_pushinteger(L, response->status);
  lua_setfield(L, -2, "status");
  bind_push_json(L, response->headers);
  lua_setfield(L, -2, "headers");
  bind_push_json(L, response->spellings);
  lua_setfield(L, -2, "spellings");
  lua_pushlstring(L, az_buf_text(&response->body), response->body.size);
  lua_setfield(L, -2, "body");
  return 1;
}

static int operation_token(lua_State *L) {
  while (!is_accepted(check_op(L, 1)) && !is_done(check_op(L, 1))) {
    lua_settop(L, 1);
    push_client(L, 1);
    bind_await_progress(L, 2, operation_token);
  }

  struct az_buf *token = bind_new_buffer(L);
  const struct bind_operation *box = check_op(L, 1);
  struct az_error err;
  if (!is_accepted(box) && error_of(box)) return push_outcome(L);
  bool is_saved = box->op ? az_op_save(box->op, token, &err) : az_series_save(box->series, token, &err);
  if (!is_saved) return bind_failure(L, &err, NULL);
  lua_pushlstring(L, token->data, token->size);
  return 1;
}

/* An operation that nobody holds runs on for as long as its client does. */
static int operation_collect(lua_State *L) {
  struct bind_operation *box = luaL_checkudata(L, 1, OPERATION_TYPE);
  az_op_release(box->op);
  az_series_release(box->series);
  *box = (struct bind_operation){0};
  return 0;
}

static int operation_tostring(lua_State *L) {
  const struct bind_operation *box = luaL_checkudata(L, 1, OPERATION_TYPE);
  const char *state = !box->op && !box->series ? "collected"
                      : !is_done(box)          ? "running"
                      : error_of(box)          ? "failed"
                                               : "succeeded";
  lua_pushfstring(L, OPERATION_TYPE " (%s)", state);
  return 1;
}

/* core.clientOf(operation) gives the client of a request, or nothing once that is done. */
static int client_of(lua_State *L) {
  if (is_done(check_op(L, 1))) return 0;
  push_client(L, 1);
  return 1;
}

void bind_operation_open(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__gc", operation_collect},
                                         {"__close", operation_cancel},
                                         {"__tostring", operation_tostring},
                                         {NULL, NULL}};
  static const luaL_Reg methods[] = {{"cancel", operation_cancel},
                                     {"done", operation_done},
                                     {"etag", operation_etag},
                                     {"token", operation_token},
                                     {"response", operation_response},
                                     {"wait", operation_wait},
                                     {NULL, NULL}};
  bind_define_type(L, OPERATION_TYPE, metamethods, methods);
  lua_pushcfunction(L, client_of);
  lua_setfield(L, -2, "clientOf");
}
