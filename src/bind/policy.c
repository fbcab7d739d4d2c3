/* A library of Azure Policy documents. lua/azure/policy gives it its public shape. */
#include "bind/policy.h"
#include "bind/catalog.h"
#include "core/language/language.h"
#include "core/language/policy/policy.h"
#include "core/support/text.h"

#define LIBRARY_TYPE "azure.PolicyLibrary"

enum { UV_FINDINGS = 1 }; /* the table for each finding that the library keeps, by its address */

static struct az_policies *check_library(lua_State *L) {
  struct az_policies **box = luaL_checkudata(L, 1, LIBRARY_TYPE);
  if (!*box) bind_raise(L, "the library of policies is closed");
  return *box;
}

static int library_close(lua_State *L) {
  struct az_policies **box = luaL_checkudata(L, 1, LIBRARY_TYPE);
  az_policies_free(*box);
  *box = NULL;
  return 0;
}

static int library_new(lua_State *L) {
  struct az_catalog *catalog = bind_catalog(L);
  struct az_policies **box = bind_new_box(L, LIBRARY_TYPE, sizeof(struct az_policies *), 1);
  lua_newtable(L);
  lua_setiuservalue(L, -2, UV_FINDINGS);
  struct az_error err;
  *box = az_policies_new(catalog, &err);
  return *box ? 1 : bind_raise(L, "%s", err.message);
}

/* Gives it only the two marks that a policy knows. A plan shows those as texts. */
static json_t *with_plain_marks(const json_t *value, const char *key, void *context) {
  (void)key;
  const char *text = json_string_value(value);
  enum az_mark mark = az_mark_of(value);
  if (mark == AZ_EMPTY) return json_object();
  if (mark == AZ_OUTPUT || (text && strstr(text, AZ_UNKNOWN_TEXT))) return az_unknown_new(false);
  if (mark || (text && strstr(text, AZ_SECRET_TEXT))) return az_mark_new(AZ_WITHHELD, NULL);
  return az_value_map(value, with_plain_marks, context);
}

/* Pushes what owns the result. */
static json_t *to_values(lua_State *L, int index, const char *what) {
  const json_t *given = bind_to_json(L, index, what, BIND_OUTPUTS);
  json_t **values = bind_new_slot(L);
  *values = with_plain_marks(given, NULL, NULL);
  if (!*values) bind_raise(L, "out of memory");
  return *values;
}

static json_t *decode(const char *text, size_t size, struct az_error *err) {
  json_t *document = az_template_decode(text, size, err);
  if (!document && err->kind == AZ_USAGE) err->kind = AZ_VALIDATION;
  return document;
}

/* The table, or the JSON text, at index 2. Pushes what owns it. */
static json_t *to_document(lua_State *L, struct az_error *err) {
  if (lua_type(L, 2) != LUA_TSTRING) return bind_to_json(L, 2, "the policy", BIND_PLAIN);

  size_t size;
  const char *text = lua_tolstring(L, 2, &size);
  json_t **document = bind_new_slot(L);
  lua_toclose(L, -1);
  return *document = decode(text, size, err);
}

/* policyDecode(text) */
static int policy_decode(lua_State *L) {
  luaL_checkstring(L, 1);
  lua_settop(L, 1);
  lua_pushvalue(L, 1);
  struct az_error err;
  const json_t *document = to_document(L, &err);
  if (!document) return bind_failure(L, &err, NULL);
  bind_push_json(L, document);
  return 1;
}

/* isUtf8(text): utf8.len would take a tenth of the time that a folder of policies needs to load. */
static int is_utf8(lua_State *L) {
  size_t size;
  const char *text = luaL_checklstring(L, 1, &size);
  lua_pushboolean(L, az_utf8_span(text, size) == size);
  return 1;
}

static int push_success(lua_State *L, bool ok, const struct az_error *err) {
  if (!ok) return bind_failure(L, err, NULL);
  lua_pushboolean(L, true);
  return 1;
}

/* library:add(document, name) */
static int library_add(lua_State *L) {
  struct az_policies *policies = check_library(L);
  const char *name = bind_check_text(L, 3, "the policy's name");
  struct az_error err;
  size_t count = 0;
  const json_t *document = to_document(L, &err);
  if (!document || !az_policies_add(policies, document, name, &count, &err))
    return bind_failure(L, &err, NULL);
  lua_pushinteger(L, (lua_Integer)count);
  return 1;
}

/* library:addAliases(table) */
static int library_add_aliases(lua_State *L) {
  struct az_policies *policies = check_library(L);
  struct az_error err;
  return push_success(L, az_policies_add_aliases(policies, bind_to_json(L, 2, "aliases", BIND_PLAIN), &err),
                      &err);
}

/* library:assign("assigned" | "all" | "one", parameters) */
static int library_assign(lua_State *L) {
  static const char *const WAYS[] = {"assigned", "all", "one", NULL};
  struct az_policies *policies = check_library(L);
  int way = luaL_checkoption(L, 2, NULL, WAYS);
  const json_t *parameters = lua_isnoneornil(L, 3) ? NULL : to_values(L, 3, "parameters");

  struct az_error err;
  bool ok = way == 0   ? az_policies_assign(policies, &err)
            : way == 1 ? az_policies_assign_all(policies, parameters, &err)
                       : az_policies_assign_one(policies, parameters, &err);
  return push_success(L, ok, &err);
}

static void push_kept_findings(lua_State *L, const json_t *findings) {
  lua_getiuservalue(L, 1, UV_FINDINGS);
  lua_createtable(L, (int)json_array_size(findings), 0);
  AZ_EACH_ITEM (findings, finding) {
    if (lua_rawgetp(L, -2, finding) == LUA_TNIL) {
      lua_pop(L, 1);
      bind_push_json(L, finding);
      lua_pushvalue(L, -1);
      lua_rawsetp(L, -4, finding);
    }
    lua_rawseti(L, -2, (lua_Integer)finding_index + 1);
  }
  lua_remove(L, -2);
}

/* library:judge(request) */
static int library_judge(lua_State *L) {
  struct az_policies *policies = check_library(L);
  const json_t *given = to_values(L, 2, "the request");
  struct az_policy_request request = {
      .resource = json_object_get(given, "resource"),
      .api_version = az_json_text(given, "apiVersion"),
      .group = json_object_get(given, "resourceGroup"),
      .subscription = json_object_get(given, "subscription"),
      .group_is_partial = json_is_true(json_object_get(given, "groupIsPartial")),
      .body_is_unknown = json_is_true(json_object_get(given, "bodyIsUnknown")),
      .deletes = json_is_true(json_object_get(given, "deletes")),
      .explains = json_is_true(json_object_get(given, "explains"))};

  struct az_error err;
  json_t **verdict = bind_new_slot(L);
  lua_toclose(L, -1);
  if (!(*verdict = az_policies_judge(policies, &request, &err))) return bind_failure(L, &err, NULL);

  if (!request.explains) {
    lua_createtable(L, 0, 1);
    push_kept_findings(L, json_object_get(*verdict, "findings"));
    lua_setfield(L, -2, "findings");
    return 1;
  }
  if (!az_json_set(verdict, az_value_mask(*verdict), &err)) return bind_failure(L, &err, NULL);
  bind_push_json(L, *verdict);
  return 1;
}

void bind_policy_open(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {
      {"policyLibrary", library_new}, {"policyDecode", policy_decode}, {"isUtf8", is_utf8}, {NULL, NULL}};
  static const luaL_Reg METAMETHODS[] = {{"__gc", library_close}, {"__close", library_close}, {NULL, NULL}};
  static const luaL_Reg METHODS[] = {{"add", library_add},
                                     {"addAliases", library_add_aliases},
                                     {"assign", library_assign},
                                     {"judge", library_judge},
                                     {NULL, NULL}};
  bind_define_type(L, LIBRARY_TYPE, METAMETHODS, METHODS);
  luaL_setfuncs(L, FUNCTIONS, 0);
}
