/* Takes in documents, in the shapes in which Azure's API, its CLI, PowerShell and templates have them. */
#include "core/language/policy/internal.h"

#include <stdlib.h>

struct az_policies *az_policies_new(struct az_catalog *catalog, struct az_error *err) {
  struct az_policies *policies = calloc(1, sizeof *policies);
  if (!policies) return az_fail_memory(err), NULL;

  policies->catalog = catalog;
  policies->expansion.dialect = &POL_DIALECT;
  policies->aliases = json_object();
  policies->unknown = az_unknown_new(false);
  policies->findings = json_object();

  if (policies->aliases && policies->unknown && policies->findings) return policies;
  az_policies_free(policies);
  return az_fail_memory(err), NULL;
}

void az_policies_free(struct az_policies *policies) {
  if (!policies) return;
  AZ_EACH (policies->types.values, struct pol_type, type) az_vector_free(&type->bindings);
  az_vector_free(&policies->definitions);
  az_vector_free(&policies->sets);
  az_vector_free(&policies->assignments);
  az_vector_free(&policies->bindings);
  az_map_free(&policies->definitions_by_key);
  az_map_free(&policies->sets_by_key);
  az_map_free(&policies->assignments_by_key);
  az_map_free_vectors(&policies->exemptions);
  az_map_free(&policies->subscriptions);
  az_map_free(&policies->types);
  json_decref(policies->aliases);
  json_decref(policies->findings);

  json_decref(policies->unknown);
  az_expansion_clear(&policies->expansion);
  az_pool_free(&policies->pool);
  free(policies);
}

struct intake {
  struct az_policies *policies;
  const char *name;
  size_t count;
  struct az_error *err;
};

/* A template's expression is no name. */
static const char *plain_text(const json_t *source, const char *key) {
  const char *text = az_json_text(source, key);
  return text && *text && !tpl_is_expression(text, strlen(text)) ? text : NULL;
}

/* PowerShell has these in the singular. */
static json_t *with_usual_names(const json_t *properties) {
  static const char *const NAMES[][2] = {{"parameter", "parameters"},
                                         {"policyDefinition", "policyDefinitions"},
                                         {"notScope", "notScopes"},
                                         {"override", "overrides"},
                                         {"resourceSelector", "resourceSelectors"},
                                         {"nonComplianceMessage", "nonComplianceMessages"},
                                         {"policyDefinitionReferenceId", "policyDefinitionReferenceIds"}};
  json_auto_t *usual = az_json_share(properties);
  struct az_error err;
  for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
    json_t *value = pol_member(properties, NAMES[i][0]);
    if (value && (!az_json_unshare(&usual, &err) || json_object_set(usual, NAMES[i][1], value) != 0))
      return NULL;
  }
  return json_incref(usual);
}

static const char *scope_of(struct intake *intake, const struct pol_document *document) {
  const char *scope = az_json_text(document->properties, "scope"), *id = document->id;
  if (scope && *scope == '/') return scope;
  if (!id || !az_id_valid(id)) return "";

  AZ_AUTO_TEXT *own = az_text_format("%.*s", (int)az_id_scope_size(id), id);
  return own ? az_pool_text(&intake->policies->pool, own, intake->err) : NULL;
}

/* It borrows `properties` until it is kept. */
static struct pol_document *new_document(struct intake *intake, const json_t *source,
                                         const json_t *properties) {
  struct az_pool *pool = &intake->policies->pool;
  struct pol_document *document = az_pool_alloc(pool, 1, sizeof *document, intake->err);
  if (!document) return NULL;

  const char *id = plain_text(source, "id"), *name = plain_text(source, "name");
  if (!id) id = plain_text(source, "resourceId");
  if (!name) name = id && strchr(id, '/') ? az_id_name(id) : intake->name;
  document->properties = properties;
  intake->count++;
  if ((id && !(document->id = az_pool_text(pool, id, intake->err))) ||
      !(document->name = az_pool_text(pool, name, intake->err)) ||
      !(document->scope = scope_of(intake, document)))
    return NULL;
  return document;
}

static bool keep(struct intake *intake, struct pol_document *document) {
  struct az_pool *pool = &intake->policies->pool;
  json_t *summary = json_pack("{ss* ss ss* ss*}", "id", document->id, "name", document->name, "displayName",
                              az_json_text(document->properties, "displayName"), "scope",
                              *document->scope ? document->scope : NULL);
  return (document->summary = az_pool_keep(pool, summary, intake->err)) &&
         az_pool_keep(pool, az_json_share(document->properties), intake->err);
}

static json_t *only(const json_t *object, const char *key, void *names) {
  (void)key;
  json_auto_t *rest = json_object();
  for (const char *const *name = names; *name; name++) {
    json_t *member = az_json_member(object, *name);
    if (member && json_object_set_nocheck(rest, *name, member) != 0) return NULL;
  }
  return json_incref(rest);
}

/* What is needed of a definition beside its compiled rule. A library may hold thousands. */
static json_t *essentials_of(const json_t *properties) {
  static const char *const OF_DEFINITION[] = {"displayName", "mode", NULL};
  static const char *const OF_PARAMETER[] = {"type", "defaultValue", "allowedValues", NULL};
  json_auto_t *essentials = only(properties, NULL, (void *)OF_DEFINITION);
  const json_t *parameters = pol_member(properties, "parameters");
  if (parameters && json_object_set_new_nocheck(essentials, "parameters",
                                                az_value_map(parameters, only, (void *)OF_PARAMETER)) != 0)
    return NULL;
  return json_incref(essentials);
}

/* Of two with one name, the first is found by it. */
static bool enlist(struct az_vector *list, struct az_map *by_key, const struct pol_document *document,
                   struct az_error *err) {
  return az_vector_add(list, document, err) &&
         (!document->id || az_map_get(by_key, document->id) ||
          az_map_put(by_key, document->id, document, err)) &&
         (az_map_get(by_key, document->name) || az_map_put(by_key, document->name, document, err));
}

static bool holds_escaped(const json_t *value) {
  if (json_is_string(value))
    return strstr(json_string_value(value), "parameters(") && az_text_starts(json_string_value(value), "[[");
  AZ_EACH_ITEM (value, item)
    if (holds_escaped(item)) return true;
  AZ_EACH_MEMBER (value, key, member)
    if (strcmp(key, "deployment") != 0 && holds_escaped(member)) return true;
  return false;
}

static uint64_t mix(uint64_t sum, uint64_t part) {
  sum = (sum ^ part) * 0x9E3779B97F4A7C15U;
  return sum ^ sum >> 32;
}

static uint64_t text_checksum(const char *text) {
  uint64_t sum = 0;
  for (; text && *text; text++) sum = mix(sum, (unsigned char)*text);
  return sum;
}

/* The order of an object's members does not count. */
static uint64_t checksum_of(const json_t *value) {
  if (!value) return 0;
  if (json_is_string(value)) return text_checksum(json_string_value(value));
  union {
    double number;
    uint64_t bits;
  } scalar = {json_is_real(value) ? json_real_value(value) : 0};
  uint64_t sum = mix(json_typeof(value) + 1,
                     json_is_integer(value) ? (uint64_t)json_integer_value(value) << 3 : scalar.bits);
  AZ_EACH_ITEM (value, item) sum = mix(sum, checksum_of(item));
  AZ_EACH_MEMBER (value, key, member) sum += mix(mix(1, text_checksum(key)), checksum_of(member));
  return sum;
}

/* One definition may be in several files, as when it is pulled with two subscriptions. */
static bool is_repeated(const struct az_policies *policies, const struct pol_document *definition) {
  const struct pol_document *first = az_map_get(&policies->definitions_by_key, definition->id);
  return first && first->mode == definition->mode && first->checksum == definition->checksum;
}

static bool add_definition(struct intake *intake, struct pol_document *definition, const json_t *rule) {
  const char *mode = az_json_text(definition->properties, "mode");
  if (az_text_same(mode, "All") || (!mode && rule == definition->properties))
    definition->mode = POL_ALL;
  else if (mode && strchr(mode, '.'))
    definition->mode = POL_DATA_PLANE;
  else if (mode && !az_text_same(mode, "Indexed"))
    return pol_refuse(intake->err, "there is no mode '%.100s'", mode);

  struct az_policies *policies = intake->policies;
  json_auto_t *essentials = essentials_of(definition->properties);
  if (!(definition->properties = essentials)) return false;
  definition->checksum = mix(checksum_of(rule), checksum_of(pol_member(essentials, "parameters")));
  if (is_repeated(policies, definition)) return true;
  if (!keep(intake, definition)) return false;

  definition->escaped |= holds_escaped(rule);
  return (definition->mode == POL_DATA_PLANE || pol_compile(policies, definition, rule, intake->err)) &&
         enlist(&policies->definitions, &policies->definitions_by_key, definition, intake->err);
}

/* A management group's assignment is pulled with each of its subscriptions, and counts once. */
static bool add_assignment(struct intake *intake, const struct pol_document *assignment) {
  struct az_policies *policies = intake->policies;
  return az_map_get(&policies->assignments_by_key, assignment->id) ||
         enlist(&policies->assignments, &policies->assignments_by_key, assignment, intake->err);
}

static bool add_by_kind(struct intake *intake, struct pol_document *document) {
  struct az_policies *policies = intake->policies;
  const json_t *properties = document->properties, *members = pol_member(properties, "policyDefinitions");
  const char *exempted = az_json_text(properties, "policyAssignmentId");
  if (pol_member(properties, "policyRule"))
    return add_definition(intake, document, pol_member(properties, "policyRule"));
  if (pol_member(properties, "if") || pol_member(properties, "then"))
    return add_definition(intake, document, properties);
  if (!keep(intake, document)) return false;
  if (members) {
    document->escaped |= holds_escaped(members);
    return enlist(&policies->sets, &policies->sets_by_key, document, intake->err);
  }

  if (az_json_text(properties, "policyDefinitionId")) return add_assignment(intake, document);
  if (!exempted)
    return pol_refuse(intake->err, "it has no `policyRule`, `policyDefinitions` or `policyDefinitionId`");
  return az_map_append(&policies->exemptions, strchr(exempted, '/') ? az_id_name(exempted) : exempted,
                       document, intake->err);
}

/* Also one that lacks its main part, so that a slip is an error and not a policy that is left out. */
static bool is_policy_document(const json_t *source, const json_t *properties) {
  static const char *const SIGNS[] = {
      "policyRule", "policyDefinitions", "policyDefinitionId", "policyAssignmentId", "policyType", "if",
      "then"};
  for (size_t i = 0; i < sizeof SIGNS / sizeof *SIGNS; i++)
    if (pol_member(properties, SIGNS[i])) return true;
  return az_text_starts(az_json_text(source, "type"), "Microsoft.Authorization/policy") ||
         (az_json_text(properties, "mode") && az_json_text(properties, "displayName"));
}

static bool add_subscription(struct intake *intake, const json_t *source, const char *id) {
  intake->count++;
  return az_pool_keep(&intake->policies->pool, az_json_share(source), intake->err) &&
         az_map_put(&intake->policies->subscriptions, id, source, intake->err);
}

static bool add(struct intake *intake, const json_t *source, bool in_template) {
  const json_t *resources = pol_member(source, "resources");
  const json_t *list = json_is_array(source) ? source : resources ? resources : pol_member(source, "value");
  AZ_EACH_ITEM (list, item)
    if (!add(intake, item, in_template || resources)) return false;
  AZ_EACH_MEMBER (resources, symbol, resource)
    if (!add(intake, resource, true)) return false;
  if (list || !json_is_object(source)) return true;

  const char *id = az_json_text(source, "id");
  if (id && *id && az_id_subscription_size(id) == strlen(id)) return add_subscription(intake, source, id);
  if (pol_is_alias_table(source)) return az_policies_add_aliases(intake->policies, source, intake->err);

  const json_t *inner = pol_member(source, "properties");
  json_auto_t *properties = with_usual_names(json_is_object(inner) ? inner : source);
  if (!properties) return false;
  if (!is_policy_document(source, properties)) return true;

  struct pol_document *document = new_document(intake, source, properties);
  if (!document) return false;
  document->escaped = in_template;
  if (add_by_kind(intake, document)) return true;

  struct az_error *err = intake->err;
  if (err->kind == AZ_VALIDATION || err->kind == AZ_LIMIT)
    az_error_set(err, err->kind, "the policy \"%.200s\": %s", document->name, err->message);
  return false;
}

bool az_policies_add(struct az_policies *policies, const json_t *document, const char *name,
                     size_t *out_count, struct az_error *err) {
  struct intake intake = {.policies = policies, .name = name, .err = err};
  err->kind = AZ_OK;
  if (!add(&intake, document, false)) return tpl_checked(NULL, err), false;
  *out_count += intake.count;
  return true;
}
