/* Reads ARM's looser JSON, for which there is no library. Lists, objects and plain strings are built here. A
 * number, or a string with escapes, is rewritten as standard JSON and left to jansson. An error has the line
 * and the column, and quotes nothing, since the text may hold secrets. */
#include "core/language/internal.h"

#include <string.h>

enum { MOST_LEVELS = 2048 }; /* as in jansson */

struct reader {
  const char *start, *at, *end;
  int depth;
  struct az_error *err;
};

static json_t *refuse(const struct reader *reader, const char *fault) {
  int line = 1, column = 1;
  for (const char *at = reader->start; at < reader->at; at++) {
    line += *at == '\n';
    column = *at == '\n' ? 1 : column + ((*at & 0xC0) != 0x80);
  }
  az_error_set(reader->err, AZ_USAGE, "not JSON: %s (line %d, column %d)",
               reader->at < reader->end ? fault : "it ends too soon", line, column);
  return NULL;
}

static json_t *checked(const struct reader *reader, json_t *value) {
  return value ? value : (az_fail_memory(reader->err), NULL);
}

static bool starts(const struct reader *reader, const char *prefix) {
  return (size_t)(reader->end - reader->at) >= strlen(prefix) &&
         memcmp(reader->at, prefix, strlen(prefix)) == 0;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_word_character(char c) {
  return (az_char_lower(c) >= 'a' && az_char_lower(c) <= 'z') || is_digit(c) || (c && strchr("_$.+-", c));
}

/* Where the comment that starts here ends; NULL if none does. */
static const char *comment_end(const struct reader *reader) {
  size_t left = (size_t)(reader->end - reader->at);
  if (starts(reader, "//")) {
    const char *line_end = memchr(reader->at, '\n', left);
    return line_end ? line_end : reader->end;
  }
  const char *closing = starts(reader, "/*") ? memmem(reader->at + 2, left - 2, "*/", 2) : NULL;
  return closing ? closing + 2 : NULL;
}

/* Passes blanks and comments, and gives the character after them; NUL at the end. */
static char peek(struct reader *reader) {
  for (;;) {
    const char *at = reader->at;
    while (at < reader->end && (*at == ' ' || (*at >= '\t' && *at <= '\r'))) at++;
    reader->at = at;
    if (at == reader->end) return '\0';

    const char *after = *at == '/' ? comment_end(reader) : NULL;
    if (!after) return *at;
    reader->at = after;
  }
}

static bool take(struct reader *reader, char wanted) {
  if (peek(reader) != wanted) return false;
  reader->at++;
  return true;
}

/* The value of the token that starts at `token`, from its standard form. */
static json_t *decode_standard(struct reader *reader, const char *token, const struct az_buf *standard,
                               const char *fault) {
  if (standard->failed) return checked(reader, NULL);
  json_t *value = az_json_decode(standard->data, standard->size, reader->err);
  if (value || reader->err->kind != AZ_USAGE) return value;
  reader->at = token;
  return refuse(reader, fault);
}

/* Passes what needs no rewriting within a string, and tells whether all of it is ASCII. */
static bool skip_plain(struct reader *reader, char quote) {
  const char *at = reader->at, *end = reader->end;
  unsigned char bits = 0;
  for (; at < end && (unsigned char)*at >= ' ' && *at != quote && *at != '"' && *at != '\\'; at++)
    bits |= (unsigned char)*at;
  reader->at = at;
  return bits < 0x80;
}

/* Passes the string if it stands for its own bytes, which `out_size` then counts. */
static bool take_plain_string(struct reader *reader, size_t *out_size) {
  const char *token = reader->at++;
  bool is_ascii = skip_plain(reader, *token);
  *out_size = (size_t)(reader->at - token - 1);
  bool is_plain = reader->at < reader->end && *reader->at == *token &&
                  (is_ascii || az_utf8_span(token + 1, *out_size) == *out_size);
  reader->at = is_plain ? reader->at + 1 : token;
  return is_plain;
}

static json_t *read_escaped_string(struct reader *reader) {
  const char *token = reader->at++;
  AZ_AUTO_BUF standard = {0};
  az_buf_puts(&standard, "\"");
  for (;;) {
    const char *plain = reader->at;
    skip_plain(reader, *token);
    az_buf_append(&standard, plain, (size_t)(reader->at - plain));
    if (reader->at == reader->end) return refuse(reader, NULL);
    if (*reader->at == *token) break;

    if (starts(reader, "\r\n") || starts(reader, "\\'")) reader->at++;
    size_t escape = *reader->at == '\\' && reader->at + 1 < reader->end ? 2 : 0;
    if (escape)
      az_buf_append(&standard, reader->at, escape);
    else
      az_buf_printf(&standard, "\\u%04x", (unsigned char)*reader->at);
    reader->at += escape ? escape : 1;
  }

  reader->at++;
  az_buf_puts(&standard, "\"");
  return decode_standard(reader, token, &standard, "a string has an invalid escape, or is not UTF-8");
}

static size_t take_word(struct reader *reader) {
  const char *word = reader->at;
  while (reader->at < reader->end && is_word_character(*reader->at)) reader->at++;
  return (size_t)(reader->at - word);
}

/* A literal, or a number, which may also be written as .5 or 01. */
static json_t *read_word(struct reader *reader) {
  const char *token = reader->at, *digits = token;
  size_t size = take_word(reader);
  if (size == 0) return refuse(reader, "a value is expected");
  if (size == 4 && memcmp(token, "true", size) == 0) return json_true();
  if (size == 5 && memcmp(token, "false", size) == 0) return json_false();

  AZ_AUTO_BUF standard = {0};
  if (*digits == '-') az_buf_append(&standard, digits++, 1);
  while (digits + 1 < reader->at && *digits == '0' && is_digit(digits[1])) digits++;
  if (digits < reader->at && *digits == '.') az_buf_puts(&standard, "0");
  az_buf_append(&standard, digits, (size_t)(reader->at - digits));
  return decode_standard(reader, token, &standard, "invalid token");
}

static json_t *read_value(struct reader *reader);

static bool read_item(struct reader *reader, json_t *list) {
  json_t *item = read_value(reader);
  return item && (json_array_append_new(list, item) == 0 || az_fail_memory(reader->err));
}

static bool read_member(struct reader *reader, json_t *object) {
  bool is_quoted = *reader->at == '"' || *reader->at == '\'';
  const char *key = reader->at + is_quoted;
  size_t size = 0;
  json_auto_t *unescaped = NULL;
  if (!is_quoted) {
    if (!(size = take_word(reader))) return refuse(reader, "a key or '}' is expected");
  } else if (!take_plain_string(reader, &size)) {
    if (!(unescaped = read_escaped_string(reader))) return false;
    key = json_string_value(unescaped);
    size = json_string_length(unescaped);
    if (strlen(key) != size) return refuse(reader, "a key holds a NUL byte");
  }

  json_t *value = take(reader, ':') ? read_value(reader) : refuse(reader, "':' is expected");
  return value &&
         (json_object_setn_new_nocheck(object, key, size, value) == 0 || az_fail_memory(reader->err));
}

/* A comma may follow the last part. */
static json_t *read_parts(struct reader *reader, char closing) {
  if (reader->depth == MOST_LEVELS) return refuse(reader, "it is nested too deeply");
  json_auto_t *whole = checked(reader, closing == ']' ? json_array() : json_object());
  if (!whole) return NULL;

  reader->at++;
  reader->depth++;
  while (!take(reader, closing)) {
    if (reader->at == reader->end) return refuse(reader, NULL);
    if (!(closing == ']' ? read_item(reader, whole) : read_member(reader, whole))) return NULL;
    if (!take(reader, ',') && peek(reader) != closing)
      return refuse(reader, closing == ']' ? "',' or ']' is expected" : "',' or '}' is expected");
  }
  reader->depth--;
  return json_incref(whole);
}

static json_t *read_value(struct reader *reader) {
  char first = peek(reader);
  if (first == '[' || first == '{') return read_parts(reader, first == '[' ? ']' : '}');
  if (first != '"' && first != '\'') return read_word(reader);

  const char *token = reader->at;
  size_t size;
  if (!take_plain_string(reader, &size)) return read_escaped_string(reader);
  return checked(reader, json_stringn_nocheck(token + 1, size));
}

json_t *az_template_decode(const char *text, size_t size, struct az_error *err) {
  struct reader reader = {text, text, text + size, .err = err};
  if (starts(&reader, "\xEF\xBB\xBF")) reader.start = reader.at += 3;
  json_auto_t *value = read_value(&reader);
  if (!value) return NULL;
  peek(&reader);
  return reader.at == reader.end ? json_incref(value) : refuse(&reader, "more follows the value");
}
