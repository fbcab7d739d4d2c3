#include "emulator/emulator.h"

#include <curl/curl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void emu_error_set(struct az_error *err, int status, const char *code, const char *format, ...) {
  char message[2 * sizeof err->message], kept_code[sizeof err->code];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  snprintf(kept_code, sizeof kept_code, "%s", code);
  az_error_set(err, AZ_HTTP, "%s", message);
  err->status = status;
  memcpy(err->code, kept_code, sizeof kept_code);
}

json_t *emu_error_json(struct az_error *err) {
  if (!err->status) {
    bool senders_fault = err->kind == AZ_USAGE || err->kind == AZ_LIMIT || err->kind == AZ_VALIDATION;
    emu_error_set(err, senders_fault ? 400 : 500,
                  senders_fault ? "InvalidRequestContent" : "InternalServerError", "%s", err->message);
  }
  return json_pack("{s:o,s:o}", "code", az_json_lenient_string(err->code, strlen(err->code)), "message",
                   az_json_lenient_string(err->message, strlen(err->message)));
}

bool emu_answer(struct emu_call *call, int status, json_t *answer, struct az_error *err) {
  json_decref(call->answer);
  call->status = status;
  call->answer = answer;
  return answer || az_fail_memory(err);
}

bool emu_answer_header(struct emu_call *call, const char *name, struct az_error *err, const char *format,
                       ...) {
  va_list arguments;
  va_start(arguments, format);
  json_t *value = json_vsprintf(format, arguments);
  va_end(arguments);
  if (!call->answer_headers) call->answer_headers = json_object();
  return !json_object_set_new(call->answer_headers, name, value) || az_fail_memory(err);
}

void emu_call_clear(struct emu_call *call) {
  json_decref(call->answer);
  json_decref(call->answer_headers);
  call->answer = call->answer_headers = NULL;
}

json_t *emu_made(json_t *value, struct az_error *err) {
  if (!value) az_fail_memory(err);
  return value;
}

json_t *emu_copy(const json_t *value) {
  if (!json_is_array(value) && !json_is_object(value)) return az_json_share(value);
  json_auto_t *copy = json_is_array(value) ? json_array() : json_object();
  AZ_EACH_ITEM (value, item)
    if (json_array_append_new(copy, emu_copy(item))) return NULL;
  AZ_EACH_MEMBER (value, key, member)
    if (json_object_set_new(copy, key, emu_copy(member))) return NULL;
  return json_incref(copy);
}

double emu_number(const json_t *object, const char *name) {
  return json_number_value(json_object_get(object, name));
}

bool emu_flag(const json_t *object, const char *name) { return json_is_true(json_object_get(object, name)); }

char *emu_prefix(const char *text, size_t size) { return strndup(text, size); }

char *emu_path_above(const char *path) { return emu_prefix(path, (size_t)(az_id_name(path) - 1 - path)); }

bool emu_ends(const char *text, const char *suffix) {
  size_t size = strlen(text), suffix_size = strlen(suffix);
  return size >= suffix_size && az_text_same(text + size - suffix_size, suffix);
}

void emu_escape(struct az_buf *out, const char *text, bool is_path) {
  while (*text) {
    size_t size = strcspn(text, is_path ? "/" : "");
    char *escaped = size ? curl_easy_escape(NULL, text, (int)size) : NULL;
    if (size && !escaped) out->failed = true;
    az_buf_puts(out, escaped ? escaped : "/");
    curl_free(escaped);
    text += size ? size : 1;
  }
}

bool emu_guid_of(const char *text, char out[AZ_GUID_SIZE]) {
  unsigned char digest[AZ_SHA256_SIZE];
  if (!az_sha256(text, strlen(text), digest)) return false;
  az_guid_from(digest, out);
  return true;
}
