/* azure.json, azure.null, azure.array and azure.object. */
#include "bind/bind.h"

/* encode(value, { indent = 2 }) */
static int json_encode(lua_State *L) {
  static const char *const names[] = {"indent", NULL};
  luaL_checkany(L, 1);
  lua_settop(L, 2);
  bind_check_options(L, 2, "json.encode", names);
  lua_Integer indent = bind_option(L, 2, "indent", LUA_TNUMBER) ? lua_tointeger(L, -1) : 0;
  if (indent < 0 || indent > JSON_MAX_INDENT) bind_raise(L, "indent: expected 0 to %d", JSON_MAX_INDENT);
  const json_t *value = bind_to_json(L, 1, "value", BIND_PLAIN);
  lua_toclose(L, -1);
  struct az_buf *text = bind_new_buffer(L);
  lua_toclose(L, -1);
  struct az_error err;
  if (!az_json_encode(value, (int)indent, text, &err)) bind_raise(L, "%s", err.message);
  lua_pushlstring(L, text->data, text->size);
  return 1;
}

static int json_decode(lua_State *L) {
  size_t size;
  luaL_checktype(L, 1, LUA_TSTRING);
  const char *text = lua_tolstring(L, 1, &size);
  json_t **slot = bind_new_slot(L);
  lua_toclose(L, -1);
  struct az_error err;
  if (!(*slot = az_json_decode(text, size, &err))) bind_raise(L, "%s", err.message);
  bind_push_json(L, *slot);
  return 1;
}

/* Marks the table with the metatable in the upvalue, or marks a copy if it has a metatable of its own. */
static int mark_table(lua_State *L) {
  lua_settop(L, 1);
  if (!lua_isnil(L, 1)) luaL_checktype(L, 1, LUA_TTABLE);
  if (lua_isnil(L, 1) || lua_getmetatable(L, 1)) {
    lua_newtable(L);
    for (lua_pushnil(L); lua_istable(L, 1) && lua_next(L, 1);) {
      lua_pushvalue(L, -2);
      lua_insert(L, -2);
      lua_rawset(L, -4);
    }
    if (lua_isnil(L, 1)) lua_pop(L, 1);
  }
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_setmetatable(L, -2);
  return 1;
}

static void add_marker(lua_State *L, const char *name, const char *metatable) {
  luaL_newmetatable(L, metatable);
  lua_pushcclosure(L, mark_table, 1);
  lua_setfield(L, -2, name);
}

void bind_json_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"encode", json_encode}, {"decode", json_decode}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  add_marker(L, "array", BIND_ARRAY_TYPE);
  add_marker(L, "object", BIND_OBJECT_TYPE);
  lua_pushlightuserdata(L, NULL);
  lua_setfield(L, -2, "null");
}
