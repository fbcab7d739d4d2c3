/* Parameters, variables and outputs. No message quotes a value, since it may be secure. */
#include "emulator/template/template.h"

#include <string.h>

static const struct value_type {
  const char *name;
  json_type json;
} TYPES[] = {{"String", JSON_STRING}, {"SecureString", JSON_STRING}, {"Int", JSON_INTEGER},
             {"Bool", JSON_TRUE},     {"Object", JSON_OBJECT},       {"SecureObject", JSON_OBJECT},
             {"Array", JSON_ARRAY}};

static const struct value_type *type_of(const json_t *declaration) {
  for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++)
    if (az_text_same(TYPES[i].name, az_json_text(declaration, "type"))) return &TYPES[i];
  return NULL;
}

static bool is_among(const json_t *value, const json_t *allowed) {
  AZ_EACH_ITEM (allowed, choice)
    if (az_json_equal(value, choice) || az_text_same(json_string_value(value), json_string_value(choice)))
      return true;
  return false;
}

static bool is_allowed(const json_t *value, const json_t *allowed) {
  if (!allowed || is_among(value, allowed)) return true;
  AZ_EACH_ITEM (value, item)
    if (!is_among(item, allowed)) return false;
  return json_is_array(value);
}

static bool is_within(json_int_t number, const json_t *declaration, const char *min_name,
                      const char *max_name) {
  const json_t *min = az_json_member(declaration, min_name), *max = az_json_member(declaration, max_name);
  return (!min || number >= json_integer_value(min)) && (!max || number <= json_integer_value(max));
}

/* Checks a parameter or an output against its declaration, and gives it as an answer shows it. */
static json_t *present(const char *what, const char *name, const json_t *declaration, json_t *value,
                       struct az_error *err) {
  const struct value_type *type = type_of(declaration);
  if (!type) return emu_invalid_null(err, "The %s '%s' has no valid type.", what, name);
  if (!json_is_null(value)) {
    if ((json_is_false(value) ? JSON_TRUE : json_typeof(value)) != type->json)
      return emu_invalid_null(err, "The %s '%s' is not of type %s.", what, name, type->name);
    if (!is_allowed(value, az_json_member(declaration, "allowedValues")) ||
        !is_within(json_integer_value(value), declaration, "minValue", "maxValue") ||
        !is_within((json_int_t)emu_length(value), declaration, "minLength", "maxLength"))
      return emu_invalid_null(err, "The %s '%s' has a value that its declaration does not allow.", what,
                              name);
  }
  bool secure = az_text_starts(type->name, "Secure");
  return emu_made(json_pack("{s:s,s:O*}", "type", type->name, "value", secure ? NULL : value), err);
}

/* Evaluates `source` at its first use, and remembers it in `known`. */
static json_t *evaluate_once(struct emu_frame *frame, json_t *known, const char *name, const json_t *source,
                             struct az_error *err) {
  json_t *value = json_object_get(known, name);
  if (value) return json_incref(value);
  AZ_AUTO_TEXT *label = az_text_format("%s '%s'", known == frame->variables ? "variable" : "parameter", name);
  if (label && json_object_get(frame->evaluating, label))
    return emu_invalid_null(err, "The %s refers to itself.", label);
  if (json_object_set_new(frame->evaluating, label, json_true())) return emu_made(NULL, err);
  bool planned = frame->planned;
  frame->planned = false; /* both are settled before any resource exists */
  value = emu_evaluate(frame, source, err);
  frame->planned = planned;
  json_object_del(frame->evaluating, label);
  if (value && json_object_set_new(known, name, value)) return emu_made(NULL, err);
  return json_incref(value);
}

json_t *emu_variable(struct emu_frame *frame, const char *name, struct az_error *err) {
  const json_t *variables = az_json_member(frame->template, "variables");
  const char *key = az_json_key(variables, name);
  if (!key) return emu_invalid_null(err, "The template has no variable '%s'.", name);
  return evaluate_once(frame, frame->variables, key, json_object_get(variables, key), err);
}

json_t *emu_parameter(struct emu_frame *frame, const char *name, struct az_error *err) {
  const json_t *declarations = az_json_member(frame->template, "parameters");
  const char *key = az_json_key(declarations, name);
  if (!key) return emu_invalid_null(err, "The template has no parameter '%s'.", name);
  const json_t *declaration = json_object_get(declarations, key),
               *fallback = az_json_member(declaration, "defaultValue");
  if (!fallback && !json_object_get(frame->parameters, key) && !emu_flag(declaration, "nullable"))
    return emu_invalid_null(err, "The parameter '%s' is given no value, and has no default.", key);
  return evaluate_once(frame, frame->parameters, key, fallback, err);
}

static json_t *vault_secret(const struct emu_frame *frame, const json_t *reference, struct az_error *err) {
  const char *vault = az_json_text(reference, "keyVault.id"), *name = az_json_text(reference, "secretName");
  AZ_AUTO_TEXT *id = az_text_format("%s/secrets/%s", vault ? vault : "", name ? name : "");
  if (!id) return emu_made(NULL, err);
  const struct emu_record *record = emu_store_find(&frame->run->emu->store, id);
  json_auto_t *secret = record ? emu_record_body(record, true, err) : NULL;
  json_t *value = az_json_at(secret, "properties.value");
  if (!value && (secret || !record))
    emu_error_set(err, 400, "KeyVaultParameterReferenceNotFound",
                  "The emulator holds no value for the secret '%s'.", id);
  return json_incref(value);
}

static bool take_given(struct emu_frame *frame, const char *name, const json_t *given, struct az_error *err) {
  const char *key = az_json_key(az_json_member(frame->template, "parameters"), name);
  if (!key)
    return emu_invalid(err, "The parameter '%s' is given, but the template does not declare it.", name);
  const json_t *reference = az_json_member(given, "reference");
  json_auto_t *value = json_is_object(reference) ? vault_secret(frame, reference, err)
                                                 : json_incref(az_json_member(given, "value"));
  if (!value && json_is_object(reference)) return false;
  return !value || json_is_null(value) || !json_object_set(frame->parameters, key, value) ||
         az_fail_memory(err);
}

json_t *emu_parameters_bind(struct emu_frame *frame, const json_t *given, struct az_error *err) {
  AZ_EACH_MEMBER (given, name, entry)
    if (!take_given(frame, name, entry, err)) return NULL;
  json_auto_t *shown = emu_made(json_object(), err);
  AZ_EACH_MEMBER (az_json_member(frame->template, "parameters"), name, declaration) {
    json_auto_t *value = shown ? emu_parameter(frame, name, err) : NULL;
    json_t *entry = value ? present("parameter", name, declaration, value, err) : NULL;
    if (!entry) return NULL;
    json_t *reference = az_json_member(az_json_member(given, name), "reference");
    if (json_object_set_new(shown, name, entry)) return emu_made(NULL, err);
    if (!json_is_object(reference)) continue;
    json_object_del(entry, "value");
    if (json_object_set(entry, "reference", reference)) return emu_made(NULL, err);
  }
  return json_incref(shown);
}

static bool add_output(struct emu_frame *frame, json_t *outputs, const char *name, const json_t *declaration,
                       struct az_error *err) {
  json_auto_t *condition = emu_evaluate(frame, az_json_member(declaration, "condition"), err);
  if (!condition || json_is_false(condition)) return condition;
  json_auto_t *value = emu_evaluate(frame, az_json_member(declaration, "value"), err);
  json_t *output = value ? present("output", name, declaration, value, err) : NULL;
  return output && (!json_object_set_new(outputs, name, output) || az_fail_memory(err));
}

json_t *emu_outputs(struct emu_frame *frame, struct az_error *err) {
  json_auto_t *outputs = emu_made(json_object(), err);
  AZ_EACH_MEMBER (az_json_member(frame->template, "outputs"), name, declaration)
    if (!outputs || !add_output(frame, outputs, name, declaration, err)) return NULL;
  return outputs && emu_weigh(frame->run->effort, outputs, err) ? json_incref(outputs) : NULL;
}
