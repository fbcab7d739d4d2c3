/* The userdata of a Lua type, and the declaring of its resources. */
#include "bind/provider.h"
#include "bind/client.h"
#include "bind/declared.h"
#include "bind/running.h"
#include "core/graph/output.h"
#include "core/model/diff/path.h"
#include "core/providers/lua/changes.h"
#include "core/support/refusal.h"
#include "core/support/value.h"
#include <string.h>

#define LUA_DEFINED_TYPE "azure.LuaType"

enum {
  UV_NAME = 1,
  UV_STABLE,
  UV_SHARED,
  UV_SETTINGS,
  UV_HANDLES,
  UV_HELD_BY,
  UV_REPLACE_ON,
  UV_SECRETS,
  UV_COUNT = UV_SECRETS
};

struct type_box {
  struct az_lua_type defined;
  struct az_class class;
  const json_t *replace_on, *secrets; /* patterns that hold for each of its resources, or NULL */
};

const struct az_lua_type *bind_check_lua_defined_type(lua_State *L, int index) {
  return &((const struct type_box *)luaL_checkudata(L, index, LUA_DEFINED_TYPE))->defined;
}

/* Pushes a slot with the trait's paths as patterns. NULL if it has none. */
static const json_t *patterns_trait(lua_State *L, const char *name) {
  const json_t *texts = bind_texts_option(L, 2, name);
  json_t **patterns = bind_new_slot(L);
  struct az_error err;
  if (json_array_size(texts) > 0 && !(*patterns = az_patterns_parse(texts, NULL, &err)))
    bind_raise(L, "azure.provider: %s: %s", name, err.message);
  lua_remove(L, -2);
  return *patterns;
}

/* core.luaType(name, traits) */
static int new_type(lua_State *L) {
  const char *name = bind_check_text(L, 1, "type");
  luaL_argcheck(L, !strchr(name, '/'), 1, "a Lua type has no slash");
  lua_settop(L, 2);
  struct type_box *box = bind_new_box(L, LUA_DEFINED_TYPE, sizeof *box, UV_COUNT);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, 3, UV_NAME);

  struct az_lua_type *defined = &box->defined;
  az_lua_type_init(defined, name);
  box->class = (struct az_class){.name = name, .type_name = name};
  defined->reads = bind_flag_option(L, 2, "reads", false);
  defined->updates = bind_flag_option(L, 2, "updates", false);
  defined->comes_with_container = bind_flag_option(L, 2, "comesWithContainer", false);
  defined->goes_with_container = bind_flag_option(L, 2, "goesWithContainer", false);
  defined->type.traits.case_sensitive = bind_flag_option(L, 2, "caseSensitive", false);
  defined->type.traits.has_contents = bind_flag_option(L, 2, "hasContents", false);
  defined->type.traits.on_data_plane = bind_flag_option(L, 2, "onDataPlane", false);
  defined->type.traits.removed_by_write = bind_flag_option(L, 2, "removedByWrite", false);
  defined->type.traits.removed_silently = bind_flag_option(L, 2, "removedSilently", false);
  defined->type.traits.grants_access = bind_flag_option(L, 2, "grantsAccess", false);
  defined->type.traits.own_ids = bind_flag_option(L, 2, "ownIds", false);
  defined->type.traits.one_time_secret = bind_flag_option(L, 2, "oneTimeSecret", false);
  defined->type.traits.keeps_name = bind_flag_option(L, 2, "keepsName", false);
  defined->recovers = bind_flag_option(L, 2, "recovers", false);
  defined->sets_back = bind_flag_option(L, 2, "setsBack", false);

  defined->shared = bind_texts_option(L, 2, "shared");
  lua_setiuservalue(L, 3, UV_SHARED);
  defined->settings = bind_texts_option(L, 2, "settings");
  lua_setiuservalue(L, 3, UV_SETTINGS);
  defined->handles = bind_texts_option(L, 2, "handles");
  lua_setiuservalue(L, 3, UV_HANDLES);
  defined->held_by = bind_texts_option(L, 2, "heldBy");
  lua_setiuservalue(L, 3, UV_HELD_BY);
  defined->type.traits.stable = bind_texts_option(L, 2, "stable");
  lua_setiuservalue(L, 3, UV_STABLE);
  box->replace_on = patterns_trait(L, "replaceOn");
  lua_setiuservalue(L, 3, UV_REPLACE_ON);
  box->secrets = patterns_trait(L, "secrets");
  lua_setiuservalue(L, 3, UV_SECRETS);
  return 1;
}

/* The stack of core.declareLuaType. PLACEMENT is an Output of the resource's id, or nil for a key. */
enum { TYPE = 1, NAME, INPUTS, OPTIONS, PLACEMENT, IMPORT, BOX };

static void add_patterns(lua_State *L, json_t **own, const json_t *of_type) {
  if (!*own)
    *own = az_json_share(of_type);
  else if (of_type && json_array_extend(*own, (json_t *)of_type) != 0)
    bind_raise(L, "out of memory");
}

static struct resource_box *begin(lua_State *L, const struct type_box *type) {
  const char *name = bind_check_text(L, NAME, "the logical name");
  struct resource_box *box = bind_new_box(L, BIND_RESOURCE_TYPE, sizeof *box, RESOURCE_UV_COUNT);
  box->class = &type->class;
  lua_pushvalue(L, TYPE);
  lua_setiuservalue(L, BOX, RESOURCE_CLASS);

  struct az_resource *resource = &box->resource;
  resource->declaration.type = &type->defined.type;
  resource->version_chosen = true;
  bind_push_caller(L);
  resource->where = strdup(lua_tostring(L, -1));
  resource->name = strdup(name);
  if (!resource->where || !resource->name) bind_raise(L, "out of memory");

  resource->checking = AZ_CHECK_OFF;
  bind_read_first_options(L, BOX, OPTIONS);
  bind_read_other_options(L, BOX, OPTIONS);
  add_patterns(L, &resource->replace_on, type->replace_on);
  add_patterns(L, &resource->secret_outputs, type->secrets);
  if (lua_toboolean(L, IMPORT)) resource->import = json_incref(bind_to_json(L, IMPORT, "import", BIND_PLAIN));
  return box;
}

static int declare(lua_State *L) {
  lua_settop(L, IMPORT);
  struct bind_session *session = bind_session_declaring(L);
  if (!session && lua_isnil(L, PLACEMENT))
    bind_raise(L, "only a stack's program can declare a resource of a provider");
  struct resource_box *box = begin(L, luaL_checkudata(L, TYPE, LUA_DEFINED_TYPE));
  struct az_resource *resource = &box->resource;

  const char *what = lua_pushfstring(L, "%s \"%s\": args", box->class->name, resource->name);
  const json_t *inputs = bind_resource_value(L, BOX, INPUTS, what);
  if (json_is_array(inputs)) bind_raise(L, "%s: expected names with values, got a list", what);
  if (az_value_holds(inputs, AZ_WITHHELD))
    bind_raise(L, "%s: azure.withheld() is for Azure's own resources", what);
  bind_refuse_placeholders(L, inputs, what);

  resource->declaration.body = az_lua_inputs(inputs, resource->secret_outputs);
  resource->declaration.placement =
      lua_isnil(L, PLACEMENT) ? json_null() : json_incref(bind_resource_value(L, BOX, PLACEMENT, what));
  resource->handle = bind_new_handle(L, BOX);
  box->base.value = resource->declaration.body ? az_output_of_id(resource->handle) : NULL;
  if (!box->base.value) bind_raise(L, "out of memory");

  bind_running_add(L, session, BOX);
  if (session) bind_session_add(L, session, BOX);
  lua_settop(L, BOX);
  return 1;
}

/* core.accessGranted() tells whether the running stack has just given someone a role or an access policy. */
static int access_granted(lua_State *L) {
  const struct bind_session *session = bind_enter(L)->context.session;
  lua_pushboolean(L, session && (az_run_graph(session->run)->notes->causes_removed & AZ_ACCESS_IS_NEW));
  return 1;
}

/* core.holdAnswer(value) gives a slot that holds it as JSON, and raises if it cannot be that. */
static int hold_answer(lua_State *L) {
  const json_t *given = bind_to_json(L, 1, "outputs", BIND_MARKS);
  lua_toclose(L, -1);
  if (az_value_holds(given, AZ_WITHHELD)) bind_raise(L, "outputs: azure.withheld() is no value");

  json_t **answer = bind_new_slot(L);
  *answer = az_lua_inputs(given, NULL);
  if (!*answer) bind_raise(L, "out of memory");
  return 1;
}

/* core.covers(live, wanted) */
static int covers(lua_State *L) {
  lua_settop(L, 2);
  const json_t *live = lua_isnil(L, 1) ? NULL : bind_to_json(L, 1, "live", BIND_PLAIN);
  const json_t *wanted = lua_isnil(L, 2) ? NULL : bind_to_json(L, 2, "wanted", BIND_PLAIN);
  lua_pushboolean(L, az_lua_covers(live, wanted));
  return 1;
}

/* core.graphOf(client) gives Microsoft Graph's endpoint, and the client's longest delay between retries. */
static int graph_of(lua_State *L) {
  const struct az_client *client = bind_check_client(L, 1);
  lua_pushstring(L, az_client_graph_endpoint(client));
  lua_pushnumber(L, az_client_longest_delay(client));
  return 2;
}

void bind_provider_open(lua_State *L) {
  static const luaL_Reg metamethods[] = {{NULL, NULL}};
  static const luaL_Reg functions[] = {{"luaType", new_type},
                                       {"declareLuaType", declare},
                                       {"accessGranted", access_granted},
                                       {"holdAnswer", hold_answer},
                                       {"covers", covers},
                                       {"graphOf", graph_of},
                                       {NULL, NULL}};
  bind_define_type(L, LUA_DEFINED_TYPE, metamethods, NULL);
  luaL_setfuncs(L, functions, 0);
}
