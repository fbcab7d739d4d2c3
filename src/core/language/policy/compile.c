/* Checks a rule as Azure does when it is saved, and compiles it: conditions to structs, and whatever may hold
 * an expression to a tree of the language. */
#include "core/language/policy/internal.h"

/* Azure's limits, but for the nesting of conditions, which is ours. */
enum {
  MAX_CONDITIONS = 4096,
  MAX_EXISTENCE_CONDITIONS = 128,
  MAX_CALLS = 2048,
  MAX_ARGUMENTS = 128,
  MAX_CALL_DEPTH = 64,
  MAX_COUNTS_OF_AN_ARRAY = 5,
  MAX_VALUE_COUNTS = 10,
  MAX_NESTING = 512,
};

struct compiler {
  struct az_policies *policies;
  const struct pol_document *document;
  size_t conditions, most_conditions, calls, value_counts, nesting, open_counts;
  size_t iterations;     /* of the value counts that are open, as far as they are written out */
  struct az_map counted; /* vectors of the field counts, by their alias */
  struct az_error *err;
};

#define exceed(compiler, ...) az_fail((compiler)->err, AZ_LIMIT, __VA_ARGS__)

static bool check_call(struct compiler *compiler, const struct tpl_node *node, int depth) {
  static const char *const EXCLUDED[] = {"copyIndex",
                                         "dateTimeAdd",
                                         "dateTimeFromEpoch",
                                         "dateTimeToEpoch",
                                         "deployer",
                                         "deployment",
                                         "environment",
                                         "extensionResourceId",
                                         "lambda",
                                         "lambdaVariables",
                                         "list",
                                         "managementGroup",
                                         "managementGroupResourceId",
                                         "newGuid",
                                         "pickZones",
                                         "providers",
                                         "reference",
                                         "references",
                                         "resourceId",
                                         "resourceInfo",
                                         "roleDefinitions",
                                         "subscriptionResourceId",
                                         "tenant",
                                         "tenantResourceId",
                                         "variables",
                                         "#user",
                                         NULL};
  bool own = strcmp(node->function->name, TPL_DIALECT_CALL) == 0;
  if (!own && az_text_among(node->function->name, EXCLUDED))
    return pol_refuse(compiler->err, "the function '%.100s' cannot be used in a policy", node->name);

  if (++compiler->calls > MAX_CALLS)
    return exceed(compiler, "it calls more than Azure's limit of %d functions", MAX_CALLS);
  if (depth > MAX_CALL_DEPTH)
    return exceed(compiler, "its functions are nested deeper than Azure's limit of %d", MAX_CALL_DEPTH);
  if (json_array_size(node->arguments) - own > MAX_ARGUMENTS)
    return exceed(compiler, "a function has more than Azure's limit of %d arguments", MAX_ARGUMENTS);
  if (!own) return true;

  const char *name = json_string_value(json_array_get(node->arguments, 0));
  const char *argument = json_string_value(json_array_get(node->arguments, 1));
  if (az_text_same(name, "current") && !compiler->open_counts)
    return pol_refuse(compiler->err, "current() can only be used in the `where` of a count");
  if (az_text_same(name, "parameters") && argument &&
      !az_json_member(pol_member(compiler->document->properties, "parameters"), argument) &&
      pol_member(compiler->document->properties, "parameters"))
    return pol_refuse(compiler->err, "it uses the parameter '%.100s', which it does not declare", argument);
  return true;
}

static bool gives_container(const json_t *tree) {
  static const char *const NAMES[] = {"resourceGroup", "subscription", POL_CONTAINER_MEMBER, NULL};
  const json_t *arguments = tpl_arguments_of(tree, TPL_DIALECT_CALL);
  return az_text_among(json_string_value(json_array_get(arguments, 0)), NAMES);
}

/* The tree of an expression, checked, and with POL_CONTAINER_MEMBER where that belongs. */
static json_t *adapt(struct compiler *compiler, const json_t *tree, int depth) {
  struct tpl_node node;
  if (!tpl_node_read(tree, &node)) return az_json_share(tree);

  bool is_member = strcmp(node.function->name, "#member") == 0;
  if (!is_member && !check_call(compiler, &node, ++depth)) return NULL;

  json_auto_t *arguments = json_array();
  bool changed = false;
  AZ_EACH_ITEM (node.arguments, argument) {
    json_t *adapted = adapt(compiler, argument, depth);
    changed |= adapted != argument;
    if (json_array_append_new(arguments, adapted) != 0) return NULL;
  }

  const json_t *whole = json_array_get(arguments, 0);
  if (is_member && gives_container(whole))
    return tpl_node_pack(TPL_DIALECT_CALL, "[sOO]", POL_CONTAINER_MEMBER, whole,
                         json_array_get(arguments, 1));
  return changed ? tpl_node_new(node.name, arguments) : az_json_share(tree);
}

static json_t *compile_text(struct compiler *compiler, const json_t *source) {
  const char *text = json_string_value(source);
  size_t size = json_string_length(source);
  if (!tpl_is_expression(text, size)) return az_json_share(source);
  if (compiler->document->escaped && text[1] == '[') text++, size--;
  if (text[1] == '[') return json_stringn_nocheck(text + 1, size - 1);

  struct az_error *err = compiler->err;
  compiler->policies->expansion.work = 0;
  const json_t *tree = tpl_parse(&compiler->policies->expansion, text, size, err);
  if (!tree && err->kind == AZ_TEMPLATE)
    az_error_set(err, AZ_VALIDATION, "%s, in %.200s", err->message, text);
  return tree ? adapt(compiler, tree, 0) : NULL;
}

static json_t *compile_part(const json_t *source, const char *key, void *context);

/* An object with an expression for a key. */
static json_t *compile_pairs(struct compiler *compiler, const json_t *source) {
  json_auto_t *pairs = json_array();
  AZ_EACH_MEMBER (source, key, member) {
    json_auto_t *name = json_string(key);
    if (!name || json_array_append_new(pairs, compile_text(compiler, name)) != 0 ||
        json_array_append_new(pairs, compile_part(member, NULL, compiler)) != 0)
      return NULL;
  }
  return tpl_node_new("createObject", pairs);
}

static json_t *compile_part(const json_t *source, const char *key, void *context) {
  (void)key;
  if (json_is_string(source)) return compile_text(context, source);
  AZ_EACH_MEMBER (source, name, member)
    if (tpl_is_expression(name, strlen(name))) return compile_pairs(context, source);
  return az_value_map(source, compile_part, context);
}

/* An absent `source` stays absent. */
static bool compile_value(struct compiler *compiler, const json_t *source, const json_t **out) {
  json_t *tree = source ? compile_part(source, NULL, compiler) : NULL;
  *out = tree ? az_pool_keep(&compiler->policies->pool, tree, compiler->err) : NULL;
  return *out || !source;
}

/* Copies a text of the source, which may be NULL, since the source is not kept. */
static bool keep_text(struct compiler *compiler, const char *text, const char **out) {
  return !text || (*out = az_pool_text(&compiler->policies->pool, text, compiler->err));
}

static bool compile_field(struct compiler *compiler, const json_t *source, const json_t **out) {
  if (!json_is_string(source)) return pol_refuse(compiler->err, "a `field` must be text");
  if (!compile_value(compiler, source, out)) return false;

  const char *field = json_string_value(*out);
  return !field || pol_is_field(field) ||
         pol_refuse(compiler->err, "'%.200s' is neither a field of every resource nor an alias", field);
}

static bool compile_condition(struct compiler *compiler, const json_t *source, struct pol_condition *out);

static bool compile_parts(struct compiler *compiler, const json_t *source, bool is_list,
                          struct pol_condition *out) {
  out->part_count = is_list ? json_array_size(source) : 1;
  out->parts = az_pool_alloc(&compiler->policies->pool, out->part_count, sizeof *out->parts, compiler->err);
  for (size_t i = 0; out->parts && i < out->part_count; i++)
    if (!compile_condition(compiler, is_list ? json_array_get(source, i) : source, &out->parts[i]))
      return false;
  return out->parts != NULL;
}

static bool compile_field_count(struct compiler *compiler, const json_t *count, struct pol_condition *out) {
  out->kind = POL_FIELD_COUNT;
  if (pol_member(count, "name")) return pol_refuse(compiler->err, "only a count of a `value` has a `name`");
  if (!compile_field(compiler, pol_member(count, "field"), &out->subject)) return false;

  const char *alias = json_string_value(out->subject);
  if (!alias) return true;
  if (!strstr(alias, "[*]"))
    return pol_refuse(compiler->err, "the `field` of a count needs [*], and '%.200s' has none", alias);
  if (!az_map_append(&compiler->counted, alias, out, compiler->err)) return false;
  return az_map_items(&compiler->counted, alias).count <= MAX_COUNTS_OF_AN_ARRAY ||
         exceed(compiler, "it counts %.200s more often than Azure's limit of %d", alias,
                MAX_COUNTS_OF_AN_ARRAY);
}

static bool compile_value_count(struct compiler *compiler, const json_t *count, struct pol_condition *out) {
  const json_t *name = pol_member(count, "name");
  out->kind = POL_VALUE_COUNT;
  if (name && !json_is_string(name)) return pol_refuse(compiler->err, "the `name` of a count must be text");
  if (!keep_text(compiler, name ? json_string_value(name) : "default", &out->index_name)) return false;
  if (++compiler->value_counts > MAX_VALUE_COUNTS)
    return exceed(compiler, "it has more than Azure's limit of %d value counts", MAX_VALUE_COUNTS);
  if (!compile_value(compiler, pol_member(count, "value"), &out->subject)) return false;
  if (!az_is_pending(out->subject) && !pol_is_list(out->subject))
    return pol_refuse(compiler->err, "the `value` of a count must be an array");

  if (json_array_size(out->subject)) compiler->iterations *= json_array_size(out->subject);
  return compiler->iterations <= POL_MAX_VALUE_ITERATIONS ||
         exceed(compiler, "a value count has more than Azure's limit of %d iterations",
                POL_MAX_VALUE_ITERATIONS);
}

static bool compile_count(struct compiler *compiler, const json_t *count, struct pol_condition *out) {
  static const char *const KEYS[] = {"field", "value", "name", "where", NULL};
  AZ_EACH_MEMBER (count, key, member)
    if (!az_text_among(key, KEYS)) return pol_refuse(compiler->err, "a count has no `%.100s`", key);
  bool of_field = pol_member(count, "field");
  if (of_field == (pol_member(count, "value") != NULL))
    return pol_refuse(compiler->err, "a count needs either a `field` or a `value`");

  size_t iterations = compiler->iterations;
  if (!(of_field ? compile_field_count : compile_value_count)(compiler, count, out)) return false;

  const json_t *where = pol_member(count, "where");
  compiler->open_counts++;
  bool ok = !where || compile_parts(compiler, where, false, out);
  compiler->open_counts--;
  compiler->iterations = iterations;
  return ok;
}

static bool compile_comparison(struct compiler *compiler, const json_t *source, struct pol_condition *out) {
  static const char *const SUBJECTS[] = {"field", "value", "count", NULL};
  if (++compiler->conditions > compiler->most_conditions)
    return exceed(compiler, "it has more than Azure's limit of %zu conditions", compiler->most_conditions);

  const char *subject = NULL;
  AZ_EACH_MEMBER (source, key, member) {
    const struct pol_operator *test = pol_operator_find(key);
    if (!test && !az_text_among(key, SUBJECTS))
      return pol_refuse(compiler->err, "a condition has no `%.100s`", key);
    if (test ? out->test != NULL : subject != NULL)
      return pol_refuse(compiler->err, "a condition has both `%s` and `%s`", test ? out->test->name : subject,
                        key);
    if (test && !compile_value(compiler, member, &out->operand)) return false;
    if (test)
      out->test = test;
    else
      subject = key;
  }
  if (!subject) return pol_refuse(compiler->err, "a condition needs a `field`, a `value` or a `count`");
  if (!out->test) return pol_refuse(compiler->err, "a condition needs an operator, such as `equals`");
  if (!az_is_pending(out->operand) && !pol_operand_check(out->test, out->operand, compiler->err))
    return false;

  const json_t *written = json_object_get(source, subject);
  if (az_text_same(subject, "count")) return compile_count(compiler, written, out);
  out->kind = az_text_same(subject, "field") ? POL_FIELD : POL_VALUE;
  if (out->kind == POL_FIELD) return compile_field(compiler, written, &out->subject);
  return keep_text(compiler, json_string_value(written), &out->written) &&
         compile_value(compiler, written, &out->subject);
}

static bool compile_condition(struct compiler *compiler, const json_t *source, struct pol_condition *out) {
  static const char *const LOGICAL[] = {[POL_ALL_OF] = "allOf", [POL_ANY_OF] = "anyOf", [POL_NOT] = "not"};
  if (!json_is_object(source)) return pol_refuse(compiler->err, "a condition must be an object");
  if (compiler->nesting >= MAX_NESTING)
    return exceed(compiler, "its conditions are nested deeper than the limit of %d", MAX_NESTING);

  for (out->kind = POL_ALL_OF; out->kind <= POL_NOT; out->kind++) {
    const json_t *parts = az_json_member(source, LOGICAL[out->kind]);
    if (!parts) continue;
    if (json_object_size(source) > 1)
      return pol_refuse(compiler->err, "`%s` must stand alone in its condition", LOGICAL[out->kind]);
    if (out->kind != POL_NOT && !pol_is_list(parts))
      return pol_refuse(compiler->err, "`%s` takes an array of conditions", LOGICAL[out->kind]);

    compiler->nesting++;
    bool ok = compile_parts(compiler, parts, out->kind != POL_NOT, out);
    compiler->nesting--;
    return ok;
  }
  return compile_comparison(compiler, source, out);
}

/* An item of the details of `append` has no `operation`. */
static bool compile_operation(struct compiler *compiler, const json_t *source, struct pol_operation *out) {
  static const char *const VERBS[] = {
      [POL_ADD] = "add", [POL_ADD_OR_REPLACE] = "addOrReplace", [POL_REMOVE] = "remove"};
  const char *verb = az_json_text(source, "operation");
  while (verb && out->verb <= POL_REMOVE && !az_text_same(verb, VERBS[out->verb])) out->verb++;
  if (out->verb > POL_REMOVE)
    return pol_refuse(compiler->err, "an `operation` is add, addOrReplace or remove, not '%.100s'", verb);
  if (out->verb != POL_REMOVE && !az_json_member(source, "value"))
    return pol_refuse(compiler->err, "an operation that adds needs a `value`");

  return compile_field(compiler, pol_member(source, "field"), &out->field) &&
         compile_value(compiler, az_json_member(source, "value"), &out->value) &&
         compile_value(compiler, pol_member(source, "condition"), &out->condition);
}

static bool compile_details(struct compiler *compiler, const json_t *details, struct pol_rule *out) {
  const json_t *operations = json_is_array(details) ? details : pol_member(details, "operations");
  out->operation_count = json_array_size(operations);
  out->operations =
      az_pool_alloc(&compiler->policies->pool, out->operation_count, sizeof *out->operations, compiler->err);
  if (!out->operations) return false;
  AZ_EACH_ITEM (operations, operation)
    if (!compile_operation(compiler, operation, &out->operations[operation_index])) return false;

  if (!keep_text(compiler, az_json_text(details, "type"), &out->related_type)) return false;
  if (!compile_value(compiler, pol_member(details, "conflictEffect"), &out->conflict_effect)) return false;

  /* This one is about a related resource, so it is checked and never evaluated. */
  const json_t *existence = pol_member(details, "existenceCondition");
  compiler->conditions = 0;
  compiler->most_conditions = MAX_EXISTENCE_CONDITIONS;
  az_map_free_vectors(&compiler->counted);
  compiler->counted = (struct az_map){0};
  return !existence || compile_condition(compiler, existence, &(struct pol_condition){0});
}

static bool compile_rule(struct compiler *compiler, const json_t *source, struct pol_rule *out) {
  const json_t *condition = pol_member(source, "if"), *effect = az_json_at(source, "then.effect");
  if (!condition) return pol_refuse(compiler->err, "its rule has no `if`");
  if (!json_is_string(effect)) return pol_refuse(compiler->err, "its rule has no `then` with an `effect`");
  if (!compile_value(compiler, effect, &out->effect)) return false;
  if (json_is_string(out->effect) && pol_effect_named(json_string_value(out->effect)) == POL_UNKNOWN_EFFECT)
    return pol_refuse(compiler->err, "there is no effect '%.100s'", json_string_value(effect));

  return compile_condition(compiler, condition, &out->condition) &&
         compile_details(compiler, az_json_at(source, "then.details"), out);
}

bool pol_compile(struct az_policies *policies, struct pol_document *definition, const json_t *rule,
                 struct az_error *err) {
  struct compiler compiler = {.policies = policies,
                              .document = definition,
                              .most_conditions = MAX_CONDITIONS,
                              .iterations = 1,
                              .err = err};
  bool ok = compile_rule(&compiler, rule, &definition->rule);
  az_map_free_vectors(&compiler.counted);
  return ok;
}

const json_t *pol_compile_value(struct az_policies *policies, const struct pol_document *set,
                                const json_t *source, struct az_error *err) {
  const json_t *tree = NULL;
  compile_value(&(struct compiler){.policies = policies, .document = set, .err = err}, source, &tree);
  return tree;
}
