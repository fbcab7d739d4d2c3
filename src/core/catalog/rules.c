/* The keys of the curated rules. Keep them in step with lua/azure/meta/rules.lua, as a spec demands. */
#include "core/catalog/rules_form.h"
#include <string.h>

/* Each table of keys below describes the struct that RECORD names at that point. */
#define KEY(word, reader, field) .name = (word), .read = (reader), .offset = offsetof(RECORD, field)
#define SEVERAL(word, reader, field, count, of)                                                              \
  KEY(word, reader, field), .count_offset = offsetof(RECORD, count), .form = &(of)
#define CHOICES(...)                                                                                         \
  .choices = (const char *const[]) { __VA_ARGS__, NULL }
#define FORM(form, ...)                                                                                      \
  static const struct az_rule_form form = {(const struct az_rule_key[]){__VA_ARGS__, {0}}, sizeof(RECORD)}

/* These three are only checked: derive.c reads the JSON. */
struct property_rule {
  unsigned kind;
  bool required, read_only;
};
struct version_rule {
  const char *like;
  const json_t *set, *remove;
};
struct action_rule {
  const char *source;
  const json_t *body, *answer;
};

#define RECORD struct property_rule
FORM(PROPERTY,
     {KEY("kind", az_read_choice, kind), CHOICES("any", "boolean", "integer", "string", "strings", "secret")},
     {KEY("required", az_read_flag, required)}, {KEY("readOnly", az_read_flag, read_only)});
#undef RECORD

#define RECORD struct version_rule
FORM(VERSION, {KEY("like", az_read_text, like), .required = true},
     {KEY("set", az_read_checked_map, set), .form = &PROPERTY}, {KEY("remove", az_read_texts, remove)});
#undef RECORD

#define RECORD struct action_rule
FORM(ACTION, {KEY("source", az_read_text, source), .required = true},
     {KEY("body", az_read_checked_map, body), .form = &PROPERTY},
     {KEY("answer", az_read_checked_map, answer), .form = &PROPERTY});
#undef RECORD

#define RECORD struct az_collection
FORM(COLLECTION, {KEY("key", az_read_text, key), .required = true}, {KEY("child", az_read_text, child)},
     {KEY("writtenBy", az_read_texts, written_by)}, {KEY("qualifier", az_read_text, qualifier)},
     {KEY("virtual", az_read_text, virtual_type)});
#undef RECORD

/* The words are in the order of the bits of az_scope. */
#define SCOPES CHOICES("tenant", "managementGroup", "subscription", "group", "extension")
static bool read_scope(const struct az_reading *at, const struct az_rule_key *key, const json_t *value,
                       void *record) {
  if (!az_read_choice(at, key, value, record)) return false;
  unsigned *scope = az_rule_field(key, record);
  *scope = (1U << *scope) >> 1;
  return true;
}

#define RECORD struct az_built_in
FORM(BUILT_IN, {KEY("reset", az_read_object, reset)}, {KEY("copy", az_read_text_map, copy)},
     {KEY("except", az_read_texts, except)}, {KEY("deleteIn", read_scope, delete_in), SCOPES});
#undef RECORD

#define RECORD struct az_conditional
FORM(CONDITIONAL, {KEY("path", az_read_text, path), .required = true}, {KEY("when", az_read_text, when)},
     {KEY("is", az_read_texts, is)});
#undef RECORD

#define RECORD struct az_mover
FORM(MOVER, {KEY("path", az_read_text, path), .required = true},
     {KEY("type", az_read_text, type), .required = true},
     {KEY("target", az_read_text, target.path), .required = true}, {KEY("when", az_read_text, target.when)},
     {KEY("is", az_read_texts, target.is)});
#undef RECORD

#define RECORD struct az_leftover
FORM(LEFTOVER, {KEY("type", az_read_text, type), .required = true}, {KEY("name", az_read_text, name)},
     {KEY("nameAt", az_read_text, named.path)}, {KEY("when", az_read_text, named.when)},
     {KEY("is", az_read_texts, named.is)});
#undef RECORD

#define RECORD struct az_part_rule
FORM(PART, {KEY("path", az_read_text, path), .required = true}, {KEY("get", az_read_text, get)},
     {KEY("post", az_read_text, post)}, {KEY("valueAs", az_read_text, value_as)});
#undef RECORD

#define RECORD struct az_read_by
FORM(READ_BY, {KEY("listing", az_read_flag, listing)}, {KEY("nothing", az_read_flag, nothing)},
     {KEY("action", az_read_text, action)}, {KEY("names", az_read_texts, names)});
#undef RECORD

#define RECORD struct az_no_delete
FORM(NO_DELETE, {KEY("url", az_read_text, url), .required = true},
     {KEY("apiVersion", az_read_text, api_version), .required = true});
#undef RECORD

#define RECORD struct az_soft_delete
FORM(SOFT_DELETE, {KEY("at", az_read_text, at)}, {KEY("on", az_read_text, on)},
     {KEY("apiVersion", az_read_text, api_version)}, {KEY("idAt", az_read_text, id_at)},
     {KEY("recover", az_read_object, recover)},
     {KEY("purge", az_read_choice, purge), CHOICES("POST", "DELETE", "query")},
     {KEY("query", az_read_text, query)}, {KEY("refusal", az_read_text, refusal)});
#undef RECORD

#define RECORD struct az_outlasted
FORM(OUTLASTED, {KEY("list", az_read_text, list), .required = true},
     {KEY("apiVersion", az_read_text, api_version)}, {KEY("filter", az_read_text, filter)},
     {KEY("gone", az_read_text, gone)}, {KEY("kind", az_read_text, kind), .required = true},
     {KEY("makes", az_read_text, makes), .required = true},
     {KEY("changes", az_read_text, changes), .required = true},
     {KEY("ends", az_read_text, ends), .required = true},
     {KEY("status", az_read_text, spent.when), .required = true},
     {KEY("spent", az_read_texts, spent.is), .required = true});
#undef RECORD

#define RECORD struct az_makes_scope
FORM(MAKES_SCOPE, {KEY("subscription", az_read_text, subscription), .required = true});
#undef RECORD

#define RECORD struct az_lock_rule
FORM(LOCK, {KEY("level", az_read_text, level), .required = true},
     {KEY("barsWrites", az_read_texts, bars_writes)});
#undef RECORD

#define RECORD struct az_lifting
#define HINDRANCES CHOICES("access", "policy", "lock", "quota")
FORM(LIFTING, {KEY("onCreate", az_read_choice, on_create), HINDRANCES},
     {KEY("onUpdate", az_read_choice, on_update), HINDRANCES},
     {KEY("onDelete", az_read_choice, on_delete), HINDRANCES});
#undef RECORD

#define RECORD struct az_retirement
FORM(RETIREMENT, {KEY("before", az_read_text, before), .required = true},
     {KEY("on", az_read_text, on), .required = true}, {KEY("keep", az_read_object, keep)});
#undef RECORD

static bool read_status(const struct az_reading *at, const struct az_rule_key *key, const json_t *value,
                        void *record) {
  json_int_t status = json_integer_value(value);
  if (status < 400 || status > 599) return az_reading_expected(at, "a status from 400 to 599");
  *(long *)az_rule_field(key, record) = (long)status;
  return true;
}

static bool read_seconds(const struct az_reading *at, const struct az_rule_key *key, const json_t *value,
                         void *record) {
  if (json_number_value(value) <= 0) return az_reading_expected(at, "a number above 0");
  *(double *)az_rule_field(key, record) = json_number_value(value);
  return true;
}

#define RECORD struct az_passing_refusal
FORM(PASSING, {KEY("status", read_status, status), .required = true}, {KEY("code", az_read_text, code)},
     {KEY("text", az_read_text, text)}, {KEY("seconds", read_seconds, seconds)});
#undef RECORD

#define RECORD struct az_query_rule
FORM(QUERY, {KEY("from", az_read_text, from)}, {KEY("default", az_read_text, fallback)});
#undef RECORD

#define RECORD struct az_turn_rule
FORM(SHARING, {KEY("sharing", az_read_text, sharing), .required = true});
#undef RECORD

#define RECORD struct az_check
FORM(CHECK, {KEY("path", az_read_text, path), .required = true}, {KEY("required", az_read_flag, required)},
     {KEY("excludes", az_read_text, excludes)},
     {KEY("format", az_read_choice, format),
      CHOICES("integer", "ipv4Cidr", "ipv6Cidr", "cidr", "cidrOrTag", "roleId")},
     {KEY("max", az_read_count, max)}, {KEY("among", az_read_texts, among)},
     {KEY("when", az_read_text, when)}, {KEY("is", az_read_texts, is)}, {KEY("warn", az_read_flag, warn)});
#undef RECORD

#define RECORD struct az_name_rule
FORM(NAME_RULE, {KEY("min", az_read_count, min)}, {KEY("max", az_read_count, max)},
     {KEY("pattern", az_read_text, pattern)});
#undef RECORD

#define RECORD struct az_name_check
FORM(NAME_CHECK, {KEY("at", az_read_text, at), .required = true},
     {KEY("apiVersion", az_read_text, api_version), .required = true}, {KEY("type", az_read_text, type)},
     {KEY("unless", az_read_texts, unless)});
#undef RECORD

#define RECORD struct az_via_child
FORM(VIA_CHILD, {KEY("path", az_read_text, path), .required = true},
     {KEY("child", az_read_text, child), .required = true}, {KEY("at", az_read_text, at)});
#undef RECORD

#define RECORD struct az_short_name
FORM(SHORT_NAME, {KEY("scope", read_scope, scope), SCOPES, .required = true},
     {KEY("max", az_read_count, max), .required = true});
#undef RECORD

#define RECORD struct az_made_by_azure
FORM(MADE_BY_AZURE, {KEY("named", az_read_texts, named)}, {KEY("having", az_read_texts, having)},
     {KEY("from", az_read_text, from)}, {KEY("marked", az_read_texts_map, marked)},
     {KEY("makers", az_read_text_map, makers)});
#undef RECORD

static bool read_turn(const struct az_reading *at, const struct az_rule_key *key, const json_t *value,
                      void *record) {
  if (!json_is_object(value)) return az_read_choice(at, key, value, record);

  struct az_turn_rule *turn = az_rule_field(key, record);
  turn->kind = AZ_TURN_SHARING;
  return az_read_record(at, key, value, record);
}

static bool read_inheritance(const struct az_reading *at, const struct az_rule_key *key, const json_t *value,
                             void *record) {
  enum az_inheritance *inheritance = az_rule_field(key, record);
  if (json_is_false(value))
    *inheritance = AZ_INHERIT_NEVER;
  else if (json_is_string(value) && strcmp(json_string_value(value), "outsideGroups") == 0)
    *inheritance = AZ_INHERIT_OUTSIDE_GROUPS;
  else if (json_is_string(value) && strcmp(json_string_value(value), "withIdentity") == 0)
    *inheritance = AZ_INHERIT_WITH_IDENTITY;
  else
    return az_reading_expected(at, "false, \"outsideGroups\" or \"withIdentity\"");
  return true;
}

static bool read_collections(const struct az_reading *at, const struct az_rule_key *key, const json_t *value,
                             void *record) {
  if (!az_read_map(at, key, value, record)) return false;

  const struct az_rules *rules = record;
  AZ_EACH_COLLECTION (rules, collection) {
    const json_t *pattern = az_reading_pattern(at, collection->path);
    if (!pattern) return false;
    ((struct az_collection *)collection)->pattern = pattern;
  }
  return true;
}

#define RECORD struct az_rules
static const struct az_rule_key RULE_KEYS[] = {
    {KEY("source", az_read_text, source)},
    {KEY("defaultVersion", az_read_text, default_version)},
    {KEY("versions", az_read_checked_map, versions), .form = &VERSION},
    {KEY("amend", az_read_checked_map, amend), .form = &PROPERTY},
    {KEY("defaults", az_read_object, defaults)},
    {KEY("renames", az_read_text_map, renames)},
    {KEY("actions", az_read_checked_map, actions), .form = &ACTION},
    {KEY("after", az_read_texts, after)},
    {KEY("flatten", az_read_texts, flatten)},
    {KEY("unlisted", az_read_texts, unlisted)},
    {KEY("unlistedQuery", az_read_text_map, unlisted_query)},
    {KEY("deleteNote", az_read_text, delete_note)},
    {KEY("createOnly", az_read_paths, create_only)},
    {KEY("likelyCreateOnly", az_read_paths, likely_create_only)},
    {KEY("addOnly", az_read_paths, add_only)},
    {KEY("growOnly", az_read_paths, grow_only)},
    {KEY("implied", az_read_object, implied)},
    {KEY("appended", az_read_object, appended)},
    {KEY("secrets", az_read_paths, secrets)},
    {KEY("withheld", az_read_paths, withheld)},
    {KEY("ordered", az_read_paths, ordered)},
    {KEY("deprecated", az_read_paths, deprecated)},
    {KEY("assigned", az_read_paths, assigned)},
    {KEY("unique", az_read_paths, unique)},
    {KEY("maps", az_read_paths, maps)},
    {KEY("volatile", az_read_paths, volatile_outputs)},
    {SEVERAL("collections", read_collections, collections, collection_count, COLLECTION)},
    {SEVERAL("deleteQuery", az_read_map, delete_query, delete_query_count, QUERY)},
    {SEVERAL("checks", az_read_list, checks, check_count, CHECK)},
    {SEVERAL("movedByAzure", az_read_list, moved_by_azure, moved_by_azure_count, CONDITIONAL)},
    {SEVERAL("movedBy", az_read_list, movers, mover_count, MOVER)},
    {SEVERAL("takes", az_read_list, takes, take_count, CONDITIONAL)},
    {SEVERAL("leaves", az_read_list, leaves, leftover_count, LEFTOVER)},
    {SEVERAL("parts", az_read_list, parts, part_count, PART)},
    {SEVERAL("passing", az_read_list, passing, passing_count, PASSING)},
    {KEY("viaChild", az_read_record, via_child), .form = &VIA_CHILD},
    {KEY("readBy", az_read_record, read_by), .form = &READ_BY},
    {KEY("noDelete", az_read_given, no_delete), .form = &NO_DELETE},
    {KEY("softDelete", az_read_given, soft_delete), .form = &SOFT_DELETE},
    {KEY("outlastedBy", az_read_record, outlasted_by), .form = &OUTLASTED},
    {KEY("movesByWrite", az_read_flag, moves_by_write)},
    {KEY("makesScope", az_read_given, makes_scope), .form = &MAKES_SCOPE},
    {KEY("hiddenIfAbsent", az_read_flag, hidden_if_absent)},
    {KEY("lock", az_read_record, lock), .form = &LOCK},
    {KEY("lifts", az_read_record, lifts), .form = &LIFTING},
    {KEY("retired", az_read_record, retired), .form = &RETIREMENT},
    {KEY("goesWithParent", az_read_flag, goes_with_parent)},
    {KEY("builtIn", az_read_given, built_in), .form = &BUILT_IN},
    {KEY("turn", read_turn, turn), .form = &SHARING, CHOICES("parent", "self", "type")},
    {KEY("madeByAzure", az_read_record, made_by_azure), .form = &MADE_BY_AZURE},
    {KEY("inheritLocation", read_inheritance, inherit_location)},
    {KEY("nameRule", az_read_given, name_rule), .form = &NAME_RULE},
    {KEY("nameCheck", az_read_record, name_check), .form = &NAME_CHECK},
    {KEY("shortName", az_read_record, short_name), .form = &SHORT_NAME},
    {KEY("fixedName", az_read_text, fixed_name)},
    {KEY("nameFrom", az_read_text, name_from)},
    {KEY("globalName", az_read_flag, global_name)},
    {KEY("domainName", az_read_flag, domain_name)},
    {KEY("guidName", az_read_flag, guid_name)},
    {KEY("optional", az_read_flag, optional)},
    {KEY("expires", az_read_flag, expires)},
    {KEY("carriesTemplate", az_read_flag, carries_template)},
    {0},
};
#undef RECORD

const struct az_rules *az_rules_compile(const char *type_name, const json_t *written, struct az_pool *pool,
                                        struct az_error *err) {
  static const struct az_rules NONE = {0};
  static const struct az_rule_form RULES = {RULE_KEYS, sizeof(struct az_rules)};
  if (!written) return &NONE;

  struct az_rules *rules = az_pool_alloc(pool, 1, sizeof(*rules), err);
  if (!rules) return NULL;
  rules->written = az_pool_keep(pool, az_json_share(written), err);
  if (!rules->written) return NULL;

  struct az_reading root = {.key = type_name, .pool = pool, .err = err};
  return az_read_form(&root, &RULES, written, rules) ? rules : NULL;
}
