/* Describes a plan, and what became of it, as the plain values that a host, a policy and a saved plan get.
 * All three see the same description of a step. Whatever may hold a secret passes the redactor. */
#include "core/plan/report.h"
#include "core/model/diff/path.h"
#include "core/model/id/id.h"
#include "core/plan/actions.h"
#include "core/plan/guards.h"
#include "core/plan/remarks.h"
#include "core/state/owners.h"
#include "core/support/text.h"
#include <string.h>

static const char *const VERBS[] = {"same", "create", "update", "replace", "delete", "action"};

static bool is_step(const struct az_write_step *step) {
  if (step->role != AZ_HELD) return step->role == AZ_MANAGED;
  struct az_safeguards before = az_safeguards_before(step), after = az_safeguards_after(step);
  return before.protect != after.protect || before.retain != after.retain;
}

static const struct az_subject *subject_of(struct az_step_view step) {
  return step.removal ? &step.removal->subject : step.refresh ? &step.refresh->subject : NULL;
}

static const struct az_write_step *write_of(struct az_step_view step) {
  return step.action ? step.action->subject : step.write;
}

static enum az_verb verb_of(struct az_step_view step) {
  if (step.write) return step.write->role == AZ_MANAGED ? step.write->verb : AZ_SAME;
  if (step.refresh) return step.refresh->verb;
  return step.action ? AZ_ACTION : AZ_DELETE;
}

static const char *id_of(struct az_step_view step) {
  if (step.removal) return step.removal->subject.id;
  if (step.refresh) return step.refresh->subject.id;
  return step.action ? write_of(step)->vertex->id : step.write->id;
}

static const struct az_type *type_of(struct az_step_view step) {
  return subject_of(step) ? subject_of(step)->type : write_of(step)->vertex->type;
}

bool az_plan_each_step(const struct az_plan *plan, const struct az_write_step *writes,
                       bool (*visit)(void *context, struct az_step_view step), void *context) {
  for (size_t i = 0; i < plan->write_count; i++)
    if (is_step(&writes[i]) && !visit(context, (struct az_step_view){.write = &writes[i]})) return false;
  AZ_EACH (plan->actions, const struct az_action_step, step)
    if (!visit(context, (struct az_step_view){.action = step})) return false;
  for (size_t i = plan->removals.values.count; i-- > 0;) {
    const struct az_removal_step *step = plan->removals.values.items[i];
    if (!step->successor && !visit(context, (struct az_step_view){.removal = step})) return false;
  }
  AZ_EACH (plan->refreshes, const struct az_refresh_step, step)
    if (!visit(context, (struct az_step_view){.refresh = step})) return false;
  return true;
}

void az_step_identify(struct az_builder *builder, struct az_step_view step) {
  const struct az_subject *subject = subject_of(step);
  az_builder_text(builder, "op", VERBS[verb_of(step)]);
  az_builder_text(builder, "name", subject ? subject->record->name : write_of(step)->vertex->resource->name);
  az_builder_text(builder, "type", type_of(step)->name);
  az_builder_text(builder, "id", id_of(step));
  az_builder_text(builder, "action", step.action ? step.action->action : NULL);
}

static json_t *describe_changes(const struct az_redactor *redactor, const json_t *changes) {
  json_auto_t *shown = json_array();
  AZ_EACH_ITEM (changes, change) {
    struct az_builder builder = az_builder_begin(redactor);
    az_builder_value(&builder, "path", json_object_get(change, "path"));
    az_builder_value(&builder, "before", json_object_get(change, "before"));
    az_builder_value(&builder, "after", json_object_get(change, "after"));
    az_builder_value(&builder, "drift", json_object_get(change, "drift"));
    az_builder_value(&builder, "id", json_object_get(change, "id"));
    az_builder_value(&builder, "child", json_object_get(change, "child"));
    if (json_array_append_new(shown, az_builder_end(&builder)) != 0) return NULL;
  }
  return json_incref(shown);
}

static void add_comparison(struct az_builder *builder, const struct az_comparison *comparison) {
  az_builder_take(builder, "changes", describe_changes(builder->redactor, comparison->changes));
  az_builder_list(builder, "foreign", comparison->foreign);
  az_builder_list(builder, "carried", comparison->carried);
  az_builder_value(builder, "kept", comparison->body ? comparison->kept : NULL);
  az_builder_list(builder, "losses", comparison->losses);
  az_builder_flag(builder, "recover", comparison->recovers);
}

/* Takes the reference to `list`. */
static void add_list(struct az_builder *builder, const char *key, json_t *list) {
  if (!list) az_builder_take(builder, key, NULL);
  az_builder_list(builder, key, list);
  json_decref(list);
}

static bool collect_unknowns(const struct az_trail *trail, const json_t *value, json_t *paths) {
  if (az_mark_of(value)) {
    AZ_AUTO_BUF path = {0};
    if (!az_value_holds(value, AZ_UNKNOWN)) return true;
    return az_trail_text(trail, &path) && json_array_append_new(paths, json_string(path.data)) == 0;
  }
  AZ_EACH_ITEM (value, item) {
    struct az_trail inner = az_trail_item(trail, item, item_index);
    if (!collect_unknowns(&inner, item, paths)) return false;
  }
  AZ_EACH_MEMBER (value, key, member)
    if (!collect_unknowns(&(struct az_trail){trail, key, 0}, member, paths)) return false;
  return true;
}

static void add_unknowns(struct az_builder *builder, const char *id, const json_t *body, bool contents) {
  if (id && !contents && !body) return;
  json_auto_t *paths = json_array();
  bool ok = collect_unknowns(NULL, body, paths);
  if (!id) ok &= json_array_insert_new(paths, 0, json_string("id")) == 0;
  if (contents) ok &= json_array_append_new(paths, json_string("contents")) == 0;
  add_list(builder, "unknown", ok ? json_incref(paths) : NULL);
}

/* With no look at the contents, the record tells which children of ours have no record of their own. */
static bool collect_unrecorded(const struct az_plan *plan, const struct az_removal_step *step, json_t *ids) {
  const struct az_subject *subject = &step->subject;
  AZ_EACH_MEMBER (step->contents_known || step->how.kind != AZ_DELETED ? NULL : subject->record->owners, id,
                  entry) {
    if (!az_came_back_in(subject->type, subject->record, id) || az_map_get(&plan->removals, id)) continue;
    if (json_array_append_new(ids, json_string(id)) != 0) return false;
  }
  return true;
}

static bool collect_takes(const struct az_plan *plan, const struct az_removal_step *step, json_t *ids) {
  AZ_EACH_REMOVAL (step->inner, inner) {
    if (inner->how.kind == AZ_LET_GO) continue;
    if (json_array_append_new(ids, json_string(inner->subject.id)) != 0 || !collect_takes(plan, inner, ids))
      return false;
  }
  const json_t *lists[] = {plan->intent.force ? step->foreign_children : NULL, step->along,
                           step->how.also_deletes};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
    if (lists[i] && json_array_extend(ids, (json_t *)lists[i]) != 0) return false;
  return collect_unrecorded(plan, step, ids);
}

static bool hides_contents(const struct az_plan *plan, const struct az_removal_step *step) {
  return step && plan->intent.force && step->how.kind == AZ_DELETED && !step->contents_known;
}

static bool purges(const struct az_removal_step *step) {
  return step->how.kind == AZ_DELETED && step->subject.record->purge &&
         step->subject.type->rules->soft_delete.purge;
}

/* What a delete, and the old half of a replacement, have in common. */
static void add_how(struct az_builder *builder, const struct az_plan *plan,
                    const struct az_removal_step *step) {
  json_auto_t *also_deletes = json_array();
  add_list(builder, "takes", collect_takes(plan, step, also_deletes) ? json_incref(also_deletes) : NULL);
  az_builder_list(builder, "foreign", plan->intent.force ? NULL : step->foreign_children);
  az_builder_flag(builder, "retained", step->how.kind >= AZ_LEFT);
  az_builder_flag(builder, "purge", purges(step));
  az_builder_flag(builder, "reset", step->how.kind == AZ_RESET);
}

static json_t *safeguard(const char *name, bool before, bool after) {
  return json_pack("{s:s, s:b, s:b}", "name", name, "before", before, "after", after);
}

static void add_safeguards(struct az_builder *builder, struct az_safeguards before,
                           struct az_safeguards after) {
  if (before.protect == after.protect && before.retain == after.retain && before.purge == after.purge) return;
  json_auto_t *list = json_array();
  bool ok = true;
  if (before.protect != after.protect)
    ok &= json_array_append_new(list, safeguard("protect", before.protect, after.protect)) == 0;
  if (before.retain != after.retain)
    ok &= json_array_append_new(list, safeguard("retainOnDelete", before.retain, after.retain)) == 0;
  if (before.purge != after.purge)
    ok &= json_array_append_new(list, safeguard("purgeOnDelete", before.purge, after.purge)) == 0;
  add_list(builder, "safeguards", ok ? json_incref(list) : NULL);
}

static json_t *dependencies_of_write(const struct az_plan *plan, const struct az_write_step *step) {
  json_auto_t *ids = json_array();
  AZ_EACH_VERTEX (step->vertex->needs, need) {
    if (!need->id || plan->writes[need->position].role != AZ_MANAGED) continue;
    if (json_array_append_new(ids, json_string(need->id)) != 0) return NULL;
  }
  return json_incref(ids);
}

static json_t *dependencies_of_record(const struct az_plan *plan, const struct az_record *record) {
  const struct az_graph *graph = plan->run->graph;
  const struct az_removal_step *removed = az_id_find_container(&plan->removals, record->id);
  const struct az_vertex *declared = az_id_find_container(&graph->by_id, record->id);
  const struct az_record *recorded =
      plan->intent.goal == AZ_REFRESH ? az_state_container(graph->state, record->id) : NULL;
  const char *container = removed    ? removed->subject.id
                          : declared ? declared->id
                          : recorded ? recorded->id
                                     : NULL;

  json_auto_t *ids = record->dependencies ? az_json_copy(record->dependencies) : json_array();
  if (container && json_array_append_new(ids, json_string(container)) != 0) return NULL;
  return json_incref(ids);
}

static json_t *describe_inside(const struct az_redactor *redactor, const json_t *entries) {
  static const char *const FIELDS[] = {"op", "id", "type", "perhaps", "note"};
  json_auto_t *shown = json_array();
  AZ_EACH_ITEM (entries, entry) {
    struct az_builder builder = az_builder_begin(redactor);
    for (size_t i = 0; i < sizeof FIELDS / sizeof *FIELDS; i++)
      az_builder_value(&builder, FIELDS[i], json_object_get(entry, FIELDS[i]));
    add_list(&builder, "changes", describe_changes(redactor, json_object_get(entry, "changes")));
    if (json_array_append_new(shown, az_builder_end(&builder)) != 0) return NULL;
  }
  return json_incref(shown);
}

/* What a write does to other resources. */
static void add_reach(struct az_builder *builder, const struct az_comparison *comparison) {
  if (comparison->inside)
    az_builder_take(builder, "inside", describe_inside(builder->redactor, comparison->inside));
  if (!comparison->also_deletes) return;

  json_auto_t *also_deletes = az_json_copy(comparison->also_deletes);
  bool whole =
      !comparison->foreign_children || json_array_extend(also_deletes, comparison->foreign_children) == 0;
  add_list(builder, "takes", whole ? json_incref(also_deletes) : NULL);
}

static bool is_awaited_by(const struct az_removal_step *old, const struct az_write_step *step) {
  AZ_EACH_REMOVAL (step->after_removals, removal)
    if (removal == old) return true;
  return false;
}

static void add_remarks(struct az_builder *builder, const struct az_write_step *step) {
  AZ_AUTO_BUF text = {0};
  az_write_remarks(step, &text);
  if (text.size || text.failed) az_builder_take(builder, "note", text.failed ? NULL : json_string(text.data));
}

static void add_write(struct az_builder *builder, const struct az_plan *plan,
                      const struct az_write_step *step) {
  const struct az_resource *resource = step->vertex->resource;
  const struct az_removal_step *old = step->replaces;
  add_comparison(builder, &step->comparison);
  az_builder_take(builder, "dependencies", dependencies_of_write(plan, step));
  az_builder_text(builder, "where", resource->where);
  az_builder_text(builder, "component", resource->component);
  add_remarks(builder, step);
  az_builder_flag(builder, "import", step->imports);
  add_safeguards(builder, az_safeguards_before(step), az_safeguards_after(step));
  if (step->role != AZ_MANAGED) return;

  bool is_new = !step->record && !old;
  az_builder_flag(builder, "protect", is_new && resource->protect);
  az_builder_flag(builder, "retainOnDelete", is_new && resource->retain);
  az_builder_flag(builder, "purgeOnDelete", is_new && resource->purge);
  add_reach(builder, &step->comparison);
  const json_t *unsettled = az_body_holds(&step->facts, AZ_UNKNOWN) ? step->facts.body : NULL;
  add_unknowns(builder, step->id, unsettled, hides_contents(plan, old));
  if (step->record && strcmp(step->record->name, resource->name) != 0)
    az_builder_text(builder, "previousName", step->record->name);
  if (az_write_upgrades(step)) az_builder_text(builder, "previousApiVersion", step->record->api_version);
  if (!old) return;

  add_how(builder, plan, old);
  az_builder_redacted(builder, "reason", old->successor->comparison.reason);
  az_builder_text(builder, "previousId", old->subject.id);
  az_builder_flag(builder, "deleteFirst", old->early && is_awaited_by(old, old->successor));
}

static void add_removal(struct az_builder *builder, const struct az_plan *plan,
                        const struct az_removal_step *step) {
  const struct az_record *record = step->subject.record;
  add_comparison(builder, &step->comparison);
  add_how(builder, plan, step);
  az_builder_text(builder, "note", step->how.note);
  add_unknowns(builder, record->id, NULL, hides_contents(plan, step));
  if (step->how.kind == AZ_INLINED)
    add_safeguards(builder, (struct az_safeguards){.retain = record->retain}, (struct az_safeguards){0});
}

static void add_action(struct az_builder *builder, const struct az_action_step *step) {
  static const char *const NOTES[] = {
      [AZ_CALL_STARTED] = "an earlier run was cut short while calling it, so it may have taken effect",
      [AZ_CALL_DONE] = "it is called again, because a resource that is written needs its answer"};
  const struct az_vertex *vertex = step->subject->vertex;
  az_builder_take(builder, "changes", json_array());
  az_builder_take(builder, "dependencies", vertex->id ? json_pack("[s]", vertex->id) : json_array());
  az_builder_text(builder, "component", vertex->resource->component);
  az_builder_text(builder, "note", NOTES[step->past]);
  az_builder_value(builder, "version", az_call_version(step->source));
  add_unknowns(builder, vertex->id, step->body, false);
}

static void add_refresh(struct az_builder *builder, const struct az_refresh_step *step) {
  az_builder_take(builder, "changes", describe_changes(builder->redactor, step->comparison.changes));
  az_builder_text(builder, "note", step->verb == AZ_DELETE ? "is gone from Azure" : NULL);
  az_builder_text(builder, "where", step->subject.resource ? step->subject.resource->where : NULL);
  if (!step->drift || step->verb == AZ_SAME) return;

  az_builder_take(builder, "undeclared",
                  describe_changes(builder->redactor, json_object_get(step->drift, "changes")));
  az_builder_value(builder, "writable", json_object_get(step->drift, "writable"));
  az_builder_value(builder, "by", json_object_get(step->drift, "by"));
  az_builder_value(builder, "time", json_object_get(step->drift, "time"));
}

const json_t *az_step_body(struct az_step_view step) {
  if (step.write) return step.write->comparison.body ? step.write->comparison.body : step.write->facts.body;
  if (step.removal)
    return step.removal->comparison.body ? step.removal->comparison.body : step.removal->how.body;
  return step.action ? step.action->body : NULL;
}

static struct az_builder describe(const struct az_plan *plan, struct az_step_view step, bool with_body) {
  struct az_builder builder = az_builder_begin(plan->run->graph->notes->redactor);
  az_step_identify(&builder, step);
  az_builder_text(&builder, "apiVersion", type_of(step)->api_version);
  az_builder_value(&builder, "body", with_body ? az_step_body(step) : NULL);

  if (subject_of(step)) {
    az_builder_take(&builder, "dependencies", dependencies_of_record(plan, subject_of(step)->record));
    az_builder_text(&builder, "component", subject_of(step)->record->component);
  }
  if (step.write) add_write(&builder, plan, step.write);
  if (step.removal) add_removal(&builder, plan, step.removal);
  if (step.action) add_action(&builder, step.action);
  if (step.refresh) add_refresh(&builder, step.refresh);

  return builder;
}

bool az_step_review(const struct az_plan *plan, struct az_step_view step, struct az_error *err) {
  const struct az_hooks *hooks = &plan->run->graph->settings->hooks;
  if (!hooks->review) return true;
  struct az_builder builder = describe(plan, step, true);
  az_builder_flag(&builder, "recheck", step.write && step.write->recheck);
  json_auto_t *shown = az_builder_end(&builder);
  return shown ? hooks->review(hooks->context, shown, err) : az_fail_memory(err);
}

struct reporter {
  const struct az_plan *plan;
  const struct az_results *results;
  bool with_bodies;
  const char *first_id; /* the first that lies in a subscription */
  struct az_step_reader reader;
  json_int_t counts[AZ_ACTION + 1], safeguards;
};

static bool is_in_first_subscription(void *context, struct az_step_view step) {
  struct reporter *reporter = context;
  const char *ids[] = {id_of(step),
                       step.write && step.write->replaces ? step.write->replaces->subject.id : NULL};
  for (size_t i = 0; i < sizeof ids / sizeof *ids; i++) {
    size_t size = ids[i] ? az_id_subscription_size(ids[i]) : 0;
    if (size && !reporter->first_id) reporter->first_id = ids[i];
    if (size && !az_text_same_start(ids[i], reporter->first_id, size)) return false;
  }
  return true;
}

static enum az_outcome outcome_of(const struct az_results *results, struct az_step_view step) {
  if (step.removal) return results->removal_outcomes[step.removal->position];
  if (step.action) return results->action_outcomes[step.action->position];
  return step.write ? results->write_outcomes[step.write->vertex->position] : AZ_DONE;
}

/* A later round may have applied the removal, or found that the resource is still declared. */
static enum az_outcome last_outcome(const struct az_results *results, const struct az_removal_step *step) {
  while (step && step->deferred && results->next) {
    results = results->next;
    step = az_map_get(&results->plan->removals, step->subject.id);
  }
  return step ? results->removal_outcomes[step->position] : AZ_DONE;
}

/* A replacement is done when both its halves are. */
static const char *status_of(const struct az_results *results, struct az_step_view step) {
  static const char *const STATUSES[] = {
      [AZ_DONE] = "done", [AZ_WAIT] = "skipped", [AZ_SKIP] = "skipped", [AZ_FAIL] = "failed"};
  enum az_outcome own = outcome_of(results, step);
  enum az_outcome other = last_outcome(results, step.write ? step.write->replaces : NULL);
  return STATUSES[other > own ? other : own];
}

static bool is_deferred(struct az_step_view step) {
  return step.removal ? step.removal->deferred : !step.refresh && write_of(step)->deferred;
}

static bool add_step(void *context, struct az_step_view step) {
  struct reporter *reporter = context;
  const struct az_results *results = reporter->results;
  if (results && results->next && outcome_of(results, step) != AZ_DONE) return true; /* it comes again */

  const char *id = id_of(step);
  struct az_builder builder = describe(reporter->plan, step, reporter->with_bodies);
  az_builder_flag(&builder, "recheck", !results && step.write && step.write->recheck);
  az_builder_flag(&builder, "deferred", !results && is_deferred(step));
  if (results && !step.refresh) az_builder_text(&builder, "status", status_of(results, step));

  struct az_id_part subscription =
      id ? az_id_last_name(id, az_id_subscription_size(id)) : (struct az_id_part){0};
  if (!reporter->first_id && subscription.size)
    az_builder_take(&builder, "subscription", json_stringn(subscription.text, subscription.size));

  bool counts = !results || outcome_of(results, step) == AZ_DONE;
  reporter->counts[verb_of(step)] += counts;
  reporter->safeguards += counts && json_object_get(builder.object, "safeguards");
  json_auto_t *shown = az_builder_end(&builder);
  return shown && reporter->reader.read(reporter->reader.context, shown);
}

/* The last two counts are left out while they are 0, as programs compare the summary with a table of five. */
static json_t *summarise(const struct reporter *reporter) {
  struct az_builder builder = az_builder_begin(NULL);
  for (enum az_verb verb = AZ_SAME; verb <= AZ_ACTION; verb++)
    if (verb != AZ_ACTION || reporter->counts[verb])
      az_builder_take(&builder, VERBS[verb], json_integer(reporter->counts[verb]));
  if (reporter->safeguards) az_builder_take(&builder, "safeguard", json_integer(reporter->safeguards));
  return az_builder_end(&builder);
}

/* Leaves the reporter at the last round. */
static bool each_round(struct reporter *reporter, const struct az_results *first,
                       bool (*visit)(void *context, struct az_step_view step)) {
  if (!first) return az_plan_each_step(reporter->plan, reporter->plan->writes, visit, reporter);
  for (const struct az_results *results = first; results; results = results->next) {
    reporter->plan = results->plan;
    reporter->results = results;
    if (!az_plan_each_step(results->plan, results->writes, visit, reporter)) return false;
  }
  return true;
}

json_t *az_plan_report(const struct az_plan *plan, const struct az_results *results, bool with_bodies,
                       struct az_step_reader reader) {
  const struct az_graph *graph = plan->run->graph;
  struct reporter reporter = {.plan = plan, .results = results, .with_bodies = with_bodies, .reader = reader};
  if (!each_round(&reporter, results, is_in_first_subscription)) reporter.first_id = NULL;
  if (!each_round(&reporter, results, add_step)) return NULL;
  results = reporter.results;

  const json_t *outputs = results && results->outputs ? results->outputs : plan->outputs;
  struct az_builder builder = az_builder_begin(graph->notes->redactor);
  az_builder_text(&builder, "stack", graph->settings->stack);
  az_builder_take(&builder, "summary", summarise(&reporter));
  az_builder_take(&builder, "warnings", json_incref(graph->notes->warnings));
  az_builder_value(&builder, "outputs", outputs ? outputs : graph->state->outputs);
  const json_t *output_changes = results ? results->output_changes : plan->output_changes;
  az_builder_take(&builder, "outputChanges", output_changes ? az_json_share(output_changes) : json_array());
  az_builder_flag(&builder, "unrelated", plan->unrelated);
  return az_builder_end(&builder);
}
