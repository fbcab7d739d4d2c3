/* azure.id: the parts of a resource's id. The userdata holds the text, and works each part out when asked. */
#include "core/model/id/id.h"
#include "bind/bind.h"
#include "core/support/text.h"

static const char *check_id(lua_State *L, int index) { return luaL_checkudata(L, index, BIND_ID_TYPE); }

/* Pushes the id that the first `size` bytes are, or nil for none. */
static int push_id(lua_State *L, const char *text, size_t size) {
  if (size == 0)
    lua_pushnil(L);
  else
    memcpy(bind_new_box(L, BIND_ID_TYPE, size + 1, 0), text, size);
  return 1;
}

static int push_last_name(lua_State *L, const char *id, size_t size) {
  struct az_id_part name = az_id_last_name(id, size);
  if (size == 0)
    lua_pushnil(L);
  else
    lua_pushlstring(L, name.text, name.size);
  return 1;
}

static int push_type(lua_State *L, const char *id) {
  struct az_buf *type = bind_new_buffer(L);
  if (!az_id_append_type(id, type)) bind_raise(L, "out of memory");
  lua_pushlstring(L, type->data, type->size);
  return 1;
}

static int id_index(lua_State *L) {
  enum { SUBSCRIPTION_ID, GROUP_NAME, TYPE, NAME, PARENT, SCOPE };
  static const char *const FIELDS[] = {
      "subscriptionId", "resourceGroupName", "type", "name", "parent", "scope", NULL};
  const char *id = check_id(L, 1), *key = luaL_tolstring(L, 2, NULL);
  int field = 0;
  while (FIELDS[field] && strcmp(FIELDS[field], key) != 0) field++;

  switch (field) {
  case SUBSCRIPTION_ID: return push_last_name(L, id, az_id_subscription_size(id));
  case GROUP_NAME: return push_last_name(L, id, az_id_group_size(id));
  case TYPE: return push_type(L, id);
  case NAME: return push_last_name(L, id, strlen(id));
  case PARENT: return push_id(L, id, az_id_parent_size(id));
  case SCOPE: return push_id(L, id, az_id_scope_size(id));
  default:
    bind_raise(L, "an id has no '%s'; it has subscriptionId, resourceGroupName, type, name, parent and scope",
               key);
  }
}

static int id_tostring(lua_State *L) {
  lua_pushstring(L, check_id(L, 1));
  return 1;
}

static int id_concat(lua_State *L) {
  for (int i = 1; i <= 2; i++) {
    const char *id = luaL_testudata(L, i, BIND_ID_TYPE);
    if (id)
      lua_pushstring(L, id);
    else
      lua_pushvalue(L, i);
  }
  lua_concat(L, 2);
  return 1;
}

static int id_equals(lua_State *L) {
  lua_pushboolean(L, az_text_same(luaL_testudata(L, 1, BIND_ID_TYPE), luaL_testudata(L, 2, BIND_ID_TYPE)));
  return 1;
}

static bool is_id(const char *text, size_t size) {
  return !bind_text_fault(text, size) && az_id_is_sendable(text);
}

static bool holds_id(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TSTRING && is_id(lua_tostring(L, index), lua_rawlen(L, index));
}

/* core.parseId(value) gives nil for anything but the text of an id. */
static int parse_id(lua_State *L) {
  return holds_id(L, 1) ? push_id(L, lua_tostring(L, 1), lua_rawlen(L, 1)) : push_id(L, NULL, 0);
}

/* core.idNames(value) gives "group/parent/name", or nil as parseId does. */
static int id_names(lua_State *L) {
  if (!holds_id(L, 1)) return push_id(L, NULL, 0);
  const char *id = lua_tostring(L, 1);
  size_t size = lua_rawlen(L, 1), subscription = az_id_subscription_size(id);
  push_last_name(L, id, size);
  while ((size = az_id_container_size(id, size)) > subscription) {
    push_last_name(L, id, size);
    lua_pushliteral(L, "/");
    lua_rotate(L, -3, -1);
    lua_concat(L, 3);
  }
  return 1;
}

static int new_id(lua_State *L) {
  const char *text = luaL_testudata(L, 1, BIND_ID_TYPE);
  if (!text) text = bind_check_text(L, 1, "azure.id");
  if (!is_id(text, strlen(text)))
    bind_raise(L, "azure.id: expected the id of a subscription, a group or a resource, such as "
                  "/subscriptions/<id>/resourceGroups/<name>");
  return push_id(L, text, strlen(text));
}

/* core.idWithin(inner, outer) tells whether one text is the other id, or lies in it. */
static int id_within(lua_State *L) {
  const char *inner = luaL_checkstring(L, 1), *outer = luaL_checkstring(L, 2);
  lua_pushboolean(L, az_text_same(inner, outer) || az_id_within(inner, outer));
  return 1;
}

/* These also take a sketch of an id, in which a part that is not known yet may stand for all its start.
 */

static const char *known_part(const char *sketch) { return sketch + strcspn(sketch, "/"); }

/* core.idType(sketch) gives nil for a subscription, or if the part that tells the type is not known. */
static int id_type(lua_State *L) {
  static const char GROUPS[] = "Microsoft.Resources/resourceGroups";
  const char *path = known_part(luaL_checkstring(L, 1));
  push_type(L, path);
  if (!az_id_has_provider(path)) lua_pushstring(L, az_text_same(lua_tostring(L, -1), GROUPS) ? GROUPS : NULL);
  return 1;
}

/* core.idContainer(sketch) gives that of its parent, or else of its scope; nil if that is not known. */
static int id_container(lua_State *L) {
  const char *sketch = luaL_checkstring(L, 1), *path = known_part(sketch);
  size_t size = az_id_container_size(path, strlen(path));
  if (size == 0) return push_id(L, NULL, 0);
  lua_pushlstring(L, sketch, (size_t)(path - sketch) + size);
  return 1;
}

/* core.idGroup(sketch) gives that of the group which it is, or lies in; or nil. */
static int id_group(lua_State *L) {
  const char *sketch = luaL_checkstring(L, 1);
  size_t size = az_id_group_size(sketch);
  if (size == 0) return push_id(L, NULL, 0);
  lua_pushlstring(L, sketch, size);
  return 1;
}

void bind_id_open(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__index", id_index},
                                         {"__tostring", id_tostring},
                                         {"__concat", id_concat},
                                         {"__eq", id_equals},
                                         {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"id", new_id},        {"parseId", parse_id}, {"idWithin", id_within},       {"idGroup", id_group},
      {"idNames", id_names}, {"idType", id_type},   {"idContainer", id_container}, {NULL, NULL}};
  bind_define_type(L, BIND_ID_TYPE, metamethods, NULL);
  luaL_setfuncs(L, functions, 0);
}
