/* Judges one request by all the bindings. Most rules name their types, so each is first tried on the type
 * alone, once, and those that this rules out cost a request nothing. */
#include "core/language/policy/internal.h"

#include <stdint.h>

struct judgement {
  struct pol_evaluation evaluation;
  json_t *findings;
  struct az_pool pool;
  struct az_vector changes;
  struct az_buf key; /* room for add_finding */
};

static void begin(struct pol_evaluation *evaluation, const struct pol_binding *binding) {
  evaluation->binding = binding;
  evaluation->policies->expansion.work = 0;
  evaluation->err->kind = AZ_OK;
  *evaluation->field = '\0';
  strcpy(evaluation->doubt, "it needs a value that is not known");
}

static bool select_bindings(struct pol_evaluation evaluation) {
  evaluation.type_alone = true;
  AZ_EACH (evaluation.policies->bindings, struct pol_binding, binding) {
    begin(&evaluation, binding);
    enum pol_truth truth =
        binding->definition ? pol_holds(&evaluation, &binding->definition->rule.condition) : POL_UNKNOWN;
    if (truth == POL_FAILED && evaluation.err->kind != AZ_LIMIT) return false;
    if (truth != POL_FALSE && !az_vector_add(&evaluation.type->bindings, binding, evaluation.err))
      return false;
  }
  return true;
}

static bool find_type(struct pol_evaluation *evaluation) {
  struct az_policies *policies = evaluation->policies;
  struct az_pool *pool = &policies->pool;
  struct az_error *err = evaluation->err;
  const char *name = az_json_text(evaluation->identity, "type"), *version = evaluation->request->api_version;
  AZ_AUTO_TEXT *key = az_text_format("%s@%s", name, version ? version : "");
  if (!key) return false;
  if ((evaluation->type = az_map_get(&policies->types, key))) return true;

  struct pol_type *type = evaluation->type = az_pool_alloc(pool, 1, sizeof *type, err);
  if (!type) return false;
  type->is_container = az_text_same(name, POL_GROUP_TYPE) || az_text_same(name, POL_SUBSCRIPTION_TYPE);
  type->is_deployment = az_text_starts(name, "Microsoft.Resources/") && !type->is_container;
  bool ok = (type->name = az_pool_text(pool, name, err)) &&
            (!version || (type->api_version = az_pool_text(pool, version, err))) &&
            (type->paths = az_pool_keep(pool, json_object(), err)) &&
            (type->constants = az_pool_keep(pool, json_object(), err)) &&
            pol_type_describe(policies->catalog, name, version, &type->described, err) &&
            select_bindings(*evaluation) && az_map_put(&policies->types, key, type, err);
  if (!ok) az_vector_free(&type->bindings);
  return ok;
}

/* "server/database": the names after the id's last namespace. */
static json_t *full_name_in(const char *id) {
  if (!az_id_has_provider(id)) return json_string(az_id_name(id));

  AZ_AUTO_BUF names = {0};
  const char *at = id + az_id_scope_size(id) + strlen("/providers/");
  for (int position = 0; *at; position++) {
    size_t size = az_text_span_to(at, '/');
    if (position && position % 2 == 0) az_buf_printf(&names, "%s%.*s", names.size ? "/" : "", (int)size, at);
    at += size + (at[size] == '/');
  }
  return tpl_text_of(&names);
}

/* The id, name, fullName and type, of which the id can tell the others. */
static json_t *identify(const json_t *resource) {
  json_t *id = pol_member(resource, "id"), *name = pol_member(resource, "name");
  const char *valid = json_is_string(id) && az_id_valid(json_string_value(id)) ? json_string_value(id) : NULL;
  const char *type = az_json_text(resource, "type"), *written = json_string_value(name);
  AZ_AUTO_TEXT *told = !type && valid ? az_id_type(valid) : NULL;
  if (!type && !(type = valid ? told : "")) return NULL;
  if (az_text_same(type, "Microsoft.Resources/resourceGroups")) type = POL_GROUP_TYPE;

  json_t *given = pol_member(resource, "fullName");
  if (!given && (!valid || (written && strchr(written, '/')))) given = name;
  json_auto_t *full_name = given || !valid ? json_incref(given) : full_name_in(valid);
  const char *last = written && strchr(written, '/') ? written : name ? NULL : valid;
  json_auto_t *own_name = last ? json_string(az_id_name(last)) : json_incref(name);
  if ((valid && !full_name) || (last && !own_name)) return NULL;
  return json_pack("{ss sO* sO* sO*}", "type", type, "id", id, "name", own_name, "fullName", full_name);
}

/* The assignment's text for that member of its set, else its general one. */
static const char *message_of(const struct pol_binding *binding) {
  const char *general = NULL;
  AZ_EACH_ITEM (binding->assignment ? pol_member(binding->assignment->properties, "nonComplianceMessages")
                                    : NULL,
                entry) {
    const char *member = az_json_text(entry, "policyDefinitionReferenceId");
    if (az_text_same(member, binding->reference_id)) return az_json_text(entry, "message");
    if (!member) general = az_json_text(entry, "message");
  }
  return general;
}

static bool put_text(json_t *finding, const char *key, const char *text) {
  return !text || !*text ||
         json_object_set_new(finding, key, az_json_lenient_string(text, strlen(text))) == 0;
}

/* What a binding has found, besides the field. */
struct ruling {
  enum pol_truth truth;
  enum pol_effect effect;
  bool denies;
  const char *reason; /* may be NULL */
};

static json_t *new_finding(const struct pol_evaluation *evaluation, struct ruling ruling) {
  static const char *const OUTCOMES[] = {
      [POL_TRUE] = "match", [POL_UNKNOWN] = "unknown", [POL_FAILED] = "failed"};
  const struct pol_binding *binding = evaluation->binding;
  const char *id = binding->definition_id;
  json_t *definition = binding->definition
                           ? az_json_share(binding->definition->summary)
                           : json_pack("{ss ss}", "id", id, "name", strchr(id, '/') ? az_id_name(id) : id);
  json_auto_t *finding = json_pack(
      "{so ss ss* sb sb ss* ss* sO* sO* sO*}", "definition", definition, "outcome", OUTCOMES[ruling.truth],
      "effect", pol_effect_name(ruling.effect), "denies", ruling.denies, "enforced", binding->enforced,
      "referenceId", binding->reference_id, "message", message_of(binding), "expressions",
      evaluation->expressions, "set", binding->set ? binding->set->summary : NULL, "assignment",
      binding->assignment ? binding->assignment->summary : NULL);
  bool ok =
      finding && put_text(finding, "reason", ruling.reason) && put_text(finding, "field", evaluation->field);
  return ok ? json_incref(finding) : NULL;
}

/* A large plan has the same few findings many times over, so each is made once. */
static bool add_finding(struct judgement *judgement, enum pol_truth truth, enum pol_effect effect,
                        bool denies, const char *reason) {
  const struct pol_evaluation *evaluation = &judgement->evaluation;
  struct ruling ruling = {truth, effect, denies, reason};
  if (evaluation->request->explains)
    return json_array_append_new(judgement->findings, new_finding(evaluation, ruling)) == 0;

  struct az_buf *key = &judgement->key;
  const uintptr_t numbers[] = {(uintptr_t)evaluation->binding, truth, effect, denies};
  az_buf_truncate(key, 0);
  az_buf_append(key, numbers, sizeof numbers);
  az_buf_append(key, evaluation->field, strlen(evaluation->field) + 1);
  if (!az_buf_puts(key, reason ? reason : "")) return false;

  json_t *known = evaluation->policies->findings, *finding = json_object_getn(known, key->data, key->size);
  if (!finding && json_object_setn_new_nocheck(known, key->data, key->size,
                                               finding = new_finding(evaluation, ruling)) != 0)
    return false;
  return json_array_append(judgement->findings, finding) == 0;
}

static bool changes_request(enum pol_effect effect) { return effect == POL_APPEND || effect == POL_MODIFY; }

/* Whether the rule holds and that settles it. */
static enum pol_truth decide(struct judgement *judgement, enum pol_truth reaches, enum pol_effect effect) {
  struct pol_evaluation *evaluation = &judgement->evaluation;
  const struct pol_binding *binding = evaluation->binding;
  if (!binding->definition)
    return json_decref(pol_doubt(evaluation, "its definition is not loaded")), POL_UNKNOWN;

  AZ_AUTO_TEXT *doubt = reaches == POL_UNKNOWN ? az_text_format("%s", evaluation->doubt) : NULL;
  enum pol_truth truth = pol_holds(evaluation, &binding->definition->rule.condition);
  if (truth == POL_FALSE || (truth == POL_FAILED && !(doubt && pol_is_rule_failure(evaluation->err))))
    return truth;
  if (reaches == POL_UNKNOWN) {
    evaluation->err->kind = AZ_OK;
    json_decref(pol_doubt(evaluation, "%s", doubt ? doubt : "its scope cannot be told"));
    truth = POL_UNKNOWN;
  }

  if (changes_request(effect) && binding->enforced && !evaluation->policies->on_trial) {
    enum pol_truth collected =
        pol_changes_collect(evaluation, effect, truth == POL_UNKNOWN, &judgement->pool, &judgement->changes);
    return collected == POL_TRUE ? truth : collected;
  }
  if (truth == POL_UNKNOWN) return truth;

  const char *related = binding->definition->rule.related_type;
  if (effect == POL_AUDIT_IF_NOT_EXISTS || effect == POL_DEPLOY_IF_NOT_EXISTS)
    json_decref(pol_doubt(evaluation, "it depends on a related resource%s%.200s", related ? " of type " : "",
                          related ? related : ""));
  else if (effect == POL_UNKNOWN_EFFECT)
    json_decref(pol_doubt(evaluation, "its effect depends on a parameter with no value, or on an unknown"));
  else
    return POL_TRUE;
  return POL_UNKNOWN;
}

/* Judges by the binding, if its effect belongs to this pass. */
static bool judge_by(struct judgement *judgement, const struct pol_binding *binding, bool changing) {
  struct pol_evaluation *evaluation = &judgement->evaluation;
  struct az_error *err = evaluation->err;
  begin(evaluation, binding);
  enum pol_effect effect = pol_effect_on(evaluation);
  bool is_for_deletes = effect == POL_DENY_ACTION || effect == POL_AUDIT_ACTION;
  bool is_idle =
      effect == POL_DISABLED || effect == POL_MANUAL || is_for_deletes != evaluation->request->deletes;
  if (changes_request(effect) != changing || (is_idle && !evaluation->policies->on_trial)) return true;

  enum pol_truth reaches = pol_reaches(evaluation);
  if (reaches == POL_FALSE) return true;

  json_auto_t *expressions = evaluation->request->explains ? json_array() : NULL;
  evaluation->expressions = expressions;
  enum pol_truth truth = decide(judgement, reaches, effect);
  bool ok = true;
  if (truth == POL_TRUE)
    ok = add_finding(judgement, truth, effect, effect == POL_DENY || effect == POL_DENY_ACTION, NULL);
  else if (truth == POL_UNKNOWN)
    ok = add_finding(judgement, truth, effect, false, evaluation->doubt);
  else if (truth == POL_FAILED && err->kind == AZ_LIMIT)
    ok = add_finding(judgement, POL_UNKNOWN, effect, false, "it takes too much work to evaluate");
  else if (truth == POL_FAILED)
    ok = pol_is_rule_failure(err) &&
         (effect == POL_DISABLED || add_finding(judgement, truth, effect, true, err->message));
  evaluation->expressions = NULL;
  return ok;
}

static bool add_conflict(struct judgement *judgement, const struct pol_change *change) {
  struct pol_evaluation *evaluation = &judgement->evaluation;
  begin(evaluation, change->binding);
  *stpncpy(evaluation->field, json_string_value(change->field), sizeof evaluation->field - 1) = '\0';
  return add_finding(judgement, POL_TRUE, change->appends ? POL_APPEND : POL_MODIFY, true,
                     change->appends ? "it appends to a field that has another value"
                                     : "another policy sets that field to another value");
}

static bool judge(struct judgement *judgement, json_t **resource) {
  struct pol_evaluation *evaluation = &judgement->evaluation;
  if (!find_type(evaluation)) return false;
  AZ_EACH (evaluation->type->bindings, struct pol_binding, binding)
    if (!judge_by(judgement, binding, true)) return false;

  AZ_AUTO_VECTOR conflicts = {0};
  if (!pol_changes_apply(&judgement->changes, resource, &conflicts, evaluation->err)) return false;
  AZ_EACH (conflicts, struct pol_change, change)
    if (!add_conflict(judgement, change)) return false;

  evaluation->resource = *resource;
  AZ_EACH (evaluation->type->bindings, struct pol_binding, binding)
    if (!judge_by(judgement, binding, false)) return false;
  return true;
}

json_t *az_policies_judge(struct az_policies *policies, const struct az_policy_request *request,
                          struct az_error *err) {
  const json_t *sent = request->body_is_unknown ? policies->unknown : request->resource;
  json_auto_t *identity = identify(request->resource);
  json_auto_t *resource = az_json_share(sent);
  json_auto_t *findings = json_array();
  struct judgement judgement = {.evaluation = {.policies = policies,
                                               .request = request,
                                               .resource = sent,
                                               .identity = identity,
                                               .err = err},
                                .findings = findings};

  err->kind = AZ_OK;
  bool ok = identity && findings && judge(&judgement, &resource);
  az_vector_free(&judgement.changes);
  az_buf_free(&judgement.key);
  az_pool_free(&judgement.pool);
  if (!ok) return tpl_checked(NULL, err);

  err->kind = AZ_OK;
  return tpl_checked(
      json_pack("{sO sO*}", "findings", findings, "modified", resource == sent ? NULL : resource), err);
}
