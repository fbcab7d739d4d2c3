#include "emulator/provider.h"

#include "core/os/clock.h"
#include <stdio.h>
#include <string.h>

#define ANY_VERSION "2020-01-01"
enum { DATE_SIZE = sizeof ANY_VERSION - 1, MAX_VERSION_SIZE = 40 };

const struct az_type *emu_type_of(struct emu *emu, const char *id, struct az_error *err) {
  AZ_AUTO_TEXT *name = az_id_type(id);
  const struct az_type *type = az_map_get(&emu->types, name);
  if (type) return type;

  json_auto_t *versions = name ? az_catalog_versions(emu->catalog, name, err) : emu_made(NULL, err);
  type = versions ? az_catalog_type(emu->catalog, name, json_array_size(versions) ? NULL : ANY_VERSION, err)
                  : NULL;
  return type && az_map_put(&emu->types, name, type, err) ? type : NULL;
}

bool emu_version_check(const char *version, struct az_error *err) {
  if (!version)
    return emu_refuse(err, 400, "MissingApiVersionParameter",
                      "Every request needs the api-version parameter.");
  int size = 0;
  (void)sscanf(version, "%*4[0-9]-%*2[0-9]-%*2[0-9]%n", &size);
  return (size == DATE_SIZE && (!version[size] || version[size] == '-') &&
          strlen(version) <= MAX_VERSION_SIZE) ||
         emu_refuse(err, 400, "InvalidApiVersionParameter",
                    "The api-version '%s' is not of the form YYYY-MM-DD.", version);
}

static bool is_past(const char *version) {
  char now[AZ_TIMESTAMP_SIZE];
  az_clock_timestamp(now);
  return strncmp(version, now, DATE_SIZE) <= 0;
}

/* Azure may have published any version between the catalog's newest and today. */
static bool could_exist(const json_t *versions, const char *version) {
  const char *newest = json_string_value(json_array_get(versions, json_array_size(versions) - 1));
  if (!newest || az_json_lists(versions, version)) return true;
  return strncmp(version, newest, DATE_SIZE) > 0 && is_past(version);
}

static void refuse_version(const char *name, const char *version, const json_t *versions,
                           struct az_error *err) {
  AZ_AUTO_BUF known = {0};
  for (size_t i = json_array_size(versions); i--;)
    az_buf_printf(&known, "%s%s", json_string_value(json_array_get(versions, i)), i ? ", " : "");
  emu_error_set(err, 400, "NoRegisteredProviderFound", "The type '%s' has no API version '%s'. It has: %s.",
                name, version, az_buf_text(&known));
}

const struct az_type *emu_type_at(struct emu *emu, const char *id, const char *version,
                                  struct az_error *err) {
  AZ_AUTO_TEXT *name = az_id_type(id);
  json_auto_t *versions = name ? az_catalog_versions(emu->catalog, name, err) : emu_made(NULL, err);
  if (!versions) return NULL;
  /* Azure takes a great many versions for a group, whatever it has published. */
  if (!emu_flag(emu->options, "validate") || az_id_is_group(id) || could_exist(versions, version))
    return az_catalog_type(emu->catalog, name, version, err);

  /* The published types have a type that can only be read, such as `deletedVaults`, in few of its versions.
   */
  const struct az_type *type = az_catalog_type(emu->catalog, name, version, err);
  if (!type || (!type->writable_scopes && is_past(version))) return type;
  refuse_version(name, version, versions, err);
  return NULL;
}

const struct az_property *emu_schema_member(const struct az_schema *schema, const json_t *value,
                                            const char *name) {
  if (!schema || (schema->kind != AZ_SCHEMA_OBJECT && schema->kind != AZ_SCHEMA_VARIANTS)) return NULL;
  const struct az_schema *variant =
      value && schema->kind == AZ_SCHEMA_VARIANTS ? az_schema_variant(schema, value) : NULL;
  const struct az_property *own = variant ? emu_schema_member(variant, value, name) : NULL;
  return own ? own : az_schema_property(schema, name);
}

const char *emu_path_step(const char *path, char name[EMU_MAX_FIELD_BYTES]) {
  size_t size = strcspn(path, ".");
  snprintf(name, EMU_MAX_FIELD_BYTES, "%.*s", (int)size, path);
  return path + size + (path[size] == '.');
}

const struct az_property *emu_schema_at(const struct az_type *type, const json_t *body, const char *path) {
  for (const struct az_schema *schema = type->body;;) {
    char name[EMU_MAX_FIELD_BYTES];
    path = emu_path_step(path, name);
    const struct az_property *property = emu_schema_member(schema, body, name);
    if (!property || !*path) return property;
    schema = property->schema;
    body = az_json_member(body, name);
  }
}

bool emu_built_in(const struct az_type *type, const char *name) {
  if (!type->rules->built_in.given) return false;
  const struct az_schema *rule = type->name_rule;
  if (!rule || rule->kind != AZ_SCHEMA_ENUM || rule->open) return true;
  for (size_t i = 0; i < rule->choice_count; i++)
    if (az_text_same(rule->choices[i].name, name)) return true;
  return false;
}
