/* Looks at what each delete would take along, and at what each reset would change, so that the plan can show
 * it. The gate looks again just before it deletes, and lets nothing go that was not shown here. */
#include "core/model/id/id.h"
#include "core/plan/guards.h"
#include "core/plan/passes.h"

struct inspection {
  struct az_job job;
  const struct az_plan *plan;
  struct az_removal_step *step;
  bool reads;
};

static enum az_outcome warn_instead(const struct inspection *inspection, const char *preface,
                                    struct az_error *err) {
  struct az_notes *notes = inspection->plan->run->graph->notes;
  return az_done_if(
      az_warn(notes, err, "%s: %s%s", inspection->step->subject.record->name, preface, err->message));
}

/* What another stack is to remove first is not shown, so the gate refuses the delete if it is still there. */
static bool omit_removed_earlier(const struct az_graph *graph, json_t **ids, struct az_error *err) {
  const struct az_map *removed = &graph->removed_earlier;
  json_auto_t *all = *ids;
  *ids = NULL;
  AZ_EACH_ITEM (all, item) {
    const char *id = json_string_value(item);
    if (az_map_get(removed, id) || az_id_find_container(removed, id)) continue;
    if (!az_json_append(ids, json_incref(item), err)) return false;
  }
  return true;
}

/* Finding out only after its contents were deleted that a container must stay would be an outage, so a
 * replacement is refused here. Any other delete is refused by the gate, and the rest of the plan goes ahead.
 */
static enum az_outcome stage_contents(struct az_task *task, struct az_error *err) {
  struct inspection *inspection = (struct inspection *)task;
  const struct az_plan *plan = inspection->plan;
  struct az_removal_step *step = inspection->step;

  enum az_outcome outcome =
      az_find_foreign_children(&inspection->job, plan, step, &step->foreign_children, &step->along, err);
  bool can_wait = plan->intent.force || !(step->early || az_id_is_group(step->subject.id));
  if (outcome == AZ_FAIL && err->kind == AZ_HTTP && can_wait)
    return warn_instead(inspection, "what it holds is not known: ", err);
  AZ_TRY(outcome);

  step->contents_known = true;
  if (!omit_removed_earlier(plan->run->graph, &step->foreign_children, err)) return AZ_FAIL;
  if (az_guard_foreign_children(plan, step, step->foreign_children, err)) return AZ_DONE;
  return err->kind == AZ_CONFLICT && !step->early ? warn_instead(inspection, "", err) : AZ_FAIL;
}

static enum az_outcome stage_compare(struct az_task *task, struct az_error *err) {
  struct inspection *inspection = (struct inspection *)task;
  struct az_removal_step *step = inspection->step;
  struct az_subject subject = step->subject;
  subject.body = step->how.body;
  return step->provider->methods->compare(&inspection->job, &subject, &step->read, &step->comparison, err);
}

static enum az_outcome stage_reset(struct az_task *task, struct az_error *err) {
  struct inspection *inspection = (struct inspection *)task;
  struct az_removal_step *step = inspection->step;
  const struct az_record *record = step->subject.record;
  if (inspection->reads)
    AZ_TRY(step->provider->methods->read(&inspection->job, &step->subject, AZ_LOOK, &step->read, err));
  else
    step->read = (struct az_read_result){
        AZ_RECORDED, .exists = true, .answer = az_json_share(record->seen ? record->seen : record->baseline)};
  return az_task_go(task, stage_compare, err);
}

static struct az_error_source source(const struct az_job *job) {
  return az_removal_source(((const struct inspection *)job)->step);
}

/* Without force, all that a look gives is a warning of what the gate is going to refuse. That is not worth a
 * request for each child type if nobody reads it in time, not even a policy. A group is cheap to look at, and
 * so is not left out; nor is a delete that takes along what the stack has made, which the plan must name. */
static bool is_left_to_gate(const struct az_plan *plan, const struct az_removal_step *step) {
  if (!plan->intent.unattended || plan->intent.force || plan->run->graph->settings->hooks.review)
    return false;
  AZ_EACH_REMOVAL (step->inner, inner)
    if (inner->how.kind != AZ_DELETED) return false;

  return !az_id_is_group(step->subject.id) && !step->subject.type->rules->carries_template;
}

bool az_plan_contents(struct az_planner *planner, struct az_error *err) {
  struct az_plan *plan = planner->plan;
  struct az_loop *loop = &planner->loop;
  struct inspection *inspections =
      az_loop_allocate(loop, plan->removals.values.count, sizeof *inspections, err);
  if (!inspections) return false;

  AZ_EACH (plan->removals.values, struct az_removal_step, step) {
    struct inspection *inspection = &inspections[step->position];
    *inspection = (struct inspection){
        .job = {.provider = step->provider, .source = source}, .plan = plan, .step = step};

    struct az_error_source blamed = az_removal_source(step);
    if (!az_plan_reads_record(plan, step->subject.record, step->subject.client, &inspection->reads, err))
      az_note_failure(plan->run->graph->notes, &blamed, err, NULL);

    az_stage *stage = NULL;
    if (step->how.kind == AZ_RESET) stage = stage_reset;
    bool is_forced_along = step->how.kind == AZ_TAKEN_ALONG && plan->intent.force;
    bool goes = (step->how.kind == AZ_DELETED && !is_left_to_gate(plan, step)) || is_forced_along;
    if (goes && inspection->reads) stage = stage_contents;
    if (stage && !az_loop_add(loop, &inspection->job, stage, err)) return false;
  }
  return true;
}
