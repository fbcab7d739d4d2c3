/* The functions that only a policy has, and those that mean something else in one. Whatever depends on an
 * unknown is pending in the language, and so makes its condition one that cannot be told. */
#include "core/language/policy/internal.h"
#include "core/os/clock.h"

#include <stdarg.h>
#include <stdio.h>

#define DATE_FORMAT "yyyy-MM-ddTHH:mm:ss.fffffffZ"

json_t *pol_doubt(struct pol_evaluation *evaluation, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(evaluation->doubt, sizeof evaluation->doubt, format, arguments);
  va_end(arguments);
  return json_incref(evaluation->policies->unknown);
}

static struct pol_evaluation *evaluation_of(const struct tpl_call *call) {
  return call->scope->expansion->dialect_context;
}

static json_t *call_parameters(struct tpl_call *call) {
  struct pol_evaluation *evaluation = evaluation_of(call);
  json_t *value = az_json_member(evaluation->binding->parameters, tpl_text(call, 0));
  if (value && !az_is_pending(value)) return json_incref(value);
  return pol_doubt(evaluation, "the parameter '%.100s' has no value", tpl_text(call, 0));
}

/* Azure's own definitions compare the length of such a list with that of the array, to find what is absent.
 */
static json_t *those_present(const json_t *values) {
  json_auto_t *present = json_array();
  AZ_EACH_ITEM (values, value) {
    if (az_mark_of(value) == AZ_UNKNOWN) return json_incref(value);
    if (!json_is_null(value) && json_array_append(present, value) != 0) return NULL;
  }
  return json_incref(present);
}

/* As a function gives them: a list if there may be several, and else empty text for one that is absent. */
static json_t *values_of(struct pol_evaluation *evaluation, const char *field, bool as_list) {
  json_auto_t *values = pol_select(evaluation, field);
  if (!json_is_array(values)) return json_incref(values);
  if (as_list) return those_present(values);

  json_t *value = json_array_get(values, 0);
  return value && !json_is_null(value) ? json_incref(value) : json_string("");
}

static json_t *call_field(struct tpl_call *call) {
  return values_of(evaluation_of(call), tpl_text(call, 0), strstr(tpl_text(call, 0), "[*]") != NULL);
}

static json_t *call_current(struct tpl_call *call) {
  struct pol_evaluation *evaluation = evaluation_of(call);
  const struct pol_turn *turn = evaluation->turn;
  const char *name = tpl_text(call, 0);
  evaluation->reads |= POL_READS_TURN;
  if (!name && turn && turn->outer) return tpl_refuse(call, "needs a name in a count that is within another");

  while (turn && name && !az_text_same(turn->name, name)) turn = turn->outer;
  if (turn) return az_json_share(turn->member);
  if (evaluation->type_alone) return json_incref(evaluation->policies->unknown);

  const json_t *path = name && pol_is_field(name) ? pol_path_of(evaluation, name) : json_false();
  if (!path || az_is_pending(path)) return az_json_share(path);
  turn = pol_turn_of(evaluation, path);
  if (!turn) return tpl_refuse(call, "names no count that it is in");
  return values_of(evaluation, name, pol_path_spreads(path, json_array_size(turn->path)));
}

/* `told` holds what the id tells. Each of `others` is unknown if nothing is `given`. */
static json_t *container(struct pol_evaluation *evaluation, json_t *told, const json_t *given,
                         const char *const others[]) {
  json_auto_t *whole = told;
  if (!whole || (json_is_object(given) && json_object_update(whole, (json_t *)given) != 0)) return NULL;
  for (; !given && *others; others++)
    if (json_object_set(whole, *others, evaluation->policies->unknown) != 0) return NULL;
  return json_incref(whole);
}

static json_t *call_container(struct tpl_call *call) {
  static const char *const OF_GROUP[] = {"location", "tags", "managedBy", "properties", NULL};
  static const char *const OF_SUBSCRIPTION[] = {"tenantId", "displayName", "tags", NULL};
  struct pol_evaluation *evaluation = evaluation_of(call);
  if (evaluation->type_alone) return json_incref(evaluation->policies->unknown);

  evaluation->reads |= POL_READS_REQUEST;
  bool of_group = tpl_calls(call, "resourceGroup");
  const json_t *given = of_group ? evaluation->request->group : pol_subscription_of(evaluation);
  const char *id = az_json_text(evaluation->identity, "id");
  size_t size = !id ? 0 : of_group ? az_id_group_size(id) : az_id_subscription_size(id);
  if (of_group && !given && size && !id[size]) given = evaluation->resource;
  if (!given || az_holds_pending(given))
    json_decref(pol_doubt(evaluation, "it needs more of the %s than is known",
                          of_group ? "resource group" : "subscription"));
  if (!size) return json_incref((json_t *)(given ? given : evaluation->policies->unknown));
  if (az_is_pending(given)) given = NULL;

  struct az_id_part name = az_id_last_name(id, size);
  json_t *told =
      json_pack("{ss% ss%}", "id", id, size, of_group ? "name" : "subscriptionId", name.text, name.size);
  return container(evaluation, told, given, of_group ? OF_GROUP : OF_SUBSCRIPTION);
}

/* Azure's own definitions rely on a tag that a group lacks being empty text, where a template would fail. */
static json_t *call_container_member(struct tpl_call *call) {
  struct pol_evaluation *evaluation = evaluation_of(call);
  json_t *member = tpl_find(tpl_argument(call, 0), tpl_argument(call, 1));
  if (member && !json_is_null(member)) return json_incref(member);
  evaluation->reads |= POL_READS_REQUEST;
  if (!evaluation->request->group_is_partial) return json_string("");
  return pol_doubt(evaluation, "it needs more of the resource group than the program declares");
}

static json_t *call_request_context(struct tpl_call *call) {
  struct pol_evaluation *evaluation = evaluation_of(call);
  const char *version = evaluation->type ? evaluation->type->api_version : NULL;
  json_auto_t *unknown =
      pol_doubt(evaluation, "the request's %s is not known", version ? "caller" : "API version");
  return json_pack("{so sO}", "apiVersion", version ? json_string(version) : json_incref(unknown), "identity",
                   unknown);
}

static json_t *call_claims(struct tpl_call *call) {
  return pol_doubt(evaluation_of(call), "it needs the answer of an external endpoint");
}

static const char *id_of(const struct pol_document *document) {
  return document && document->id ? document->id : "";
}

static json_t *call_policy(struct tpl_call *call) {
  const struct pol_binding *binding = evaluation_of(call)->binding;
  return json_pack("{ss ss ss ss}", "assignmentId", id_of(binding->assignment), "definitionId",
                   id_of(binding->definition), "setDefinitionId", id_of(binding->set),
                   "definitionReferenceId", binding->reference_id ? binding->reference_id : "");
}

static json_t *days_after(struct tpl_call *call, const char *moment, json_int_t days) {
  unsigned long long count = days < 0 ? -(unsigned long long)days : (unsigned long long)days;
  json_auto_t *arguments =
      json_pack("[sos]", moment, json_sprintf("%sP%lluD", days < 0 ? "-" : "", count), DATE_FORMAT);
  json_t *later = tpl_apply(call->scope, "dateTimeAdd", arguments);
  if (later || call->err->kind != AZ_TEMPLATE) return later;
  return tpl_refuse(call, "takes a date such as 2024-01-31T12:00:00Z, and gives one in the years 1 to 9999");
}

static json_t *call_add_days(struct tpl_call *call) {
  return days_after(call, tpl_text(call, 0), tpl_integer(call, 1));
}

static json_t *call_utc_now(struct tpl_call *call) {
  if (evaluation_of(call)->type_alone) return json_incref(evaluation_of(call)->policies->unknown);
  evaluation_of(call)->reads |= POL_READS_REQUEST;
  char now[AZ_TIMESTAMP_SIZE];
  az_clock_timestamp(now);
  return days_after(call, now, 0);
}

struct range {
  struct az_address first, last;
};

/* An address, a prefix, or two addresses with a dash between them. */
static bool read_range(const char *text, struct range *out) {
  size_t size = az_text_span_to(text, '-');
  struct az_cidr first, last;
  if (!az_cidr_parse(text, size, &first)) return false;
  if (!text[size]) {
    int length = first.length == AZ_NO_PREFIX_LENGTH ? first.address.bits : first.length;
    *out = (struct range){tpl_address_filled(first.address, length, false),
                          tpl_address_filled(first.address, length, true)};
    return true;
  }

  if (!az_cidr_parse(text + size + 1, strlen(text + size + 1), &last)) return false;
  *out = (struct range){first.address, last.address};
  return first.length == AZ_NO_PREFIX_LENGTH && last.length == AZ_NO_PREFIX_LENGTH &&
         first.address.bits == last.address.bits &&
         memcmp(first.address.bytes, last.address.bytes, (size_t)first.address.bits / 8) <= 0;
}

static json_t *call_ip_range_contains(struct tpl_call *call) {
  struct range outer, inner;
  if (!read_range(tpl_text(call, 0), &outer) || !read_range(tpl_text(call, 1), &inner))
    return tpl_refuse(call, "takes an address, a prefix or a range such as 10.0.0.1-10.0.0.9");
  if (outer.first.bits != inner.first.bits) return tpl_refuse(call, "cannot mix IPv4 and IPv6");

  size_t size = (size_t)outer.first.bits / 8;
  return json_boolean(memcmp(outer.first.bytes, inner.first.bytes, size) <= 0 &&
                      memcmp(inner.last.bytes, outer.last.bytes, size) <= 0);
}

static const struct tpl_function FUNCTIONS[] = {
    {"parameters", "s", TPL_SHALLOW, call_parameters, true},
    {"field", "s", TPL_SHALLOW, call_field, true},
    {"current", "|s", TPL_SHALLOW, call_current, true},
    {"resourceGroup", "", TPL_SHALLOW, call_container, true},
    {"subscription", "", TPL_SHALLOW, call_container, true},
    {POL_CONTAINER_MEMBER, "..", TPL_SHALLOW, call_container_member, true},
    {"requestContext", "", TPL_SHALLOW, call_request_context, true},
    {"claims", "", TPL_SHALLOW, call_claims, true},
    {"policy", "", TPL_SHALLOW, call_policy, true},
    {"addDays", "si", TPL_SHALLOW, call_add_days, true},
    {"utcNow", "", TPL_SHALLOW, call_utc_now, true},
    {"ipRangeContains", "ss", TPL_SHALLOW, call_ip_range_contains, true},
    {0},
};

const struct tpl_dialect POL_DIALECT = {
    .functions = FUNCTIONS, .longest_expression = 81920, .longest_text = 131072, .most_members = 32768};

const json_t *pol_constant(const struct pol_evaluation *evaluation, const void *node) {
  const void *key[] = {evaluation->binding, node};
  return json_object_getn(evaluation->type->constants, (const char *)key, sizeof key);
}

bool pol_keep_constant(struct pol_evaluation *evaluation, const void *node, json_t *result) {
  const void *key[] = {evaluation->binding, node};
  return json_object_setn_new_nocheck(evaluation->type->constants, (const char *)key, sizeof key, result) ==
         0;
}

static json_t *evaluate_anew(struct pol_evaluation *evaluation, const json_t *tree) {
  if (!az_holds_pending(tree)) return az_json_share(tree);

  struct az_expansion *expansion = &evaluation->policies->expansion;
  expansion->dialect_context = evaluation;
  return tpl_evaluate(&(struct tpl_scope){.expansion = expansion, .err = evaluation->err}, tree);
}

/* Most expressions read only parameters, and are evaluated for the first resource of a type alone. */
json_t *pol_evaluate(struct pol_evaluation *evaluation, const json_t *tree) {
  if (!az_json_has_parts(tree)) return az_json_share(tree);
  if (evaluation->type_alone) return evaluate_anew(evaluation, tree);

  const json_t *constant = pol_constant(evaluation, tree);
  if (constant) {
    const char *doubt = json_string_value(json_array_get(constant, 1));
    if (doubt) strcpy(evaluation->doubt, doubt);
    return json_incref(json_array_get(constant, 0));
  }

  char initial = *evaluation->doubt;
  *evaluation->doubt = '\0'; /* to see whether the expression gives a doubt of its own */
  unsigned outer = evaluation->reads;
  evaluation->reads = 0;
  json_auto_t *value = evaluate_anew(evaluation, tree);
  bool doubts = *evaluation->doubt, varies = evaluation->reads;
  evaluation->reads |= outer;
  if (!doubts) *evaluation->doubt = initial;
  if (!value || varies) return json_incref(value);

  json_t *kept = json_pack("[Oo]", value, doubts ? json_string_nocheck(evaluation->doubt) : json_null());
  return pol_keep_constant(evaluation, tree, kept) ? json_incref(value) : NULL;
}
