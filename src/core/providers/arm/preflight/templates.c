/* Deals the bodies of a plan into templates, and sends those to be validated. A template is for one scope,
 * and stays within Azure's limits. It holds no secret, and all of the user's text in it stays text.
 *
 * A group that is not made yet has no scope to ask at, so its resources go into a deployment that is nested
 * in the template of its subscription. So do those of every group, if a request for each would delay the
 * writes. */
#include "core/language/skeleton.h"
#include "core/model/id/id.h"
#include "core/providers/arm/outlasted.h"
#include "core/providers/arm/preflight/preflight.h"
#include "core/support/text.h"
#include <stdlib.h>

#define NAME "azlua-preflight"
#define VERSION "2025-04-01"

/* Azure evaluates this only in a real deployment, and its checks are made to pass over such values. */
#define STAND_IN                                                                                             \
  "[reference('/providers/" AZ_DEPLOYMENT_TYPE "/" NAME "', '" AZ_DEPLOYMENT_VERSION "').outputs.later."     \
  "value]"

/* Azure takes 4 MiB. The count of bytes leaves out escapes. */
enum { MOST_RESOURCES = 800, MOST_BYTES = 3 << 20, BYTES_PER_VALUE = 8, BYTES_PER_ENVELOPE = 600 };

static bool is_concealed(const struct az_redactor *redactor, const json_t *value) {
  if (json_is_string(value)) return az_redactor_finds(redactor, json_string_value(value));
  return az_mark_of(value) != AZ_PLAIN && az_mark_of(value) != AZ_EMPTY;
}

bool az_preflight_conceals(const struct az_preflight *preflight, const json_t *value) {
  if (is_concealed(preflight->arm->view->notes->redactor, value)) return true;
  AZ_EACH_ITEM (value, item)
    if (az_preflight_conceals(preflight, item)) return true;
  AZ_EACH_MEMBER (value, key, member)
    if (az_preflight_conceals(preflight, member)) return true;
  return false;
}

struct translation {
  const struct az_redactor *redactor;
  bool in_properties; /* elsewhere a template may not have the stand-in, and the value is left out */
  size_t bytes;
};

static json_t *literal(const char *text, size_t size) {
  return az_needs_escape(text, size) ? json_sprintf("[%s", text) : json_stringn(text, size);
}

static bool is_left_out(const struct translation *translation, const char *key, const json_t *value) {
  if (az_mark_of(az_value_open(value)) == AZ_WITHHELD) return true;
  if (key && (az_needs_escape(key, strlen(key)) || az_redactor_finds(translation->redactor, key)))
    return true;
  return !translation->in_properties && is_concealed(translation->redactor, value);
}

/* Most values need no change, and are shared. */
static json_t *translate(const json_t *value, const char *unused, void *context) {
  (void)unused;
  struct translation *translation = context;
  translation->bytes += BYTES_PER_VALUE + json_string_length(value);
  if (is_concealed(translation->redactor, value)) {
    translation->bytes += sizeof STAND_IN;
    return translation->in_properties ? json_string(STAND_IN) : json_null();
  }
  if (json_is_string(value) && az_needs_escape(json_string_value(value), json_string_length(value)))
    return literal(json_string_value(value), json_string_length(value));

  json_auto_t *kept = az_json_share(value);
  AZ_EACH_MEMBER (az_is_object(value) ? value : NULL, key, member) {
    translation->bytes += strlen(key);
    if (!is_left_out(translation, key, member)) continue;
    if (kept == value) {
      json_decref(kept);
      if (!(kept = az_json_copy(value))) return NULL;
    }
    json_object_del(kept, key);
  }
  return az_mark_of(kept) ? json_incref(kept) : az_value_map(kept, translate, context);
}

static bool put(json_t *object, const char *key, json_t *value) {
  return json_object_set_new_nocheck(object, key, value) == 0;
}

/* The resource as a template declares it; NULL when out of memory. Adds its size to `bytes`. */
static json_t *declare(const struct az_preflight *preflight, const struct az_subject *subject,
                       size_t *bytes) {
  static const char *const KEYWORDS[] = {"id",   "name",      "type",      "apiVersion", "scope",
                                         "copy", "condition", "dependsOn", "resources",  NULL};
  struct translation translation = {preflight->arm->view->notes->redactor, false, strlen(subject->id)};
  json_auto_t *resource = json_object();
  AZ_EACH_MEMBER (subject->body, key, member) {
    translation.in_properties = az_text_same(key, "properties");
    if (az_text_among(key, KEYWORDS) || is_left_out(&translation, key, member)) continue;
    if (!put(resource, key, translate(member, key, &translation))) return NULL;
  }
  *bytes += translation.bytes + strlen(subject->type->name);

  AZ_AUTO_BUF name = {0};
  az_template_name(subject->id, &name);
  size_t attachment = az_id_scope_size(subject->id);
  bool is_attached = attachment > az_deployment_scope_size(subject->id);
  bool ok = !name.failed && put(resource, "name", literal(name.data, name.size)) &&
            put(resource, "type", json_string(subject->type->name)) &&
            put(resource, "apiVersion", json_string(subject->type->api_version)) &&
            (!is_attached || put(resource, "scope", json_stringn(subject->id, attachment)));
  return ok ? json_incref(resource) : NULL;
}

/* Why the body of a write cannot be validated, or NULL. A recovery sends another body than the declared one,
 * and a template inside a body is not ours to take apart. */
static const char *obstacle_to(const struct az_preflight *preflight, const struct az_proposal *proposal) {
  const struct az_subject *subject = &proposal->subject;
  if (!subject->id) return AZ_ID_IS_LATE;
  if (!az_is_object(subject->body)) return "a body is not known yet";
  if (proposal->kind == AZ_PROPOSES_RECOVERY) return "one is a recovery";
  if (subject->type->rules->carries_template) return "one holds a template";
  if (az_is_outlasted(subject)) return "one is a request";
  if (az_mark_of(az_json_member(subject->body, "location"))) return "a location is not known yet";

  size_t scope = az_deployment_scope_size(subject->id);
  if (!az_preflight_is_unmade(preflight, subject->id, scope)) return NULL;
  if (scope != az_id_group_size(subject->id)) return "a scope is not made yet";
  return obstacle_to(preflight, az_map_find(&preflight->written, subject->id, scope));
}

/* The size of the id of the group whose deployment writes the resource, or 0. */
static size_t group_size(const char *id) {
  size_t scope = az_deployment_scope_size(id);
  return scope == az_id_group_size(id) ? scope : 0;
}

struct dealer {
  struct az_preflight *preflight;
  struct az_map open; /* by client and scope, the batch that is being filled */
  bool nests_all;
};

static bool send_batch(struct az_preflight *preflight, struct az_batch *batch, struct az_error *err) {
  enum az_scope kind = az_scope_kind(batch->scope);
  const char *location = batch->location ? batch->location : preflight->arm->view->settings->location;
  if (!location) location = "eastus"; /* where its record would be kept, if there were one */

  /* The rights are checked apart, so that a caller who may only read learns all the rest too. */
  json_auto_t *body = json_pack("{s:{s:s, s:s, s:o}}", "properties", "mode", "Incremental", "validationLevel",
                                "ProviderNoRbac", "template", az_template_new(kind, batch->resources));
  AZ_AUTO_TEXT *id = az_text_format("%s/providers/" AZ_DEPLOYMENT_TYPE "/" NAME, batch->scope);
  if (!body || !id || (kind != AZ_SCOPE_GROUP && !put(body, "location", json_string(location))))
    return az_fail_memory(err);
  json_decref(batch->resources);
  json_decref(batch->nested);
  batch->resources = batch->nested = NULL;

  struct az_request request = {
      .method = "POST", .id = id, .action = "validate", .api_version = VERSION, .body = body};
  return (batch->op = az_preflight_send(preflight, AZ_CHECK_BODIES, batch->client, request, err));
}

static struct az_batch *new_batch(struct az_preflight *preflight, const struct az_subject *subject,
                                  size_t scope, struct az_error *err) {
  struct az_batch *batch = calloc(1, sizeof *batch);
  if (!batch || !az_vector_add(&preflight->batches, batch, err)) {
    free(batch);
    return NULL;
  }
  *batch = (struct az_batch){.client = subject->client,
                             .scope = strndup(subject->id, scope),
                             .resources = json_array(),
                             .nested = json_object()};
  return batch->scope && batch->resources && batch->nested ? batch : NULL;
}

/* A batch at that scope with room for `count` more resources, of `bytes`; NULL after a failure. */
static struct az_batch *batch_for(struct dealer *dealer, const struct az_subject *subject, size_t scope,
                                  size_t count, size_t bytes, struct az_error *err) {
  AZ_AUTO_TEXT *key = az_text_format("%p%.*s", (void *)subject->client, (int)scope, subject->id);
  struct az_batch *batch = az_map_get(&dealer->open, key);
  if (batch && batch->count + count <= MOST_RESOURCES && batch->bytes + bytes <= MOST_BYTES) return batch;
  if (batch && !send_batch(dealer->preflight, batch, err)) return NULL;

  batch = key ? new_batch(dealer->preflight, subject, scope, err) : NULL;
  if (batch && az_map_put(&dealer->open, key, batch, err)) return batch;
  return az_fail_memory(err), NULL;
}

static void note_location(struct az_batch *batch, const struct az_subject *subject) {
  const char *location = az_json_text(subject->body, "location");
  if (!batch->location && !az_text_same(location, "global")) batch->location = location;
}

/* The list for the resources of a group, in a batch of its subscription; NULL when out of memory. A group
 * that is not made yet is declared with it, in every batch that has some of its resources. */
static json_t *nest(struct az_preflight *preflight, struct az_batch *batch, const char *id, size_t size,
                    struct az_error *err) {
  json_t *known = az_json_folded(batch->nested, id, size);
  if (known) return known;

  AZ_AUTO_TEXT *group = strndup(id, size);
  AZ_AUTO_TEXT *key = group ? az_text_lower(group) : NULL;
  AZ_AUTO_TEXT *name = az_text_format(NAME "-%zu", json_object_size(batch->nested));
  json_auto_t *resources = json_array(), *parameters = json_object();
  if (!key || !name) return NULL;
  json_t *deployment = az_nested_deployment(name, parameters, az_template_new(AZ_SCOPE_GROUP, resources));
  if (json_array_append_new(batch->resources, deployment) != 0 ||
      json_object_set(batch->nested, key, resources) != 0 ||
      !put(deployment, "resourceGroup", json_string(az_id_name(group))))
    return NULL;
  batch->count++;
  batch->bytes += BYTES_PER_ENVELOPE;
  if (!az_preflight_is_unmade(preflight, id, size)) return resources;

  const struct az_proposal *proposal = az_map_find(&preflight->written, id, size);
  batch->count++;
  note_location(batch, &proposal->subject);
  bool ok =
      put(deployment, "dependsOn", json_pack("[s]", group)) &&
      json_array_append_new(batch->resources, declare(preflight, &proposal->subject, &batch->bytes)) == 0 &&
      az_vector_add(&batch->proposals, proposal, err);
  return ok ? resources : NULL;
}

static bool deal(struct dealer *dealer, struct az_proposal *proposal, struct az_error *err) {
  struct az_preflight *preflight = dealer->preflight;
  const struct az_subject *subject = &proposal->subject;
  size_t bytes = 0, group = group_size(subject->id);
  bool is_nested = group && (dealer->nests_all || az_preflight_is_unmade(preflight, subject->id, group));
  size_t scope = is_nested ? az_id_subscription_size(subject->id) : az_deployment_scope_size(subject->id);

  json_auto_t *resource = declare(preflight, subject, &bytes);
  if (!resource) return az_fail_memory(err);
  struct az_batch *batch = batch_for(dealer, subject, scope, is_nested ? 3 : 1, bytes, err);
  if (!batch) return false;

  json_t *list = is_nested ? nest(preflight, batch, subject->id, group, err) : batch->resources;
  if (json_array_append(list, resource) != 0) return az_fail_memory(err);
  batch->count++;
  batch->bytes += bytes;
  note_location(batch, subject);
  return az_vector_add(&batch->proposals, proposal, err);
}

bool az_preflight_send_bodies(struct az_preflight *preflight, struct az_error *err) {
  AZ_AUTO_VECTOR chosen = {0};
  AZ_AUTO_MAP groups = {0};
  size_t existing_groups = 0;
  AZ_EACH_PROPOSAL(preflight, proposal) {
    if (proposal->kind >= AZ_PROPOSES_RESET) continue;
    const char *obstacle = obstacle_to(preflight, proposal);
    if (obstacle && !az_preflight_give_up(preflight, AZ_CHECK_BODIES, obstacle, err)) return false;
    if (obstacle) continue;

    const char *id = proposal->subject.id;
    size_t size = group_size(id);

    bool is_unmade = size && az_preflight_is_unmade(preflight, id, size);

    if (!az_vector_add(&chosen, proposal, err)) return false;
    if (!size || az_map_find(&groups, id, size)) continue;

    AZ_AUTO_TEXT *group = strndup(id, size);
    if (!group || !az_map_put(&groups, group, proposal, err)) return az_fail_memory(err);
    existing_groups += !is_unmade;
  }

  struct dealer dealer = {preflight, .nests_all = existing_groups > preflight->posts_left};
  bool ok = true;
  AZ_EACH (chosen, struct az_proposal, proposal) {
    const char *id = proposal->subject.id;
    bool comes_with_its_resources =
        az_map_get(&groups, id) && az_preflight_is_unmade(preflight, id, strlen(id));
    ok = ok && (comes_with_its_resources || deal(&dealer, proposal, err));
  }
  az_map_free(&dealer.open);

  AZ_EACH (preflight->batches, struct az_batch, batch)
    ok = ok && (batch->op || send_batch(preflight, batch, err));
  return ok;
}
