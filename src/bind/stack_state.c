/* The methods of a session that look at or mend its state, and leave Azure alone. Each gives false while it
 * waits for a store. */
#include "bind/stack.h"
#include "core/state/edit.h"
#include "core/support/value.h"

int bind_push_masked(lua_State *L, const json_t *value) {
  json_t **slot = bind_new_slot(L);
  if (!(*slot = az_value_mask(value))) bind_raise(L, "out of memory");
  bind_push_json(L, *slot);
  return 1;
}

/* session:resources(target) */
static int resources(lua_State *L) {
  const struct bind_session *session = bind_check_open_session(L, 1);
  const char *target = luaL_optstring(L, 2, NULL);
  struct az_error err;
  json_t **listing = bind_new_slot(L);
  if (!(*listing = az_state_list(&session->state, target, &err))) return bind_failure(L, &err, NULL);
  bind_push_masked(L, *listing);
  if (!session->state.last_run) return 1;
  bind_push_json(L, session->state.last_run);
  return 2;
}

static int push_edited(lua_State *L, struct az_edit edit) {
  json_t **slot = bind_new_slot(L);
  struct az_error err;
  *slot = az_state_edit(&bind_check_open_session(L, 1)->state, &edit, &err);
  return *slot ? bind_push_masked(L, *slot) : bind_failure(L, &err, NULL);
}

/* session:forget(target) */
static int forget(lua_State *L) {
  return push_edited(L, (struct az_edit){.kind = AZ_EDIT_FORGET, .target = luaL_checkstring(L, 2)});
}

/* session:rename(target, name) */
static int rename_record(lua_State *L) {
  return push_edited(
      L, (struct az_edit){AZ_EDIT_RENAME, luaL_checkstring(L, 2), .name = luaL_checkstring(L, 3)});
}

/* session:handOver(other, target) */
static int hand_over(lua_State *L) {
  struct az_state *to = &bind_check_open_session(L, 2)->state;
  const struct az_run_settings *own = &bind_check_open_session(L, 1)->settings;
  return push_edited(L, (struct az_edit){AZ_EDIT_HAND_OVER, luaL_checkstring(L, 3), .to = to,
                                         .project = own->project, .stack = own->stack});
}

/* session:copy(other) */
static int copy(lua_State *L) {
  struct az_state *from = &bind_check_open_session(L, 1)->state, *to = &bind_check_open_session(L, 2)->state;
  struct az_error err;
  return bind_push_outcome(L, az_done_if(az_state_copy(from, to, &err)), &err);
}

/* session:save() makes the edits above durable. */
static int save(lua_State *L) {
  struct az_error err;
  return bind_push_outcome(L, az_state_write_snapshot(&bind_check_open_session(L, 1)->state, &err), &err);
}

/* session:readHistory() gives its text, which is empty if there is none. */
static int read_history(lua_State *L) {
  struct bind_session *session = bind_check_open_session(L, 1);
  struct az_store *store = session->state.store;
  struct az_error err;
  bool found;
  az_buf_free(&session->transfer);
  enum az_outcome outcome = store->methods->read(store, AZ_HISTORY, &session->transfer, &found, &err);
  if (outcome != AZ_DONE) return bind_push_outcome(L, outcome, &err);
  lua_pushlstring(L, az_buf_text(&session->transfer), session->transfer.size);
  az_buf_free(&session->transfer);
  return 1;
}

/* session:writeHistory(text) needs the lock. */
static int write_history(lua_State *L) {
  struct bind_session *session = bind_check_open_session(L, 1);
  struct az_store *store = session->state.store;
  size_t size;
  const char *text = luaL_checklstring(L, 2, &size);
  if (!session->transfer.data && !az_buf_append(&session->transfer, text, size))
    bind_raise(L, "out of memory");

  struct az_error err;
  enum az_outcome outcome = store->methods->replace(store, AZ_HISTORY, &session->transfer, &err);
  if (outcome != AZ_WAIT) az_buf_free(&session->transfer);
  return bind_push_outcome(L, outcome, &err);
}

static int break_lock(lua_State *L) {
  struct az_store *store = bind_check_open_session(L, 1)->state.store;
  struct az_error err;
  return bind_push_outcome(L, store->methods->break_lock(store, &err), &err);
}

void bind_session_state_open(lua_State *L) {
  static const luaL_Reg methods[] = {{"resources", resources},
                                     {"forget", forget},
                                     {"rename", rename_record},
                                     {"handOver", hand_over},
                                     {"copy", copy},
                                     {"save", save},
                                     {"breakLock", break_lock},
                                     {"readHistory", read_history},
                                     {"writeHistory", write_history},
                                     {NULL, NULL}};
  bind_add_methods(L, BIND_SESSION_TYPE, methods);
}
