/* Injected faults. Each is the table given to `inject`, whose `skip` and `times` count down. */
#include "emulator/gate.h"
#include "emulator/provider.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HEADER_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

static const char *const DROP_TIMES[] = {"before", "after", NULL};
static const struct emu_field FIELDS[] = {
    {.name = "method", EMU_TEXT, "a string"},
    {.name = "path", EMU_TEXT, "a string"},
    {.name = "skip", EMU_COUNT, "a whole number from 0", 0, 9e18},
    {.name = "times", EMU_COUNT, "a whole number from 1", 1, 1e19},
    {.name = "rate", EMU_NUMBER, "a number from 0 to 1", 0, 1},
    {.name = "status", EMU_COUNT, "an HTTP status from 200 to 599", 200, 599},
    {.name = "code", EMU_TEXT, "a string"},
    {.name = "message", EMU_TEXT, "a string"},
    {.name = "headers", EMU_TABLE, "a table"},
    {.name = "body", EMU_TEXT | EMU_TABLE | EMU_LIST, "a string or a table"},
    {.name = "retryAfter", EMU_DURATION, "a duration"},
    {.name = "drop", EMU_FLAG | EMU_TEXT, "true or \"after\"", .words = DROP_TIMES},
    {.name = "truncate", EMU_FLAG, "a boolean"},
    {.name = "fail", EMU_FLAG, "a boolean"},
    {.name = "lro", EMU_DURATION | EMU_FLAG, "a duration or false"},
    {.name = "polling", EMU_TEXT, EMU_POLLING_EXPECTED, .words = EMU_POLLING_FORMS},
    {.name = "delay", EMU_DURATION, "a duration"},
    {0},
};

static bool check_headers(const json_t *headers, struct az_error *err) {
  AZ_EACH_MEMBER (headers, name, value) {
    const char *text = json_string_value(value);
    if (!*name || name[strspn(name, HEADER_NAME_CHARACTERS)] ||
        !(text ? *text && !strpbrk(text, "\r\n") : json_is_integer(value)))
      return az_fail(err, AZ_USAGE, "inject: the header '%s' needs a plain name and one line of text", name);
  }
  return true;
}

bool emu_fault_add(struct emu *emu, json_t *fault, struct az_error *err) {
  if (!emu_fields_check(fault, FIELDS, "inject", err) ||
      !check_headers(json_object_get(fault, "headers"), err))
    return false;
  double skip = emu_number(fault, "skip"), times = emu_number(fault, "times");
  if (!times) times = json_object_get(fault, "rate") ? 1e19 : 1;
  return (!json_object_set_new(fault, "skip", json_real(skip)) &&
          !json_object_set_new(fault, "times", json_real(times)) && !json_array_append(emu->faults, fault)) ||
         az_fail_memory(err);
}

static bool contains(const char *text, const char *part) {
  for (; *text; text++)
    if (az_text_starts(text, part)) return true;
  return false;
}

static bool concerns(const json_t *fault, const struct emu_call *call) {
  const char *method = az_json_text(fault, "method"), *path = az_json_text(fault, "path");
  if ((method && !az_text_same(method, call->method)) || (path && !contains(call->path, path))) return false;
  bool fails = emu_flag(fault, "fail");
  /* A deployment's own requests cross no network: only a fault aimed at a resource can stop one. */
  if (call->run && !(path && (fails || emu_fault_refuses(fault)))) return false;
  bool needs_operation = fails || json_object_get(fault, "lro") || json_object_get(fault, "polling");
  return !needs_operation || (strcmp(call->method, "GET") && !emu_signin_serves(call->path));
}

static double count_down(json_t *fault, const char *name) {
  double left = emu_number(fault, name) - 1;
  json_real_set(json_object_get(fault, name), left);
  return left;
}

json_t *emu_fault_take(struct emu *emu, const struct emu_call *call) {
  AZ_EACH_ITEM (emu->faults, fault) {
    if (!concerns(fault, call) || count_down(fault, "skip") >= 0) continue;
    if (json_object_get(fault, "rate") && erand48(emu->random) >= emu_number(fault, "rate")) continue;
    json_incref(fault);
    if (count_down(fault, "times") <= 0) json_array_remove(emu->faults, fault_index);
    return fault;
  }
  return NULL;
}

bool emu_fault_refuses(const json_t *fault) {
  return !emu_flag(fault, "fail") && (json_object_get(fault, "status") || json_object_get(fault, "code") ||
                                      json_object_get(fault, "body"));
}

static const char *usual_code(int status) {
  switch (status) {
  case 400: return "BadRequest";
  case 401: return "ExpiredAuthenticationToken";
  case 403: return "AuthorizationFailed";
  case 404: return "ResourceNotFound";
  case 409: return "Conflict";
  case 412: return "PreconditionFailed";
  case 429: return "TooManyRequests";
  case 503: return "ServiceUnavailable";
  default: return status < 500 ? "RequestFailed" : "InternalServerError";
  }
}

void emu_fault_error(const json_t *fault, struct az_error *err) {
  int status = (int)emu_number(fault, "status");
  const char *code = az_json_text(fault, "code"), *message = az_json_text(fault, "message");
  if (!status) status = json_object_get(fault, "body") ? 200 : 400;
  if (!code) code = emu_flag(fault, "fail") ? "OperationFailed" : usual_code(status);
  emu_error_set(err, status, code, "%s", message ? message : "The emulator was told to fail this request.");
}

bool emu_fault_headers(struct emu_call *call, struct az_error *err) {
  if (json_object_get(call->fault, "retryAfter")) {
    double seconds = emu_number(call->fault, "retryAfter");
    json_object_del(call->answer_headers, EMU_RETRY_AFTER_MS);
    if (!emu_answer_header(call, "Retry-After", err, "%.0f", ceil(seconds))) return false;
    if (seconds != ceil(seconds) &&
        !emu_answer_header(call, EMU_RETRY_AFTER_MS, err, "%.0f", ceil(seconds * 1000)))
      return false;
  }
  AZ_EACH_MEMBER (json_object_get(call->fault, "headers"), name, value) {
    const char *spelt = az_json_key(call->answer_headers, name);
    if (!spelt) spelt = name;
    if (!(json_is_string(value) ? emu_answer_header(call, spelt, err, "%s", json_string_value(value))
                                : emu_answer_header(call, spelt, err, "%lld", json_integer_value(value))))
      return false;
  }
  return true;
}
