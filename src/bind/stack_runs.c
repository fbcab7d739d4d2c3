/* The methods of a session that plan and apply. None of them waits. */
#include "bind/declared.h"
#include "bind/stack.h"
#include "core/state/outputs.h"
#include "core/support/value.h"
#include <string.h>

enum { MOST_FAILURES_SHOWN = 20 };

static void push_failure(lua_State *L, const json_t *failure) {
  bind_push_json(L, failure);
  luaL_setmetatable(L, BIND_ERROR_TYPE);
}

static void push_summary(lua_State *L, const json_t *failures) {
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  int count = (int)json_array_size(failures);
  lua_pushfstring(L, "%d failures:", count);
  luaL_addvalue(&text);
  for (int i = 0; i < count && i < MOST_FAILURES_SHOWN; i++) {
    luaL_addstring(&text, "\n");
    luaL_addstring(&text, az_json_text(json_array_get(failures, (size_t)i), "message"));
  }
  if (count > MOST_FAILURES_SHOWN) luaL_addstring(&text, "\nand more; err.failures lists them all");
  luaL_pushresult(&text);
}

int bind_run_failure(lua_State *L, const struct bind_session *session) {
  const json_t *failures = az_run_failures(session->run);
  if (json_array_size(failures) == 0)
    return bind_failure(L, &(struct az_error){.kind = AZ_MEMORY, .message = "out of memory"}, NULL);
  lua_pushnil(L);
  push_failure(L, json_array_get(failures, 0));
  if (json_array_size(failures) > 1) {
    push_summary(L, failures);
    lua_setfield(L, -2, "message");
  }
  lua_createtable(L, (int)json_array_size(failures), 0);
  AZ_EACH_ITEM (failures, failure) {
    push_failure(L, failure);
    lua_rawseti(L, -2, (lua_Integer)failure_index + 1);
  }
  lua_setfield(L, -2, "failures");
  return 2;
}

/* The stack of session:order. */
enum { SESSION = 1, METHOD, OPTIONS };

static const struct method {
  const char *name;
  enum az_goal goal;
  bool applies;
  const char *options[16];
} METHODS[] = {
    {"preview",
     AZ_DEPLOY,
     false,
     {"refresh", "target", "exclude", "replace", "force", "allowReplace", "destroy", "upgradeApi",
      "preflight", "bodies", "interrupt"}},
    {"up",
     AZ_DEPLOY,
     true,
     {"confirm", "allowReplace", "refresh", "target", "exclude", "replace", "lockTimeout", "force", "plan",
      "upgradeApi", "preflight", "bodies", "interrupt"}},
    {"refresh", AZ_REFRESH, true, {"lockTimeout", "bodies", "interrupt"}},
    {"drift", AZ_REFRESH, false, {"accept", "confirm", "lockTimeout", "bodies", "interrupt"}},
    {"destroy",
     AZ_DESTROY,
     true,
     {"confirm", "unattended", "preflight", "force", "target", "exclude", "lockTimeout", "bodies",
      "interrupt"}},
    {"outputs", AZ_EVALUATE, false, {"showSecrets", "interrupt"}},
};

static const struct method *check_method(lua_State *L) {
  for (size_t i = 0; i < sizeof METHODS / sizeof *METHODS; i++)
    if (strcmp(METHODS[i].name, luaL_checkstring(L, METHOD)) == 0) return &METHODS[i];
  bind_raise(L, "a stack has no such method");
}

/* The caller may change its table while the run goes on. */
static void take_options(lua_State *L, const struct method *method) {
  bind_check_options(L, OPTIONS, lua_pushfstring(L, "stack:%s", method->name), method->options);
  lua_newtable(L);
  for (const char *const *name = method->options; *name; name++) {
    bind_option(L, OPTIONS, *name, LUA_TNONE);
    lua_setfield(L, -2, *name);
  }
  lua_copy(L, -1, OPTIONS);
  lua_setiuservalue(L, SESSION, SESSION_CALL);
}

static enum az_outcome confirm(void *context, struct az_error *err) {
  struct bind_session *session = context;
  if (session->consent == BIND_UNASKED) session->consent = BIND_ASKING;
  if (session->consent == BIND_ASKING) return AZ_WAIT;
  if (session->consent == BIND_AGREED) return AZ_DONE;
  if (session->refusal) return az_refuse(err, AZ_PROGRAM, "%s", session->refusal);
  return az_refuse(err, AZ_CANCELLED, "the plan was not confirmed; nothing was changed");
}

/* Lua holds the plan against the project's other stacks meanwhile. */
static enum az_outcome review(void *context) {
  struct bind_session *session = context;
  session->is_reviewing = !session->is_reviewing;
  return session->is_reviewing ? AZ_WAIT : AZ_DONE;
}

/* Lua enters the run in the history meanwhile. */
static enum az_outcome announce(void *context) {
  struct bind_session *session = context;
  session->is_starting = !session->is_starting;
  return session->is_starting ? AZ_WAIT : AZ_DONE;
}

static void read_order(lua_State *L, struct bind_session *session, const struct method *method) {
  bind_option(L, OPTIONS, "interrupt", LUA_TFUNCTION);
  struct az_intent intent = {.goal =
                                 bind_flag_option(L, OPTIONS, "destroy", false) ? AZ_DESTROY : method->goal,
                             .read = bind_flag_option(L, OPTIONS, "refresh", true),
                             .applies = method->applies || bind_flag_option(L, OPTIONS, "accept", false),
                             .seeks_drift = method->goal == AZ_REFRESH && !method->applies,
                             .skips_preflight = !bind_flag_option(L, OPTIONS, "preflight", true),
                             .allow_replace = bind_flag_option(L, OPTIONS, "allowReplace", false),
                             .force = bind_flag_option(L, OPTIONS, "force", false)};
  bool asks = bind_option(L, OPTIONS, "confirm", LUA_TFUNCTION);
  intent.unattended = method->goal == AZ_DESTROY && bind_flag_option(L, OPTIONS, "unattended", !asks);
  intent.targets = bind_texts_option(L, OPTIONS, "target");
  bind_session_keep(L, session);
  intent.replaced = bind_texts_option(L, OPTIONS, "replace");
  bind_session_keep(L, session);
  intent.excluded = bind_texts_option(L, OPTIONS, "exclude");
  bind_session_keep(L, session);
  if (intent.excluded && !intent.targets) {
    intent.targets = *bind_new_slot(L) = json_pack("[s]", "*");
    bind_session_keep(L, session);
    if (!intent.targets) bind_raise(L, "out of memory");
  }

  session->order = (struct az_order){.intent = intent,
                                     .upgrades_api = bind_flag_option(L, OPTIONS, "upgradeApi", false),
                                     .bodies = bind_flag_option(L, OPTIONS, "bodies", true),
                                     .plan_file = bind_text_option(L, OPTIONS, "plan", NULL),
                                     .confirm = asks ? confirm : NULL,
                                     .review = review,
                                     .announce = announce,
                                     .context = session};
  if (session->order.plan_file &&
      (intent.targets || intent.replaced || !intent.read || session->order.upgrades_api))
    bind_raise(L, "stack:up: a saved plan has its own target, exclude, replace, refresh and upgradeApi; give "
                  "those to the preview");
}

/* session:order(method, options) checks the options, and gives the azure.Opening that the method needs. */
static int order(lua_State *L) {
  struct bind_session *session = bind_check_session(L, SESSION);
  const struct method *method = check_method(L);
  lua_settop(L, OPTIONS);
  take_options(L, method);
  read_order(L, session, method);

  const struct az_intent *intent = &session->order.intent;
  const char *client = intent->read || intent->applies ? "needed" : "welcome";
  if (method->goal == AZ_EVALUATE && !bind_flag_option(L, OPTIONS, "showSecrets", false)) client = NULL;
  lua_createtable(L, 0, 4);
  int opening = lua_gettop(L);
  lua_pushstring(L, intent->applies ? method->name : NULL);
  lua_setfield(L, -2, "lock");
  lua_pushstring(L, client);
  lua_setfield(L, -2, "client");
  lua_pushboolean(L, intent->force);
  lua_setfield(L, -2, "newKey");
  lua_pushnumber(L, bind_duration_option(L, OPTIONS, "lockTimeout", 0));
  lua_setfield(L, opening, "lockTimeout");
  lua_settop(L, opening);
  return 1;
}

/* session:begin() tells what the program is to the run, or gives nil and the error. */
static int begin(lua_State *L) {
  static const char *const USES[] = {
      [AZ_PROGRAM_UNUSED] = "unused", [AZ_PROGRAM_NEEDED] = "needed", [AZ_PROGRAM_HELPS] = "helps"};
  struct bind_session *session = bind_check_open_session(L, 1);
  enum az_program_use use;
  if (!az_run_begin(session->run, &session->order, &use)) return bind_run_failure(L, session);
  lua_pushstring(L, USES[use]);
  return 1;
}

/* session:start(withOutputs) */
static int start(lua_State *L) {
  struct bind_session *session = bind_check_open_session(L, 1);
  const json_t *outputs = lua_toboolean(L, 2) ? session->outputs : NULL;
  lua_Integer calls = bind_new_calls(L);
  bind_session_keep(L, session);
  session->calls = calls;
  az_run_start(session->run, outputs);
  return 0;
}

/* session:advance() gives "ready", "waiting", "planned", "asking" or, before the first change, "starting";
 * and nil once the run is over. */
static int advance(lua_State *L) {
  const struct bind_session *session = bind_check_open_session(L, 1);
  if (az_run_advance(session->run) != AZ_WAIT)
    lua_pushnil(L);
  else if (session->consent == BIND_ASKING)
    lua_pushliteral(L, "asking");
  else if (session->is_reviewing)
    lua_pushliteral(L, "planned");
  else if (session->is_starting)
    lua_pushliteral(L, "starting");
  else
    lua_pushstring(L, az_run_is_waiting(session->run) ? "waiting" : "ready");
  return 1;
}

static int plan(lua_State *L) {
  static const char *const OPERATIONS[] = {
      [AZ_DEPLOY] = "up", [AZ_DESTROY] = "destroy", [AZ_REFRESH] = "refresh"};
  const struct bind_session *session = bind_check_open_session(L, 1);
  if (session->order.intent.seeks_drift) return bind_push_plan(L, session, "drift");
  return bind_push_plan(L, session,
                        session->order.intent.applies ? OPERATIONS[az_run_goal(session->run)] : "preview");
}

/* session:answer(agreed, raised) */
static int answer(lua_State *L) {
  struct bind_session *session = bind_check_open_session(L, 1);
  if (session->consent != BIND_ASKING) return 0;
  session->consent = lua_toboolean(L, 2) ? BIND_AGREED : BIND_REFUSED;

  const char *raised = luaL_optstring(L, 3, NULL);
  lua_settop(L, 3);
  bind_session_keep(L, session);
  session->refusal = raised;
  return 0;
}

static int cancel(lua_State *L) {
  struct bind_session *session = bind_check_open_session(L, 1);
  struct az_error err;
  az_error_set(&err, AZ_CANCELLED, "interrupted; run again to finish");
  if (session->consent != BIND_UNASKED && !session->is_starting && !az_run_has_applied(session->run))
    session->consent = BIND_REFUSED;
  else
    az_halt(az_run_graph(session->run)->notes, &err);
  return 0;
}

static int push_outputs(lua_State *L, const json_t *outputs) {
  json_t **revealed = bind_new_slot(L);
  if (!(*revealed = az_value_reveal(outputs))) bind_raise(L, "out of memory");
  return bind_push_masked(L, *revealed);
}

/* session:outputs() gives the stored ones; then nil and those that may be out of date, if there are any. */
static int stored_outputs(lua_State *L) {
  const struct az_state *state = &bind_check_open_session(L, 1)->state;
  json_t **outdated = bind_new_slot(L);
  if (!(*outdated = az_outputs_outdated(state))) bind_raise(L, "out of memory");
  push_outputs(L, state->outputs);
  if (json_object_size(*outdated) == 0) return 1;

  lua_pushnil(L);
  bind_push_json(L, *outdated);
  return 3;
}

static int refusal(lua_State *L, const struct bind_session *session) {
  plan(L);
  int report = lua_gettop(L);
  bind_run_failure(L, session);
  lua_pushvalue(L, report);
  lua_setfield(L, -2, "plan");
  lua_getfield(L, report, "findings");
  lua_setfield(L, -2, "findings");
  return 2;
}

/* session:result() gives what the stack's method does. A failure after applying has the plan's fields too. */
static int result(lua_State *L) {
  const struct bind_session *session = bind_check_open_session(L, 1);
  bool has_failed = az_run_has_failed(session->run);
  if (az_run_is_refused(session->run) && session->consent == BIND_UNASKED) return refusal(L, session);
  if (has_failed && !az_run_has_applied(session->run)) return bind_run_failure(L, session);
  if (session->order.intent.goal == AZ_EVALUATE) return push_outputs(L, az_run_outputs(session->run));

  plan(L);
  if (!has_failed) return 1;

  int report = lua_gettop(L);
  bind_run_failure(L, session);
  static const char *const fields[] = {"steps", "summary", "warnings", "findings", NULL};
  for (size_t i = 0; fields[i]; i++) {
    lua_getfield(L, report, fields[i]);
    lua_setfield(L, -2, fields[i]);
  }
  return 2;
}

void bind_session_runs_open(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"order", order},   {"begin", begin},   {"start", start},   {"advance", advance},        {"plan", plan},
      {"answer", answer}, {"cancel", cancel}, {"result", result}, {"outputs", stored_outputs}, {NULL, NULL}};
  bind_add_methods(L, BIND_SESSION_TYPE, methods);
}
