#include "core/catalog/catalog.h"
#include "core/support/text.h"
#include "core/support/value.h"
#include <string.h>

static const struct az_property *find(const struct az_property *members, size_t count, const char *name) {
  for (size_t i = 0; i < count; i++)
    if (*members[i].name == *name && strcmp(members[i].name, name) == 0) return &members[i];
  for (size_t i = 0; i < count; i++)
    if (az_text_same(members[i].name, name)) return &members[i];
  return NULL;
}

const struct az_property *az_schema_property(const struct az_schema *schema, const char *name) {
  return schema && name ? find(schema->properties, schema->property_count, name) : NULL;
}

const struct az_schema *az_schema_variant(const struct az_schema *schema, const json_t *value) {
  if (!schema || schema->kind != AZ_SCHEMA_VARIANTS || !value) return NULL;
  const json_t *given = az_json_member(az_value_open(value), schema->discriminator);
  const char *name = given ? json_string_value(az_value_open(given)) : NULL;
  const struct az_property *variant = name ? find(schema->choices, schema->choice_count, name) : NULL;
  return variant ? variant->schema : NULL;
}

const struct az_action *az_type_action(const struct az_type *type, const char *name) {
  for (size_t i = 0; i < type->action_count; i++)
    if (az_text_same(type->actions[i].name, name)) return &type->actions[i];
  return NULL;
}
