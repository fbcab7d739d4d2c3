/* What the files of Azure Policy share. As in the language, a failure that leaves `err->kind` AZ_OK is for
 * want of memory. */
#ifndef POL_INTERNAL_H
#define POL_INTERNAL_H

#include "core/catalog/pool.h"
#include "core/language/internal.h"
#include "core/language/policy/policy.h"
#include "core/model/id/id.h"
#include <stdint.h>

#define pol_refuse(err, ...) az_fail(err, AZ_VALIDATION, __VA_ARGS__)

#define POL_GROUP_TYPE "Microsoft.Resources/subscriptions/resourceGroups"
#define POL_SUBSCRIPTION_TYPE "Microsoft.Resources/subscriptions"

enum { POL_MAX_VALUE_ITERATIONS = 100 };

/* After POL_FAILED, the evaluation's error says why. */
enum pol_truth { POL_FALSE, POL_TRUE, POL_UNKNOWN, POL_FAILED };
static inline enum pol_truth pol_truth_of(bool holds) { return holds ? POL_TRUE : POL_FALSE; }

/* Whether the rule itself has failed, as it would in Azure, and not we. */
static inline bool pol_is_rule_failure(const struct az_error *err) {
  return err->kind == AZ_TEMPLATE || err->kind == AZ_VALIDATION;
}

/* Lua cannot tell an empty list from an empty object. */
static inline bool pol_is_list(const json_t *value) {
  return json_is_array(value) || (json_is_object(value) && json_object_size(value) == 0);
}

/* NULL also for null, which is how Azure's tools write what is not set. */
static inline json_t *pol_member(const json_t *object, const char *name) {
  json_t *member = az_json_member(object, name);
  return json_is_null(member) ? NULL : member;
}

enum pol_effect {
  POL_DISABLED,
  POL_APPEND,
  POL_MODIFY,
  POL_DENY,
  POL_AUDIT,
  POL_MANUAL,
  POL_AUDIT_IF_NOT_EXISTS,
  POL_DEPLOY_IF_NOT_EXISTS,
  POL_DENY_ACTION,
  POL_AUDIT_ACTION,
  POL_UNKNOWN_EFFECT,
};

/* A compiled rule. Wherever it may have an expression it has a tree of the language. */

enum pol_kind { POL_ALL_OF, POL_ANY_OF, POL_NOT, POL_FIELD, POL_VALUE, POL_FIELD_COUNT, POL_VALUE_COUNT };

struct pol_condition {
  enum pol_kind kind;
  struct pol_condition *parts; /* of a logical operator; or a count's `where`, if it has one */
  size_t part_count;
  const json_t *subject, *operand;
  const struct pol_operator *test;
  const char *index_name; /* of a value count */
  const char *written;    /* the `value` as the rule has it, if that is a text */
};

enum pol_verb { POL_ADD, POL_ADD_OR_REPLACE, POL_REMOVE };

struct pol_operation {
  enum pol_verb verb;
  const json_t *field, *value, *condition; /* the last two may be NULL */
};

enum pol_mode { POL_INDEXED, POL_ALL, POL_DATA_PLANE };

struct pol_rule {
  struct pol_condition condition;
  const json_t *effect, *conflict_effect;
  const char *related_type; /* that of `auditIfNotExists` or `deployIfNotExists` */
  struct pol_operation *operations;
  size_t operation_count;
};

/* A definition, a set, an assignment or an exemption. */
struct pol_document {
  const char *id, *name; /* `id` may be NULL */
  const char *scope;     /* "" if it tells none */
  const json_t *properties;
  const json_t *summary; /* how a finding names it */
  enum pol_mode mode;
  struct pol_rule rule; /* it keeps nothing of `policyRule`, which is not in `properties` */
  uint64_t checksum;    /* of the rule and the parameters */
  bool escaped;         /* written for a template, with "[[" before each expression */
  bool in_set;
};

/* One definition as one assignment applies it. */
struct pol_binding {
  const struct pol_document *definition; /* NULL if it is not in the library */
  const char *definition_id;
  const struct pol_document *set, *assignment; /* either may be NULL */
  const char *reference_id;
  const json_t *parameters; /* by name; one with no value is unknown */
  enum pol_effect effect;   /* before overrides */
  bool enforced;
  struct az_vector exemptions; /* the library's */
};

/* What is worked out once for each type at each API version. */
struct pol_type {
  const char *name, *api_version;
  bool is_container;               /* a group or a subscription */
  bool is_deployment;              /* any other type of Microsoft.Resources, which policies pass over */
  const struct az_type *described; /* NULL if the catalog lacks it */
  json_t *paths;                   /* by field, as pol_path_of gives them */
  struct az_vector bindings;       /* those whose rule the type alone does not rule out */
  json_t *constants; /* by binding and node, the results that are the same for each resource of the type */
};

struct az_policies {
  struct az_catalog *catalog;
  struct az_pool pool;
  struct az_expansion expansion;
  struct az_vector definitions, sets, assignments, bindings;
  struct az_map definitions_by_key, sets_by_key, assignments_by_key; /* by id, and by name */
  struct az_map exemptions; /* vectors, by the name of their assignment */
  struct az_map subscriptions, types;
  json_t *aliases;  /* in lower case: alias -> type, or "" for any -> its entry */
  json_t *findings; /* each that has been made */

  json_t *unknown;
  bool on_trial; /* az_policies_assign_one */
};

/* The member that a count is at. */
struct pol_turn {
  const struct pol_turn *outer;
  const json_t *path; /* of a field count */
  const char *name;   /* of a value count */
  const json_t *member;
  size_t iterations; /* of this value count, times those around it */
};

/* What may differ between two evaluations of one node, for one binding and type. */
enum pol_input { POL_READS_REQUEST = 1, POL_READS_TURN = 2 };

struct pol_evaluation {
  struct az_policies *policies;
  const struct az_policy_request *request;
  const struct pol_binding *binding;
  struct pol_type *type;
  const json_t *resource;
  const json_t *identity; /* its id, name, fullName and type, as a rule sees them */
  const struct pol_turn *turn;
  bool type_alone; /* nothing else is known, and a failure is only a doubt */
  unsigned reads;  /* the pol_inputs that the node under way has read */
  char field[256], doubt[512];
  json_t *expressions; /* borrowed; NULL unless the request `explains` */
  struct az_error *err;
};

/* compile.c */

bool pol_compile(struct az_policies *policies, struct pol_document *definition, const json_t *rule,
                 struct az_error *err);
/* The tree of a value that a set passes to one of its members. The library owns it. */
const json_t *pol_compile_value(struct az_policies *policies, const struct pol_document *set,
                                const json_t *source, struct az_error *err);

/* operators.c */

struct pol_operator {
  const char *name;
  /* Neither value is a mark, and an absent one is null. */
  enum pol_truth (*test)(struct pol_evaluation *evaluation, const struct pol_operator *self,
                         const json_t *value, const json_t *operand);
  bool negated;
  unsigned variant; /* the test's own */
};
const struct pol_operator *pol_operator_find(const char *name);
/* Refuses an operand that the operator can never take. */
bool pol_operand_check(const struct pol_operator *test, const json_t *operand, struct az_error *err);
enum pol_truth pol_test(struct pol_evaluation *evaluation, const struct pol_operator *test,
                        const json_t *value, const json_t *operand);
/* Equality as `equals` has it. */
enum pol_truth pol_equal(const json_t *a, const json_t *b);

/* fields.c. A path is an array of keys, with null for [*]. */

json_t *pol_path_parse(const char *text);
void pol_path_write(struct az_buf *out, const json_t *path);
bool pol_path_starts(const json_t *path, const json_t *prefix);
/* Whether it has a [*] at that position or later. */
bool pol_path_spreads(const json_t *path, size_t from);
bool pol_is_alias(const char *field);
/* Whether it is an alias, or one of the fields that every resource has. */
bool pol_is_field(const char *field);
/* Borrowed. False if the field belongs to other types, and an unknown if its path cannot be told. */
const json_t *pol_path_of(struct pol_evaluation *evaluation, const char *field);
/* A new array of the field's values: one, or with [*] any number. Null stands for one that is absent. An
 * unknown in place of the array if not even their number is known. */
json_t *pol_select(struct pol_evaluation *evaluation, const char *field);
/* The innermost count over an array that the path lies in, or NULL. */
const struct pol_turn *pol_turn_of(const struct pol_evaluation *evaluation, const json_t *path);

/* aliases.c */

/* Whether it is a table of aliases in one of Azure's shapes. */
bool pol_is_alias_table(const json_t *document);
/* A new reference to what pol_path_of gives for an alias. */
json_t *pol_alias_resolve(struct az_policies *policies, const struct pol_type *type, const char *alias,
                          struct az_error *err);
/* Sets `*out` to the catalog's type, or to NULL if it lacks it. */
bool pol_type_describe(struct az_catalog *catalog, const char *name, const char *api_version,
                       const struct az_type **out, struct az_error *err);

/* functions.c */

extern const struct tpl_dialect POL_DIALECT;
/* In place of "#member" on what resourceGroup() and subscription() give. */
#define POL_CONTAINER_MEMBER "#containerMember"
json_t *pol_evaluate(struct pol_evaluation *evaluation, const json_t *tree);
/* Notes why something cannot be told, and gives an unknown. */
json_t *pol_doubt(struct pol_evaluation *evaluation, const char *format, ...) AZ_PRINTF(2);

/* The result that is kept for the condition or tree at `node`, or NULL. */
const json_t *pol_constant(const struct pol_evaluation *evaluation, const void *node);
/* Takes the reference to `result`. */
bool pol_keep_constant(struct pol_evaluation *evaluation, const void *node, json_t *result);

/* conditions.c */

enum pol_truth pol_holds(struct pol_evaluation *evaluation, const struct pol_condition *condition);

/* assign.c */

const char *pol_effect_name(enum pol_effect effect);
enum pol_effect pol_effect_named(const char *name);

/* reach.c */

/* The library's description of the subscription that the resource lies in, or NULL. */
const json_t *pol_subscription_of(const struct pol_evaluation *evaluation);
/* Whether the binding covers the resource, by its mode, scopes, selectors and exemptions. */
enum pol_truth pol_reaches(struct pol_evaluation *evaluation);
/* Its effect on the resource, after the overrides. */
enum pol_effect pol_effect_on(struct pol_evaluation *evaluation);

/* modify.c */

/* One operation of a rule that matches, with its expressions evaluated. */
struct pol_change {
  const struct pol_binding *binding;
  enum pol_verb verb;
  bool appends;
  enum pol_effect on_conflict;
  const json_t *field, *path, *value;
};
/* Adds the rule's changes, which live in `pool`. If it only `may` match, their values are unknown. */
enum pol_truth pol_changes_collect(struct pol_evaluation *evaluation, enum pol_effect effect, bool may,
                                   struct az_pool *pool, struct az_vector *changes);
/* Applies them to `*resource`. Those for which Azure refuses the request go to `conflicts`. */
bool pol_changes_apply(const struct az_vector *changes, json_t **resource, struct az_vector *conflicts,
                       struct az_error *err);

#endif
