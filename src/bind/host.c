/* Calls from the core back into Lua. */
#include "bind/bind.h"

static const char HOST_KEY = 0;

struct bind_host *bind_enter(lua_State *L) {
  luaL_checkstack(L, 8, NULL);
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &HOST_KEY) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_newuserdatauv(L, sizeof(struct bind_host), 0);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &HOST_KEY);
  }
  struct bind_host *host = lua_touserdata(L, -1);
  lua_pop(L, 1);
  host->active = L;
  return host;
}

static int describe_raised(lua_State *L) {
  luaL_tolstring(L, 1, NULL);
  return 1;
}

bool bind_protect(struct bind_host *host, lua_CFunction function, void *argument, struct az_error *err) {
  lua_State *L = host->active;
  if (!lua_checkstack(L, 3)) return az_fail_memory(err);
  int top = lua_gettop(L);
  lua_pushcfunction(L, describe_raised);
  lua_pushcfunction(L, function);
  lua_pushlightuserdata(L, argument);
  int status = lua_pcall(L, 1, 0, top + 1);
  host->active = L; /* the callback may have entered the core from another coroutine */
  if (status != LUA_OK)
    az_error_set(err, status == LUA_ERRMEM ? AZ_MEMORY : AZ_PROGRAM, "%s",
                 lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "an error that is not text");
  lua_settop(L, top);
  return status == LUA_OK;
}
