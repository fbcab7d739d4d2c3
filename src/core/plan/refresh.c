/* The plan of a refresh: reads what Azure holds of each record now, and tells what has changed there.
 * Applying it changes the state alone. A check for drift is a refresh that also tells of what is not
 * declared. It takes nothing from the program but each resource's options and line. */
#include "core/model/diff/rewrite.h"
#include "core/plan/passes.h"
#include "core/state/owners.h"
#include <stdlib.h>

enum { LONGEST_CREATE_SECONDS = 2 * 3600 };

struct visit {
  struct az_job job;
  const struct az_plan *plan;
  struct az_refresh_step *step;
  enum az_look look;
  const struct az_record *const *deployers; /* the records with a template, and then NULL */
};

/* A comparison leads from Azure's values to ours, as a write would. A refresh tells of the way that they
 * went. */
static json_t *reversed(const json_t *changes) {
  json_auto_t *all = json_array();
  AZ_EACH_ITEM (changes, change) {
    json_t *back = json_pack("{sO sO* sO* sO*}", "path", json_object_get(change, "path"), "before",
                             json_object_get(change, "after"), "after", json_object_get(change, "before"),
                             "drift", json_object_get(change, "drift"));
    if (json_array_append_new(all, back) != 0) return NULL;
  }
  return json_incref(all);
}

/* One of the values that the type itself lists tells nobody a secret. */
static json_t *open_choices(const struct az_schema *schema, const char *key, const json_t *value) {
  (void)key;
  const char *text = json_string_value(az_value_open(value));
  for (size_t i = 0; text && schema && schema->kind == AZ_SCHEMA_ENUM && i < schema->choice_count; i++)
    if (az_text_same(text, schema->choices[i].name)) return json_incref(az_value_open(value));
  return az_mark_of(value) ? az_json_share(value) : az_rewrite_children(schema, value, open_choices);
}

static bool is_deployed(const struct visit *visit, const char *id) {
  for (const struct az_record *const *deployer = visit->deployers; *deployer; deployer++)
    if (az_owner_in((*deployer)->owners, id) == AZ_OWNER_US) return true;
  return false;
}

/* Leaves out what the comparison has already, and the children that a template of ours has made. */
static bool keep_undeclared(const struct visit *visit) {
  struct az_refresh_step *step = visit->step;
  json_auto_t *declared = json_object(), *undeclared = json_array();
  AZ_EACH_ITEM (step->comparison.changes, change)
    if (json_object_set(declared, az_json_text(change, "path"), change) != 0) return false;
  AZ_EACH_ITEM (json_object_get(step->drift, "changes"), change) {
    if (json_object_get(declared, az_json_text(change, "path"))) continue;
    if (!is_deployed(visit, az_json_text(change, "id")) && json_array_append(undeclared, change) != 0)
      return false;
  }

  if (json_array_size(undeclared) > 0) step->verb = AZ_UPDATE;
  return json_object_set(step->drift, "changes", undeclared) == 0;
}

static enum az_outcome stage_children(struct az_task *task, struct az_error *err) {
  struct visit *visit = (struct visit *)task;
  const struct az_provider_methods *methods = visit->job.provider->methods;
  if (methods->new_children)
    AZ_TRY(methods->new_children(&visit->job, &visit->step->subject, visit->step->drift, err));
  return keep_undeclared(visit) ? AZ_DONE : az_no_memory(err);
}

static enum az_outcome stage_compare(struct az_task *task, struct az_error *err) {
  struct visit *visit = (struct visit *)task;
  struct az_provider *provider = visit->job.provider;
  struct az_refresh_step *step = visit->step;
  struct az_subject subject = step->subject;
  subject.body = subject.record->declared;

  struct az_read_result read = step->read;
  json_auto_t *answer = read.answer = az_value_holds(read.answer, AZ_SECRET)
                                          ? open_choices(subject.type->body, NULL, read.answer)
                                          : json_incref(read.answer);
  if (step->read.answer && !answer) return az_no_memory(err);
  AZ_TRY(provider->methods->compare(&visit->job, &subject, &read, &step->comparison, err));
  step->verb = json_array_size(step->comparison.changes) > 0 ? AZ_UPDATE : AZ_SAME;

  if (!az_json_set(&step->comparison.changes, reversed(step->comparison.changes), err)) return AZ_FAIL;
  if (!visit->plan->intent.seeks_drift || !provider->methods->drift || !answer) return AZ_DONE;

  if (!az_json_set(&step->drift, provider->methods->drift(provider, &subject, answer), err)) return AZ_FAIL;
  return az_task_go(task, stage_children, err);
}

static enum az_outcome stage_read(struct az_task *task, struct az_error *err) {
  struct visit *visit = (struct visit *)task;
  struct az_refresh_step *step = visit->step;
  const struct az_record *record = step->subject.record;
  struct az_read_result *read = &step->read;
  AZ_TRY(visit->job.provider->methods->read(&visit->job, &step->subject, visit->look, read, err));

  /* A refresh stores whatever differs from the baseline, declared or not, and no entry of a listing is
   * stored. */
  if (read->source == AZ_LISTED) {
    const struct az_state *state = visit->plan->run->graph->state;
    json_auto_t *sealed = az_seal_value(az_state_seal(state, record), read->answer);
    visit->look = AZ_LOOK;
    if (!az_json_equal(sealed, record->baseline)) return stage_read(task, err);
  }

  if (!read->exists) {
    /* A create that Azure has accepted may read as absent until it ends. */
    double age = az_wall(visit->plan->run->graph->settings->clock) - record->since;
    step->verb = record->status == AZ_CREATING && age < LONGEST_CREATE_SECONDS ? AZ_SAME : AZ_DELETE;
    return AZ_DONE;
  }

  /* With no program, a secret within a longer text cannot be recognised, so any new text may hold one. */
  const json_t *known = record->baseline ? record->baseline : record->declared;
  if (az_record_has_digests(record) &&
      !az_json_set(&read->answer, az_secrets_unless_in(read->answer, known), err))
    return AZ_FAIL;
  return az_task_go(task, stage_compare, err);
}

static struct az_error_source source(const struct az_job *job) {
  const struct az_subject *subject = &((const struct visit *)job)->step->subject;
  return (struct az_error_source){.name = subject->record->name, .id = subject->id, .is_resource = true};
}

/* A resource whose id is not known yet is taken for the record of its name. */
static bool find_declarations(struct az_plan *plan, struct az_map *out, struct az_error *err) {
  AZ_EACH_WRITE (plan, step) {
    const struct az_resource *resource = step->vertex->resource;
    step->role = AZ_ONLY_READ;
    if (resource->external) continue;

    struct az_vector namesakes = az_history_named(&plan->run->graph->history, step->vertex->type->name,
                                                  resource->name, resource->aliases);
    const struct az_record *record = step->record || !namesakes.count ? step->record : namesakes.items[0];
    if (record && !az_map_put(out, record->id, resource, err)) return false;
  }
  return true;
}

bool az_plan_refresh(struct az_planner *planner, struct az_error *err) {
  struct az_plan *plan = planner->plan;
  struct az_loop *loop = &planner->loop;
  size_t count = plan->run->graph->state->record_count, deployer_count = 0;
  struct visit *visit = az_loop_allocate(loop, count, sizeof *visit, err);
  const struct az_record **deployers = az_loop_allocate(loop, count + 1, sizeof(void *), err);
  AZ_AUTO_MAP declarations = {0};
  if (!visit || !deployers || !find_declarations(plan, &declarations, err)) return false;

  AZ_EACH_RECORD (plan->run->graph->state, record) {
    struct az_refresh_step *step = calloc(1, sizeof *step);
    if (!step || !az_vector_add(&plan->refreshes, step, err)) {
      free(step);
      return az_fail_memory(err);
    }
    if (!az_endpoints_subject(&planner->endpoints, record, &step->subject, err)) return false;
    step->subject.resource = az_map_get(&declarations, record->id);
    if (step->subject.type->rules->carries_template) deployers[deployer_count++] = record;

    *visit =
        (struct visit){.job = {.provider = az_provider_for(plan->run, step->subject.type), .source = source},
                       .plan = plan,
                       .step = step,
                       .look = AZ_GLANCE,
                       .deployers = deployers};
    if (!az_loop_add(loop, &visit++->job, stage_read, err)) return false;
  }
  return true;
}
