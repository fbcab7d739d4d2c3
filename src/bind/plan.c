/* azure.Plan: a plain table, whose metatable can show it and save it. */
#include "bind/stack.h"
#include "core/plan/saved.h"

#define PLAN_TYPE "azure.Plan"

/* The registry's weak table from a plan that can be saved to the slot with its capture. */
static const char CAPTURES_KEY = 0;

static int plan_tostring(lua_State *L) {
  bind_push_callback(L, "renderPlan");
  lua_pushvalue(L, 1);
  lua_call(L, 1, 1);
  return 1;
}

static json_t *check_capture(lua_State *L, int plan) {
  plan = lua_absindex(L, plan);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &CAPTURES_KEY);
  lua_pushvalue(L, plan);
  json_t *const *capture = lua_rawget(L, -2) == LUA_TNIL ? NULL : lua_touserdata(L, -1);
  if (!capture || !*capture)
    bind_raise(L, "plan:save: expected a plan that has not been applied, as stack:preview gives");
  lua_pop(L, 2);
  return *capture;
}

static int plan_save(lua_State *L) {
  const char *path = bind_check_text(L, 2, "plan:save: the path");
  struct az_error err;
  return bind_push_outcome(L, az_done_if(az_capture_save(check_capture(L, 1), path, &err)), &err);
}

int bind_save_plans(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  const char *path = bind_check_text(L, 2, "plan:save: the path");
  json_t **captures = bind_new_slot(L);
  struct az_error err;
  for (lua_Integer i = 1; lua_rawgeti(L, 1, i) != LUA_TNIL; i++, lua_pop(L, 1))
    if (!az_json_append(captures, json_incref(check_capture(L, -1)), &err)) bind_raise(L, "out of memory");
  return bind_push_outcome(L, az_done_if(az_captures_save(*captures, path, &err)), &err);
}

static void push_saved(lua_State *L, const json_t *saved) {
  lua_createtable(L, 0, 3);
  lua_pushstring(L, az_json_text(saved, "stack"));
  lua_setfield(L, -2, "stack");
  lua_pushboolean(L, json_is_true(az_json_at(saved, "options.destroy")));
  lua_setfield(L, -2, "destroys");
  json_t **contents = bind_new_slot(L);
  *contents = az_json_share(saved);
  lua_setfield(L, -2, "contents");
}

int bind_load_plans(lua_State *L) {
  const char *path = bind_check_text(L, 1, "plan");
  json_t **saved = bind_new_slot(L);
  struct az_error err;
  if (!(*saved = az_saved_load(path, &err))) return bind_failure(L, &err, NULL);

  lua_newtable(L);
  if (!az_saved_plans(*saved)) {
    push_saved(L, *saved);
    lua_rawseti(L, -2, 1);
    return 1;
  }
  AZ_EACH_ITEM (az_saved_plans(*saved), plan) {
    push_saved(L, plan);
    lua_rawseti(L, -2, (lua_Integer)plan_index + 1);
  }
  lua_pushboolean(L, true);
  lua_setfield(L, -2, "isForSeveral");
  return 1;
}

void bind_plan_open_type(lua_State *L) {
  if (luaL_newmetatable(L, PLAN_TYPE)) {
    bind_push_weak_table(L, "k");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &CAPTURES_KEY);
  }
  lua_pushcfunction(L, plan_tostring);
  lua_setfield(L, -2, "__tostring");
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, plan_save);
  lua_setfield(L, -2, "save");
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}

/* The plan is on top. */
static void keep_capture(lua_State *L, const struct bind_session *session, const json_t *report,
                         const json_t *steps) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &CAPTURES_KEY);
  lua_pushvalue(L, -2);
  json_t **capture = bind_new_slot(L);
  *capture = az_plan_capture(az_run_plan(session->run), report, steps);
  if (!*capture) bind_raise(L, "out of memory");
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

/* Copies the members of a part that findings share into the table on top. The table at `parts` keeps each
 * part's keys and values in turn, so that a long text is in Lua only once. */
static void copy_part(lua_State *L, int parts, const json_t *part) {
  if (lua_rawgetp(L, parts, part) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_createtable(L, 2 * (int)json_object_size(part), 0);
    lua_Integer count = 0;
    AZ_EACH_MEMBER (part, key, value) {
      lua_pushstring(L, key);
      lua_rawseti(L, -2, ++count);
      bind_push_json(L, value);
      lua_rawseti(L, -2, ++count);
    }
    lua_pushvalue(L, -1);
    lua_rawsetp(L, parts, part);
  }

  for (lua_Integer at = 2 * (lua_Integer)json_object_size(part); at > 0; at -= 2) {
    lua_rawgeti(L, -1, at - 1);
    lua_rawgeti(L, -2, at);
    lua_rawset(L, -4);
  }
  lua_pop(L, 1);
}

static void push_findings(lua_State *L, const struct az_notes *notes) {
  lua_newtable(L);
  int parts = lua_gettop(L);
  lua_createtable(L, (int)az_finding_count(notes), 0);
  for (size_t i = 0; i < az_finding_count(notes); i++) {
    const json_t *subject = az_finding_at(notes, i)->subject, *verdict = az_finding_at(notes, i)->verdict;
    lua_createtable(L, 0, (int)(json_object_size(subject) + json_object_size(verdict)));
    copy_part(L, parts, subject);
    copy_part(L, parts, verdict);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  luaL_setmetatable(L, BIND_ARRAY_TYPE);
  lua_remove(L, parts);
}

/* The list of steps is on top. */
struct step_pusher {
  lua_State *L;
  json_t *captured; /* NULL if the plan cannot be saved */
};

static int append_step(lua_State *L) {
  bind_push_json(L, lua_touserdata(L, 2));
  lua_rawseti(L, 1, (lua_Integer)lua_rawlen(L, 1) + 1);
  return 0;
}

static bool push_step(void *context, const json_t *step) {
  const struct step_pusher *pusher = context;
  lua_pushcfunction(pusher->L, append_step);
  lua_pushvalue(pusher->L, -2);
  lua_pushlightuserdata(pusher->L, (void *)step);
  return lua_pcall(pusher->L, 2, 0, 0) == LUA_OK &&
         (!pusher->captured || az_capture_step(pusher->captured, step));
}

int bind_push_plan(lua_State *L, const struct bind_session *session, const char *operation) {
  bool applied = az_run_has_applied(session->run);
  json_t **report = bind_new_slot(L), **captured = bind_new_slot(L);
  if (!applied && !(*captured = json_array())) bind_raise(L, "out of memory");
  lua_newtable(L);
  luaL_setmetatable(L, BIND_ARRAY_TYPE);
  *report =
      az_run_report(session->run, (struct az_step_reader){push_step, &(struct step_pusher){L, *captured}});
  if (!*report) bind_raise(L, "out of memory");

  bind_push_json(L, *report);
  lua_insert(L, -2);
  lua_setfield(L, -2, "steps");
  if (!applied) keep_capture(L, session, *report, *captured);
  lua_replace(L, -3);
  lua_pop(L, 1);

  push_findings(L, az_run_view(session->run)->notes);
  lua_setfield(L, -2, "findings");
  lua_pushstring(L, operation);
  lua_setfield(L, -2, "operation");
  lua_pushboolean(L, applied);
  lua_setfield(L, -2, "applied");
  luaL_setmetatable(L, PLAN_TYPE);
  return 1;
}
