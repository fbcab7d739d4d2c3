/* Lua tables on their way to a request. tables.lua makes them from the input and calls the library. */
#include "fuzz.h"
#include <lauxlib.h>
#include <lualib.h>

int luaopen_azure_core(lua_State *L);

static void require_success(lua_State *L, int status) {
  if (status != LUA_OK) fuzz_fail(lua_tostring(L, -1), __FILE__, __LINE__);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static lua_State *L;
  if (!L) {
    L = luaL_newstate();
    luaL_openlibs(L);
    luaL_requiref(L, "azure.core", luaopen_azure_core, 0);
    require_success(L, luaL_dofile(L, "fuzz/tables.lua"));
  }
  lua_pushvalue(L, -1);
  lua_pushlstring(L, (const char *)data, size);
  require_success(L, lua_pcall(L, 1, 0, 0));
  return 0;
}
