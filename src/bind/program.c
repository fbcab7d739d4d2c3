/* Running a stack's program, and taking in what it declares. */
#include "bind/declared.h"
#include "bind/running.h"
#include "bind/stack.h"
#include "core/support/value.h"
#include <string.h>

struct bind_session *bind_session_declaring(lua_State *L) {
  struct bind_session *session = bind_enter(L)->context.session;
  if (session && !session->declaring)
    bind_raise(
        L,
        "a resource cannot be declared inside output:apply, where no plan would show it; declare it in the "
        "program, and pass it the Output");
  return session;
}

void bind_session_learn(lua_State *L, const json_t *value) {
  const struct bind_session *session = bind_enter(L)->context.session;
  if (session && !az_redactor_learn(az_run_redactor(session->run), value)) bind_raise(L, "out of memory");
}

void bind_session_add(lua_State *L, struct bind_session *session, int resource) {
  const struct az_resource *declared = bind_check_resource(L, resource, "resource");
  bind_push_handle(L, session->handle);
  lua_setiuservalue(L, resource, RESOURCE_SESSION);
  lua_pushvalue(L, resource);
  bind_session_keep(L, session);
  if (lua_getiuservalue(L, resource, RESOURCE_CLIENT) == LUA_TNIL)
    lua_pop(L, 1);
  else
    bind_session_pin(L, session);
  bind_session_learn(L, declared->declaration.body);
  struct az_error err;
  if (!az_run_add(session->run, declared, &err)) bind_raise(L, "%s", err.message);
}

void bind_session_note_invalid(lua_State *L, const struct bind_session *session, const char *name,
                               const char *text) {
  luaL_checkstack(L, 8, "out of memory");
  bind_push_handle(L, session->handle);
  lua_createtable(L, 0, 3);
  lua_pushstring(L, name);
  lua_setfield(L, -2, "resource");
  lua_pushstring(L, text);
  lua_setfield(L, -2, "text");
  bind_push_caller(L);
  lua_setfield(L, -2, "where");
  lua_setiuservalue(L, -2, SESSION_INVALID);
  lua_pop(L, 1);
}

/* Leaves a slot with the outputs. */
static int take_outputs(lua_State *L, int status, lua_KContext unused) {
  (void)status, (void)unused;
  /* Taking `return nil, err` for a whole program would delete all that it had yet to declare. */
  if (!lua_toboolean(L, -2) && !lua_isnil(L, -1)) return lua_error(L);
  lua_pop(L, 1);
  if (lua_isnil(L, -1)) lua_newtable(L);
  const json_t *outputs = bind_to_json(L, -1, "outputs", BIND_OUTPUTS);
  if (az_mark_of(outputs) == AZ_EMPTY)
    bind_to_json(L, -2, "outputs", BIND_PLAIN);
  else if (!az_is_object(outputs))
    luaL_error(L, "a program returns nothing, or a table of outputs by name");
  return 1;
}

/* Lua 5.4.4 goes on with a stale pointer if the stack moves during a __concat, such as an Output's. A
 * coroutine's small stack often grows, or is shrunk by the collector; room that a frame below holds stops
 * both. */
enum { PROGRAM_STACK_SLOTS = 2048 };

/* Under protection. */
static int call_program(lua_State *L) {
  const struct bind_session *session = lua_touserdata(L, 1);
  luaL_checkstack(L, PROGRAM_STACK_SLOTS, "out of memory");
  bind_push_callback(L, "runProgram");
  bind_push_running(L, session);
  lua_pushvalue(L, 2);
  lua_setfield(L, -2, "isExport");
  lua_callk(L, 1, 2, 0, take_outputs);
  return take_outputs(L, LUA_OK, 0);
}

/* Pushes nil and the error for the message on top, which may be longer than an az_error holds. */
static void push_program_error(lua_State *L, const struct bind_session *session, enum az_kind kind) {
  const char *message = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "the program failed";
  struct az_buf *clean = bind_new_buffer(L);
  if (!az_redact(az_run_redactor(session->run), message, clean)) bind_raise(L, "out of memory");
  int invalid = lua_gettop(L) + 1;
  if (bind_session_push(L, session, SESSION_INVALID) == LUA_TTABLE) {
    lua_getfield(L, invalid, "text");
    if (strstr(message, lua_tostring(L, -1))) kind = AZ_VALIDATION;
  }
  lua_pushnil(L);
  bind_push_error(L, &(struct az_error){.kind = kind}, NULL);
  lua_pushstring(L, clean->data);
  lua_setfield(L, -2, "message");
  static const char *const fields[] = {"resource", "where", NULL};
  for (size_t i = 0; kind == AZ_VALIDATION && fields[i]; i++) {
    lua_getfield(L, invalid, fields[i]);
    lua_setfield(L, -2, fields[i]);
  }
}

static int end_program(lua_State *L, int status, lua_KContext unused) {
  (void)unused;
  struct bind_session *session = lua_touserdata(L, 1);
  session->declaring = false;
  session->host->context = session->outer;
  bind_check_open_session(L, 1);
  if (status != LUA_OK && status != LUA_YIELD) {
    push_program_error(L, session, status == LUA_ERRMEM ? AZ_MEMORY : AZ_PROGRAM);
    return 2;
  }

  const json_t *outputs = *(json_t **)lua_touserdata(L, -1);
  bind_session_keep(L, session);
  session->outputs = outputs;
  lua_pushboolean(L, true);
  return 1;
}

/* session:runProgram(isExport) gives true, or nil and the error. It yields when the program waits. */
static int run_program(lua_State *L) {
  struct bind_session *session = bind_check_open_session(L, 1);
  bool is_export = lua_toboolean(L, 2);
  if (bind_session_option(L, session, "program") == LUA_TNIL) bind_raise(L, "this stack has no program");
  lua_settop(L, 1);
  lua_pushcfunction(L, bind_describe_raised);
  lua_pushcfunction(L, call_program);
  lua_pushlightuserdata(L, session);
  lua_pushboolean(L, is_export);

  session->outer = session->host->context;
  session->host->context = bind_session_context(session);
  session->declaring = true;
  return end_program(L, lua_pcallk(L, 2, 1, 2, 0, end_program), 0);
}

void bind_program_open(lua_State *L) {
  static const luaL_Reg methods[] = {{"runProgram", run_program}, {NULL, NULL}};
  bind_add_methods(L, BIND_SESSION_TYPE, methods);
}
