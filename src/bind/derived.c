/* What a program needs to keep its derived values from one run to the next: the running stack's records, and
 * a way to leave word in them. lua/azure/program/origins.lua has the rules. Outside a stack there are no
 * records. */
#include "bind/derived.h"
#include "bind/declared.h"
#include "bind/session.h"
#include "core/model/diff/path.h"
#include "core/model/id/id.h"
#include "core/state/keys.h"
#include "core/support/text.h"
#include <string.h>

static struct bind_session *open_session(lua_State *L) {
  struct bind_session *session = bind_enter(L)->context.session;
  return session && session->run ? session : NULL;
}

/* core.records() gives an azure.RecordSummary of each record. */
static int core_records(lua_State *L) {
  const struct bind_session *session = open_session(L);
  lua_newtable(L);
  if (!session) return 1;

  lua_Integer count = 0;
  AZ_EACH_RECORD (&session->state, record) {
    lua_createtable(L, 0, 6);
    bind_set_text(L, "id", record->id);
    bind_set_text(L, "name", record->name);
    bind_set_text(L, "type", record->type);
    bind_set_text(L, "apiVersion", record->api_version);
    bind_set_text(L, "component", record->component);
    bind_set_json(L, "derived", record->derived);
    bind_set_json(L, "moves", record->moves);
    lua_pushboolean(L, !record->seal && az_key_is_wrapped(&session->state.seal));
    lua_setfield(L, -2, "isKeyed");
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

static const struct az_record *check_record(lua_State *L, const struct bind_session *session) {
  const char *id = luaL_checkstring(L, 1);
  const struct az_record *record = session ? az_state_record(&session->state, id) : NULL;
  if (!record) bind_raise(L, "the state holds no %s", id);
  return record;
}

/* core.recordedBody(id) gives the body last applied, with its secrets masked. */
static int core_recorded_body(lua_State *L) {
  const struct az_record *record = check_record(L, open_session(L));
  json_t **masked = bind_new_slot(L);
  if (!(*masked = az_value_mask(record->declared))) bind_raise(L, "out of memory");
  bind_push_json(L, *masked);
  return 1;
}

/* core.recordHolds(id, value) is az_record_holds. */
static int core_record_holds(lua_State *L) {
  const struct bind_session *session = open_session(L);
  const struct az_record *record = check_record(L, session);
  const json_t *value = bind_to_json(L, 2, "the value", BIND_MARKS);
  bool holds;
  if (!az_record_holds(record, az_state_seal(&session->state, record), value, &holds))
    bind_raise(L, "out of memory");
  lua_pushboolean(L, holds);
  return 1;
}

/* core.stateDigest(value) gives a digest that is as safe to store as that of a secret. */
static int core_state_digest(lua_State *L) {
  const struct bind_session *session = open_session(L);
  const json_t *value = bind_to_json(L, 1, "the value", BIND_MARKS);
  char digest[AZ_DIGEST_SIZE + 1];
  if (!session) bind_raise(L, "there is no state");
  if (!az_seal_digest(&session->state.seal, value, digest)) bind_raise(L, "out of memory");
  lua_pushstring(L, digest);
  return 1;
}

/* core.wasApplied(value) gives an AZ_APPLIED Output. */
static int core_was_applied(lua_State *L) {
  json_t *value = bind_to_json(L, 1, "the value", BIND_OUTPUTS);
  lua_getiuservalue(L, -1, 1);
  int kept = lua_gettop(L);
  json_t **output = bind_new_slot(L);
  if (!(*output = az_output_new(AZ_APPLIED, 0, json_incref(value)))) bind_raise(L, "out of memory");
  bind_push_output(L, *output, kept);
  return 1;
}

static struct az_resource *check_resource(lua_State *L, const char *what) {
  return (struct az_resource *)bind_check_resource(L, 1, what);
}

/* core.setDerived(resource, derived) */
static int core_set_derived(lua_State *L) {
  struct az_resource *resource = check_resource(L, "setDerived");
  luaL_checktype(L, 2, LUA_TTABLE);
  json_t *derived = bind_to_json(L, 2, "derived", BIND_PLAIN);
  lua_toclose(L, -1);
  json_decref(resource->derived);
  resource->derived = json_incref(derived);
  return 0;
}

/* core.ignoreChanges(resource, paths) adds to that option. */
static int core_ignore_changes(lua_State *L) {
  struct az_resource *resource = check_resource(L, "ignoreChanges");
  const json_t *paths = bind_to_json(L, 2, "the paths", BIND_PLAIN);
  json_t **patterns = bind_new_slot(L);
  struct az_error err;
  if (!(*patterns = az_patterns_parse(paths, NULL, &err))) bind_raise(L, "%s", err.message);
  if (resource->ignored && json_array_extend(*patterns, resource->ignored) != 0)
    bind_raise(L, "out of memory");
  json_decref(resource->ignored);
  resource->ignored = json_incref(*patterns);
  return 0;
}

/* core.setNote(resource, text) */
static int core_set_note(lua_State *L) {
  struct az_resource *resource = check_resource(L, "setNote");
  struct az_error err;
  if (!az_text_set(&resource->note, &err, "%s", bind_check_text(L, 2, "the note")))
    bind_raise(L, "%s", err.message);
  return 0;
}

/* core.isOnlyRead(resource) tells one that comes from Class.get. */
static int core_is_only_read(lua_State *L) {
  lua_pushboolean(L, check_resource(L, "isOnlyRead")->external);
  return 1;
}

enum { KNOWN = 2, FOUND };

/* `path` ends at the first mark, within which lie the parts of a secret or of an Output. */
static void find_secrets(lua_State *L, const json_t *value, struct az_buf *path, bool is_inside) {
  luaL_checkstack(L, 4, "out of memory");
  const json_t *text = az_mark_of(value) == AZ_SECRET ? az_value_open(value) : NULL;
  if (json_is_string(text)) {
    if (path->failed) bind_raise(L, "out of memory");
    lua_pushlstring(L, json_string_value(text), json_string_length(text));
    if (lua_rawget(L, KNOWN) == LUA_TNIL)
      lua_pop(L, 1);
    else
      lua_setfield(L, FOUND, az_buf_text(path));
    return;
  }

  is_inside |= az_mark_of(value) != AZ_PLAIN;
  size_t size = path->size;
  AZ_EACH_ITEM (value, item) {
    if (!is_inside) az_buf_printf(path, "[%zu]", item_index + 1);
    find_secrets(L, item, path, is_inside);
    az_buf_truncate(path, size);
  }
  AZ_EACH_MEMBER (value, key, member) {
    if (!is_inside) az_buf_printf(path, size ? ".%s" : "%s", key);
    find_secrets(L, member, path, is_inside);
    az_buf_truncate(path, size);
  }
}

/* core.findSecrets(resource, known) gives, by its path in the body, what `known` has for each secret text. */
static int core_find_secrets(lua_State *L) {
  const struct az_resource *resource = check_resource(L, "findSecrets");
  luaL_checktype(L, KNOWN, LUA_TTABLE);
  lua_settop(L, KNOWN);
  lua_newtable(L);
  struct az_buf *path = bind_new_buffer(L);
  lua_toclose(L, -1);
  find_secrets(L, resource->declaration.body, path, false);
  lua_pushvalue(L, FOUND);
  return 1;
}

/* core.afterWrite(id, count) gives an Output that is unknown while the resource with that id is yet to be
 * written, or one that it lies in is yet to be made; or nothing, unless that is among the first `count` that
 * the program declared. Ids are only known once the program has ended, so this is for an `apply`. */
static int core_after_write(lua_State *L) {
  const char *id = luaL_checkstring(L, 1);
  lua_Integer count = luaL_checkinteger(L, 2);
  const struct bind_session *session = open_session(L);
  if (!session) return 0;

  const struct az_map *by_id = &az_run_graph(session->run)->by_id;
  const struct az_vertex *own = az_map_get(by_id, id), *vertex = own ? own : az_id_find_container(by_id, id);
  if (!vertex || (lua_Integer)vertex->position >= count) return 0;

  bind_push_handle(L, vertex->resource->handle);
  int kept = lua_gettop(L);
  json_t **output = bind_new_slot(L);
  json_t *path = own ? json_pack("[s]", "etag") : json_pack("[ss]", "properties", "provisioningState");
  if (!(*output = az_output_new(AZ_REFER, vertex->resource->handle, path))) bind_raise(L, "out of memory");
  bind_push_output(L, *output, kept);
  return 1;
}

void bind_derived_open(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"records", core_records},
                                       {"recordedBody", core_recorded_body},
                                       {"recordHolds", core_record_holds},
                                       {"wasApplied", core_was_applied},
                                       {"setDerived", core_set_derived},
                                       {"setNote", core_set_note},
                                       {"isOnlyRead", core_is_only_read},
                                       {"findSecrets", core_find_secrets},
                                       {"afterWrite", core_after_write},
                                       {"stateDigest", core_state_digest},
                                       {"ignoreChanges", core_ignore_changes},
                                       {NULL, NULL}};
  luaL_setfuncs(L, FUNCTIONS, 0);
}
