/* Deploys the resources of a template one at a time, each after what it depends on. */
#include "emulator/gate.h"
#include "emulator/template/deployments.h"

#include <string.h>

#define DEPENDENCY_FAILED "DependencyFailed"
enum { MAX_DEPLOYMENTS_DEEP = 8, WORK_PER_REQUEST = 1024 };

bool emu_run_open(struct emu_run *run, struct emu *emu, const struct emu_call *call,
                  struct emu_effort *effort, struct az_error *err) {
  const struct emu_run *outer = call->run;
  *run = (struct emu_run){
      .emu = emu, .call = call, .effort = effort, .deployed = json_array(), .failures = json_array()};
  if (outer) {
    run->stack = outer->stack;
    run->effort = outer->effort;
    run->parent = outer->parent;
  }
  return (run->deployed && run->failures) || az_fail_memory(err);
}

void emu_run_close(struct emu_run *run) {
  json_decref(run->deployed);
  json_decref(run->failures);
}

json_t *emu_run_request(struct emu_run *run, const char *method, const char *path, const char *version,
                        const json_t *body, struct az_error *err) {
  json_auto_t *query = emu_made(json_pack("{s:s}", "api-version", version), err);
  if (!query || !emu_spend(run->effort, WORK_PER_REQUEST, err)) return NULL;
  struct emu_call call = {
      .method = method, .path = path, .query = query, .body = body, .origin = run->call->origin, .run = run};
  memcpy(call.principal, run->call->principal, sizeof call.principal);
  json_auto_t *fault = strcmp(method, "GET") ? emu_fault_take(run->emu, &call) : NULL;
  call.fault = fault;
  if (emu_fault_refuses(fault)) return emu_fault_error(fault, err), NULL;
  json_t *answer = !emu_route(run->emu, &call, err) ? NULL
                   : call.answer                    ? json_incref(call.answer)
                                                    : json_null();
  emu_call_clear(&call);
  return answer;
}

/* The PUT body of a resource. A nested deployment's template is evaluated when that deployment runs. */
static json_t *body_of(struct emu_frame *frame, const struct emu_entry *entry, struct az_error *err) {
  static const char *const NOT_SENT[] = {
      "type",     "apiVersion", "name",           "dependsOn",     "condition", "scope", "comments",
      "metadata", "resources",  "subscriptionId", "resourceGroup", "existing",  NULL};
  json_auto_t *source = emu_made(json_object(), err);
  AZ_EACH_MEMBER (entry->source, key, value)
    if (!az_text_among(key, NOT_SENT) && json_object_set_new(source, key, emu_copy(value)))
      return emu_made(NULL, err);
  json_t *properties = az_json_member(source, "properties");
  json_auto_t *template =
      az_text_same(entry->type, EMU_DEPLOYMENTS) ? json_incref(az_json_member(properties, "template")) : NULL;
  bool nests = json_is_object(template);
  if (nests) json_object_del(properties, az_json_key(properties, "template"));
  json_auto_t *body = source ? emu_evaluate(frame, source, err) : NULL;
  if (body && nests && !az_json_put(body, "properties.template", json_incref(template)))
    return emu_made(NULL, err);
  return json_incref(body);
}

/* What a dry run does in place of a PUT. */
static json_t *rehearse(struct emu_run *run, const struct emu_entry *entry, const json_t *body,
                        struct az_error *err) {
  struct emu_call call = {.method = "PUT", .path = entry->id, .body = body};
  if (!emu_version_check(entry->version, err) ||
      !(call.type = emu_type_at(run->emu, entry->id, entry->version, err)))
    return NULL;
  json_auto_t *admitted =
      emu_check_writable(run->emu, &call, err) ? emu_admit(run->emu, &call, NULL, err) : NULL;
  if (!admitted || !az_text_same(entry->type, EMU_DEPLOYMENTS)) return json_incref(admitted);
  json_t *results = emu_template_results(run, entry->id, admitted, err);
  return results ? emu_made(json_pack("{s:o}", "properties", results), err) : NULL;
}

/* Gives the resource's error, null if there is none, or NULL for want of memory. */
static json_t *send_entry(struct emu_frame *frame, const struct emu_entry *entry, struct az_error *err) {
  struct emu_run *run = frame->run;
  struct emu_frame *parent = run->parent;
  bool is_deployment = az_text_same(entry->type, EMU_DEPLOYMENTS);
  json_auto_t *body = body_of(frame, entry, err);
  long long serial = run->emu->store.serial;
  run->parent = frame;
  json_auto_t *answer = !body      ? NULL
                        : run->dry ? rehearse(run, entry, body, err)
                                   : emu_run_request(run, "PUT", entry->id, entry->version, body, err);
  run->parent = parent;
  if (!answer && err->kind == AZ_MEMORY) return NULL;
  bool passed_over = !answer && !strcmp(err->code, EMU_NOT_YET_KNOWN);
  bool written =
      answer || passed_over || serial != run->emu->store.serial; /* a failure may leave the resource */
  if (written && !is_deployment && json_array_append_new(run->deployed, json_string(entry->id))) return NULL;
  if (!answer && !passed_over) return emu_error_json(err);
  bool runs_template = is_deployment || az_text_same(entry->type, EMU_STACKS);
  json_t *error = runs_template ? az_json_at(answer, "properties.error") : NULL;
  return error ? json_incref(error) : json_null();
}

static bool note_failure(struct emu_frame *frame, const struct emu_entry *entry, json_t *error) {
  const char *code = az_json_text(error, "code");
  if (az_text_same(code, DEPENDENCY_FAILED)) return true;
  /* A nested deployment has listed its own failed resources. */
  bool listed = az_text_same(code, "DeploymentFailed");
  return az_json_put(error, "target", json_string(entry->id)) && !json_array_append(frame->errors, error) &&
         (listed || !json_array_append_new(frame->run->failures,
                                           json_pack("{s:s,s:O}", "id", entry->id, "error", error)));
}

static bool deploy_waiting(struct emu_frame *frame, struct emu_entry *entry, struct az_error *err) {
  bool ready = true;
  AZ_EACH_ITEM (entry->dependencies, index)
    ready = ready && emu_deploy(frame, &frame->entries[json_integer_value(index)], err);
  if (!ready && err->kind == AZ_MEMORY) return false;
  json_auto_t *error = !ready          ? emu_error_json(err)
                       : entry->wanted ? send_entry(frame, entry, err)
                                       : json_null();
  if (!error || (!json_is_null(error) && !note_failure(frame, entry, error))) return az_fail_memory(err);
  entry->state = json_is_null(error) ? EMU_DONE : EMU_FAILED;
  return true;
}

bool emu_deploy(struct emu_frame *frame, struct emu_entry *entry, struct az_error *err) {
  if (entry->state == EMU_RUNNING)
    return emu_invalid(err, "Circular dependency detected on '%s'.", entry->id);
  if (entry->state == EMU_WAITING) {
    if (!emu_descend(frame->run->effort, err)) return false;
    entry->state = EMU_RUNNING;
    bool settled = deploy_waiting(frame, entry, err);
    frame->run->effort->depth--;
    if (!settled) return false;
  }
  return entry->state == EMU_DONE || emu_refuse(err, 400, DEPENDENCY_FAILED, "'%s' has failed.", entry->id);
}

static bool check_template(struct emu_frame *frame, struct az_error *err) {
  static const struct {
    const char *name;
    size_t most;
  } SECTIONS[] = {{"parameters", 256}, {"variables", 512}, {"outputs", 64}};
  if (frame->run->effort->deployments_deep > MAX_DEPLOYMENTS_DEEP)
    return emu_invalid(err, "Deployments may nest at most %d deep.", MAX_DEPLOYMENTS_DEEP);
  for (size_t i = 0; i < sizeof SECTIONS / sizeof *SECTIONS; i++)
    if (json_object_size(az_json_member(frame->template, SECTIONS[i].name)) > SECTIONS[i].most)
      return emu_invalid(err, "A template may have at most %zu %s.", SECTIONS[i].most, SECTIONS[i].name);
  return emu_expressions_check(frame, frame->template, err);
}

/* Gives the outputs, or null after a failure, which is then in `frame->errors`. NULL for want of memory. */
static json_t *deploy_all(struct emu_frame *frame, struct az_error *err) {
  bool failed = false;
  for (size_t i = 0; i < frame->entry_count; i++) {
    if (emu_deploy(frame, &frame->entries[i], err)) continue;
    if (err->kind == AZ_MEMORY) return NULL;
    failed = true;
    if (!json_array_size(frame->errors) && json_array_append_new(frame->errors, emu_error_json(err)))
      return NULL;
  }
  if (failed || frame->run->dry) return json_null();
  json_t *outputs = emu_outputs(frame, err);
  if (outputs || err->kind == AZ_MEMORY) return outputs;
  emu_error_set(err, 400, "DeploymentOutputEvaluationFailed", "%s", err->message);
  return json_array_append_new(frame->errors, emu_error_json(err)) ? NULL : json_null();
}

static json_t *run_frame(struct emu_frame *frame, const json_t *given, struct az_error *err) {
  if (!frame->parameters || !frame->variables || !frame->evaluating || !frame->errors)
    return emu_made(NULL, err);
  json_auto_t *parameters = check_template(frame, err) ? emu_parameters_bind(frame, given, err) : NULL;
  if (!parameters || !emu_plan(frame, err)) return NULL;
  json_auto_t *outputs = deploy_all(frame, err);
  bool failed = json_array_size(frame->errors);
  json_t *error =
      failed ? json_pack("{s:s,s:s,s:O}", "code", "DeploymentFailed", "message",
                         "At least one operation of the deployment failed.", "details", frame->errors)
             : json_null();
  return emu_made(json_pack("{s:s,s:O,s:O,s:o}", "provisioningState", failed ? "Failed" : "Succeeded",
                            "parameters", parameters, "outputs", outputs, "error", error),
                  err);
}

json_t *emu_run_template(struct emu_run *run, const char *id, const char *scope, const json_t *body,
                         struct az_error *err) {
  json_auto_t *template = emu_template_of(run->emu, body, err);
  if (!template) return NULL;
  struct emu_frame frame = {.run = run,
                            .id = id,
                            .scope = scope,
                            .location = az_json_text(body, "location"),
                            .template = template,
                            .parameters = json_object(),
                            .variables = json_object(),
                            .evaluating = json_object(),
                            .errors = json_array()};
  bool outer = run->parent && az_json_at(body, "properties.template") &&
               !az_text_same(az_json_text(body, "properties.expressionEvaluationOptions.scope"), "inner");
  frame.lexical = outer ? run->parent->lexical : &frame;
  run->effort->deployments_deep++;
  json_t *results = run_frame(&frame, az_json_at(body, "properties.parameters"), err);
  run->effort->deployments_deep--;
  emu_plan_clear(&frame);
  json_decref(frame.parameters);
  json_decref(frame.variables);
  json_decref(frame.evaluating);
  json_decref(frame.errors);
  return results;
}
