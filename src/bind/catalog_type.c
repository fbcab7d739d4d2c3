/* Shows a type to Lua as plain tables (azure.catalog.Type), shared and cyclic as its schemas are. */
#include "bind/catalog.h"

struct showing {
  int tables; /* stack index of the table that maps a schema's address to its table */
  int queue;  /* stack index of the list of addresses whose tables are still empty */
  bool described;
};

static void set_flag(lua_State *L, const char *key, bool flag) {
  if (!flag) return;
  lua_pushboolean(L, true);
  lua_setfield(L, -2, key);
}

static void set_limit(lua_State *L, const char *key, bool present, long long limit) {
  if (!present) return;
  lua_pushinteger(L, limit);
  lua_setfield(L, -2, key);
}

static void set_schema(lua_State *L, const struct showing *showing, const char *key,
                       const struct az_schema *schema) {
  if (!schema) return;
  if (lua_rawgetp(L, showing->tables, schema) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, showing->tables, schema);
    lua_pushlightuserdata(L, (void *)schema);
    lua_rawseti(L, showing->queue, (lua_Integer)lua_rawlen(L, showing->queue) + 1);
  }
  lua_setfield(L, -2, key);
}

static void set_members(lua_State *L, const struct showing *showing, const char *key,
                        const struct az_property *members, size_t count, const json_t *descriptions) {
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    lua_createtable(L, 0, 2);
    bind_set_text(L, "name", members[i].name);
    set_schema(L, showing, "schema", members[i].schema);
    set_flag(L, "required", members[i].flags & AZ_REQUIRED);
    set_flag(L, "readOnly", members[i].flags & AZ_READ_ONLY);
    set_flag(L, "writeOnly", members[i].flags & AZ_WRITE_ONLY);
    if (descriptions)
      bind_set_text(L, "description", json_string_value(json_object_get(descriptions, members[i].name)));
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, key);
}

static bool fill_schema(lua_State *L, const struct showing *showing, const struct az_schema *schema,
                        struct az_error *err) {
  static const char *const kinds[] = {"any",   "boolean", "integer",  "string", "enum",
                                      "array", "object",  "variants", "union"};
  const json_t *descriptions = NULL;
  if (showing->described && !az_schema_descriptions(schema, &descriptions, err)) return false;
  lua_rawgetp(L, showing->tables, schema);
  bind_set_text(L, "kind", kinds[schema->kind]);
  bind_set_text(L, "name", schema->name);
  bind_set_text(L, "pattern", schema->pattern);
  bind_set_text(L, "discriminator", schema->discriminator);
  set_flag(L, "sensitive", schema->sensitive);
  set_flag(L, "open", schema->open);
  set_limit(L, "min", schema->has_min, schema->min);
  set_limit(L, "max", schema->has_max, schema->max);
  set_schema(L, showing, "item", schema->item);
  if (schema->kind == AZ_SCHEMA_OBJECT || schema->kind == AZ_SCHEMA_VARIANTS)
    set_members(L, showing, "properties", schema->properties, schema->property_count, descriptions);
  if (schema->choices) set_members(L, showing, "choices", schema->choices, schema->choice_count, NULL);
  lua_pop(L, 1);
  return true;
}

static void set_scopes(lua_State *L, const char *key, unsigned scopes) {
  static const char *const names[] = {"tenant", "managementGroup", "subscription", "group", "extension"};
  lua_newtable(L);
  for (size_t bit = 0; bit < sizeof(names) / sizeof(*names); bit++)
    set_flag(L, names[bit], scopes & 1U << bit);
  lua_setfield(L, -2, key);
}

static void set_actions(lua_State *L, const struct showing *showing, const struct az_type *type) {
  lua_createtable(L, (int)type->action_count, 0);
  for (size_t i = 0; i < type->action_count; i++) {
    lua_newtable(L);
    bind_set_text(L, "name", type->actions[i].name);
    set_schema(L, showing, "input", type->actions[i].input);
    set_schema(L, showing, "output", type->actions[i].output);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, "actions");
}

bool bind_push_type(lua_State *L, const struct az_type *type, bool described, struct az_error *err) {
  struct showing showing = {lua_gettop(L) + 1, lua_gettop(L) + 2, described};
  luaL_checkstack(L, LUA_MINSTACK, "out of memory");
  lua_newtable(L);
  lua_newtable(L);
  lua_newtable(L);
  bind_set_text(L, "name", type->name);
  bind_set_text(L, "apiVersion", type->api_version);
  bind_set_text(L, "schemaVersion", type->schema_version);
  set_scopes(L, "readable", type->readable_scopes);
  set_scopes(L, "writable", type->writable_scopes);
  set_schema(L, &showing, "body", type->body);
  set_schema(L, &showing, "nameRule", type->name_rule);
  set_actions(L, &showing, type);
  if (type->rules->written)
    bind_push_json(L, type->rules->written);
  else
    lua_newtable(L);
  lua_setfield(L, -2, "rules");

  bool ok = true;
  for (lua_Integer next = 1; ok && next <= (lua_Integer)lua_rawlen(L, showing.queue); next++) {
    lua_rawgeti(L, showing.queue, next);
    ok = fill_schema(L, &showing, lua_touserdata(L, -1), err);
    lua_pop(L, 1);
  }
  lua_replace(L, showing.tables);
  lua_settop(L, showing.tables);
  return ok;
}
