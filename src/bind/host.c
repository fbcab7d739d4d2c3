/* Calls from the core back into Lua. */
#include "bind/bind.h"

static const char HOST_KEY = 0, REQUIRE_KEY = 1, CALLBACKS_KEY = 2;

enum { MOST_NESTED_CALLBACKS = 10 };

void bind_push_weak_table(lua_State *L, const char *mode) {
  lua_newtable(L);
  lua_newtable(L);
  lua_pushstring(L, mode);
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
}

struct bind_host *bind_enter(lua_State *L) {
  luaL_checkstack(L, 8, "out of memory");
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &HOST_KEY) == LUA_TNIL) {
    lua_pop(L, 1);
    *(struct bind_host *)lua_newuserdatauv(L, sizeof(struct bind_host), 1) = (struct bind_host){0};
    bind_push_weak_table(L, "v");
    lua_setiuservalue(L, -2, 1);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &HOST_KEY);
  }
  struct bind_host *host = lua_touserdata(L, -1);
  lua_pop(L, 1);
  host->active = L;
  return host;
}

lua_Integer bind_new_handle(lua_State *L, int index) {
  index = lua_absindex(L, index);
  lua_Integer handle = ++bind_enter(L)->last_handle;
  lua_rawgetp(L, LUA_REGISTRYINDEX, &HOST_KEY);
  lua_getiuservalue(L, -1, 1);
  lua_pushvalue(L, index);
  lua_rawseti(L, -2, handle);
  lua_pop(L, 2);
  return handle;
}

void bind_push_handle(lua_State *L, lua_Integer handle) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &HOST_KEY);
  lua_getiuservalue(L, -1, 1);
  lua_rawgeti(L, -1, handle);
  lua_replace(L, -3);
  lua_pop(L, 1);
}

void bind_push_callback(lua_State *L, const char *name) {
  luaL_checkstack(L, 8, "out of memory");
  lua_rawgetp(L, LUA_REGISTRYINDEX, &CALLBACKS_KEY);
  lua_getfield(L, -1, name);
  lua_remove(L, -2);
}

static int call_again(lua_State *L, int status, lua_KContext function) {
  (void)status;
  return ((lua_CFunction)function)(L); // NOLINT(performance-no-int-to-ptr): it is meant to hold a pointer
}

void bind_call_waiting(lua_State *L, int argument_count, lua_CFunction again) {
  lua_callk(L, argument_count, 0, (lua_KContext)again, call_again);
}

static int give_all(lua_State *L, int status, lua_KContext unused) {
  (void)status, (void)unused;
  return lua_gettop(L);
}

int bind_delegate(lua_State *L, const char *name) {
  bind_push_callback(L, name);
  lua_insert(L, 1);
  lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, give_all);
  return lua_gettop(L);
}

bool bind_is_requiring(lua_State *L) {
  bind_push_callback(L, "runLoader");
  lua_rawgetp(L, LUA_REGISTRYINDEX, &REQUIRE_KEY);
  lua_Debug frame;
  bool found = false;
  for (int level = 1; !found && lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "f", &frame);
    found = lua_rawequal(L, -1, -2) || lua_rawequal(L, -1, -3);
    lua_pop(L, 1);
  }
  lua_pop(L, 2);
  return found;
}

void bind_host_open(lua_State *L) {
  bind_enter(L);
  lua_getglobal(L, "require"); /* a host may take it away from scripts later */
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &REQUIRE_KEY);

  lua_pushliteral(L, "azure.callbacks");
  lua_call(L, 1, 1);
  luaL_checktype(L, -1, LUA_TTABLE);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &CALLBACKS_KEY);
}

/* A plain table would print as its address. */
int bind_describe_raised(lua_State *L) {
  if (!lua_istable(L, 1) || luaL_getmetafield(L, 1, "__tostring") != LUA_TNIL) {
    luaL_tolstring(L, 1, NULL);
    return 1;
  }

  lua_pushliteral(L, "message");
  if (lua_rawget(L, 1) != LUA_TSTRING) lua_pushliteral(L, "a table with no `message` was raised");
  return 1;
}

bool bind_protect(struct bind_host *host, lua_CFunction function, void *argument, struct az_error *err) {
  lua_State *L = host->active;
  if (!lua_checkstack(L, 3)) return az_fail_memory(err);
  /* Lua's own limit on C calls does not count the core's frames between two callbacks, which may be deep. */
  if (host->callbacks == MOST_NESTED_CALLBACKS)
    return az_fail(err, AZ_LIMIT, "callbacks are nested past the limit of %d levels", MOST_NESTED_CALLBACKS);
  int top = lua_gettop(L);
  lua_pushcfunction(L, bind_describe_raised);
  lua_pushcfunction(L, function);
  lua_pushlightuserdata(L, argument);
  host->callbacks++;
  int status = lua_pcall(L, 1, 0, top + 1);
  host->callbacks--;
  host->active = L; /* the callback may have entered the core from another coroutine */
  if (status != LUA_OK)
    az_error_set(err, status == LUA_ERRMEM ? AZ_MEMORY : AZ_PROGRAM, "%s",
                 lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "an error that is not text");
  lua_settop(L, top);
  return status == LUA_OK;
}
