/* The resource userdata, and what a constructor does to make one. */
#include "bind/resource.h"
#include "bind/catalog.h"
#include "bind/declared.h"
#include "bind/running.h"
#include "core/catalog/version.h"
#include "core/graph/output.h"
#include "core/model/schema/lookup.h"
#include "core/model/schema/merge.h"
#include <string.h>

/* A constructor's stack. */
enum { CLASS = 1, NAME, ARGUMENTS, OPTIONS, TAGS, BOX };
enum { LONGEST_NAME = 512 };

const struct az_class *bind_resource_class(lua_State *L, int index) {
  const struct resource_box *box = luaL_testudata(L, index, BIND_RESOURCE_TYPE);
  return box && box->base.value ? box->class : NULL;
}

static const char *check_name(lua_State *L, const struct az_class *class) {
  const char *name = bind_check_text(L, NAME, lua_pushfstring(L, "%s: the logical name", class->name));
  lua_pop(L, 1);
  if (!*name || strlen(name) > LONGEST_NAME)
    bind_raise(L, "%s: a logical name has 1 to %d bytes", class->name, LONGEST_NAME);
  return name;
}

static int declare_enclosed(lua_State *L, const struct az_class *class);
static int get_enclosed(lua_State *L, const struct az_class *class);

/* The callback has given the name, the arguments, the options and the tags. */
static const struct az_class *take_enclosed(lua_State *L, lua_KContext class) {
  for (int index = TAGS; index >= NAME; index--) lua_replace(L, index);
  return (const struct az_class *)class; /* NOLINT(performance-no-int-to-ptr) */
}

static int continue_declaring(lua_State *L, int status, lua_KContext class) {
  (void)status;
  return declare_enclosed(L, take_enclosed(L, class));
}

static int continue_getting(lua_State *L, int status, lua_KContext class) {
  (void)status;
  return get_enclosed(L, take_enclosed(L, class));
}

/* Applies the enclosing components and the transforms to the name, the arguments and the options, pushes
 * the components' tags, and goes on with the constructor. A transform may wait for a lookup. */
static int enclose(lua_State *L, const struct az_class *class, bool external) {
  lua_settop(L, OPTIONS);
  const struct bind_session *session = bind_session_declaring(L);
  check_name(L, class);
  bind_push_running(L, session);
  bool has_components = lua_getfield(L, TAGS, "hasComponents") != LUA_TNIL;
  bool has_transforms = session && bind_session_option(L, session, "transforms") != LUA_TNIL;
  bool has_emulator = session && bind_session_option(L, session, "emulator") != LUA_TNIL;
  lua_settop(L, TAGS);
  if (!has_components && !has_transforms && !(has_emulator && !lua_isnil(L, OPTIONS))) {
    lua_pushnil(L);
    lua_replace(L, TAGS);
    return external ? get_enclosed(L, class) : declare_enclosed(L, class);
  }

  bind_push_callback(L, external ? "encloseRead" : "enclose");
  lua_pushvalue(L, TAGS);
  lua_pushstring(L, class->type_name);
  for (int index = NAME; index <= OPTIONS; index++) lua_pushvalue(L, index);
  lua_KFunction sequel = external ? continue_getting : continue_declaring;
  lua_callk(L, 5, 4, (lua_KContext) class, sequel);
  return sequel(L, LUA_OK, (lua_KContext) class);
}

int bind_resource_declare(lua_State *L, const struct az_class *class) { return enclose(L, class, false); }
int bind_resource_get(lua_State *L, const struct az_class *class) { return enclose(L, class, true); }

static void add_component_tags(lua_State *L, struct az_declaration *declaration) {
  if (lua_isnil(L, TAGS) || !declaration->takes_tags) return;

  const json_t *tags = bind_resource_value(L, BOX, TAGS, "tags");
  bind_refuse_placeholders(L, tags, "tags");
  json_t *body = az_merge_tags(declaration->body, tags);
  if (!body) bind_raise(L, "out of memory");
  json_decref(declaration->body);
  declaration->body = body;
}

static const struct az_type *default_type(lua_State *L, const struct az_class *class,
                                          const struct bind_session *session) {
  if (!session) return bind_default_type(L, class, NULL);

  bind_session_option(L, session, "apiVersions");
  const struct az_type *type = bind_default_type(L, class, lua_tostring(L, -1));
  lua_pop(L, 1);
  return type;
}

static const struct az_type *choose_type(lua_State *L, const struct az_class *class,
                                         struct az_resource *resource, const struct bind_session *session) {
  const char *version = bind_text_option(L, OPTIONS, "apiVersion", class->api_version);
  resource->version_chosen = version != NULL;
  if (!version && session && !resource->external)
    version = az_run_pinned_version(session->run, class->type_name, resource->name, resource->aliases);
  if (!version) return default_type(L, class, session);

  struct az_error err;
  const struct az_type *type =
      resource->version_chosen ? az_catalog_type(bind_catalog(L), class->type_name, version, &err)
                               : az_catalog_type_unretired(bind_catalog(L), class->type_name, version, &err);
  if (!type) bind_raise(L, "%s", err.message);
  if (resource->version_chosen || !az_run_upgrades_api(session->run)) return type;

  const struct az_type *offered = default_type(L, class, session);
  return az_version_compare(offered->api_version, type->api_version) > 0 ? offered : type;
}

static struct resource_box *begin(lua_State *L, const struct az_class *class,
                                  const struct bind_session *session, bool external) {
  struct resource_box *box = bind_new_box(L, BIND_RESOURCE_TYPE, sizeof *box, RESOURCE_UV_COUNT);
  struct az_resource *resource = &box->resource;
  box->class = class;
  lua_pushvalue(L, CLASS);
  lua_setiuservalue(L, BOX, RESOURCE_CLASS);
  bind_push_caller(L);
  resource->where = strdup(lua_tostring(L, -1));
  resource->name = strdup(lua_tostring(L, NAME));
  resource->warnings = json_array();
  if (!resource->where || !resource->name || !resource->warnings) bind_raise(L, "out of memory");
  lua_pop(L, 1);
  resource->external = external;
  resource->checking = session ? session->checking : AZ_CHECK;
  bind_read_first_options(L, BOX, OPTIONS);
  resource->declaration.type = choose_type(L, class, resource, session);
  return box;
}

static int complete(lua_State *L, struct resource_box *box, struct bind_session *session) {
  box->resource.handle = bind_new_handle(L, BOX);
  box->base.value = az_output_of_id(box->resource.handle);
  if (!box->base.value) bind_raise(L, "out of memory");
  bind_running_add(L, session, BOX);
  if (session)
    bind_session_add(L, session, BOX);
  else
    AZ_EACH_ITEM (box->resource.warnings, warning) lua_warning(L, json_string_value(warning), 0);
  lua_pushvalue(L, BOX);
  return 1;
}

/* What azure.template has made brings parameters along, and depends on the scope that it is deployed at. */
static void expand_template(lua_State *L, const struct az_class *class) {
  bind_push_callback(L, "expandTemplate");
  lua_pushvalue(L, ARGUMENTS);
  lua_pushvalue(L, OPTIONS);
  lua_pushstring(L, az_json_text(class->descriptor, "scope"));
  lua_call(L, 3, 2);
  lua_replace(L, OPTIONS);
  lua_replace(L, ARGUMENTS);
}

/* No Lua call is made while the findings are held. */
static bool declare(struct az_catalog *catalog, struct resource_box *box, const json_t *arguments,
                    const json_t *placing, struct az_buf *out_errors, struct az_error *err) {
  struct az_resource *resource = &box->resource;
  struct az_findings findings = {0};
  bool ok = az_declare(catalog, box->class, resource->declaration.type, arguments, placing,
                       &resource->declaration, &findings, err) &&
            (az_resource_judge(resource, &findings, resource->warnings, out_errors) || az_fail_memory(err));
  az_findings_clear(&findings);
  return ok;
}

static int declare_enclosed(lua_State *L, const struct az_class *class) {
  struct bind_session *session = bind_session_declaring(L);
  const char *name = check_name(L, class);
  if (!lua_isnil(L, ARGUMENTS) && !lua_istable(L, ARGUMENTS))
    bind_raise(L, "%s \"%s\": expected a table of arguments, got %s", class->name, name,
               bind_type_name(L, ARGUMENTS));
  struct resource_box *box = begin(L, class, session, false);
  if (box->resource.declaration.type->rules->carries_template) expand_template(L, class);
  const json_t *placing = bind_read_other_options(L, BOX, OPTIONS);
  lua_toclose(L, -1);
  if (lua_isnil(L, ARGUMENTS)) {
    lua_newtable(L);
    lua_replace(L, ARGUMENTS);
  }
  const char *what = lua_pushfstring(L, "%s \"%s\": args", class->name, name);
  const json_t *arguments = bind_resource_value(L, BOX, ARGUMENTS, what);
  lua_toclose(L, -1);
  bind_refuse_placeholders(L, arguments, what);
  bind_refuse_placeholders(L, placing, name);
  bind_session_learn(L, arguments);
  struct az_buf *errors = bind_new_buffer(L);
  lua_toclose(L, -1);
  struct az_error err;
  if (!declare(bind_catalog(L), box, arguments, placing, errors, &err))
    bind_raise(L, "%s \"%s\": %s", class->name, name, err.message);
  add_component_tags(L, &box->resource.declaration);
  if (errors->size == 0) return complete(L, box, session);
  if (session) bind_session_note_invalid(L, session, name, errors->data);
  return bind_raise(L, "%s \"%s\": %s", class->name, name, errors->data);
}

static int get_enclosed(lua_State *L, const struct az_class *class) {
  struct bind_session *session = bind_session_declaring(L);
  const char *name = check_name(L, class);
  struct resource_box *box = begin(L, class, session, true);
  bind_read_other_options(L, BOX, OPTIONS);
  json_t *id = bind_resource_value(L, BOX, ARGUMENTS, "id");
  bind_refuse_placeholders(L, id, "id");
  box->resource.declaration.placement = json_incref(id);
  struct az_error err;
  if (az_mark_of(id) != AZ_OUTPUT && !az_resource_check_id(&box->resource, id, &err))
    bind_raise(L, "%s.get \"%s\": %s", class->name, name, err.message);
  return complete(L, box, session);
}

/* Pushes the Output of an argument that places the resource, unless a property has that name. */
static bool push_path_argument(lua_State *L, int resource, int key) {
  const struct resource_box *box = lua_touserdata(L, resource);
  const struct az_type *type = box->resource.declaration.type;
  if (lua_type(L, key) != LUA_TSTRING || type->provider || az_envelope_has(lua_tostring(L, key)))
    return false;
  if (az_type_has_property(type, lua_tostring(L, key))) return false;

  bind_push_callback(L, "pathArgumentOfResource");
  lua_pushvalue(L, resource);
  lua_pushvalue(L, key);
  bind_push_json(L, box->class->descriptor);
  lua_call(L, 3, 1);
  return !lua_isnil(L, -1);
}

/* An Output never changes, so one `group.name` serves the hundreds of resources that may ask for it. */
static int resource_index(lua_State *L) {
  enum { RESOURCE = 1, KEY, PROPERTIES };
  const struct az_resource *resource = bind_check_resource(L, RESOURCE, "index");
  lua_settop(L, KEY);
  if (lua_getiuservalue(L, RESOURCE, RESOURCE_PROPERTIES) == LUA_TNIL) {
    lua_newtable(L);
    lua_copy(L, -1, PROPERTIES);
    lua_setiuservalue(L, RESOURCE, RESOURCE_PROPERTIES);
  }

  lua_pushvalue(L, KEY);
  if (lua_rawget(L, PROPERTIES) != LUA_TNIL) return 1;

  if (!push_path_argument(L, RESOURCE, KEY))
    bind_push_property(L, RESOURCE, resource->declaration.type, resource->handle, KEY);
  lua_pushvalue(L, KEY);
  lua_pushvalue(L, -2);
  lua_rawset(L, PROPERTIES);
  return 1;
}

static int resource_tostring(lua_State *L) {
  const struct az_resource *resource = bind_check_resource(L, 1, "tostring");
  lua_pushfstring(L, "<%s \"%s\"" BIND_NOT_TEXT, bind_resource_class(L, 1)->name, resource->name);
  return 1;
}

static int resource_concat(lua_State *L) {
  return bind_raise(L, "cannot join a resource to text; join its .id or .name");
}

static int resource_newindex(lua_State *L) {
  return bind_raise(L, "a resource cannot be changed; give the value to its constructor");
}

static int resource_gc(lua_State *L) {
  struct resource_box *box = luaL_checkudata(L, 1, BIND_RESOURCE_TYPE);
  json_decref(box->base.value);
  box->base.value = NULL;
  az_resource_clear(&box->resource);
  return 0;
}

void bind_resource_open(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__index", resource_index},   {"__newindex", resource_newindex},
                                         {"__concat", resource_concat}, {"__tostring", resource_tostring},
                                         {"__gc", resource_gc},         {NULL, NULL}};
  bind_define_type(L, BIND_RESOURCE_TYPE, metamethods, NULL);
}
