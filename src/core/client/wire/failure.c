#include "core/client/wire/failure.h"
#include "core/client/wire/denial.h"
#include "core/support/text.h"
#include <string.h>

/* The sizes leave room in an az_error for the innermost cause, however wordy the outer ones are. */
enum { MAX_CAUSE_DEPTH = 16, MAX_CAUSES = 64, OUTER_BYTES = 400, INNERMOST_BYTES = 1200, TOTAL_BYTES = 1700 };

static const char *const ENVELOPES[] = {"error", "odata.error", "ErrorResponse", NULL};
static const char *const CODES[] = {"code", "errorCode", "error", NULL};
static const char *const MESSAGES[] = {"message", "error_description", "errorMessage", "detail", "title",
                                       NULL};
static const char *const CAUSES[] = {"details", "innerError", "errors", "additionalInfo", "info", NULL};

static json_t *first_member(const json_t *object, const char *const names[], json_type type) {
  for (; *names; names++) {
    json_t *member = az_json_member(object, *names);
    if (member && json_typeof(member) == type && (type != JSON_STRING || json_string_length(member)))
      return member;
  }
  return NULL;
}

json_t *az_failure_unwrap(const json_t *body) {
  for (const json_t *inner; (inner = first_member(body, ENVELOPES, JSON_OBJECT));) body = inner;
  return (json_t *)body;
}

/* OAuth has its code in "error"; other services put a sentence there. */
static const char *code_of(const json_t *error) {
  const char *code = json_string_value(first_member(error, CODES, JSON_STRING));
  return code && code == az_json_text(error, "error") && strchr(code, ' ') ? NULL : code;
}

static const char *message_of(const json_t *error) {
  if (json_is_string(error)) return json_string_value(error);
  const char *message = json_string_value(first_member(error, MESSAGES, JSON_STRING));
  if (!message) message = az_json_text(error, "message.value");
  return message || code_of(error) ? message : az_json_text(error, "error");
}

void az_failure_code(const json_t *body, struct az_buf *out) {
  const json_t *error = az_failure_unwrap(body), *number = first_member(error, CODES, JSON_INTEGER);
  const char *code = code_of(error), *text = json_string_value(error);
  const char *element = text ? strstr(text, "<Code>") : NULL;
  if (!code) code = code_of(body);
  if (code) az_buf_puts(out, code);
  if (!code && number) az_buf_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(number));
  if (element) az_buf_append(out, element + strlen("<Code>"), strcspn(element + 1, "<") - strlen("Code>"));
}

typedef bool visitor(const json_t *error, const char *code, const char *message, void *context);

/* A service that relays another's error often quotes its JSON as the message. */
static json_t *quoted_error(const char *message) {
  struct az_error ignored;
  json_t *quoted = message && *message == '{' ? az_json_decode(message, strlen(message), &ignored) : NULL;
  if (message_of(az_failure_unwrap(quoted))) return quoted;
  json_decref(quoted);
  return NULL;
}

static bool has_causes(const json_t *error) {
  AZ_EACH_ITEM (az_json_member(error, "details"), cause) {
    if (message_of(az_failure_unwrap(cause))) return true;
  }
  return message_of(az_json_member(error, "innerError"));
}

/* Visits an error and then its causes, until the visitor gives true. */
static bool walk(const json_t *value, int depth, visitor *visit, void *context) {
  if (!value || depth > MAX_CAUSE_DEPTH) return false;
  AZ_EACH_ITEM (value, item) {
    if (item_index < MAX_CAUSES && walk(item, depth + 1, visit, context)) return true;
  }
  const json_t *error = az_failure_unwrap(value);
  const char *code = code_of(error), *message = message_of(error);
  json_t *quoted = quoted_error(message);
  bool stop = (code || message) && visit(error, code, quoted ? NULL : message, context);
  stop = stop || walk(quoted, depth + 1, visit, context);
  json_decref(quoted);
  for (const char *const *name = CAUSES; *name && !stop; name++)
    stop = walk(az_json_member(error, *name), depth + 1, visit, context);
  return stop;
}

/* Where the markup that starts at `tag` ends; styles and scripts go with their contents. */
static const char *skip_markup(const char *tag) {
  if (az_text_starts(tag, "<style") || az_text_starts(tag, "<script")) {
    const char *end = strcasestr(tag, "</s");
    if (end) tag = end;
  }
  return tag + strcspn(tag, ">");
}

/* Appends the words of a message or a page as one line, which holds nothing that a terminal would obey. */
static void append_words(const char *text, size_t limit, struct az_buf *out) {
  text += strspn(text, " \t\r\n");
  if (az_text_starts(text, "\xEF\xBB\xBF")) text += 3;
  bool markup = *text == '<', gap = false;
  size_t start = out->size;
  for (; *text; text++) {
    bool tag = markup && *text == '<';
    if (tag && !*(text = skip_markup(text))) break;
    if (tag || (unsigned char)*text <= ' ' || *text == 0x7f) {
      gap = out->size > start;
    } else if (out->size - start >= limit && (*text & 0xC0) != 0x80) {
      az_buf_puts(out, "...");
      break;
    } else {
      if (gap) az_buf_puts(out, " ");
      az_buf_append(out, text, 1);
      gap = false;
    }
  }
}

struct description {
  struct az_buf *out;
  size_t start, outer_bytes;
};

/* Appends the message without its sentences that send the reader on to details, as none follow. */
static void append_self_contained(const char *message, struct az_buf *out) {
  static const char *const POINTERS[] = {"See error details", "See inner error", "Please see details",
                                         "Please refer to the details", NULL};
  az_buf_puts(out, message);
  for (const char *const *pointer = POINTERS; *pointer && !out->failed; pointer++) {
    char *start = strstr(out->data, *pointer);
    if (!start) continue;
    const char *end = start + strcspn(start, ".");
    end += strspn(end, ". ");
    memmove(start, end, strlen(end) + 1);
    az_buf_truncate(out, strlen(out->data));
  }
}

static bool describe_one(const json_t *error, const char *code, const char *message, void *context) {
  struct description *description = context;
  struct az_buf *out = description->out;
  bool innermost = !has_causes(error);
  AZ_AUTO_BUF reworded = {0};
  if (message && innermost) {
    append_self_contained(message, &reworded);
    if (az_text_same(code, AZ_CODE_DENIED)) az_denial_explain(error, &reworded);
    out->failed |= reworded.failed;
    message = reworded.size ? reworded.data : NULL;
  }

  const char *so_far = az_buf_text(out) + description->start;
  if (message && strstr(so_far, message)) message = NULL;
  if (!message && (!code || strstr(so_far, code))) return false;
  if (*so_far) az_buf_puts(out, " Cause: ");
  if (code) append_words(code, OUTER_BYTES, out);
  if (code && message) az_buf_puts(out, ": ");
  if (message) append_words(message, innermost ? INNERMOST_BYTES : description->outer_bytes, out);
  if (!innermost) description->outer_bytes = description->outer_bytes * 2 / 3;
  return out->size - description->start > TOTAL_BYTES;
}

void az_failure_describe(const json_t *body, struct az_buf *out) {
  struct description description = {out, out->size, OUTER_BYTES};
  walk(body, 0, describe_one, &description);
}

struct search {
  az_failure_test *test;
  const void *context;
};

static bool test_one(const json_t *error, const char *code, const char *message, void *context) {
  (void)error;
  const struct search *search = context;
  return search->test(code, message, search->context);
}

bool az_failure_any(const json_t *body, az_failure_test *test, const void *context) {
  return walk(body, 0, test_one, &(struct search){test, context});
}

static bool test_target(const json_t *error, const char *code, const char *message, void *context) {
  (void)message;
  return test_one(error, code, az_json_text(error, "target"), context);
}

bool az_failure_any_target(const json_t *body, az_failure_test *test, const void *context) {
  return walk(body, 0, test_target, &(struct search){test, context});
}
