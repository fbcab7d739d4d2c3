/* Which resources a binding covers, and with which effect: modes, scopes, selectors, exemptions, overrides.
 */
#include "core/language/policy/internal.h"
#include "core/model/schema/lookup.h"
#include "core/os/clock.h"

#define TICKS_PER_SECOND 1e7

const json_t *pol_subscription_of(const struct pol_evaluation *evaluation) {
  if (evaluation->request->subscription) return evaluation->request->subscription;
  const char *id = az_json_text(evaluation->identity, "id");
  return id ? az_map_find(&evaluation->policies->subscriptions, id, az_id_subscription_size(id)) : NULL;
}

/* Indexed is for what has tags and a location, other than groups and subscriptions. */
static bool suits_mode(const struct pol_evaluation *evaluation) {
  const struct pol_document *definition = evaluation->binding->definition;
  const struct pol_type *type = evaluation->type;
  if (!definition || definition->mode == POL_ALL) return true;
  if (type->is_container) return false;

  /* The published types leave these out for some that have them, so a location that is sent counts too. */
  const struct az_schema *body = type->described ? type->described->body : NULL;
  if (!az_schema_is_object(body) || az_json_member(evaluation->resource, "location")) return true;
  const struct az_property *location = az_schema_property(body, "location");
  return location && !(location->flags & AZ_READ_ONLY) && az_schema_property(body, "tags");
}

static enum pol_truth doubtful(struct pol_evaluation *evaluation, const char *what, const char *scope) {
  json_decref(pol_doubt(evaluation, "it is not known whether %s lies in %.300s", what, scope));
  return POL_UNKNOWN;
}

static bool is_management_group(const char *scope) {
  return *scope && az_id_management_group_size(scope) == strlen(scope);
}

static enum pol_truth lies_in(struct pol_evaluation *evaluation, const char *scope) {
  if (!scope || !*scope || strcmp(scope, "/") == 0) return pol_truth_of(scope != NULL);
  const char *id = az_json_text(evaluation->identity, "id");
  if (!id) return doubtful(evaluation, "the resource", scope);

  size_t size = strlen(scope);
  size -= scope[size - 1] == '/';
  if (strlen(id) >= size && az_text_same_start(id, scope, size) && (!id[size] || id[size] == '/'))
    return POL_TRUE;
  if (!is_management_group(scope) || !az_id_subscription_size(id)) return POL_FALSE;

  const json_t *ancestors =
      az_json_at(pol_subscription_of(evaluation), "properties.managementGroupAncestorsChain");
  if (!json_is_array(ancestors)) return doubtful(evaluation, "the subscription", scope);
  AZ_EACH_ITEM (ancestors, ancestor)
    if (az_text_same(az_json_text(ancestor, "name"), az_id_name(scope))) return POL_TRUE;
  return POL_FALSE;
}

/* These two are for truths other than POL_FAILED. */
static enum pol_truth either(enum pol_truth a, enum pol_truth b) {
  return a == POL_TRUE || b == POL_TRUE ? POL_TRUE : a > b ? a : b;
}

static enum pol_truth both(enum pol_truth a, enum pol_truth b) {
  return a == POL_FALSE || b == POL_FALSE ? POL_FALSE : a > b ? a : b;
}

static enum pol_truth meets_selector(struct pol_evaluation *evaluation, const json_t *selector) {
  const char *kind = az_json_text(selector, "kind"), *value;
  const json_t *location = az_is_pending(evaluation->resource) ? evaluation->resource
                                                               : pol_member(evaluation->resource, "location");
  if (az_text_same(kind, "resourceType")) {
    value = evaluation->type->name;
  } else if (az_text_same(kind, "policyDefinitionReferenceId")) {
    value = evaluation->binding->reference_id;
  } else if (az_text_same(kind, "resourceLocation") && !az_is_pending(location)) {
    value = json_string_value(location);
  } else if (az_text_same(kind, "resourceWithoutLocation") && !az_is_pending(location)) {
    const char *id = az_json_text(evaluation->identity, "id");
    value = !location && !(id && az_id_group_size(id)) ? "subscriptionLevelResources" : NULL;
  } else {
    json_decref(pol_doubt(evaluation, "the selector %.100s cannot be told", kind ? kind : "with no kind"));
    return POL_UNKNOWN;
  }

  const json_t *wanted = pol_member(selector, "in");
  bool listed = false;
  AZ_EACH_ITEM (wanted ? wanted : pol_member(selector, "notIn"), item)
    listed |= value && json_is_string(item) && az_location_same(value, json_string_value(item));
  return pol_truth_of(listed == (wanted != NULL));
}

static enum pol_truth meets_selectors(struct pol_evaluation *evaluation, const json_t *holder) {
  enum pol_truth all = POL_TRUE;
  AZ_EACH_ITEM (pol_member(holder, "selectors"), selector)
    all = both(all, meets_selector(evaluation, selector));
  return all;
}

static enum pol_truth is_selected(struct pol_evaluation *evaluation, const struct pol_document *document) {
  const json_t *alternatives = pol_member(document->properties, "resourceSelectors");
  enum pol_truth any = pol_truth_of(json_array_size(alternatives) == 0);
  AZ_EACH_ITEM (alternatives, alternative) any = either(any, meets_selectors(evaluation, alternative));
  return any;
}

static enum pol_truth exempts(struct pol_evaluation *evaluation, const struct pol_document *exemption) {
  const struct pol_binding *binding = evaluation->binding;
  const json_t *members = pol_member(exemption->properties, "policyDefinitionReferenceIds");
  const char *expires = az_json_text(exemption->properties, "expiresOn"), *assigned = binding->assignment->id;
  long long ticks;
  if ((assigned && !az_text_same(assigned, az_json_text(exemption->properties, "policyAssignmentId"))) ||
      (json_array_size(members) &&
       !(binding->reference_id && az_json_lists(members, binding->reference_id))) ||
      (expires && tpl_date_ticks(expires, &ticks) && (double)ticks / TICKS_PER_SECOND <= az_clock_wall()))
    return POL_FALSE;

  if (*exemption->scope)
    return both(lies_in(evaluation, exemption->scope), is_selected(evaluation, exemption));
  json_decref(pol_doubt(evaluation, "the exemption %.200s has no id or scope", exemption->name));
  return POL_UNKNOWN;
}

enum pol_truth pol_reaches(struct pol_evaluation *evaluation) {
  const struct pol_binding *binding = evaluation->binding;

  if (!suits_mode(evaluation) || (evaluation->type->is_deployment && !evaluation->policies->on_trial))
    return POL_FALSE;
  if (!binding->assignment) return POL_TRUE;

  /* Whoever loads an assignment of a management group means it to hold, unless it is known not to. */
  enum pol_truth within = lies_in(evaluation, binding->assignment->scope);
  if (within == POL_UNKNOWN && is_management_group(binding->assignment->scope)) within = POL_TRUE;
  if (within == POL_FALSE) return within;

  enum pol_truth spared = POL_FALSE;
  AZ_EACH_ITEM (pol_member(binding->assignment->properties, "notScopes"), scope)
    spared = either(spared, lies_in(evaluation, json_string_value(scope)));
  AZ_EACH (binding->exemptions, struct pol_document, exemption)
    spared = either(spared, exempts(evaluation, exemption));
  if (spared == POL_TRUE) return POL_FALSE;
  return both(both(within, spared == POL_FALSE ? POL_TRUE : POL_UNKNOWN),
              is_selected(evaluation, binding->assignment));
}

enum pol_effect pol_effect_on(struct pol_evaluation *evaluation) {
  const struct pol_binding *binding = evaluation->binding;
  AZ_EACH_ITEM (binding->assignment ? pol_member(binding->assignment->properties, "overrides") : NULL,
                override) {
    if (!az_text_same(az_json_text(override, "kind"), "policyEffect")) continue;
    enum pol_truth selected = meets_selectors(evaluation, override);
    if (selected)
      return selected == POL_TRUE ? pol_effect_named(az_json_text(override, "value")) : POL_UNKNOWN_EFFECT;
  }
  return binding->effect;
}
