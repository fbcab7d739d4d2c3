/* An alias names a property of one or more types. A table from Azure gives its path. Without one, the catalog
 * does: most aliases are the type and then the path, less each `properties` on the way and with the variant
 * named where an object has several. Unless exactly one path fits, the alias cannot be told. */
#include "core/catalog/version.h"
#include "core/language/policy/internal.h"
#include "core/model/schema/lookup.h"

enum { MAX_SEARCH_STEPS = 20000, MAX_HOPS = 2 };

static bool put_entry(struct az_policies *policies, const char *alias, const char *type,
                      const json_t *entry) {
  AZ_AUTO_TEXT *key = az_text_lower(alias);
  AZ_AUTO_TEXT *type_key = az_text_lower(type);
  if (!key || !type_key) return false;
  if (!json_object_get(policies->aliases, key) &&
      json_object_set_new(policies->aliases, key, json_object()) != 0)
    return false;
  return json_object_set(json_object_get(policies->aliases, key), type_key, (json_t *)entry) == 0;
}

static bool is_entry(const json_t *value) {
  return az_json_text(value, "defaultPath") || json_is_array(az_json_member(value, "paths"));
}

static bool add_table(struct az_policies *policies, const json_t *table, const char *namespace,
                      const char *type) {
  if (is_entry(table) && az_json_text(table, "name"))
    return put_entry(policies, az_json_text(table, "name"), type, table);

  if (az_json_text(table, "namespace")) namespace = az_json_text(table, "namespace");
  const char *relative = namespace ? az_json_text(table, "resourceType") : NULL;
  AZ_AUTO_TEXT *own = relative ? az_text_format("%s/%s", namespace, relative) : NULL;
  if (relative && !own) return false;
  if (own) type = own;

  AZ_EACH_ITEM (table, item)
    if (!add_table(policies, item, namespace, type)) return false;
  AZ_EACH_MEMBER (table, key, member) {
    bool is_pair = strchr(key, '/') && (json_is_string(member) || is_entry(member));
    if (!(is_pair ? put_entry(policies, key, type, member) : add_table(policies, member, namespace, type)))
      return false;
  }
  return true;
}

bool az_policies_add_aliases(struct az_policies *policies, const json_t *table, struct az_error *err) {
  return add_table(policies, table, NULL, "") || az_fail_memory(err);
}

bool pol_is_alias_table(const json_t *document) {
  return pol_member(document, "aliases") ||
         (pol_member(document, "namespace") && pol_member(document, "resourceTypes"));
}

/* The path at the request's API version; NULL if there is none. */
static const char *path_in_entry(const json_t *entry, const char *api_version) {
  if (json_is_string(entry)) return json_string_value(entry);

  const json_t *paths = az_json_member(entry, "paths");
  AZ_EACH_ITEM (paths, path)
    if (api_version && az_json_lists(az_json_member(path, "apiVersions"), api_version))
      return az_json_text(path, "path");
  const char *fallback = az_json_text(entry, "defaultPath");
  return fallback ? fallback : az_json_text(json_array_get(paths, 0), "path");
}

/* Such a path only holds the text from which Azure cuts the value. */
static bool has_pattern(const json_t *entry) { return az_json_text(entry, "defaultPattern.phrase") != NULL; }

struct search {
  const json_t *steps; /* of the alias */
  json_t *path;        /* the way so far */
  json_t *found;
  size_t effort;
  bool ambiguous, failed;
  bool ends_read_only; /* the last step of the alias names a property that only Azure sets */
};

static void seek(struct search *search, const struct az_schema *schema, size_t at, int hops);

static void enter(struct search *search, json_t *step, const struct az_schema *schema, size_t at, int hops) {
  if (json_array_append_new(search->path, step) != 0) {
    search->failed = true;
    return;
  }
  seek(search, schema, at, hops);
  json_array_remove(search->path, json_array_size(search->path) - 1);
}

static void arrive(struct search *search) {
  if (search->found)
    search->ambiguous |= pol_equal(search->found, search->path) != POL_TRUE;
  else
    search->failed |= !(search->found = az_json_copy(search->path));
}

/* An alias writes "Microsoft.Storage/Blob" as "Microsoft-Storage-Blob". */
static bool names_variant(const char *step, const char *variant) {
  for (; *step && *variant; step++, variant++)
    if (az_char_lower(*step) != az_char_lower(*variant) && !(*step == '-' && strchr("./", *variant)))
      return false;
  return !*step && !*variant;
}

/* These are fields of their own, so an alias of that name means the one in `properties`. */
static bool is_envelope(const struct search *search, const char *name) {
  static const char *const NAMES[] = {"id", "name", "type", "location", "tags", "apiVersion", NULL};
  return json_array_size(search->path) == 0 && az_text_among(name, NAMES);
}

static void seek_in_object(struct search *search, const struct az_schema *schema, size_t at, int hops) {
  const char *name = json_string_value(json_array_get(search->steps, at));
  const struct az_property *own = az_schema_property(schema, name),
                           *inner = az_schema_property(schema, "properties");
  if (own && at + 1 == json_array_size(search->steps)) search->ends_read_only |= own->flags & AZ_READ_ONLY;
  if (own && !is_envelope(search, name)) enter(search, json_string(own->name), own->schema, at + 1, 0);
  if (inner && hops < MAX_HOPS) enter(search, json_string(inner->name), inner->schema, at, hops + 1);

  for (size_t i = 0; schema->kind == AZ_SCHEMA_VARIANTS && i < schema->choice_count; i++) {
    const struct az_property *variant = &schema->choices[i];
    if (names_variant(name, variant->name)) {
      seek(search, variant->schema, at + 1, 0);
      seek(search, schema, at + 1, 0);
    }
    seek(search, variant->schema, at, hops);
  }
}

static void seek(struct search *search, const struct az_schema *schema, size_t at, int hops) {
  const json_t *step = json_array_get(search->steps, at);
  if (++search->effort > MAX_SEARCH_STEPS) search->ambiguous = true;
  if (search->ambiguous) return;

  if (!step) {
    arrive(search);
  } else if (schema->kind == AZ_SCHEMA_UNION) {
    for (size_t i = 0; i < schema->choice_count; i++) seek(search, schema->choices[i].schema, at, hops);
  } else if (json_is_null(step)) {
    if (schema->kind == AZ_SCHEMA_ARRAY) enter(search, json_null(), schema->item, at + 1, 0);
  } else if (az_schema_is_object(schema)) {
    seek_in_object(search, schema, at, hops);
  }
}

/* The one path that fits; else null if none does, and an unknown if several do. */
static json_t *search_type(const struct az_type *type, const json_t *steps, bool *out_read_only) {
  json_auto_t *path = json_array();
  struct search search = {.steps = steps, .path = path};
  seek(&search, type->body, 0, 0);

  /* Some aliases of a child that has only one name begin with that name. */
  const struct az_schema *names = type->name_rule;
  if (!search.found && names->kind == AZ_SCHEMA_ENUM && names->choice_count == 1 &&
      json_array_size(steps) > 1 &&
      az_text_same(names->choices[0].name, json_string_value(json_array_get(steps, 0))))
    seek(&search, type->body, 1, 0);

  json_auto_t *found = search.found;
  *out_read_only = search.ends_read_only;
  if (search.failed) return NULL;
  return search.ambiguous ? az_unknown_new(false) : found ? json_incref(found) : json_null();
}

/* `path`, unless the type's first version lets a request set the property. */
static json_t *unless_moved(struct az_catalog *catalog, const struct az_type *type, const json_t *versions,
                            const json_t *steps, const json_t *path, struct az_error *err) {
  const char *oldest = json_string_value(json_array_get(versions, 0));
  const struct az_type *first = az_catalog_type(catalog, type->name, oldest, err);
  bool read_only;
  json_auto_t *former = first ? search_type(first, steps, &read_only) : NULL;
  if (!former) return NULL;
  return json_is_array(former) && !read_only ? az_unknown_new(false) : az_json_share(path);
}

/* A property that only a later version has is absent from this one. Azure moves the alias of a property that
 * has been renamed, or that requests now set elsewhere, and the catalog does not tell where to. So earlier
 * versions give no path, and one that has become read-only cannot be told. */
static json_t *search_versions(struct az_catalog *catalog, const struct az_type *type, const char *rest,
                               struct az_error *err) {
  json_auto_t *steps = pol_path_parse(rest);
  bool read_only = false;
  json_auto_t *path = steps ? search_type(type, steps, &read_only) : NULL;
  if (!path || !(json_is_null(path) || read_only)) return json_incref(path);

  json_auto_t *versions = az_catalog_versions(catalog, type->name, err);
  if (!versions) return NULL;
  if (!json_is_null(path)) return unless_moved(catalog, type, versions, steps, path, err);

  AZ_EACH_ITEM (versions, version) {
    if (az_version_compare(json_string_value(version), type->schema_version) <= 0) continue;
    const struct az_type *later = az_catalog_type(catalog, type->name, json_string_value(version), err);
    json_t *found = later ? search_type(later, steps, &read_only) : NULL;
    if (!json_is_null(found)) return found;
  }
  return az_unknown_new(false);
}

bool pol_type_describe(struct az_catalog *catalog, const char *name, const char *api_version,
                       const struct az_type **out, struct az_error *err) {
  *out = NULL;
  if (az_text_same(name, POL_GROUP_TYPE)) name = "Microsoft.Resources/resourceGroups";
  json_auto_t *versions = az_catalog_versions(catalog, name, err);
  if (json_array_size(versions) == 0) return versions != NULL;

  *out =
      az_catalog_type(catalog, name, api_version && az_version_valid(api_version) ? api_version : NULL, err);
  return *out != NULL;
}

/* Whether the first `size` bytes of the alias are the name of a type. */
static bool names_type(struct az_catalog *catalog, const char *alias, size_t size, bool *out,
                       struct az_error *err) {
  AZ_AUTO_TEXT *name = az_text_format("%.*s", (int)size, alias);
  json_auto_t *versions = name ? az_catalog_versions(catalog, name, err) : NULL;
  *out = json_array_size(versions) > 0;
  return versions != NULL;
}

static bool is_named_after(const char *alias, const char *type) {
  return az_text_starts(alias, type) && strrchr(alias, '/') == alias + strlen(type);
}

static json_t *resolve_by_catalog(struct az_policies *policies, const struct pol_type *type,
                                  const char *alias, struct az_error *err) {
  const char *rest = strrchr(alias, '/') + 1;
  size_t size = (size_t)(rest - 1 - alias), namespace_size = az_text_span_to(alias, '/') + 1;
  if (is_named_after(alias, type->name))
    return type->described && *rest ? search_versions(policies->catalog, type->described, rest, err)
                                    : az_unknown_new(false);

  /* One such as Microsoft.Compute/imageOffer names no type, and may be of any in its namespace. */
  bool of_another =
      strlen(type->name) < namespace_size || !az_text_same_start(alias, type->name, namespace_size);
  if (!of_another && size >= namespace_size && !names_type(policies->catalog, alias, size, &of_another, err))
    return NULL;
  return of_another ? json_false() : az_unknown_new(false);
}

json_t *pol_alias_resolve(struct az_policies *policies, const struct pol_type *type, const char *alias,
                          struct az_error *err) {
  const json_t *entries = az_json_folded(policies->aliases, alias, strlen(alias));
  if (!entries) return resolve_by_catalog(policies, type, alias, err);

  const json_t *entry = az_json_folded(entries, type->name, strlen(type->name));
  if (!entry) {
    /* An entry that names no type is for those that the alias could be of. */
    entry = json_object_get(entries, "");
    bool could_be = entry || is_named_after(alias, type->name);
    json_auto_t *guess = could_be ? resolve_by_catalog(policies, type, alias, err) : json_false();
    if (!guess || !entry || json_is_false(guess)) return json_incref(guess);
  }

  const char *path = path_in_entry(entry, type->api_version);
  return path && !has_pattern(entry) ? pol_path_parse(path) : az_unknown_new(false);
}
