/* The resources and outputs of a template. */
#include "core/template/export.h"
#include "core/model/answer.h"
#include "core/model/id.h"
#include "core/support/limits.h"
#include "core/support/text.h"
#include "core/template/exporter.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_RESOURCES = 800, MOST_OUTPUTS = 64, LARGEST_RESOURCE = 1 << 20 };

static bool put(json_t *object, const char *key, json_t *value, struct az_error *err) {
  return value && (json_object_set_new(object, key, value) == 0 || az_fail_memory(err));
}

/* The body with what is known filled in; `location` is left out if it is the group's and not known. */
static json_t *folded_body(struct az_node *node, struct az_error *err) {
  struct az_run *run = node->run;
  json_auto_t *body = az_fold(run, node->resource->declaration.body, err);
  if (!body || !az_node_fill_in(node, &body, err)) return NULL;
  if (az_mark_of(az_json_member(body, "location")) == AZ_UNKNOWN) json_object_del(body, "location");
  struct az_findings findings = {0}; /* placing has judged these already */
  json_auto_t *shaped = az_redeclare(run->settings.catalog, node->type, body, &findings, err);
  az_findings_clear(&findings);
  if (!shaped || !az_value_set(&body, az_secrets_echoed(shaped, run->redactor), err)) return NULL;
  if (!az_value_holds(az_json_member(body, "location"), AZ_OUTPUT)) return json_incref(body);
  az_error_set(err, AZ_TEMPLATE,
               "its location is not known before the deployment, and a template needs it to be");
  return NULL;
}

/* Azure does not evaluate the template of a nested deployment with inner scope, so that one is not escaped.
 */
static json_t *translate_body(const struct az_site *site, struct az_node *node, struct az_error *err) {
  json_auto_t *body = folded_body(node, err);
  json_auto_t *resource = body ? az_translate(site, body, err) : NULL;
  json_t *template = az_json_at(body, "properties.template");
  if (!resource || !template || !az_text_same(node->type->name, AZ_DEPLOYMENT_TYPE))
    return json_incref(resource);
  if (az_value_holds(template, AZ_OUTPUT) || az_value_holds(template, AZ_SECRET))
    az_error_set(err, AZ_TEMPLATE,
                 "its template holds an Output or a secret; pass that as one of its parameters");
  else if (az_json_put(resource, "properties.template", az_value_reveal(template)) &&
           az_json_put(resource, "properties.expressionEvaluationOptions.scope", json_string("inner")))
    return json_incref(resource);
  else
    az_fail_memory(err);
  return NULL;
}

static json_t *id_expression(const struct az_site *site, const char *id, size_t size, struct az_error *err) {
  AZ_AUTO_TEXT *whole = strndup(id, size);
  AZ_AUTO_BUF expression = {.failed = !whole};
  return !whole || az_id_expression(site, whole, &expression, err) ? az_bracket(&expression, err) : NULL;
}

static json_t *template_name(const struct az_site *site, const struct az_node *node, struct az_error *err) {
  AZ_AUTO_BUF text = {0};
  az_template_name(node->id, &text);
  json_auto_t *name = text.failed ? NULL : json_string(text.data);
  return az_translate(site, name, err);
}

static bool has_namesake(const struct az_site *site, const struct az_node *node) {
  const struct az_exporter *exporter = site->exporter;
  for (size_t i = 0; i < exporter->own_count; i++) {
    const struct az_node *other = exporter->run->declared.items[i];
    if (other != node && exporter->unit_of[i] == site->unit &&
        az_text_same(az_id_name(other->id), az_id_name(node->id)))
      return true;
  }
  return false;
}

/* Bicep's decompiler follows resourceId() and plain names, but no other id function. */
static json_t *dependency_on(const struct az_site *site, const struct az_node *node, struct az_error *err) {
  bool in_group = az_id_group_size(node->id) && az_attachment_size(node->id) == az_id_group_size(node->id);
  if (in_group || has_namesake(site, node)) return id_expression(site, node->id, strlen(node->id), err);
  return template_name(site, node, err);
}

static bool add_dependencies(const struct az_site *site, const struct az_node *node, json_t *resource,
                             struct az_error *err) {
  struct az_exporter *exporter = site->exporter;
  json_auto_t *own = json_object();
  AZ_EACH_NODE (node->needs, need) {
    struct az_unit *unit = need->position < exporter->own_count ? exporter->unit_of[need->position] : NULL;
    if (!unit) continue;
    struct az_site there = {exporter, unit, "", "", false};
    bool by_id = unit == site->unit || unit == exporter->root;
    json_auto_t *entry = by_id ? dependency_on(&there, need, err) : json_string(unit->name);
    if (!entry && by_id) return false;
    if (json_object_set(unit == site->unit ? own : site->unit->depends_on, json_string_value(entry),
                        json_true()) != 0)
      return az_fail_memory(err);
  }
  return az_put_dependencies(resource, own) || az_fail_memory(err);
}

static bool add_identity(const struct az_site *site, const struct az_node *node, json_t *resource,
                         struct az_error *err) {
  size_t attachment = az_attachment_size(node->id);
  bool inherits = node->resource->declaration.needs_location && az_mark_of(node->location) == AZ_UNKNOWN;
  if (json_object_set_new(resource, "type", json_string(node->type->name)) != 0 ||
      json_object_set_new(resource, "apiVersion", json_string(node->type->api_version)) != 0 ||
      (inherits && json_object_set_new(resource, "location", json_string("[resourceGroup().location]")) != 0))
    return az_fail_memory(err);
  return put(resource, "name", template_name(site, node, err), err) &&
         (attachment <= strlen(site->unit->scope) ||
          put(resource, "scope", id_expression(site, node->id, attachment, err), err));
}

static bool add_to_unit(struct az_unit *unit, json_t *resource, struct az_error *err) {
  if (json_array_size(unit->resources) >= MOST_RESOURCES)
    return az_fail(err, AZ_LIMIT, "is past Azure's limit of %d resources in one template", MOST_RESOURCES);
  return json_array_append(unit->resources, resource) == 0 || az_fail_memory(err);
}

static bool warn_of_options(const struct az_node *node, struct az_error *err) {
  const struct az_resource *resource = node->resource;
  const char *option = resource->protect  ? "protect"
                       : resource->retain ? "retainOnDelete"
                       : resource->import ? "import"
                                          : NULL;
  return !option || az_run_warn(node->run, err, "%s: %s: the option %s has no effect in a template",
                                resource->where, resource->name, option);
}

static bool needs_later_ones(const struct az_exporter *exporter) {
  AZ_EACH_NODE (exporter->run->declared, node) {
    AZ_EACH_NODE (node->needs, need)
      if (need->position > node->position && need->position < exporter->own_count) return true;
  }
  return false;
}

/* Azure's engine would write siblings such as subnets together, which Azure refuses. Each waits for the one
 * before it in its template. */
static bool take_turn(struct az_exporter *exporter, struct az_node *node, struct az_error *err) {
  AZ_AUTO_BUF key = {0};
  if (!az_turn_key(node->type, node->id, node->body, &key)) return az_fail_memory(err);
  if (!exporter->turns || key.size == 0) return true;
  if (!az_buf_printf(&key, " %p", (void *)exporter->unit_of[node->position])) return az_fail_memory(err);
  return az_node_need(node, az_index_find(exporter->turns, &exporter->run->declared, key.data, key.size),
                      err) &&
         az_index_add(exporter->turns, key.data, node->position, err);
}

/* Azure's limit on the whole is told at the resource that passes it. */
static bool add_resource(struct az_exporter *exporter, struct az_node *node, size_t *total_size,
                         struct az_error *err) {
  struct az_site site = {exporter, exporter->unit_of[node->position], az_node_name(node), "secret", false};
  json_auto_t *resource = translate_body(&site, node, err);
  AZ_AUTO_BUF text = {0};
  if (!resource || !warn_of_options(node, err) || !take_turn(exporter, node, err) ||
      !add_identity(&site, node, resource, err) || !add_dependencies(&site, node, resource, err) ||
      !az_json_encode(resource, 0, &text, err))
    return false;
  if (text.size > LARGEST_RESOURCE)
    return az_fail(err, AZ_LIMIT, "is past Azure's limit of 1 MB for a resource in a template");
  if ((*total_size += text.size) > AZ_MAX_REQUEST_BYTES)
    return az_fail(err, AZ_LIMIT, "takes the template past Azure's limit of 4 MB");
  return add_to_unit(site.unit, resource, err);
}

/* Notes the one unit that all the value's resources lie in. False if there are several. */
static bool find_home(const struct az_exporter *exporter, const json_t *value, struct az_unit **home) {
  struct az_output output;
  struct az_error ignored;
  if (az_output_read(value, &output) && (output.kind == AZ_REFER || output.kind == AZ_INVOKE)) {
    const struct az_node *node = az_node_of_handle(exporter->run, output.subject, &ignored);
    struct az_unit *unit =
        node && node->position < exporter->own_count ? exporter->unit_of[node->position] : NULL;
    if (unit && *home && unit != *home) return false;
    if (unit) *home = unit;
  }
  AZ_EACH_ITEM (value, item)
    if (!find_home(exporter, item, home)) return false;
  AZ_EACH_MEMBER (value, key, member)
    if (!find_home(exporter, member, home)) return false;
  return true;
}

static bool add_output(struct az_exporter *exporter, const char *name, const json_t *source,
                       struct az_error *err) {
  struct az_run *run = exporter->run;
  json_auto_t *evaluated = az_evaluate(&run->evaluator, source, err),
              *value = evaluated ? az_fold(run, source, err) : NULL;
  if (!value) return false;
  if (json_is_null(value)) return true;
  bool secret = az_value_holds(evaluated, AZ_SECRET);
  struct az_site site = {exporter, NULL, "output", name, false};
  /* A secure output cannot be relayed to the root, so it stays with the deployment that can work it out. */
  if (secret && !find_home(exporter, value, &site.unit))
    return az_fail(
        err, AZ_TEMPLATE,
        "'%s' is a secret made from resources of several deployments, which a template cannot output", name);
  if (!site.unit) site.unit = exporter->root;
  const char *type = az_template_type(run, value);
  if (!type) type = "string";
  if (secret) type = az_text_same(type, "string") ? "securestring" : "secureObject";
  json_auto_t *parts = json_pack("[O]", value), *text = az_output_new(AZ_CONCAT, 0, json_incref(parts));
  json_t *translated = az_translate(&site, az_template_type(run, value) ? value : text, err);
  return translated &&
         (json_object_set_new(site.unit->outputs, name,
                              json_pack("{s:s, s:o}", "type", type, "value", translated)) == 0 ||
          az_fail_memory(err));
}

static bool add_outputs(struct az_exporter *exporter, const json_t *outputs, struct az_error *err) {
  exporter->run->current = &exporter->run->output_node;
  if (json_object_size(outputs) > MOST_OUTPUTS)
    return az_fail(err, AZ_LIMIT, "are past Azure's limit of %d outputs", MOST_OUTPUTS);
  AZ_EACH_MEMBER (outputs, name, value)
    if (!add_output(exporter, name, value, err)) return false;
  return true;
}

static json_t *outer_ids(const struct az_exporter *exporter) {
  json_auto_t *ids = json_array();
  AZ_EACH_NODE (exporter->run->declared, node)
    if (node->position >= exporter->own_count &&
        json_array_append_new(ids, az_output_of_id(node->resource->handle)) != 0)
      return NULL;
  return json_incref(ids);
}

static json_t *assemble(struct az_exporter *exporter, struct az_error *err) {
  for (size_t i = 1; i < exporter->units.count; i++) {
    json_auto_t *deployment = az_unit_deployment(exporter, exporter->units.items[i], err);
    if (!deployment || !add_to_unit(exporter->root, deployment, err)) return NULL;
  }
  json_auto_t *template = az_unit_template(exporter->root, exporter->scope);
  AZ_AUTO_BUF text = {0};
  json_t *result =
      template && az_json_encode(template, 2, &text, err)
          ? json_pack("{s:s, s:O, s:O, s:o}", "template", text.data, "warnings", exporter->run->warnings,
                      "parameters", exporter->parameter_values, "uses", outer_ids(exporter))
          : NULL;
  if (!result) az_fail_memory(err);
  return result;
}

static bool add_resources(struct az_exporter *exporter) {
  struct az_run *run = exporter->run;
  struct az_error err;
  size_t total_size = 0;
  for (size_t i = 0; i < exporter->own_count; i++) {
    struct az_node *node = run->current = run->declared.items[i];
    if (node->id || node->resource->external) continue;
    az_error_set(&err, AZ_TEMPLATE,
                 "its name or place is not known before the deployment, and a template needs it to be");
    return az_run_fail(run, node, &err, NULL);
  }
  if (!az_units_deal(exporter, &err)) return az_run_fail(run, NULL, &err, NULL);
  if (needs_later_ones(exporter))
    exporter->turns = NULL; /* taking turns in declared order could close a cycle */
  for (size_t i = 0; i < exporter->own_count; i++) {
    struct az_node *node = run->current = run->declared.items[i];
    if (exporter->unit_of[i] && !add_resource(exporter, node, &total_size, &err))
      return az_run_fail(run, node, &err, NULL);
  }
  return true;
}

json_t *az_export(struct az_run *run, const json_t *outputs, enum az_scope scope) {
  json_auto_t *parameter_values = json_object(), *turns = json_object();
  struct az_exporter exporter = {.run = run,
                                 .scope = scope,
                                 .own_count = run->declared.count,
                                 .parameter_values = parameter_values,
                                 .turns = turns};
  struct az_error err;
  json_t *result = NULL;
  run->offline = true;
  if (parameter_values && turns && az_graph_build(run) && add_resources(&exporter)) {
    if (!add_outputs(&exporter, outputs, &err))
      az_run_fail(run, &run->output_node, &err, NULL);
    else if (!(result = assemble(&exporter, &err)))
      az_run_fail(run, NULL, &err, NULL);
  }
  for (size_t i = 0; i < exporter.units.count; i++) az_unit_free(exporter.units.items[i]);
  free(exporter.units.items);
  free(exporter.unit_of);
  return result;
}
