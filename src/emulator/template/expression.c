/* Template expressions are evaluated as they are parsed. A part that must not be evaluated (the other branch
 * of an `if`) is parsed all the same, and gives null. */
#include "emulator/template/template.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$" DIGITS
enum { MAX_EXPRESSION_CHARACTERS = 24576 };

struct parser {
  struct emu_frame *frame;
  const char *start, *at;
  struct az_error *err;
};

static json_t *parse_expression(struct parser *parser, bool live);

static char peek(struct parser *parser) {
  parser->at += strspn(parser->at, " \t\r\n");
  return *parser->at;
}

static bool accept(struct parser *parser, char wanted) {
  if (peek(parser) != wanted) return false;
  parser->at++;
  return true;
}

static json_t *expected(const struct parser *parser, const char *what) {
  return emu_invalid_null(parser->err, "Expected %s at position %td of the expression '%.200s'.", what,
                          parser->at - parser->start, parser->start);
}

static json_t *parse_string(struct parser *parser) {
  AZ_AUTO_BUF text = {0};
  for (;;) {
    size_t size = strcspn(parser->at, "'");
    bool doubled = parser->at[size] && parser->at[size + 1] == '\'';
    if (!parser->at[size]) return expected(parser, "a closing quote");
    if (!az_buf_append(&text, parser->at, size + doubled)) return emu_made(NULL, parser->err);
    parser->at += size + 1 + doubled;
    if (!doubled) return emu_made(json_string(text.data), parser->err);
  }
}

static json_t *parse_integer(struct parser *parser) {
  char *end;
  errno = 0;
  long long number = strtoll(parser->at, &end, 10);
  if (errno || end == parser->at) return expected(parser, "a 64-bit integer");
  parser->at = end;
  return emu_made(json_integer(number), parser->err);
}

static json_t *parse_name(struct parser *parser) {
  peek(parser);
  size_t size = strspn(parser->at, NAME_CHARACTERS);
  if (!size) return expected(parser, "a name");
  parser->at += size;
  return emu_made(json_stringn(parser->at - size, size), parser->err);
}

static json_t *parse_arguments(struct parser *parser, bool live, bool is_choice) {
  json_auto_t *arguments = emu_made(json_array(), parser->err);
  if (!arguments || accept(parser, ')')) return json_incref(arguments);
  do {
    size_t index = json_array_size(arguments);
    bool passed_over = is_choice && index == (json_is_true(json_array_get(arguments, 0)) ? 2 : 1);
    json_t *argument = parse_expression(parser, live && !passed_over);
    if (!argument) return NULL;
    if (json_array_append_new(arguments, argument)) return emu_made(NULL, parser->err);
  } while (accept(parser, ','));
  return accept(parser, ')') ? json_incref(arguments) : expected(parser, "',' or ')'");
}

static json_t *parse_call(struct parser *parser, bool live) {
  json_auto_t *word = parse_name(parser);
  if (!word) return NULL;
  const char *name = json_string_value(word);
  const struct emu_function *function = emu_function_find(name);
  if (!function && (peek(parser) == '(' || peek(parser) == '.'))
    return emu_invalid_null(parser->err, "The emulator does not have the template function '%s'.", name);
  if (!accept(parser, '(')) return expected(parser, "'('");
  json_auto_t *arguments = parse_arguments(parser, live, az_text_same(name, "if"));
  if (!arguments || !live) return arguments ? json_null() : NULL;
  return emu_function_call(function, &(struct emu_invocation){parser->frame, name, arguments, parser->err});
}

static json_t *member_of(const struct parser *parser, const json_t *value, const json_t *key) {
  const char *name = json_string_value(key);
  json_t *member = name                   ? az_json_member(value, name)
                   : json_is_integer(key) ? json_array_get(value, (size_t)json_integer_value(key))
                                          : NULL;
  if (member) return json_incref(member);
  return emu_invalid_null(parser->err, "There is no such property or index: '%.*s'.",
                          (int)(parser->at - parser->start - 1), parser->start + 1);
}

static json_t *parse_index(struct parser *parser, bool live) {
  json_auto_t *key = parse_expression(parser, live);
  return !key || accept(parser, ']') ? json_incref(key) : expected(parser, "']'");
}

static json_t *parse_expression(struct parser *parser, bool live) {
  struct emu_effort *effort = parser->frame->run->effort;
  if (!emu_descend(effort, parser->err)) return NULL;
  char first = peek(parser);
  json_t *value = accept(parser, '\'')                               ? parse_string(parser)
                  : first == '-' || (first && strchr(DIGITS, first)) ? parse_integer(parser)
                                                                     : parse_call(parser, live);
  for (bool dotted; value && ((dotted = accept(parser, '.')) || accept(parser, '['));) {
    json_auto_t *whole = value;
    json_auto_t *key = dotted ? parse_name(parser) : parse_index(parser, live);
    value = !key ? NULL : live ? member_of(parser, whole, key) : json_null();
  }
  effort->depth--;
  return value;
}

static json_t *evaluate_text(struct emu_frame *frame, const json_t *value, bool live, struct az_error *err) {
  const char *text = json_string_value(value);
  size_t size = json_string_length(value);
  if (text[0] != '[' || text[size - 1] != ']') return az_json_share(value);
  if (text[1] == '[') return emu_made(json_stringn(text + 1, size - 1), err);
  if (emu_length(value) > MAX_EXPRESSION_CHARACTERS)
    return emu_invalid_null(err, "An expression is longer than %d characters.", MAX_EXPRESSION_CHARACTERS);
  struct parser parser = {frame->lexical, text, text + 1, err};
  json_auto_t *result = emu_spend(frame->run->effort, size, err) ? parse_expression(&parser, live) : NULL;
  if (result && (!peek(&parser) || parser.at != text + size - 1)) return expected(&parser, "the end");
  return json_incref(result);
}

static json_t *evaluate(struct emu_frame *frame, const json_t *value, bool live, struct az_error *err);

static bool evaluate_member(struct emu_frame *frame, json_t *into, const char *key, const json_t *member,
                            bool live, struct az_error *err) {
  static const char *const PROSE[] = {"metadata", "comments", NULL};
  if (!live && az_text_among(key, PROSE)) return true;
  if (az_text_same(key, "copy") && az_json_member(json_array_get(member, 0), "input"))
    return emu_invalid(err, "The emulator does not have 'copy' loops.");
  json_auto_t *written = emu_made(json_string(key), err);
  json_auto_t *name = written ? evaluate_text(frame, written, live, err) : NULL;
  json_auto_t *value = name ? evaluate(frame, member, live, err) : NULL;
  if (!value || !live) return value;
  if (!json_is_string(name)) return emu_invalid(err, "The key '%s' does not give a string.", key);
  return !json_object_set(into, json_string_value(name), value) || az_fail_memory(err);
}

static bool evaluate_children(struct emu_frame *frame, json_t *into, const json_t *value, bool live,
                              struct az_error *err) {
  AZ_EACH_ITEM (value, item) {
    json_t *evaluated = evaluate(frame, item, live, err);
    if (!evaluated) return false;
    if (json_array_append_new(into, evaluated)) return az_fail_memory(err);
  }
  AZ_EACH_MEMBER (value, key, member)
    if (!evaluate_member(frame, into, key, member, live, err)) return false;
  return true;
}

static json_t *evaluate(struct emu_frame *frame, const json_t *value, bool live, struct az_error *err) {
  if (json_is_string(value)) return evaluate_text(frame, value, live, err);
  if (!json_is_array(value) && !json_is_object(value)) return value ? az_json_share(value) : json_null();
  json_auto_t *result = emu_made(json_is_array(value) ? json_array() : json_object(), err);
  if (!result || !emu_descend(frame->run->effort, err)) return NULL;
  bool ok = evaluate_children(frame, result, value, live, err);
  frame->run->effort->depth--;
  return ok ? json_incref(result) : NULL;
}

json_t *emu_evaluate(struct emu_frame *frame, const json_t *value, struct az_error *err) {
  json_auto_t *result = evaluate(frame, value, true, err);
  return result && emu_weigh(frame->run->effort, result, err) ? json_incref(result) : NULL;
}

bool emu_expressions_check(struct emu_frame *frame, const json_t *value, struct az_error *err) {
  json_auto_t *result = evaluate(frame, value, false, err);
  return result;
}
