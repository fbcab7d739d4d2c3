/* Turning answers into JSON, and what went wrong into an operation's error. */
#include "core/arm/failure.h"
#include "core/arm/internal.h"
#include "core/support/value.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An answer is stored inside a record, which must stay within the depth that jansson reads back. */
enum { MAX_ANSWER_DEPTH = 1000 };

static bool is_within_depth(const json_t *value, int levels) {
  if (levels < 0) return false;
  AZ_EACH_ITEM (value, item)
    if (!is_within_depth(item, levels - 1)) return false;
  AZ_EACH_MEMBER (value, key, member)
    if (!is_within_depth(member, levels - 1)) return false;
  return true;
}

bool az_reply_read(const struct az_http *http, struct az_reply *out) {
  const char *text = az_buf_text(&http->body);
  *out = (struct az_reply){.http = http, .status = http->status};
  if (strspn(text, " \t\r\n") == http->body.size) return true;
  struct az_error err;
  out->body = az_json_decode(text, http->body.size, &err);
  if (!is_within_depth(out->body, MAX_ANSWER_DEPTH)) {
    json_decref(out->body);
    out->body = NULL;
    err.kind = AZ_LIMIT;
  }
  out->is_json = out->body;
  if (!out->body && err.kind != AZ_MEMORY) out->body = az_json_lenient_string(text, http->body.size);
  if (!json_is_null(out->body)) return out->body;
  out->body = NULL;
  return true;
}

enum az_kind az_reply_kind(const struct az_reply *reply) {
  if (reply->status == 401) return AZ_AUTH;
  bool page = (reply->body && !reply->is_json) || az_http_content_is(reply->http, "html");
  return reply->status == 404 && page ? AZ_TRANSPORT : AZ_HTTP;
}

json_t *az_op_redact(const struct az_op *op, const json_t *value) {
  struct az_redactor *own = az_value_holds(op->body, AZ_SECRET) ? az_redactor_new() : NULL;
  bool learnt = !az_value_holds(op->body, AZ_SECRET) || (own && az_redactor_learn(own, op->body));
  const struct az_redactor *redactors[] = {op->client->credentials, own, op->redactor};
  json_t *clean = learnt ? az_json_share(value) : NULL;
  for (size_t i = 0; clean && i < sizeof redactors / sizeof *redactors; i++) {
    json_auto_t *before = clean;
    clean = az_redact_json(redactors[i], before);
  }
  az_redactor_free(own);
  return clean;
}

/* With no error stored, a failed operation reports that memory ran out. */
static void store(struct az_op *op, const struct az_error *err, const json_t *details) {
  json_decref(op->details);
  op->details = az_json_share(details);
  free(op->error);
  op->error = err ? malloc(sizeof *err) : NULL;
  if (op->error) *op->error = *err;
}

void az_op_forget_error(struct az_op *op) { store(op, NULL, NULL); }

/* `err` brings all but the message, which is `text`. */
static void note(struct az_op *op, const struct az_error *err, const char *text, const json_t *details) {
  AZ_AUTO_TEXT *whole = az_text_format("%s %s%s%s: %s", az_verb_name(op->verb), op->id, op->action ? "/" : "",
                                       op->action ? op->action : "", text);
  json_auto_t *raw = whole ? az_json_lenient_string(whole, strlen(whole)) : NULL;
  json_auto_t *clean = raw ? az_op_redact(op, raw) : NULL;
  struct az_error noted;
  az_error_set(&noted, err->kind, "%s", clean ? json_string_value(clean) : "");
  noted.status = err->status;
  memcpy(noted.code, err->code, sizeof noted.code);
  memcpy(noted.request_id, err->request_id, sizeof noted.request_id);
  store(op, clean ? &noted : NULL, details);
}

void az_op_note(struct az_op *op, const struct az_error *err) { note(op, err, err->message, NULL); }

static void copy_word(char *out, size_t size, const char *word) {
  snprintf(out, size, "%s", word && az_header_safe(word) ? word : "");
  out[az_utf8_span(out, strlen(out))] = '\0';
}

/* A failed resource keeps its error, if it has one, among its properties. */
static const json_t *error_in(const json_t *body) {
  const json_t *nested = az_json_at(body, "properties.error");
  return json_is_object(nested) && !json_is_object(az_json_member(body, "error")) ? nested : body;
}

static void describe(const struct az_op *op, const struct az_reply *reply, const json_t *error,
                     const char *code, struct az_buf *out) {
  AZ_AUTO_BUF words = {0};
  az_failure_describe(error, &words);
  out->failed |= words.failed;
  if (az_reply_ok(reply))
    az_buf_printf(out, "the operation ended as '%s'", op->state);
  else
    az_buf_printf(out, "HTTP %ld", reply->status);
  if (*code && !strstr(az_buf_text(&words), code)) az_buf_printf(out, " %s", code);
  if (words.size) az_buf_printf(out, ": %s", words.data);
  if (!words.size && reply->status / 100 == 3)
    az_buf_puts(out, ": the answer is a redirect, which is not followed");
  if (!words.size && reply->status / 100 != 3) az_buf_puts(out, ", with no explanation from Azure");
}

void az_op_note_reply(struct az_op *op, enum az_kind kind, const struct az_reply *reply) {
  /* Redacted before it is described, which cuts long messages short. */
  json_auto_t *clean = reply->body ? az_op_redact(op, error_in(reply->body)) : NULL;
  struct az_error err = {.kind = kind, .status = az_reply_ok(reply) ? 0 : reply->status};
  AZ_AUTO_BUF code = {0};
  AZ_AUTO_BUF text = {0};
  az_failure_code(clean, &code);
  const char *header_code = az_http_header(reply->http, "x-ms-error-code");
  const char *request_id = az_http_header(reply->http, "x-ms-request-id");
  if (!request_id) request_id = az_http_header(reply->http, "x-ms-correlation-request-id");
  copy_word(err.code, sizeof err.code, header_code ? header_code : code.data);
  copy_word(err.request_id, sizeof err.request_id, request_id);
  describe(op, reply, clean, err.code, &text);
  /* A body that is no error at all may be a resource, with secrets that we do not know. */
  json_t *details = az_failure_unwrap(clean);
  if (!json_is_object(details) || az_json_member(details, "properties")) details = NULL;
  if ((reply->body && !clean) || code.failed || text.failed)
    store(op, NULL, NULL);
  else
    note(op, &err, text.data, details);
}

void az_op_note_more(struct az_op *op, const char *format, ...) {
  if (!op->error) return;
  char *message = op->error->message;
  size_t size = strlen(message);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message + size, sizeof op->error->message - size, format, arguments);
  va_end(arguments);
  message[az_utf8_span(message, strlen(message))] = '\0';
}

void az_op_abort(struct az_op *op, enum az_kind kind, const char *format, ...) {
  struct az_error err = {.kind = kind};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(err.message, sizeof err.message, format, arguments);
  va_end(arguments);
  az_op_note(op, &err);
  az_op_fail(op);
}

struct az_op *az_op_failed(const struct az_error *err) {
  struct az_op *op = malloc(sizeof *op);
  if (!op) return NULL;
  *op = (struct az_op){.done = true, .failed = true};
  store(op, err, NULL);
  return op;
}

const struct az_error *az_op_error(const struct az_op *op) {
  static const struct az_error out_of_memory = {.kind = AZ_MEMORY, .message = "out of memory"};
  return !op->failed ? NULL : op->error ? op->error : &out_of_memory;
}

json_t *az_op_error_details(const struct az_op *op) { return op->failed ? op->details : NULL; }
