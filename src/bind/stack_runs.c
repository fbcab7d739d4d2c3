/* The methods of a stack that plan: preview, up, refresh, destroy and outputs. */
#include "bind/declared.h"
#include "bind/stack.h"
#include "core/support/value.h"

#define PLAN_TYPE "azure.Plan"

/* A method's stack. */
enum { STACK = 1, OPTIONS };
enum { MOST_FAILURES_SHOWN = 20 };

static int plan_tostring(lua_State *L) {
  bind_push_library(L, "azure.render", "plan");
  lua_pushvalue(L, 1);
  lua_call(L, 1, 1);
  return 1;
}

void bind_plan_open_type(lua_State *L) {
  luaL_newmetatable(L, PLAN_TYPE);
  lua_pushcfunction(L, plan_tostring);
  lua_setfield(L, -2, "__tostring");
  lua_pop(L, 1);
}

/* Takes the reference to `value`. A large report is freed at once, not at the collector's leisure. */
static void push_and_free(lua_State *L, json_t **slot, json_t *value) {
  if (!(*slot = value)) bind_raise(L, "out of memory");
  bind_push_json(L, value);
  json_decref(value);
  *slot = NULL;
  lua_remove(L, -2);
}

static int push_plan(lua_State *L, const struct bind_session *session, const char *operation, bool applied) {
  json_t **slot = bind_new_slot(L);
  push_and_free(L, slot, az_run_report(session->run));
  lua_pushstring(L, operation);
  lua_setfield(L, -2, "operation");
  lua_pushboolean(L, applied);
  lua_setfield(L, -2, "applied");
  luaL_setmetatable(L, PLAN_TYPE);
  return 1;
}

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

/* Leaves a slot on the stack, which owns the targets. */
static struct az_intent read_intent(lua_State *L, const char *method, enum az_goal goal,
                                    const char *const names[]) {
  lua_settop(L, OPTIONS);
  bind_check_options(L, OPTIONS, method, names);
  bind_option(L, OPTIONS, "confirm", LUA_TFUNCTION);
  return (struct az_intent){.goal = goal,
                            .read = bind_flag_option(L, OPTIONS, "refresh", true),
                            .allow_replace = bind_flag_option(L, OPTIONS, "allowReplace", false),
                            .force = bind_flag_option(L, OPTIONS, "force", false),
                            .bodies = bind_flag_option(L, OPTIONS, "bodies", true),
                            .targets = bind_texts_option(L, OPTIONS, "target")};
}

static bool has_other_clients(const struct az_state *state) {
  AZ_EACH_MEMBER (state->records, id, record)
    if (json_object_get(record, "client")) return true;
  return false;
}

/* On failure, pushes nil and the error. */
static bool plan(lua_State *L, struct bind_session *session, const struct az_intent *intent) {
  const json_t *outputs = NULL;
  int top = lua_gettop(L);
  if (intent->goal == AZ_DEPLOY) {
    if (!(outputs = bind_session_run_program(L, session))) return false;
  } else if (has_other_clients(&session->state) && bind_session_option(L, session, "program") != LUA_TNIL) {
    bind_session_run_program(L, session); /* only to meet the clients that it uses; it need not succeed */
    az_run_drop_program(session->run);
  }
  lua_settop(L, top);
  bind_enter(L);
  return az_run_plan(session->run, intent, outputs) || !bind_run_failure(L, session);
}

/* On refusal, pushes nil and the error. */
static bool confirm(lua_State *L, const struct bind_session *session, const char *operation) {
  int top = lua_gettop(L);
  lua_pushcfunction(L, bind_describe_raised);
  if (!bind_option(L, OPTIONS, "confirm", LUA_TFUNCTION) || !az_run_has_work(session->run)) return true;
  push_plan(L, session, operation, false);
  struct az_error err;
  if (lua_pcall(L, 1, 1, top + 1) != LUA_OK)
    az_error_set(&err, AZ_PROGRAM, "%s", lua_tostring(L, -1));
  else if (!lua_toboolean(L, -1))
    az_error_set(&err, AZ_CANCELLED, "the plan was not confirmed; nothing was changed");
  else
    return true;
  return !bind_failure(L, &err, NULL);
}

static int carry_out(lua_State *L, const char *operation, struct az_intent intent) {
  struct bind_session *session = bind_session_new(
      L, STACK, OPTIONS, (struct bind_opening){.lock_for = operation, .client = BIND_CLIENT_NEEDED});
  if (!session || !plan(L, session, &intent)) return 2;
  if (!az_run_check_consent(session->run)) return bind_run_failure(L, session);
  if (!confirm(L, session, operation)) return 2;
  bind_enter(L);
  bool done = az_run_apply(session->run);
  push_plan(L, session, operation, true);
  if (done) return 1;
  int result = lua_gettop(L);
  bind_run_failure(L, session);
  static const char *const fields[] = {"steps", "summary", "warnings", NULL};
  for (size_t i = 0; fields[i]; i++) {
    lua_getfield(L, result, fields[i]);
    lua_setfield(L, -2, fields[i]);
  }
  return 2;
}

int bind_stack_preview(lua_State *L) {
  static const char *const names[] = {"refresh", "target",    "force", "allowReplace",
                                      "bodies",  "interrupt", NULL};
  struct az_intent intent = read_intent(L, "stack:preview", AZ_DEPLOY, names);
  struct bind_opening opening = {.client = intent.read ? BIND_CLIENT_NEEDED : BIND_CLIENT_WELCOME};
  struct bind_session *session = bind_session_new(L, STACK, OPTIONS, opening);
  return session && plan(L, session, &intent) ? push_plan(L, session, "preview", false) : 2;
}

int bind_stack_up(lua_State *L) {
  static const char *const names[] = {"confirm", "allowReplace", "refresh",   "target",
                                      "force",   "bodies",       "interrupt", NULL};
  return carry_out(L, "up", read_intent(L, "stack:up", AZ_DEPLOY, names));
}

int bind_stack_refresh(lua_State *L) {
  static const char *const names[] = {"bodies", "interrupt", NULL};
  return carry_out(L, "refresh", read_intent(L, "stack:refresh", AZ_REFRESH, names));
}

int bind_stack_destroy(lua_State *L) {
  static const char *const names[] = {"confirm", "force", "target", "bodies", "interrupt", NULL};
  return carry_out(L, "destroy", read_intent(L, "stack:destroy", AZ_DESTROY, names));
}

int bind_stack_outputs(lua_State *L) {
  static const char *const names[] = {"showSecrets", "interrupt", NULL};
  struct az_intent intent = read_intent(L, "stack:outputs", AZ_EVALUATE, names);
  bool afresh = bind_flag_option(L, OPTIONS, "showSecrets", false);
  struct bind_opening opening = {.client = afresh ? BIND_CLIENT_NEEDED : BIND_CLIENT_UNUSED};
  struct bind_session *session = bind_session_new(L, STACK, OPTIONS, opening);
  if (!session) return 2;
  const json_t *outputs = afresh ? bind_session_run_program(L, session) : session->state.outputs;
  if (!outputs) return 2;
  bind_enter(L);
  if (afresh && !az_run_plan(session->run, &intent, outputs)) return bind_run_failure(L, session);
  json_t **revealed = bind_new_slot(L), **slot = bind_new_slot(L);
  *revealed = az_value_reveal(afresh ? az_run_outputs(session->run) : outputs);
  push_and_free(L, slot, az_value_mask(*revealed));
  return 1;
}
