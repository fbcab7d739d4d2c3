/* How a run reaches the user's functions: apply, onEvent, interrupt and policies. */
#include "bind/declared.h"
#include "bind/running.h"
#include "bind/session.h"
#include <string.h>

struct visit {
  struct bind_session *session;
  const json_t *value;
  bool stop;
};

static json_t *call(void *context, json_int_t function, const json_t *input, struct az_error *err) {
  struct bind_session *session = context;
  struct bind_context outer = session->host->context;
  session->host->context = bind_session_context(session);
  json_t *result = bind_call_function(
      session->host, (struct bind_call){.calls = session->calls, .function = function, .input = input}, err);
  session->host->context = outer;
  return result;
}

struct code_question {
  const struct bind_session *session;
  json_int_t function;
  const char *type_name; /* NULL if it is about the function */
  json_t *code;
};

static int code_protected(lua_State *L) {
  struct code_question *question = lua_touserdata(L, 1);
  if (question->type_name)
    bind_push_callback(L, "providerFingerprint");
  else
    bind_push_callback(L, "functionFingerprint");
  bind_push_running(L, question->session);
  if (question->type_name)
    lua_pushstring(L, question->type_name);
  else
    bind_push_function(L, question->function);
  lua_call(L, 2, 1);
  question->code = json_incref(bind_to_json(L, -1, "a fingerprint", BIND_MARKS));
  return 0;
}

static json_t *code_of(struct code_question question, struct az_error *err) {
  return bind_protect(question.session->host, code_protected, &question, err) ? question.code : NULL;
}

static json_t *function_code(void *context, json_int_t function, struct az_error *err) {
  return code_of((struct code_question){.session = context, .function = function}, err);
}

static json_t *provider_code(void *context, const char *type_name, struct az_error *err) {
  return code_of((struct code_question){.session = context, .type_name = type_name}, err);
}

static const struct az_resource *find(void *context, json_int_t handle) {
  return bind_find_resource(((struct bind_session *)context)->host, handle);
}

static int event_protected(lua_State *L) {
  const struct visit *visit = lua_touserdata(L, 1);
  bind_session_option(L, visit->session, "onEvent");
  bind_push_json(L, visit->value);
  lua_call(L, 1, 0);
  return 0;
}

static bool event(void *context, const json_t *value, struct az_error *err) {
  struct visit visit = {context, value, false};
  return bind_protect(visit.session->host, event_protected, &visit, err);
}

static int interrupt_protected(lua_State *L) {
  struct visit *visit = lua_touserdata(L, 1);
  bind_session_push(L, visit->session, SESSION_CALL);
  bind_option(L, -1, "interrupt", LUA_TFUNCTION);
  lua_call(L, 0, 1);
  visit->stop = lua_toboolean(L, -1);
  return 0;
}

static bool may_continue(void *context, struct az_error *err) {
  struct visit visit = {context, NULL, false};
  if (!bind_protect(visit.session->host, interrupt_protected, &visit, err)) return false;
  return !visit.stop || az_fail(err, AZ_CANCELLED, "interrupted; run again to finish");
}

struct review {
  struct bind_session *session;
  struct bind_call call;
  struct az_error_source source;
  struct az_buf refusals; /* the messages of the errors */
};

static bool note_verdict(struct review *review, struct az_verdict_texts verdict, bool is_error,
                         struct az_error *err) {
  verdict.source = "policy";
  verdict.severity = is_error ? "error" : "warning";
  if (is_error)
    az_buf_printf(&review->refusals, "%s%s",
                  review->refusals.size ? "\n" : "refused by a policy: ", verdict.message);
  return az_note_finding(az_run_graph(review->session->run)->notes, &review->source, &verdict, err);
}

/* Pushes that field of the verdict at `index`. NULL if it is not set. */
static const char *verdict_text(lua_State *L, int index, const char *key, const char *name) {
  int type = lua_getfield(L, index, key);
  if (type == LUA_TSTRING) return lua_tostring(L, -1);
  if (lua_toboolean(L, -1)) {
    lua_pushfstring(L, "the %s of a policy's finding must be a text, not a %s", name, lua_typename(L, type));
    lua_error(L);
  }
  return NULL;
}

/* The list of azure.Verdict is on top. */
static void note_verdicts(lua_State *L, struct review *review) {
  int list = lua_gettop(L), one = list + 1;
  for (lua_Integer i = 1; lua_rawgeti(L, list, i) != LUA_TNIL; i++, lua_settop(L, list)) {
    const char *error = verdict_text(L, one, "error", "message");
    struct az_verdict_texts verdict = {.message = error ? error : verdict_text(L, one, "warning", "message")};
    if (!verdict.message) continue;
    verdict.policy = verdict_text(L, one, "policy", "policy");
    verdict.field = verdict_text(L, one, "field", "field");

    struct az_error err;
    review->refusals.failed |= !note_verdict(review, verdict, error != NULL, &err);
  }
}

static int review_protected(lua_State *L) {
  struct review *review = lua_touserdata(L, 1);
  bind_session_option(L, review->session, "policies");
  bind_push_callback(L, "review");
  lua_newtable(L);
  for (lua_Integer i = 1; i <= (lua_Integer)lua_rawlen(L, 2); i++) {
    lua_createtable(L, 0, 2);
    lua_rawgeti(L, 2, i);
    lua_setfield(L, -2, "policy");
    bind_push_json(L, review->call.input);
    lua_setfield(L, -2, "step");
    lua_rawseti(L, -2, i);
  }
  if (bind_call_or_wait(L, &review->call) && lua_istable(L, -1)) note_verdicts(L, review);
  return 0;
}

/* A policy is the host's code, so no stack is running in it; but it too sees a plan, and may only read. */
static bool review(void *context, const json_t *step, struct az_error *err) {
  struct bind_session *session = context;
  struct review review = {
      session,
      {.calls = session->calls, .input = step},
      .source = {az_json_text(step, "name"), az_json_text(step, "where"), az_json_text(step, "id"), true}};
  struct bind_context outer = session->host->context;
  session->host->context.read_only_clients = az_run_clients(session->run);
  bool ok =
      bind_call_has_ended(&review.call, bind_protect(session->host, review_protected, &review, err), err);
  session->host->context = outer;

  if (!ok && err->kind != AZ_MEMORY && err->kind != AZ_PENDING)
    ok = note_verdict(&review, (struct az_verdict_texts){.message = err->message}, true, err);
  AZ_AUTO_BUF refusals = review.refusals;
  if (refusals.failed) return az_fail_memory(err);
  return ok && (refusals.size == 0 || az_fail(err, AZ_POLICY, "%s", refusals.data));
}

static long take_ended(void *context) {
  const struct bind_session *session = context;
  return bind_take_ended_call(session->host, session->calls);
}

struct az_hooks bind_session_hooks(lua_State *L, struct bind_session *session, bool finds_others) {
  int top = lua_gettop(L);
  struct az_hooks hooks = {.context = session,
                           .call = call,
                           .take_ended = take_ended,
                           .function_code = function_code,
                           .provider_code = provider_code,
                           .find = finds_others ? find : NULL};
  if (bind_session_option(L, session, "onEvent") != LUA_TNIL) hooks.event = event;
  if (bind_session_option(L, session, "policies") != LUA_TNIL) hooks.review = review;
  bind_session_push(L, session, SESSION_CALL);
  if (bind_option(L, -1, "interrupt", LUA_TFUNCTION)) hooks.may_continue = may_continue;
  lua_settop(L, top);
  return hooks;
}
