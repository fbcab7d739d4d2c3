/* Spells out where each unknown of a plan will come from: the resources that it refers to, the template
 * expressions and the functions that it passes through. Two runs of one program give equal values, and an
 * edit on the way of an unknown gives another. A function that has already run counts by its result instead,
 * so its code may change freely.
 *
 * Format 1 fixed no code, and only the declared part of a body. */
#include "core/plan/saved_values.h"
#include "core/plan/report.h"

struct speller {
  const struct az_graph *graph;
  bool is_format_1;
  bool runs_again;   /* the functions of this step may yet get other inputs */
  json_t *providers; /* their code, by type */
  json_t *values;
  struct az_error *err; /* AZ_MEMORY unless a hook has set it */
};

static json_t *spell(const json_t *value, const char *key, void *context);

static json_t *spell_function(struct speller *speller, const struct az_output *output) {
  const struct az_hooks *hooks = &speller->graph->settings->hooks;
  const json_t *result = az_output_result(&speller->graph->functions, output);
  if (speller->is_format_1) return json_string("");
  if (result && !speller->runs_again) return json_pack("{s:o}", "result", spell(result, NULL, speller));
  return hooks->function_code(hooks->context, output->subject, speller->err);
}

static json_t *spell(const json_t *value, const char *key, void *context) {
  struct speller *speller = context;
  struct az_output output;
  if (az_mark_of(value) == AZ_SECRET) {
    json_auto_t *content = spell(az_value_open(value), key, speller);
    return az_value_secret(content);
  }
  if (!az_output_read(value, &output))
    return az_mark_of(value) ? az_value_mask(value) : az_value_map(value, spell, speller);

  if (output.kind == AZ_APPLY)
    return json_pack("[i, o, o]", (int)output.kind, spell_function(speller, &output),
                     spell(json_array_get(output.operand, 0), NULL, speller));
  const struct az_vertex *vertex = az_graph_subject(speller->graph, value);
  const char *subject = !vertex ? "" : vertex->id ? vertex->id : vertex->resource->name;
  return json_pack("[i, s, o]", (int)output.kind, subject, spell(output.operand, NULL, speller));
}

static json_t *of_write(struct speller *speller, const struct az_write_step *step, const json_t *body) {
  const struct az_declaration *declaration = &step->vertex->resource->declaration;
  if (step->id && !step->recheck && !az_body_holds(&step->facts, AZ_UNKNOWN)) return json_pack("[O]", body);

  speller->runs_again = step->recheck;
  return json_pack("[O, o, o]", body, spell(declaration->body, NULL, speller),
                   spell(step->id ? json_null() : declaration->placement, NULL, speller));
}

/* Takes the reference to `values`. */
static json_t *with_provider(struct speller *speller, json_t *values, const struct az_type *type) {
  const struct az_hooks *hooks = &speller->graph->settings->hooks;
  json_auto_t *given = values;
  if (!given || speller->is_format_1) return json_incref(given);

  json_t *code = json_object_get(speller->providers, type->name);
  if (!code) {
    code = hooks->provider_code(hooks->context, type->name, speller->err);
    if (json_object_set_new(speller->providers, type->name, code) != 0) return NULL;
  }
  if (json_is_null(code)) return json_incref(given);
  if (json_is_null(given)) return json_pack("[n, O]", code);
  return json_array_append(given, code) == 0 ? json_incref(given) : NULL;
}

static json_t *of_step(struct speller *speller, struct az_step_view step) {
  const json_t *body = az_step_body(step);
  speller->runs_again = false;
  if (step.action)
    return body ? json_pack("[O, o]", body, spell(step.action->source, NULL, speller)) : json_null();
  if (step.removal) {
    if (speller->is_format_1) body = step.removal->how.body;
    json_t *values = body ? json_pack("[O]", body) : json_null();
    return step.removal->how.kind >= AZ_TAKEN_ALONG
               ? values
               : with_provider(speller, values, step.removal->subject.type);
  }

  const struct az_write_step *write = step.write;
  if (!write || write->role != AZ_MANAGED) return json_null();
  /* An import takes its secrets on trust, so those must be the ones that were reviewed. */
  bool trusts = write->imports && az_body_holds(&write->facts, AZ_SECRET) && !speller->is_format_1;
  if (write->verb == AZ_SAME && !write->recheck && !trusts) return json_null();
  return with_provider(speller, of_write(speller, write, speller->is_format_1 ? write->facts.body : body),
                       write->vertex->type);
}

static bool add_step(void *context, struct az_step_view step) {
  struct speller *speller = context;
  return json_array_append_new(speller->values, of_step(speller, step)) == 0;
}

json_t *az_step_values(const struct az_plan *plan, int version, struct az_error *err) {
  json_auto_t *values = json_array(), *providers = json_object();
  struct speller speller = {plan->run->graph, version == 1, false, providers, values, err};
  az_fail_memory(err);
  return az_plan_each_step(plan, plan->writes, add_step, &speller) ? json_incref(values) : NULL;
}

json_t *az_output_values(const struct az_plan *plan, struct az_error *err) {
  json_auto_t *values = json_array();
  struct speller speller = {.graph = plan->run->graph, .err = err};
  az_fail_memory(err);
  AZ_EACH_ITEM (plan->output_changes, change) {
    const char *name = az_json_text(change, "name");
    json_t *value = json_null();
    if (az_value_holds(json_object_get(plan->outputs, name), AZ_UNKNOWN))
      value = json_pack("[n, o]", spell(json_object_get(speller.graph->outputs, name), NULL, &speller));
    if (json_array_append_new(values, value) != 0) return NULL;
  }
  return json_incref(values);
}
