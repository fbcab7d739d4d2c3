#include "core/model/secrets/classify.h"
#include "core/model/diff/rewrite.h"
#include "core/model/schema/lookup.h"
#include "core/model/secrets/signs.h"
#include "core/model/secrets/strength.h"
#include "core/support/value.h"

/* Whether a text that is named like a secret is plainly none: a switch, or only the way to a secret. */
static bool is_stand_in(const char *text) {
  static const char *const SWITCHES[] = {"",     "true", "false", "enabled", "disabled",
                                         "none", "null", "0",     "1",       NULL};
  /* A policy's parameter is named after what it governs, as in `storageAccountKey = "Deny"`. */
  static const char *const EFFECTS[] = {"append", "audit",      "auditIfNotExists",
                                        "deny",   "denyAction", "deployIfNotExists",
                                        "manual", "modify",     NULL};
  static const char *const STARTS[] = {
      "/subscriptions/", "https://", "http://", "@Microsoft.", "@parameters(", "@{", "${", "$(", "{{",
      "secretref:",      "/run/",    "/var/",   "/etc/",       "/mnt/",        NULL};
  for (const char *const *start = STARTS; *start; start++)
    if (az_text_starts(text, *start)) return true;
  bool is_expression = *text == '[' && strchr(text, '(') && text[strlen(text) - 1] == ']';
  return is_expression || az_text_among(text, SWITCHES) || az_text_among(text, EFFECTS);
}

static enum az_hint least_hint(enum az_name_kind kind) {
  return kind == AZ_PROPERTY_NAME ? AZ_HINT_SURE : kind == AZ_SETTING_NAME ? AZ_HINT_LIKELY : AZ_HINT_KEY;
}

static bool is_secret_by_hint(enum az_hint hint, enum az_name_kind kind, const char *text) {
  if (!hint || is_stand_in(text)) return false;
  if (hint >= least_hint(kind)) return true;
  if (az_text_starts(text, "Bearer ") || az_text_starts(text, "Basic ")) {
    const char *credential = strchr(text, ' ') + 1;
    return !strpbrk(credential, " <{") && !is_stand_in(credential);
  }
  return !strpbrk(text, " <") && az_looks_random(text, strlen(text));
}

static enum az_hint hint_of(const char *name) {
  return name ? az_name_hint(name, strlen(name)) : AZ_HINT_NONE;
}

bool az_name_is_secret(const char *name, enum az_name_kind kind) { return hint_of(name) >= least_hint(kind); }

bool az_text_is_secret(const char *name, enum az_name_kind kind, const char *text) {
  return is_secret_by_hint(hint_of(name), kind, text) || az_holds_credential(text);
}

static json_t *conceal(const json_t *value, const void *context) {
  (void)context;
  bool nothing_to_hide =
      json_is_null(value) || az_mark_of(value) == AZ_WITHHELD || az_mark_of(value) == AZ_DIGEST;
  return nothing_to_hide ? az_json_share(value) : az_value_secret(value);
}

/* What a type says */

/* The published types flag few of their secrets, so the names of their text properties count too. */
static bool is_secret_property(const struct az_schema *schema, const char *key, const json_t *value) {
  if (!schema || schema->sensitive) return schema != NULL;
  if (schema->kind != AZ_SCHEMA_STRING || !(json_is_string(value) || az_value_opaque(value))) return false;

  enum az_hint hint = hint_of(key);
  if (hint != AZ_HINT_SURE) return hint == AZ_HINT_PASSWORD;
  return !json_is_string(value) || !*json_string_value(value) || !is_stand_in(json_string_value(value));
}

static json_t *mark_by_schema(const struct az_schema *schema, const char *key, const json_t *value);

/* The keys of a map, such as the names of tags, are not the type's. */
static json_t *mark_property(const json_t *child, const char *key, void *view) {
  const struct az_view *own = view;
  const struct az_property *property = key ? az_view_property(*own, key) : NULL;
  return property ? mark_by_schema(property->schema, key, child)
                  : mark_by_schema(az_view_child(*own, key), NULL, child);
}

static json_t *mark_by_schema(const struct az_schema *schema, const char *key, const json_t *value) {
  if (!schema || az_mark_of(value) == AZ_SECRET) return az_json_share(value);
  if (is_secret_property(az_schema_narrow(schema, value), key, value)) return conceal(value, NULL);
  if (!json_is_array(value) && !az_is_object(value)) return az_json_share(value);
  struct az_view view = az_view_of(schema, value);
  return az_value_map(value, mark_property, &view);
}

json_t *az_secrets_of_type(const struct az_type *type, const json_t *body) {
  json_t *marked = mark_by_schema(type->body, NULL, body);
  AZ_EACH_ITEM (type->rules->secrets.texts, path) {
    json_auto_t *before = marked;
    marked = before ? az_rewrite_at(before, json_string_value(path), conceal, NULL) : NULL;
  }
  return marked;
}

/* What names and shapes say */

/* The name that a value stands under. */
struct label {
  const char *name;
  enum az_name_kind kind;
};

struct parent {
  const json_t *value;
  struct label label;
  const char *option; /* in a list, the item before this one if that is like --password; else NULL */
};

/* DB_PASSWORD is an environment variable wherever it stands. */
static bool is_variable(const char *name) {
  return strchr(name, '_') && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
}

/* An item has the name of its list. A `value` has the name beside it, as a setting does, or else that of its
 * object, as a template's parameter does; `properties` has the name of its resource. */
static struct label label_of(const struct parent *parent, const char *key) {
  static const char *const VALUES[] = {"value", "defaultValue", "properties", NULL};
  if (!key) return parent->label;
  if (!az_text_among(key, VALUES))
    return (struct label){key, is_variable(key) ? AZ_SETTING_NAME : AZ_PROPERTY_NAME};

  const char *name = az_json_text(parent->value, "name");
  if (!name) name = az_json_text(parent->value, "key");
  return name ? (struct label){name, AZ_SETTING_NAME} : parent->label;
}

/* In a command's arguments, a value has the name of the option before it. */
static bool follows_secret_option(struct parent *list, const char *text) {
  const char *option = list->option;
  bool is_option = text && *text == '-';
  list->option = is_option && !strpbrk(text, " =") ? text : NULL;
  return option && text && !is_option && is_secret_by_hint(hint_of(option), AZ_PROPERTY_NAME, text);
}

static json_t *mark_child(const json_t *child, const char *key, void *parent) {
  if (!key && follows_secret_option(parent, json_string_value(child))) return az_value_secret(child);
  if (az_mark_of(child) || !(json_is_string(child) || az_json_has_parts(child))) return az_json_share(child);
  struct label label = label_of(parent, key);
  if (!json_is_string(child))
    return az_value_map(child, mark_child, &(struct parent){.value = child, .label = label});
  return az_text_is_secret(label.name, label.kind, json_string_value(child)) ? az_value_secret(child)
                                                                             : az_json_share(child);
}

json_t *az_secrets_of_value(const json_t *value) {
  return mark_child(value, NULL, &(struct parent){.value = NULL});
}

/* A template that is only linked does not tell which of its parameters are secure, so their names do. */
static json_t *mark_parameter(const json_t *parameter, const char *name, void *context) {
  bool secret = az_name_is_secret(name, AZ_PARAMETER_NAME);
  secret |= az_text_starts(az_json_text(parameter, "type"), "secure");
  return secret ? az_rewrite_at(parameter, "value", conceal, context) : az_json_share(parameter);
}

static json_t *mark_parameters(const json_t *parameters, const void *context) {
  (void)context;
  return az_value_map(parameters, mark_parameter, NULL);
}

json_t *az_secrets_of_resource(const struct az_type *type, const json_t *body) {
  json_auto_t *by_type = az_secrets_of_type(type, body);
  json_auto_t *marked = by_type ? az_secrets_of_value(by_type) : NULL;
  if (!type->rules->carries_template || !az_json_at(marked, "properties.templateLink"))
    return json_incref(marked);
  return az_rewrite_at(marked, "properties.parameters", mark_parameters, NULL);
}
