/* The curated rules of a type, compiled. lua/azure/meta/rules.lua says what each key means, and a field here
 * is that key in snake case. What a rule leaves out is zero. All of it lives as long as its catalog. */
#ifndef AZ_RULES_H
#define AZ_RULES_H

#include "core/support/json.h"
#include "core/support/refusal.h"

struct az_pool;

/* Two arrays of one length, or NULL twice: dotted texts, and the same as patterns (core/model/diff/path.h).
 */
struct az_paths {
  const json_t *texts, *patterns;
};

struct az_collection {
  const char *path;
  const json_t *pattern; /* of `path` */
  const char *key;
  const char *child; /* NULL unless the members are also resources of their own */
  const char *qualifier;
  const json_t *written_by; /* an array of texts */
  const char *virtual_type; /* the key `virtual`, or NULL */
};

struct az_built_in {
  bool given;
  const json_t *reset; /* the body to PUT in place of a DELETE, or NULL to leave it as it is */
  const json_t *copy;  /* an object from paths in that body to the paths in Azure's answer that supply them */
  const json_t *except; /* an array of the names that are not reset */
  unsigned delete_in;   /* the az_scope in which it has a DELETE after all, or 0 */
};

/* A path, and a condition on the value at `when`. Each `*` in `when` is the item that it is in `path`. */
struct az_conditional {
  const char *path, *when;
  const json_t *is; /* an array of texts; NULL asks for `true` */
};

/* A value that is Azure's while the stack has a resource of `type` that names this one at `target`. */
struct az_mover {
  const char *path, *type;
  struct az_conditional target; /* in the mover's body */
};

struct az_leftover {
  const char *type;
  const char *name;            /* with "{name}", and perhaps a "*" at its end; or else ... */
  struct az_conditional named; /* ... the path of its name */
};

struct az_part_rule {
  const char *path;
  const char *get, *post; /* one of them: the URL below the resource's id */
  const char *value_as;   /* the answer is a map, and `path` a list of { name, <value_as> } */
};

struct az_read_by {
  bool listing, nothing;
  const char *action;
  const json_t *names; /* an array: the names that `action` is for; NULL for all */
};

struct az_no_delete {
  bool given;
  const char *url, *api_version; /* the path of its URL on the data plane, or NULL */
};

enum az_purge { AZ_PURGE_NONE, AZ_PURGE_POST, AZ_PURGE_DELETE, AZ_PURGE_QUERY };

struct az_soft_delete {
  bool given;
  const char *at;               /* NULL if a deleted one cannot be looked for */
  const char *on, *api_version; /* the path of a data plane's URL in its parent, if `at` lies below that */
  const char *id_at;
  const json_t *recover; /* an object, by path */
  enum az_purge purge;
  const char *query; /* for AZ_PURGE_QUERY */
  const char *refusal;
};

struct az_outlasted {
  const char *list; /* NULL if the type is no such request */
  const char *api_version, *filter, *kind, *makes, *changes, *ends, *gone;
  struct az_conditional spent; /* its `when` and `is` */
};

struct az_makes_scope {
  bool given;
  const char *subscription; /* NULL if the resource is that scope itself */
};

struct az_lock_rule {
  const char *level; /* NULL if the type is no lock */
  const json_t *bars_writes;
};

enum az_hindrance {
  AZ_HINDERS_NOTHING,
  AZ_HINDERS_ACCESS,
  AZ_HINDERS_POLICY,
  AZ_HINDERS_LOCK,
  AZ_HINDERS_QUOTA
};

struct az_lifting {
  enum az_hindrance on_create, on_update, on_delete;
};

struct az_retirement {
  const char *before, *on; /* NULL if no version is known to retire */
  const json_t *keep;      /* an object, by path */
};

struct az_query_rule {
  const char *name;
  const char *from;     /* a path in the last body, or NULL */
  const char *fallback; /* the key `default`, or NULL */
};

enum az_turn_kind { AZ_TURN_NONE, AZ_TURN_PARENT, AZ_TURN_SELF, AZ_TURN_TYPE, AZ_TURN_SHARING };

struct az_turn_rule {
  enum az_turn_kind kind;
  const char *sharing;
};

enum az_format {
  AZ_FORMAT_ANY,
  AZ_FORMAT_INTEGER,
  AZ_FORMAT_IPV4_CIDR,
  AZ_FORMAT_IPV6_CIDR,
  AZ_FORMAT_CIDR,
  AZ_FORMAT_CIDR_OR_TAG,
  AZ_FORMAT_ROLE_ID
};

struct az_check {
  const char *path, *excludes, *when;
  const json_t *among, *is; /* arrays of texts */
  enum az_format format;
  long long max;
  bool required, warn;
};

struct az_name_rule {
  bool given;
  long long min, max;
  const char *pattern;
};

struct az_name_check {
  const char *at; /* NULL if the service cannot be asked */
  const char *api_version, *type;
  const json_t *unless; /* an array of texts */
};

struct az_via_child {
  const char *path; /* NULL if there is no such value */
  const char *child, *at;
};

struct az_short_name {
  unsigned scope; /* an az_scope, or 0 */
  long long max;
};

struct az_made_by_azure {
  const json_t *named, *having; /* arrays of texts */
  const char *from;
  const json_t *marked; /* an object of arrays of texts, by path */
  const json_t *makers; /* an object of texts, by name */
};

enum az_inheritance {
  AZ_INHERIT_ALWAYS,
  AZ_INHERIT_NEVER,
  AZ_INHERIT_OUTSIDE_GROUPS,
  AZ_INHERIT_WITH_IDENTITY
};

struct az_rules {
  const json_t *written; /* the rules before compiling, for tools written in Lua */
  const char *source;

  const char *default_version;
  const json_t *versions; /* an object of azure.VersionRule, for derive.h */
  const json_t *amend;    /* an object of azure.PropertyRule, by path, for every published version */
  const json_t *actions;  /* an object of azure.ActionRule, by name */

  const json_t *defaults;           /* an object, by path */
  const json_t *renames;            /* an object of texts */
  const json_t *flatten, *unlisted; /* arrays of texts */
  const json_t *unlisted_query;     /* an object of texts */
  const char *delete_note;

  struct az_paths create_only, secrets, withheld, ordered, deprecated, assigned, unique, maps;
  struct az_paths likely_create_only, add_only, grow_only;
  const json_t *appended;           /* an object of objects, by path */
  const json_t *implied;            /* an object, by path */
  struct az_paths volatile_outputs; /* the key `volatile` */

  const json_t *after; /* an array of texts */

  const struct az_collection *collections;
  size_t collection_count;
  const struct az_query_rule *delete_query;
  size_t delete_query_count;
  const struct az_check *checks;
  size_t check_count;
  const struct az_conditional *moved_by_azure, *takes;
  size_t moved_by_azure_count, take_count;
  const struct az_mover *movers;
  size_t mover_count;
  const struct az_leftover *leaves;
  size_t leftover_count;
  const struct az_part_rule *parts;
  size_t part_count;
  const struct az_passing_refusal *passing;
  size_t passing_count;

  struct az_built_in built_in;
  struct az_via_child via_child;
  struct az_read_by read_by;
  struct az_no_delete no_delete;
  struct az_soft_delete soft_delete;
  struct az_outlasted outlasted_by;
  struct az_makes_scope makes_scope;
  struct az_lock_rule lock;
  struct az_lifting lifts;
  struct az_retirement retired;
  struct az_turn_rule turn;
  struct az_made_by_azure made_by_azure;
  enum az_inheritance inherit_location;

  struct az_name_rule name_rule;
  struct az_name_check name_check;
  struct az_short_name short_name;
  const char *fixed_name, *name_from;
  bool global_name, domain_name, guid_name;

  bool goes_with_parent, moves_by_write, hidden_if_absent, optional, expires, carries_template;
};

/* Loops over one of the arrays above, as in AZ_EACH_RULE (rules->checks, rules->check_count, check). */
#define AZ_EACH_RULE(items, count, item)                                                                     \
  for (__typeof__(*(items)) *item = (items); item && item != (items) + (count); item++)
#define AZ_EACH_COLLECTION(rules, item) AZ_EACH_RULE ((rules)->collections, (rules)->collection_count, item)

/* An unknown key or a value of the wrong kind, at any depth, is AZ_CATALOG and names the type and the key.
 * `written` is shared, not copied; NULL stands for no rules. */
const struct az_rules *az_rules_compile(const char *type_name, const json_t *written, struct az_pool *pool,
                                        struct az_error *err);

#endif
