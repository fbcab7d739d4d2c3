/* Finding and calling a template function, and those on logic, numbers, arrays and objects. */
#include "emulator/template/template.h"

#include <stdint.h>
#include <string.h>

json_t *emu_refuse_arguments(const struct emu_invocation *in) {
  return emu_invalid_null(in->err, "The template function '%s' cannot take these arguments.", in->name);
}

static bool starts_character(char byte) { return ((unsigned char)byte & 0xC0) != 0x80; }

size_t emu_length(const json_t *value) {
  size_t length = json_array_size(value) + json_object_size(value);
  const char *text = json_string_value(value);
  for (size_t i = 0, size = json_string_length(value); i < size; i++) length += starts_character(text[i]);
  return length;
}

static const char *skip_characters(const char *text, json_int_t count) {
  for (; *text && (count > 0 || !starts_character(*text)); text++) count -= starts_character(*text);
  return text;
}

json_t *emu_slice(const json_t *value, json_int_t start, json_int_t count) {
  if (start < 0) start = 0;
  if (json_is_string(value)) {
    const char *from = skip_characters(json_string_value(value), start);
    return json_stringn(from, (size_t)(skip_characters(from, count) - from));
  }
  json_auto_t *items = json_array();
  for (size_t i = (size_t)start; i < json_array_size(value) && count > 0; i++, count--)
    if (json_array_append(items, json_array_get(value, i))) return NULL;
  return json_incref(items);
}

static json_t *call_constant(const struct emu_invocation *in) {
  return emu_calls(in, "null") ? json_null() : json_boolean(emu_calls(in, "true"));
}

static json_t *call_if(const struct emu_invocation *in) {
  return json_incref(emu_argument(in, json_is_true(emu_argument(in, 0)) ? 1 : 2));
}

static json_t *call_not(const struct emu_invocation *in) {
  return json_boolean(json_is_false(emu_argument(in, 0)));
}

static json_t *call_and_or(const struct emu_invocation *in) {
  bool decisive = emu_calls(in, "or");
  AZ_EACH_ITEM (in->arguments, argument)
    if (json_is_true(argument) == decisive) return json_boolean(decisive);
  return json_boolean(!decisive);
}

static json_t *call_bool(const struct emu_invocation *in) {
  json_t *value = emu_argument(in, 0);
  const char *text = json_string_value(value);
  if (json_is_boolean(value)) return value;
  if (json_is_integer(value)) return json_boolean(json_integer_value(value));
  if (az_text_same(text, "true") || az_text_same(text, "false"))
    return json_boolean(az_text_same(text, "true"));
  return emu_refuse_arguments(in);
}

static json_t *call_equals(const struct emu_invocation *in) {
  return json_boolean(az_json_equal(emu_argument(in, 0), emu_argument(in, 1)));
}

static json_t *call_compare(const struct emu_invocation *in) {
  json_int_t a = json_integer_value(emu_argument(in, 0)), b = json_integer_value(emu_argument(in, 1));
  return json_boolean(a == b ? emu_ends(in->name, "OrEquals") : (a < b) == az_text_starts(in->name, "less"));
}

static json_t *call_arithmetic(const struct emu_invocation *in) {
  json_int_t a = json_integer_value(emu_argument(in, 0)), b = json_integer_value(emu_argument(in, 1)),
             result = 0;
  bool overflows = emu_calls(in, "add")   ? __builtin_add_overflow(a, b, &result)
                   : emu_calls(in, "sub") ? __builtin_sub_overflow(a, b, &result)
                   : emu_calls(in, "mul") ? __builtin_mul_overflow(a, b, &result)
                                          : b == 0 || (b == -1 && a == INT64_MIN);
  if (overflows) return emu_refuse_arguments(in);
  return json_integer(emu_calls(in, "div") ? a / b : emu_calls(in, "mod") ? a % b : result);
}

static json_t *call_coalesce(const struct emu_invocation *in) {
  AZ_EACH_ITEM (in->arguments, argument)
    if (!json_is_null(argument)) return json_incref(argument);
  return json_null();
}

static json_t *call_create_array(const struct emu_invocation *in) { return az_json_share(in->arguments); }

static json_t *call_array(const struct emu_invocation *in) {
  return az_json_share(json_is_array(emu_argument(in, 0)) ? emu_argument(in, 0) : in->arguments);
}

static json_t *call_create_object(const struct emu_invocation *in) {
  json_auto_t *object = json_object();
  for (size_t i = 0; i < json_array_size(in->arguments); i += 2) {
    if (!emu_text_argument(in, i) || !emu_argument(in, i + 1)) return emu_refuse_arguments(in);
    if (json_object_set(object, emu_text_argument(in, i), emu_argument(in, i + 1))) return NULL;
  }
  return json_incref(object);
}

static json_t *call_length(const struct emu_invocation *in) {
  const json_t *value = emu_argument(in, 0);
  if (json_is_number(value) || json_is_boolean(value)) return emu_refuse_arguments(in);
  return emu_calls(in, "empty") ? json_boolean(!emu_length(value))
                                : json_integer((json_int_t)emu_length(value));
}

static bool holds(const json_t *array, const json_t *value) {
  AZ_EACH_ITEM (array, item)
    if (az_json_equal(item, value)) return true;
  return false;
}

static json_t *call_contains(const struct emu_invocation *in) {
  const json_t *container = emu_argument(in, 0);
  const char *text = emu_text_argument(in, 1);
  if (json_is_array(container)) return json_boolean(holds(container, emu_argument(in, 1)));
  if (text && json_is_object(container)) return json_boolean(az_json_member(container, text));
  if (text && json_is_string(container)) return json_boolean(strstr(json_string_value(container), text));
  return emu_refuse_arguments(in);
}

static json_t *call_part(const struct emu_invocation *in) {
  const json_t *value = emu_argument(in, 0);
  json_int_t count = json_integer_value(emu_argument(in, 1)), length = (json_int_t)emu_length(value);
  if (!json_is_array(value) && !json_is_string(value)) return emu_refuse_arguments(in);
  if (emu_calls(in, "take")) return emu_slice(value, 0, count);
  if (emu_calls(in, "skip")) return emu_slice(value, count, length);
  json_int_t index = emu_calls(in, "first") ? 0 : length - 1;
  if (json_is_string(value)) return emu_slice(value, index, 1);
  return length ? json_incref(json_array_get(value, (size_t)index)) : json_null();
}

/* Changes `into`, but nothing that it shares. */
static bool merge_objects(json_t *into, const json_t *from) {
  AZ_EACH_MEMBER (from, key, value) {
    json_t *present = json_object_get(into, key);
    bool both = json_is_object(present) && json_is_object(value);
    json_auto_t *merged = both ? json_object() : json_incref(value);
    if (!merged || (both && !(merge_objects(merged, present) && merge_objects(merged, value)))) return false;
    if (json_object_set(into, key, merged)) return false;
  }
  return true;
}

static json_t *call_union(const struct emu_invocation *in) {
  json_auto_t *result = json_is_array(emu_argument(in, 0)) ? json_array() : json_object();
  if (!result) return NULL;
  AZ_EACH_ITEM (in->arguments, argument) {
    if (json_typeof(argument) != json_typeof(result)) return emu_refuse_arguments(in);
    if (!merge_objects(result, argument)) return NULL;
    AZ_EACH_ITEM (argument, item) {
      if (!emu_spend(in->frame->run->effort, json_array_size(result), in->err)) return NULL;
      if (!holds(result, item) && json_array_append(result, item)) return NULL;
    }
  }
  return json_incref(result);
}

static const struct emu_function FUNCTIONS[] = {
    {"add", "ii", call_arithmetic},
    {"and", "bb*", call_and_or},
    {"array", ".", call_array},
    {"bool", ".", call_bool},
    {"coalesce", ".*", call_coalesce},
    {"contains", "..", call_contains},
    {"createArray", "|.*", call_create_array},
    {"createObject", "|.*", call_create_object},
    {"div", "ii", call_arithmetic},
    {"empty", ".", call_length},
    {"equals", "..", call_equals},
    {"false", "", call_constant},
    {"first", ".", call_part},
    {"greater", "ii", call_compare},
    {"greaterOrEquals", "ii", call_compare},
    {"if", "b..", call_if},
    {"last", ".", call_part},
    {"length", ".", call_length},
    {"less", "ii", call_compare},
    {"lessOrEquals", "ii", call_compare},
    {"mod", "ii", call_arithmetic},
    {"mul", "ii", call_arithmetic},
    {"not", "b", call_not},
    {"null", "", call_constant},
    {"or", "bb*", call_and_or},
    {"skip", ".i", call_part},
    {"sub", "ii", call_arithmetic},
    {"take", ".i", call_part},
    {"true", "", call_constant},
    {"union", "..*", call_union},
    {0},
};

const struct emu_function *emu_function_find(const char *name) {
  const struct emu_function *const tables[] = {EMU_SCOPE_FUNCTIONS, EMU_TEXT_FUNCTIONS, FUNCTIONS};
  if (az_text_starts(name, "list")) name = "list";
  for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
    for (const struct emu_function *function = tables[i]; function->name; function++)
      if (az_text_same(function->name, name)) return function;
  return NULL;
}

static bool is_kind(const json_t *value, char kind) {
  switch (kind) {
  case 's': return json_is_string(value);
  case 'i': return json_is_integer(value);
  case 'b': return json_is_boolean(value);
  case 'a': return json_is_array(value);
  case 'o': return json_is_object(value);
  default: return kind == '.';
  }
}

static bool matches(const char *signature, const json_t *arguments) {
  const char *kind = signature;
  AZ_EACH_ITEM (arguments, argument) {
    kind += *kind == '|';
    if (!is_kind(argument, *kind == '*' ? kind[-1] : *kind)) return false;
    if (json_is_string(argument) && strlen(json_string_value(argument)) != json_string_length(argument))
      return false;
    kind += *kind != '*';
  }
  return json_array_size(arguments) >= strcspn(signature, "|*");
}

json_t *emu_function_call(const struct emu_function *function, const struct emu_invocation *in) {
  if (!matches(function->signature, in->arguments)) return emu_refuse_arguments(in);
  in->err->kind = AZ_OK;
  json_auto_t *result = function->call(in);
  if (!result) return in->err->kind == AZ_OK ? emu_made(NULL, in->err) : NULL;
  return emu_weigh(in->frame->run->effort, result, in->err) ? json_incref(result) : NULL;
}
