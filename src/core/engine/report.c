/* All that a run tells its host: steps, events, warnings and failures. Everything passes the redactor here.
 */
#include "core/engine/node.h"
#include "core/model/id.h"
#include "core/support/clock.h"
#include "core/support/text.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *step_name(enum az_step step) {
  static const char *const names[] = {"same", "create", "update", "replace", "delete"};
  return names[step];
}

static json_t *redacted_text(const struct az_run *run, const char *text) {
  AZ_AUTO_BUF clean = {0};
  return az_redact(run->redactor, text, &clean) ? az_json_lenient_string(clean.data, clean.size) : NULL;
}

static bool put(json_t *object, const char *key, json_t *value) {
  return json_object_set_new_nocheck(object, key, value) == 0;
}

static bool put_text(json_t *object, const char *key, const char *text) {
  return !text || !*text || put(object, key, az_json_lenient_string(text, strlen(text)));
}

static bool put_redacted(const struct az_run *run, json_t *object, const char *key, const char *text) {
  return !text || put(object, key, redacted_text(run, text));
}

static bool put_value(const struct az_run *run, json_t *object, const char *key, const json_t *value) {
  return !value || put(object, key, az_redact_json(run->redactor, value));
}

static bool put_flag(json_t *object, const char *key, bool flag) {
  return !flag || put(object, key, json_true());
}

static bool put_identity(json_t *object, const struct az_node *node) {
  return put_text(object, "op", step_name(node->step)) && put_text(object, "name", az_node_name(node)) &&
         put_text(object, "type", node->type->name) && put_text(object, "id", node->id);
}

static void emit(struct az_run *run, const json_t *event) {
  struct az_error err;
  if (event ? run->settings.hooks.event(run->settings.hooks.context, event, &err) : az_fail_memory(&err))
    return;
  run->settings.hooks.event = NULL;
  run->stopping = true;
  az_run_fail(run, NULL, &err, NULL);
}

void az_node_tell(struct az_node *node, const char *kind, const char *message) {
  struct az_run *run = node->run;
  if (strcmp(kind, "start") == 0) node->started = az_clock_now();
  if (!run->settings.hooks.event || run->phase != AZ_APPLYING || !node->type ||
      (node->resource && node->resource->external))
    return;
  json_auto_t *event =
      json_pack("{s:s, s:f}", "kind", kind, "elapsed", node->started ? az_clock_now() - node->started : 0);
  emit(run, put_identity(event, node) && put_text(event, "message", message) ? event : NULL);
}

bool az_run_warn(struct az_run *run, struct az_error *err, const char *format, ...) {
  char *formatted;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&formatted, format, arguments);
  va_end(arguments);
  AZ_AUTO_TEXT *text = size < 0 ? NULL : formatted;
  json_auto_t *warning = text ? redacted_text(run, text) : NULL;
  if (warning && json_object_get(run->warned, json_string_value(warning))) return true;
  if (!warning || !put(run->warned, json_string_value(warning), json_true()) ||
      json_array_append(run->warnings, warning) != 0)
    return az_fail_memory(err);
  if (!run->settings.hooks.event || run->phase != AZ_APPLYING) return true;
  json_auto_t *event = json_pack("{s:s, s:O}", "kind", "warning", "message", warning);
  emit(run, event);
  return true;
}

json_t *az_failure_new(const struct az_run *run, const struct az_node *node, const struct az_error *err,
                       const json_t *details) {
  json_auto_t *failure = json_object();
  const char *where = node && node->resource ? node->resource->where : "";
  AZ_AUTO_BUF message = {0};
  if (*where) az_buf_printf(&message, "%s: ", where);
  if (node) az_buf_printf(&message, "%s: ", az_node_name(node));
  bool ok = az_redact(run->redactor, err->message, &message) && put_text(failure, "message", message.data) &&
            put_text(failure, "kind", az_kind_name(err->kind)) &&
            put_redacted(run, failure, "code", *err->code ? err->code : NULL) &&
            put_text(failure, "requestId", err->request_id) && put_text(failure, "where", where) &&
            (!err->status || put(failure, "status", json_integer(err->status))) &&
            put_value(run, failure, "details", details) &&
            (!node || !node->type ||
             (put_text(failure, "resource", az_node_name(node)) && put_text(failure, "id", node->id)));
  return ok ? json_incref(failure) : NULL;
}

bool az_run_note_failure(struct az_run *run, struct az_node *node, json_t *failure) {
  if (json_array_append_new(run->failures, failure) != 0)
    run->out_of_memory = run->stopping = true;
  else if (node)
    az_node_tell(node, "failed", az_json_text(failure, "message"));
  return false;
}

bool az_run_fail(struct az_run *run, struct az_node *node, const struct az_error *err,
                 const json_t *details) {
  return az_run_note_failure(run, node, az_failure_new(run, node, err, details));
}

bool az_run_has_failed(const struct az_run *run) {
  return run->out_of_memory || json_array_size(run->failures) > 0;
}

const json_t *az_run_failures(const struct az_run *run) { return run->failures; }

bool az_node_is_step(const struct az_node *node) {
  return node->resource ? !node->resource->external && !node->held : !node->other_half;
}

static json_t *describe_changes(const struct az_node *node) {
  const struct az_run *run = node->run;
  json_auto_t *changes = json_array();
  AZ_EACH_ITEM (node->changes, change) {
    json_t *shown = json_object();
    if (json_array_append_new(changes, shown) != 0 ||
        !put_redacted(run, shown, "path", az_json_text(change, "path")) ||
        !put_value(run, shown, "before", json_object_get(change, "before")) ||
        !put_value(run, shown, "after", json_object_get(change, "after")) ||
        !put(shown, "drift", json_incref(json_object_get(change, "drift"))))
      return NULL;
  }
  return json_incref(changes);
}

static json_t *describe_dependencies(const struct az_node *node) {
  const json_t *recorded = json_object_get(node->record, "dependencies");
  json_auto_t *ids = !node->resource && recorded ? az_json_copy(recorded) : json_array();
  const struct az_run *run = node->run;
  const struct az_node *container =
      node->resource ? NULL : az_index_container(run->removals_by_id, &run->removals, node->id);
  if (!container && !node->resource) container = az_index_container(run->by_id, &run->declared, node->id);
  if (container && json_array_append_new(ids, json_string(container->id)) != 0) return NULL;
  AZ_EACH_NODE (node->needs, need)
    if (node->resource && need->resource && az_node_is_step(need) && need->id &&
        json_array_append_new(ids, json_string(need->id)) != 0)
      return NULL;
  return json_incref(ids);
}

/* A removal needs those that lie directly in it, so this reaches all that it takes along. */
static bool add_contents(const struct az_node *removal, json_t *ids) {
  const struct az_run *run = removal->run;
  AZ_EACH_NODE (removal->needs, need) {
    if (need->resource || az_index_container(run->removals_by_id, &run->removals, need->id) != removal)
      continue;
    if (json_array_append_new(ids, json_string(need->id)) != 0 || !add_contents(need, ids)) return false;
  }
  return true;
}

static bool put_removal(json_t *step, const struct az_node *node) {
  const struct az_node *removal = node->resource ? node->other_half : node;
  if (!removal) return true;
  json_auto_t *takes = json_array();
  if (!takes || (!removal->forget && !add_contents(removal, takes))) return false;
  return (json_array_size(takes) == 0 || put(step, "takes", json_incref(takes))) &&
         put_flag(step, "retained", removal->forget) && put_text(step, "note", removal->note) &&
         (removal == node ||
          (put_text(step, "previousId", removal->id) && put_flag(step, "deleteFirst", removal->early)));
}

static const char *outcome_of(const struct az_node *node) {
  static const char *const names[] = {[AZ_DONE] = "done", [AZ_FAILED] = "failed", [AZ_SKIPPED] = "skipped"};
  const struct az_node *half = node->other_half;
  return names[half && half->progress != AZ_DONE && node->progress != AZ_FAILED ? half->progress
                                                                                : node->progress];
}

static json_t *describe(const struct az_node *node, bool with_body, bool with_outcome) {
  const struct az_run *run = node->run;
  const char *old_name = az_json_text(node->record, "name");
  json_auto_t *step = json_object();
  bool ok = put_identity(step, node) && put_text(step, "apiVersion", node->type->api_version) &&
            put(step, "changes", describe_changes(node)) &&
            put(step, "dependencies", describe_dependencies(node)) &&
            put_value(run, step, "body", with_body ? node->body : NULL) &&
            put_text(step, "where", node->resource ? node->resource->where : NULL) &&
            put_redacted(run, step, "reason", node->reason) && put_text(step, "note", node->note) &&
            put_removal(step, node) &&
            put_text(step, "previousName",
                     old_name && strcmp(old_name, az_node_name(node)) != 0 ? old_name : NULL) &&
            put_flag(step, "import", node->importing) &&
            put_flag(step, "recheck", node->recheck && !with_outcome) &&
            put_text(step, "status", with_outcome ? outcome_of(node) : NULL);
  return ok ? json_incref(step) : NULL;
}

bool az_node_review(struct az_node *node, struct az_error *err) {
  const struct az_hooks *hooks = &node->run->settings.hooks;
  if (!hooks->review || !az_node_is_step(node)) return true;
  json_auto_t *step = describe(node, true, false);
  return step ? hooks->review(hooks->context, step, err) : az_fail_memory(err);
}

static bool add_step(const struct az_node *node, json_t *steps, json_int_t counts[]) {
  bool applied = node->run->phase == AZ_APPLYING;
  if (!az_node_is_step(node)) return true;
  counts[node->step] += !applied || node->progress == AZ_DONE;
  return json_array_append_new(steps, describe(node, node->run->intent.bodies, applied)) == 0;
}

json_t *az_run_report(const struct az_run *run) {
  json_auto_t *steps = json_array(), *summary = json_object();
  json_int_t counts[AZ_DELETE + 1] = {0};
  AZ_EACH_NODE (run->declared, node)
    if (!add_step(node, steps, counts)) return NULL;
  for (size_t i = 0, count = run->removals.count; i < count; i++)
    if (!add_step(run->removals.items[run->intent.goal == AZ_REFRESH ? i : count - 1 - i], steps, counts))
      return NULL;
  for (enum az_step step = AZ_SAME; step <= AZ_DELETE; step++)
    if (!put(summary, step_name(step), json_integer(counts[step]))) return NULL;
  return json_pack("{s:s, s:O, s:O, s:O, s:o}", "stack", run->settings.stack, "steps", steps, "summary",
                   summary, "warnings", run->warnings, "outputs",
                   az_redact_json(run->redactor, run->outputs ? run->outputs : run->state->outputs));
}
