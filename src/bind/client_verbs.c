/* The client's verbs on one resource. Each is a single request where that will do, and otherwise a series. */
#include "bind/catalog.h"
#include "bind/declared.h"
#include "bind/operation.h"
#include "bind/resource.h"
#include "bind/target.h"
#include "core/model/id/id.h"
#include "core/model/schema/answer.h"
#include "core/model/schema/partial.h"
#include "core/model/secrets/classify.h"
#include "core/script/direct.h"
#include "core/script/tagging.h"
#include "core/support/text.h"
#include "core/support/value.h"

enum { CLIENT = 1, TARGET };

static const struct az_resource NO_OPTIONS;

static void check_memory(lua_State *L, bool ok) {
  if (!ok) bind_raise(L, "out of memory");
}

static void begin(lua_State *L, int argument_count) {
  bind_check_client(L, CLIENT);
  lua_settop(L, argument_count);
}

static struct az_request request_for(const char *method, const struct bind_target *target) {
  return (struct az_request){.method = method, .id = target->id, .api_version = target->api_version};
}

static void add_passing_refusals(lua_State *L, const struct az_rules *rules, struct az_request *request) {
  if (rules->passing_count == 0) return;
  size_t count = request->passing_count + rules->passing_count;
  struct az_passing_refusal *all = lua_newuserdatauv(L, count * sizeof *all, 0);

  for (size_t i = 0; i < count; i++)
    all[i] = i < rules->passing_count ? rules->passing[i] : request->passing[i - rules->passing_count];
  request->passing = all;
  request->passing_count = count;
}

/* Gives a write what the catalog knows: the meaning of {}, which fields are secret, which refusals pass, and
 * its turn. */
static int start_write(lua_State *L, const struct az_type *type, struct az_request *request) {
  if (!type) return bind_request_answer(L, request);
  if (request->body) {
    json_t **settled = bind_new_slot(L), **marked = bind_new_slot(L);
    *settled = az_body_settle(type, request->body);
    request->body = *marked = *settled ? az_secrets_of_resource(type, *settled) : NULL;
    check_memory(L, *marked);
  }
  add_passing_refusals(L, type->rules, request);

  struct az_buf *turn = bind_new_buffer(L);
  check_memory(L, az_turn_key(type, request->id, request->body, turn));
  request->turn = turn->data;
  return bind_request_answer(L, request);
}

static int write_body(lua_State *L, const char *method, const char *what) {
  begin(L, 4);
  struct bind_target target = bind_check_arm_target(L, TARGET, what);
  struct az_request request = request_for(method, &target);
  if (!lua_isnil(L, 3) || strcmp(method, "PATCH") != 0) request.body = bind_check_body(L, 3);
  bind_request_options(L, 4, what, NULL, &request);
  return start_write(L, bind_type_of(L, request.id, request.api_version), &request);
}

int bind_client_put(lua_State *L) { return write_body(L, "PUT", "client:put"); }
int bind_client_patch(lua_State *L) { return write_body(L, "PATCH", "client:patch"); }

static struct az_direct_order order_for(lua_State *L, enum az_direct_verb verb,
                                        const struct bind_target *target, const struct az_request *request) {
  const struct az_type *type = bind_type_of(L, request->id, request->api_version);
  return (struct az_direct_order){verb, type ? bind_catalog(L) : NULL, type,
                                  .resource = target->resource ? target->resource : &NO_OPTIONS};
}

/* Pushes an operation whose series has yet to be given its work. */
static struct az_series *new_series(lua_State *L, const struct az_request *request) {
  bind_push_answer_metatable(L, request->id, request->api_version);
  return bind_new_series_operation(L, request);
}

static int start_direct(lua_State *L, const struct az_direct_order *order, const struct az_request *request) {
  if (!order->type) bind_raise(L, "expected the id of a resource or a group, got %s", request->id);
  struct az_series *series = new_series(L, request);
  az_direct_start(series, order);
  return bind_series_started(L, series);
}

/* A caller who gives the query has said what the request is to be. */
static bool follows_rules(const struct az_direct_order *order, const struct az_request *request) {
  return order->type && !request->query && az_direct_is_needed(order, request->id);
}

static const json_t *known_body(lua_State *L, const struct bind_target *target) {
  const json_t *body = json_object_get(target->description, "body");
  if (az_value_holds(body, AZ_UNKNOWN))
    bind_raise(L, "%s " BIND_NEEDS_STACK, bind_check_resource(L, TARGET, "target")->name);
  return body;
}

/* An answer that a built-in provider has given a script says in its metatable what it is about. */
static bool is_built_in_answer(lua_State *L) {
  return lua_istable(L, TARGET) && luaL_getmetafield(L, TARGET, "builtIn") != LUA_TNIL;
}

static struct bind_target check_target(lua_State *L, const char *what) {
  return is_built_in_answer(L) ? (struct bind_target){0} : bind_check_target(L, TARGET, what);
}

/* The verb's other arguments are at indexes 3 and 4. */
static int start_in_lua(lua_State *L, const char *verb, const struct bind_target *target) {
  json_t **inputs = bind_new_slot(L);
  *inputs = target->resource ? az_value_reveal(known_body(L, target)) : json_object();
  check_memory(L, *inputs);

  bind_push_callback(L, "startBuiltIn");
  lua_pushvalue(L, CLIENT);
  lua_pushstring(L, verb);
  lua_pushvalue(L, TARGET);
  bind_push_json(L, *inputs);
  lua_pushboolean(L, bind_as_allowed(L, CLIENT, (struct az_request){0}).read_only);
  lua_pushvalue(L, 3);
  lua_pushvalue(L, 4);
  lua_call(L, 7, 1);
  return 1;
}

int bind_client_get(lua_State *L) {
  begin(L, 4);
  struct bind_target target = check_target(L, "client:get");
  if (!target.id) return start_in_lua(L, "get", &target);

  struct az_request request = request_for("GET", &target);
  bind_request_options(L, 3, "client:get", NULL, &request);
  /* Only children are ever read in another way, and a version of the caller's should spare the catalog. */
  if (!az_id_valid(request.id) || !az_id_parent_size(request.id)) return bind_request_answer(L, &request);

  struct az_direct_order order = order_for(L, AZ_DIRECT_GET, &target, &request);
  if (follows_rules(&order, &request)) return start_direct(L, &order, &request);
  return bind_request_answer(L, &request);
}

int bind_client_delete(lua_State *L) {
  begin(L, 4);
  struct bind_target target = check_target(L, "client:delete");
  const struct az_resource *resource = target.resource ? target.resource : &NO_OPTIONS;
  if (resource->protect || resource->retain)
    bind_raise(L, "%s has the option %s; to delete it all the same, give its id", resource->name,
               resource->protect ? "protect" : "retainOnDelete");
  if (!target.id) return start_in_lua(L, "delete", &target);

  struct az_request request = request_for("DELETE", &target);
  request.timeout = resource->delete_timeout;
  request.retry_on = resource->retry_on;
  bind_request_options(L, 3, "client:delete", NULL, &request);
  struct az_direct_order order = order_for(L, AZ_DIRECT_DELETE, &target, &request);
  if (follows_rules(&order, &request)) return start_direct(L, &order, &request);
  return start_write(L, order.type, &request);
}

int bind_client_create(lua_State *L) {
  begin(L, 4);
  const struct az_resource *resource = bind_check_resource(L, TARGET, "client:create");
  if (lua_getiuservalue(L, TARGET, RESOURCE_SESSION) != LUA_TNIL)
    bind_raise(L, "%s belongs to a stack, which creates it itself", resource->name);
  if (resource->external) bind_raise(L, "%s comes from Class.get, and is never written", resource->name);

  struct bind_target target = bind_check_target(L, TARGET, "client:create");
  if (!target.id) return start_in_lua(L, "create", &target);

  struct az_request request = request_for("PUT", &target);
  request.body = known_body(L, &target);
  request.retry_on = resource->retry_on;
  bind_request_options(L, 3, "client:create", NULL, &request);
  struct az_direct_order order = order_for(L, AZ_DIRECT_CREATE, &target, &request);
  order.lacks_location = json_is_true(json_object_get(target.description, "lacksLocation"));
  return start_direct(L, &order, &request);
}

struct updating {
  const struct az_type *type;
  const struct az_request *request;
};

static bool declare_part(struct az_catalog *catalog, void *context, struct az_findings *findings,
                         struct az_error *err) {
  const struct updating *updating = context;
  const struct az_request *request = updating->request;
  json_auto_t *part =
      az_declare_part(catalog, updating->type, request->id, request->body, NULL, findings, err);
  return part != NULL;
}

static const json_t *check_named_values(lua_State *L, int index, const char *what, const char *expected) {
  const json_t *values = lua_istable(L, index) ? bind_to_json(L, index, what, BIND_MARKS) : NULL;
  if (!values || json_is_array(values))
    bind_raise(L, "%s: expected a table of %s, got %s", what, expected,
               values ? "a list" : bind_type_name(L, index));
  bind_refuse_placeholders(L, values, what);
  if (az_is_object(values)) return values;

  json_t **none = bind_new_slot(L);
  check_memory(L, (*none = json_object()) != NULL);
  return *none;
}

/* What can be told before the resource has been read is the caller's mistake, and raises. */
int bind_client_update(lua_State *L) {
  static const char *const MORE_OPTIONS[] = {"validate", NULL};
  begin(L, 4);
  struct bind_target target = check_target(L, "client:update");
  struct az_request request = request_for("PUT", &target);
  request.body = check_named_values(L, 3, "args", "arguments");
  if (!target.id) {
    if (az_value_holds(request.body, AZ_OUTPUT)) bind_raise(L, "client:update " BIND_NEEDS_STACK);
    json_t **args = bind_new_slot(L);
    check_memory(L, (*args = az_value_reveal(request.body)) != NULL);
    bind_push_json(L, *args);
    lua_replace(L, 3);
    return start_in_lua(L, "update", &target);
  }

  bind_request_options(L, 4, "client:update", MORE_OPTIONS, &request);

  struct az_direct_order order = order_for(L, AZ_DIRECT_UPDATE, &target, &request);
  struct az_resource options = {.retry_on = order.resource->retry_on,
                                .update_timeout = order.resource->update_timeout,
                                .checking = bind_checking_option(L, 4, order.resource->checking)};
  order.resource = &options;
  if (order.type)
    bind_check_arguments(L, "client:update", options.checking, declare_part,
                         &(struct updating){order.type, &request});
  return start_direct(L, &order, &request);
}

int bind_client_tag(lua_State *L) {
  begin(L, 4);
  struct bind_target target = bind_check_arm_target(L, TARGET, "client:tag");
  if (!az_id_valid(target.id))
    bind_raise(L, "client:tag: expected the id of a subscription, a group or a resource");
  struct az_request request = {.id = target.id,
                               .api_version = AZ_RESOURCES_VERSION,
                               .body = check_named_values(L, 3, "tags", "names and values")};
  AZ_EACH_MEMBER (request.body, name, value)
    if (!json_is_string(az_value_open(value)) && !json_is_null(value))
      bind_raise(L, "tags.%s: expected a string, or azure.null to remove it", name);
  bind_request_options(L, 4, "client:tag", NULL, &request);

  bind_push_answer_metatable(L, NULL, NULL);
  struct az_series *series = bind_new_series_operation(L, &request);
  az_tagging_start(series);
  return bind_series_started(L, series);
}

int bind_client_resume(lua_State *L) {
  static const char *const names[] = {"timeout", NULL};
  bind_check_client(L, CLIENT);
  const char *token = bind_check_text(L, 2, "the resume token");
  bind_check_options(L, 3, "client:resume", names);
  double timeout = bind_timeout_option(L, 3, 0);
  struct az_op **box = &bind_new_operation(L, CLIENT)->op;
  bind_push_answer_metatable(L, NULL, NULL);
  bind_expect_answer(L);

  struct az_error err;
  *box = az_op_resume(bind_check_client(L, CLIENT), token, timeout, &err);
  if (!*box && err.kind != AZ_USAGE) *box = az_op_failed(&err);
  return *box ? 1 : bind_failure(L, &err, NULL);
}

int bind_client_wait_until(lua_State *L) {
  bind_check_client(L, CLIENT);
  return bind_delegate(L, "waitUntil");
}

int bind_client_get_secret(lua_State *L) {
  bind_check_client(L, CLIENT);
  return bind_delegate(L, "getSecret");
}
