/* The values of Outputs, from what an evaluation knows. An Output is unknown while its resource is yet to be
 * made, or while an update may change it. It is "presumed" if nothing suggests a change, and it merely has
 * not been read. */
#include "core/graph/evaluation.h"
#include "core/model/diff/path.h"
#include "core/model/id/id.h"
#include "core/model/schema/action.h"
#include "core/model/schema/lua_type.h"
#include "core/model/secrets/classify.h"
#include "core/support/text.h"
#include <string.h>

struct az_vertex *az_evaluation_find(struct az_evaluation *eval, json_int_t handle, struct az_error *err) {
  struct az_vertex *vertex = az_graph_find(eval->graph, handle);
  if (vertex) return vertex;
  if (eval->methods->take_in && eval->graph->settings->hooks.find)
    return eval->methods->take_in(eval, handle, err);

  az_error_set(err, AZ_PROGRAM,
               "uses a resource that was declared outside this run of the program; declare it "
               "inside, or read it with Class.get");
  return NULL;
}

static enum az_outcome await(struct az_evaluation *eval, struct az_vertex *vertex) {
  return eval->methods->await ? eval->methods->await(eval, vertex) : AZ_DONE;
}

enum az_outcome az_evaluation_await_needs(struct az_evaluation *eval, size_t *count) {
  for (const struct az_vector *needs = &eval->vertex->needs; *count < needs->count; ++*count)
    AZ_TRY(await(eval, needs->items[*count]));
  return AZ_DONE;
}

static enum az_outcome reach(struct az_evaluation *eval, json_int_t handle, struct az_vertex **out,
                             struct az_error *err) {
  *out = az_evaluation_find(eval, handle, err);
  if (!*out) return AZ_FAIL;
  if (eval->vertex && !az_graph_link(eval->graph, eval->vertex, *out, err)) return AZ_FAIL;
  if (eval->referred && !az_vector_add(eval->referred, *out, err)) return AZ_FAIL;
  return await(eval, *out);
}

/* Takes the reference to `value`. */
static enum az_outcome give(json_t *value, json_t **out, struct az_error *err) {
  *out = value;
  return value ? AZ_DONE : az_no_memory(err);
}

static json_t *unknown(bool presumed, bool secret) {
  json_auto_t *value = az_unknown_new(presumed);
  return secret ? az_value_secret(value) : json_incref(value);
}

/* Azure answers a location in either spelling; an Output always has the short one. */
static json_t *short_location(const json_t *location) {
  if (!json_is_string(location)) return az_json_share(location);
  AZ_AUTO_BUF text = {0};
  for (const char *c = json_string_value(location); *c; c++)
    if (*c != ' ') az_buf_append(&text, &(char){az_char_lower(*c)}, 1);
  return text.failed ? NULL : json_string(az_buf_text(&text));
}

static bool learn_changes(struct az_vertex *vertex, const json_t *changes) {
  if (vertex->changes == changes) return true;
  json_auto_t *patterns = json_array();
  AZ_EACH_ITEM (changes, change) {
    json_t *pattern = json_object_get(change, "pattern");
    if (json_array_append_new(patterns, pattern ? json_incref(pattern) : json_array()) != 0) return false;
  }
  if (!patterns) return false;

  az_vertex_forget_changes(vertex);
  vertex->changes = az_json_share(changes);
  vertex->changed.patterns = vertex->changed_patterns = json_incref(patterns);
  return true;
}

/* An update is taken to leave alone what it does not name. The dependents check that once it is done. */
static bool may_change(struct az_vertex *vertex, const struct az_facts *facts, const json_t *path) {
  if (!facts->changes) return false;
  AZ_EACH_ITEM (vertex->type->rules->volatile_outputs.patterns, pattern)
    if (az_pattern_overlaps(pattern, path)) return true;
  if (az_pattern_set_overlaps(&vertex->changed, path)) return true;
  return az_text_same(json_string_value(json_array_get(path, 0)), "etag");
}

static json_t *skeleton(const json_t *path, size_t depth) {
  const json_t *key = json_array_get(path, depth);
  if (!key) return json_string("");
  return json_is_string(key) ? json_pack("{s:o}", json_string_value(key), skeleton(path, depth + 1))
                             : json_pack("[o]", skeleton(path, depth + 1));
}

/* An unknown is secret if its value will be. A template cannot read a secret back, so it gets the declared
 * one. */
static json_t *future_value(const struct az_evaluation *eval, const struct az_vertex *vertex,
                            const struct az_facts *facts, const json_t *path) {
  json_auto_t *declared = az_value_at(facts->body ? facts->body : vertex->resource->declaration.body, path);
  json_auto_t *sample = skeleton(path, 0);
  json_auto_t *by_type = sample ? az_secrets_of_resource(vertex->type, sample) : NULL;
  json_auto_t *marked = az_secrets_at(by_type, vertex->resource->secret_outputs);
  if (!declared || !marked) return NULL;

  bool settled = !az_value_holds(declared, AZ_UNKNOWN) && !az_value_holds(declared, AZ_OUTPUT);
  if (eval->purpose == AZ_TO_SHOW && az_mark_of(declared) == AZ_SECRET && settled)
    return json_incref(declared);
  return unknown(false, az_value_holds(declared, AZ_SECRET) || az_value_holds(marked, AZ_SECRET));
}

static enum az_outcome read_value(struct az_evaluation *eval, const struct az_vertex *vertex,
                                  const json_t *path, json_t **out, struct az_error *err) {
  const json_t *answer = NULL;
  AZ_TRY(eval->methods->read(eval, vertex, &answer, err));
  return give(answer ? az_value_at(answer, path) : unknown(true, true), out, err);
}

/* A listing is believed where it agrees with the record, but it may leave out any part of a list or table. */
static bool is_doubtful(const struct az_vertex *vertex, const struct az_facts *facts, const json_t *path,
                        const json_t *value) {
  if (facts->read.source != AZ_LISTED) return false;
  if (!vertex->record || json_is_null(value) || json_is_array(value) || json_is_object(value)) return true;

  json_auto_t *recorded = az_value_at(vertex->record->baseline, path);
  return !az_json_equal(value, recorded);
}

/* Whether the resource that is being worked out, if it has a record, used this one at its last write too. */
static bool was_used(const struct az_evaluation *eval, const struct az_vertex *vertex) {
  const struct az_record *user = eval->vertex ? eval->vertex->record : NULL;
  return !user || az_id_within(user->id, vertex->id) || az_json_lists(user->dependencies, vertex->id);
}

static enum az_outcome present_value(struct az_evaluation *eval, const struct az_vertex *vertex,
                                     const struct az_facts *facts, const json_t *path, json_t **out,
                                     struct az_error *err) {
  if (!facts->read.answer) return give(unknown(was_used(eval, vertex), false), out, err);
  json_auto_t *value = az_value_at(facts->read.answer, path);
  if (value && is_doubtful(vertex, facts, path, value)) {
    json_decref(value);
    value = NULL;
    AZ_TRY(read_value(eval, vertex, path, &value, err));
  }
  if (!json_is_null(value) && !az_value_holds(value, AZ_DIGEST)) return give(json_incref(value), out, err);

  /* What Azure withholds, or the state has only the digest of, may stand in the declaration. */
  json_auto_t *declared = az_value_at(facts->body, path);
  if (!json_is_null(declared) && !az_value_holds(declared, AZ_WITHHELD))
    return give(json_incref(declared), out, err);
  return json_is_null(value) ? give(json_null(), out, err) : read_value(eval, vertex, path, out, err);
}

/* Its outputs are whatever its functions give, so an update may change any that its type does not call
 * stable.
 */
static enum az_outcome refer_to_any_output(struct az_evaluation *eval, const struct az_vertex *vertex,
                                           const struct az_facts *facts, const json_t *path, json_t **out,
                                           struct az_error *err) {
  const char *key = json_string_value(json_array_get(path, 0));
  bool is_id = key && strcmp(key, "id") == 0;
  if (!vertex->id)
    return give(unknown(vertex->id_presumed && !facts->unmade && !facts->changes, false), out, err);
  const struct az_traits *traits = &vertex->type->traits;
  if (is_id && !traits->own_ids && !az_is_lua_key(vertex->id)) return give(json_string(vertex->id), out, err);

  bool stays = (is_id && !traits->one_time_secret) || az_json_lists(traits->stable, key);
  if (facts->unmade || (facts->changes && !stays))
    return give(future_value(eval, vertex, facts, path), out, err);
  return present_value(eval, vertex, facts, path, out, err);
}

static enum az_outcome refer(void *context, const struct az_output *output, json_t **out,
                             struct az_error *err) {
  struct az_evaluation *eval = context;
  struct az_vertex *vertex;
  AZ_TRY(reach(eval, output->subject, &vertex, err));

  const struct az_facts *facts = eval->methods->facts(eval, vertex);
  const json_t *path = output->operand;
  if (vertex->type->traits.any_outputs) return refer_to_any_output(eval, vertex, facts, path, out, err);

  const char *key = json_array_size(path) == 1 ? json_string_value(json_array_get(path, 0)) : NULL;
  bool is_location = az_text_same(key, "location");
  if (az_text_same(key, "type")) return give(json_string(vertex->type->name), out, err);
  if (az_text_same(key, "azureApiVersion")) return give(json_string(vertex->type->api_version), out, err);
  if (is_location && facts->location && !json_is_null(facts->location))
    return give(short_location(facts->location), out, err);

  if (!vertex->id)
    return give(unknown(vertex->id_presumed && !facts->unmade && !facts->changes, false), out, err);
  if (az_text_same(key, "id")) return give(json_string(vertex->id), out, err);
  if (az_text_same(key, "name")) return give(json_string(az_id_name(vertex->id)), out, err);
  if (facts->changes && !learn_changes(vertex, facts->changes)) return az_no_memory(err);
  if (facts->unmade || may_change(vertex, facts, path))
    return give(future_value(eval, vertex, facts, path), out, err);

  json_auto_t *value = NULL;
  AZ_TRY(present_value(eval, vertex, facts, path, &value, err));
  return give(is_location ? short_location(value) : json_incref(value), out, err);
}

/* Shapes and validates an action's body again, now that its Outputs are evaluated. */
static bool redeclare_action(const struct az_evaluation *eval, const struct az_invocation *invocation,
                             const json_t *body, json_t **out, struct az_error *err) {
  struct az_findings findings = {0};
  bool ok = az_action_declare(eval->graph->settings->catalog, invocation->vertex->type, invocation->action,
                              body, out, &findings, err) &&
            (az_redactor_learn(eval->graph->notes->redactor, *out) || az_fail_memory(err));
  json_decref(findings.warnings); /* azure.invoke has given those */
  findings.warnings = NULL;
  if (!ok || eval->lenient) az_findings_clear(&findings);

  struct az_evaluation of_subject = {.graph = eval->graph, .vertex = invocation->vertex};
  return ok && az_evaluation_judge(&of_subject, &findings, err);
}

static enum az_outcome invoke(void *context, const struct az_output *output, const json_t *body, json_t **out,
                              struct az_error *err) {
  struct az_evaluation *eval = context;
  struct az_invocation invocation = {.action = json_string_value(json_array_get(output->operand, 0)),
                                     .source = output->operand};
  if (!az_redactor_learn(eval->graph->notes->redactor, body)) return az_no_memory(err);
  AZ_TRY(reach(eval, output->subject, &invocation.vertex, err));
  json_auto_t *shaped = NULL;
  if (!redeclare_action(eval, &invocation, body, &shaped, err)) return AZ_FAIL;
  invocation.body = shaped;

  const json_t *answer = NULL;
  bool is_new = true;
  if (eval->methods->invoke) AZ_TRY(eval->methods->invoke(eval, &invocation, &answer, &is_new, err));
  return give(answer ? az_json_share(answer) : unknown(!is_new, az_action_is_secret(invocation.action)), out,
              err);
}

static bool stays(struct az_evaluation *eval, const struct az_vertex *vertex) {
  const struct az_read_result *read = &eval->methods->facts(eval, vertex)->read;
  if (az_was_looked_at(read) && !read->exists) return false;
  return !vertex->container || !eval->methods->facts(eval, vertex->container)->remade;
}

/* An export is deployed afresh, so for it nothing has been applied. */
static enum az_outcome applied(void *context, const json_t *source, json_t **out, struct az_error *err) {
  struct az_evaluation *eval = context;
  const struct az_vertex *vertex = eval->vertex;
  if (!vertex || eval->purpose == AZ_TO_SHOW) return give(json_false(), out, err);

  json_auto_t *value = NULL;
  AZ_TRY(az_evaluation_evaluate(eval, source, &value, err));
  if (eval->purpose == AZ_TO_LINK || !vertex->id || az_value_holds(value, AZ_UNKNOWN))
    return give(unknown(az_unknowns_presumed(value), az_value_holds(value, AZ_SECRET)), out, err);

  const struct az_record *record = stays(eval, vertex) ? vertex->record : NULL;
  bool holds = false;
  if (record && !az_record_holds(record, az_state_seal(eval->graph->state, record), value, &holds))
    return az_no_memory(err);
  return give(json_boolean(holds), out, err);
}

enum az_outcome az_evaluation_evaluate(struct az_evaluation *eval, const json_t *value, json_t **out,
                                       struct az_error *err) {
  struct az_graph *graph = eval->graph;
  struct az_evaluator evaluator = {refer, invoke, applied, eval, &graph->functions, graph->notes->redactor};
  return az_evaluate(&evaluator, value, out, err);
}

/* A field that Azure left out of its answer is no reason to fail a run whose writes have all succeeded. */
enum az_outcome az_evaluation_output(struct az_evaluation *eval, const char *name, json_t *outputs,
                                     struct az_error *err) {
  const json_t *source = json_object_get(eval->graph->outputs, name);
  struct az_notes *notes = eval->graph->notes;
  json_auto_t *value = NULL;
  enum az_outcome outcome = az_evaluation_evaluate(eval, source, &value, err);
  if (outcome == AZ_FAIL && strcmp(err->code, AZ_NO_VALUE) == 0)
    return az_done_if(az_warn(notes, err, "the output %s is left out: %s", name, err->message));
  AZ_TRY(outcome);

  if (json_is_null(value) && !json_is_null(source)) return AZ_DONE;
  json_auto_t *marked = az_secrets_of_value(value);
  if (!az_redactor_learn(notes->redactor, marked) || json_object_set(outputs, name, marked) != 0)
    return az_no_memory(err);
  return AZ_DONE;
}
