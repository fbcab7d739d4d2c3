/* Expands the template in the body of a deployment stack or a deployment, and compares two bodies of one of
 * its resources. A template that cannot be expanded is a gap for the plan to name, never an error. */
#include "core/language/flatten.h"
#include "core/language/links.h"
#include "core/model/diff/path.h"
#include "core/model/id/id.h"
#include "core/model/secrets/seal.h"
#include "core/providers/arm/answers.h"
#include "core/providers/arm/inside.h"
#include "core/providers/arm/requests.h"
#include "core/support/text.h"

#include <string.h>

#define SPEC_VERSION "2022-02-01"

/* The other refusals say that there is no such resource, type or version, or that the type has no GET. */
static bool may_hide(const struct az_error *refusal) {
  if (refusal->status == 404) return az_arm_says_unseen(refusal);
  return refusal->status != 400 && refusal->status != 405 && !az_error_is_unregistered(refusal);
}

enum az_outcome az_insight_read(const struct az_insight *insight, const char *id, const char *version,
                                const json_t **out, struct az_error *err) {
  *out = NULL;
  if (!insight->occasion || !az_id_valid(id)) return AZ_DONE;

  struct az_query query = {.request = {.method = "GET", .id = id, .api_version = version},
                           .occasion = insight->occasion,
                           .ahead = insight->ahead};
  struct az_job *job = insight->job;
  enum az_outcome outcome = az_arm_query(job->provider, &job->task, insight->subject, query, out, err);
  if (outcome != AZ_FAIL || err->kind != AZ_HTTP || err->status >= 429) return outcome;
  if (insight->must_see && may_hide(err)) return AZ_FAIL;

  *out = NULL;
  return AZ_DONE;
}

json_t *az_insight_scope(const struct az_insight *insight, const json_t *body) {
  const char *id = insight->subject->id;
  json_t *given = az_json_at(body, "properties.deploymentScope");
  if (given && !json_is_null(given)) return json_incref(az_value_open(given));
  return json_stringn(id, az_id_container_size(id, strlen(id)));
}

static json_t *only_gap(const char *message) {
  return json_pack("{s[] s[{so}]}", "resources", "gaps", "message",
                   az_json_lenient_string(message, strlen(message)));
}

/* Lua's {} has no other meaning left by now. */
static json_t *settle_empty(const json_t *value, const char *key, void *context) {
  (void)key;
  return az_mark_of(value) == AZ_EMPTY ? json_object() : az_value_map(value, settle_empty, context);
}

static json_t *request_for(const struct az_insight *insight, const json_t *body) {
  const json_t *parameters = az_json_at(body, "properties.parameters");
  json_auto_t *request = json_pack("{ss so s{} sb sO* sO* sO*}", "name", az_id_name(insight->subject->id),
                                   "scope", az_insight_scope(insight, body), "specs", "unordered", true,
                                   "template", az_json_at(body, "properties.template"), "parameters",
                                   parameters, "location", az_json_member(body, "location"));
  const struct az_client *client = insight->subject->client;
  if (!request ||
      (client && !az_json_put(request, "facts.endpoint", json_string(az_client_endpoint(client)))))
    return NULL;

  if (az_id_group_size(insight->subject->id)) json_object_del(request, "location");
  return settle_empty(request, NULL, NULL);
}

/* Names may depend on the group's location. */
static enum az_outcome add_surroundings(const struct az_insight *insight, json_t *request,
                                        struct az_error *err) {
  const char *scope = az_json_text(request, "scope");
  if (!az_id_valid(scope) || !az_id_is_group(scope)) return AZ_DONE;

  const json_t *group;
  AZ_TRY(az_insight_read(insight, scope, AZ_RESOURCES_VERSION, &group, err));
  json_t *location = az_json_member(group, "location");
  json_object_del(request, "location");
  return !location || json_object_set(request, "location", location) == 0 ? AZ_DONE : az_no_memory(err);
}

static enum az_outcome add_main_spec(const struct az_insight *insight, json_t *request, const char *id,
                                     struct az_error *err) {
  const json_t *spec;
  AZ_TRY(az_insight_read(insight, id, SPEC_VERSION, &spec, err));
  json_t *template = az_link_in_spec(spec, AZ_SPEC_MAIN);
  if (!template) return AZ_DONE;

  if (json_object_set(request, "template", template) != 0) return az_no_memory(err);
  return json_object_set(request, "spec", (json_t *)spec) == 0 ? AZ_DONE : az_no_memory(err);
}

static enum az_outcome add_linked_specs(const struct az_insight *insight, json_t *request, const json_t *gaps,
                                        bool *out_added, struct az_error *err) {
  json_t *specs = json_object_get(request, "specs");
  AZ_EACH_ITEM (gaps, gap) {
    const char *id = az_json_text(gap, "spec");
    const json_t *spec = NULL;
    if (id && !az_json_member(specs, id)) AZ_TRY(az_insight_read(insight, id, SPEC_VERSION, &spec, err));
    if (spec && json_object_set(specs, id, (json_t *)spec) != 0) return az_no_memory(err);
    *out_added |= spec != NULL;
  }
  return AZ_DONE;
}

enum az_outcome az_insight_expand(const struct az_insight *insight, const json_t *body, json_t **out,
                                  struct az_error *err) {
  json_auto_t *request = request_for(insight, body);
  if (!request) return az_no_memory(err);
  AZ_TRY(add_surroundings(insight, request, err));
  AZ_TRY(add_main_spec(insight, request, az_json_text(body, "properties.templateLink.id"), err));

  bool links_parameters = az_is_object(az_json_at(body, "properties.parametersLink"));
  if (!az_is_object(json_object_get(request, "template")) || links_parameters)
    return az_done_if(az_json_set(out, only_gap("its template or its parameters are not at hand"), err));

  for (bool again = true; again;) {
    json_t *result = az_template_flatten(request, err);
    if (!result && err->kind != AZ_MEMORY) result = only_gap(err->message);
    if (!az_json_set(out, result, err)) return AZ_FAIL;

    again = false;
    AZ_TRY(add_linked_specs(insight, request, json_object_get(result, "gaps"), &again, err));
  }
  return AZ_DONE;
}

struct unsealing {
  const struct az_seal *seal;
  const json_t *present; /* the container in the new body */
  size_t index;
};

static json_t *unseal(const struct az_seal *seal, const json_t *value, const json_t *present);

static json_t *unseal_child(const json_t *child, const char *key, void *context) {
  struct unsealing *unsealing = context;
  const json_t *present =
      key ? az_json_member(unsealing->present, key) : json_array_get(unsealing->present, unsealing->index++);
  return unseal(unsealing->seal, child, present);
}

static json_t *unseal(const struct az_seal *seal, const json_t *value, const json_t *present) {
  if (az_mark_of(value) != AZ_DIGEST)
    return az_value_map(value, unseal_child, &(struct unsealing){seal, present, 0});
  if (!present || az_value_holds(present, AZ_UNKNOWN)) return az_json_share(value);

  char before[AZ_DIGEST_SIZE + 1], now[AZ_DIGEST_SIZE + 1];
  if (!az_seal_digest(seal, value, before) || !az_seal_digest(seal, present, now)) return NULL;
  return az_json_share(strcmp(before, now) == 0 ? present : value);
}

json_t *az_insight_unseal(const struct az_insight *insight, const json_t *declared, const json_t *body) {
  const struct az_state *state = az_arm_view(insight->job->provider)->state;
  return unseal(az_state_seal(state, insight->subject->record), declared, body);
}

static json_t *shown(const json_t *value, const char *key, void *context) {
  (void)key;
  if (!az_is_pending(value)) return az_value_map(value, shown, context);

  json_auto_t *leaves = az_pending_leaves(value);
  json_auto_t *unknown = az_unknown_new(false);
  if (!leaves) return NULL;
  return az_value_holds(leaves, AZ_DIGEST) ? az_value_secret(json_null()) : json_incref(unknown);
}

static bool is_absent(const json_t *value) { return !value || json_is_null(value); }

static bool add_change(json_t *changes, const struct az_trail *trail, const json_t *before,
                       const json_t *after) {
  AZ_AUTO_BUF path = {0};
  if (!az_trail_text(trail, &path)) return false;

  json_auto_t *change = json_pack("{ss}", "path", az_buf_text(&path));
  if (!is_absent(before) && json_object_set_new(change, "before", shown(before, NULL, NULL)) != 0)
    return false;
  if (!is_absent(after) && json_object_set_new(change, "after", shown(after, NULL, NULL)) != 0) return false;
  return json_array_append(changes, change) == 0;
}

static bool add_changes(json_t *changes, const struct az_trail *trail, const json_t *before,
                        const json_t *after) {
  bool same =
      is_absent(before) ? is_absent(after) : json_equal(before, after) && !az_value_holds(after, AZ_UNKNOWN);
  if (same) return true;

  if (json_is_array(before) && json_is_array(after) && json_array_size(before) == json_array_size(after)) {
    AZ_EACH_ITEM (after, item) {
      struct az_trail inner = az_trail_item(trail, item, item_index);
      if (!add_changes(changes, &inner, json_array_get(before, item_index), item)) return false;
    }
    return true;
  }
  if (!az_is_object(before) || !az_is_object(after)) return add_change(changes, trail, before, after);

  AZ_EACH_MEMBER (after, key, member)
    if (!add_changes(changes, &(struct az_trail){trail, key, 0}, az_json_member(before, key), member))
      return false;
  AZ_EACH_MEMBER (before, key, member)
    if (!az_json_member(after, key) && !add_changes(changes, &(struct az_trail){trail, key, 0}, member, NULL))
      return false;
  return true;
}

json_t *az_insight_changes(const json_t *before, const json_t *after) {
  json_auto_t *changes = json_array();
  return changes && add_changes(changes, NULL, before, after) ? json_incref(changes) : NULL;
}
