/* JSON to Lua values. */
#include "bind/bind.h"

void bind_push_json(lua_State *L, const json_t *value) {
  luaL_checkstack(L, 4, "out of memory");
  if (!value) {
    lua_pushnil(L);
    return;
  }
  switch (json_typeof(value)) {
  case JSON_NULL: lua_pushlightuserdata(L, NULL); break;
  case JSON_TRUE:
  case JSON_FALSE: lua_pushboolean(L, json_is_true(value)); break;
  case JSON_INTEGER: lua_pushinteger(L, json_integer_value(value)); break;
  case JSON_REAL: lua_pushnumber(L, json_real_value(value)); break;
  case JSON_STRING: lua_pushlstring(L, json_string_value(value), json_string_length(value)); break;
  case JSON_ARRAY:
    lua_createtable(L, (int)json_array_size(value), 0);
    AZ_EACH_ITEM (value, item) {
      bind_push_json(L, item);
      lua_rawseti(L, -2, (lua_Integer)item_index + 1);
    }
    luaL_setmetatable(L, BIND_ARRAY_TYPE);
    break;
  case JSON_OBJECT:
    lua_createtable(L, 0, (int)json_object_size(value));
    AZ_EACH_MEMBER (value, key, member) {
      bind_push_json(L, member);
      lua_setfield(L, -2, key);
    }
    if (json_object_size(value) == 0) luaL_setmetatable(L, BIND_OBJECT_TYPE);
  }
}

/* What has an id is a resource, and so is a named item with `properties`, unless it is one of a template. */
static bool is_resource(const json_t *object) {
  const char *id = json_string_value(json_object_get(object, "id"));
  if (id && *id == '/') return true;
  return json_object_get(object, "properties") && json_object_get(object, "name") &&
         !json_object_get(object, "apiVersion");
}

/* The Lua form of `value` is on top. */
static void mark_answers(lua_State *L, const json_t *value, int metatable, bool is_whole) {
  luaL_checkstack(L, 4, "out of memory");
  AZ_EACH_ITEM (value, item) {
    if (!az_json_has_parts(item)) continue;
    lua_rawgeti(L, -1, (lua_Integer)item_index + 1);
    mark_answers(L, item, metatable, false);
    lua_pop(L, 1);
  }
  AZ_EACH_MEMBER (value, key, member) {
    if (!az_json_has_parts(member)) continue;
    lua_getfield(L, -1, key);
    mark_answers(L, member, metatable, false);
    lua_pop(L, 1);
  }

  if (json_object_size(value) == 0 || !(is_whole || is_resource(value))) return;
  lua_pushvalue(L, metatable);
  lua_setmetatable(L, -2);
}

void bind_push_answer(lua_State *L, const json_t *value, int metatable) {
  bind_push_json(L, value);
  mark_answers(L, value, metatable, true);
}

void bind_set_text(lua_State *L, const char *field, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, field);
}

void bind_set_json(lua_State *L, const char *field, const json_t *value) {
  bind_push_json(L, value);
  lua_setfield(L, -2, field);
}
