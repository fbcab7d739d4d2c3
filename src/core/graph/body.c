/* The body that a vertex would send, as far as it is known: its declaration with the Outputs evaluated, and
 * the location and the stack's tags filled in. Whatever an Output has brought in is validated as the
 * declaration was, and the redactor knows its secrets before anything can show them. */
#include "core/graph/absent.h"
#include "core/graph/evaluation.h"
#include "core/model/diff/likeness.h"
#include "core/model/diff/members.h"
#include "core/model/id/id.h"
#include "core/model/schema/lua_type.h"
#include "core/model/schema/merge.h"
#include "core/support/text.h"
#include <string.h>

bool az_evaluation_judge(const struct az_evaluation *eval, struct az_findings *findings,
                         struct az_error *err) {
  if (!findings->errors && !findings->warnings) return true;
  json_auto_t *warnings = json_array();
  AZ_AUTO_BUF errors = {0};
  bool judged = warnings && az_resource_judge(eval->vertex->resource, findings, warnings, &errors);
  az_findings_clear(findings);
  if (!judged) return az_fail_memory(err);

  AZ_EACH_ITEM (warnings, warning)
    if (!az_warn(eval->graph->notes, err, "%s", json_string_value(warning))) return false;
  return errors.size == 0 || az_fail(err, AZ_VALIDATION, "%s", errors.data);
}

/* Takes the reference to `location`. */
static enum az_outcome settle(struct az_facts *facts, json_t *location, struct az_error *err) {
  return az_done_if(az_json_set(&facts->location, location, err));
}

static json_t *location_in(const json_t *answer) {
  json_t *location = az_json_member(answer, "location");
  return json_is_string(location) ? json_incref(location) : json_null();
}

/* Sets `out` to the location of a container that the program does not declare; null if it has none. */
static enum az_outcome read_location(struct az_evaluation *eval, size_t size, json_t **out,
                                     struct az_error *err) {
  AZ_AUTO_TEXT *id = strndup(eval->vertex->id, size);
  AZ_AUTO_TEXT *type_name = id ? az_id_type(id) : NULL;
  if (!type_name) return az_no_memory(err);

  const struct az_type *type = az_catalog_type(eval->graph->settings->catalog, type_name, NULL, err);
  if (!type && err->kind != AZ_USAGE) return AZ_FAIL;
  *out = json_null();
  if (!type || !az_schema_property(type->body, "location")) return AZ_DONE;
  if (az_map_find(&eval->graph->written_earlier, eval->vertex->id, size))
    return az_done_if(az_json_set(out, az_unknown_new(false), err));

  const json_t *answer = NULL;
  if (eval->methods->read_container) AZ_TRY(eval->methods->read_container(eval, id, type, &answer, err));
  *out = answer ? location_in(answer) : az_unknown_new(true);
  return *out ? AZ_DONE : az_no_memory(err);
}

static enum az_outcome locate_in_container(struct az_evaluation *eval, struct az_facts *facts,
                                           struct az_error *err) {
  const struct az_vertex *vertex = eval->vertex;
  const char *id = vertex->id;
  if (!id) return settle(facts, az_unknown_new(vertex->id_presumed), err);

  for (size_t size = strlen(id); (size = az_id_container_size(id, size)) > az_id_subscription_size(id);) {
    const struct az_vertex *container = az_map_find(&eval->graph->by_id, id, size);
    json_auto_t *location = container ? json_incref(eval->methods->facts(eval, container)->location) : NULL;
    if (!container) AZ_TRY(read_location(eval, size, &location, err));

    bool comes_later = container && eval->purpose <= AZ_TO_SHOW && container->position > vertex->position;
    if (!location && comes_later) return settle(facts, az_unknown_new(false), err);
    if (location && !json_is_null(location)) return settle(facts, json_incref(location), err);
  }
  return settle(facts, json_null(), err);
}

/* Only a location that the user declared may replace a resource, so one that was filled in stays. */
static const json_t *kept_location(struct az_evaluation *eval, const struct az_record *record,
                                   const struct az_facts *facts) {
  const json_t *location = record ? az_json_member(record->declared, "location") : NULL;
  const struct az_vertex *container = eval->vertex->container;
  bool gone = az_was_looked_at(&facts->read) && !facts->read.exists;
  bool goes = container && eval->methods->facts(eval, container)->remade;
  return json_is_string(location) && !gone && !goes ? location : NULL;
}

static enum az_outcome inherit_location(struct az_evaluation *eval, const struct az_record *record,
                                        struct az_facts *facts, struct az_error *err) {
  const struct az_resource *resource = eval->vertex->resource;
  const struct az_read_result *read = &facts->read;
  if (read->exists && !record && resource->import) return settle(facts, location_in(read->answer), err);

  const struct az_type *type = eval->vertex->type;
  const json_t *kept = kept_location(eval, record, facts);
  bool does_without = type->rules->inherit_location == AZ_INHERIT_WITH_IDENTITY
                          ? !kept && az_location_is_needless(type, resource->declaration.body)
                          : read->exists && record && !az_json_member(record->declared, "location") &&
                                !az_json_member(read->answer, "location");
  if (does_without) return settle(facts, json_null(), err);

  const char *wanted = eval->graph->settings->location;
  if (!kept) return wanted ? settle(facts, json_string(wanted), err) : locate_in_container(eval, facts, err);
  if (eval->purpose == AZ_TO_LINK) return settle(facts, az_unknown_new(true), err);

  if (wanted && !az_location_same(wanted, json_string_value(kept)) &&
      !az_warn(eval->graph->notes, err, "%s stays in %s; to move it to %s, give it that location itself",
               resource->name, json_string_value(kept), wanted))
    return AZ_FAIL;
  return settle(facts, az_json_share(kept), err);
}

enum az_outcome az_evaluation_locate(struct az_evaluation *eval, const struct az_record *record,
                                     struct az_facts *facts, struct az_error *err) {
  const struct az_declaration *declaration = &eval->vertex->resource->declaration;
  if (declaration->needs_location) {
    bool was_shown = eval->purpose == AZ_TO_APPLY && json_is_string(facts->location);
    return was_shown ? AZ_DONE : inherit_location(eval, record, facts, err);
  }

  const json_t *given = az_json_member(declaration->body, "location");
  if (!given || declaration->type->traits.free_form) return AZ_DONE;
  json_t *location = NULL;
  AZ_TRY(az_evaluation_evaluate(eval, given, &location, err));
  return settle(facts, location, err);
}

/* "$self/probes/web" is a part of the resource itself, whose id an Output could not give without a cycle. */
static json_t *expand_self(const json_t *value, const char *key, void *context) {
  const struct az_vertex *vertex = context;
  const char *text = json_string_value(value);
  if (!text) return az_value_map(value, expand_self, context);
  if (!az_text_same(key, "id") || !az_text_starts(text, "$self/")) return az_json_share(value);
  return vertex->id ? json_sprintf("%s%s", vertex->id, text + strlen("$self"))
                    : az_unknown_new(vertex->id_presumed);
}

bool az_evaluation_fill_in(const struct az_evaluation *eval, const json_t *location, json_t **body,
                           struct az_error *err) {
  const struct az_declaration *declaration = &eval->vertex->resource->declaration;
  if (eval->purpose != AZ_TO_LINK && !az_json_set(body, expand_self(*body, NULL, eval->vertex), err))
    return false;

  if (declaration->needs_location && !json_is_null(location)) {
    if (!az_json_set(body, az_json_copy(*body), err)) return false;
    if (!az_json_put(*body, "location", az_json_share(location))) return az_fail_memory(err);
  }

  const json_t *tags = eval->graph->settings->tags;
  if (!tags || !declaration->takes_tags) return true;
  return az_json_set(body, az_merge_tags(*body, tags), err);
}

static bool validate_again(const struct az_evaluation *eval, json_t **body, struct az_error *err) {
  struct az_findings findings = {0};
  json_t *shaped = az_redeclare(eval->graph->settings->catalog, eval->vertex->type, *body, &findings, err);
  json_decref(findings.warnings); /* the constructor has given those */
  findings.warnings = NULL;
  if (!shaped || eval->lenient) az_findings_clear(&findings);
  if (!shaped) return false;

  json_decref(*body);
  *body = shaped;
  return az_evaluation_judge(eval, &findings, err);
}

static enum az_outcome evaluate_arguments(struct az_evaluation *eval, json_t **out, struct az_error *err) {
  const struct az_resource *resource = eval->vertex->resource;
  AZ_TRY(az_evaluation_evaluate(eval, resource->declaration.body, out, err));
  return az_done_if(az_absent_warn(eval, resource->name, resource->declaration.body, *out, err));
}

static enum az_outcome prepare_free_form(struct az_evaluation *eval, const struct az_record *record,
                                         struct az_facts *facts, struct az_error *err) {
  const struct az_resource *resource = eval->vertex->resource;
  struct az_redactor *redactor = eval->graph->notes->redactor;
  json_auto_t *evaluated = NULL;
  AZ_TRY(evaluate_arguments(eval, &evaluated, err));

  json_auto_t *inputs = az_lua_inputs(evaluated, resource->secret_outputs);
  if (!inputs || !az_redactor_learn(redactor, inputs)) return az_no_memory(err);
  json_auto_t *marked = az_secrets_echoed(inputs, redactor);
  return az_done_if(az_facts_set_body(facts, az_share_common(marked, record ? record->declared : NULL), err));
}

enum az_outcome az_evaluation_prepare(struct az_evaluation *eval, const struct az_record *record,
                                      struct az_facts *facts, struct az_error *err) {
  const struct az_vertex *vertex = eval->vertex;
  const struct az_declaration *declaration = &vertex->resource->declaration;
  struct az_redactor *redactor = eval->graph->notes->redactor;
  if (vertex->type->traits.free_form) return prepare_free_form(eval, record, facts, err);

  json_auto_t *body = NULL;
  AZ_TRY(az_evaluation_locate(eval, record, facts, err));
  if (vertex->declared_marks.bits)
    AZ_TRY(evaluate_arguments(eval, &body, err));
  else
    body = json_incref(declaration->body);

  /* Validation comes first, while the keys of a secret table still count as secret. */
  bool has_news = body != declaration->body || vertex->type != declaration->type ||
                  (declaration->needs_location && json_is_null(facts->location));
  if (!az_redactor_learn(redactor, body)) return az_no_memory(err);
  if (!az_evaluation_fill_in(eval, facts->location, &body, err)) return AZ_FAIL;
  if (has_news && !validate_again(eval, &body, err)) return AZ_FAIL;
  if (!az_json_set(&body, az_members_spread_secrets(vertex->type, body), err)) return AZ_FAIL;
  if (has_news && !az_redactor_learn(redactor, body)) return az_no_memory(err);

  json_t *marked = eval->purpose == AZ_TO_LINK ? json_incref(body) : az_secrets_echoed(body, redactor);
  return az_done_if(az_facts_set_body(facts, marked, err));
}
