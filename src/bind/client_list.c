/* Lists and Resource Graph's queries, as iterators or whole. An iterator raises a failure, since to a `for`
 * loop nil would mean the end. */
#include "bind/catalog.h"
#include "bind/operation.h"
#include "bind/target.h"
#include "core/model/id/id.h"
#include "core/model/id/naming.h"
#include "core/model/id/placement.h"
#include "core/script/listing.h"
#include "core/support/text.h"

#define GRAPH_VERSION "2022-10-01"
#define CURSOR_TYPE "azure.Cursor"

enum { CLIENT = 1, SUBJECT, OPTIONS };

/* An iterator's upvalues, after the client. */
enum { CURSOR = CLIENT + 1, METATABLE, UPVALUE_COUNT = METATABLE };
#define UP lua_upvalueindex

static int collect_cursor(lua_State *L) {
  struct az_series **cursor = luaL_checkudata(L, 1, CURSOR_TYPE);
  if (*cursor) az_series_cancel(*cursor);
  az_series_release(*cursor);
  *cursor = NULL;
  return 0;
}

static int next_item(lua_State *L) {
  struct az_series *const *cursor = lua_touserdata(L, UP(CURSOR));
  struct az_error err;
  for (;;) {
    lua_settop(L, 0);
    json_t **item = bind_new_slot(L);
    if (!*cursor) bind_raise(L, "the iterator has been collected");
    bind_check_client(L, UP(CLIENT));
    bind_enter(L);

    enum az_outcome outcome = az_list_next(*cursor, item, &err);
    if (outcome == AZ_DONE) {
      lua_toclose(L, 1);
      bind_push_answer(L, *item, UP(METATABLE));
      return 1;
    }
    if (outcome == AZ_FAIL) {
      bind_failure(L, &err, *item);
      return lua_error(L);
    }
    bind_await_progress(L, UP(CLIENT), next_item);
  }
}

static int start(lua_State *L, const struct az_request *request, const struct az_list_order *order) {
  static const luaL_Reg METAMETHODS[] = {{"__gc", collect_cursor}, {NULL, NULL}};
  const char *first_path = json_string_value(json_array_get(order->paths, 0));
  bind_push_answer_metatable(L, request->body ? NULL : first_path, request->api_version);
  if (order->whole) {
    struct az_series *series = bind_new_series_operation(L, request);
    az_list_start(series, order);
    return bind_series_started(L, series);
  }

  bind_define_type(L, CURSOR_TYPE, METAMETHODS, NULL);
  lua_pushvalue(L, CLIENT);
  struct az_series **cursor = bind_new_box(L, CURSOR_TYPE, sizeof *cursor, 0);
  az_list_start(*cursor = bind_new_series(L, request), order);
  bind_series_started(L, *cursor);
  lua_rotate(L, -UPVALUE_COUNT, -1);
  lua_pushcclosure(L, next_item, UPVALUE_COUNT);
  return 1;
}

static json_t *new_paths(lua_State *L) {
  json_t **paths = bind_new_slot(L);
  if (!(*paths = json_array())) bind_raise(L, "out of memory");
  return *paths;
}

static void add_path(lua_State *L, json_t *paths, const char *path) {
  if (json_array_append_new(paths, json_string(path)) != 0) bind_raise(L, "out of memory");
}

/* By a path */

static int list_path(lua_State *L, const char *what, bool whole) {
  struct az_request request = {.id = bind_check_text(L, SUBJECT, "path")};
  if (az_text_starts(request.id, "https://") || az_text_starts(request.id, "http://")) {
    request.link = request.id;
    const char *path = strchr(strstr(request.link, "//") + 2, '/');
    request.id = path ? lua_pushlstring(L, path, strcspn(path, "?")) : "/";
  } else if (*request.id != '/') {
    bind_raise(L, "path: must begin with '/', as in /subscriptions/...");
  }
  bind_request_options(L, OPTIONS, what, NULL, &request);

  json_t *paths = new_paths(L);
  add_path(L, paths, request.id);
  return start(L, &request, &(struct az_list_order){.paths = paths, .whole = whole});
}

/* By a class */

/* The part of the path between a parent and the collection, with the names of the singletons on the way. */
static const char *push_way_down(lua_State *L, const struct az_class *class, const char *parent) {
  const char *name = class->type_name, *parent_type = bind_push_type_name(L, parent);
  size_t size = parent_type ? strlen(parent_type) : 0;
  if (!parent_type || !az_text_starts(name, parent_type) || name[size] != '/')
    bind_raise(L, "parent: %s does not lie in %s", class->name, parent);

  const char *way = "";
  for (const char *end; (end = strchr(name + size + 1, '/')); size = (size_t)(end - name)) {
    struct az_error err;
    const char *between = lua_pushlstring(L, name, (size_t)(end - name));
    const struct az_type *type = az_catalog_type(bind_catalog(L), between, NULL, &err);
    if (!type || !az_fixed_name(type)) bind_raise(L, "parent: expected one of the %s", between);
    way = lua_pushfstring(L, "%s%s/%s", way, between + size, az_fixed_name(type));
    luaL_checkstack(L, 4, "out of memory");
  }
  return lua_pushfstring(L, "%s%s", way, name + size);
}

static bool is_child(const struct az_class *class) {
  return strchr(class->type_name, '/') != strrchr(class->type_name, '/');
}

static void add_collection(lua_State *L, json_t *paths, const struct az_class *class, const char *scope) {
  if (az_text_same(class->type_name, AZ_GROUP_TYPE))
    add_path(L, paths, lua_pushfstring(L, "%s/resourcegroups", scope));
  else if (is_child(class))
    add_path(L, paths, lua_pushfstring(L, "%s%s", scope, push_way_down(L, class, scope)));
  else
    add_path(L, paths, lua_pushfstring(L, "%s/providers/%s", scope, class->type_name));
}

static const char *check_segment(lua_State *L, const char *text, const char *what) {
  if (!text || !*text || strchr(text, '/')) bind_raise(L, "%s", what);
  return text;
}

/* An item may be the answer about a subscription, too. */
static const char *subscription_of(lua_State *L, const json_t *item) {
  const char *text = json_is_string(item) ? json_string_value(item) : az_json_text(item, "id");
  if (text && az_id_subscription_size(text) == strlen(text)) text = az_id_name(text);
  return check_segment(L, text, "subscriptions: expected a list of the ids of subscriptions");
}

static const json_t *read_subscriptions(lua_State *L) {
  if (bind_option(L, OPTIONS, "subscriptions", LUA_TTABLE)) {
    const json_t *given = bind_to_json(L, -1, "subscriptions", BIND_PLAIN);
    if (json_object_size(given)) bind_raise(L, "subscriptions: expected a list of the ids of subscriptions");
    return given;
  }

  const char *own = az_client_subscription(bind_check_client(L, CLIENT));
  if (!own)
    bind_raise(L, "the client has no subscription; give it subscriptionId, or the option subscriptions");
  json_t *list = new_paths(L);
  add_path(L, list, own);
  return list;
}

static void add_subscriptions(lua_State *L, json_t *paths, const struct az_class *class, const char *group) {
  const json_t *subscriptions = read_subscriptions(L);
  lua_newtable(L);
  int seen = lua_gettop(L);
  AZ_EACH_ITEM (subscriptions, item) {
    const char *id = subscription_of(L, item);
    char *folded = lua_newuserdatauv(L, strlen(id) + 1, 0);
    az_text_fold(id, strlen(id) + 1, folded);
    if (lua_getfield(L, seen, folded) == LUA_TNIL)
      add_collection(L, paths, class,
                     lua_pushfstring(L, "/subscriptions/%s%s%s", id, group ? "/resourceGroups/" : "",
                                     group ? group : ""));
    lua_pushboolean(L, true);
    lua_setfield(L, seen, folded);
    lua_settop(L, seen);
  }
}

static json_t *paths_of(lua_State *L, const struct az_class *class, const struct az_type *type) {
  json_t *paths = new_paths(L);
  const char *group = bind_text_option(L, OPTIONS, "resourceGroupName", NULL);
  bool is_placed = bind_option(L, OPTIONS, "subscriptions", LUA_TTABLE) || group;
  if (group) check_segment(L, group, "resourceGroupName: expected a name");

  if (bind_option(L, OPTIONS, "parent", LUA_TNONE)) {
    if (is_placed) bind_raise(L, "parent: says where to list, so give no resourceGroupName or subscriptions");
    const char *parent = bind_check_arm_target(L, -1, "parent").id;
    if (!az_id_valid(parent)) bind_raise(L, "parent: expected an id, an answer or a resource");
    add_collection(L, paths, class, parent);
  } else if (is_child(class)) {
    bind_raise(L, "%s is a child resource; give the option parent", class->name);
  } else if (!is_placed && type->readable_scopes == AZ_SCOPE_TENANT) {
    add_collection(L, paths, class, "");
  } else if (group && az_text_same(class->type_name, AZ_GROUP_TYPE)) {
    bind_raise(L, "resourceGroupName: groups lie in no group; read one with client:get");
  } else {
    add_subscriptions(L, paths, class, group);
  }
  return paths;
}

static int list_class(lua_State *L, const struct az_class *class, const char *what, bool whole) {
  static const char *const MORE_OPTIONS[] = {"resourceGroupName", "parent", "subscriptions", "tags", NULL};
  if (az_json_text(class->descriptor, "typeArgument"))
    bind_raise(L, "%s stands for several types; list one, as azure.type(\"%s\")", class->name,
               class->type_name);

  const struct az_type *type = bind_default_type(L, class, NULL);
  struct az_request request = {.id = "/", .api_version = type->api_version};
  bind_request_options(L, OPTIONS, what, MORE_OPTIONS, &request);
  struct az_list_order order = {paths_of(L, class, type),
                                bind_text_map_option(L, OPTIONS, "tags", BIND_PLAIN), whole};
  return start(L, &request, &order);
}

static int list(lua_State *L, const char *what, bool whole) {
  bind_check_client(L, CLIENT);
  lua_settop(L, OPTIONS);
  if (lua_istable(L, SUBJECT)) { /* the class of a provider in Lua */
    lua_pushboolean(L, whole);
    return bind_delegate(L, "listBuiltIn");
  }

  const struct az_class *class = luaL_testudata(L, SUBJECT, BIND_CLASS_TYPE);
  return class ? list_class(L, class, what, whole) : list_path(L, what, whole);
}

int bind_client_list(lua_State *L) { return list(L, "client:list", false); }
int bind_client_list_all(lua_State *L) { return list(L, "client:listAll", true); }

/* Resource Graph */

static void add_scope(lua_State *L, json_t *body, const char *name) {
  if (!bind_option(L, OPTIONS, name, LUA_TTABLE)) return;
  json_t *scope = bind_to_json(L, -1, name, BIND_PLAIN);
  if (!json_array_size(scope)) bind_raise(L, "%s: expected a list of at least one", name);
  if (json_object_set(body, name, scope) != 0) bind_raise(L, "out of memory");
}

static int query(lua_State *L, const char *what, bool whole) {
  static const char *const names[] = {"subscriptions", "managementGroups", "apiVersion", "timeout", NULL};
  bind_check_client(L, CLIENT);
  lua_settop(L, OPTIONS);
  const char *text = bind_check_text(L, SUBJECT, "query");
  bind_check_options(L, OPTIONS, what, names);
  json_t **body = bind_new_slot(L);
  if (!(*body = json_pack("{ss}", "query", text))) bind_raise(L, "out of memory");
  add_scope(L, *body, "subscriptions");
  add_scope(L, *body, "managementGroups");

  json_t *paths = new_paths(L);
  add_path(L, paths, AZ_GRAPH_PROVIDER "/resources");
  struct az_request request = {
      .api_version = lua_pushstring(L, bind_text_option(L, OPTIONS, "apiVersion", GRAPH_VERSION)),
      .body = *body,
      .timeout = bind_timeout_option(L, OPTIONS, 0)};
  return start(L, &request, &(struct az_list_order){.paths = paths, .whole = whole});
}

int bind_client_query(lua_State *L) { return query(L, "client:query", false); }
int bind_client_query_all(lua_State *L) { return query(L, "client:queryAll", true); }
